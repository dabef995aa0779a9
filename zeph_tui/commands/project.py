"""Commands that bring the project's files and templates into a prompt, or write code to it."""

import re
from collections.abc import Iterator
from functools import partial

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.errors import UserError
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import counted, one_line
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Turn
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command, has_turns
from zeph_tui.project.attachments import AttachmentError, Prompt
from zeph_tui.project.clipboard import clipboard_image
from zeph_tui.project.index import MAX_SHOWN, going_on_from
from zeph_tui.project.instructions import AGENTS_MD, AgentsMd, remember_consent
from zeph_tui.project.mentions import find, unquoted, without_lines
from zeph_tui.project.templates import TemplateFile, template_files


def write(frontend: Frontend, argument: str) -> None:
    words = re.fullmatch(r"([0-9]{1,4})\s+@?(.+)", frontend.unfold(argument).strip())
    if not words:
        raise UserError("/write takes a code block's number and a path, as in /write 1 fix.py.")
    number, turn = int(words[1]), _last_answer(frontend.session)
    if turn is None:
        raise UserError("There is no answer to save code from yet.")
    if not turn.ended:
        frontend.session.need_idle()
    blocks = _code_blocks(turn)
    if not blocks:
        raise UserError("The last answer has no code block.")
    if not 1 <= number <= len(blocks):
        raise UserError(
            f"The last answer has {counted(len(blocks), 'code block')}, so no number {number}."
        )
    if turn.stop != "end" and number == len(blocks):
        frontend.warn("That answer was cut short, so the end of this code may be missing.")
    frontend.run_task(_save(frontend, unquoted(words[2]), blocks[number - 1]))


async def _save(frontend: Frontend, name: str, code: str) -> None:
    from zeph_tui.project.write_command import planned_write

    plan = partial(planned_write, name, code, frontend.session.project)
    edit, question = await in_thread(plan)
    if edit.after == edit.before:
        frontend.show_notice(f"{name} holds that code already.")
        return
    approval = Approval(question, edit.diff, "diff", in_turn=False)
    if question and not await frontend.session.user.ask(approval):
        frontend.show_notice(f"{name} stays as it was.")
        return
    edit.apply()
    lines = counted(code.count("\n") + 1, "line")
    frontend.show_notice(f"Wrote {lines} to {name}.")


def _last_answer(session: Session) -> Turn | None:
    return next((turn for turn in reversed(session.turns) if turn.has_text), None)


def _code_blocks(turn: Turn) -> list[str]:
    from zeph_tui.base.markdown import code_blocks

    return code_blocks(turn.text)


def _numbers(session: Session) -> Iterator[tuple[str, str]]:
    turn = _last_answer(session)
    for number, code in enumerate(_code_blocks(turn) if turn else (), 1):
        lines = counted(code.count("\n") + 1, "line")
        yield f"{number} ", f"{lines}: {one_line(code, 80)}"


def _paths(session: Session, typed: str) -> list[str]:
    """The files and lines that were asked about come first."""
    attached = [file.name for turn in session.turns[::-1] for file in turn.attachments]
    asked = [
        name
        for name in attached[:MAX_SHOWN]
        if find(without_lines(name, session.project)[0], session.project)
    ]
    return list(
        dict.fromkeys([*(n for n in asked if typed in n), *going_on_from(typed, session.project)])
    )


def paste(frontend: Frontend, _: str) -> None:
    async def add() -> None:
        frontend.attach(await in_thread(clipboard_image))

    frontend.run_task(add())


def set_agents_md(frontend: Frontend, argument: str) -> None:
    session, word = frontend.session, argument.strip().lower()
    if word not in ("", "on", "off"):
        raise UserError("/agents-md takes on or off.")
    if (found := AgentsMd.find(session.project)) is None:
        raise UserError(f"This project has no {AGENTS_MD} or CLAUDE.md.")
    if word:
        if word == "on":
            found.read()  # A broken file is refused before anything changes.
        session.setup.agents_md = word == "on"
        if not session.launch.flags.no_save:
            remember_consent(session.project, agreed=word == "on")
    session.setup.read_instructions_again()
    if session.setup.instructions:
        frontend.show_notice(f"{found.names} goes with each prompt. /agents-md off ends that.")
    else:
        frontend.show_notice(f"{found.names} is not sent. /agents-md on changes that.")


def template_commands(session: Session) -> Iterator[Command]:
    """Templates are listed afresh each time, so a file that was just saved is there."""
    for name, file in template_files(session.launch.settings, session.project).items():
        yield Command(
            name,
            file.summary(session.launch.settings),
            partial(_send_template, file),
            argument=one_line(file.field("argument-hint"), 40) or "[TEXT]",
            message=partial(_template_message, file),
        )


def _template_message(file: TemplateFile, session: Session, text: str) -> Submission:
    template = file.read(session.launch.settings)
    return Submission(Prompt(template.filled(text)), text, template=template)


def _send_template(file: TemplateFile, frontend: Frontend, text: str) -> None:
    try:
        frontend.send(text, template=file.read(frontend.session.launch.settings))
    except UserError as error:
        raise AttachmentError(str(error)) from None  # So that the draft stays.


COMMANDS = (
    Command(
        "write",
        "Save code block N of the last answer as a file, or over some of its lines",
        write,
        argument="N PATH",
        complete=_numbers,
        complete_rest=_paths,
        applies=has_turns,
    ),
    Command("paste", "Attach the image on the clipboard", paste, key="ctrl+v"),
    Command(
        "detach",
        "Leave command output, piped input and pasted images out of the next prompt",
        lambda frontend, _: frontend.detach(),
    ),
    Command(
        "agents-md",
        f"Send the project's {AGENTS_MD} with each prompt, or stop",
        set_agents_md,
        argument="[on|off]",
        complete=lambda _: [("on", ""), ("off", "")],
    ),
)

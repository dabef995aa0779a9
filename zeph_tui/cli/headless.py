"""`-p`: one turn, with the answer on stdout and all else on stderr."""

import json
import sys
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Json
from zeph_tui.chat import Session, Turn
from zeph_tui.chat.queue import Queued
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.extract import Wanted, first_code_block, fitting_json
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.cli.printer import Printer
from zeph_tui.cli.prompt import ScriptPrompt, prompt_for_script
from zeph_tui.cli.readiness import settle
from zeph_tui.config.tools import AGENT, CHAT
from zeph_tui.project.instructions import AGENTS_MD
from zeph_tui.project.templates import Template
from zeph_tui.startup.start import shell_project
from zeph_tui.tools.mcp.resources import with_resources
from zeph_tui.tools.modes import not_a_project

if TYPE_CHECKING:
    from zeph_tui.tools.schema import AnswerSchema

T = TypeVar("T")

_STATUS = {
    "end": Exit.OK,
    "length": Exit.INCOMPLETE,
    "refusal": Exit.INCOMPLETE,
    "questions": Exit.QUESTIONS,
    "cancelled": Exit.INTERRUPTED,
}


def run_headless(session: Session, arguments: Arguments, template: Template | None) -> int:
    schema = _schema_in(arguments.schema) if arguments.schema else None
    session.schema = schema.json if schema else None
    given = prompt_for_script(
        shell_project(session.launch),
        arguments.prompt,
        arguments.files,
        template,
        arguments.encoding,
        session.tools.servers,
    )
    warnings = [*given.notices, *_prepare(session)]
    for warning in warnings:
        notice(warning)
    if arguments.dry_run:
        return _run(session, _print_request(session, given, warnings))

    printer = Printer(session, streams=not (arguments.json or arguments.extract or schema))
    turn, status = _take_turn(session, given, printer, warnings)
    session.store.close()
    chat = session.chat.record.id if session.chat.is_saved and not session.chat.is_private else None
    _add_advice(session, turn, chat, as_json=arguments.json)

    wanted = Wanted()
    if schema or arguments.extract:
        wanted = fitting_json(turn, schema) if schema else first_code_block(turn)
    if arguments.json:
        from zeph_tui.cli.turn_json import summary_of_turn

        summary = summary_of_turn(turn, chat, warnings, session.providers.secrets)
        _write_json(wanted.laid_over(summary))
    elif wanted.text is not None:
        write(f"{wanted.text}\n")
    printer.end_line()
    unsaid = (warning for warning in turn.warnings if warning not in printer.warned)
    for message in filter(None, [*unsaid, turn.problem, wanted.complaint]):
        notice(message)
    return Exit.FAILED if wanted.fault else status


def _schema_in(file: Path) -> "AnswerSchema":
    from zeph_tui.tools.schema import AnswerSchema

    return AnswerSchema(file)


def _prepare(session: Session) -> list[str]:
    """Give the chat its instructions, and return what the user should hear before it goes on."""
    warnings = [*session.launch.opening.warnings, *session.store.take_warnings()]
    session.read_instructions_again()
    if session.agents_md and not session.instructions:
        warnings.append(f"This project has no {AGENTS_MD}.")
    if session.whereabouts and (session.tools.mode != CHAT or session.tools.switches.groups):
        warnings.append(session.whereabouts)
    if session.tools.mode == AGENT and not session.project.access.is_ordinary:
        warnings.append(not_a_project(session.project))
    if session.last_turn and session.last_turn.left_out:
        warnings.append("The last prompt of this chat failed, so it is left out of the history.")
    return warnings


def _take_turn(
    session: Session, given: ScriptPrompt, printer: Printer, warnings: list[str]
) -> tuple[Turn, Exit]:
    failure, earlier = "", len(session.turns)
    session.listeners.append(printer)
    try:
        with suppress(KeyboardInterrupt):
            _run(session, _converse(session, given, warnings))
    except ProviderError as error:
        failure = str(error)
    if printer.failure:
        raise printer.failure
    # Either can come before the turn has started.
    begun = session.turns[earlier:]
    turn = begun[-1] if begun else Turn(given.prompt.text, session.selection)
    turn.end("error" if failure else "cancelled", failure)
    unfinished = Exit.FAILED if turn.was_sent or failure else Exit.USAGE
    return turn, _STATUS.get(turn.stop or "", unfinished)


def _run(session: Session, work: Awaitable[T]) -> T:
    async def then_stop_servers() -> T:
        try:
            return await work
        finally:
            session.abandon()
            await session.runtime.tools.aclose()

    return run_loop(then_stop_servers())


async def _converse(session: Session, given: ScriptPrompt, warnings: list[str]) -> None:
    await _settle(session, warnings, sending=True)
    prompt = await with_resources(given.prompt, given.resources, session.user)
    session.send(Queued(prompt, prompt.text))
    await session.until_idle()


async def _print_request(session: Session, given: ScriptPrompt, warnings: list[str]) -> int:
    from zeph_tui.chat.preview import preview_with_tools

    await _settle(session, warnings, sending=False)
    prompt = await with_resources(given.prompt, given.resources, session.user)
    request, take_notices = await preview_with_tools(session, prompt)
    for text in take_notices():
        notice(text)
    _write_json(request.shown(*session.providers.secrets), indent=2)
    return Exit.OK


async def _settle(session: Session, warnings: list[str], *, sending: bool) -> None:
    await settle(session, sending=sending)
    if adjustment := session.selection.adjustment:
        warnings.append(adjustment)
        notice(adjustment)


def _add_advice(session: Session, turn: Turn, chat: str | None, *, as_json: bool) -> None:
    """Say in the shell's terms what the app would show or offer."""
    for warning in session.store.take_warnings():
        turn.warn(warning)
    if turn.stop == "questions" and chat and not as_json:
        turn.warn(f"Answer with: zeph-tui --resume {chat} -p ANSWER")
    if turn.overflowed and turn.parent and chat:
        turn.warn(f"The chat no longer fits. Open it with --resume {chat}, and use /compact.")
    # A local server often answers under its file's name, so only others are held to their id.
    selection = turn.selection
    if turn.served_by and selection.spec.known and not selection.provider.listing.serves_any_id:
        turn.warn(f"Asked for {selection.model}, but {turn.served_by} answered.")
    if turn.instead:
        turn.detail += f" The nearest is --reasoning-effort {turn.instead}."


def _write_json(value: Json, indent: int | None = None) -> None:
    # On a terminal, escapes keep the JSON exact where raw C1 controls would be removed.
    write(json.dumps(value, indent=indent, ensure_ascii=sys.stdout.isatty()) + "\n")

"""`-p`: one turn, with the answer on stdout and all else on stderr."""

import json
import sys
from collections.abc import Awaitable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Json
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Ending, Turn, TurnSettings
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.extract import Wanted, first_code_block, fitting_json
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.cli.printer import Printer
from zeph_tui.cli.prompt import submission_for_script
from zeph_tui.cli.readiness import settle
from zeph_tui.config.tools import AGENT, CHAT
from zeph_tui.project.instructions import AGENTS_MD
from zeph_tui.project.templates import Template
from zeph_tui.store.records import UserMessage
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
    session.setup.schema = schema.json if schema else None
    submission, notices = submission_for_script(session, arguments, template)
    warnings = [*notices, *_prepare(session)]
    for warning in warnings:
        notice(warning)
    if arguments.dry_run:
        return _run(session, _print_request(session, submission, warnings))

    printer = Printer(session, streams=not (arguments.json or arguments.extract or schema))
    turn, status = _take_turn(session, submission, printer, warnings)
    session.store.close()
    chat = session.chat.record.id if session.chat.is_saved and not session.chat.is_private else None
    advice = list(_advice(session, turn, chat, as_json=arguments.json))
    problem = turn.problem
    if turn.instead:
        problem += f" The nearest is --reasoning-effort {turn.instead}."

    wanted = Wanted()
    if schema or arguments.extract:
        wanted = fitting_json(turn, schema) if schema else first_code_block(turn)
    if arguments.json:
        from zeph_tui.cli.turn_json import summary_of_turn

        summary = summary_of_turn(
            turn, chat, [*warnings, *turn.warnings, *advice], problem, session.providers.secrets
        )
        _write_json(wanted.laid_over(summary))
    elif wanted.text is not None:
        write(f"{wanted.text}\n")
    printer.end_line()
    for message in filter(None, [*printer.unsaid, *advice, problem, wanted.complaint, printer.bug]):
        notice(message)
    return Exit.FAILED if wanted.fault or printer.bug else status


def _schema_in(file: Path) -> "AnswerSchema":
    from zeph_tui.tools.schema import AnswerSchema

    return AnswerSchema(file)


def _prepare(session: Session) -> list[str]:
    """Give the chat its instructions, and return what the user should hear before it goes on."""
    warnings = [*session.launch.opening.warnings, *session.store.pop_warnings()]
    session.setup.read_instructions_again()
    if session.setup.agents_md and not session.setup.instructions:
        warnings.append(f"This project has no {AGENTS_MD}.")
    if session.setup.whereabouts and (session.tools.mode != CHAT or session.tools.switches.groups):
        warnings.append(session.setup.whereabouts)
    if session.tools.mode == AGENT and not session.project.access.is_ordinary:
        warnings.append(not_a_project(session.project))
    if session.last_turn and session.last_turn.left_out:
        warnings.append("The last prompt of this chat failed, so it is left out of the history.")
    return warnings


def _take_turn(
    session: Session, submission: Submission, printer: Printer, warnings: list[str]
) -> tuple[Turn, Exit]:
    failure, earlier = "", len(session.turns)
    session.events.subscribe(printer)
    session.project.background.ends_with_turn = True
    try:
        with suppress(KeyboardInterrupt):
            _run(session, _converse(session, submission, warnings))
    except ProviderError as error:
        failure = str(error)
    if printer.failure:
        raise printer.failure
    # Either can come before the turn has started.
    if session.turns[earlier:]:
        turn = session.turns[-1]
    else:
        turn = Turn(UserMessage(submission.prompt.text), TurnSettings(session.selection))
        turn.end(Ending("error" if failure else "cancelled", failure, seconds=0))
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


async def _converse(session: Session, submission: Submission, warnings: list[str]) -> None:
    await _settle(session, warnings, sending=True)
    await session.ask(submission)


async def _print_request(session: Session, submission: Submission, warnings: list[str]) -> int:
    from zeph_tui.chat.preview import preview_with_tools

    await _settle(session, warnings, sending=False)
    if submission.quoting:
        notice("A dry run runs no command, so the template's stand in place of their output.")
    submission = await submission.with_resources(session.user)
    request, pop_notices = await preview_with_tools(session.chat, submission.prompt)
    for text in pop_notices():
        notice(text)
    _write_json(request.shown(*session.providers.secrets), indent=2)
    return Exit.OK


async def _settle(session: Session, warnings: list[str], *, sending: bool) -> None:
    await settle(session, sending=sending)
    if adjustment := session.selection.adjustment:
        warnings.append(adjustment)
        notice(adjustment)


def _advice(session: Session, turn: Turn, chat: str | None, *, as_json: bool) -> Iterator[str]:
    """Say in the shell's terms what the app would show or offer."""
    yield from session.store.pop_warnings()
    if turn.stop == "questions" and chat and not as_json:
        yield f"Answer with: zeph-tui --resume {chat} -p ANSWER"
    if turn.overflowed and turn.parent and chat:
        yield f"The chat no longer fits. Open it with --resume {chat}, and use /compact."
    # A local server often answers under its file's name, so only others are held to their id.
    selection = turn.selection
    if turn.served_by and selection.spec.known and not selection.provider.listing.serves_any_id:
        yield f"Asked for {selection.model}, but {turn.served_by} answered."


def _write_json(value: Json, indent: int | None = None) -> None:
    # On a terminal, escapes keep the JSON exact where raw C1 controls would be removed.
    write(json.dumps(value, indent=indent, ensure_ascii=sys.stdout.isatty()) + "\n")

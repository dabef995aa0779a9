"""`-p`: one turn, with the answer on stdout and all else on stderr."""

import json
import sys
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.messages import Json
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.cli.printer import Printer
from zeph_tui.cli.prompt import submission_for_script
from zeph_tui.cli.script import ScriptTurn, hold_to_schema, opening_warnings
from zeph_tui.cli.turn_lines import Lines
from zeph_tui.project.templates import Template

T = TypeVar("T")


def run_headless(session: Session, arguments: Arguments, template: Template | None) -> int:
    schema = hold_to_schema(session, arguments.schema)
    submission, notices = submission_for_script(session, arguments, template)
    lines = Lines(session, _write_line) if arguments.jsonl else None
    as_json = arguments.json or arguments.jsonl

    def tell(text: str) -> None:
        notice(text)
        if lines:
            lines.notice(text)

    script = ScriptTurn(session, submission, tell, schema=schema, extract=arguments.extract)
    for warning in (*notices, *opening_warnings(session)):
        script.warn(warning)
    if arguments.dry_run:
        return _run(session, _print_request(session, script, submission))

    printer = Printer(session, streams=not (as_json or arguments.extract or schema), also=lines)
    session.events.subscribe(printer)
    session.project.background.ends_with_turn = True
    with suppress(KeyboardInterrupt):
        _run(session, script.take(may_ask=True))
    if printer.failure:
        raise printer.failure
    session.store.close()

    advice, wanted = [*script.advice], script.wanted
    if lines:
        lines.end(script.summary())
    elif arguments.json:
        _write_json(script.summary())
    elif wanted.text is not None:
        write(f"{wanted.text}\n")
    if script.turn.stop == "questions" and script.chat and not as_json:
        advice.append(f"Answer with: zeph-tui --resume {script.chat} -p ANSWER")
    printer.end_line()
    for message in [*printer.unsaid, *advice, script.problem, wanted.complaint, printer.bug]:
        if message:
            notice(message)
    return Exit.FAILED if printer.bug else script.status


def _run(session: Session, work: Awaitable[T]) -> T:
    async def then_stop_servers() -> T:
        try:
            return await work
        finally:
            session.abandon()
            await session.runtime.tools.aclose()

    return run_loop(then_stop_servers())


async def _print_request(session: Session, script: ScriptTurn, submission: Submission) -> int:
    from zeph_tui.chat.preview import preview_with_tools

    await script.settle(sending=False, may_ask=True)
    if submission.quoting:
        notice("A dry run runs no command, so the template's stand in place of their output.")
    submission = await submission.with_resources(session.user)
    request, pop_notices = await preview_with_tools(session.chat, submission.prompt)
    for text in pop_notices():
        notice(text)
    _write_json(request.shown(*session.providers.secrets), indent=2)
    return Exit.OK


def _write_json(value: Json, indent: int | None = None) -> None:
    # On a terminal, escapes keep the JSON exact where raw C1 controls would be removed.
    write(json.dumps(value, indent=indent, ensure_ascii=sys.stdout.isatty()) + "\n")


def _write_line(line: Json) -> None:
    """It is ASCII, since some readers also end a line at U+2028 or U+0085."""
    write(json.dumps(line) + "\n")

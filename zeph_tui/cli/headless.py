"""`-p`: one turn, with the answer on stdout and all else on stderr."""

import asyncio
import json
import sys
from contextlib import suppress
from dataclasses import asdict

from zeph_tui.chat import Session, Turn
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.errors import UserError
from zeph_tui.providers.events import Json
from zeph_tui.reasoning.levels import budget_of, spoken

_STATUS = {
    "end": Exit.OK,
    "length": Exit.INCOMPLETE,
    "refusal": Exit.INCOMPLETE,
    "cancelled": Exit.INTERRUPTED,
}


def run_headless(session: Session, arguments: Arguments, warnings: list[str]) -> int:
    session.selection_for()
    prompt = _prompt(arguments.prompt)
    for warning in warnings:
        notice(warning)
    provider = session.selection.provider
    if arguments.dry_run:
        _write_json(session.preview(prompt).shown(provider.secret), indent=2)
        return Exit.OK

    turn = session.begin(prompt)
    written = 0

    def write_new_text() -> None:
        nonlocal written
        if not arguments.json and written < len(turn.text_parts):
            write("".join(turn.text_parts[written:]))
            written = len(turn.text_parts)

    with suppress(KeyboardInterrupt):
        asyncio.run(session.run(turn, write_new_text))
    turn.end("cancelled")  # An interrupt can come before the turn has started.

    # A local server often answers under its file's name, so only a known model is held to its id.
    if turn.stand_in and turn.selection.spec.known:
        turn.warnings.append(f"Asked for {turn.selection.model}, but {turn.stand_in} answered.")
    was_sent = session.last_request is not None
    if arguments.json:
        _write_json(_summary(turn, warnings, was_sent=was_sent))
    elif written and not turn.text_parts[-1].endswith("\n"):
        write("\n")
    for message in filter(None, [*turn.warnings, turn.problem]):
        notice(message)
    return _STATUS.get(turn.stop or "", Exit.FAILED if was_sent else Exit.USAGE)


def _prompt(argument: str) -> str:
    piped = ""
    if sys.stdin and not sys.stdin.isatty():
        try:
            piped = sys.stdin.buffer.read().decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise UserError("The piped input is not UTF-8 text. Convert it first.") from None
    prompt = "\n\n".join(part for part in (argument, piped) if part.strip())
    if not prompt:
        raise UserError('-p needs a prompt: give one, as in -p "why?", or pipe it in.')
    return prompt


def _write_json(value: Json, indent: int | None = None) -> None:
    # On a terminal, escapes keep the JSON exact where raw C1 controls would be removed.
    write(json.dumps(value, indent=indent, ensure_ascii=sys.stdout.isatty()) + "\n")


def _summary(turn: Turn, warnings: list[str], *, was_sent: bool) -> Json:
    selection = turn.selection
    picked = spoken(selection.choice) or None
    failed = turn.stop == "error"
    return {
        "chat": None,
        "provider": selection.provider.name,
        "model": selection.model,
        "text": turn.text,
        "thinking": turn.thinking,
        "stop": turn.stop,
        "error": turn.problem if failed else None,
        "warnings": [
            *warnings,
            *turn.warnings,
            *([turn.problem] if turn.problem and not failed else []),
        ],
        "effort": {
            "picked": picked,
            "sent": picked if was_sent and budget_of(selection.choice) is None else None,
            "budget": selection.budget if was_sent else None,
        },
        "usage": asdict(turn.usage),
        "cost_usd": None,
        "seconds": {
            "first_token": _rounded(turn.first_token_seconds),
            "total": _rounded(turn.total_seconds),
        },
    }


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 4)

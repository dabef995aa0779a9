"""Files of recorded outcomes: how each prompt scored with less thinking and with more."""

import json
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.decoding import as_text, json_fault, read_file
from zeph_tui.base.errors import UserError
from zeph_tui.providers.lenient import objects_at, text_at
from zeph_tui.triage.reading import Said

_LARGEST = 100_000_000
_FORM = 'Each line is {"prompt": "…", "cheap": {"score": 0}, "dear": {"score": 1}}.'


class Outcome(NamedTuple):
    prompt: str
    gain: float  # The score with more thinking, less the score with less.
    history: tuple[Said, ...] = ()
    wants_more: bool | None = None  # Set where the gain is only a least, or only a most.


def read_outcomes(file: Path) -> list[Outcome]:
    text = as_text(read_file(file, _LARGEST, "Learn from a part of it."), file)
    lines = enumerate(text.split("\n"), 1)
    outcomes = [_outcome(line, f"Line {n} of {file}") for n, line in lines if line.strip()]
    if not outcomes:
        raise UserError(f"{file} is empty. {_FORM}")
    return outcomes


def _outcome(line: str, place: str) -> Outcome:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{place} is not valid JSON.{json_fault(error)} {_FORM}") from None
    if not text_at(row, "prompt").strip():
        raise UserError(f"{place} has no prompt. {_FORM}")
    cheap, dear = (_score(row.get(side), side, place) for side in ("cheap", "dear"))
    return Outcome(row["prompt"], dear - cheap, history_in(row))


def _score(side: object, name: str, place: str) -> float:
    score = side.get("score") if isinstance(side, dict) else None
    if not (isinstance(score, int | float) and 0 <= score <= 1):
        raise UserError(f"{place} needs a {name} score, as a number from 0 to 1. {_FORM}")
    return score


def history_in(row: object) -> tuple[Said, ...]:
    return tuple(Said(text_at(m, "role"), _content(m)) for m in objects_at(row, "history"))


def _content(message: object) -> str:
    parts = (text_at(part, "text") for part in objects_at(message, "content"))
    return text_at(message, "content") or "".join(parts)

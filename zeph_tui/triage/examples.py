"""Learning from a user's own work: a prompt's score moves toward the outcomes of those like it.

Nothing is fitted, so an example counts at once, can be named, and is gone once it is forgotten.
"""

import json
import math
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from heapq import nlargest
from operator import mul
from pathlib import Path
from typing import Literal, NamedTuple

from zeph_tui.base.decoding import as_text, json_fault, read_file
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.providers.lenient import objects_at, text_at
from zeph_tui.triage.features import breadth, shape_of
from zeph_tui.triage.reading import Said, Score, read

# A score's odds are ten times those of the gain: 0.2 is a gain of 2%, and 0.7 one of 19%.
GAIN_SHIFT = math.log(10)
MARK_BYTES = 256
Source = Literal["comparison", "retry", "mark", "sweep", "file"]

_SOURCES = {
    "comparison": "your comparison",
    "retry": "your retry",
    "mark": "your mark",
    "sweep": "a sweep",
    "file": "triage --learn",
}
_NEIGHBOURS, _MAX_NAMED, _MIN_SHIFT_SHOWN = 100, 3, 0.02
_MIN_SIMILARITY = 0.1
_TWIN_WEIGHT, _SHARPNESS = 8, 2.5  # The detector's own guess weighs 1.
_SMALL_GAIN, _MAX_GAIN = 0.01, 0.99
_MAX_FILE_BYTES = 100_000_000
_FORM = 'Each line is {"prompt": "…", "cheap": {"score": 0}, "dear": {"score": 1}}.'


class Outcome(NamedTuple):
    prompt: str
    gain: float  # The score with more thinking, less the score with less.
    history: tuple[Said, ...] = ()
    wants_more: bool | None = None  # Set where the gain is only a lower, or an upper, bound.


class Example(NamedTuple):
    excerpt: str
    gain: float  # From -1 to 1: how much better the answer was with more thinking.
    source: Source
    marks: int  # A bit for each of its words and traits.
    size: float
    score: float  # What the detector gave it.

    @property
    def description(self) -> str:
        effect = "helped" if self.gain > _gain_of(self.score) else "added little"
        return f'"{self.excerpt}", where more thinking {effect} ({_SOURCES[self.source]})'


def example_of(outcome: Outcome, score: float, source: Source) -> Example:
    prompt, gain = outcome.prompt, outcome.gain
    if outcome.wants_more is not None:  # Asking for more never lowers a score, nor the reverse.
        gain = (max if outcome.wants_more else min)(gain, _gain_of(score))
    return Example(one_line(prompt, 60), gain, source, _marks(prompt), breadth(prompt), score)


class ExampleIndex:
    def __init__(self, examples: Iterable[Example]) -> None:
        self.examples = list(examples)
        self._marks = [example.marks for example in self.examples]
        self._scales = [max(marks.bit_count(), 1) ** -0.5 for marks in self._marks]

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def adjusted(self, prompt: str, score: Score) -> Score:
        """Correct a score by the detector's average error on the examples most like the prompt."""
        like = self._neighbours(prompt, score.value)
        pulls = [(weight * (e.gain - _gain_of(e.score)), e) for weight, e in like]
        shift = sum(pull for pull, _ in pulls) / (1 + sum(weight for weight, _ in like))
        value = _score_of(_gain_of(score.value) + shift) if like else score.value
        if abs(value - score.value) < _MIN_SHIFT_SHOWN:
            return score._replace(value=value)
        strongest = nlargest(_MAX_NAMED, pulls, lambda pair: pair[0] * shift)
        named = (example.description for pull, example in strongest if pull * shift > 0)
        return Score(value, score.reasons, tuple(dict.fromkeys(named)))

    def _neighbours(self, prompt: str, score: float) -> list[tuple[float, Example]]:
        """Weigh the examples that share most words, by how near they are in size and score."""
        marks, size = _marks(prompt), breadth(prompt)
        shared = map(int.bit_count, map(marks.__and__, self._marks))
        similarity = list(map(mul, shared, self._scales))
        scale = max(marks.bit_count(), 1) ** -0.5
        found = []
        for number in nlargest(_NEIGHBOURS, range(len(similarity)), similarity.__getitem__):
            example, cosine = self.examples[number], similarity[number] * scale
            if cosine <= _MIN_SIMILARITY:
                break
            words = ((cosine - _MIN_SIMILARITY) / (1 - _MIN_SIMILARITY)) ** _SHARPNESS
            apart = math.hypot(size - example.size, _log_odds(score) - _log_odds(example.score))
            found.append((_TWIN_WEIGHT * words * math.exp(-(apart**2) / 2), example))
        return found


@lru_cache(maxsize=8)
def _marks(prompt: str) -> int:
    names = {*read(prompt).content, *shape_of(prompt)}
    return sum(
        {1 << zlib.crc32(name.encode(errors="replace")) % (8 * MARK_BYTES) for name in names}
    )


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-6), 1 - 1e-6)
    return math.log(chance / (1 - chance))


def _gain_of(score: float) -> float:
    gain = 1 / (1 + math.exp(GAIN_SHIFT - _log_odds(score)))
    return gain if gain >= _SMALL_GAIN else 2 * _SMALL_GAIN - _SMALL_GAIN**2 / gain


def _score_of(gain: float) -> float:
    if gain < _SMALL_GAIN:  # Thinking may do harm. Such prompts keep their order, just above 0.
        gain = _SMALL_GAIN**2 / (2 * _SMALL_GAIN - gain)
    return 1 / (1 + math.exp(-GAIN_SHIFT - _log_odds(min(gain, _MAX_GAIN))))


def read_outcomes(file: Path) -> list[Outcome]:
    """Read a file of how each prompt scored with less thinking and with more."""
    text = as_text(read_file(file, _MAX_FILE_BYTES, "Learn from a part of it."), file)
    lines = enumerate(text.split("\n"), 1)
    outcomes = [_parse_outcome(line, f"Line {n} of {file}") for n, line in lines if line.strip()]
    if not outcomes:
        raise UserError(f"{file} is empty. {_FORM}")
    return outcomes


def _parse_outcome(line: str, place: str) -> Outcome:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{place} is not valid JSON.{json_fault(error)} {_FORM}") from None
    if not text_at(row, "prompt").strip():
        raise UserError(f"{place} has no prompt. {_FORM}")
    cheap, dear = (_recorded_score(row.get(side), side, place) for side in ("cheap", "dear"))
    return Outcome(row["prompt"], dear - cheap, history_in(row))


def _recorded_score(side: object, name: str, place: str) -> float:
    score = side.get("score") if isinstance(side, dict) else None
    if not (isinstance(score, int | float) and 0 <= score <= 1):
        raise UserError(f"{place} needs a {name} score, as a number from 0 to 1. {_FORM}")
    return score


def history_in(row: object) -> tuple[Said, ...]:
    return tuple(Said(text_at(m, "role"), _message_text(m)) for m in objects_at(row, "history"))


def _message_text(message: object) -> str:
    parts = (text_at(part, "text") for part in objects_at(message, "content"))
    return text_at(message, "content") or "".join(parts)

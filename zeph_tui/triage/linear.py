"""A logistic model. Its file has sorted lines of a feature, a tab and a weight in hundredths."""

import math
from bisect import bisect_right
from functools import cache
from heapq import nlargest
from pathlib import Path

Features = dict[str, float]

WEIGHTS = Path(__file__).with_name("weights")
_STOP_WORDS = {"?", "the", "a", "an", "is", "of", "to", "and"}
_MIN_REASON_WEIGHT = 0.25
_BLOCK_BYTES = 2048


class Linear:
    """A prompt needs a hundred weights of 25,000, so each is looked up in the file as it is."""

    def __init__(self, file: bytes) -> None:
        text = self._text = b"\n" + file
        self._starts = [text.find(b"\n", place) for place in range(0, len(text), _BLOCK_BYTES)]
        self._firsts = [text[n : text.find(b"\t", n) + 1] for n in self._starts if n < len(file)]

    def weight(self, feature: str) -> int:
        line = f"\n{feature}\t".encode(errors="replace")
        start = self._starts[max(bisect_right(self._firsts, line) - 1, 0)]
        found = self._text.find(line, start, start + 2 * _BLOCK_BYTES)
        if found < 0:
            return 0
        return int(self._text[found + len(line) : self._text.find(b"\n", found + 1)])

    def probability(self, features: Features) -> float:
        total = self.weight("bias") + sum(self.weight(name) * n for name, n in features.items())
        return 1 / (1 + math.exp(-max(min(total / 100, 30), -30)))

    def reasons(self, features: Features, direction: int) -> tuple[str, ...]:
        """Name the features that push hardest in a direction: described ones, then words."""
        strong = self._strongest(features, direction)
        described = self.described(features, direction)
        words = (
            name.partition(":")[2]
            for name in strong
            if name.startswith(("word:", "first:", "lead:"))
        )
        telling = [word for word in dict.fromkeys(words) if word not in _STOP_WORDS]
        quoted = ", ".join(f'"{word}"' for word in telling[:3])
        return (*described, f"the wording: {quoted}") if quoted else described

    def described(self, features: Features, direction: int) -> tuple[str, ...]:
        return tuple(name for name in self._strongest(features, direction) if ":" not in name)[:3]

    def _strongest(self, features: Features, direction: int) -> list[str]:
        push = {name: direction * self.weight(name) * n / 100 for name, n in features.items()}
        strongest = nlargest(8, push, push.__getitem__)
        return [name for name in strongest if push[name] > _MIN_REASON_WEIGHT]


@cache
def model(name: str) -> Linear:
    return Linear((WEIGHTS / f"{name}.tsv").read_bytes())


@cache
def vocabulary() -> dict[str, int]:
    """Return each known word's rank, the commonest first."""
    words = (WEIGHTS / "vocabulary.txt").read_text("utf-8").split()
    return dict(zip(words, range(len(words)), strict=True))

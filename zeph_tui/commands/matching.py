"""Loose matching, for the palette and the picker."""

import re
from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

_SEPARATORS = str.maketrans(dict.fromkeys("./:_", "-"))
_NOT_A_WORD = re.compile(r"\W")
_MAX_CLOSE_RANK = 4  # Up to this rank, the letters are side by side.
_MAX_RANK = 6


class _Name(NamedTuple):
    folded: str  # In lower case, with one separator for all.
    squeezed: str  # With none.

    @classmethod
    def of(cls, text: str) -> "_Name":
        folded = text.lower().translate(_SEPARATORS)
        return cls(folded, _NOT_A_WORD.sub("", folded))


def _ranker(word: str) -> Callable[[_Name], int | None]:
    query, squeezed = _Name.of(word)
    after_separator = f"-{query}"
    has_letters = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, query))).match

    def rank_of(name: _Name) -> int | None:
        text = name.folded
        if query in text:
            if text.startswith(query):
                return 0 if text == query else 1
            return 2 if after_separator in text else 3
        if squeezed in name.squeezed:
            return 4
        if not has_letters(text):
            return None
        return 5 if text[0] == query[0] else 6

    return rank_of


def rank(query: str, text: str) -> int | None:
    """Return how well a word matches, lower being better, or None if it does not."""
    return _ranker(query)(_Name.of(text))


class Search(Generic[T]):
    """Items whose names are prepared once, to be searched at each key.

    An unlikely item must match closely, and then comes after the other close matches.
    """

    def __init__(
        self,
        items: Iterable[T],
        names: Callable[[T], Iterable[str]],
        is_unlikely: Callable[[T], bool] = lambda _: False,
    ) -> None:
        self._items = list(items)
        self._penalties = {
            n: _MAX_CLOSE_RANK if is_unlikely(item) else 0 for n, item in enumerate(self._items)
        }
        owners: dict[str, list[int]] = {}
        for n, item in enumerate(self._items):
            for name in names(item):
                owners.setdefault(name, []).append(n)
        self._names = [(_Name.of(name), places) for name, places in owners.items()]

    def best_first(self, query: str) -> list[T]:
        """Return the items in which every word matches a name. Ties keep their order."""
        if not query.strip():
            return list(self._items)
        totals = penalties = self._penalties
        for word in query.split():
            best, rank_of = dict[int, int](), _ranker(word)
            for name, places in self._names:
                if (found := rank_of(name)) is not None:
                    for n in places:
                        if best.get(n, _MAX_CLOSE_RANK if penalties[n] else _MAX_RANK) >= found:
                            best[n] = found
            totals = {n: total + best[n] for n, total in totals.items() if n in best}
        return [self._items[n] for n in sorted(totals, key=totals.__getitem__)]


def best_first(query: str, items: Iterable[T], names: Callable[[T], Iterable[str]]) -> list[T]:
    return Search(items, names).best_first(query)

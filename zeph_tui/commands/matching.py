"""Loose matching, for the palette and the picker."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

_SEPARATORS = str.maketrans(dict.fromkeys("./:_", "-"))


def rank(query: str, text: str) -> int | None:
    """Return how well a word matches, lower being better, or None if it does not."""
    query, text = (word.lower().translate(_SEPARATORS) for word in (query, text))
    if text.startswith(query):
        return 0 if text == query else 1
    if query in text:
        return 2 if f"-{query}" in text else 3
    if re.sub(r"\W", "", query) in re.sub(r"\W", "", text):
        return 4
    letters = iter(text)
    if not all(letter in letters for letter in query):
        return None
    return 5 if text[0] == query[0] else 6


def best_first(query: str, items: Iterable[T], names: Callable[[T], Iterable[str]]) -> list[T]:
    """Return the items in which every word of the query matches a name. Ties keep their order."""
    scored = []
    for item in items:
        total = 0
        for word in query.split():
            ranks = [found for name in names(item) if (found := rank(word, name)) is not None]
            if not ranks:
                break
            total += min(ranks)
        else:
            scored.append((total, item))
    return [item for _, item in sorted(scored, key=lambda pair: pair[0])]

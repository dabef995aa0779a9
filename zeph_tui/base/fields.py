"""Checks on the fields of a schema, which is a plain dataclass. `config.validation` runs them."""

import unicodedata
from collections.abc import Callable, Collection
from typing import Annotated, Any

from zeph_tui.base.errors import did_you_mean


class Check:
    """Annotates a field with a function that returns its value or raises ValueError."""

    def __init__(self, function: Callable[[Any], object]) -> None:
        self.function = function


def folded(word: str) -> str:
    """Return a keyword without its letter case, stray spaces and full-width forms."""
    return unicodedata.normalize("NFKC", word).strip().lower()


def one_of(words: Collection[str]) -> Check:
    """Accept one of some words, in any letter case."""

    def check(value: object) -> str:
        word = folded(str(value))
        if word not in words:
            accepted = ", ".join(filter(None, words))
            raise ValueError(f"{value!r} is not one of {accepted}.{did_you_mean(word, words)}")
        return word

    return Check(check)


def _count(value: object) -> int:
    if type(value) is not int or value < 1:
        raise ValueError(
            f"{value!r} is not a whole number above 0. Write one such as 4096, unquoted."
        )
    return value


def _dollars(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e9:
        raise ValueError(f"{value!r} is not an amount of dollars. Write one such as 0.5, unquoted.")
    return value


Count = Annotated[int, Check(_count)]
Dollars = Annotated[float, Check(_dollars)]

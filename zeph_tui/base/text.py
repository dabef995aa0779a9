"""Text: making it safe to show, blanking keys out of it, and putting amounts into words."""

import re
from collections.abc import Sequence
from typing import Any, cast

REDACTED = "[redacted]"
# Shorter keys are placeholders for local servers, and would match ordinary words.
MIN_SECRET_LENGTH = 8

_SURROGATES = re.compile("[\ud800-\udfff]")
# C0 and C1 controls but tab and newline, and the overrides that reorder text on screen.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON and argv can carry and UTF-8 cannot."""
    return _SURROGATES.sub("\ufffd", text)


def printable(text: str) -> str:
    """Return text that cannot steer a terminal. It keeps no state, so chunks may split anywhere."""
    return CONTROLS.sub("", encodable(text).replace("\x1b", "␛"))


def plain_ends(text: str) -> str:
    """Return text with every line end as a newline."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def one_line(text: str, limit: int) -> str:
    """Return printable text on a single line of at most `limit` characters."""
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def redacted(value: Any, *keys: str) -> Any:
    """Return text or JSON data with the keys blanked out."""
    if isinstance(value, str):
        for key in sorted(keys, key=len, reverse=True):
            if len(key) >= MIN_SECRET_LENGTH:
                value = value.replace(key, REDACTED)
        return value
    if isinstance(value, dict):
        return {redacted(name, *keys): redacted(item, *keys) for name, item in value.items()}
    if isinstance(value, list):
        return [redacted(item, *keys) for item in value]
    return value


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size_in_words(size: int) -> str:
    if size < 100_000:
        return f"{size / 1000:.0f} kB" if size >= 1000 else counted(size, "byte")
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.{int(size < 1e7)}f} MB"


def some_of(names: Sequence[str], limit: int = 8, max_length: int = 200) -> str:
    """List the first few names, and count the rest."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(one_line(name, max_length) for name in names[:limit]) + more


def compiled_late(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but the work is done when a method is first used."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> object:
        vars(self)[name] = value = getattr(re.compile(*self._source), name)
        return value

"""The command's streams and exit statuses."""

import io
import sys
from enum import IntEnum

from zeph_tui.text import printable


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    INCOMPLETE = 3
    QUESTIONS = 4
    INTERRUPTED = 130


def prepare_streams() -> None:
    """Write UTF-8 to pipes whatever the locale, and never fail on a character."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def notice(text: str) -> None:
    print(f"zeph-tui: {printable(text)}", file=sys.stderr)


def write(text: str) -> None:
    """Write to stdout at once. A pipe gets the exact text; a terminal gets no escape codes."""
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    sys.stdout.flush()

"""The command's streams and exit statuses."""

import errno
import io
import os
import sys
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from zeph_tui.base.text import printable


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    INCOMPLETE = 3
    QUESTIONS = 4
    CHECK_FAILED = 5
    INTERRUPTED = 130


class OutputError(Exception):
    """Standard output takes no more."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(f"The output could not be written: {cause.strerror}.")
        self.reader_left = isinstance(cause, ConnectionError) or cause.errno == errno.EIO


def prepare_streams() -> None:
    """Write UTF-8 to pipes whatever the locale, and never fail on a character."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # Closed, as by >&-.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def finish_streams() -> None:
    """Drop what cannot be written, or Python would complain of it on its own last flush."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def notice(text: str) -> None:
    with suppress(OSError):
        print(f"zeph-tui: {printable(text)}", file=sys.stderr)


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def drop_typed_ahead() -> None:
    """Discard what waits on the terminal, so that only a line typed after a question answers it."""
    import termios

    with suppress(termios.error, OSError):
        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def write(text: str) -> None:
    """Write to stdout at once. A pipe gets the exact text; a terminal gets no escape codes."""
    try:
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
        sys.stdout.flush()
    except OSError as error:
        raise OutputError(error) from None

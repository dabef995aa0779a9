"""Standard input as a prompt, in whatever encoding the other program wrote it."""

import io
import os
import sys
import threading
from collections.abc import Iterator
from itertools import count
from typing import cast

from zeph_tui.base.decoding import encoding_of, read_at_most
from zeph_tui.base.errors import UserError
from zeph_tui.cli.output import notice
from zeph_tui.project.attachments import MAX_PROMPT_LENGTH, decoded

PIPED = "The piped input"
_QUIET_SECONDS = 1


def is_piped() -> bool:
    return bool(sys.stdin and not sys.stdin.isatty())


def piped_bytes() -> bytes:
    if not is_piped():
        return b""
    waiting = "Waiting for standard input to end. If nothing is piped in, add < /dev/null."
    reminder = threading.Timer(_QUIET_SECONDS, notice, [waiting])
    reminder.daemon = True
    reminder.start()
    try:
        return read_at_most(sys.stdin.buffer, MAX_PROMPT_LENGTH, PIPED, "Send a part of it.")
    except OSError as error:
        raise UserError(f"{PIPED} cannot be read: {error.strerror}.") from None
    finally:
        reminder.cancel()


def piped_text() -> str:
    text, notices = decoded(piped_bytes(), PIPED)
    for line in notices:
        notice(line)
    return text.rstrip("\n")


def reopen_terminal() -> None:
    """Make the terminal standard input, once what was piped in has been read."""
    try:
        # By its own name: macOS cannot poll /dev/tty.
        terminal = os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR | os.O_NOCTTY)
    except OSError as error:
        raise UserError(f"The keyboard cannot be read: {error.strerror}. Use -p.") from None
    os.dup2(terminal, sys.stdin.fileno())
    os.close(terminal)


def piped_lines() -> Iterator[str]:
    """Yield each line as it comes. There may be any number, each as long as a prompt."""
    lines = cast(io.TextIOWrapper, sys.stdin)
    start = cast(io.BufferedReader, lines.buffer).peek()
    lines.reconfigure(encoding=encoding_of(start), errors="surrogateescape", newline=None)
    for number in count(1):
        try:
            line = lines.readline(MAX_PROMPT_LENGTH + 1)
            line.encode()
        except UnicodeError:
            raise UserError(f"Line {number} is not UTF-8 text. Convert the input first.") from None
        if not line:
            return
        if len(line) > MAX_PROMPT_LENGTH:
            raise UserError(f"Line {number} is over the limit of {MAX_PROMPT_LENGTH:,} characters.")
        yield line

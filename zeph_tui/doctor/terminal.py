"""Checks on what the terminal can do, as far as its variables tell."""

import locale
import os
import shutil
import sys
from collections.abc import Iterator

from zeph_tui.doctor.finding import Finding
from zeph_tui.project.clipboard import copy_programs

_ROOMY = (60, 16)
# They tell Shift+Enter from Enter, through the kitty keyboard protocol.
_EXTENDED_KEYS = ("kitty", "ghostty", "foot", "alacritty", "iterm")


def check_terminal() -> Iterator[Finding]:
    term = os.environ.get("TERM", "")
    if not sys.stdout.isatty():
        yield Finding("-", "screen", "Output is not a terminal. The app needs one; -p does not.")
    elif term == "dumb" or (not term and os.name == "posix"):
        yield Finding("FAIL", "screen", f"TERM is {term or 'not set'}.", "Set TERM=xterm-256color.")
    else:
        columns, rows = shutil.get_terminal_size()
        cramped = columns < _ROOMY[0] or rows < _ROOMY[1]
        fix = "Enlarge the window to 80x24." if cramped else ""
        yield Finding(
            "warn" if cramped else "ok", "screen", f"{term} {columns}x{rows}".strip(), fix
        )
    yield from (_colour(term), _encoding(), _new_line_key(term), _clipboard())


def _colour(term: str) -> Finding:
    if os.environ.get("NO_COLOR"):
        return Finding("ok", "colour", "None, as NO_COLOR asks.")
    if os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit") or os.name == "nt":
        return Finding("ok", "colour", "24-bit.")
    fix = "If the terminal has 24-bit colour, set COLORTERM=truecolor."
    if "256" in term:
        return Finding("ok", "colour", f"256 colours. {fix}")
    return Finding("warn", "colour", "16 colours at most.", fix)


def _encoding() -> Finding:
    encoding = locale.getpreferredencoding(False)
    if os.name == "nt" or encoding.lower().replace("-", "") == "utf8":
        return Finding("ok", "text", "UTF-8.")
    return Finding("warn", "text", f"The locale's encoding is {encoding}.", "Set LANG=C.UTF-8.")


def _new_line_key(term: str) -> Finding:
    program = f"{term} {os.environ.get('TERM_PROGRAM', '')}".lower()
    if any(name in program for name in _EXTENDED_KEYS):
        return Finding("ok", "keys", "Shift+Enter and Ctrl+J start a new line.")
    return Finding("ok", "keys", "Ctrl+J starts a new line. Shift+Enter may arrive as Enter.")


def _clipboard() -> Finding:
    if programs := dict.fromkeys(program.command[0] for program in copy_programs()):
        return Finding("ok", "copying", f"By OSC 52, and through {' or '.join(programs)}.")
    if os.environ.get("TERM_PROGRAM") == "Apple_Terminal":
        fix = "Turn off View > Allow Mouse Reporting, then select and press Cmd+C."
        return Finding("warn", "copying", "macOS Terminal ignores OSC 52.", fix)
    return Finding("ok", "copying", "By OSC 52, which the terminal has to allow.")

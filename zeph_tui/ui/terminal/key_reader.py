"""Cuts what the terminal sends into keys, pastes and reports. No escape code comes out as text.

Textual's parser types whatever it does not know, so it is given only the mouse and its reports.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from textual import events
from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.message import Message

from zeph_tui.ui.terminal.key_codes import (
    ALT,
    Press,
    key_name,
    press_of_character,
    press_of_sequence,
)

_ESC = "\x1b"
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_PAUSE_SECONDS = 1.0  # After this long, the rest of a paste or of a code is not waited for.
_MAX_TYPED_AT_ONCE = 64  # Characters that come at once. More than that is no one's typing.

_STRING = r"(?: \]\d | P[\d>!|+$=] | _G ) [^\x00-\x1f]*+"  # Answers to another program's queries.
_WHOLE = re.compile(
    rf"""\x1b (?: \[M ... | \[\[ [A-E] | \[ \d\d? \$ | \[ [0-?]*+ (?<=[<;])-[-0-?]*+ [Mm]
                | \[ (?![M\[]) [0-?]*+ [ -/]*+ [@-~]
                | O [\d;]*+ [A-FHMP-SXa-dj-y]
                | {_STRING} (?: \a | \x1b\\ ) )""",
    re.VERBOSE | re.DOTALL,
)
# A code as far as it goes, if it has no end yet or never got one.
_BEGUN = re.compile(
    rf"""\x1b (?: \[M .{{0,2}} | \[\[ | \[ [-0-?]*+ [ -/]*+ | O [\d;]++ | {_STRING} (?: \x1b\Z )?
                | [O\]P_] \Z )""",
    re.VERBOSE | re.DOTALL,
)
# What may follow an Esc that came some time ago, and still be the rest of its code.
_LATE_REST = re.compile(
    r"\[ (?: [<?]?\d | [A-DFHIOZ] (?![ a-z\]]) ) | O[A-DFHP-S] (?![ -~])", re.VERBOSE
)
_MOUSE = re.compile(r"\x1b\[<\d{1,6};-?\d{1,6};-?\d{1,6}[Mm]", re.ASCII)
_REPORT = re.compile(r"\x1b\[(?:[IO]|48(?:;\d{1,5}){4}t|\?\d{1,5};\d\$y)", re.ASCII)
# With extended keys on, tmux spells a pasted line break or tab as a key.
_KEY_IN_PASTE = re.compile(r"\x1b\[(?:(10[569]);5u|27;5;(10[569])~)")


class KeyReader:
    """`is_bound` tells whether a key has an action. That settles what the bytes leave open."""

    def __init__(self, is_bound: Callable[[str], bool] = str.isascii) -> None:
        self._is_bound = is_bound
        self._parser = XTermParser()
        self._held = ""  # The start of a code, or of a paste's end marker.
        self._is_apart = False  # Whether a pause came after the Esc that is held.
        self._pasted: list[str] | None = None
        self._cut_short: str | None = None  # The Esc or the paste that `give_up` last ended.

    @property
    def wait_seconds(self) -> float | None:
        """How long to wait for more before calling `give_up`. None if nothing is unfinished."""
        if self._pasted is not None or len(self._held) > 2:
            return _PAUSE_SECONDS
        return ESCAPE_DELAY if self._held else None

    def feed(self, text: str, *, after_pause: bool = False) -> Iterator[Message]:
        """A terminal sends a key all at once, so a pause tells Esc and a letter from Alt."""
        if not text:
            return
        cut_short, self._cut_short = self._cut_short, None
        if cut_short == _PASTE_START and _is_rest_of_paste(text):
            self._pasted = []
        elif cut_short == _ESC and _LATE_REST.match(text):
            text = _ESC + text
        elif self._pasted is None and (self._is_apart or (after_pause and self._held == _ESC)):
            rest = self._held[1:] + text
            self._is_apart = rest in ("[", "O")
            if not (self._is_apart or _LATE_REST.match(rest)):
                self._held, text = "", rest
                yield from self._keys(Press("escape"))
        text, self._held = self._held + text, ""
        yield from self._read(text, is_last=False)

    def give_up(self) -> Iterator[Message]:
        """Make the best of what is unfinished."""
        held, self._held = self._held, ""
        if self._pasted is not None:
            self._cut_short = _PASTE_START
            yield self._paste(self._pasted)
        elif self._is_apart:
            self._is_apart = False
            yield from self._keys(Press("escape"))
            yield from self._keys(Press(held[1]))
        else:
            self._cut_short = held if held == _ESC else None
            yield from self._read(held, is_last=True)

    def _read(self, text: str, *, is_last: bool) -> Iterator[Message]:
        at = 0
        while at < len(text):
            if self._pasted is not None:
                if (end := text.find(_PASTE_END, at)) < 0:
                    self._pasted.append(self._holding_marker(text[at:]))
                    return
                yield self._paste([*self._pasted, text[at:end]])
                at = end + len(_PASTE_END)
            elif text[at] != _ESC:
                yield from self._keys(press_of_character(text[at]))
                at += 1
            elif code := _WHOLE.match(text, at):
                yield from self._events_of(code[0])
                at = code.end()
            elif not is_last and self._is_unfinished(text, at):
                self._held = text[at:]
                return
            elif (code := _BEGUN.match(text, at)) and len(code[0]) > 2:
                at = code.end()
            else:
                press, at = self._escape_or_alt(text, at)
                yield from self._keys(press)

    def _is_unfinished(self, text: str, at: int) -> bool:
        if (begun := _BEGUN.match(text, at)) and begun.end() == len(text):
            return True
        rest = text[at + 1 : at + 3]
        return not rest or (len(rest) == 1 and rest.isprintable() and not self._has_alt(rest))

    def _escape_or_alt(self, text: str, at: int) -> tuple[Press, int]:
        """Read an Esc that begins no code. Return the key, and where the next one starts."""
        key, following = text[at + 1 : at + 2], text[at + 2 : at + 3]
        if not key:
            return Press("escape"), at + 1
        code = _WHOLE.match(text, at + 1)
        arrow = press_of_sequence(code[0]) if code else None
        if code and arrow and arrow.key in ("left", "right", "up"):  # As rxvt and macOS add Alt.
            return arrow._replace(modifiers=arrow.modifiers | ALT), code.end()
        if key.isprintable():
            # ssh and tmux can join Esc to the next letter. If more text follows, it was not Alt.
            is_alt = self._has_alt(key) or not (following and following.isprintable())
        else:
            is_alt = key in "\b\t\r\x7f" or (key != _ESC and self._has_alt(key))
        return (press_of_character(key, ALT), at + 2) if is_alt else (Press("escape"), at + 1)

    def _has_alt(self, character: str) -> bool:
        return self._is_bound(press_of_character(character, ALT).name(self._is_bound))

    def _events_of(self, code: str) -> Iterator[Message]:
        if code == _PASTE_START:
            self._pasted = []
        elif _MOUSE.fullmatch(code):
            with suppress(ZeroDivisionError):  # The terminal gave its size in pixels as 0.
                yield from filter(None, [self._parser.parse_mouse_code(code)])
        elif _REPORT.fullmatch(code):
            yield from self._parser.feed(code)
        elif press := press_of_sequence(code):
            yield from self._keys(press)

    def _keys(self, press: Press) -> Iterator[Message]:
        if (text := press.typed) is None:
            name = press.name(self._is_bound)
            yield events.Key(name, {"enter": "\r", "tab": "\t"}.get(name))
            return
        for character in text:
            if character.isprintable():
                yield events.Key(key_name(character), character)
            elif character >= "\xa0":  # A joiner or a wide space, which Textual would not type.
                yield events.Paste(character)

    def _paste(self, pieces: list[str]) -> events.Paste:
        self._pasted = None
        text = _KEY_IN_PASTE.sub(lambda key: chr(int(key[1] or key[2]) - 0x60), "".join(pieces))
        return events.Paste(text)

    def _holding_marker(self, text: str) -> str:
        cut = text.rfind(_ESC)
        if cut >= 0 and _PASTE_END.startswith(text[cut:]):
            text, self._held = text[:cut], text[cut:]
        return text


def _is_rest_of_paste(text: str) -> bool:
    """A paste can stall on a bad line. Read as keys, its next line break would send the draft."""
    if _PASTE_START in text:
        return False
    return _PASTE_END in text or (len(text) > _MAX_TYPED_AT_ONCE and not text.startswith(_ESC))

"""Which key an escape code stands for.

One key has many spellings: the kitty keyboard protocol's, xterm's, rxvt's and a plain byte. Each is
read into a `Press`, and only a `Press` is given a name, so the spellings cannot differ in effect.
"""

import re
import sys
from collections.abc import Callable
from typing import NamedTuple

from textual.keys import _character_to_key

SHIFT, ALT, CTRL, SUPER, HYPER, META, CAPS_LOCK, NUM_LOCK = (1 << bit for bit in range(8))
# In the order in which Textual names them.
_MODIFIERS = {
    "alt": ALT,
    "ctrl": CTRL,
    "hyper": HYPER,
    "meta": META,
    "shift": SHIFT,
    "super": SUPER,
}
_RELEASE = 3

_CONTROL_KEYS = {8: "backspace", 9: "tab", 13: "enter", 27: "escape", 127: "backspace"}
_ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
_BY_LETTER = _ARROWS | {"H": "home", "F": "end", "P": "f1", "Q": "f2", "R": "f3", "S": "f4"}
_F_NUMBERS = (*range(11, 16), *range(17, 22), 23, 24, 25, 26, 28, 29, *range(31, 35))
_BY_NUMBER = {
    **dict(enumerate(("home", "insert", "delete", "end", "pageup", "pagedown", "home", "end"), 1)),
    **{number: f"f{n}" for n, number in enumerate(_F_NUMBERS, 1)},
}
_RXVT_ENDINGS = {"~": 0, "$": SHIFT, "^": CTRL, "@": CTRL | SHIFT}
_VT_KEYPAD = dict(zip("jklmnopqrstuvwxyXM", [*"*+,-./0123456789=", "enter"], strict=True))
_KEYPAD = (
    *(*"0123456789./*-+", "enter", *"=,"),
    *("left", "right", "up", "down", "pageup", "pagedown", "home", "end", "insert", "delete"),
)
# kitty numbers these keys within Unicode's private use area. The rest there are locks and media.
_PRIVATE_USE = range(0xE000, 0xF900)
_KITTY_KEYS = {57376 + n: f"f{13 + n}" for n in range(23)} | dict(enumerate(_KEYPAD, 57399))

# For a terminal that does not say which Latin key a letter shares.
_LAYOUTS = (
    ("йцукенгшщзфывапролдячсмитьі", "qwertyuiopasdfghjklzxcvbnms"),
    ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),
    ("קראטוןםפשדגכעיחלךזסבהנמצ", "ertyuiopasdfghjklzxcvbnm"),
    ("ضصثقفغعهخحشسيبلاتنمئءؤرىة", "qwertyuiopasdfghjklzxcvnm"),
    ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ", "qwertyuiopasdfghjklzxcvbnm"),
)
_LATIN = {own: latin for layout in _LAYOUTS for own, latin in zip(*layout, strict=True)}
# What a terminal with no keyboard protocol sends for these, with Ctrl held.
_CTRL_IS_KEY = {"m": "enter", "i": "tab", "h": "backspace", "[": "escape"}
_CTRL_IS_CTRL = {" ": "@", "2": "@", "6": "^", "-": "_", "/": "_", "7": "_"}
# Keys that are given the name of another, as Textual does.
SAME_KEY = {
    "alt+b": "ctrl+left",
    "alt+f": "ctrl+right",
    "alt+tab": "shift+tab",  # The Linux console's only way to send it.
    "ctrl+at": "ctrl+@",
}

_CSI = re.compile(r"\x1b(\[\[?|O)([\d:;]*)(\D)", re.ASCII)

key_name = _character_to_key  # Textual's name for the key that types a character: "a", "slash".


class Press(NamedTuple):
    key: str  # The character on the key, or the name of a key that types none.
    modifiers: int = 0
    text: str | None = None  # What it types, if the terminal says.
    shifted: str | None = None
    base: str | None = None  # The key in the same place on a US keyboard.

    @property
    def typed(self) -> str | None:
        """Return the text that this press writes, or None if it is a command."""
        held = self.modifiers & ~(SHIFT | CAPS_LOCK | NUM_LOCK)
        if self.text:
            # Option and AltGr make characters, and are reported as Alt.
            is_made = held & ALT and self.text.lower() not in (self.key, self.shifted)
            return self.text if is_made or not held else None
        if held or len(self.key) != 1:
            return None
        is_upper = bool(self.modifiers & SHIFT) != bool(self.modifiers & CAPS_LOCK)
        if self.key.isalpha():
            return self.key.upper() if is_upper else self.key
        return (self.shifted if self.modifiers & SHIFT else None) or self.key

    def name(self, is_bound: Callable[[str], bool]) -> str:
        """Return the most exact name that has an action, or else that of the plainest spelling."""
        key, held = self.key, self.modifiers & ~(CAPS_LOCK | NUM_LOCK)
        latin = key if key.isascii() else self.base or _LATIN.get(key, key)
        plain = _named(*_plainest(latin, held))
        if held == CTRL and latin in (*_CTRL_IS_KEY, " "):
            return plain  # No action can have these apart from their plain forms.
        names = [_named(key, held), _named(latin, held)]
        if held & SHIFT and self.shifted and not self.shifted.isalpha():
            names.append(_named(self.shifted, held & ~SHIFT))
        return next(filter(is_bound, names), plain)


def press_of_character(character: str, modifiers: int = 0) -> Press:
    """Read one character that came alone, or after the Esc that stands for Alt."""
    code = ord(character)
    if code in _CONTROL_KEYS:
        return Press(_CONTROL_KEYS[code], modifiers)
    if code < 0x20:
        return Press(chr(code + 0x40).lower(), modifiers | CTRL)
    if modifiers and character.isupper() and len(character.lower()) == 1:
        return Press(character.lower(), modifiers | SHIFT)
    return Press(character, modifiers)


def press_of_sequence(sequence: str) -> Press | None:
    """Read a whole escape code. One that is not the press of a key that we know gives None."""
    if not (match := _CSI.fullmatch(sequence)):
        return None
    opener, parameters, final = match.groups()
    fields = [[int(n[:9] or 0) for n in field.split(":")] for field in parameters.split(";")]
    codes, (modifier, *event), text, *_ = [*fields, [0], [0]]
    held = max(modifier - 1, 0)
    if event[:1] == [_RELEASE]:
        return None
    if opener == "[[":  # The Linux console.
        return Press(f"f{ord(final) - ord('@')}") if final in "ABCDE" else None
    if opener == "O" and final in _VT_KEYPAD:
        return Press(_VT_KEYPAD[final], max(codes[0] - 1, 0))
    if final == "u":
        return _kitty_press(codes, held, text)
    if final == "~" and codes == [27]:  # xterm's modifyOtherKeys.
        return _kitty_press(text, held, [])
    if final in _RXVT_ENDINGS:
        key, held = _BY_NUMBER.get(codes[0]), held | _RXVT_ENDINGS[final]
    elif final == "Z":
        key, held = "tab", held | SHIFT
    elif final.upper() in _ARROWS and final.islower() and not parameters:  # rxvt.
        key, held = _ARROWS[final.upper()], SHIFT if opener == "[" else CTRL
    elif len(fields) == 1:  # An older form has the modifiers alone.
        key, held = _BY_LETTER.get(final), max(codes[0] - 1, 0)
    else:  # Any other first number makes it a report of where the cursor is.
        key = _BY_LETTER.get(final) if codes[0] <= 1 else None
    return Press(key, held) if key else None


def _kitty_press(codes: list[int], held: int, text_codes: list[int]) -> Press | None:
    code, shifted, base, *_ = [*codes, 0, 0]
    text = "".join(filter(None, map(_character, text_codes))) or None
    if code in _PRIVATE_USE:
        key = _KITTY_KEYS.get(code)
    elif 0 < code < 0x20 or code == 0x7F:
        return press_of_character(chr(code), held)
    elif (key := _character(code)) and key.isupper() and len(key.lower()) == 1:
        key, held = key.lower(), held if held & CAPS_LOCK else held | SHIFT
    if key:
        return Press(key, held, text, _character(shifted), _character(base))
    return Press(text, 0, text) if text else None  # From an input method.


def _character(code: int) -> str | None:
    is_control = code < 0x20 or 0x7F <= code < 0xA0
    return None if is_control or 0xD800 <= code < 0xE000 or code > sys.maxunicode else chr(code)


def _plainest(key: str, held: int) -> tuple[str, int]:
    """Return what a terminal with no keyboard protocol would have sent."""
    if held & CTRL and len(key) == 1:
        held &= ~SHIFT
        if key in _CTRL_IS_KEY:
            return _CTRL_IS_KEY[key], held & ~CTRL
        return _CTRL_IS_CTRL.get(key, key), held
    if key in ("enter", "escape", "backspace"):
        return key, held & ~(SHIFT | CTRL)
    if key == "tab":
        return key, held & ~CTRL
    return key, held


def _named(key: str, held: int) -> str:
    words = [word for word, bit in _MODIFIERS.items() if held & bit]
    name = "+".join([*words, key_name(key) if len(key) == 1 else key])
    return SAME_KEY.get(name, name)

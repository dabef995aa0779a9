"""Keys' names, as they are shown and as people write them in the config."""

import re
import string

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.ui.terminal.key_codes import key_name

_MODIFIERS = ("alt", "ctrl", "shift", "super")  # In the order in which Textual names them.
_MOVING = ("up", "down", "left", "right", "home", "end", "pageup", "pagedown")
_NAMED = (
    *_MOVING,
    *("enter", "tab", "escape", "backspace", "delete", "insert", "space"),
    *(f"f{n}" for n in range(1, 25)),
)
_PUNCTUATION = set(map(key_name, string.punctuation))
_SPELLINGS = {
    "control": "ctrl",
    "meta": "alt",
    "option": "alt",
    "cmd": "super",
    "esc": "escape",
    "return": "enter",
    "del": "delete",
    "pgup": "pageup",
    "pgdn": "pagedown",
}
_SAME_BYTE = {
    "ctrl+m": "Enter",
    "ctrl+i": "Tab",
    "ctrl+h": "Backspace",
    "ctrl+left_square_bracket": "Esc",
}
_ARRIVES_AS = {"ctrl+space": "ctrl+@", "ctrl+at": "ctrl+@"}

_SHORT_NAMES = {
    "ctrl+@": "Ctrl+Space",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    **{key_name(mark): mark for mark in string.punctuation},
}


def key_label(name: str) -> str:
    if len(name) == 1 or name in _SHORT_NAMES:
        return _SHORT_NAMES.get(name, name)
    return "+".join(_SHORT_NAMES.get(part, part.title()) for part in name.split("+"))


def read_key_name(value: object, *, may_type: bool) -> str:
    """Return Textual's name for a key. Unless `may_type`, one that writes text is refused."""
    text = value.strip() if isinstance(value, str) else ""
    *held, last = (part.strip() for part in re.split(r"(?<=[^+\-\s])\s*[+-](?=.)", text))
    modifiers = {_SPELLINGS.get(word.lower(), word.lower()) for word in held}
    key = last if len(last) == 1 and not held else re.sub(r"(?i)^page[ _]", "page", last).lower()
    key = _SPELLINGS.get(key, key)
    is_character = (len(key) == 1 and key.isprintable()) or key in _PUNCTUATION
    if not (is_character or key in _NAMED) or not modifiers <= set(_MODIFIERS):
        hint = did_you_mean(key, _NAMED) if len(key) > 2 and key not in _NAMED else ""
        raise UserError(
            f'{str(value)[:40]!r} is not a key.{hint} Write one such as "ctrl+x" or "f5".'
        )
    if modifiers == {"shift"} and len(key) == 1 and key.isalpha():
        modifiers, key = set(), key.upper()
    if len(key) == 1:
        key = key_name(key)
    name = "+".join([*(word for word in _MODIFIERS if word in modifiers), key])
    if name in _SAME_BYTE:
        raise UserError(f"terminals send {text} as {_SAME_BYTE[name]}. Choose another key.")
    writes = (is_character or key in ("space", "backspace")) and modifiers <= {"shift"}
    if writes and not may_type:
        raise UserError(f"{text!r} is needed for typing. Add ctrl+ or alt+.")
    return _ARRIVES_AS.get(name, name)

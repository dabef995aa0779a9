"""A command or a diff exactly as it is, with nothing in it that the eye could miss."""

import re

from rich.segment import Segment
from rich.style import Style

from zeph_tui.ui.render.styles import STYLES

_NOT_PLAIN = re.compile(r"([^\t\n -~])")


def detail_segments(text: str, *, is_diff: bool) -> list[Segment]:
    marks = {"+": STYLES.code("string"), "-": STYLES.error, "@": STYLES.muted} if is_diff else {}
    segments = []
    for line in text.split("\n"):
        segments += [Segment("\n"), *spelled_out(line, marks.get(line[:1], STYLES.text))]
    return segments[1:]


def spelled_out(text: str, style: Style) -> list[Segment]:
    """Spell out each character that would steer the terminal, take no room or pass for a space."""
    return [
        Segment(piece, style)
        if n % 2 == 0 or piece.isprintable()
        else Segment(f"‹U+{ord(piece):04X}›", STYLES.warning)
        for n, piece in enumerate(_NOT_PLAIN.split(text))
    ]

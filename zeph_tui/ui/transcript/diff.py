"""Diffs and commands exactly as they are, with nothing in them that the eye could miss."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from zeph_tui.base.text import counted, encodable, one_line
from zeph_tui.ui.render.lines import Block, Line, broken, wrapped
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.entries import GAP, Fixed

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.patches import Patch

_LINES_PER_BLOCK = 40

_NOT_PLAIN = re.compile(r"([^\t\n -~])")


def diff_entry(patches: Sequence["Patch"]) -> Fixed:
    """Each file is laid out only when it comes into view."""
    totals = [sum(counts) for counts in zip(*(patch.counts for patch in patches), strict=True)]
    blocks = [GAP, _heading(f"{counted(len(patches), 'file')} changed", STYLES.strong, *totals)]
    for patch in patches:
        name = one_line(patch.name, 300) + (f" ({patch.remark})" if patch.remark else "")
        blocks += [GAP, _heading(name, STYLES.heading, *patch.counts)]
        lines = encodable(patch.hunks).replace("\r\n", "\n").split("\n")[:-1]
        parts = (lines[n : n + _LINES_PER_BLOCK] for n in range(0, len(lines), _LINES_PER_BLOCK))
        blocks += [Block(partial(_draw, part)) for part in parts]
    return Fixed(blocks)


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


def _heading(title: str, style: Style, added: int, removed: int) -> Block:
    def draw(width: int) -> list[Line]:
        counts = ((f"  +{added}", STYLES.code("string")), (f" −{removed}", STYLES.error))
        return wrapped(Text.assemble((title, style), *counts), width)

    return Block(draw)


def _draw(lines: list[str], width: int) -> list[Line]:
    return broken(detail_segments("\n".join(lines), is_diff=True), width, at_words=False)

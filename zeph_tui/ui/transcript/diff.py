"""Changes to files, coloured. Each file is laid out only when it comes into view."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.style import Style
from rich.text import Text

from zeph_tui.base.text import counted, encodable, one_line
from zeph_tui.ui.render.lines import Block, Line, broken, wrapped
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.render.verbatim import detail_segments
from zeph_tui.ui.transcript.entries import GAP, Fixed

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.patches import Patch

_LINES_A_BLOCK = 40


def diff_entry(patches: Sequence["Patch"]) -> Fixed:
    totals = [sum(counts) for counts in zip(*(patch.counts for patch in patches), strict=True)]
    blocks = [GAP, _heading(f"{counted(len(patches), 'file')} changed", STYLES.strong, *totals)]
    for patch in patches:
        name = one_line(patch.name, 300) + (f" ({patch.remark})" if patch.remark else "")
        blocks += [GAP, _heading(name, STYLES.heading, *patch.counts)]
        lines = encodable(patch.hunks).replace("\r\n", "\n").split("\n")[:-1]
        parts = (lines[n : n + _LINES_A_BLOCK] for n in range(0, len(lines), _LINES_A_BLOCK))
        blocks += [Block(partial(_draw, part)) for part in parts]
    return Fixed(blocks)


def _heading(title: str, style: Style, added: int, removed: int) -> Block:
    def draw(width: int) -> list[Line]:
        counts = ((f"  +{added}", STYLES.code("string")), (f" −{removed}", STYLES.error))
        return wrapped(Text.assemble((title, style), *counts), width)

    return Block(draw)


def _draw(lines: list[str], width: int) -> list[Line]:
    return broken(detail_segments("\n".join(lines), is_diff=True), width, at_words=False)

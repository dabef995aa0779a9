"""Turns each kind of leaf into blocks, behind the markers of its quotes and lists."""

import re
from collections.abc import Callable
from functools import partial
from typing import Protocol

from rich.segment import Segment
from rich.style import Style

from zeph_tui.ui.render.flow import Draw, Flow, Framer
from zeph_tui.ui.render.inline import PROSE_CUTTER, inline
from zeph_tui.ui.render.latex import MAX_FORMULA_LENGTH, displayed
from zeph_tui.ui.render.lines import BLANK, Block, Line, broken, prefixed
from zeph_tui.ui.render.outline import Leaf, References
from zeph_tui.ui.render.styles import Styles
from zeph_tui.ui.render.table import Table

_UNDERLINE = Style(underline=True)
_MIN_TEXT_CELLS = 10  # Outer margins give way to leave the text this many cells.
_QUOTE = "▎ "
_FORMULA_INDENT = "  "
# The outline may already have shortened one, depending on how the text arrived.
_LONG_GAP = re.compile(r"(\n(?:[ \t]*+\n){2})(?:[ \t]*+\n)+")


class _View(Protocol):
    def __call__(self, text: str, /, *, finished: bool) -> list[Block]: ...


class LeafView:
    """A leaf as it grows. Blocks that stay the same keep their lines."""

    def __init__(
        self, leaf: Leaf, styles: Styles, bar: Segment | None, references: References
    ) -> None:
        self._shape = leaf._replace(text="")
        self._view = _view(leaf, styles, references, partial(_framed, self._shape, styles, bar))
        self._shown: tuple[str, bool] | None = None
        self._blocks: list[Block] = []

    def suits(self, leaf: Leaf) -> bool:
        return leaf._replace(text="") == self._shape

    def blocks(self, leaf: Leaf, *, finished: bool) -> list[Block]:
        if (leaf.text, finished) != self._shown:
            self._shown, text = (leaf.text, finished), leaf.text
            if leaf.kind == "code_block":
                text = _LONG_GAP.sub(r"\1", text)
            self._blocks = self._view(text, finished=finished)
        return self._blocks


def _view(leaf: Leaf, styles: Styles, references: References, frame: Framer) -> _View:
    match leaf.kind:
        case "text":
            style = styles.text if leaf.info == "p" else styles.heading
            style += _UNDERLINE if leaf.info == "h1" else None
            return _prose(lambda text: inline(text, style, styles, references), frame)
        case "fence" | "code_block":
            from zeph_tui.ui.render.code import Code

            return Code(
                next(iter(leaf.info.split()), "").lower(), leaf.number, styles, frame
            ).blocks
        case "table":
            return Table(styles, references, frame).blocks
        case "formula":
            return _formula(styles, frame)
        case "hr":
            rule = frame(lambda width: [Line((Segment("─" * width, styles.border),))], 0)
            return lambda _, finished: [rule]
    return _as_written(styles, frame)


def _prose(style: Callable[[str], list[Segment]], frame: Framer) -> _View:
    flow = Flow(PROSE_CUTTER, lambda text, _: style(text), frame, at_words=True)
    return lambda text, finished: flow.blocks(text)


def _as_written(styles: Styles, frame: Framer) -> _View:
    return _prose(lambda text: [Segment(text, styles.text)], frame)


def _formula(styles: Styles, frame: Framer) -> _View:
    source = _as_written(styles, frame)

    def draw(text: str, width: int) -> list[Line]:
        room = width - len(_FORMULA_INDENT)
        shown = Segment(displayed(text, room), styles.text)
        return prefixed(broken([shown], room, at_words=True), Segment(_FORMULA_INDENT))

    def blocks(text: str, *, finished: bool) -> list[Block]:
        if len(text) > MAX_FORMULA_LENGTH:
            return source(text, finished=finished)
        return [frame(partial(draw, text), 0)]

    return blocks


def _framed(leaf: Leaf, styles: Styles, bar: Segment | None, draw: Draw, number: int) -> Block:
    def lines(width: int) -> list[Line]:
        width -= len(bar.text) if bar else 0
        margins: list[tuple[int, str, str | None]] = []
        for depth, (marker, _, alert) in reversed(list(enumerate(leaf.containers))):
            if margins and width - len(marker or _QUOTE) < _MIN_TEXT_CELLS:
                break
            width -= len(marker or _QUOTE)
            margins.append((depth, marker, alert))
        lines, gap = draw(width), [BLANK] if leaf.gap and not number else []
        for depth, marker, alert in margins:
            is_new = depth >= leaf.shared and not number
            if marker:
                first = Segment(marker, styles.accent) if is_new else Segment(" " * len(marker))
                lines = prefixed(lines, first, copied=True)
                gap = gap if is_new else prefixed(gap, first)
            else:
                quote = Segment(_QUOTE, styles.alert(alert) if alert else styles.muted)
                lines = prefixed(lines, quote, quote)
                gap = gap if is_new else prefixed(gap, quote)
        return prefixed(gap + lines, bar, bar) if bar else gap + lines

    return Block(lines)

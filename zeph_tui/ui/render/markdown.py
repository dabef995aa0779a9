"""Markdown that grows at its end. The cost of a frame does not depend on how much came before."""

from collections.abc import Iterable

from rich.segment import Segment

from zeph_tui.base.markdown import CODE_KINDS
from zeph_tui.base.text import printable
from zeph_tui.ui.render.leaves import LeafView
from zeph_tui.ui.render.lines import Block, Line
from zeph_tui.ui.render.outline import NO_REFERENCES, Leaf, Outline, references_in
from zeph_tui.ui.render.styles import STYLES, Styles

_SAMPLE = "# a\n\n- **b** `c` [d](http://e) é\n\n> f\n\n```python\ng = 'h'\n```"


class MarkdownStream:
    """However the text is cut into pieces, the finished blocks are the same.

    A `bar` goes before every line. With a `first_number`, code blocks show their numbers.
    """

    def __init__(
        self, styles: Styles, bar: Segment | None = None, *, first_number: int | None = None
    ) -> None:
        self._styles = styles
        self._bar = bar
        self._next_number = first_number
        self._outline = Outline()
        self._leaves: list[Leaf] = []  # Those that have settled.
        self._references = NO_REFERENCES
        self._unread: list[str] = []
        self._blocks: list[Block] = []
        self._settled = 0  # Blocks that no later text can change.
        self._views: list[LeafView] = []  # Those of the unsettled leaves.
        self._closed = False
        self._stale = False

    def feed(self, text: str) -> None:
        if text:
            self._unread.append(text)
            self._stale = True

    def close(self) -> None:
        self._stale = self._stale or not self._closed
        self._closed = True

    @property
    def blocks(self) -> list[Block]:
        """Nothing is parsed until this is read, so text out of view costs nothing."""
        if self._stale:
            self._stale = False
            self._catch_up()
        return self._blocks

    def _catch_up(self) -> None:
        text, self._unread = printable("".join(self._unread)), []
        settling = self._placed(self._outline.extend(text))
        self._leaves += settling
        if self._next_number:
            self._next_number += sum(leaf.kind in CODE_KINDS for leaf in settling)
        unsettled = self._placed(self._outline.unsettled)
        # A definition changes text far above it, so they are all applied once, at the end.
        if self._closed and any(references := references_in([*self._leaves, *unsettled])):
            self._references, self._settled, self._views = references, 0, []
            settling, unsettled = references.without_definitions([*self._leaves, *unsettled]), []
        del self._blocks[self._settled :]
        earlier = iter(self._views)

        def view_of(leaf: Leaf) -> LeafView:
            if (view := next(earlier, None)) and view.suits(leaf):
                return view
            return LeafView(leaf, self._styles, self._bar, self._references)

        for leaf in settling:
            self._blocks += view_of(leaf).blocks(leaf, finished=True)
        self._settled, self._views = len(self._blocks), []
        for n, leaf in enumerate(unsettled, 1):
            self._views.append(view := view_of(leaf))
            self._blocks += view.blocks(leaf, finished=self._closed or n < len(unsettled))

    def _placed(self, leaves: Iterable[Leaf]) -> list[Leaf]:
        """Give the leaves that follow the settled ones their numbers and their gaps."""
        placed, number = [], self._next_number
        before = self._leaves[-1] if self._leaves else None
        for leaf in leaves:
            if before is None:
                leaf = leaf._replace(gap=False)
            elif leaf.kind in CODE_KINDS and before.kind in CODE_KINDS:
                leaf = leaf._replace(gap=True)
            if number and leaf.kind in CODE_KINDS:
                leaf, number = leaf._replace(number=number), number + 1
            placed.append(before := leaf)
        return placed


def markdown_blocks(source: str) -> list[Block]:
    stream = MarkdownStream(STYLES)
    stream.feed(source)
    stream.close()
    return stream.blocks


def markdown_lines(source: str, width: int) -> list[Line]:
    return [line for block in markdown_blocks(source) for line in block.lines(width)]


def warm_up() -> None:
    """Load what a first reply is likely to need. This can run in a thread."""
    markdown_lines(_SAMPLE, 80)

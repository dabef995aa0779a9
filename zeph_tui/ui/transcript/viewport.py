"""Which lines of a chat are in view.

The view is held by entry, block and line, never by a row count from the top. So no work depends
on the length of the chat: opening, resizing and scrolling draw only the blocks that are shown.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from rich.segment import Segment

from zeph_tui.ui.render.lines import Block, Line
from zeph_tui.ui.render.styles import STYLES

_BITS = 24
_MASK = (1 << _BITS) - 1

_THUMB, _TRACK = Segment("┃", STYLES.muted), Segment(" ")
_UNSEEN_BLOCKS = 3  # The guess for an entry that has not been in view.


class Entry(Protocol):
    @property
    def blocks(self) -> Sequence[Block]: ...


class Place(NamedTuple):
    entry: int = 0
    block: int = 0
    line: int = 0

    @property
    def number(self) -> int:
        """One ordered integer, which is what Textual's selections hold as a row."""
        return (self.entry << _BITS | self.block) << _BITS | self.line

    @classmethod
    def of(cls, number: int) -> "Place":
        return cls(number >> 2 * _BITS, number >> _BITS & _MASK, number & _MASK)


class Row(NamedTuple):
    place: Place
    line: Line


class Viewport:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.width = 0
        self.height = 0
        self.top: Place | None = None  # None while following the tail.

    def rows(self) -> list[Row]:
        """Return what is in view. On reaching the tail, follow it again."""
        if self.top is not None:
            rows = list(islice(self.rows_from(self.top), self.height + 1))
            if len(rows) > self.height:
                return rows[:-1]
            self.top = None
        return list(islice(self._rows_before(Place(len(self.entries))), self.height))[::-1]

    def scroll(self, lines: int) -> None:
        """Move down, or up if `lines` is negative."""
        if not (rows := self.rows()):
            return
        top = rows[0].place
        if lines < 0:
            passed = list(islice(self._rows_before(top), -lines))
        else:
            passed = list(islice(self.rows_from(top), lines + 1))
        self.top = passed[-1].place if passed else top

    def is_first(self, place: Place) -> bool:
        return not (place.line or any(self._rows_before(place)))

    def rows_from(self, start: Place) -> Iterator[Row]:
        for e in range(start.entry, len(self.entries)):
            blocks = self.entries[e].blocks
            for b in range(start.block if e == start.entry else 0, len(blocks)):
                lines = blocks[b].lines(self.width)
                # A wider view can leave the block with fewer lines than the one held.
                first = min(start.line, len(lines) - 1) if (e, b) == start[:2] else 0
                for n in range(max(first, 0), len(lines)):
                    yield Row(Place(e, b, n), lines[n])

    def _rows_before(self, end: Place) -> Iterator[Row]:
        for e in reversed(range(min(end.entry + 1, len(self.entries)))):
            blocks = self.entries[e].blocks
            for b in reversed(range(end.block + 1 if e == end.entry else len(blocks))):
                lines = blocks[b].lines(self.width)
                for n in reversed(range(end.line if (e, b) == end[:2] else len(lines))):
                    yield Row(Place(e, b, n), lines[n])


class ScrollBar:
    """Where the view is in the chat, judged without laying out what is out of view.

    Distances are counted in blocks: paragraphs, list items, a few lines of code.
    """

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self._sizes: list[int] = []  # Of each entry.
        self._drawn_for: object = None
        self._cells: list[Segment] = []

    def cut(self, length: int) -> None:
        del self._sizes[length:]
        self._drawn_for = None

    def cells(self, rows: Sequence[Row]) -> list[Segment]:
        """Return the bar beside these rows. It keeps still while they do, for whoever reads."""
        view = self._viewport
        in_view = rows and (rows[0].place, rows[-1].place, view.height, view.top is None)
        if in_view != self._drawn_for:
            self._drawn_for, self._cells = in_view, self._drawn(rows)
        return self._cells

    def _drawn(self, rows: Sequence[Row]) -> list[Segment]:
        view, height = self._viewport, len(rows)
        if not rows or height < view.height:
            return []
        at_top, at_end = view.is_first(rows[0].place), view.top is None
        if at_top and at_end:
            return []
        sizes, first, last = self._sizes, rows[0].place, rows[-1].place
        sizes += [_UNSEEN_BLOCKS] * (len(view.entries) - len(sizes))
        for entry in range(first.entry, last.entry + 1):
            sizes[entry] = len(view.entries[entry].blocks)
        total, start = sum(sizes), sum(sizes[: first.entry]) + self._within(first)
        shown = sum(sizes[first.entry : last.entry]) + self._within(last) - self._within(first)
        length = max(1, min(round(height * shown / total), height - 2))
        room = height - length
        # The thumb touches an end only when the view does.
        between = max(1, min(round(room * start / max(total - shown, 1e-9)), room - 1))
        above = 0 if at_top else room if at_end else between
        return [_TRACK] * above + [_THUMB] * length + [_TRACK] * (room - above)

    def place_at(self, share: float) -> Place:
        """Return the place that lies a share of the way through the chat."""
        left = int(share * sum(self._sizes))
        for entry, size in enumerate(self._sizes):
            if left < size:
                return Place(entry, left * len(self._viewport.entries[entry].blocks) // size)
            left -= size
        return Place(len(self._sizes))

    def _within(self, place: Place) -> float:
        view = self._viewport
        lines = view.entries[place.entry].blocks[place.block].lines(view.width)
        return place.block + place.line / len(lines)

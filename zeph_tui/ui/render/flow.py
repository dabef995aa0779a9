"""Long text cut into pieces, so that a frame draws the last piece and not the whole."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rich.segment import Segment

from zeph_tui.ui.render.lines import Block, Line, broken

Draw = Callable[[int], list[Line]]
# Makes the nth block of a leaf from the way to draw it.
Framer = Callable[[Draw, int], Block]


class Cutter(NamedTuple):
    """Where a piece ends. That rests only on its own text, however the text arrived."""

    min_length: int
    max_length: int
    stop: re.Pattern[str]  # A piece ends after one of these...
    is_whole: Callable[[str], bool]  # ...and if possible where nothing in it is left open.

    def end_of(self, text: str, start: int) -> int | None:
        limit = start + self.max_length
        end = 0
        for stop in self.stop.finditer(text, start + self.min_length, limit):
            end = stop.end()
            if self.is_whole(text[start:end]):
                return end
        if len(text) <= limit:
            return None
        return end or text.rfind(" ", start + self.min_length, limit) + 1 or limit

    def pieces(self, text: str) -> Iterator[str]:
        start = 0
        while end := self.end_of(text, start):
            yield text[start:end]
            start = end
        yield text[start:]


class _Piece:
    def __init__(
        self, style: Callable[[], Sequence[Segment]], before: "_Piece | None", at_words: bool
    ) -> None:
        self._style = style
        self._before = before  # Set if it ends within a row, which this one then finishes.
        self._at_words = at_words
        self._width = -1
        self._lines: list[Line] = []

    def lines(self, width: int) -> list[Line]:
        stale: list[_Piece] = []
        piece: _Piece | None = self
        while piece and piece._width != width:
            stale.append(piece)
            piece = piece._before
        for piece in reversed(stale):
            begun = piece._before._lines[-1].segments if piece._before else ()
            piece._lines = broken([*begun, *piece._style()], width, at_words=self._at_words)
            piece._width = width
        return self._lines

    def full_lines(self, width: int) -> list[Line]:
        return self.lines(width)[:-1]


class Flow:
    """`style` is given a piece's text and offset when it comes into view."""

    def __init__(
        self,
        cutter: Cutter,
        style: Callable[[str, int], Sequence[Segment]],
        frame: Framer,
        *,
        at_words: bool,
    ) -> None:
        self._cutter = cutter
        self._style = style
        self._frame = frame
        self._at_words = at_words
        self._text = ""
        self._blocks: list[Block] = []  # All but the last.
        self._cuts: list[tuple[int, _Piece | None]] = [(0, None)]  # How each piece begins.

    def blocks(self, text: str) -> list[Block]:
        # The end of a leaf can turn out to belong to the next one, which undoes the cuts near it.
        if not text.startswith(self._text):
            while self._blocks and not text.startswith(self._text[: self._last_read()]):
                del self._blocks[-1], self._cuts[-1]
        self._text = text
        while end := self._cutter.end_of(text, self._cuts[-1][0]):
            piece = self._piece(end)
            self._blocks.append(self._frame(piece.full_lines, len(self._blocks)))
            self._cuts.append((end, None if text[end - 1] == "\n" else piece))
        return [*self._blocks, self._frame(self._piece(len(text)).lines, len(self._blocks))]

    def _last_read(self) -> int:
        """Return how far the text was read to make the last cut."""
        return self._cuts[-2][0] + self._cutter.max_length + 1

    def _piece(self, end: int) -> _Piece:
        start, before = self._cuts[-1]
        return _Piece(partial(self._style, self._text[start:end], start), before, self._at_words)

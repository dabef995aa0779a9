"""Wrapped screen lines. Each knows which part of it is text, so that a copy has no decoration."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

_MIN_WIDTH = 4
CONSOLE = Console(color_system="truecolor", markup=False, emoji=False, highlight=False)

_TAB_STOP = 4
# A tab is drawn as spaces. These mark the first of them and the rest, so that a copy has the tab.
_TAB, _TAB_FILL = Style.from_meta({"copied": "\t"}), Style.from_meta({"copied": ""})

_NOT_ONE_CELL = re.compile("[^ -~\xa0-\xac\xae-\u02ff\u0391-\u03c9\u2010-\u2027]")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_SPACES = re.compile(" *")
_NEVER_FIRST = "，。、；：！？）」』】》〉”’…,.;:!?)"
_NEVER_LAST = "（「『【《〈“‘("


class Line(NamedTuple):
    segments: tuple[Segment, ...] = ()
    start: int = 0  # The characters from start to end are content.
    end: int = 0
    joint: str = "\n"  # What stood between this line and the next before wrapping.

    @property
    def plain(self) -> str:
        return "".join(segment.text for segment in self.segments)

    def copied(self, start: int, end: int) -> str:
        """Return some of the characters as they were written."""
        parts = Styled(self.segments).between(start, end)
        return "".join(
            style.meta.get("copied", text) if style else text for text, style, _ in parts
        )


BLANK = Line()


class Block:
    """Lines that are drawn when first in view, and again only at another width."""

    __slots__ = ("_draw", "_lines", "_width", "on_click")

    def __init__(
        self, draw: Callable[[int], list[Line]], on_click: Callable[[], None] | None = None
    ) -> None:
        self._draw = draw
        self._width = -1
        self._lines: list[Line] = []
        self.on_click = on_click

    def lines(self, width: int) -> list[Line]:
        if width != self._width:
            self._width, self._lines = width, self._draw(width)
        return self._lines


class Styled:
    """Segments that can be sliced by character."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self._segments = segments
        self._starts = list(accumulate([len(segment.text) for segment in segments], initial=0))

    def between(self, start: int, end: int) -> tuple[Segment, ...]:
        parts = []
        for n in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)):
            text, style, _ = self._segments[n]
            if part := text[max(start - self._starts[n], 0) : end - self._starts[n]]:
                parts.append(Segment(part, style))
        return tuple(parts)


def line_of(segments: Iterable[Segment]) -> Line:
    kept = tuple(segment for segment in segments if segment.text)
    return Line(kept, 0, sum(len(segment.text) for segment in kept))


def wrapped(text: Text, width: int) -> list[Line]:
    """Wrap at spaces, and within a word only where it is longer than a line."""
    return broken(_segments_of(text), width, at_words=True)


def broken(segments: Sequence[Segment], width: int, *, at_words: bool) -> list[Line]:
    """Break at newlines, and where a row is too long: between words, or else at the edge."""
    plain = "".join([segment.text for segment in segments])
    if "\t" in plain:
        return broken(list(_without_tabs(segments)), width, at_words=at_words)
    styled, width = Styled(segments), max(width, _MIN_WIDTH)
    lines, offset = [], 0
    for row in plain.split("\n"):
        start = 0
        for end, following in [*_breaks(row, width, at_words=at_words), (len(row), None)]:
            joint = "\n" if following is None else row[end:following]
            lines.append(Line(styled.between(offset + start, offset + end), 0, end - start, joint))
            start = following or 0
        offset += len(row) + 1
    return lines


def _without_tabs(segments: Iterable[Segment]) -> Iterator[Segment]:
    column = 0
    for text, style, _ in segments:
        for n, part in enumerate(text.split("\t")):
            if n:
                fill = _TAB_STOP - 1 - column % _TAB_STOP
                yield Segment(" ", _TAB + style)
                yield Segment(" " * fill, _TAB_FILL + style)
                column = 0
            yield Segment(part, style)
            _, newline, last = part.rpartition("\n")
            column = cell_len(last) + (0 if newline else column)


def clipped(text: Text, width: int) -> Line:
    """Return one line, cut with an ellipsis if it is too long."""
    text = text.copy()
    text.truncate(max(width, _MIN_WIDTH), overflow="ellipsis")
    return line_of(_segments_of(text))


def prefixed(
    lines: list[Line], first: Segment, rest: Segment | None = None, *, copied: bool = False
) -> list[Line]:
    """Put a marker before the first line and a margin before the others."""
    rest = rest or Segment(" " * cell_len(first.text))
    result = []
    prefix, begins = first, True
    for line in lines:
        shift = len(prefix.text)
        start = 0 if copied and begins and not line.start and line.end else line.start + shift
        result.append(Line((prefix, *line.segments), start, line.end + shift, line.joint))
        prefix, begins = rest, line.joint == "\n"
    return result


def filled(lines: list[Line], width: int, background: Style) -> list[Line]:
    """Lay lines on a background that reaches the right edge."""
    result = []
    for line in lines:
        room = width - sum(segment.cell_length for segment in line.segments)
        segments = Segment.apply_style([*line.segments, Segment(" " * room)], background)
        result.append(line._replace(segments=tuple(segments)))
    return result


def _segments_of(text: Text) -> list[Segment]:
    if text.spans or not text.style:
        return list(text.render(CONSOLE))
    return [Segment(text.plain, CONSOLE.get_style(text.style))]  # Rich would leave this style out.


def _breaks(row: str, width: int, *, at_words: bool) -> Iterator[tuple[int, int]]:
    """Yield where each line but the last ends, and where the next one starts.

    No break falls inside a character as the reader sees it.
    """
    ruler = _Ruler(row) if _NOT_ONE_CELL.search(row) else None
    start = 0
    while (edge := ruler.edge(start, width) if ruler else start + width) < len(row):
        end = following = edge
        if at_words:
            word = row.rfind(" ", start, edge + 1)
            if ruler:
                word = ruler.last_break(start, word, edge)
            if word > start and (kept := row[start:word].rstrip(" ")):
                end = start + len(kept)
            following = spaces.end() if (spaces := _SPACES.match(row, end)) else end
            if following == len(row):
                return
        yield end, following
        start = following


class _Ruler:
    """Measures a row that has wide or combining characters."""

    def __init__(self, row: str) -> None:
        self._row = row
        halves = {flag.start() + 1 for flag in _FLAG.finditer(row)}
        graphemes, _ = split_graphemes(row)
        columns = accumulate((cells for _, _, cells in graphemes), initial=0)
        offsets = [*(start for start, _, _ in graphemes), len(row)]
        stops = [stop for stop in zip(offsets, columns, strict=True) if stop[0] not in halves]
        self._offsets = [offset for offset, _ in stops]
        self._columns = [column for _, column in stops]

    def edge(self, start: int, width: int) -> int:
        """Return the end of what fits."""
        column = self._columns[bisect_left(self._offsets, start)]
        return self._offsets[bisect_right(self._columns, column + width) - 1]

    def last_break(self, start: int, space: int, edge: int) -> int:
        """Chinese and Japanese have no spaces, and may break beside any wide character."""
        row, columns = self._row, self._columns
        n = bisect_left(self._offsets, edge)
        while (at := self._offsets[n]) > max(start, space):
            is_wide = max(columns[n + 1] - columns[n], columns[n] - columns[n - 1]) > 1
            if is_wide and row[at] not in _NEVER_FIRST and row[at - 1] not in _NEVER_LAST:
                return at
            n -= 1
        return space

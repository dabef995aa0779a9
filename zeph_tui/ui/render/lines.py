"""Screen lines that remember which part of them is text, so that a copy has no decoration."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

NARROWEST = 4
CONSOLE = Console(color_system="truecolor", markup=False, emoji=False, highlight=False)


class Line(NamedTuple):
    segments: tuple[Segment, ...] = ()
    start: int = 0  # The characters from start to end are content.
    end: int = 0
    joint: str = "\n"  # What stood between this line and the next before wrapping.

    @property
    def plain(self) -> str:
        return "".join(segment.text for segment in self.segments)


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


def line_of(segments: Iterable[Segment], joint: str = "\n") -> Line:
    kept = tuple(segment for segment in segments if segment.text)
    return Line(kept, 0, sum(len(segment.text) for segment in kept), joint)


def wrapped(text: Text, width: int) -> list[Line]:
    """Wrap at spaces, and within a word only where it is longer than a line."""
    lines: list[Line] = []
    for paragraph in text.split(allow_blank=True):
        paragraph.expand_tabs(4)
        source, end = paragraph.plain, 0
        for n, row in enumerate(paragraph.wrap(CONSOLE, max(width, NARROWEST), overflow="fold")):
            # Rich drops the spaces that would pass the edge, and a copy needs them back.
            start = max(source.find(row.plain, end), end)
            if n:
                lines[-1] = lines[-1]._replace(joint=source[end:start])
            lines.append(line_of(row.render(CONSOLE)))
            end = start + len(row)
    return lines


def clipped(text: Text, width: int) -> Line:
    """Return one line, cut with an ellipsis if it is too long."""
    text = text.copy()
    text.truncate(max(width, NARROWEST), overflow="ellipsis")
    return line_of(text.render(CONSOLE))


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

"""A pane of rows that goes straight to the terminal, past Textual's compositor.

When a reply gains a line, every row moves. Textual would compose and send them all. Here the
terminal is asked to scroll, and is sent only the rows that are new.
"""

from collections.abc import Sequence
from typing import Generic, Self, TypeVar, cast

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from zeph_tui.ui.terminal.app import BaseApp

Row = TypeVar("Row")
_Item = TypeVar("_Item")

_NO_EDGE = Segment(" ")


class RowPane(Widget, Generic[Row]):
    """A subclass calls `show` and draws in `render_line`. Equal rows must look the same.

    It has no border, and one column of padding on the right, for the edge.
    """

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.is_painting = False  # Else `render_line` is being asked what is under the mouse.
        self._edges: list[Segment] = []
        self._bodies: dict[int, Strip] = {}  # By row on screen, in the theme's colours.
        self._strips: dict[int, Strip] = {}  # The same, with their edges.

    def show(self, rows: list[Row], edges: list[Segment]) -> None:
        """Set the rows from the top down, and the cell at the right edge of each."""
        before, edges_before = self.rows, self._edges
        self.rows, self._edges = rows, edges
        width, height = self.outer_size
        shift = _shift_between(before, rows)
        bodies, strips, stale = {}, {}, []
        for y in range(height):
            was = y + shift
            if 0 <= was < height and _at(before, was) == _at(rows, y):
                if was in self._bodies:
                    bodies[y] = self._bodies[was]
                if _at(edges_before, was) == _at(edges, y):
                    if was in self._strips:
                        strips[y] = self._strips[was]
                    continue
            stale.append(y)
        self._bodies, self._strips = bodies, strips
        if not stale or not self.is_attached:  # A last frame may come while a chat closes.
            return
        if (top := self._top_on_terminal()) is not None:
            self._send(top, shift, stale)
        else:
            first, last = (0, height - 1) if shift else (stale[0], stale[-1])
            self.refresh(Region(0, first, width, last - first + 1))

    def refresh(
        self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False
    ) -> Self:
        if repaint and not regions:
            self._bodies, self._strips = {}, {}
        return super().refresh(*regions, repaint=repaint, layout=layout, recompose=recompose)

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = [self._strip(y) for y in crop.line_range]
        is_whole = crop.width == self.outer_size.width
        return strips if is_whole else [strip.crop(crop.x, crop.right) for strip in strips]

    def _strip(self, y: int) -> Strip:
        width = self.outer_size.width
        if (strip := self._strips.get(y)) is not None and strip.cell_length == width:
            return strip
        if (body := self._bodies.get(y)) is None or body.cell_length != width - 1:
            self.is_painting = True
            line = self.render_line(y).adjust_cell_length(max(width - 1, 0))
            self.is_painting = False
            body = self._bodies[y] = self._colored(line)
        edge = self._colored(Strip([_at(self._edges, y) or _NO_EDGE], 1))
        strip = self._strips[y] = Strip([*body, *edge], width)
        return strip

    def _colored(self, strip: Strip) -> Strip:
        segments = list(strip)
        for line_filter in self.get_line_filters():
            segments = line_filter.apply(segments, self.styles.background)
        return Strip(segments, strip.cell_length)

    def _top_on_terminal(self) -> int | None:
        """Return our first row, if we alone fill those rows and the terminal shows our last."""
        app, screen = self.app, self.screen
        if app.is_headless or app._batch_count or not screen.is_active:
            return None
        if self._repaint_regions or screen._layout_required or screen._repaint_required:
            return None
        visible = screen._compositor.visible_widgets
        if self not in visible:
            return None
        region, clip = visible[self]
        if region.width != app.size.width or not clip.contains_region(region):
            return None
        for other, (place, _) in visible.items():  # From the front to the back.
            if other is self:
                break
            if place.overlaps(region):
                return None
        return region.y

    def _send(self, top: int, shift: int, stale: list[int]) -> None:
        app, codes = cast(BaseApp, self.app), []
        if shift:
            # Deleting or inserting lines, within margins, scrolls in every terminal.
            scroll = f"\x1b[{abs(shift)}{'M' if shift > 0 else 'L'}"
            codes.append(f"\x1b[{top + 1};{top + self.outer_size.height}r")
            codes.append(f"\x1b[{top + 1};1H{scroll}\x1b[r")
        codes += [f"\x1b[{top + y + 1};1H{self._strip(y).render(app.console)}" for y in stale]
        cursor = app.cursor_position  # An input method shows its window there.
        codes.append(f"\x1b[{cursor.y + 1};{cursor.x + 1}H")
        app.write_frame("".join(codes))


def _shift_between(before: Sequence[Row], after: Sequence[Row]) -> int:
    """Return by how many rows the content has moved up."""
    if not (before and after):
        return 0
    if after[0] in before:
        return before.index(after[0])
    return -after.index(before[0]) if before[0] in after else 0


def _at(items: Sequence[_Item], index: int) -> _Item | None:
    return items[index] if index < len(items) else None

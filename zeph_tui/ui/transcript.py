"""The chat pane: one widget on the Line API, however long the chat."""

import re
from itertools import takewhile, zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.geometry import Offset, Region
from textual.message import Message
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from zeph_tui.ui.render.inks import Inks
from zeph_tui.ui.viewport import Entry, Place, Row, Viewport

_LINES_A_WHEEL_STEP = 3


class Transcript(Widget):
    class FollowingChanged(Message):
        """The view let go of the tail, or took hold of it."""

    def __init__(self, inks: Inks) -> None:
        super().__init__()
        self._inks = inks
        self._viewport = Viewport()
        self._rows: list[Row] = []
        self._strips: dict[Row, Strip] = {}  # A row that only moved is not built again.
        self._was_following = True

    @property
    def following(self) -> bool:
        return self._viewport.top is None

    def add(self, *entries: Entry) -> None:
        self._viewport.entries += entries
        self.redraw()

    def add_from_top(self, *entries: Entry) -> None:
        """Add entries that are read from their start, even if their end is then out of view."""
        self._viewport.top = Place(len(self._viewport.entries))
        self.add(*entries)

    def clear(self) -> None:
        self._viewport.entries.clear()
        self.screen.clear_selection()
        self.follow()

    def follow(self) -> None:
        self._viewport.top = None
        self.redraw()

    def hold(self) -> None:
        """Keep the top line where it is through the next change."""
        self._viewport.scroll(0)

    def to_top(self) -> None:
        self._viewport.top = Place()
        self.redraw()

    def move(self, lines: int) -> None:
        self._viewport.scroll(lines)
        self.redraw()

    def page(self, direction: int) -> None:
        self.move(direction * max(self.size.height - 2, 1))

    def redraw(self) -> None:
        """Lay out what is in view, and repaint the rows that differ."""
        width, height = self._viewport.width, self._viewport.height = self.size
        before, self._rows = self._rows, self._viewport.rows() if width and height else []
        changed = [y for y, (a, b) in enumerate(zip_longest(before, self._rows)) if a != b]
        if changed:
            self._strips = {row: self._strips[row] for row in self._rows if row in self._strips}
            self.refresh(Region(0, changed[0], width, changed[-1] - changed[0] + 1))
        if self.following != self._was_following:
            self._was_following = self.following
            self.post_message(self.FollowingChanged())

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if not self._rows:
            return Strip.blank(width, self.rich_style)
        if y >= len(self._rows):
            # A drag that ends below the last line selects up to its end.
            last = self._rows[-1]
            return Strip.blank(width, self.rich_style).apply_offsets(
                last.line.end, last.place.number
            )
        row = self._rows[y]
        if self.text_selection and (span := self.text_selection.get_span(row.place.number)):
            return self._strip(row, span)
        if row not in self._strips:
            self._strips[row] = self._strip(row)
        return self._strips[row]

    def _strip(self, row: Row, selected: tuple[int, int] = (0, 0)) -> Strip:
        strip = Strip(row.line.segments)
        start, end = _within(selected, row)
        if start < end:
            start, end = (cell_len(row.line.plain[:at]) for at in (start, end))
            chosen = Segment.apply_style(strip.crop(start, end), post_style=self._inks.selection)
            strip = Strip([*strip.crop(0, start), *chosen, *strip.crop(end)])
        strip = strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)
        return strip.apply_offsets(0, row.place.number)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        """Return the selected text without margins, and with wrapped lines joined again."""
        first = Place.of(selection.start.y) if selection.start else Place()
        rows = takewhile(
            lambda row: selection.end is None or row.place.number <= selection.end.y,
            self._viewport.rows_from(first),
        )
        pieces = []
        for row in rows:
            start, end = _within(selection.get_span(row.place.number) or (0, 0), row)
            pieces += [row.line.plain[start:end], row.line.joint]
        return "".join(pieces[:-1]), "\n"

    def on_resize(self) -> None:
        self._strips.clear()
        self.redraw()

    def on_mouse_scroll_up(self) -> None:
        self.move(-_LINES_A_WHEEL_STEP)

    def on_mouse_scroll_down(self) -> None:
        self.move(_LINES_A_WHEEL_STEP)

    def on_click(self, event: events.Click) -> None:
        # Textual's own double click would select the whole chat.
        event.prevent_default().stop()
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self._rows):
            return
        place, line = self._rows[offset.y]
        if action := self._viewport.entries[place.entry].blocks[place.block].on_click:
            action()
        elif event.chain > 1:
            words = re.finditer(r"\w+|\S" if event.chain == 2 else r".+", line.plain)
            if word := next((w for w in words if cell_len(line.plain[: w.end()]) > offset.x), None):
                ends = (Offset(x, place.number) for x in word.span())
                self.screen.selections = {self: Selection(*ends)}


def _within(span: tuple[int, int], row: Row) -> tuple[int, int]:
    """Narrow a selected span to the row's content. An end of -1 means all that follows."""
    start, end = span
    return max(start, row.line.start), row.line.end if end < 0 else min(end, row.line.end)

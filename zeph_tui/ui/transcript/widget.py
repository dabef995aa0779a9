"""The chat pane: one widget on the Line API however long the chat, and the pace of its frames."""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice, takewhile

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.geometry import Offset
from textual.message import Message
from textual.selection import Selection
from textual.strip import Strip

from zeph_tui.ui.render.lines import Styled
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.terminal.rows import RowPane
from zeph_tui.ui.transcript.viewport import Entry, Place, Row, ScrollBar, Viewport

WHEEL_LINES = 3
_GUTTER = 1  # For the bar beside a marked message.

_FRAME_SECONDS = 1 / 35  # A little faster than a long reply is read, so that no text waits twice.
_CLOCK_SECONDS = 1.0
# However slow a frame is, keys get at least this many times as long.
_REST_PER_FRAME = 2


class Transcript(RowPane[Row]):
    class FollowingChanged(Message):
        """The view stopped following the newest text, or began again."""

    def __init__(self) -> None:
        super().__init__()
        self._viewport = Viewport()
        self._scroll_bar = ScrollBar(self._viewport)
        self._was_following = True
        self._marked = range(0)
        self._sought: re.Pattern[str] | None = None

    @property
    def following(self) -> bool:
        return self._viewport.top is None

    @property
    def length(self) -> int:
        return len(self._viewport.entries)

    def cut(self, length: int) -> None:
        """Drop the entries from this one on."""
        del self._viewport.entries[length:]
        self._scroll_bar.cut(length)
        if self.is_attached:
            self.screen.clear_selection()
        self._viewport.top = None

    def mark(self, entries: range, sought: re.Pattern[str] | None) -> None:
        """Put a bar beside some entries, and highlight a search wherever it shows."""
        if (entries, sought) != (self._marked, self._sought):
            self._marked, self._sought = entries, sought
            self.refresh()

    def reveal(self, entries: range) -> None:
        """Scroll to some entries, unless they are in view whole."""
        rows = self.rows
        starts = rows and rows[0].place <= Place(entries.start)
        if not (starts and (self.following or rows[-1].place.entry >= entries.stop)):
            self._viewport.top = Place(entries.start)
            self.redraw()

    def reveal_line(self, place: Place) -> None:
        if all(row.place != place for row in self.rows):
            self._viewport.top = place
            height = self.size.height
            if any(islice(self._viewport.rows_from(place), height, None)):  # More than a screenful.
                self._viewport.scroll(-(height // 3))
            self.redraw()

    def lines_with(self, pattern: re.Pattern[str], entries: range) -> list[Place]:
        rows = self._viewport.rows_from(Place(entries.start))
        within = takewhile(lambda row: row.place.entry < entries.stop, rows)
        return [row.place for row in within if pattern.search(row.line.plain)]

    def add(self, *entries: Entry) -> None:
        self._viewport.entries += entries
        self.redraw()

    def add_from_top(self, *entries: Entry) -> None:
        """Add entries that are read from their start, even if their end is then out of view."""
        self._viewport.top = Place(len(self._viewport.entries))
        self.add(*entries)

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

    @property
    def page_lines(self) -> int:
        return max(self.size.height - 2, 1)

    def page(self, direction: int) -> None:
        self.move(direction * self.page_lines)

    def redraw(self) -> None:
        """Lay out what is in view, and repaint the rows that differ."""
        width, height = self.size
        self._viewport.width, self._viewport.height = width - _GUTTER, height
        rows = self._viewport.rows() if width and height else []
        self.show(rows, self._scroll_bar.cells(rows))
        if self.following != self._was_following:
            self._was_following = self.following
            self.post_message(self.FollowingChanged())

    def render_line(self, y: int) -> Strip:
        """The mouse reads places from a line's styles. Those are slow to paint, so left out."""
        width = self.size.width
        if y >= len(self.rows):
            blank = Strip.blank(width)
            if self.is_painting or not self.rows:
                return blank
            # A drag that ends below the last line selects up to its end.
            last = self.rows[-1]
            return blank.apply_offsets(last.line.end, last.place.number)
        row = self.rows[y]
        # A message opens with a blank line, which gets no bar.
        is_marked = row.place.entry in self._marked and row.place > Place(self._marked.start)
        gutter = Segment("▌", STYLES.accent) if is_marked else Segment(" ")
        if self.is_painting:
            return Strip([gutter, *self._highlighted(row)])
        parts = (Strip([gutter]), Strip(row.line.segments).adjust_cell_length(width - _GUTTER))
        return Strip.join(part.apply_offsets(0, row.place.number) for part in parts)

    def _highlighted(self, row: Row) -> Sequence[Segment]:
        segments, spans = row.line.segments, []
        if self._sought:
            spans = [
                (match.span(), STYLES.found) for match in self._sought.finditer(row.line.plain)
            ]
        if (selection := self.text_selection) and (span := selection.get_span(row.place.number)):
            spans.append((_within(span, row), STYLES.selection))
        for (start, end), style in spans:
            if start < end:
                line = Styled(segments)
                chosen = Segment.apply_style(line.between(start, end), post_style=style)
                segments = (
                    *line.between(0, start),
                    *chosen,
                    *line.between(end, len(row.line.plain)),
                )
        return segments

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
            pieces += [row.line.copied(start, end), row.line.joint]
        return "".join(pieces[:-1]), "\n"

    def on_resize(self) -> None:
        self.refresh()
        self.redraw()

    def on_mouse_scroll_up(self) -> None:
        self.move(-WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.move(WHEEL_LINES)

    def on_click(self, event: events.Click) -> None:
        # Textual's own double click would select the whole chat.
        event.prevent_default().stop()
        if event.x >= self.size.width and self.size.height > 1:
            self._viewport.top = self._scroll_bar.place_at(event.y / (self.size.height - 1))
            self.redraw()
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self.rows):
            return
        place, line = self.rows[offset.y]
        if action := self._viewport.entries[place.entry].blocks[place.block].on_click:
            self.hold()  # What unfolds opens downwards.
            action()
        elif event.chain > 1:
            words = re.finditer(r"\w+|\S" if event.chain == 2 else r".+", line.plain)
            ahead = (w for w in words if cell_len(line.plain[: w.end()]) > offset.x - _GUTTER)
            if word := next(ahead, None):
                ends = (Offset(x, place.number) for x in word.span())
                self.screen.selections = {self: Selection(*ends)}


async def keep_drawing(arrived: asyncio.Event, draw: Callable[[], bool]) -> None:
    """Draw at once when text arrives, then at most at the frame rate, until cancelled.

    `draw` returns whether any text was new.
    """
    next_frame = 0.0
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOCK_SECONDS):
                await arrived.wait()
        if (rest := next_frame - time.monotonic()) > 0:
            await asyncio.sleep(rest)
        arrived.clear()
        began = time.monotonic()
        if draw():
            spent = time.monotonic() - began
            next_frame = began + max(_FRAME_SECONDS, spent * (1 + _REST_PER_FRAME))


def _within(span: tuple[int, int], row: Row) -> tuple[int, int]:
    """Narrow a selected span to the row's content. An end of -1 means all that follows."""
    start, end = span
    return max(start, row.line.start), row.line.end if end < 0 else min(end, row.line.end)

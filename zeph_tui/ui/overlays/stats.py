"""The stats screen."""

import asyncio

from rich.text import Text
from textual import events
from textual.widget import Widget

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import printable
from zeph_tui.stats.summary import Stats, stats_of
from zeph_tui.store.store import Store
from zeph_tui.ui.overlays.charts import stats_rows
from zeph_tui.ui.overlays.overlay import Overlay
from zeph_tui.ui.render.styles import STYLES

_STEPS = {"up": -1, "k": -1, "down": 1, "j": 1, "home": -10_000, "end": 10_000}


class StatsScreen(Overlay):
    OPENED_BY = "stats"

    def __init__(self, view: Widget) -> None:
        super().__init__(view)
        self._stats: Stats | str = ""  # Or why there are none.
        self._top = 0
        self.border_title = "Stats"
        self.set_hints("↑↓ scroll · Esc leaves")

    def open(self, store: Store) -> None:
        async def count() -> None:
            try:
                self._stats = await asyncio.to_thread(stats_of, store)
            except UserError as error:
                self._stats = printable(str(error))
            self.refresh()

        self._stats, self._top = "Counting…", 0
        self.set_open(True)
        self.app.run_worker(count(), name="stats")

    def process_key(self, event: events.Key) -> None:
        if event.key in ("escape", "ctrl+c", "enter", "q"):
            self.close()
        else:
            page = max(self.size.height - 2, 1)
            steps = _STEPS | {"pageup": -page, "pagedown": page, "space": page}
            self.move(steps.get(event.key, 0))

    def move(self, lines: int) -> None:
        self._top += lines
        self.refresh()

    def render(self) -> Text:
        if isinstance(self._stats, str):
            return Text(self._stats, STYLES.muted)
        width, height = self.size
        rows = stats_rows(self._stats, width)
        self._top = max(min(self._top, len(rows) - height), 0)
        for row in (shown := rows[self._top : self._top + height]):
            row.truncate(width, overflow="ellipsis")
        return Text("\n").join(shown)

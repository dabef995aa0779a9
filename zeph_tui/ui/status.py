"""The status bar: the provider, the model and the effort in force, then the keys that apply."""

from collections.abc import Sequence

from rich.text import Text
from textual.widget import Widget

from zeph_tui.catalog.ids import short_name
from zeph_tui.chat import Selection, Session
from zeph_tui.strings import label
from zeph_tui.text import one_line
from zeph_tui.ui.render.inks import Inks

_SHORTEST_NAME = 6
_ROOM_BEFORE_HINTS = 60


class StatusBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, session: Session, inks: Inks) -> None:
        super().__init__()
        self._session = session
        self._inks = inks
        self._shown: tuple[Selection, Sequence[str]] | None = None

    def show(self, hints: Sequence[str]) -> None:
        """Repaint if the selection or the hints differ. Hints come most needed first."""
        if self._shown != (self._session.selection, hints):
            self._shown = (self._session.selection, hints)
            self.refresh()

    def render(self) -> Text:
        width = self.size.width
        hints = list(self._shown[1]) if self._shown else []
        first_hint = len(hints[0]) + 2 if hints else 0
        line = self._setting(max(width - first_hint, min(width, _ROOM_BEFORE_HINTS)))
        while hints and line.cell_len + len(" · ".join(hints)) + 2 > width:
            hints.pop()
        line.append(" · ".join(hints).rjust(width - line.cell_len), self._inks.muted)
        return line

    def _setting(self, width: int) -> Text:
        """Where room is short the names give way, so that the effort is never cut."""
        selection, inks = self._session.selection, self._inks
        provider = Text(one_line(selection.provider.name, 40), inks.muted)
        model = Text(one_line(short_name(selection.model), 120) or "no model", inks.strong)
        dot = Text(" · ", inks.muted)
        if not selection.model:
            return Text().join([provider, dot, model]) if selection.provider.has_key else model
        words = selection.effort_label
        if selection.choice and len(words) + 2 * (_SHORTEST_NAME + len(dot)) > width:
            words = label(selection.choice)
        effort = Text(words, inks.effort(selection.choice))
        room = width - effort.cell_len - 2 * len(dot)
        model.truncate(max(room - provider.cell_len, room // 2, 1), overflow="ellipsis")
        provider.truncate(max(room - model.cell_len, 1), overflow="ellipsis")
        return Text().join([provider, dot, model, dot, effort])

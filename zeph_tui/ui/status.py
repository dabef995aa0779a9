"""The status bar: the provider, the model and the effort in force, then the keys that apply."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text
from textual.widget import Widget

from zeph_tui.catalog.ids import short_name
from zeph_tui.chat import Selection, Session
from zeph_tui.chat.context import NEARLY_FULL, fill_of
from zeph_tui.text import one_line
from zeph_tui.ui.render.inks import INKS

_SHORTEST_NAME = 6
_ROOM_BEFORE_HINTS = 60


class StatusBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._hints: Sequence[str] = ()
        self._is_urgent = False
        self._selection = session.selection
        self._shown: tuple[object, ...] = ()
        self._chat = Text()

    def show(self, selection: Selection, hints: Sequence[str], *, urgent: bool = False) -> None:
        """Repaint if anything differs. Hints come most needed first."""
        session = self._session
        last = session.turns[-1] if session.turns else None
        state = (
            session.selection,
            session.chat,
            session.store.is_failing,
            last,
            session.chat.total,
            last and last.ended,
        )
        if state != self._shown:
            self._chat = self._about_chat()
        if (state, selection, hints, urgent) != (
            self._shown,
            self._selection,
            self._hints,
            self._is_urgent,
        ):
            self._shown, self._selection = state, selection
            self._hints, self._is_urgent = hints, urgent
            self.refresh()

    def render(self) -> Text:
        width, hints = self.size.width, list(self._hints)
        first_hint = cell_len(hints[0]) + 2 if hints else 0
        chat = self._chat if width >= _ROOM_BEFORE_HINTS and not self._is_urgent else Text()
        least = _ROOM_BEFORE_HINTS // 2 if self._is_urgent else _ROOM_BEFORE_HINTS
        line = self._setting(max(width - first_hint, min(width, least)) - chat.cell_len) + chat
        while hints and line.cell_len + cell_len(" · ".join(hints)) + 2 > width:
            hints.pop()
        shown = " · ".join(hints)
        gap = " " * (width - line.cell_len - cell_len(shown))
        return line.append(gap + shown, INKS.muted)

    def _about_chat(self) -> Text:
        session, about = self._session, Text()
        if session.turns and session.selection.model:
            fill = fill_of(session.turns, session.selection, session.system.value)
            is_full = fill.share >= NEARLY_FULL
            about.append(" · ", INKS.muted)
            about.append(
                fill.in_words(session.words) + ": /compact" * is_full,
                INKS.warning if is_full else INKS.muted,
            )
        if spent := str(session.chat.total):
            about.append(f" · {spent}", INKS.muted)
        if session.chat.is_private or session.store.is_failing:
            about.append(" · ", INKS.muted)
            state = "status.private" if session.chat.is_private else "status.not_saved"
            about.append(session.words(state), INKS.warning)
        return about

    def _setting(self, width: int) -> Text:
        """Where room is short the names give way, so that the effort is never cut."""
        selection, words = self._selection, self._session.words
        provider = Text(one_line(selection.provider.name, 40), INKS.muted)
        model = Text(
            one_line(short_name(selection.model), 120) or words("status.no_model"), INKS.strong
        )
        dot = Text(" · ", INKS.muted)
        if not selection.model:
            return Text().join([provider, dot, model]) if selection.provider.has_key else model
        name = selection.effort_in(words)
        if selection.choice and cell_len(name) + 2 * (_SHORTEST_NAME + len(dot)) > width:
            name = words.label(selection.choice)
        effort = Text(name, INKS.effort(selection.auto_level or selection.choice))
        room = width - effort.cell_len - 2 * len(dot)
        model.truncate(max(room - provider.cell_len, room // 2, 1), overflow="ellipsis")
        provider.truncate(max(room - model.cell_len, 1), overflow="ellipsis")
        return Text().join([provider, dot, model, dot, effort])

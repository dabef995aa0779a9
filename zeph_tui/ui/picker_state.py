"""What the picker lists and would choose. No drawing."""

from zeph_tui.chat import Selection, Session
from zeph_tui.commands.matching import best_first
from zeph_tui.config import Provider
from zeph_tui.reasoning import normalize_selection


class PickerState:
    def __init__(self, session: Session) -> None:
        self.current = session.selection
        self._listed = session.directory.models(self.current.provider, self.current.model)
        self._wanted: str | None = None  # Set once the user moves the effort.
        self.query = ""
        self.rows: list[tuple[Provider, str]] = []
        self.index = 0
        self.filter("")

    def filter(self, query: str) -> None:
        """Keep the models that match. The text itself comes last, as an id to use anyway."""
        self.query = query
        self.rows = best_first(query, self._listed, lambda row: [row[1], row[0].name])
        here, typed = self.current.provider, query.strip()
        awaits_id = not self.current.model and here.configured
        if awaits_id and not typed:
            # Enter alone must not send the chat away from the server that the user named.
            self.rows = [row for row in self.rows if row[0].name == here.name]
        elif typed and " " not in typed and (here, typed) not in self.rows:
            self.rows.insert(0 if awaits_id else len(self.rows), (here, typed))
        now = (here, self.current.model)
        self.index = self.rows.index(now) if not typed and now in self.rows else 0

    def is_listed(self, row: tuple[Provider, str]) -> bool:
        return row in self._listed

    def move(self, rows: int) -> None:
        self.index = max(0, min(self.index + rows, len(self.rows) - 1))

    def shift_effort(self, direction: int) -> None:
        if self.rows and (stops := self.stops):
            at = stops.index(self.outcome[0].choice) + direction
            self._wanted = stops[max(0, min(at, len(stops) - 1))]

    @property
    def stops(self) -> list[str]:
        """The efforts that left and right move through on the highlighted model."""
        untouched = self._untouched[0]
        server_default = [""] if untouched.ladder and not untouched.without_pick().choice else []
        return server_default + untouched.ladder

    @property
    def outcome(self) -> tuple[Selection, str]:
        """What Enter puts in force, which is also what is drawn, and any note on it."""
        selection, note = self._untouched
        if self._wanted == "" and "" in self.stops:
            return selection.without_pick(), ""
        if choice := normalize_selection(self._wanted, selection.spec.options):
            picked = selection.pick(choice)
            return picked, picked.replacement(self.current)
        return selection, note

    @property
    def _untouched(self) -> tuple[Selection, str]:
        return self.current.on_model(*self.rows[self.index])

"""The slash palette: completions of the line in the composer."""

from rich.text import Text
from textual.widget import Widget

from zeph_tui.commands import Suggestion
from zeph_tui.ui.keys import key_label
from zeph_tui.ui.menu import menu_rows
from zeph_tui.ui.render.inks import Inks

_MOST_ROWS = 8


class Palette(Widget):
    ALLOW_SELECT = False

    def __init__(self, inks: Inks) -> None:
        super().__init__()
        self._inks = inks
        self._index = 0
        self.suggestions: list[Suggestion] = []
        self.moved = False  # Whether the user chose the highlighted row.

    @property
    def highlighted(self) -> Suggestion:
        return self.suggestions[self._index]

    def offer(self, suggestions: list[Suggestion]) -> None:
        """Show these, or close if there are none."""
        if suggestions != self.suggestions:
            self.suggestions, self._index, self.moved = suggestions, 0, False
            self.display = bool(suggestions)
            self.styles.height = min(len(suggestions), _MOST_ROWS) + self.styles.gutter.height
            self._show_place()

    def move(self, direction: int) -> None:
        self._index = (self._index + direction) % len(self.suggestions)
        self.moved = True
        self._show_place()

    def render(self) -> Text:
        rows = [
            (s.label, f"{s.note} ({key_label(s.key)})" if s.key else s.note)
            for s in self.suggestions
        ]
        width, height = self.size
        return Text("\n").join(menu_rows(rows, self._index, height, width, self._inks))

    def _show_place(self) -> None:
        place = f"{self._index + 1}/{len(self.suggestions)}"
        enter = "Enter takes it" if self.moved else "↑↓ choose"
        self.border_subtitle = f"{place} · Tab completes · {enter} · Esc closes"
        self.refresh()

"""The slash palette: completions of the line in the composer."""

from rich.text import Text
from textual.widget import Widget

from zeph_tui.commands import Suggestion
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.menu import menu_rows
from zeph_tui.ui.panels.panel import Panel

_MAX_ROWS = 8


class Palette(Panel):
    def __init__(self, view: Widget, keymap: Keymap) -> None:
        super().__init__(view)
        self._keys = keymap.chat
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
            self.set_shown(bool(suggestions))
            self.styles.height = min(len(suggestions), _MAX_ROWS) + self.styles.gutter.height
            self._show_place()

    def move(self, direction: int) -> None:
        self._index = (self._index + direction) % len(self.suggestions)
        self.moved = True
        self._show_place()

    def render(self) -> Text:
        rows = [(suggestion.label, self._note(suggestion)) for suggestion in self.suggestions]
        width, height = self.size
        return Text("\n").join(menu_rows(rows, self._index, height, width))

    def _note(self, suggestion: Suggestion) -> str:
        key = suggestion.command in self._keys.keys and self._keys.label(suggestion.command)
        return f"{suggestion.note} ({key})" if key else suggestion.note

    def _show_place(self) -> None:
        label, place = self._keys.label, f"{self._index + 1}/{len(self.suggestions)}"
        complete = label("complete") and f"{label('complete')} completes"
        enter = f"{label('send')} takes it" if self.moved else "↑↓ choose"
        hints = [place, complete, enter, f"{label('stop')} closes"]
        self.set_hints(" · ".join(filter(None, hints)))
        self.refresh()

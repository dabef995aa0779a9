"""The prompt editor. It always has the focus, and every key passes through it in order."""

from collections.abc import Callable

from textual import events
from textual.geometry import Offset
from textual.widgets import TextArea

from zeph_tui.text import printable
from zeph_tui.ui.pastes import Pastes


class PromptHistory:
    """Earlier prompts. Stepping past the newest one brings the unsent draft back."""

    def __init__(self) -> None:
        self._prompts: list[str] = []
        self._edits: dict[int, str] = {}
        self._index = 0

    def add(self, prompt: str) -> None:
        if prompt.strip() and self._prompts[-1:] != [prompt]:
            self._prompts.append(prompt)
        self._index = len(self._prompts)
        self._edits.clear()

    def step(self, direction: int, current: str) -> str | None:
        """Return the prompt before or after, or None at either end."""
        index = self._index + direction
        if not 0 <= index <= len(self._prompts):
            return None
        self._edits[self._index], self._index = current, index
        return self._edits[index] if index in self._edits else self._prompts[index]


class Composer(TextArea):
    def __init__(
        self, take_key: Callable[[events.Key], bool], take_paste: Callable[[str], bool]
    ) -> None:
        super().__init__(highlight_cursor_line=False, placeholder="Ask anything, or / for commands")
        self.cursor_blink = False
        self.prompts = PromptHistory()
        self.pastes = Pastes()
        self._take_key = take_key
        self._take_paste = take_paste

    def put(self, text: str) -> None:
        """Replace the draft, as one step that can be undone."""
        self.replace(text, (0, 0), self.document.end, maintain_selection_offset=False)

    def type_text(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def take(self) -> str:
        """Empty the composer into its history, and return what it held."""
        text = self.text
        self.prompts.add(text)
        self.put("")
        return text

    def forget(self) -> None:
        """Drop the draft, the earlier prompts, the pastes and the undo history."""
        self.load_text("")
        self.prompts, self.pastes = PromptHistory(), Pastes()

    def at_edge(self, direction: int) -> bool:
        """Tell whether the cursor is on the top row (-1) or the bottom row (1)."""
        if direction < 0:
            return self.navigator.is_first_wrapped_line(self.cursor_location)
        return self.navigator.is_last_wrapped_line(self.cursor_location)

    def recall(self, direction: int) -> None:
        if (prompt := self.prompts.step(direction, self.text)) is not None:
            self.put(prompt)

    def action_delete_left(self) -> None:
        if not self._delete_fold():
            super().action_delete_left()

    def action_delete_word_left(self) -> None:
        if not self._delete_fold():
            super().action_delete_word_left()

    def _delete_fold(self) -> bool:
        row, column = self.cursor_location
        fold = self.pastes.ending(self.document[row][:column]) if self.selection.is_empty else ""
        if fold:
            self.delete((row, column - len(fold)), (row, column), maintain_selection_offset=False)
        return bool(fold)

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        # Undo can call this while the cursor is still on a line that it has just removed.
        if self.cursor_location[0] >= self.document.line_count:
            return Offset()
        return super().scroll_cursor_visible(center, animate)

    async def on_key(self, event: events.Key) -> None:
        if not self._take_key(event):
            # Textual runs bindings after a key has bubbled, by when later letters are typed.
            bindings = self._bindings.key_to_bindings.get(event.key)
            if not bindings:
                return
            await self.run_action(bindings[0].action)
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        if not self._take_paste(text):
            self.type_text(self.pastes.folded(text))

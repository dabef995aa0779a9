"""The prompt editor. It gets each key that nothing else has a use for."""

from functools import cache

from textual import events
from textual.binding import Binding
from textual.containers import ScrollableContainer
from textual.dom import DOMNode
from textual.geometry import Offset
from textual.types import WatchCallbackType
from textual.widgets import TextArea
from textual.widgets.text_area import Location

from zeph_tui.base.text import plain_ends, printable
from zeph_tui.project.mentions import as_mention, dropped_paths
from zeph_tui.project.project import Project
from zeph_tui.ui.composer.earlier_prompts import PromptHistory
from zeph_tui.ui.composer.pastes import Pastes
from zeph_tui.ui.keys.defaults import EDITING_KEYS

PLACEHOLDER = "Ask anything, or / for commands"
# Once the user has moved one of these, the editor's own meaning for it must not come back.
_OURS = {name for key in EDITING_KEYS for name in key.names.split()}
_JOINED = ":#,?"  # These follow a file's name with no space.


class Composer(TextArea):
    def __init__(self, prompts: PromptHistory | None = None, pastes: Pastes | None = None) -> None:
        super().__init__(highlight_cursor_line=False, placeholder=PLACEHOLDER)
        self.cursor_blink = False
        self.prompts = prompts or PromptHistory()
        self.pastes = pastes or Pastes()
        self.is_searching = False  # Whether the draft is words to find in earlier prompts.
        self._cut = ""
        self._cut_left: tuple[str, Location] | None = None  # The draft and cursor after the last.
        self._completed: tuple[str, Location] | None = None  # The same, after a completion.

    def watch(
        self, obj: DOMNode, attribute_name: str, callback: WatchCallbackType, init: bool = True
    ) -> None:
        # The app would hold a closed chat's composer until its Textual theme changed: for good.
        if (obj, attribute_name) != (self.app, "theme"):
            super().watch(obj, attribute_name, callback, init)

    def on_unmount(self) -> None:
        self.screen.text_selection_started_signal.unsubscribe(self)

    def put(self, text: str) -> None:
        """Replace the draft, as one step that can be undone."""
        self.replace(text, (0, 0), self.document.end, maintain_selection_offset=False)

    def type_text(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def complete(self, length: int, text: str) -> None:
        """Replace what stands before the cursor. A space at the end gives way to a range."""
        row, column = self.cursor_location
        self.replace(text, (row, column - length), (row, column), maintain_selection_offset=False)
        self._completed = (self.text, self.cursor_location) if text.endswith(" ") else None

    def take(self) -> str:
        """Empty the composer into its history, and return what it held."""
        text = self.text
        self.prompts.add(text)
        self.put("")
        return text

    def at_edge(self, direction: int) -> bool:
        """Tell whether the cursor is on the top row (-1) or the bottom row (1)."""
        if direction < 0:
            return self.navigator.is_first_wrapped_line(self.cursor_location)
        return self.navigator.is_last_wrapped_line(self.cursor_location)

    def recall(self, direction: int) -> None:
        if (prompt := self.prompts.step(direction, self.text)) is not None:
            self.put(prompt)

    def action_delete_left(self) -> None:
        if start := self._fold_start():
            self.delete(start, self.cursor_location, maintain_selection_offset=False)
        else:
            super().action_delete_left()

    # The readline keys: see keys.EDITING_KEYS. Undo and redo are the editor's own.

    char_left = TextArea.action_cursor_left
    char_right = TextArea.action_cursor_right
    word_left = TextArea.action_cursor_word_left
    word_right = TextArea.action_cursor_word_right
    delete_char = TextArea.action_delete_right

    def line_start(self) -> None:
        self.move_cursor((self.cursor_location[0], 0))

    def line_end(self) -> None:
        row = self.cursor_location[0]
        self.move_cursor((row, len(self.document[row])))

    def cut_word_left(self) -> None:
        """As in a shell, a word here is all that lies between spaces."""
        row, column = self.cursor_location
        before = self.document[row][:column].rstrip()
        start = (row, len(before) - len("".join(before.split()[-1:])))
        self._cut_to(self._fold_start() or (start if column else self.get_cursor_left_location()))

    def cut_word_right(self) -> None:
        self._cut_to(self.get_cursor_word_right_location())

    def cut_to_start(self) -> None:
        row, column = self.cursor_location
        self._cut_to((row, 0) if column else self.get_cursor_left_location())

    def cut_to_end(self) -> None:
        row, column = self.cursor_location
        end = len(self.document[row])
        self._cut_to((row, end) if column < end else self.get_cursor_right_location())

    def yank(self) -> None:
        self.type_text(self._cut)

    def _cut_to(self, place: Location) -> None:
        """Cut the selection, or up to a place. Cuts in a row are yanked back as one."""
        here = self.cursor_location
        place = place if self.selection.is_empty else self.selection.start
        before = self._cut if self._cut_left == (self.text, here) else ""
        if cut := self.delete(place, here, maintain_selection_offset=False).replaced_text:
            self._cut = cut + before if place < here else before + cut
            self._cut_left = (self.text, self.cursor_location)

    def _fold_start(self) -> Location | None:
        row, column = self.cursor_location
        fold = self.pastes.ending(self.document[row][:column]) if self.selection.is_empty else ""
        return (row, column - len(fold)) if fold else None

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        # Undo can call this while the cursor is still on a line that it has just removed.
        if self.cursor_location[0] >= self.document.line_count:
            return Offset()
        return super().scroll_cursor_visible(center, animate)

    async def take_key(self, event: events.Key) -> None:
        """Edit at once. Textual would run a binding only later, after more letters were typed."""
        if action := _editor_actions().get(event.key):
            if event.key not in _OURS:
                await self.run_action(action)
        elif event.key == "enter":
            self.type_text("\n")
        elif event.is_printable and event.character and not event.key.startswith("alt+"):
            if event.character in _JOINED and self._completed == (self.text, self.cursor_location):
                self.complete(1, event.character)
            else:
                self.type_text(event.character)

    def take_paste(self, text: str, project: Project) -> None:
        """Files that are dropped on a message become mentions. A command gets their paths."""
        row, column = self.cursor_location
        before = self.document[row][:column]
        if self.text.startswith(("/", "!")) or not (paths := dropped_paths(text, project)):
            self.type_text(self.pastes.folded(text))
            return
        mentions = " ".join(map(as_mention, paths)) + " "
        if before.endswith("@"):
            self.type_text(mentions.removeprefix("@"))
        else:
            self.type_text(f" {mentions}" if before[-1:].strip() else mentions)


def pasted_text(event: events.Paste) -> str:
    return printable(plain_ends(event.text))


@cache
def _editor_actions() -> dict[str, str]:
    """Return the action that Textual's editor has for each key."""
    bindings = Binding.make_bindings([*ScrollableContainer.BINDINGS, *TextArea.BINDINGS])
    return {binding.key: binding.action for binding in bindings}

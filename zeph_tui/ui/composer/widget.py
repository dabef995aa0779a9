"""The prompt editor, with its earlier prompts and its folded pastes."""

import re
from collections.abc import Iterator
from functools import cache

from textual import events
from textual.binding import Binding
from textual.containers import ScrollableContainer
from textual.dom import DOMNode
from textual.geometry import Offset
from textual.types import WatchCallbackType
from textual.widgets import TextArea
from textual.widgets.text_area import Location

from zeph_tui.base.text import counted, plain_ends, printable
from zeph_tui.project.mentions import as_mention, dropped_paths
from zeph_tui.project.project import Project
from zeph_tui.ui.keys.defaults import EDITING_KEYS

PLACEHOLDER = "Ask anything, or / for commands"
# Once the user has moved one of these, the editor's own meaning for it must not come back.
_EDITING_KEY_NAMES = {name for key in EDITING_KEYS for name in key.names.split()}
_JOINED = ":#,?"  # These follow a file's name with no space.

_MAX_LINES, _MAX_CHARACTERS = 10, 1000
_FOLD = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")


class PromptHistory:
    """This run's prompts, for Up and Down. Stepping past the newest brings the draft back."""

    def __init__(self) -> None:
        self._prompts: list[str] = []
        self._edits: dict[int, str] = {}
        self._index = 0
        self._prefix = ""

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._prompts)

    def add(self, prompt: str) -> None:
        if prompt.strip() and self._prompts[-1:] != [prompt]:
            self._prompts.append(prompt)
        self._index = len(self._prompts)
        self._edits.clear()

    def step(self, direction: int, current: str) -> str | None:
        """Return the prompt before or after, or None at either end.

        If any prompt begins with the draft, only those that do are visited.
        """
        newest = len(self._prompts)
        if self._index == newest:
            self._prefix = current if any(_extends(p, current) for p in self._prompts) else ""
        places = range(self._index + direction, -1 if direction < 0 else newest + 1, direction)
        fitting = (n for n in places if n == newest or _extends(self._prompts[n], self._prefix))
        if (index := next(fitting, None)) is None:
            return None
        self._edits[self._index], self._index = current, index
        return self._edits[index] if index in self._edits else self._prompts[index]


class Pastes:
    """Large pastes, which stand in the composer as one line each."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._count = 0

    def folded(self, text: str) -> str:
        """Return what to put in the composer for a paste."""
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= _MAX_LINES and len(text) <= _MAX_CHARACTERS:
            return text
        self._count += 1
        size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
        self._texts[fold := f"[Pasted #{self._count}: {size}]"] = text
        return fold

    def unfold(self, typed: str) -> str:
        return _FOLD.sub(lambda match: self._texts.get(match[0], match[0]), typed)

    def adopt(self, typed: str, pastes: dict[str, str]) -> str:
        """Return another run's draft with its pastes folded here."""
        return _FOLD.sub(lambda match: self.folded(pastes.get(match[0], match[0])), typed)

    def broken_in(self, typed: str) -> str:
        """Return a fold that has been edited, and would be sent in place of its paste, or ""."""
        rest = _FOLD.sub(lambda match: "" if match[0] in self._texts else match[0], typed)
        return next((fold for fold in self._texts if fold[1 : fold.index(":") + 1] in rest), "")

    def within(self, typed: str) -> dict[str, str]:
        return {fold: self._texts[fold] for fold in _FOLD.findall(typed) if fold in self._texts}

    def refold(self, text: str, before: str) -> str:
        """Fold again the pastes of an earlier draft that an editor has left as they were."""
        for fold, pasted in self.within(before).items():
            text = text.replace(pasted.strip("\n"), fold, 1)
        return text

    def ending(self, text: str) -> str:
        """Return the fold that a text ends with, so that Backspace can take it whole."""
        fold = text[text.rfind("[") :]
        return fold if fold in self._texts else ""


class Composer(TextArea):
    """It gets each key that nothing else has a use for."""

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

    def pop_text(self) -> str:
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

    async def process_key(self, event: events.Key) -> None:
        """Edit at once. Textual would run a binding only later, after more letters were typed."""
        if action := _editor_actions().get(event.key):
            if event.key not in _EDITING_KEY_NAMES:
                await self.run_action(action)
        elif event.key == "enter":
            self.type_text("\n")
        elif event.is_printable and event.character and not event.key.startswith("alt+"):
            if event.character in _JOINED and self._completed == (self.text, self.cursor_location):
                self.complete(1, event.character)
            else:
                self.type_text(event.character)

    def process_paste(self, text: str, project: Project) -> None:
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


def _extends(prompt: str, prefix: str) -> bool:
    return len(prompt) > len(prefix) and prompt[: len(prefix)].lower() == prefix.lower()

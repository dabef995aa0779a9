"""The palette: commands, files and earlier prompts that complete the text in the composer."""

import asyncio
import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.widget import Widget
from textual.worker import Worker

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line, printable, size_in_words
from zeph_tui.commands import REGISTRY, Frontend, Suggestion
from zeph_tui.commands.matching import best_first, rank
from zeph_tui.commands.registry import as_message, is_shell_line
from zeph_tui.project.index import FileIndex, being_typed, completed
from zeph_tui.project.mentions import find, path_of
from zeph_tui.project.project import Project
from zeph_tui.store.store import Store
from zeph_tui.tools.mcp.resources import offered_by
from zeph_tui.tools.session import SessionTools
from zeph_tui.ui.composer.widget import Composer
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.panel import Panel, menu_rows

_MAX_PROMPTS = 50

_MAX_ROWS = 8

_MAX_GUESS_RANK = 5  # The same first letter, and the others in order.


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


class Suggestions:
    """Each method that stands for a key returns whether it used the key."""

    def __init__(
        self, frontend: Frontend, composer: Composer, palette: Palette, files: FileIndex
    ) -> None:
        self._files = files
        self._search = _PromptSearch(frontend.session.store, composer, self._update_list)
        self._mention: str | None = None
        self._frontend = frontend
        self._composer = composer
        self.palette = palette
        self._shut_for: str | None = None
        self._previewed = ""
        self._offered: tuple[str, str] | None = None  # The line, and the draft that it replaced.

    def update(self, *, is_covered: bool = False) -> None:
        composer, palette = self._composer, self.palette
        if self._shut_for is not None and composer.text != self._shut_for:
            self._shut_for = None
        if self._offered and not composer.text.startswith(self._offered[0]):
            composer.prompts.add(self._offered[1])
            self._offered = None
        if is_covered or not composer.text:
            composer.is_searching = False
        palette.border_title = "Earlier prompts" if composer.is_searching else None
        mention, self._mention = self._mention, None
        if composer.is_searching:
            palette.offer(self._search.suggestions())
        elif is_covered or self._shut_for is not None:
            palette.offer([])
        elif (typed := _mention_at_cursor(composer)) is not None:
            self._mention = typed
            if mention is None:
                self._list_files()
            if typed != mention:
                files = _file_suggestions(self._files, typed, composer.text)
                palette.offer(files + _resource_suggestions(self._frontend.session.tools, typed))
        else:
            line = composer.text if composer.document.line_count == 1 else ""
            palette.offer(REGISTRY.suggest(self._frontend.session, line))
        highlighted = palette.highlighted.text if palette.suggestions else ""
        highlighted = "" if composer.is_searching else highlighted
        if highlighted != self._previewed:
            self._previewed = highlighted
            REGISTRY.preview(self._frontend, highlighted)

    def offer(self, line: str) -> None:
        """Open the palette on a command's arguments, and give any draft back when it closes."""
        self._offered = (line, self._composer.text)
        self._composer.put(line)
        self._shut_for = None
        self.update()
        self.palette.move(0)

    def end_offer(self) -> None:
        if self._offered:
            self._composer.put(self._offered[1])
        self._offered = None

    def search(self) -> None:
        """Look for the draft's words in earlier prompts. Asked again, go to the next match."""
        if self._composer.is_searching:
            self.move(1)
        else:
            self._composer.is_searching = True
            self.update()

    def keep_shut(self) -> None:
        """Offer nothing until the text changes."""
        self._shut_for = self._composer.text

    def process_enter(self) -> bool:
        palette = self.palette
        if not palette.suggestions:
            return False
        if self._composer.is_searching:
            return self.complete()
        if (typed := _mention_at_cursor(self._composer)) is not None:
            is_chosen = palette.moved or _is_short_for(
                typed, palette.highlighted.label, self._files.project
            )
            return is_chosen and self.complete()
        if not palette.moved and REGISTRY.named_by(self._frontend.session, self._composer.text):
            return False
        # A guess is only filled in. A row that the user moved to runs, unless it needs more.
        runs = palette.moved and not palette.highlighted.text.endswith(" ")
        self.complete()
        return not runs

    def complete(self) -> bool:
        composer, mention = self._composer, _mention_at_cursor(self._composer)
        if not self.palette.suggestions:
            return mention is not None or composer.text.startswith("/")
        if composer.is_searching:
            self._search.choose(self.palette.highlighted.text)
            self.keep_shut()
        elif mention is None:
            composer.put(self.palette.highlighted.text)
        else:
            composer.complete(len(f"@{mention}"), self.palette.highlighted.text)
        return True

    def move(self, direction: int) -> bool:
        if self.palette.suggestions:
            self.palette.move(direction)
        return bool(self.palette.suggestions)

    def close(self) -> bool:
        if self._composer.is_searching:
            self._composer.is_searching = False
        elif self._offered:
            self.end_offer()
        elif self.palette.suggestions:
            self.keep_shut()
        else:
            return False
        return True

    def _list_files(self) -> None:
        if listing := self._files.refresh():
            asyncio.wrap_future(listing).add_done_callback(lambda _: self._update_list())

    def _update_list(self) -> None:
        """Show what has been found meanwhile, unless the user is choosing a row."""
        if self._composer.is_searching or (self._mention is not None and not self.palette.moved):
            self._mention = None
            if self._composer.is_attached:
                self.update()


class _PromptSearch:
    """Finds the words in the composer in earlier prompts, of this run and of saved chats."""

    def __init__(self, store: Store, composer: Composer, changed: Callable[[], None]) -> None:
        self._store = store
        self._composer = composer
        self._changed = changed
        self._sought: str | None = None
        self._saved: list[str] = []

    def suggestions(self) -> list[Suggestion]:
        """Return the prompts that hold every word, the newest first. Saved ones come later."""
        composer, draft = self._composer, self._composer.text
        if draft != self._sought:
            self._sought = draft
            find = partial(self._find_saved, draft)
            _: Worker[None] = composer.run_worker(find, group="search", exclusive=True)
        words = draft.lower().split()
        prompts = dict.fromkeys([*reversed(composer.prompts), *self._saved])
        found = [prompt for prompt in prompts if all(map(prompt.lower().__contains__, words))]
        rows = [Suggestion(prompt, one_line(prompt, 200)) for prompt in found[:_MAX_PROMPTS]]
        return rows or [Suggestion(draft, "", "No earlier prompt has those words")]

    def choose(self, prompt: str) -> None:
        composer = self._composer
        if prompt != composer.text and prompt not in reversed(composer.prompts):
            # Whatever a saved prompt begins with, it was a message and not a command.
            prompt = composer.pastes.folded(as_message(printable(prompt)))
        composer.is_searching = False
        composer.put(prompt)

    async def _find_saved(self, words: str) -> None:
        from zeph_tui.store.history import earlier_prompts

        if self._store.file.exists():
            with suppress(UserError):  # A store that fails has said so already.
                query = partial(earlier_prompts, typed=words, limit=_MAX_PROMPTS)
                self._saved = await asyncio.to_thread(self._store.ask, query)
                self._changed()


def _mention_at_cursor(composer: Composer) -> str | None:
    row, column = composer.cursor_location
    return being_typed(composer.document[min(row, composer.document.line_count - 1)][:column])


def _file_suggestions(index: FileIndex, typed: str, draft: str) -> list[Suggestion]:
    spell = _for_a_shell if is_shell_line(draft) else completed
    return [
        Suggestion(spell(name), name, _size(name, index.project)) for name in index.search(typed)
    ]


def _resource_suggestions(tools: SessionTools, typed: str) -> list[Suggestion]:
    titles = dict(offered_by(tools.servers))
    if typed.rstrip(".,;:!?)") in titles:  # It is whole, so Enter is to send it.
        return []
    found = best_first(typed, titles, lambda name: (name, titles[name]))
    return [Suggestion(f"@{name} ", name, titles[name]) for name in found]


def _is_short_for(typed: str, name: str, project: Project) -> bool:
    """Tell whether a mention names nothing as it stands, and is plainly meant as this file."""
    last = typed.removeprefix('"').rpartition("/")[2]
    if not last or find(typed.rstrip(".,;:!?)"), project):
        return False
    match = rank(last, Path(name).name)
    return match is not None and match <= _MAX_GUESS_RANK


def _for_a_shell(name: str) -> str:
    return completed(name) if name.endswith("/") else f"{shlex.quote(name)} "


def _size(name: str, project: Project) -> str:
    try:
        return "" if name.endswith("/") else size_in_words(path_of(name, project).stat().st_size)
    except OSError:
        return ""

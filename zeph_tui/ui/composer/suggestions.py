"""What the palette offers for the text in the composer, and what the keys do while it is open."""

import asyncio

from zeph_tui.commands import REGISTRY, Frontend
from zeph_tui.project.index import FileIndex
from zeph_tui.ui.composer.completion import (
    file_suggestions,
    is_short_for,
    mention_at_cursor,
    resource_suggestions,
)
from zeph_tui.ui.composer.search import PromptSearch
from zeph_tui.ui.composer.widget import Composer
from zeph_tui.ui.panels.palette import Palette


class Suggestions:
    """Each method that stands for a key returns whether it took the key."""

    def __init__(
        self, frontend: Frontend, composer: Composer, palette: Palette, files: FileIndex
    ) -> None:
        self._files = files
        self._search = PromptSearch(frontend.session.store, composer, self._update_list)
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
        elif (typed := mention_at_cursor(composer)) is not None:
            self._mention = typed
            if mention is None:
                self._list_files()
            if typed != mention:
                files = file_suggestions(self._files, typed, composer.text)
                palette.offer(files + resource_suggestions(self._frontend.session.tools, typed))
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

    def take_enter(self) -> bool:
        palette = self.palette
        if not palette.suggestions:
            return False
        if self._composer.is_searching:
            return self.complete()
        if (typed := mention_at_cursor(self._composer)) is not None:
            is_chosen = palette.moved or is_short_for(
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
        composer, mention = self._composer, mention_at_cursor(self._composer)
        if not self.palette.suggestions:
            return mention is not None or composer.text.startswith("/")
        if composer.is_searching:
            self._search.take(self.palette.highlighted.text)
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

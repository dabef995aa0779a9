"""Searching earlier prompts, of this run and of saved chats, for the words in the composer."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from textual.worker import Worker

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line, printable
from zeph_tui.commands import Suggestion
from zeph_tui.commands.registry import as_message
from zeph_tui.store import Store
from zeph_tui.ui.composer.widget import Composer

_MAX_SHOWN = 50


class PromptSearch:
    def __init__(self, store: Store, composer: Composer, changed: Callable[[], None]) -> None:
        self._store = store
        self._composer = composer
        self._changed = changed
        self._sought: str | None = None
        self._saved: list[str] = []
        self._work: Worker[None] | None = None

    def suggestions(self) -> list[Suggestion]:
        """Return the prompts that hold every word, the newest first. Saved ones come later."""
        composer, draft = self._composer, self._composer.text
        if draft != self._sought:
            self._sought = draft
            find = partial(self._find_saved, draft)
            self._work = composer.run_worker(find, group="search", exclusive=True)
        words = draft.lower().split()
        prompts = dict.fromkeys([*reversed(composer.prompts), *self._saved])
        found = [prompt for prompt in prompts if all(map(prompt.lower().__contains__, words))]
        rows = [Suggestion(prompt, one_line(prompt, 200)) for prompt in found[:_MAX_SHOWN]]
        return rows or [Suggestion(draft, "", "No earlier prompt has those words")]

    def take(self, prompt: str) -> None:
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
                query = partial(earlier_prompts, typed=words, limit=_MAX_SHOWN)
                self._saved = await asyncio.to_thread(self._store.ask, query)
                self._changed()

"""A draft's row in the store, by which it outlives the app."""

import asyncio
import json
from contextlib import suppress
from functools import partial

from zeph_tui.base.text import printable
from zeph_tui.chat.session import Session
from zeph_tui.providers.lenient import object_at, text_at
from zeph_tui.store.drafts import left_behind, save_draft
from zeph_tui.store.records import new_id
from zeph_tui.store.redaction import without_keys
from zeph_tui.ui.composer.widget import Pastes


class StoredDraft:
    def __init__(self, session: Session, pastes: Pastes) -> None:
        self._session = session
        self._pastes = pastes
        self._window = new_id()
        self._written: tuple[str, str | None] = "", None

    @property
    def is_empty(self) -> bool:
        return not self._written[0]

    def write(self, text: str) -> None:
        window, chat = self._window, self._chat if text else None
        if (text, chat) == self._written:
            return
        self._written = text, chat
        pastes, keys = self._pastes.within(text), self._session.providers.secrets

        def content() -> str:
            clean = {fold: without_keys(pasted, keys) for fold, pasted in pastes.items()}
            fields = {"text": without_keys(text, keys), "pastes": clean, "chat": chat}
            return text and json.dumps(fields)

        self._session.store.write(
            lambda database: save_draft(database, window, content()), owner=self
        )

    async def find(self, *, own_only: bool) -> tuple[str, str] | None:
        """Look for a row that was left behind. A saved chat never takes another chat's."""
        if self._chat is None:
            return await self._ask(None)
        own = await self._ask(self._chat)
        return own if own or own_only else await self._ask("")

    def adopt(self, window: str, content: str) -> str:
        """Make a row that was found this draft's, and return its text."""
        self._window, stored = window, _parsed(content)
        pastes = {fold: str(pasted) for fold, pasted in object_at(stored, "pastes").items()}
        return self._pastes.adopt(printable(text_at(stored, "text")), pastes)

    @property
    def _chat(self) -> str | None:
        chat = self._session.chat
        return chat.record.id if chat.is_saved else None

    async def _ask(self, chat: str | None) -> tuple[str, str] | None:
        def fits(content: str) -> bool:
            return chat is None or text_at(_parsed(content), "chat") == chat

        return await asyncio.to_thread(self._session.store.ask, partial(left_behind, fits=fits))


def _parsed(content: str) -> object:
    with suppress(ValueError):
        return json.loads(content)
    return None

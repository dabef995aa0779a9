"""What the history screen lists, and what it does to the store. No drawing."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from zeph_tui.base.errors import UserError
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.session import Session
from zeph_tui.project.files import project_root
from zeph_tui.store import history, loading, saving
from zeph_tui.store.history import HERE, Query
from zeph_tui.store.records import Listed, StoredChat, title_from
from zeph_tui.store.redaction import without_keys

_PREVIEWED_TURNS = 6
_MANY_TURNS, _REST_SECONDS = 30, 0.05
if TYPE_CHECKING:
    from sqlite3 import Connection


class HistoryState:
    def __init__(self, runtime: Runtime, open_sessions: Callable[[], list[Session]]) -> None:
        self._open_sessions = open_sessions
        self._runtime = runtime
        self._store = runtime.store
        self._limit = history.PAGE_SIZE
        self._deleted: list[Listed] = []
        self._reader: loading.ChatReader | None = None  # Of the highlighted chat.
        self._timer: asyncio.TimerHandle | None = None
        self.typed = ""
        self.problem: str | None = None  # Why a filter cannot be read.
        self.with_headless = False
        self.rows: list[Listed] = []
        self.index = 0
        self.turn_count = 0
        self.preview: list[tuple[str, str]] = []

    @property
    def highlighted(self) -> Listed | None:
        return self.rows[self.index] if self.rows else None

    @property
    def query(self) -> Query:
        return Query.parse(self.typed)

    @property
    def has_more(self) -> bool:
        return len(self.rows) >= self._limit

    @property
    def deleted_sessions(self) -> list[Session]:
        return list(filter(None, map(self.session_of, self._deleted)))

    def session_of(self, chat: Listed) -> Session | None:
        """Return a chat's session, if it is open."""
        return next((s for s in self._open_sessions() if s.chat.record.id == chat.id), None)

    async def tidy(self) -> None:
        """Finish what a crash left undone. It is no reason to wait, or to warn."""
        if self._store.file.exists() and not (self._store.read_only or self._store.is_failing):
            with suppress(UserError):
                if await asyncio.to_thread(self._store.ask, history.is_untidy):
                    self._store.erase(partial(_purge, chats=()))
                    self._store.write(history.tidy)

    def begin(self, typed: str) -> None:
        """With --here, a search begins with this project's chats."""
        query = Query.parse(typed)
        if self._runtime.launch.flags.here and "folder" not in query.filters:
            typed = str(query.with_filter("folder", HERE))
        self.search(typed)

    def search(self, typed: str) -> None:
        self.typed, self.index, self._limit = typed, 0, history.PAGE_SIZE
        self.reload()

    def set_filter(self, name: str, value: str | None) -> None:
        """It is written in the search field, which shows how to type others."""
        self.search(str(self.query.with_filter(name, value)))

    def reload(self) -> None:
        self.problem = None
        try:
            scope = self.query.scope(str(project_root()))
        except UserError as error:
            self.rows, self.problem = [], str(error)
        else:
            find = partial(history.find, words=self.query.words, scope=scope, limit=self._limit)
            self.rows = self._store.ask(partial(find, with_headless=self.with_headless))
        self._highlight(self.index)

    def move(self, rows: int) -> None:
        if self.index + rows >= len(self.rows) - 1 and self.has_more:
            self._limit *= 2
            self.reload()
        self._highlight(self.index + rows)

    def _highlight(self, index: int) -> None:
        self.index = max(0, min(index, len(self.rows) - 1))
        self.turn_count, self.preview = 0, []
        self.cancel_read_ahead()
        if chat := self.highlighted:
            ask = partial(history.preview, chat=chat, turns=_PREVIEWED_TURNS)
            self.turn_count, self.preview = self._store.ask(ask)
            if self.turn_count >= _MANY_TURNS and not self.session_of(chat):
                self._read_ahead(chat)

    def _read_ahead(self, chat: Listed) -> None:
        """Read a long chat while the highlight rests on it, so that it opens at once."""
        self._reader = loading.ChatReader(chat.id)
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(_REST_SECONDS, self._store.read_ahead, self._reader)

    def cancel_read_ahead(self) -> None:
        """Drop the chat that was read ahead."""
        if self._timer:
            self._timer.cancel()
        self._reader = self._timer = None

    def load(self, chat: Listed) -> StoredChat:
        """Return the highlighted chat, whole."""
        return self._store.ask(self._reader or loading.ChatReader(chat.id))

    def rename(self, chat: Listed, title: str) -> None:
        if title := title_from(without_keys(title, self._runtime.providers.secrets)):
            if session := self.session_of(chat):
                session.chat.rename(title)
            else:
                self._store.ask(partial(saving.rename, chat=chat.id, title=title), writes=True)
            self.reload()

    def delete(self, chat: Listed) -> None:
        if (session := self.session_of(chat)) and not self._store.read_only:
            session.stop(hold_queue=True)  # A new turn would bring it back.
        self._store.ask(partial(history.set_deleted, chat=chat.id, deleted=True), writes=True)
        self._deleted.append(chat)
        self.reload()

    def undo(self) -> Listed:
        if not self._deleted:
            raise UserError("Nothing has been deleted.")
        chat = self._deleted[-1]
        self._store.ask(partial(history.set_deleted, chat=chat.id, deleted=False), writes=True)
        self._deleted.pop()
        self.reload()
        ids = [row.id for row in self.rows]
        self._highlight(ids.index(chat.id) if chat.id in ids else self.index)
        return chat

    def purge(self) -> None:
        """The app is closing, so what was deleted can no longer be brought back."""
        self.cancel_read_ahead()
        if chats := [chat.id for chat in self._deleted]:
            self._store.erase(partial(_purge, chats=chats))


def _purge(database: "Connection", chats: Collection[str]) -> list[str]:
    if gone := history.purge(database, chats):
        from zeph_tui.project.checkpoints.database import forget

        forget(gone)
    return gone

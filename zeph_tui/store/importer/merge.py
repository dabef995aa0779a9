"""Putting imported chats into the history, where they replace nothing."""

import pickle
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from sqlite3 import Connection
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.store import loading
from zeph_tui.store.export import exported
from zeph_tui.store.records import StoredChat, new_id, title_from
from zeph_tui.store.redaction import without_keys
from zeph_tui.store.saving import number_of, save_chat, save_chat_row, save_turn

_BATCH_BYTES = 1_000_000  # One transaction, which other windows wait for.


class Added(NamedTuple):
    chat: str
    turns: int
    is_new: bool


def add_chat(database: Connection, chat: StoredChat, keys: Collection[str]) -> Added:
    """Store a chat of this app, under a new id if a different one has its own."""
    record = chat.record
    if row := database.execute("SELECT deleted FROM chats WHERE id = ?", [record.id]).fetchone():
        here = None if row[0] else loading.by_id(database, record.id)
        if here and exported(here, "json", keys) == exported(chat, "json", keys):
            return Added(record.id, 0, is_new=False)
        record = replace(record, id=new_id())
    save_chat(database, StoredChat(record, chat.turns), keys)
    return Added(record.id, len(chat.turns), is_new=True)


def merge_chats(
    database: Connection, chats: list[StoredChat], keys: Collection[str]
) -> list[Added]:
    """Store what is new in some chats of another app. They come newest first."""
    # A search reads from the highest number down, so old turns go below all that are here.
    (lowest,) = database.execute("SELECT min(coalesce(min(n), 0), 0) FROM turns").fetchone()
    numbers = count(lowest - sum(len(chat.turns) for chat in chats))
    added = []
    for chat in reversed(chats):
        if (number := number_of(database, chat.record.id)) is None:
            record = replace(chat.record, title=title_from(without_keys(chat.record.title, keys)))
            number = save_chat_row(database, StoredChat(record, chat.turns), keys)
            for turn in chat.turns:
                save_turn(database, number, turn, keys, new_number=next(numbers))
            added.append(Added(chat.record.id, len(chat.turns), is_new=True))
        else:
            added.append(_extend(database, number, chat, keys))
    return added


def _extend(database: Connection, number: int, chat: StoredChat, keys: Collection[str]) -> Added:
    """The chat keeps its title and settings, and its place if it has gone on here since."""
    known = {id for (id,) in database.execute("SELECT id FROM turns WHERE chat = ?", [number])}
    new = [turn for turn in chat.turns if turn.id not in known]
    for turn in new:
        save_turn(database, number, turn, keys)
    if new:
        database.execute(
            "UPDATE chats SET head = ?1, updated = ?2, deleted = NULL"
            " WHERE n = ?3 AND updated <= ?2",
            [chat.record.head, chat.record.updated, number],
        )
    return Added(chat.record.id, len(new), is_new=False)


class Spool:
    """Chats that wait in a temporary file, so that none is stored until all have been read."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: list[tuple[str, int]] = []

    def __len__(self) -> int:
        return len(self._places)

    def fill(self, chats: Iterable[StoredChat]) -> None:
        try:
            for chat in chats:
                self._places.append((chat.record.updated, self._file.tell()))
                pickle.dump(chat, self._file)
            self._file.flush()
        except OSError as error:
            raise UserError(
                f"Cannot write to {tempfile.gettempdir()}: {error.strerror}. "
                "Make room there, or set TMPDIR."
            ) from None

    def batches(self) -> Iterator[list[StoredChat]]:
        """Yield the chats, newest first."""
        batch, size = [], 0
        for _, start in sorted(self._places, reverse=True):
            self._file.seek(start)
            batch.append(pickle.load(self._file))
            if (size := size + self._file.tell() - start) >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()

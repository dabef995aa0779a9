"""Writing chats and turns. Every write can be repeated, so a failed one is simply done again."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from zeph_tui.store import rows
from zeph_tui.store.records import (
    UNSCORED,
    ChatRecord,
    EntryRecord,
    StoredChat,
    TurnRecord,
)
from zeph_tui.store.redaction import record_without_keys
from zeph_tui.store.words import for_index, texts_to_find

if TYPE_CHECKING:
    from sqlite3 import Connection


class ChatWriter:
    """One open chat, on the store's thread. It keeps every turn, in case the file is replaced."""

    def __init__(self, saved: Iterable[TurnRecord] = ()) -> None:
        self._turns = {turn.id: turn for turn in saved}
        self._written = dict(self._turns)
        self._unsaved: dict[str, None] = {}
        self._has_forked = False

    def note(self, turns: Iterable[TurnRecord]) -> None:
        for turn in turns:
            self._turns[turn.id] = turn
            self._unsaved[turn.id] = None

    def write(self, database: "Connection", chat: ChatRecord, keys: Collection[str]) -> None:
        number = number_of(database, chat.id)
        if number is None and self._written and not self._unsaved:
            return  # Another window may have deleted it, and only a turn brings it back.
        turns = [self._turns[id] for id in (self._turns if number is None else self._unsaved)]
        for turn in turns:
            if number is not None and turn.id not in self._written:
                find = "SELECT id FROM turns WHERE chat = ? AND parent IS ?"
                beside = {id for (id,) in database.execute(find, [number, turn.parent])}
                self._has_forked |= not beside <= self._turns.keys()
        number = save_chat_row(database, StoredChat(chat, turns), keys)
        for turn in turns:
            save_turn(database, number, turn, keys, written=self._written.get(turn.id))

    def pop_fork(self) -> bool:
        """Tell, once, whether a new turn went beside one that another process wrote."""
        has_forked, self._has_forked = self._has_forked, False
        return has_forked

    def committed(self) -> None:
        self._written |= {id: self._turns[id] for id in self._unsaved}
        self._unsaved.clear()


def number_of(database: "Connection", chat: str) -> int | None:
    row = database.execute("SELECT n FROM chats WHERE id = ?", [chat]).fetchone()
    return row[0] if row else None


def save_chat(database: "Connection", chat: StoredChat, keys: Collection[str]) -> None:
    number = save_chat_row(database, chat, keys)
    for turn in chat.turns:
        save_turn(database, number, turn, keys)


def save_chat_row(database: "Connection", chat: StoredChat, keys: Collection[str]) -> int:
    """Save a chat without its turns, and return its number."""
    record = record_without_keys(chat.record, keys)
    number = number_of(database, record.id)
    values = rows.chat_row(record)
    # Only a new turn makes a chat the latest, or brings a deleted one back.
    grows = number is None or any(_find_turn(database, number, t.id) is None for t in chat.turns)
    if grows or not record.head:
        values |= {"updated": record.updated, "deleted": None}
    if grows and not record.headless:
        values["headless"] = False
    if number is None:
        # A chat with no turn is kept only so that -c finds its effort, and one is enough.
        database.execute("DELETE FROM chats WHERE head IS NULL")
        number = _insert(database, "chats", values | rows.new_chat_row(record) | {"title": ""})
    else:
        _update(database, "chats", number, values)
    # A title that is there is left alone, since another window may have changed it.
    title, folder = database.execute(
        "SELECT title, folder FROM chats WHERE n = ?", [number]
    ).fetchone()
    if record.title and not title:
        rename(database, record.id, record.title)
    if record.folder and not folder:
        _update(database, "chats", number, {"folder": record.folder, "subfolder": record.subfolder})
    return number


def rename(database: "Connection", chat: str, title: str) -> None:
    if (number := number_of(database, chat)) is not None:
        _update(database, "chats", number, {"title": title})
        _index(database, "title_words", number, [title])


def save_turn(
    database: "Connection",
    chat: int,
    turn: TurnRecord,
    keys: Collection[str],
    *,
    written: TurnRecord | None = None,
    new_number: int | None = None,
) -> None:
    """Entries that are as in `written`, the turn's last save, are not touched."""
    is_plain = rows.is_plain(turn)
    # The text of many steps is put together once, at the end.
    has_reply = is_plain or bool(turn.stop)
    clean = record_without_keys(turn if has_reply else replace(turn, entries=()), keys)
    values = rows.turn_row(clean) | rows.reply_row(clean)
    number = _find_turn(database, chat, turn.id)
    is_new = number is None
    if number is None:
        number = _insert(database, "turns", values | {"chat": chat, "n": new_number})
    else:
        del values["id"], values["parent"]  # Setting an indexed column rewrites its index.
        _update(database, "turns", number, values)

    kept = written.entries if written and not is_new and rows.is_plain(written) == is_plain else ()
    for position, entry in enumerate(turn.entries):
        if position >= len(kept) or (entry is not kept[position] and entry != kept[position]):
            entry = clean.entries[position] if has_reply else record_without_keys(entry, keys)
            _save_entry(database, number, position, entry, with_parts=not is_plain)
    if not is_new:
        surplus = "DELETE FROM entries WHERE turn = ? AND position >= ?"
        database.execute(surplus, [number, len(turn.entries)])
    _save_attachments(database, number, clean)
    _save_figures(database, number, clean)
    if turn.stop or is_new:  # Not twice a second: indexing costs far more than saving.
        _index(database, "turn_words", number, texts_to_find(clean))


def index_unfinished(database: "Connection", number: int, turn: TurnRecord) -> None:
    """Do for a turn that a crash cut short what its last save would have done."""
    _update(database, "turns", number, rows.reply_row(turn))
    _index(database, "turn_words", number, texts_to_find(turn))


def _find_turn(database: "Connection", chat: int, turn: str) -> int | None:
    row = database.execute("SELECT n FROM turns WHERE chat = ? AND id = ?", [chat, turn]).fetchone()
    return row[0] if row else None


def _save_entry(
    database: "Connection", turn: int, position: int, entry: EntryRecord, *, with_parts: bool
) -> None:
    def keep_file(data: bytes) -> str:
        digest = _save_file(database, data)
        database.execute("INSERT OR IGNORE INTO result_files VALUES (?, ?)", [turn, digest])
        return digest

    values = rows.entry_row(entry, keep_file, with_parts=with_parts)
    _insert(database, "entries", values | {"turn": turn, "position": position}, replaces=True)


def _save_attachments(database: "Connection", number: int, turn: TurnRecord) -> None:
    if not turn.attachments:
        return
    # Answers to clarifying questions can bring more.
    (saved,) = database.execute(
        "SELECT count(*) FROM attachments WHERE turn = ?", [number]
    ).fetchone()
    for position, file in enumerate(turn.attachments[saved:], saved):
        row = [number, position, file.name, file.media_type, _save_file(database, file.data)]
        database.execute("INSERT INTO attachments VALUES (?, ?, ?, ?, ?)", row)


def _save_file(database: "Connection", data: bytes) -> str:
    import hashlib

    digest = hashlib.sha256(data).hexdigest()
    database.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", [digest, data])
    return digest


def _save_figures(database: "Connection", number: int, turn: TurnRecord) -> None:
    if turn.triage != UNSCORED or turn.stop:
        _insert(database, "trajectory", rows.trajectory_row(turn) | {"turn": number}, replaces=True)
    receipt = rows.receipt_row(turn) | {"turn": number, "at": turn.created}
    _insert(database, "receipts", receipt, replaces=True)
    database.execute("DELETE FROM answers WHERE turn = ?", [number])
    database.execute("INSERT INTO answers SELECT * FROM answered_turns WHERE turn = ?", [number])


# The names of tables and columns come from this module and from `rows`; values are always bound.


def _index(database: "Connection", table: str, number: int, texts: Iterable[str]) -> None:
    statement = f"INSERT OR REPLACE INTO {table} (rowid, words) VALUES (?, ?)"
    database.execute(statement, [number, for_index(*texts)])


def _insert(
    database: "Connection", table: str, values: Mapping[str, object], *, replaces: bool = False
) -> int:
    verb = "INSERT OR REPLACE" if replaces else "INSERT"
    marks = ", ".join("?" * len(values))
    statement = f"{verb} INTO {table} ({', '.join(values)}) VALUES ({marks})"
    return database.execute(statement, list(values.values())).lastrowid or 0


def _update(database: "Connection", table: str, number: int, values: Mapping[str, object]) -> None:
    changes = ", ".join([f"{name} = ?" for name in values])
    database.execute(f"UPDATE {table} SET {changes} WHERE n = ?", [*values.values(), number])

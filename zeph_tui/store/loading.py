"""Reading one chat back."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment
from zeph_tui.base.text import encodable
from zeph_tui.store import rows
from zeph_tui.store.records import StoredChat, TurnRecord

if TYPE_CHECKING:
    from sqlite3 import Connection


def latest(
    database: "Connection", *, with_headless: bool, folder: str | None = None
) -> StoredChat | None:
    """Return the chat that was last written in. One with no turn counts only if it is alone."""
    here = "AND folder = :folder" if folder else ""
    for having in ("IS NOT NULL", "IS NULL"):
        row = database.execute(
            f"SELECT * FROM chats WHERE deleted IS NULL AND head {having}"
            f" AND headless <= :headless {here} ORDER BY updated DESC LIMIT 1",
            {"headless": with_headless, "folder": encodable(folder or "")},
        ).fetchone()
        if row:
            return _chat(database, dict(row))
    return None


def by_id(database: "Connection", typed: str) -> StoredChat:
    """Return the chat whose id this is, or starts with this."""
    start = encodable(typed.strip().lower())
    found = database.execute(
        "SELECT * FROM chats WHERE id >= ?1 AND id < ?1 || '~' AND deleted IS NULL"
        " ORDER BY id LIMIT 2",
        [start],
    ).fetchall()
    if not (start and found):
        raise UserError(f"No chat has the id {typed[:40]!r}. zeph-tui --resume lists them.")
    if found[1:] and found[0]["id"] != start:
        raise UserError(
            f"More than one chat has an id that starts with {start!r}. Give more of it."
        )
    return _chat(database, dict(found[0]))


class ChatReader:
    """Reads one chat, and reads it again only if something has been written since."""

    def __init__(self, chat: str) -> None:
        self._chat = chat
        self._last: tuple[object, StoredChat] | None = None

    def __call__(self, database: "Connection") -> StoredChat:
        (by_others,) = database.execute("PRAGMA data_version").fetchone()
        version = database, database.total_changes, by_others
        if self._last is None or self._last[0] != version:
            self._last = version, by_id(database, self._chat)
        return self._last[1]


def turn_by_number(database: "Connection", number: int) -> TurnRecord:
    return _turns(database, "n", number)[0]


def _chat(database: "Connection", row: rows.Row) -> StoredChat:
    return StoredChat(rows.chat_from(row), _turns(database, "chat", row["n"]))


def _turns(database: "Connection", column: str, number: int) -> list[TurnRecord]:
    """Return the turns that have a number in a column."""
    theirs = f"turn IN (SELECT n FROM turns WHERE {column} = ?)"
    attachments = defaultdict(list)
    for turn, *file in database.execute(
        "SELECT turn, name, media_type, data FROM attachments JOIN files USING (sha256)"
        f" WHERE {theirs} ORDER BY turn, position",
        [number],
    ):
        attachments[turn].append(Attachment(*file))
    returned = f"SELECT sha256, data FROM result_files JOIN files USING (sha256) WHERE {theirs}"
    files = dict(database.execute(returned, [number]))
    entries = defaultdict(list)
    ordered = f"SELECT * FROM entries WHERE {theirs} ORDER BY turn, position"
    for entry in _select(database, ordered, number):
        entries[entry["turn"]].append(entry)
    turns = _select(
        database,
        "SELECT * FROM turns LEFT JOIN trajectory ON trajectory.turn = n"
        " LEFT JOIN receipts ON receipts.turn = n"
        f" WHERE n IN (SELECT n FROM turns WHERE {column} = ?) ORDER BY n",
        number,
    )
    return [
        rows.turn_from(
            turn,
            tuple([rows.entry_from(entry, turn, files) for entry in entries[turn["n"]]]),
            tuple(attachments[turn["n"]]),
        )
        for turn in turns
    ]


def _select(database: "Connection", statement: str, number: int) -> Iterator[rows.Row]:
    """Yield dicts, where a column is found much sooner than in a `sqlite3.Row`."""
    cursor = database.execute(statement, [number])
    cursor.row_factory = None
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, values, strict=True)) for values in cursor)

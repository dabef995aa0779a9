"""The history: listing, searching, previewing and deleting chats."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from zeph_tui.store.records import Listed, stamp
from zeph_tui.store.saving import index_words
from zeph_tui.store.words import query_for

if TYPE_CHECKING:
    from sqlite3 import Connection

MOST_FOUND = 200
_COLUMNS = "chats.id, title, updated, chats.model, headless"
_SHOWN = "deleted IS NULL AND head IS NOT NULL AND headless <= :headless"
# A window that crashed could not purge what it had deleted.
_UNDO_AT_MOST = timedelta(days=1)


def recent(database: "Connection", *, with_headless: bool, limit: int) -> list[Listed]:
    rows = database.execute(
        f"SELECT {_COLUMNS} FROM chats WHERE {_SHOWN} ORDER BY updated DESC LIMIT :limit",
        {"headless": with_headless, "limit": limit},
    )
    return [Listed(*row) for row in rows]


def search(database: "Connection", typed: str, *, with_headless: bool) -> list[Listed]:
    """Return the chats whose id, title or one turn matches, newest first."""
    values = {"headless": with_headless, "query": query_for(typed), "typed": typed.strip()}
    found: dict[str, Listed] = {}
    if values["query"]:
        # The index is read from its newest end, and only until there are enough chats.
        for row in database.execute(
            f"SELECT {_COLUMNS}, turns.n FROM turn_words"
            " CROSS JOIN turns ON turns.n = turn_words.rowid"
            f" CROSS JOIN chats ON chats.n = chat WHERE turn_words MATCH :query AND {_SHOWN}"
            " ORDER BY turn_words.rowid DESC",
            values,
        ):
            found.setdefault(row[0], Listed(*row))
            if len(found) == MOST_FOUND:
                break
        titled = "n IN (SELECT rowid FROM title_words(:query) ORDER BY rowid DESC LIMIT 1000)"
    else:
        titled = "instr(title, :typed)"  # Symbols and emoji are not words, so have no index.
    for condition in (titled, "id = :typed"):
        statement = f"SELECT {_COLUMNS} FROM chats WHERE {condition} AND {_SHOWN}"
        for row in database.execute(statement, values):
            found.setdefault(row[0], Listed(*row))
    return sorted(found.values(), key=lambda chat: chat.updated, reverse=True)[:MOST_FOUND]


def preview(database: "Connection", chat: Listed, turns: int) -> tuple[int, list[tuple[str, str]]]:
    """Return a chat's number of turns, and the prompt and answer of its first or matching ones."""
    within = "chat = (SELECT n FROM chats WHERE id = ?1)"
    (count,) = database.execute(f"SELECT count(*) FROM turns WHERE {within}", [chat.id]).fetchone()
    rows = database.execute(
        "SELECT prompt, text FROM turns WHERE n IN"
        f" (SELECT n FROM turns WHERE {within} AND n >= ?2 ORDER BY n LIMIT ?3) ORDER BY n",
        [chat.id, chat.match or 0, turns],
    )
    return count, [(prompt, text) for prompt, text in rows]


def set_deleted(database: "Connection", chat: str, *, deleted: bool) -> None:
    database.execute(
        "UPDATE chats SET deleted = ? WHERE id = ?", [stamp() if deleted else None, chat]
    )


def purge(database: "Connection", chats: Collection[str] = ()) -> None:
    """Remove for good these deleted chats, and any that were deleted long ago."""
    long_ago = stamp(datetime.now(UTC) - _UNDO_AT_MOST)
    gone = database.execute("DELETE FROM chats WHERE deleted < ?", [long_ago]).rowcount
    for chat in chats:
        gone += database.execute("DELETE FROM chats WHERE id = ? AND deleted > ''", [chat]).rowcount
    if gone:
        database.execute("DELETE FROM files WHERE sha256 NOT IN (SELECT sha256 FROM attachments)")


def index_unfinished(database: "Connection") -> None:
    """A reply is indexed when it ends, which one that was cut short by a crash never did."""
    unfinished = "SELECT n, prompt, text FROM turns WHERE stop IS NULL ORDER BY n DESC LIMIT 50"
    for number, prompt, text in database.execute(unfinished).fetchall():
        index_words(database, "turn_words", number, prompt, text)

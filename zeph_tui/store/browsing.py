"""The history: listing, searching, previewing and deleting chats."""

import json
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from zeph_tui.base.text import encodable
from zeph_tui.store.loading import turn_by_number
from zeph_tui.store.records import Listed, stamp
from zeph_tui.store.saving import index_unfinished
from zeph_tui.store.words import query_for

if TYPE_CHECKING:
    from sqlite3 import Connection

A_PAGE = 200
_FEW_TURNS = 5000
_COLUMNS = "chats.id, title, updated, chats.model, headless, folder"
# A window that crashed could not purge what it had deleted.
_UNDO_AT_MOST = timedelta(days=1)


class Scope(NamedTuple):
    """Which chats to look among. None is no limit."""

    folder: str | None = None
    path: str | None = None  # A part of the path of the chat's folder, in any case.
    model: str | None = None  # A part of the id of the chat's model, in any case.
    since: datetime | None = None  # When it was last written in.
    before: datetime | None = None


EVERYWHERE = Scope()


def _within(scope: Scope, with_headless: bool) -> tuple[str, dict[str, object]]:
    """Return a condition on chats, and its values."""
    conditions = ["deleted IS NULL AND head IS NOT NULL AND headless <= :headless"]
    values: dict[str, object] = {"headless": with_headless}
    if scope.folder:
        conditions.append("folder = :folder")
        values["folder"] = encodable(scope.folder)
    if scope.path:
        conditions.append("instr(lower(folder), lower(:path))")
        values["path"] = encodable(scope.path)
    if scope.model:
        conditions.append("instr(lower(chats.model), lower(:model))")
        values["model"] = encodable(scope.model)
    if scope.since:
        conditions.append("updated >= :since")
        values["since"] = stamp(scope.since)
    if scope.before:
        conditions.append("updated < :before")
        values["before"] = stamp(scope.before)
    return " AND ".join(conditions), values


def find(
    database: "Connection", words: str, *, with_headless: bool, limit: int, scope: Scope
) -> list[Listed]:
    """Return the chats that have some words, or with none the latest."""
    if words.strip():
        return search(database, words, with_headless=with_headless, scope=scope, limit=limit)
    return recent(database, with_headless=with_headless, scope=scope, limit=limit)


def recent(
    database: "Connection", *, with_headless: bool, limit: int, scope: Scope = EVERYWHERE
) -> list[Listed]:
    shown, values = _within(scope, with_headless)
    rows = database.execute(
        f"SELECT {_COLUMNS} FROM chats WHERE {shown} ORDER BY updated DESC LIMIT :limit",
        values | {"limit": limit},
    )
    return [Listed(*row) for row in rows]


def search(
    database: "Connection",
    typed: str,
    *,
    with_headless: bool,
    scope: Scope = EVERYWHERE,
    limit: int = A_PAGE,
) -> list[Listed]:
    """Return the chats whose id, title or text matches, newest first."""
    typed = encodable(typed)
    shown, values = _within(scope, with_headless)
    values |= {"query": query_for(typed), "typed": typed.strip()}
    found: dict[str, Listed] = {}
    if values["query"]:
        # The index is read from its newest end, and only until there are enough chats.
        for row in database.execute(
            f"SELECT {_COLUMNS}, turns.n FROM turn_words"
            " CROSS JOIN turns ON turns.n = turn_words.rowid"
            f" CROSS JOIN chats ON chats.n = chat WHERE turn_words MATCH :query AND {shown}"
            " ORDER BY turn_words.rowid DESC",
            values,
        ):
            found.setdefault(row[0], Listed(*row))
            if len(found) == limit:
                break
        if len(found) < limit and typed.split()[1:]:
            values["chats"] = json.dumps(_with_each_word(database, typed))
            spread = "n IN (SELECT value FROM json_each(:chats))"
            for row in database.execute(
                f"SELECT {_COLUMNS} FROM chats WHERE {spread} AND {shown}", values
            ):
                found.setdefault(row[0], Listed(*row))
        titled = "n IN (SELECT rowid FROM title_words(:query))"
    else:
        titled = "instr(title, :typed)"  # Symbols and emoji are not words, so have no index.
    for condition in (titled, "id = :typed"):
        statement = f"SELECT {_COLUMNS} FROM chats WHERE {condition} AND {shown}"
        for row in database.execute(f"{statement} ORDER BY updated DESC LIMIT {limit}", values):
            found.setdefault(row[0], Listed(*row))
    return sorted(found.values(), key=lambda chat: chat.updated, reverse=True)[:limit]


def _with_each_word(database: "Connection", typed: str) -> list[int]:
    """Return the chats that have the words in different turns, unless one is too common to try."""
    queries = list(filter(None, map(query_for, typed.split()[:8])))
    count = f"SELECT count(*) FROM (SELECT 1 FROM turn_words(?) LIMIT {_FEW_TURNS // 2})"
    if not queries or any(
        database.execute(count, [q]).fetchone()[0] >= _FEW_TURNS // 2
        for q in sorted(queries, key=len)
    ):
        return []
    chats = "SELECT chat FROM turn_words(?) CROSS JOIN turns ON n = turn_words.rowid"
    return list(
        set.intersection(*({row[0] for row in database.execute(chats, [q])} for q in queries))
    )


def preview(database: "Connection", chat: Listed, turns: int) -> tuple[int, list[tuple[str, str]]]:
    """Return a chat's number of turns, and the prompt and answer of its first or matching ones."""
    within = "chat = (SELECT n FROM chats WHERE id = ?1)"
    (count,) = database.execute(f"SELECT count(*) FROM turns WHERE {within}", [chat.id]).fetchone()
    rows = database.execute(
        f"SELECT prompt, text FROM turns WHERE n IN (SELECT n FROM turns WHERE {within}"
        " AND n >= coalesce(?2, n) ORDER BY n LIMIT ?3) ORDER BY n",
        [chat.id, chat.match, turns],
    )
    return count, [(prompt, text) for prompt, text in rows]


def set_deleted(database: "Connection", chat: str, *, deleted: bool) -> None:
    database.execute(
        "UPDATE chats SET deleted = ? WHERE id = ?", [stamp() if deleted else None, chat]
    )


def purge(database: "Connection", chats: Collection[str] = ()) -> list[str]:
    """Remove for good these deleted chats, and any that were deleted long ago. Return their ids."""
    doomed = "deleted < ? OR (deleted > '' AND id IN (SELECT value FROM json_each(?)))"
    values = [stamp(datetime.now(UTC) - _UNDO_AT_MOST), json.dumps(list(chats))]
    gone = [id for (id,) in database.execute(f"SELECT id FROM chats WHERE {doomed}", values)]
    database.execute(f"DELETE FROM chats WHERE {doomed}", values)
    if gone:
        database.execute(
            "DELETE FROM files WHERE sha256 NOT IN"
            " (SELECT sha256 FROM attachments UNION SELECT sha256 FROM result_files)"
        )
        # Words leave the index when it is merged, which on a large one takes too long to force.
        if database.execute("SELECT count(*) FROM turns").fetchone()[0] < _FEW_TURNS:
            for table in ("turn_words", "title_words"):
                database.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    return gone


def is_untidy(database: "Connection") -> bool:
    return bool(
        database.execute(
            "SELECT 1 FROM turns WHERE stop IS NULL UNION ALL"
            " SELECT 1 FROM chats WHERE deleted IS NOT NULL LIMIT 1"
        ).fetchone()
    )


def tidy(database: "Connection") -> None:
    """Index the replies that a crash cut short before they ended."""
    unfinished = "SELECT n FROM turns WHERE stop IS NULL ORDER BY n DESC LIMIT 50"
    for (number,) in database.execute(unfinished).fetchall():
        index_unfinished(database, number, turn_by_number(database, number))

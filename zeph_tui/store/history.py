"""The history: listing, searching, previewing and deleting chats, and recalling what was used."""

import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import field, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING, NamedTuple, Self

from zeph_tui.base.errors import UserError
from zeph_tui.base.frozen import frozen
from zeph_tui.base.text import compiled_late, encodable, one_line
from zeph_tui.store.loading import turn_by_number
from zeph_tui.store.records import Listed, stamp
from zeph_tui.store.saving import index_unfinished
from zeph_tui.store.words import query_for

if TYPE_CHECKING:
    from sqlite3 import Connection

PAGE_SIZE = 200
_FEW_TURNS = 5000
_COLUMNS = "chats.id, title, updated, chats.model, headless, folder"
# A window that crashed could not purge what it had deleted.
_MAX_UNDO_TIME = timedelta(days=1)
_MAX_RECALLED_TURNS = 5000  # It bounds the time that a keystroke can cost.
_MAX_RECENT_MODELS = 10
_MAX_PROMPT_CHARS = 100_000
HERE = "here"
_FILTER = compiled_late(r'(?i)(?<!\S)(folder|model|since|before):(?:"([^"]*)"?|(\S*))')
_DAYS_AGO = {"today": 0, "yesterday": 1}
_DAYS_IN = {"d": 1, "w": 7}


class Scope(NamedTuple):
    """Which chats to look among. None is no limit."""

    folder: str | None = None
    path: str | None = None  # A part of the path of the chat's folder, in any case.
    model: str | None = None  # A part of the id of the chat's model, in any case.
    since: datetime | None = None  # When it was last written in.
    before: datetime | None = None


EVERYWHERE = Scope()
_CONDITIONS = {
    "folder": "folder = :folder",
    "path": "instr(lower(folder), lower(:path))",
    "model": "instr(lower(chats.model), lower(:model))",
    "since": "updated >= :since",
    "before": "updated < :before",
}


@frozen
class Query:
    """A search as it is typed: words to find, and filters such as `model:opus`."""

    words: str = ""
    filters: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, typed: str) -> Self:
        found = ((name.lower(), quoted or bare) for name, quoted, bare in _FILTER.findall(typed))
        return cls(_FILTER.sub("", typed).strip(), {name: value for name, value in found if value})

    def __str__(self) -> str:
        """The words come last, so that typing goes on with them."""
        filters = (
            f'{name}:"{value}" ' if " " in value else f"{name}:{value} "
            for name, value in self.filters.items()
        )
        return "".join([*filters, self.words])

    def with_filter(self, name: str, value: str | None) -> Self:
        """Set a filter, or with None take it out."""
        filters = {**self.filters, name: value}
        return replace(self, filters={key: each for key, each in filters.items() if each})

    def scope(self, project: str) -> Scope:
        """`project` is the folder that `folder:here` stands for."""
        folder, since, before = map(self.filters.get, ("folder", "since", "before"))
        scope = Scope(
            model=self.filters.get("model"),
            since=_start_of(since) if since else None,
            before=_start_of(before) if before else None,
        )
        if folder is None:
            return scope
        if folder.lower() in (HERE, "."):
            return scope._replace(folder=project)
        return scope._replace(path=os.path.normpath(os.path.expanduser(folder)))  # noqa: PTH111


def _start_of(day: str) -> datetime:
    """Return the local midnight that begins a day, a month or a year."""
    days_ago = _DAYS_AGO.get(day.lower())
    if span := re.fullmatch(r"([0-9]{1,3})([dw])", day.lower()):
        days_ago = int(span[1]) * _DAYS_IN[span[2]]
    if days_ago is not None:
        return datetime.combine(date.today() - timedelta(days_ago), time()).astimezone()
    with suppress(ValueError, OverflowError, OSError):
        form = "-".join(["%Y", "%m", "%d"][: day.count("-") + 1])
        return datetime.strptime(day, form).astimezone()
    raise UserError(f"{one_line(day, 12)} is no date. Write 2026-03-01, 2026-03, today, 3d or 2w.")


def _scope_condition(scope: Scope, with_headless: bool) -> tuple[str, dict[str, object]]:
    """Return a condition on chats, and its values."""
    values = {
        name: stamp(value) if isinstance(value, datetime) else encodable(value)
        for name, value in scope._asdict().items()
        if value
    }
    shown = "deleted IS NULL AND head IS NOT NULL AND headless <= :headless"
    conditions = [shown, *(_CONDITIONS[name] for name in values)]
    return " AND ".join(conditions), {**values, "headless": with_headless}


def find(
    database: "Connection", words: str, *, with_headless: bool, limit: int, scope: Scope
) -> list[Listed]:
    """Return the chats that have some words, or with none the latest."""
    if words.strip():
        return search(database, words, with_headless=with_headless, scope=scope, limit=limit)
    shown, values = _scope_condition(scope, with_headless)
    latest = f"SELECT {_COLUMNS} FROM chats WHERE {shown} ORDER BY updated DESC LIMIT :limit"
    return [Listed(*row) for row in database.execute(latest, values | {"limit": limit})]


def search(
    database: "Connection",
    typed: str,
    *,
    with_headless: bool,
    scope: Scope = EVERYWHERE,
    limit: int = PAGE_SIZE,
) -> list[Listed]:
    """Return the chats whose id, title or text matches, newest first."""
    typed = encodable(typed)
    shown, values = _scope_condition(scope, with_headless)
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
    condition = "deleted < ? OR (deleted > '' AND id IN (SELECT value FROM json_each(?)))"
    values = [stamp(datetime.now(UTC) - _MAX_UNDO_TIME), json.dumps(list(chats))]
    gone = [id for (id,) in database.execute(f"SELECT id FROM chats WHERE {condition}", values)]
    database.execute(f"DELETE FROM chats WHERE {condition}", values)
    if gone:
        database.execute(
            "DELETE FROM files WHERE sha256 NOT IN"
            " (SELECT sha256 FROM attachments UNION SELECT sha256 FROM result_files)"
        )
        database.execute(
            "DELETE FROM drafts WHERE CASE WHEN json_valid(content)"
            " THEN json_extract(content, '$.chat') END IN (SELECT value FROM json_each(?))",
            [json.dumps(gone)],
        )
        for table in ("turn_words", "title_words"):  # Words leave an index only when it is merged.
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


def recent_models(database: "Connection") -> list[tuple[str, str]]:
    """Return the provider and id of the models that answered last, the latest first."""
    rows = database.execute(
        "SELECT provider, model FROM"
        " (SELECT provider, model, created FROM answers ORDER BY created DESC LIMIT ?)"
        " GROUP BY provider, model ORDER BY max(created) DESC LIMIT ?",
        [_MAX_RECALLED_TURNS, _MAX_RECENT_MODELS],
    )
    return [(provider, model) for provider, model in rows]


def earlier_prompts(database: "Connection", typed: str = "", limit: int = 50) -> list[str]:
    """Return the prompts sent from the app that have every typed word, the latest first."""
    if query := query_for(encodable(typed)):
        turns = "SELECT rowid AS n FROM turn_words(:query) ORDER BY rowid DESC LIMIT :limit"
    else:
        turns = "SELECT n FROM turns ORDER BY n DESC LIMIT :limit"
    rows = database.execute(
        f"SELECT prompt FROM ({turns}) AS latest CROSS JOIN turns ON turns.n = latest.n"
        " CROSS JOIN chats ON chats.n = chat"
        " WHERE kind = 'prompt' AND deleted IS NULL AND NOT headless",
        {"query": query, "limit": _MAX_RECALLED_TURNS},
    )
    words = typed.casefold().split()
    found: dict[str, None] = {}
    for (prompt,) in rows:
        # The index also has the words of the reply.
        folded = prompt[:_MAX_PROMPT_CHARS].casefold()
        if all(word in folded for word in words):
            found[prompt] = None
            if len(found) == limit:
                break
    return list(found)

"""Each project's record: whether a model's first attempt at a job passed the check."""

from pathlib import Path
from typing import TYPE_CHECKING

from zeph_tui.base.text import encodable
from zeph_tui.store.store import Store

if TYPE_CHECKING:
    from sqlite3 import Connection


def add_first_try(
    store: Store, root: Path, model: str, level: str, *, passed: bool, chat: str = ""
) -> None:
    """`level` is a selection's `sent`. The try is purged with its chat, if it has one."""
    row = encodable(str(root)), model, level, passed, chat
    statement = (
        "INSERT INTO first_tries (project, model, level, passed, chat)"
        " VALUES (?, ?, ?, ?, (SELECT n FROM chats WHERE id = ?))"
    )
    if level and not store.read_only:
        store.write(lambda database: database.execute(statement, row))


def first_tries(database: "Connection", root: Path, model: str) -> list[tuple[str, bool]]:
    """Return each one's level and whether it passed, the oldest first."""
    rows = database.execute(
        "SELECT level, passed FROM first_tries WHERE project = ? AND model = ? ORDER BY n",
        [encodable(str(root)), model],
    )
    return [(level, bool(passed)) for level, passed in rows]


def forget_first_tries(database: "Connection") -> None:
    database.execute("DELETE FROM first_tries")

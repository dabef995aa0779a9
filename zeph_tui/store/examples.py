"""What `auto` has learned. An example from a chat is hidden, and then purged, with that chat."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from zeph_tui.store.saving import number_of

if TYPE_CHECKING:
    from sqlite3 import Connection

MAX_EXAMPLES = 10_000
_IN_USE = "FROM examples LEFT JOIN chats ON chats.n = chat WHERE deleted IS NULL"


class ExampleRow(NamedTuple):
    key: str  # A later example with the same key takes its place.
    source: str
    gain: float
    score: float
    size: float
    excerpt: str
    marks: bytes


def save(database: "Connection", rows: Iterable[ExampleRow], chat: str | None = None) -> None:
    """Add examples, and drop the oldest beyond the limit."""
    number = number_of(database, chat) if chat else None
    if chat and number is None:
        return  # With no chat to be deleted with, it could outlive it.
    database.executemany(
        f"INSERT OR REPLACE INTO examples (chat, {', '.join(ExampleRow._fields)})"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ((number, *row) for row in rows),
    )
    database.execute(
        "DELETE FROM examples WHERE n <= (SELECT n FROM examples ORDER BY n DESC LIMIT 1 OFFSET ?)",
        [MAX_EXAMPLES],
    )


def load(database: "Connection") -> list[ExampleRow]:
    rows = database.execute(f"SELECT {', '.join(ExampleRow._fields)} {_IN_USE} ORDER BY examples.n")
    return list(map(ExampleRow._make, rows))


def version(database: "Connection") -> tuple[int, float]:
    """Return figures that change when the examples in use do."""
    count, total = database.execute(f"SELECT count(*), total(examples.n) {_IN_USE}").fetchone()
    return count, total


def forget(database: "Connection", key: str) -> None:
    database.execute("DELETE FROM examples WHERE key = ?", [key])


def forget_all(database: "Connection") -> None:
    database.execute("DELETE FROM examples")

"""What each window's composer holds, so that the next window can take it up."""

import os
from typing import TYPE_CHECKING

from zeph_tui.store.records import stamp

if TYPE_CHECKING:
    from sqlite3 import Connection


def save_draft(database: "Connection", window: str, content: str) -> None:
    database.execute("DELETE FROM drafts WHERE window = ?", [window])
    if content:
        row = [window, os.getpid(), stamp(), content]
        database.execute("INSERT INTO drafts VALUES (?, ?, ?, ?)", row)


def left_behind(database: "Connection") -> tuple[str, str] | None:
    """Return the window and the content of the newest draft whose app has ended."""
    rows = database.execute("SELECT window, content, process FROM drafts ORDER BY updated DESC")
    return next(((row[0], row[1]) for row in rows if not _is_running(row[2])), None)


def _is_running(process: int) -> bool:
    # On Windows, any signal would end the process.
    if os.name != "posix" or process == os.getpid():
        return False
    try:
        os.kill(process, 0)
    except (OSError, OverflowError):
        return False
    return True

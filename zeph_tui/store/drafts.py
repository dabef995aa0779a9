"""What each window's composer holds, so that the next window can take it up.

A window shows that it is open by locking one byte of a file. The lock ends with its process,
however that ends, whereas a process id is given out again.
"""

import os
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from zeph_tui.config.files import PRIVATE
from zeph_tui.store.records import stamp

if TYPE_CHECKING:
    from sqlite3 import Connection


def save_draft(database: "Connection", window: str, content: str) -> None:
    database.execute("DELETE FROM drafts WHERE window = ?", [window])
    if content:
        _is_locked_elsewhere(database, window, acquire=True)
        row = [window, os.getpid(), stamp(), content]
        database.execute("INSERT INTO drafts VALUES (?, ?, ?, ?)", row)


def left_behind(
    database: "Connection", fits: Callable[[str], bool] = bool
) -> tuple[str, str] | None:
    """Return the window and the content of the newest fitting draft whose app has ended."""
    for window, content in database.execute(
        "SELECT window, content FROM drafts ORDER BY updated DESC"
    ).fetchall():
        if fits(content) and not _is_locked_elsewhere(database, window, acquire=False):
            return window, content
    return None


def _is_locked_elsewhere(database: "Connection", window: str, *, acquire: bool) -> bool:
    file = database.execute("PRAGMA database_list").fetchone()["file"]
    if not file:
        return False
    try:
        locks = _opened(Path(file).with_name("drafts.lock"))
    except OSError:
        return False
    try:
        os.lseek(locks, zlib.crc32(window.encode()) >> 1, os.SEEK_SET)
        os.lockf(locks, os.F_TLOCK if acquire else os.F_TEST, 1)
    except OSError as error:  # Any other cause is a file system that has no locks.
        return isinstance(error, BlockingIOError | PermissionError)
    return False


@cache
def _opened(file: Path) -> int:
    """It is never closed, since that would drop every lock that this process has on it."""
    return os.open(file, os.O_RDWR | os.O_CREAT, PRIVATE)

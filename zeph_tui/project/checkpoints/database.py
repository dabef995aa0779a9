"""The checkpoints of one project, in one SQLite file that its chats and processes share."""

import fcntl
import os
import sqlite3
import time
import weakref
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from zeph_tui.config.files import checkpoints_folder
from zeph_tui.project.checkpoints.versions import Change, Version

MAX_STORE_BYTES = 2_000_000_000  # Of all projects together.
_FORMAT = 1
_LOCK_SECONDS = 60  # Another window may be taking a large project's first checkpoint.
_MAX_COMMAND_NANOSECONDS = 24 * 3600 * 10**9  # An older one was killed.

_SCHEMA = """
CREATE TABLE IF NOT EXISTS contents (digest TEXT PRIMARY KEY, zlib BLOB NOT NULL);
-- The project as it was last scanned. `stamp` changes with a file's size and times.
CREATE TABLE IF NOT EXISTS files (
    name BLOB PRIMARY KEY, stamp INTEGER NOT NULL, mode INTEGER NOT NULL, digest TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_digest ON files (digest);
-- `position` orders a chat's turns by when each was last done, undone or redone.
CREATE TABLE IF NOT EXISTS turns (
    n INTEGER PRIMARY KEY AUTOINCREMENT, chat TEXT NOT NULL, id TEXT NOT NULL,
    position INTEGER NOT NULL, is_undone INTEGER NOT NULL, UNIQUE (chat, id)
);
CREATE TABLE IF NOT EXISTS changes (
    n INTEGER PRIMARY KEY, turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    name BLOB NOT NULL, mode_before INTEGER NOT NULL, digest_before TEXT NOT NULL,
    mode_after INTEGER NOT NULL, digest_after TEXT NOT NULL, by_command INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS changes_by_turn ON changes (turn);
CREATE INDEX IF NOT EXISTS changes_by_before ON changes (digest_before);
CREATE INDEX IF NOT EXISTS changes_by_after ON changes (digest_after);
-- What a turn may have done that cannot be taken back.
CREATE TABLE IF NOT EXISTS caveats (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, text TEXT NOT NULL,
    UNIQUE (turn, text)
);
-- The commands whose changes have yet to be scanned for.
CREATE TABLE IF NOT EXISTS commands (
    id TEXT PRIMARY KEY, turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    began INTEGER NOT NULL
);
-- What to tell the model in a prompt that follows the turn `parent`.
CREATE TABLE IF NOT EXISTS news (chat TEXT NOT NULL, parent TEXT NOT NULL, text TEXT NOT NULL);
"""
_UNUSED = """
    NOT EXISTS (SELECT 1 FROM files WHERE digest = contents.digest)
    AND NOT EXISTS (SELECT 1 FROM changes WHERE digest_before = contents.digest)
    AND NOT EXISTS (SELECT 1 FROM changes WHERE digest_after = contents.digest)
"""

Files = dict[str, tuple[int, Version]]  # By name, each with its stamp.


class Database:
    def __init__(self, file: Path | None) -> None:
        """With no file, SQLite uses one that has no name, so nothing outlasts the process."""
        self.file = file
        if file:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not file.exists():  # To close any handle on it would drop this process's locks.
                file.touch(mode=0o600)
        connection = sqlite3.connect(
            file or "", _LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.close = weakref.finalize(self, connection.close)
        self.execute = connection.execute
        self._connection = connection
        self._files: tuple[int, Files] | None = None  # With the data version that they are of.
        try:
            with _locked(file.parent) if file else nullcontext():
                self._set_up()
        except BaseException:
            self.close()
            raise

    def _set_up(self) -> None:
        connection = self._connection
        if (version := self.value("PRAGMA user_version")) > _FORMAT:
            raise sqlite3.NotSupportedError("a later release of zeph-tui wrote it")
        if not version:
            connection.executescript(
                "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
                f"{_SCHEMA} PRAGMA user_version = {_FORMAT}; COMMIT"
            )
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            "PRAGMA journal_size_limit = 8000000"
        )

    def value(self, statement: str, *values: object) -> int:
        row = self.execute(statement, values).fetchone()
        return int(row[0] or 0) if row else 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE")
        try:
            with self._connection:
                yield
        except BaseException:
            self._files = None
            raise

    @property
    def files(self) -> Files:
        version = self.value("PRAGMA data_version")
        if self._files is None or self._files[0] != version:
            rows = self.execute("SELECT name, stamp, mode, digest FROM files")
            self._files = version, {os.fsdecode(n): (s, Version(m, d)) for n, s, m, d in rows}
        return self._files[1]

    def update_files(self, files: Files, gone: Collection[str] = ()) -> None:
        known, many = self.files, self._connection.executemany
        replaced = {known[name][1].digest for name in (*files, *gone) if name in known}
        rows = ((os.fsencode(name), stamp, *version) for name, (stamp, version) in files.items())
        many("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)
        many("DELETE FROM files WHERE name = ?", ([os.fsencode(name)] for name in gone))
        many(f"DELETE FROM contents WHERE digest = ? AND {_UNUSED}", ([d] for d in replaced))
        known |= files
        for name in gone:
            known.pop(name, None)

    def keep(self, version: Version, content: bytes) -> None:
        if not self.value("SELECT 1 FROM contents WHERE digest = ?", version.digest):
            row = version.digest, zlib.compress(content, 1)
            self.execute("INSERT INTO contents VALUES (?, ?)", row)

    def content(self, version: Version) -> bytes:
        if not version.digest:
            return b""
        found = self.execute("SELECT zlib FROM contents WHERE digest = ?", [version.digest])
        if (row := found.fetchone()) is None:
            raise sqlite3.DatabaseError("a file's content is missing from it")
        return zlib.decompress(row[0])

    def turn(self, chat: str, turn: str) -> int:
        """Return a turn's number, adding the turn if it is new."""
        self.execute(
            "INSERT OR IGNORE INTO turns (chat, id, position, is_undone)"
            " SELECT ?, ?, coalesce(max(position), 0) + 1, 0 FROM turns WHERE chat = ?1",
            [chat, turn],
        )
        return self.value("SELECT n FROM turns WHERE chat = ? AND id = ?", chat, turn)

    def add_changes(self, turn: int, changes: Iterable[Change]) -> None:
        self._connection.executemany(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            ((turn, os.fsencode(c.name), *c.before, *c.after, c.by_command) for c in changes),
        )

    def changes(self, turn: int) -> list[Change]:
        rows = self.execute("SELECT * FROM changes WHERE turn = ? ORDER BY n", [turn])
        return [
            Change(os.fsdecode(row[2]), Version(*row[3:5]), Version(*row[5:7]), bool(row[7]))
            for row in rows
        ]

    def caveats(self, turn: int) -> list[str]:
        return [text for (text,) in self.execute("SELECT text FROM caveats WHERE turn = ?", [turn])]

    def add_caveat(self, turn: int, text: str) -> None:
        self.execute("INSERT OR IGNORE INTO caveats VALUES (?, ?)", [turn, text])

    @property
    def size(self) -> int:
        pages = self.value("PRAGMA page_count") - self.value("PRAGMA freelist_count")
        return pages * self.value("PRAGMA page_size")

    def delete_turns(self, condition: str, *values: object) -> None:
        """With the last turn goes the copy of the project."""
        with self.transaction():
            if not self.execute(f"DELETE FROM turns WHERE {condition}", values).rowcount:
                return
            self.execute("DELETE FROM news WHERE chat NOT IN (SELECT chat FROM turns)")
            self.execute("DELETE FROM files WHERE NOT EXISTS (SELECT 1 FROM turns)")
            self.execute(f"DELETE FROM contents WHERE {_UNUSED}")
            self._files = None
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def trim(self, running_turn: int) -> None:
        """Hold the store to its size. Other projects go first, and then this one's oldest turns."""
        others = [file for file in _all_files() if file != self.file] if self.file else []
        excess = self.size + sum(map(_size_of, others)) - MAX_STORE_BYTES
        idle = "n NOT IN (SELECT turn FROM commands WHERE began > ?)"
        for file in sorted(others, key=_last_use) if excess > 0 else ():
            size = _size_of(file)
            with suppress(OSError, sqlite3.Error), closing(Database(file)) as other:
                other.delete_turns(idle, time.time_ns() - _MAX_COMMAND_NANOSECONDS)
            if (excess := excess - size + _size_of(file)) <= 0:
                break
        earlier = "SELECT min(n) FROM turns WHERE n < ? AND n NOT IN (SELECT turn FROM commands)"
        while self.size > MAX_STORE_BYTES and (oldest := self.value(earlier, running_turn)):
            self.delete_turns("n = ?", oldest)


def forget(chats: Collection[str]) -> None:
    """Delete the checkpoints of these chats, in whichever project they are."""
    for file in _all_files() if chats else ():
        with suppress(OSError, sqlite3.Error), closing(Database(file)) as database:
            for chat in chats:
                database.delete_turns("chat = ?", chat)


def _all_files() -> list[Path]:
    return list(checkpoints_folder().glob("*.db"))


def _size_of(file: Path) -> int:
    return sum(status.st_size for status in _statuses(file))


def _last_use(file: Path) -> float:
    return max((status.st_mtime for status in _statuses(file)), default=0)


def _statuses(file: Path) -> Iterator[os.stat_result]:
    """Of a database and its log, which comes and goes."""
    for each in (file, Path(f"{file}-wal")):
        with suppress(OSError):
            yield each.stat()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """SQLite does not wait its turn to switch a new file to WAL."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network disks cannot lock a folder.
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)

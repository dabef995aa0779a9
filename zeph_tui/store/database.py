"""The database file: opening it, bringing it up to date, and what to do when it is not ours."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from zeph_tui.config.files import PRIVATE
from zeph_tui.store import migrations

T = TypeVar("T")

_LOCK_SECONDS = 5
_WHILE_LOCKED_SECONDS = 0.2  # Once it has been waited out, a lock should not slow every turn.
_MAGIC = b"SQLite format 3\0"
_CANNOT_WRITE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
)


class Unavailable(Exception):
    """The store cannot be used now. The text is the cause, for the user."""


class _Damaged(Exception):
    pass


class _ReadOnly(PermissionError):
    pass


class Database:
    """For one thread. It opens on first use, and again after any failure."""

    def __init__(self, file: Path, warn: Callable[[str], None], *, read_only: bool) -> None:
        self._file = file
        self._warn = warn
        self._read_only = read_only
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._lock_wait: float = _LOCK_SECONDS
        # For a disk that takes no writes, with the state of the files that it shows.
        self._snapshot: tuple[sqlite3.Connection, object] | None = None

    def run(self, work: Callable[[sqlite3.Connection], T], *, writes: bool) -> T:
        """Do some work in one transaction. A damaged file is set aside, and a new one used."""
        try:
            try:
                return self._attempt(work, writes)
            except (_Damaged, sqlite3.DatabaseError) as error:
                if self._read_only or not _is_damage(error):
                    raise
                if not self._mended_index(error):
                    self._set_aside(error)
                return self._attempt(work, writes)
        except (_Damaged, sqlite3.Error, OSError) as error:
            self.close()
            if _code_of(error) == sqlite3.SQLITE_BUSY:
                self._lock_wait = _WHILE_LOCKED_SECONDS
            cause = error.strerror if isinstance(error, OSError) else error
            raise Unavailable(f"{self._file}: {cause}") from None

    def scrub(self) -> None:
        """Drop the copies of deleted rows that stay in the log, and in the gaps of split pages."""
        for statement in ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            with suppress(sqlite3.Error):  # There may be no room for the first.
                if self._connection:
                    self._connection.execute(statement)

    def close(self) -> None:
        if self._connection:
            with suppress(sqlite3.Error):
                self._connection.close()
        if self._snapshot:
            self._snapshot[0].close()
        self._connection = self._snapshot = None

    def _attempt(self, work: Callable[[sqlite3.Connection], T], writes: bool) -> T:
        if self._connection and self._inode != _inode_of(self._file):
            self.close()  # Another window has set it aside, or the user has moved it.
        if not (writes or self._connection or self._file.exists()):
            with closing(_empty()) as empty:
                return work(empty)
        if self._snapshot and (writes or self._snapshot[1] != self._state()):
            self.close()
        if self._snapshot:
            return self._from_snapshot(work)
        try:
            connection = self._connection or self._open(writes)
        except (_ReadOnly, sqlite3.OperationalError) as error:
            # Even reading needs room for the log's index, and an older format for its migration.
            if writes or not (isinstance(error, _ReadOnly) or _code_of(error) in _CANNOT_WRITE):
                raise
            self.close()
            return self._from_snapshot(work)
        with _transaction(connection, writes):
            self._refuse_newer(_version(connection))  # A newer release may have run meanwhile.
            result = work(connection)
        if writes and self._lock_wait != _LOCK_SECONDS:
            self._lock_wait = _LOCK_SECONDS
            self.close()
        return result

    def _from_snapshot(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            self._snapshot = self._snapshot or (_read_as_it_lies(self._file), self._state())
            self._refuse_newer(_version(connection := self._snapshot[0]))
            return work(connection)
        except sqlite3.Error as error:  # With no lock, a write elsewhere can look like damage.
            self.close()
            raise Unavailable(f"{self._file}: {error}") from None

    def _state(self) -> object:
        found = [file.stat() for file in (self._file, _log_of(self._file)) if file.exists()]
        return [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in found]

    def _mended_index(self, error: Exception) -> bool:
        """The search index can be made again, so damage to it alone costs no chat."""
        if getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_CORRUPT_VTAB:
            return False
        with suppress(_Damaged, sqlite3.Error):
            self._attempt(_rebuild_index, writes=True)
            return True
        return False

    def _open(self, writes: bool) -> sqlite3.Connection:
        if writes and not self._file.exists():
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite gives its -wal and -shm files the mode of this one.
            self._file.touch(PRIVATE)
        # From the header, because even reading through SQLite can write to the file.
        with self._file.open("rb") as stream:
            header, self._inode = stream.read(100), os.fstat(stream.fileno()).st_ino
        if header.startswith(_MAGIC):
            self._refuse_newer(int.from_bytes(header[60:64]))
        if not all(os.access(path, os.W_OK) for path in (self._file, self._file.parent)):
            raise _ReadOnly(0, "it is read-only")

        connection = self._connection = _configured(
            sqlite3.connect(self._file, timeout=self._lock_wait, isolation_level=None)
        )
        self._refuse_newer(version := _version(connection))
        if _is_foreign(connection):
            raise _Damaged("it is not a chat database")
        _use_log(connection)  # First, so that a migration that fails has not touched the file.
        if version < len(migrations.MIGRATIONS):
            _migrate(connection)
        if self._file.stat().st_mode & 0o077:  # A backup may have been restored with another mode.
            for file in self._with_its_logs():
                with suppress(OSError):
                    file.chmod(PRIVATE)
        return connection

    def _refuse_newer(self, version: int) -> None:
        if version > len(migrations.MIGRATIONS):
            self.close()
            raise Unavailable(
                f"{self._file} was written by a newer release, and is left untouched. Upgrade "
                "zeph-tui to use it"
            )

    def _with_its_logs(self) -> list[Path]:
        return [Path(f"{self._file}{ending}") for ending in ("-wal", "-shm", "")]

    def _set_aside(self, error: Exception) -> None:
        aside = f"{self._file}.damaged-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"
        if self._inode == _inode_of(self._file):  # Otherwise another process was quicker.
            # Before closing, which would fold the log into the file and delete it.
            for file in self._with_its_logs():
                with suppress(FileNotFoundError):
                    file.rename(aside + file.name.removeprefix(self._file.name))
            self._warn(
                f"The chat database is damaged ({error}). It was set aside as {aside}, and a new "
                "one is used. The .recover command of sqlite3 may get its chats back."
            )
        self.close()


@contextmanager
def _transaction(connection: sqlite3.Connection, writes: bool) -> Iterator[None]:
    # A write that began as a read would fail at once on a lock, where this one waits.
    connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
    with connection:
        yield


def _configured(connection: sqlite3.Connection) -> sqlite3.Connection:
    connection.row_factory = sqlite3.Row
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


def _rebuild_index(connection: sqlite3.Connection) -> None:
    for table in ("turn_words", "title_words"):
        connection.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")


def _empty() -> sqlite3.Connection:
    """Reading a history that does not exist should not create one."""
    connection = _configured(sqlite3.connect(":memory:", isolation_level=None))
    _migrate(connection)
    return connection


def _read_as_it_lies(file: Path) -> sqlite3.Connection:
    """Open a database without writing a byte. An older format is migrated in memory."""
    how = "immutable=1"
    if (log := _log_of(file)).exists() and log.stat().st_size:
        # A killed app's last commits are in the log. With no locks, its index is kept in memory.
        how = "mode=ro&vfs=unix-none"
    uri = f"{file.absolute().as_uri()}?{how}"
    with ExitStack() as opened:
        source = opened.enter_context(closing(sqlite3.connect(uri, uri=True, isolation_level=None)))
        source.execute("PRAGMA locking_mode = EXCLUSIVE")
        if _version(source) >= len(migrations.MIGRATIONS):
            opened.pop_all()
            return _configured(source)
        copy = _configured(sqlite3.connect(":memory:", isolation_level=None))
        copy.execute("PRAGMA temp_store = MEMORY")
        source.backup(copy)
    _migrate(copy)
    return copy


def _log_of(file: Path) -> Path:
    return Path(f"{file}-wal")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _is_foreign(connection: sqlite3.Connection) -> bool:
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return False
    found = connection.execute("PRAGMA application_id").fetchone()[0]
    return bool(found != migrations.APPLICATION_ID)


def _migrate(connection: sqlite3.Connection) -> None:
    with _transaction(connection, writes=True):
        # Read again under the lock, since several processes may start at once.
        for version, statements in enumerate(migrations.MIGRATIONS, 1):
            if version > _version(connection):
                for statement in statements:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version}")
        connection.execute(f"PRAGMA application_id = {migrations.APPLICATION_ID}")


def _use_log(connection: sqlite3.Connection) -> None:
    """Turn on the write-ahead log, with which readers and a writer never wait for each other."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # This one statement does not wait for a lock by itself.
            if _code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
    # A commit then survives any crash of the app, without waiting for the disk.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA secure_delete = ON")


def _inode_of(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except OSError:
        return None


def _code_of(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_damage(error: Exception) -> bool:
    return (
        isinstance(error, _Damaged)
        or _code_of(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        or str(error).startswith(("no such table", "no such column", "Could not decode"))
    )

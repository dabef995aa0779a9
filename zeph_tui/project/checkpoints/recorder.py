"""Recording what edits and commands change."""

import fcntl
import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from threading import Event
from typing import BinaryIO, NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import size_in_words, some_of
from zeph_tui.project.access import Access, is_within
from zeph_tui.project.checkpoints import scanner, versions
from zeph_tui.project.checkpoints.database import Database, Files
from zeph_tui.project.checkpoints.scanner import REPOSITORIES, Scan, Scanner
from zeph_tui.project.checkpoints.versions import ABSENT, Change, Version
from zeph_tui.project.edits import Edit, missing_folders
from zeph_tui.project.files import is_settled
from zeph_tui.project.secrets import is_secret_name, secret_places

MAX_PROJECT_BYTES = 1_000_000_000
_MAX_LARGE_FILES = 100
_USUAL_PERMISSIONS, _NEW_FOLDER = 0o644, stat.S_IFDIR | 0o755
_CLOCK_SLACK = 20_000_000  # In nanoseconds. A file's time may lag the clock by a tick.
_OVERLAP = "Another chat ran a command at the same time. What either changed counts for both."
_OVERFLOW = "The project grew too large to list, so some new files may stay."


class NotCovered(UserError):
    """A change made now could not be taken back. The text says why."""


class Coverage(NamedTuple):
    """What a command's checkpoint leaves out."""

    irreplaceable: list[Path]  # Very large files and folders. The sandbox keeps them read-only.
    generated: list[str]  # Folders that a build or a package manager can fill again.


class _Command(NamedTuple):
    id: str
    turn: int
    began: int
    last_seen: int | None  # Set if its app has died.


class Recorder:
    """A command's changes are what differs between a scan before it and a scan after it."""

    def __init__(self, database: Database, access: Access, chat: str) -> None:
        self._database = database
        self._access = access
        self._chat = chat
        self._scanner = Scanner(access)
        self._locks: dict[str, BinaryIO | None] = {}  # Of the commands that we are running.

    def lock_file(self, command: str) -> Path | None:
        """The app locks it while a command runs. Its time is when that was last seen running."""
        file = self._database.file
        return file and file.with_name(f"{command}.running")

    def begin_command(self, command: str, turn_id: str, stop: Event) -> Coverage:
        database = self._database
        if not self._access.is_ordinary:
            raise NotCovered(f"{self._access.root} is not a project's folder")
        self.catch_up()
        with database.transaction():
            scan = self._scanner.scan(database.files)
            coverage = self._coverage_of(scan)
            self._absorb(scan, stop)
            turn = database.turn(self._chat, turn_id)
            if folders := sorted(f"{n}/" for n in scan.closed if Path(n).name not in REPOSITORIES):
                database.add_caveat(
                    turn, f"Checkpoints do not cover what is in {some_of(folders)}."
                )
            self._locks[command] = None
            if file := self.lock_file(command):
                self._locks[command] = lock = file.open("wb")
                fcntl.flock(lock, fcntl.LOCK_EX)
            row = command, turn, time.time_ns()
            database.execute("INSERT INTO commands VALUES (?, ?, ?)", row)
        return coverage

    def end_command(self, command: str) -> None:
        """If this fails, the command is left for `catch_up`."""
        if command not in self._locks:
            return
        database, lock = self._database, self._locks[command]
        try:
            if lock:
                os.utime(lock.fileno(), ns=(time.time_ns(),) * 2)
            if turn := database.value("SELECT turn FROM commands WHERE id = ?", command):
                with database.transaction():
                    self._absorb(self._scanner.scan(database.files))
                    database.execute("DELETE FROM commands WHERE id = ?", [command])
            if lock:
                Path(lock.name).unlink(missing_ok=True)
            database.trim(turn)
        finally:
            del self._locks[command]
            if lock:
                lock.close()

    def catch_up(self) -> None:
        """Record what commands have done so far: another chat's, or those of a killed app."""
        if self._commands():
            with self._database.transaction():
                self._absorb(self._scanner.scan(self._database.files))

    def is_running(self) -> bool:
        """Tell whether this chat has a command under way, in any window."""
        turns = "SELECT n FROM turns WHERE chat = ?"
        own = {turn for (turn,) in self._database.execute(turns, [self._chat])}
        return any(c.turn in own and c.last_seen is None for c in self._commands())

    def edit(self, turn_id: str, edits: Sequence[Edit], write: Callable[[], None]) -> None:
        """Record edits and then make them, so that no kill can leave one unrecorded."""
        database, root = self._database, self._access.root
        self.catch_up()

        def name_of(each: Path) -> str:
            return str(each.relative_to(root) if each.is_relative_to(root) else each)

        folders = dict.fromkeys(folder for edit in edits for folder in missing_folders(edit.path))
        changes = [Change(name_of(folder), ABSENT, Version(_NEW_FOLDER)) for folder in folders]
        with database.transaction():
            for edit in edits:
                (before, old), after = versions.read(edit.path), ABSENT
                if old is not None:
                    database.keep(before, old)
                if edit.after is not None:
                    mode = before.mode or stat.S_IFREG | (edit.mode or _USUAL_PERMISSIONS)
                    database.keep(after := Version.of(mode, edit.after), edit.after)
                changes.append(Change(name_of(edit.path), before, after))
            turn = database.turn(self._chat, turn_id)
            last = database.value("SELECT max(n) FROM changes")
            database.add_changes(turn, changes)
        with database.transaction():
            database.execute("DELETE FROM changes WHERE turn = ? AND n > ?", [turn, last])
            failure = None
            try:
                write()
            except UserError as error:
                failure = error
            # Only the disk knows the permissions that new files got, and what a failure has left.
            made = [
                change._replace(after=change.after._replace(mode=now.mode))
                for change in changes
                if (now := versions.read(root / change.name)[0]) != change.before
                and (not failure or now.digest == change.after.digest)
            ]
            database.add_changes(turn, made)
            self.note_own(made)
        if failure:
            raise failure
        database.trim(turn)

    def note_own(self, changes: Iterable[Change]) -> None:
        """Keep our own writes from being counted to another chat's running command."""
        if self._database.value("SELECT 1 FROM commands"):
            inside = [change for change in changes if not Path(change.name).is_absolute()]
            self._database.update_files(
                {c.name: (0, c.after) for c in inside if c.after != ABSENT},
                [c.name for c in inside if c.after == ABSENT],
            )

    def _coverage_of(self, scan: Scan) -> Coverage:
        large = check_size(scan)
        root, opened = self._access.root, self._access.also_writable
        folders = sorted(name for name in scan.closed if Path(name).name not in REPOSITORIES)
        generated = [name for name in folders if scanner.is_generated(root / name)]
        paths = (root / name for name in (*large, *folders) if name not in generated)
        irreplaceable = [path for path in paths if not is_within(path, opened)]
        return Coverage(irreplaceable, [f"{name}/" for name in generated])

    def _absorb(self, scan: Scan, stop: Event | None = None) -> None:
        """Save what is new, and count it to each command that was running."""
        database, known, room = self._database, self._database.files, MAX_PROJECT_BYTES
        fresh: Files = {}
        is_secret = secrets_test(self._access)
        for name, status in scan.entries.items():
            stamp = hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
            if name in known and known[name][0] == stamp and name not in scan.closed:
                continue
            if stop and stop.is_set():
                raise NotCovered("the checkpoint was stopped")
            has_room = status.st_size <= room
            stamp = stamp if has_room and is_settled(status) else 0  # 0: look at it again.
            version = self._save(name, status, scan, may_read=has_room and not is_secret(name))
            room -= status.st_size if version.is_saved else 0
            if known.get(name) != (stamp, version):
                fresh[name] = stamp, version
        gone = [name for name in known if name not in scan.entries]
        if commands := self._commands():
            now = {name: version for name, (_, version) in fresh.items()}
            found = [
                Change(name, known.get(name, (0, ABSENT))[1], version, by_command=True)
                for name, version in (now | dict.fromkeys(gone, ABSENT)).items()
            ]
            changes = [change for change in found if change.before != change.after]
            # A turn may have several. The one that was seen last and began first stands for all.
            commands.sort(key=lambda each: (each.last_seen is None, each.last_seen, -each.began))
            by_turn = {command.turn: command for command in commands}.values()
            for command in by_turn:
                self._count_to(command, changes, scan)
                if changes and sum(each.last_seen is None for each in by_turn) > 1:
                    database.add_caveat(command.turn, _OVERLAP)
                if not scan.is_whole:
                    database.add_caveat(command.turn, _OVERFLOW)
            for command in (each for each in commands if each.last_seen is not None):
                database.execute("DELETE FROM commands WHERE id = ?", [command.id])
                if file := self.lock_file(command.id):
                    file.unlink(missing_ok=True)
        database.update_files(fresh, gone)

    def _save(self, name: str, status: os.stat_result, scan: Scan, *, may_read: bool) -> Version:
        path = self._access.root / name
        if name in scan.closed:  # Every `git status` touches a repository's folder.
            sign = "" if path.name in REPOSITORIES else status.st_mtime_ns
            return Version.unsaved(status.st_mode, sign)
        if stat.S_ISDIR(status.st_mode):
            return Version(status.st_mode)
        if not may_read:
            return versions.unread(status)
        version, content = versions.read(path)
        if content is not None:
            self._database.keep(version, content)
        return version

    def _count_to(self, command: _Command, changes: list[Change], scan: Scan) -> None:
        database, own, unsure = self._database, list[Change](), []
        displaced = {change.before.digest for change in changes}
        for change in changes:
            status = scan.entries.get(change.name)
            # A deletion has no time. It is counted, since to bring a file back loses nothing.
            if status and command.last_seen is not None and status.st_ctime_ns >= command.last_seen:
                unsure.append(change.label)
            elif status and _is_only_copy(change, status, command.began, displaced):
                own.append(change._replace(after=Version.unsaved(change.after.mode)))
            else:
                own.append(change)
        database.add_changes(command.turn, own)
        if unsure:
            text = f"Changed after the app was killed, and so not counted: {some_of(unsure)}."
            database.add_caveat(command.turn, text)

    def _commands(self) -> list[_Command]:
        rows = self._database.execute("SELECT id, turn, began FROM commands").fetchall()
        return [_Command(id, turn, began, self._last_seen(id)) for id, turn, began in rows]

    def _last_seen(self, command: str) -> int | None:
        """Return None while the command's app is alive."""
        if command in self._locks:
            return None
        try:
            with (self.lock_file(command) or Path()).open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return os.fstat(lock.fileno()).st_mtime_ns
        except BlockingIOError:
            return None
        except OSError:
            return 0


def check_size(scan: Scan) -> list[str]:
    """Raise NotCovered if a project is too large. Return the files that are so by themselves."""
    sizes = {name: s.st_size for name, s in scan.entries.items() if stat.S_ISREG(s.st_mode)}
    large = [name for name, size in sizes.items() if size > versions.MAX_FILE_BYTES]
    total = sum(sizes.values()) - sum(sizes[name] for name in large)
    if not scan.is_whole or total > MAX_PROJECT_BYTES or len(large) > _MAX_LARGE_FILES:
        raise NotCovered(
            f"the project is over the limit of {scanner.MAX_FILES:,} files and "
            f"{size_in_words(MAX_PROJECT_BYTES)}. Start in a smaller folder, or have git "
            "ignore the large ones"
        )
    return large


def secrets_test(access: Access) -> Callable[[str], bool]:
    """Return what tells a secret among a scan's names, far sooner than `Access.is_secret`."""
    places = {*secret_places(), *(str(file).lower() for file in access.config_files)}

    def is_secret(name: str) -> bool:
        *folders, last = name.split("/")
        return (
            any(is_secret_name(folder, is_folder=True) for folder in folders)
            or is_secret_name(last, is_folder=False)
            or f"{access.root}/{name}".lower() in places
        )

    return is_secret


def _is_only_copy(change: Change, status: os.stat_result, began: int, displaced: set[str]) -> bool:
    """Tell whether a file was moved here from a place that an undo cannot put it back in."""
    if change.after.is_folder or not change.after.is_saved:
        return False
    if versions.unread(status).digest in displaced:  # A secret, under a new name.
        return True
    is_old = status.st_ctime_ns < began - _clock_slack(status)
    return is_old and change.before == ABSENT and change.after.digest not in displaced


def _clock_slack(status: os.stat_result) -> int:
    return _CLOCK_SLACK if status.st_ctime_ns % 10**9 else 2 * 10**9

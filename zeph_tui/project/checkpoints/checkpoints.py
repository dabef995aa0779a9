"""One chat's checkpoints. All work on them is done in order, on one thread."""

import asyncio
import os
import sqlite3
import zlib
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from threading import Event
from typing import NamedTuple, TypeVar

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable, one_line, some_of
from zeph_tui.config.files import checkpoints_file
from zeph_tui.project.access import Access
from zeph_tui.project.checkpoints.database import Database
from zeph_tui.project.checkpoints.patches import Diff, diff_of
from zeph_tui.project.checkpoints.recorder import Coverage, NotCovered, Recorder
from zeph_tui.project.checkpoints.restore import in_the_way, restore
from zeph_tui.project.checkpoints.versions import Change, runs_of
from zeph_tui.project.edits import Edit, apply_all

T = TypeVar("T")

_HEARTBEAT_SECONDS = 1
_TO_THE_TOP = "position = (SELECT max(position) + 1 FROM turns)"


class Watch(NamedTuple):
    """What a command that is being recorded needs to know."""

    turn: str
    coverage: Coverage
    last_seen: Path | None


class Outcome(NamedTuple):
    """Of an undo or a redo."""

    summary: str
    kept: list[str]  # A sentence for each path that was left as it is.
    caveats: list[str]


class Checkpoints:
    def __init__(self, access: Access, chat: str, *, is_private: bool) -> None:
        self._access = access
        self._chat = chat
        self._file = None if is_private else checkpoints_file(access.root)
        self._thread = ThreadPoolExecutor(1, "checkpoints")
        self._commands = asyncio.Lock()  # A stopped command takes a moment to end.

    @property
    def exist(self) -> bool:
        """Whether there can be any. A chat that only reads makes no file."""
        return "_database" in vars(self) or bool(self._file and os.path.lexists(self._file))

    async def edit(self, turn: str, edits: Sequence[Edit]) -> None:
        """Make all of these edits or none. NotCovered means that none was made."""
        was_written = Event()

        def write_once() -> None:
            apply_all(edits)
            was_written.set()

        try:
            await self._do(lambda: self._recorder.edit(turn, edits, write_once))
        except NotCovered:
            if not was_written.is_set():
                raise

    @asynccontextmanager
    async def watching(self, turn: str) -> AsyncIterator[Watch]:
        """Record what changes meanwhile. It raises NotCovered if that could not be taken back."""
        command, stop = os.urandom(8).hex(), Event()
        async with self._commands:
            try:
                coverage = await self._do(lambda: self._recorder.begin_command(command, turn, stop))
                last_seen = self._recorder.lock_file(command)
                heartbeat = asyncio.create_task(_keep_touching(last_seen))
                try:
                    yield Watch(turn, coverage, last_seen)
                finally:
                    heartbeat.cancel()
            finally:
                stop.set()
                with suppress(NotCovered):  # The next use tries again, and reports it.
                    await self._do(lambda: self._recorder.end_command(command))

    def keep_watching(self, turn: str) -> Callable[[], None]:
        """Record, beside any other command, until the function that this returns is called."""
        command = os.urandom(8).hex()
        self._submit(lambda: self._recorder.begin_command(command, turn, Event()))
        heartbeat = asyncio.create_task(_keep_touching(self._recorder.lock_file(command)))

        def end() -> None:
            heartbeat.cancel()
            self._submit(lambda: self._recorder.end_command(command))

        return end

    def add_caveat(self, turn: str, text: str) -> None:
        """Note that a turn may have done something that no checkpoint shows."""

        def add() -> None:
            with self._database.transaction():
                self._database.add_caveat(self._database.turn(self._chat, turn), text)

        self._submit(add)

    async def undo(self, head: str) -> Outcome:
        """Take back the last turn that changed a file. `head` is the chat's latest turn."""
        return await self._when_idle(lambda: self._undo_or_redo(head, is_undo=True))

    async def redo(self, head: str) -> Outcome:
        return await self._when_idle(lambda: self._undo_or_redo(head, is_undo=False))

    async def put_back(self, turns: Collection[str]) -> list[Outcome]:
        """Take back those of these turns that are still in force, the latest first."""

        def put_back() -> list[Outcome]:
            self._settle()
            return [self._move(n, is_undo=True)[0] for n in self._in_force(turns)]

        try:
            async with self._commands:
                return await self._do(put_back) if self.exist else []
        except NotCovered as error:  # A damaged store must not forbid every other try.
            return [Outcome(f"Files could not be put back, since {error}.", [], [])]

    async def rewind(self, copy: Path, turns: Collection[str]) -> list[str]:
        """Take turns back in a copy of the project. Return a sentence for each path that stays."""

        def rewind() -> list[str]:
            changes = [c for c in self._undoing(turns) if not Path(c.name).is_absolute()]
            return _sentences(restore(copy, changes, self._database.content).kept)

        return await self._when_idle(rewind)

    async def in_the_way(
        self, of: "Checkpoints", turn: str, replaces: Collection[str]
    ) -> list[str]:
        """Return a sentence for each path that `swap` would leave, to bring in a copy's turn."""
        changes = await of.changes_of_turn(turn)
        root = self._access.root
        return await self._when_idle(
            lambda: _sentences(in_the_way(root, [*self._undoing(replaces), *changes]))
        )

    async def take_in(self, source: "Checkpoints", turn: str) -> None:
        """Store what a turn changed in a copy, as if it had been done here and undone."""

        def take_in() -> None:
            database = self._database
            self._settle()
            with database.transaction():
                for side in {side for c in changes for side in (c.before, c.after)}:
                    if side.digest and side.is_saved:
                        database.keep(side, source._database.content(side))
                number = database.turn(self._chat, turn)
                database.execute("DELETE FROM changes WHERE turn = ?", [number])
                database.add_changes(number, changes)
                database.execute("UPDATE turns SET is_undone = 1 WHERE n = ?", [number])

        runs = runs_of(await source._when_idle(lambda: source._changes_of(turn)))
        changes = [change for run in runs.values() for change in run]
        await self._when_idle(take_in)

    async def swap(self, turn: str, replaces: Collection[str]) -> list[str]:
        """Take some turns back, and do one that was taken in. Return notes on what was left."""

        def swap() -> list[str]:
            database, notes = self._database, []
            for number in self._in_force(replaces):
                outcome, _ = self._move(number, is_undo=True)
                notes += [*outcome.kept, *(f"Of the earlier answer: {c}" for c in outcome.caveats)]
            with database.transaction():
                number = database.turn(self._chat, turn)
                # If a file cannot be written, /redo must find this turn first.
                database.execute(f"UPDATE turns SET {_TO_THE_TOP} WHERE n = ?", [number])
                changes = database.changes(number)
                left = in_the_way(self._access.root, changes)
                database.execute("DELETE FROM changes WHERE turn = ?", [number])
                database.add_changes(number, (c for c in changes if c.label not in left))
            notes += [*_sentences(left), *self._move(number, is_undo=False)[0].kept]
            database.trim(number)
            return list(dict.fromkeys(notes))

        return await self._reported(swap)

    async def diff(self, *, last_turn_only: bool = False) -> Diff:
        def diff() -> Diff:
            self._recorder.catch_up()
            database = self._database
            by_turn = (database.changes(n) for n, _ in self._turns(is_undone=False))
            latest_first = list(islice(filter(runs_of, by_turn), 1 if last_turn_only else None))
            changes = [change for turn in reversed(latest_first) for change in turn]
            return diff_of(runs_of(changes), database.content, self._access)

        return await self._reported(diff) if self.exist else Diff([], {})

    async def diff_of_turn(self, turn: str) -> Diff:
        """Return what a turn changed, even if that was undone. A stopped command is waited for."""

        def diff() -> Diff:
            return diff_of(runs_of(self._changes_of(turn)), self._database.content, self._access)

        return await self._when_idle(diff)

    async def changes_of_turn(self, turn: str) -> list[Change]:
        """Return them in the order that they were made. Whoever fails to record one says so."""
        with suppress(NotCovered):
            return await self._do(lambda: self._changes_of(turn)) if self.exist else []
        return []

    def _changes_of(self, turn: str) -> list[Change]:
        self._recorder.catch_up()
        query = "SELECT n FROM turns WHERE chat = ? AND id = ?"
        found = self._database.execute(query, [self._chat, turn]).fetchone()
        return self._database.changes(found[0]) if found else []

    def news(self, parent: str) -> list[str]:
        """Return what was undone or redone since a turn, as the model should hear of it."""
        return self._texts("SELECT text FROM news WHERE chat = ? AND parent = ?", parent)

    def undone_turns(self) -> list[str]:
        return self._texts("SELECT id FROM turns WHERE chat = ? AND is_undone")

    def _texts(self, statement: str, *values: str) -> list[str]:
        """The event loop calls this, so it cannot queue behind a scan or another chat's lock."""
        try:
            rows = self._reader.execute(statement, [self._chat, *values]) if self.exist else ()
            return [text for (text,) in rows]
        except (sqlite3.Error, OSError):
            return []

    @cached_property
    def _reader(self) -> Database:
        return Database(self._file) if self._file else self._database

    @cached_property
    def _database(self) -> Database:
        return Database(self._file)

    @cached_property
    def _recorder(self) -> Recorder:
        return Recorder(self._database, self._access, self._chat)

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        def attempt() -> T:
            try:
                return work()
            except (sqlite3.Error, zlib.error, OSError) as error:
                cause = getattr(error, "strerror", None) or error
                if type(error) in (sqlite3.DatabaseError, zlib.error):
                    cause = f"it is damaged ({error}). Quit and delete it to start afresh"
                raise NotCovered(f"{self._file or 'their file'} cannot be used: {cause}") from None

        return self._thread.submit(attempt)

    async def _do(self, work: Callable[[], T]) -> T:
        """Work that has been asked for is done even after a cancel."""
        future = asyncio.wrap_future(self._submit(work))
        future.add_done_callback(asyncio.Future.exception)  # Nobody may be left to read it.
        return await asyncio.shield(future)

    async def _reported(self, work: Callable[[], T]) -> T:
        try:
            return await self._do(work)
        except NotCovered as error:
            raise UserError(f"The checkpoints fail: {error}.") from None

    async def _when_idle(self, work: Callable[[], T]) -> T:
        async with self._commands:
            return await self._reported(work)

    def _settle(self) -> None:
        if self._recorder.is_running():
            raise UserError("This chat is running a command in another window. Stop that first.")
        self._recorder.catch_up()

    def _turns(self, *, is_undone: bool) -> list[tuple[int, str]]:
        """The one that was last done, undone or redone comes first."""
        return self._database.execute(
            "SELECT n, id FROM turns WHERE chat = ? AND is_undone = ? ORDER BY position DESC",
            [self._chat, is_undone],
        ).fetchall()

    def _in_force(self, turns: Collection[str]) -> list[int]:
        numbers = (n for n, id in self._turns(is_undone=False) if id in turns)
        return list(filter(self._has_changes, numbers))

    def _undoing(self, turns: Collection[str]) -> list[Change]:
        self._recorder.catch_up()
        by_turn = map(self._database.changes, self._in_force(turns))
        return [change.reversed for changes in by_turn for change in reversed(changes)]

    def _has_changes(self, turn: int) -> bool:
        return bool(runs_of(self._database.changes(turn)))

    def _undo_or_redo(self, head: str, *, is_undo: bool) -> Outcome:
        caveats: list[str] = []
        if self.exist:
            self._settle()
        for turn, _ in self._turns(is_undone=not is_undo) if self.exist else ():
            caveats += [text for text in self._database.caveats(turn) if text not in caveats]
            if self._has_changes(turn):
                outcome, news = self._move(turn, is_undo=is_undo)
                if news:
                    row = self._chat, head, encodable(news)
                    self._database.execute("INSERT INTO news VALUES (?, ?, ?)", row)
                return outcome._replace(caveats=caveats) if is_undo else outcome
        if is_undo:
            nothing = (
                "There is nothing to undo: no change of this chat's is left in its checkpoints."
            )
            raise UserError(" ".join([nothing, *caveats]))
        raise UserError("There is nothing to redo: no turn of this chat has been undone.")

    def _move(self, turn: int, *, is_undo: bool) -> tuple[Outcome, str]:
        """Return the outcome, and a sentence for the model."""
        database = self._database
        changes = database.changes(turn)
        if is_undo:
            changes = [change.reversed for change in reversed(changes)]
        with database.transaction():
            restored = restore(self._access.root, changes, database.content)
            self._recorder.note_own(restored.changes)
            if not restored.has_failed:  # Otherwise the same command tries the rest again.
                database.execute(
                    f"UPDATE turns SET is_undone = ?, {_TO_THE_TOP} WHERE n = ?", [is_undo, turn]
                )
        files = [c.name for c in restored.changes if c.before.digest or c.after.digest]
        names = files or [change.label for change in restored.changes]
        kept = _sentences(restored.kept)
        if restored.has_failed:
            kept.append(f"Put that right, and {'undo' if is_undo else 'redo'} again for the rest.")
        verb, caveats = ("Undid", database.caveats(turn)) if is_undo else ("Redid", [])
        if not names:
            return Outcome("No file was changed.", kept, caveats), ""
        news = f"I {verb.lower()} your changes to {some_of(names, 50)}."
        return Outcome(f"{verb} the changes to {some_of(names)}.", kept, caveats), news


def _sentences(left: dict[str, str]) -> list[str]:
    return [f"{one_line(name, 300)} is left as it is: {why}." for name, why in left.items()]


async def _keep_touching(file: Path | None) -> None:
    """After a power cut, this is all that tells a command's changes from the user's later ones."""
    while file:
        await asyncio.sleep(_HEARTBEAT_SECONDS)
        with suppress(OSError):
            os.utime(file)

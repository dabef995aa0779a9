"""One chat's background commands: those that run on while the model does other things."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.project.access import PROTECTED, Access

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.checkpoints import Checkpoints
    from zeph_tui.project.shell import ShellCommand

MAX_RUNNING = 16
_MAX_ENDED = 32  # The output of older ones is forgotten.
_FOR_PLAN_MODE = "because it could change the project, and plan mode began"
_AFTER_THE_TURN = "What a background command changed after this turn had ended stays."


class Job:
    """A background command. It has ended once all that it started has, and is tidied up."""

    task: asyncio.Task[None]

    def __init__(self, id: int, command: "ShellCommand", *, is_confined: bool, may_write: bool):
        self.id = id
        self.command = command
        self.is_confined = is_confined
        self.may_write = may_write  # To the project.
        self.notes: list[str] = []  # For the model, on what the sandbox blocked.
        self.was_read = False
        self.is_end_known = False  # To the model.
        self.was_asked_to_stop = False
        self.is_running = True
        self.began = time.monotonic()

    @property
    def state(self) -> str:
        if not self.is_running:
            return self.command.outcome
        seconds = int(time.monotonic() - self.began)
        return f"running for {seconds} s" if seconds < 120 else f"running for {seconds // 60} min"

    def stop(self, why: str = "") -> None:
        """The user or the model asks for it, and so the user needs no warning."""
        self.was_asked_to_stop = True
        self.command.stop(why)

    async def until_ended(self, seconds: float | None = None) -> None:
        if self.is_running:
            await asyncio.wait([self.task], timeout=seconds)


class Background:
    """Each is a task, so it also ends with the event loop."""

    def __init__(self, access: Access, checkpoints: Callable[[], "Checkpoints"]) -> None:
        self.jobs: dict[int, Job] = {}
        self.on_change: Callable[[str], object] = lambda _: None  # It gets any warning.
        self.ends_with_turn = False  # For a process that takes only one.
        self._access = access
        self._checkpoints = checkpoints
        self._ids = count(1)
        self._is_read_only = False
        self._watched_turn = ""
        self._end_watch: Callable[[], None] | None = None

    @property
    def running(self) -> list[Job]:
        return [job for job in self.jobs.values() if job.is_running]

    @property
    def count(self) -> int:
        """How many are running."""
        return len(self.running)

    def start(
        self,
        command: "ShellCommand",
        run: Callable[[], Awaitable[list[str]]],
        *,
        is_confined: bool,
        may_write: bool,
        turn: str = "",
    ) -> Job:
        """`run` runs it, and returns notes. What it changes counts to `turn`, until that ends."""
        if self.count >= MAX_RUNNING:
            raise UserError(
                f"Not run: {MAX_RUNNING} are in the background already. Stop one first."
            )
        if self._is_read_only and is_confined and may_write:
            raise UserError("Not run: the user has just switched to plan mode.")
        for old in [job for job in self.jobs.values() if not job.is_running][:-_MAX_ENDED]:
            del self.jobs[old.id]
        if turn and turn != self._watched_turn:
            self._stop_watching()
            self._watched_turn, self._end_watch = turn, self._checkpoints().keep_watching(turn)
        job = Job(next(self._ids), command, is_confined=is_confined, may_write=may_write)
        self.jobs[job.id] = job
        job.task = asyncio.create_task(self._run(job, run))
        self.on_change("")
        return job

    def stop_all(self, why: str = "") -> None:
        for job in self.running:
            job.stop(why)

    async def end_all(self) -> None:
        self.stop_all()
        for job in self.running:
            await job.until_ended()

    def end_turn(self) -> None:
        """From now on a change is more likely the user's own, which /undo must not take back."""
        if self.ends_with_turn:
            self.stop_all()
        elif self._end_watch and any(not job.command.ending for job in self._writers()):
            self._checkpoints().add_caveat(self._watched_turn, _AFTER_THE_TURN)
            self._stop_watching()

    def set_read_only(self, is_read_only: bool) -> None:
        """In plan mode the model must not change the project, even through a server of its own."""
        if is_read_only and not self._is_read_only:
            for job in self._writers():
                job.command.stop(_FOR_PLAN_MODE)
        self._is_read_only = is_read_only

    async def make_way_for(self, path: Path) -> None:
        """Call before an edit. The sandbox would take a new protected file for a command's."""
        confined = [job for job in self._writers() if job.is_confined]
        if confined and self._access.objection_to_writing(path) == PROTECTED:
            for job in confined:
                job.command.stop(f"because {path.name} changed, which the sandbox guards")
            for job in confined:
                await job.until_ended()

    def _writers(self) -> list[Job]:
        return [job for job in self.running if job.may_write]

    def _stop_watching(self) -> None:
        if self._end_watch:
            self._end_watch()
        self._watched_turn, self._end_watch = "", None

    async def _run(self, job: Job, run: Callable[[], Awaitable[list[str]]]) -> None:
        command = job.command
        try:
            job.notes = await run()
        except (UserError, OSError) as error:
            job.notes = [f"[{error}]"]
        finally:
            command.stop()
            job.is_running = False
            if not self._writers():
                self._stop_watching()
        warning = ""
        if command.ending == "stopped" and not job.was_asked_to_stop:
            warning = f"The background command `{one_line(command.line, 40)}` was {job.state}."
        self.on_change(warning)

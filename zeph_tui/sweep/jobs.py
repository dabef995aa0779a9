"""A sweep of jobs: each trial works in a fresh copy of the project, and its check decides."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable, one_line
from zeph_tui.chat.session import Session
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import AGENT
from zeph_tui.project.access import real
from zeph_tui.project.check_files import changed_check_files
from zeph_tui.project.copy import Copy, find_commit
from zeph_tui.project.project import Project
from zeph_tui.store.first_tries import add_first_try
from zeph_tui.store.records import Check
from zeph_tui.sweep.cases import Case
from zeph_tui.sweep.journal import Journal, digest
from zeph_tui.sweep.plan import Plan, Trial
from zeph_tui.sweep.results import Failure, Reply
from zeph_tui.sweep.running import Progress, Sweep, side_by_side
from zeph_tui.tools.check import CannotStart


class JobSweep(Sweep):
    is_of_jobs = True

    def __init__(self, first: Session, plan: Plan, journal: Journal, file: Path) -> None:
        super().__init__(first, plan, journal)
        self._file = file  # Of the cases.
        self._start: Copy | None = None  # The project as it was at first: the user may work on.
        self._commits: list[str] = []  # For each case.

    async def prepare(self, progressed: Progress) -> list[str]:
        """Find each commit, and try each check. A case whose check passes already is left out."""
        project = self._first.project
        self._start = await Copy.make(project)
        self._commits = await asyncio.to_thread(self._find_commits)
        files = await asyncio.to_thread(_digest_of_files, self._start, self._file)
        settings = str(project.folder), self._first.launch.max_steps(AGENT)
        self.trials = [
            t._replace(key=digest(t.key, settings, t.case.check, self._commits[t.number] or files))
            for t in self.trials
        ]
        # Cases with one check and one commit need only one look.
        untried = {self._ground(trial): trial for trial in reversed(self.unsent)}
        passes: dict[tuple[str, str], bool] = {}

        async def look(trial: Trial) -> None:
            async with self._chat_in_a_copy(trial) as chat:
                try:
                    passes[self._ground(trial)] = (await self._check(chat, trial)).passed
                except CannotStart as error:
                    raise UserError(f"{self._title(trial.number)}: {error}") from None
            progressed(len(passes), len(untried))

        await side_by_side(look, reversed(untried.values()))
        passing = {trial.number for trial in self.trials if passes.get(self._ground(trial))}
        self.trials = [trial for trial in self.trials if trial.number not in passing]
        if not self.trials:
            raise UserError(
                "Every check already passes, so a pass would be no evidence. Give each case a "
                "check that fails until its job is done, or a commit from before that."
            )
        notices, self.warnings = list(self.warnings), {}
        return notices + [
            f"{self._title(number)} is left out: its check already passes, so it is no evidence."
            for number in sorted(passing)
        ]

    def close(self) -> None:
        if self._start:
            self._start.close()

    async def _try(self, trial: Trial) -> Reply | Failure:
        async with self._chat_in_a_copy(trial) as chat:
            turn = await self._ask(chat, trial)
            reply = self._outcome_of(turn, trial)
            if isinstance(reply, Failure):
                return reply
            copy = chat.project
            changes = await copy.checkpoints.changes_of_turn(turn.id)
            changed = changed_check_files(trial.case.check, changes, copy.root)
            try:
                check = await self._check(chat, trial)
            except CannotStart as error:  # It could before, so the model has broken it.
                check = error.check
        changed_tests = tuple(map(encodable, changed)) if check.passed else ()
        if not changed_tests:
            self._add_to_record(turn, passed=check.passed)
        return reply._replace(text="", has_passed=check.passed, changed_tests=changed_tests)

    async def _is_right(self, reply: Reply, case: Case) -> bool:
        return reply.has_passed

    @asynccontextmanager
    async def _chat_in_a_copy(self, trial: Trial) -> AsyncIterator[Session]:
        commit, project = self._commits[trial.number], self._first.project
        async with await Copy.make(project if commit else self._start or project, commit) as copy:
            with closing(self._new_chat(copy)) as chat:
                yield chat

    async def _check(self, chat: Session, trial: Trial) -> Check:
        return await chat.tools.run_check(trial.case.check, warn=self.warnings.setdefault)

    def _add_to_record(self, turn: Turn, *, passed: bool) -> None:
        first, levels = self._first, {step.selection.sent for step in turn.steps}
        if len(levels) == 1:  # Under auto, a job may have been the work of several.
            root, model = first.project.root, turn.selection.model
            add_first_try(first.store, root, model, levels.pop(), passed=passed)

    def _find_commits(self) -> list[str]:
        """Return each case's in full, since a branch may move while the sweep runs."""
        found = {"": ""}
        for number, case in enumerate(self.cases):
            if case.commit not in found:
                try:
                    found[case.commit] = find_commit(self._first.project, case.commit)
                except UserError as error:
                    raise UserError(f"{self._title(number)}: {error}") from None
        return [found[case.commit] for case in self.cases]

    def _ground(self, trial: Trial) -> tuple[str, str]:
        return trial.case.check, self._commits[trial.number]

    def _title(self, number: int) -> str:
        return f'Case {number + 1} ("{one_line(self.cases[number].prompt, 40)}")'


def _digest_of_files(copy: Project, cases: Path) -> str:
    """A result holds only for the files that the job began with.

    Adding a case changes none that count. Nor does the empty file that a shell makes for `>`.
    """
    total = hashlib.sha256()
    for name, skipped, _ in copy.access.walk(copy.root):
        if not skipped and copy.original.root / name != real(cases):
            with suppress(OSError):
                if content := (copy.root / name).read_bytes():
                    total.update(digest(name, len(content)).encode() + content)
    return total.hexdigest()

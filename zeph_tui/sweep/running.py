"""Sending a sweep's requests, a few at a time, and judging the answers."""

import asyncio
from collections.abc import Callable, Iterator, Sequence

from zeph_tui.chat.costs.pricing import spent_on
from zeph_tui.chat.costs.receipt import receipt_of
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import CHAT
from zeph_tui.project.attachments import Prompt
from zeph_tui.store.redaction import without_keys
from zeph_tui.sweep.budget import Budget
from zeph_tui.sweep.cases import Case
from zeph_tui.sweep.grader import holds, passes
from zeph_tui.sweep.journal import Journal
from zeph_tui.sweep.plan import Job, efforts_to_try, jobs_for
from zeph_tui.sweep.results import Failure, Reply, Run, Tally
from zeph_tui.tools.words import Switches

AT_ONCE = 4
_ANSWERED = ("end", "length", "refusal")
_HOPELESS_CASES = 8  # With this many failed and none answered, the fault is not in the cases.


class Sweep:
    """Each request is the one turn of a private chat, so none sees another."""

    def __init__(
        self,
        first: Session,
        cases: Sequence[Case],
        journal: Journal,
        *,
        efforts: Sequence[str] | None,
        repeat: int,
        check: str | None,
    ) -> None:
        self._first = first
        self._journal = journal
        self._check = check
        self._checking = asyncio.Lock()  # A command may well write to one file each time.
        self.cases = cases
        self.efforts = efforts_to_try(first.selection, efforts)
        self.jobs = jobs_for(self._new_chat(), cases, self.efforts, repeat)
        self.unsent = [job for job in self.jobs if job.key not in journal.replies]
        self.budget = Budget(first.runtime, first.selection, first.setup.whole_system())
        self.results: list[Run | Failure] = []
        self.warnings: dict[str, None] = {}
        self.why_stopped = ""

    @property
    def tallies(self) -> list[Tally]:
        runs = [result for result in self.results if isinstance(result, Run)]
        failures = [result for result in self.results if isinstance(result, Failure)]
        return [
            Tally(e, [r for r in runs if r.effort == e], [f for f in failures if f.effort == e])
            for e in self.efforts
        ]

    async def run(self, progressed: Callable[[], None]) -> None:
        # What is paid for comes first, so that a broken --check is found before more is.
        paid = [job for job in self.jobs if job.key in self._journal.replies]
        await self._work(iter(paid), progressed)
        waiting = iter(self.unsent)
        workers = [asyncio.create_task(self._work(waiting, progressed)) for _ in range(AT_ONCE)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)

    async def _work(self, jobs: Iterator[Job], progressed: Callable[[], None]) -> None:
        for job in jobs:
            reply = self._journal.replies.get(job.key) or await self._send(job)
            if reply is None:
                return
            if isinstance(reply, Reply):
                is_right = await self._is_right(reply.text, job.case)
                self.results.append(Run(job.number, job.effort, reply, is_right))
            else:
                self._note_failure(reply)
            progressed()

    async def _send(self, job: Job) -> Reply | Failure | None:
        """Return None if the sweep must stop."""
        if concern := self.why_stopped or await self.budget.reserve(job):
            self.why_stopped = concern
            return None
        session = self._new_chat()
        # The budget holds the sweep to the limits as a whole.
        prompt = Prompt(job.case.prompt)
        submission = Submission(prompt, level=job.effort, may_clarify=False, is_budgeted=True)
        try:
            turn = await session.ask(submission)
        finally:
            session.close()
            self.budget.settle(job, sum(map(spent_on, session.turns)))
        self.warnings |= dict.fromkeys(turn.warnings)
        if turn.stop not in _ANSWERED:
            return Failure(job.number, job.effort, turn.problem, receipt_of(turn).cost_usd)
        reply = self._reply_of(turn)
        self._journal.add(job.key, reply)
        return reply

    def _new_chat(self) -> Session:
        first = self._first
        session = Session.new(first.runtime, first.selection, first.setup.own_system, private=True)
        session.tools.mode, session.tools.switches = CHAT, Switches()
        return session

    def _reply_of(self, turn: Turn) -> Reply:
        receipt = receipt_of(turn)
        return Reply(
            without_keys(turn.text, self._first.providers.secrets),
            round(turn.total_seconds or 0, 3),
            receipt.output_tokens,
            receipt.reasoning_tokens,
            receipt.cost_usd,
            is_cut_off=turn.stop == "length",
        )

    async def _is_right(self, answer: str, case: Case) -> bool:
        if self._check is None:
            return holds(answer, case.expect or "")
        async with self._checking:
            return await passes(self._check, answer, case)

    def _note_failure(self, failure: Failure) -> None:
        self.results.append(failure)
        if not self._journal.replies and len({r.case for r in self.results}) >= _HOPELESS_CASES:
            self.why_stopped = "Every request so far has failed."

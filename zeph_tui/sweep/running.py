"""Running a sweep's trials, a few at a time and within the limits, and keeping their results."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from typing import TypeVar

from zeph_tui.chat.costs.pricing import spent_on
from zeph_tui.chat.costs.receipt import receipt_of
from zeph_tui.chat.events import SessionEvent, StepEnded
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import AGENT, CHAT
from zeph_tui.project.attachments import Prompt
from zeph_tui.project.project import Project
from zeph_tui.store.redaction import without_keys
from zeph_tui.sweep.budget import Budget
from zeph_tui.sweep.cases import Case
from zeph_tui.sweep.journal import Journal
from zeph_tui.sweep.plan import Plan, Trial, trials_for
from zeph_tui.sweep.results import Failure, Reply, Run, Tally, on_same_cases
from zeph_tui.tools.words import Switches

AT_ONCE = 4
_ANSWERED = ("end", "length", "refusal")
_HOPELESS_CASES = 8  # With this many failed and none answered, the fault is not in the cases.
Progress = Callable[[int, int], None]  # Is told how many are done, and of how many.
T = TypeVar("T")


class Sweep(ABC):
    """Each trial is the one turn of a private chat, so none sees another."""

    is_of_jobs = False

    def __init__(self, first: Session, plan: Plan, journal: Journal) -> None:
        self._first = first
        self._journal = journal
        self.cases, self.efforts = plan.cases, plan.efforts
        with closing(self._new_chat()) as chat:
            self.trials = trials_for(chat, plan)
            system = chat.setup.whole_system()
        self.budget = Budget(first.runtime, first.selection, system, of_jobs=self.is_of_jobs)
        self.results: list[Run | Failure] = []
        self.warnings: dict[str, None] = {}
        self.why_stopped = ""
        self.is_at_a_limit = False  # A job has been stopped for its cost.

    @abstractmethod
    async def prepare(self, progressed: Progress) -> list[str]:
        """Settle the trials, spending nothing. Return what the user should hear before starting."""

    @abstractmethod
    async def _try(self, trial: Trial) -> Reply | Failure: ...

    @abstractmethod
    async def _is_right(self, reply: Reply, case: Case) -> bool: ...

    def close(self) -> None:  # noqa: B027
        """Let go of what `prepare` made."""

    @property
    def unsent(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.key not in self._journal.replies]

    @property
    def tallies(self) -> list[Tally]:
        runs = [result for result in self.results if isinstance(result, Run)]
        failures = [result for result in self.results if isinstance(result, Failure)]
        return on_same_cases(
            [
                Tally(e, [r for r in runs if r.effort == e], [f for f in failures if f.effort == e])
                for e in self.efforts
            ]
        )

    async def run(self, progressed: Progress) -> None:
        async def take(trial: Trial) -> None:
            reply = self._journal.replies.get(trial.key) or await self._send(trial)
            if isinstance(reply, Reply):
                is_right = await self._is_right(reply, trial.case)
                self.results.append(Run(trial.number, trial.effort, reply, is_right))
            elif reply:
                self._note_failure(reply)
            progressed(len(self.results), len(self.trials))

        progressed(0, len(self.trials))
        # What is paid for comes first, so that a broken --check is found before more is.
        for trial in self.trials:
            if trial.key in self._journal.replies:
                await take(trial)
        await side_by_side(take, self.unsent)

    async def _send(self, trial: Trial) -> Reply | Failure | None:
        """Return None if the sweep must stop."""
        if concern := self.why_stopped or await self.budget.reserve(trial):
            self.why_stopped = concern
            return None
        reply = await self._try(trial)
        if isinstance(reply, Reply):
            self._journal.add(trial.key, reply)
        return reply

    def _new_chat(self, copy: Project | None = None) -> Session:
        first, system = self._first, self._first.setup.own_system
        chat = Session.new(first.runtime, first.selection, system, private=True, project=copy)
        chat.tools.mode, chat.tools.switches = AGENT if copy else CHAT, Switches()
        return chat

    async def _ask(self, chat: Session, trial: Trial) -> Turn:
        def hold_to_limits(event: SessionEvent) -> None:
            if isinstance(event, StepEnded) and (turn := chat.running) and turn.has_calls:
                is_last = not (turn.last_step and turn.last_step.calls)
                concern = self.budget.note_step(trial, spent_on(turn))
                if concern and not is_last:
                    self.why_stopped, self.is_at_a_limit = concern, True
                    asyncio.get_running_loop().call_soon(chat.abandon, "at a spending limit")

        chat.events.subscribe(hold_to_limits)
        prompt = Prompt(trial.case.prompt)
        # The budget holds the sweep to the limits as a whole, so the chat need not.
        submission = Submission(prompt, level=trial.effort, may_clarify=False, is_budgeted=True)
        try:
            turn = await chat.ask(submission)
        finally:
            self.budget.settle(trial, sum(map(spent_on, chat.turns)))
        self.warnings |= dict.fromkeys(turn.warnings)
        return turn

    def _outcome_of(self, turn: Turn, trial: Trial) -> Reply | Failure:
        receipt = receipt_of(turn)
        if turn.stop not in _ANSWERED:
            return Failure(trial.number, trial.effort, turn.problem, receipt.cost_usd)
        return Reply(
            without_keys(turn.text, self._first.providers.secrets),
            round(turn.total_seconds or 0, 3),
            receipt.output_tokens,
            receipt.reasoning_tokens,
            receipt.cost_usd,
            is_cut_off=turn.stop == "length",
        )

    def _note_failure(self, failure: Failure) -> None:
        self.results.append(failure)
        if not self._journal.replies and len({r.case for r in self.results}) >= _HOPELESS_CASES:
            self.why_stopped = "Every request so far has failed."


async def side_by_side(work: Callable[[T], Awaitable[None]], items: Iterable[T]) -> None:
    """Work on a few items at a time, in order. The first error ends them all."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    workers = [asyncio.create_task(worker()) for _ in range(AT_ONCE)]
    try:
        await asyncio.gather(*workers)
    finally:
        for task in workers:
            if not task.cancelling():  # A second cancel would cut short its clearing up.
                task.cancel()
        await asyncio.wait(workers)

"""What a sweep is likely to cost, and holding it to the config's limits."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Usage
from zeph_tui.chat.context.window import estimate
from zeph_tui.chat.costs.pricing import dollars, price
from zeph_tui.chat.costs.track_record import usual_output
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.triage.preferences import strength
from zeph_tui.selection.selection import Selection
from zeph_tui.store.ledger import spent_today
from zeph_tui.store.records import new_id
from zeph_tui.sweep.plan import Trial

# Guesses, for a level that this user has never had an answer from.
_ANSWER_TOKENS, _MAX_THINKING_TOKENS = 300, 2000
# Guesses for a job: its steps, its system prompt and tools, and what each step's tools return.
_JOB_STEPS, _JOB_TOKENS, _RESULT_TOKENS = 15, 3000, 1500


class Budget:
    def __init__(
        self, runtime: Runtime, selection: Selection, system: str, *, of_jobs: bool
    ) -> None:
        self._store = runtime.store
        self._limits = runtime.launch.settings.spending
        self._guard = runtime.spending
        self._selection = selection
        self._system_tokens = estimate(system)
        self._of_jobs = of_jobs
        self._one = "One job" if of_jobs else "One request"
        self._outputs: dict[str, int] = {}
        self._paid: dict[str, list[float]] = defaultdict(list)  # By effort.
        self._under_way: dict[Trial, float] = {}  # What is set aside for each.
        self._so_far: dict[Trial, float] = {}  # What the steps of each job have cost.
        self._ids: dict[Trial, str] = defaultdict(new_id)  # In the ledger.

    def likely_cost(self, trials: Sequence[Trial]) -> float | None:
        costs = [self._expected(trial) for trial in trials]
        return None if None in costs else math.fsum(filter(None, costs))

    def check(self, trials: Sequence[Trial]) -> None:
        """Refuse a sweep that is likely to pass a limit."""
        lack = self.likely_cost(trials) is None and self._guard.lack_of_price(self._selection)
        if lack:
            raise UserError(lack)
        costs = [self._expected(trial) or 0 for trial in trials]
        if concern := self._concern(max(costs), sum(costs), self._spent_today()):
            raise UserError(
                f"{concern} Use fewer cases or levels, or raise the limit in the config."
            )

    async def reserve(self, trial: Trial) -> str:
        """Set aside a trial's likely cost. If that would pass a limit, return a sentence."""
        expected = self._expected(trial) or 0
        concern = await self._guard.concern(self._one, expected, sets_aside=self._ids[trial])
        if not concern:
            self._under_way[trial] = expected
        return concern

    def note_step(self, trial: Trial, usd: float) -> str:
        """Take in what a job has cost so far. If a like step would pass a limit, say so."""
        step = usd - self._so_far.get(trial, 0)
        self._so_far[trial] = usd
        self._under_way[trial] = max(self._under_way[trial], usd + step)
        self._record(trial, self._under_way[trial])
        spent = self._spent_today() - sum(self._under_way.values()) + sum(self._so_far.values())
        return self._concern(usd + step, step * len(self._under_way), spent)

    def settle(self, trial: Trial, usd: float) -> None:
        del self._under_way[trial]
        self._so_far.pop(trial, None)
        self._record(trial, usd)
        if usd:
            self._paid[trial.effort].append(usd)

    def _record(self, trial: Trial, usd: float) -> None:
        self._guard.record(self._ids[trial], usd, is_private=self._store.read_only)

    def _concern(self, one: float, total: float, spent: float) -> str:
        turn_limit, day_limit = self._limits.turn_usd, self._limits.day_usd
        if turn_limit is not None and one > turn_limit:
            return (
                f"{self._one} would cost about {dollars(one)}, "
                f"past the limit of {dollars(turn_limit)} (spending.turn_usd)."
            )
        if day_limit is not None and total and spent + total > day_limit:
            return (
                f"With {dollars(spent)} spent today, about {dollars(total)} more would pass the "
                f"limit of {dollars(day_limit)} (spending.day_usd)."
            )
        return ""

    def _expected(self, trial: Trial) -> float | None:
        if paid := self._paid[trial.effort]:
            return fmean(paid)
        sent, output = self._system_tokens + estimate(trial.case.prompt), self._output(trial.effort)
        if not self._of_jobs:
            return price(Usage(sent, output), self._selection).usd
        # Each step sends all that went before, from the cache. The middle one stands for them all.
        new = _RESULT_TOKENS + output
        sent += _JOB_TOKENS + new * _JOB_STEPS // 2
        step = price(Usage(sent, output, cached=sent - new), self._selection).usd
        return step and step * _JOB_STEPS

    def _output(self, effort: str) -> int:
        if effort not in self._outputs:
            selection = self._selection.pick(effort)
            thinking = _MAX_THINKING_TOKENS * strength(selection, effort)
            # A job's step is mostly a call, which needs less thought than a whole answer.
            guess = _ANSWER_TOKENS + thinking / (4 if self._of_jobs else 1)
            usual = None if self._of_jobs else usual_output(self._store, selection)
            limit = selection.provider.entry.max_tokens or math.inf
            self._outputs[effort] = round(usual or min(guess, limit))
        return self._outputs[effort]

    def _spent_today(self) -> float:
        if self._limits.day_usd is not None:
            with suppress(UserError):  # The next trial meets it again, and stops the sweep.
                return self._store.ask(spent_today)
        return 0

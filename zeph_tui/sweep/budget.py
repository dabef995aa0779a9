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
from zeph_tui.sweep.plan import Job

# Guesses, for a level that this user has never had an answer from.
_ANSWER_TOKENS, _MAX_THINKING_TOKENS = 300, 2000


class Budget:
    def __init__(self, runtime: Runtime, selection: Selection, system: str) -> None:
        self._store = runtime.store
        self._limits = runtime.launch.settings.spending
        self._guard = runtime.spending
        self._selection = selection
        self._system_tokens = estimate(system)
        self._outputs: dict[str, int] = {}
        self._paid: dict[str, list[float]] = defaultdict(list)  # By effort.
        self._under_way: dict[Job, str] = {}  # Each has an id in the ledger.

    def likely_cost(self, jobs: Sequence[Job]) -> float | None:
        costs = [self._expected(job) for job in jobs]
        return None if None in costs else math.fsum(filter(None, costs))

    def check(self, jobs: Sequence[Job]) -> None:
        """Refuse a sweep that is likely to pass a limit."""
        lack = self.likely_cost(jobs) is None and self._guard.lack_of_price(self._selection)
        if lack and self._selection.provider.bills_for(self._selection.model):
            raise UserError(lack)
        costs = [self._expected(job) or 0 for job in jobs]
        if concern := self._concern(max(costs), sum(costs), self._spent_today()):
            raise UserError(
                f"{concern} Use fewer cases or levels, or raise the limit in the config."
            )

    async def reserve(self, job: Job) -> str:
        """Set aside a request's likely cost. If that would pass a limit, return a sentence."""
        id, expected = self._under_way.setdefault(job, new_id()), self._expected(job) or 0
        return await self._guard.concern("One request", expected, sets_aside=id)

    def settle(self, job: Job, usd: float) -> None:
        self._guard.record(self._under_way.pop(job), usd, is_private=self._store.read_only)
        if usd:
            self._paid[job.effort].append(usd)

    def _concern(self, one: float, total: float, spent: float) -> str:
        turn_limit, day_limit = self._limits.turn_usd, self._limits.day_usd
        if turn_limit is not None and one > turn_limit:
            return (
                f"One request would cost about {dollars(one)}, past the limit of "
                f"{dollars(turn_limit)} (spending.turn_usd)."
            )
        if day_limit is not None and total and spent + total > day_limit:
            return (
                f"With {dollars(spent)} spent today, about {dollars(total)} more would pass the "
                f"limit of {dollars(day_limit)} (spending.day_usd)."
            )
        return ""

    def _expected(self, job: Job) -> float | None:
        if paid := self._paid[job.effort]:
            return fmean(paid)
        usage = Usage(self._system_tokens + estimate(job.case.prompt), self._output(job.effort))
        return price(usage, self._selection).usd

    def _output(self, effort: str) -> int:
        if effort not in self._outputs:
            selection = self._selection.pick(effort)
            guess = _ANSWER_TOKENS + _MAX_THINKING_TOKENS * strength(selection, effort)
            usual = usual_output(self._store, selection)
            limit = selection.provider.entry.max_tokens or math.inf
            self._outputs[effort] = round(usual or min(guess, limit))
        return self._outputs[effort]

    def _spent_today(self) -> float:
        if self._limits.day_usd is not None:
            with suppress(UserError):  # The first request meets it again, and stops the sweep.
                return self._store.ask(spent_today)
        return 0

"""What a sweep is likely to cost, and holding it to the config's limits."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from functools import partial
from statistics import fmean

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Usage
from zeph_tui.chat.context.window import estimate
from zeph_tui.chat.costs.pricing import dollars, price
from zeph_tui.chat.costs.track_record import usual_output
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.triage.preferences import strength
from zeph_tui.selection.selection import Selection
from zeph_tui.store.ledger import add_spent, spent_since
from zeph_tui.sweep.plan import Job

# Guesses, for a level that this user has never had an answer from.
_ANSWER_TOKENS, _MAX_THINKING_TOKENS = 300, 2000


class Budget:
    def __init__(self, runtime: Runtime, selection: Selection, system: str) -> None:
        self._store = runtime.store
        self._limits = runtime.launch.settings.spending
        self._selection = selection
        self._system_tokens = estimate(system)
        self._outputs: dict[str, int] = {}
        self._paid: dict[str, list[float]] = defaultdict(list)  # By effort.
        self._under_way: dict[Job, float] = {}
        self._spent_before = self._spent_today()

    def likely_cost(self, jobs: Sequence[Job]) -> float | None:
        costs = [self._expected(job) for job in jobs]
        return None if None in costs else math.fsum(filter(None, costs))

    def check(self, jobs: Sequence[Job]) -> None:
        """Refuse a sweep that is likely to pass a limit."""
        costs = [self._expected(job) or 0 for job in jobs]
        if concern := self._concern(max(costs), sum(costs), self._spent_before):
            raise UserError(
                f"{concern} Use fewer cases or levels, or raise the limit in the config."
            )

    async def reserve(self, job: Job) -> str:
        """Set aside a request's likely cost. If that would pass a limit, return a sentence."""
        in_ledger = await asyncio.to_thread(self._spent_today)  # Other windows spend too.
        spent = max(in_ledger, self._spent_before + sum(map(sum, self._paid.values())))
        expected = self._expected(job) or 0
        concern = self._concern(expected, expected + sum(self._under_way.values()), spent)
        if not concern:
            self._under_way[job] = expected
        return concern

    def settle(self, job: Job, usd: float | None) -> None:
        del self._under_way[job]
        if usd:
            self._paid[job.effort].append(usd)
            if not self._store.read_only:
                self._store.write(partial(add_spent, usd=usd), owner=job)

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
            midnight = datetime.combine(date.today(), time()).astimezone()
            with suppress(UserError):  # Then the sweep's own count is all there is to go by.
                return self._store.ask(partial(spent_since, moment=midnight, besides=""))
        return 0

"""The spending guard: estimating turns before they are sent, against the config's limits."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time

from zeph_tui.chat.context import input_estimate
from zeph_tui.chat.costs import dollars, price
from zeph_tui.chat.track_record import track_record
from zeph_tui.chat.turn import Turn
from zeph_tui.config.schema import Spending
from zeph_tui.errors import UserError
from zeph_tui.providers.events import Usage
from zeph_tui.store import Store

_OUTPUT_WITH_NO_RECORD = 1000


class SpendingGuard:
    def __init__(self, limits: Spending, store: Store) -> None:
        self._limits = limits
        self._store = store
        self._unsaved = Counter[date]()  # In millionths of a dollar.
        self._unpriced: set[str] = set()

    @property
    def is_on(self) -> bool:
        return self._limits != Spending()

    def count_unsaved(self, turn: Turn) -> None:
        """Hold a private turn against today's limit, for as long as this run lasts."""
        self._unsaved[date.today()] += round((turn.cost.usd or 0) * 1e6)

    async def concern(self, turns: Sequence[Turn]) -> str:
        """Return a sentence if these turns, sent together, would pass a limit, else ""."""
        return await asyncio.to_thread(self._concern, turns) if self.is_on else ""

    def _concern(self, turns: Sequence[Turn]) -> str:
        estimates = [usd for turn in turns if (usd := self._estimate(turn))]
        if not estimates:
            return ""
        turn_limit, day_limit = self._limits.turn_usd, self._limits.day_usd
        subject = "This comparison" if turns[1:] else "This turn"
        about = f"{subject} would cost about {dollars(sum(estimates))}"
        if turn_limit is not None and sum(estimates) > turn_limit:
            return f"{about}, past the limit of {dollars(turn_limit)} (spending.turn_usd)."
        if day_limit is not None and (spent := self._spent_today()) + sum(estimates) > day_limit:
            return (
                f"{about}. With {dollars(spent)} spent today, that passes the limit of "
                f"{dollars(day_limit)} (spending.day_usd)."
            )
        return ""

    def _estimate(self, turn: Turn) -> float | None:
        selection = turn.selection
        usual = track_record(self._store, selection, least=1).get(selection.level)
        output = usual.output if usual and usual.output else _OUTPUT_WITH_NO_RECORD
        cost = price(Usage(input_estimate(turn), round(output)), selection)
        is_news = cost.usd is None and selection.title not in self._unpriced
        if is_news and selection.provider.key_source:  # One with no key sends no bill.
            self._unpriced.add(selection.title)
            turn.warn(
                f"{selection.title} has no price, so the spending limits cannot hold it back. "
                "Give it input_usd and output_usd in the config."
            )
        return cost.usd

    def _spent_today(self) -> float:
        from zeph_tui.store.ledger import spent_since

        spent, midnight = 0.0, datetime.combine(date.today(), time()).astimezone()
        with suppress(UserError):  # Saving reports it, and those turns count as unsaved.
            spent = self._store.ask(lambda database: spent_since(database, midnight))
        return spent + self._unsaved[date.today()] / 1e6

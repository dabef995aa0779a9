"""The spending guard: estimating turns before they are sent, against the config's limits."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from weakref import WeakKeyDictionary

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Usage
from zeph_tui.base.questions import Confirmation, User
from zeph_tui.chat.context.window import input_estimate
from zeph_tui.chat.costs.pricing import cost_of, dollars, price
from zeph_tui.chat.turn import WAITING_FOR_USER, Turn
from zeph_tui.config.schema import Spending
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Cost
from zeph_tui.store.store import Store

_OUTPUT_WITH_NO_RECORD = 1000
_ASK_AGAIN_ABOVE = 1.25  # Times what the user last agreed to.


class OverLimit(UserError):
    """A spending limit stands."""


async def get_consent(concern: str, user: User, *, is_under_way: bool = False) -> None:
    """Raise unless the user lets a limit be passed."""
    if not user.is_present:
        raise OverLimit(f"{concern} Lower the effort, or raise the limit in the config.")
    question, outcome = ("Go on", "Stopped") if is_under_way else ("Send it", "Not sent")
    if not await user.ask(Confirmation(f"{concern} {question} anyway?", is_costly=True)):
        raise OverLimit(f"{outcome}. {concern}")


class SpendingGuard:
    def __init__(self, limits: Spending, store: Store) -> None:
        self._limits = limits
        self._store = store
        self._unsaved = Counter[date]()  # In millionths of a dollar.
        self._unpriced: set[str] = set()
        self._agreed = WeakKeyDictionary[Turn, float]()

    @property
    def is_on(self) -> bool:
        return self._limits != Spending()

    def count_unsaved(self, cost: Cost) -> None:
        """Hold a private turn against today's limit, for as long as this run lasts."""
        self._unsaved[date.today()] += round((cost.usd or 0) * 1e6)

    async def check(
        self, turn: Turn, selection: Selection, user: User, save: Callable[[], object]
    ) -> bool:
        """Ask before a turn's next step passes a limit. Return whether the user was asked."""
        is_agreed_already = turn.comparison and not turn.steps  # As a whole, with its other lanes.
        if not self.is_on or is_agreed_already:
            return False
        await self.estimate(turn, selection)
        save()  # Before the sum is read, so that two chats at once see each other.
        concern, expected = await self.concern([turn]), turn.reserved_usd or 0
        agreed = self._agreed.get(turn, turn.settings.agreed_usd)
        if not concern or expected <= agreed * _ASK_AGAIN_ABOVE:
            return False
        with turn.waiting(WAITING_FOR_USER):
            await get_consent(concern, user, is_under_way=bool(turn.steps))
        self._agreed[turn] = expected
        return True

    async def estimate(self, turn: Turn, selection: Selection) -> None:
        """Note what a turn will have cost by the end of its next step."""
        if self.is_on:
            step = await asyncio.to_thread(self._next_step, turn, selection)
            turn.reserved_usd = None if step is None else step + (cost_of(turn).usd or 0)

    async def concern(self, turns: Sequence[Turn], subject: str = "This turn") -> str:
        """Return a sentence if these estimated turns would together pass a limit, else ""."""
        if not (expected := sum(turn.reserved_usd or 0 for turn in turns)):
            return ""
        turn_limit, day_limit = self._limits.turn_usd, self._limits.day_usd
        about = f"{subject} would cost about {dollars(expected)}"
        if turn_limit is not None and expected > turn_limit:
            return f"{about}, past the limit of {dollars(turn_limit)} (spending.turn_usd)."
        if day_limit is None:
            return ""
        spent = await asyncio.to_thread(self._spent_today, turns[0])
        if spent + expected > day_limit:
            return (
                f"{about}. With {dollars(spent)} spent today, that passes the limit of "
                f"{dollars(day_limit)} (spending.day_usd)."
            )
        return ""

    def _next_step(self, turn: Turn, selection: Selection) -> float | None:
        from zeph_tui.chat.costs.track_record import usual_output

        output = usual_output(self._store, selection) or _OUTPUT_WITH_NO_RECORD
        cost = price(Usage(input_estimate(turn), round(output)), selection)
        is_news = cost.usd is None and selection.title not in self._unpriced
        if is_news and selection.provider.key_source:  # One with no key sends no bill.
            self._unpriced.add(selection.title)
            turn.warn(
                f"{selection.title} has no price, so the spending limits cannot hold it back. "
                "Give it input_usd and output_usd in the config."
            )
        return cost.usd

    def _spent_today(self, besides: Turn) -> float:
        from zeph_tui.store.ledger import spent_since

        spent, midnight = 0.0, datetime.combine(date.today(), time()).astimezone()
        with suppress(UserError):  # Saving reports it, and those turns count as unsaved.
            spent = self._store.ask(lambda database: spent_since(database, midnight, besides.id))
        return spent + self._unsaved[date.today()] / 1e6

"""The spending guard: each request's likely cost is set aside before it is sent."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Usage
from zeph_tui.base.questions import Confirmation, User
from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.chat.context.window import input_estimate
from zeph_tui.chat.costs.pricing import dollars, price, spent_on
from zeph_tui.chat.turn import WAITING_FOR_USER, Turn
from zeph_tui.config.schema import Spending
from zeph_tui.selection.selection import Selection
from zeph_tui.store import ledger
from zeph_tui.store.store import Store

if TYPE_CHECKING:
    from sqlite3 import Connection

_OUTPUT_WITH_NO_RECORD = 1000
_ASK_AGAIN_ABOVE = 1.25  # Times what the user last agreed to.


class OverLimit(UserError):
    """A spending limit stands."""


class SpendingGuard:
    def __init__(self, limits: Spending, store: Store) -> None:
        self._limits = limits
        self._store = store
        self._agreed = WeakKeyDictionary[Turn, float]()
        self._unpriced: set[str] = set()  # The models that the user knows to have no price.

    @property
    def is_on(self) -> bool:
        return self._limits != Spending()

    async def check(
        self, turn: Turn, selection: Selection, user: User, tokens: int | None = None
    ) -> bool:
        """Ask before a turn's next request passes a limit. Return whether the user was asked.

        `tokens` is the size of a request that does not carry the history.
        """
        if not self.is_on or turn.settings.is_budgeted:
            return False
        expected = await asyncio.to_thread(self._expected, turn, selection, tokens)
        if expected is None:
            return await self._go_without_price(turn, selection, user)
        concern = await self.concern("This turn", expected, sets_aside=turn.id)
        if not concern:
            return False
        must_ask = expected > self._agreed.get(turn, 0) * _ASK_AGAIN_ABOVE
        if must_ask:
            with turn.waiting(WAITING_FOR_USER):
                await _get_consent(concern, user, is_under_way=bool(turn.steps))
            self._agreed[turn] = expected
        self.record(turn.id, expected, is_private=True)
        return must_ask

    async def check_together(self, turns: Sequence[Turn], user: User) -> None:
        """Ask once for the lanes of a comparison. Each sets its own share aside when it starts."""
        if not self.is_on:
            return
        shares = {}
        for turn in turns:
            shares[turn] = await asyncio.to_thread(self._expected, turn, turn.selection)
            if shares[turn] is None:
                await self._go_without_price(turn, turn.selection, user)
        if concern := await self.concern("This comparison", sum(filter(None, shares.values()))):
            await _get_consent(concern, user)
            self._agreed |= {turn: share or 0 for turn, share in shares.items()}

    async def concern(self, subject: str, usd: float, *, sets_aside: str = "") -> str:
        """Return a sentence if a cost would pass a limit. Otherwise set it aside under that id."""
        turn_limit, day_limit = self._limits.turn_usd, self._limits.day_usd
        about = f"{subject} would cost about {dollars(usd)}"
        is_dear = turn_limit is not None and usd > turn_limit
        if is_dear:
            about += f", past the limit of {dollars(turn_limit or 0)} (spending.turn_usd)"
        of_turn = f"{about}." if is_dear else ""
        if day_limit is None or not usd:
            return of_turn

        def in_one_transaction(database: "Connection") -> str:
            if (spent := ledger.spent_today(database, besides=sets_aside)) + usd > day_limit:
                return (
                    f"{about}. With {dollars(spent)} spent today, that passes the limit of "
                    f"{dollars(day_limit)} (spending.day_usd)."
                )
            if sets_aside and not is_dear:
                ledger.record(database, sets_aside, usd)
            return of_turn

        try:
            return await asyncio.wrap_future(self._store.transact(in_one_transaction))
        except UserError as error:
            return f"{about}, and cannot be counted against the limit (spending.day_usd). {error}"

    def record(self, id: str, usd: float, *, is_private: bool) -> None:
        """What is private leaves its amount only if the day has a limit."""
        may_be_set_aside = self._limits.day_usd is not None
        if may_be_set_aside or (usd and not is_private):
            self._store.write(partial(ledger.record, id=id, usd=usd), owner=id)

    def lack_of_price(self, selection: Selection) -> str:
        """Return a sentence for a model that has no price, if a limit is set and it may bill."""
        provider = selection.provider
        if not (self.is_on and provider.bills_for(selection.model)):
            return ""
        table = f'[providers.{provider.name}.models."{selection.model}"]'
        fix = f"Give it input_usd and output_usd under {table} in the config"
        if provider.for_this_run and provider.name == COMPATIBLE:
            fix = "Add its server to the config with input_usd and output_usd, and use --provider"
        return f"{selection.title} has no price, so the spending limits cannot hold it back. {fix}."

    async def _go_without_price(self, turn: Turn, selection: Selection, user: User) -> bool:
        lack = self.lack_of_price(selection)
        if not lack or selection.title in self._unpriced:
            return False
        if not user.is_present:
            raise OverLimit(lack)
        with turn.waiting(WAITING_FOR_USER):
            await _get_consent(lack, user, is_under_way=bool(turn.steps))
        self._unpriced.add(selection.title)
        return True

    def _expected(
        self, turn: Turn, selection: Selection, tokens: int | None = None
    ) -> float | None:
        """Return what a turn will have cost by the end of its next request."""
        from zeph_tui.chat.costs.track_record import usual_output

        output = usual_output(self._store, selection) or _OUTPUT_WITH_NO_RECORD
        usd = price(Usage(tokens or input_estimate(turn), round(output)), selection).usd
        return None if usd is None else usd + spent_on(turn)


async def _get_consent(concern: str, user: User, *, is_under_way: bool = False) -> None:
    if not user.is_present:
        raise OverLimit(f"{concern} To go on, change that limit in the config.")
    question, outcome = ("Go on", "Stopped") if is_under_way else ("Send it", "Not sent")
    if not await user.ask(Confirmation(f"{concern} {question} anyway?", is_costly=True)):
        raise OverLimit(f"{outcome}. {concern}")

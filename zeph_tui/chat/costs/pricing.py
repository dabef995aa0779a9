"""What turns cost: from the server's bill, else from its counts, else by estimate."""

from collections.abc import Iterable
from functools import partial, reduce
from typing import NamedTuple

from zeph_tui.base.messages import Usage
from zeph_tui.chat.context.window import estimate, input_estimate
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import REPEATS_ITSELF, Turn
from zeph_tui.providers.events import ServedAs
from zeph_tui.providers.lenient import text_at
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import UNPRICED, Cost

# For one web search, by the model's maker. Google's price depends on a monthly free share.
_SEARCH_USD = {"anthropic": 0.01, "openai": 0.01}
_AN_HOUR_IN_THE_CACHE = 2  # Times the price of plain input.
_PRICED_APART = ("priority", "fast", "flex")  # Service tiers.


class Total(NamedTuple):
    usd: float | None = None
    is_estimate: bool = False
    unpriced: int = 0  # Turns that are not in it.

    def plus(self, cost: Cost) -> "Total":
        if cost.usd is None:
            return self._replace(unpriced=self.unpriced + 1)
        return Total(
            (self.usd or 0) + cost.usd, self.is_estimate or cost.is_estimate, self.unpriced
        )

    def __str__(self) -> str:
        if self.usd is None:
            return ""
        amount = dollars(self.usd, is_estimate=self.is_estimate)
        return f"{amount}+" if self.unpriced else amount


def dollars(usd: float, *, is_estimate: bool = False) -> str:
    """Round so that a small amount never reads as nothing."""
    if 0 < usd < 0.0001:
        return "<$0.0001"
    places = 4 if 0 < usd < 0.01 else 3 if 0 < usd < 1 else 2
    return f"{'~' if is_estimate else ''}${usd:,.{places}f}"


def total_of(costs: Iterable[Cost]) -> Total:
    return reduce(Total.plus, costs, Total())


def price(
    usage: Usage, selection: Selection, model: str = "", served_as: ServedAs | None = None
) -> Cost:
    """Return what some tokens cost now, on the selection's model or on one that stood in for it."""
    if usage.input is None or usage.output is None:
        return UNPRICED
    provider, served_as = selection.provider, served_as or ServedAs()
    asked = provider.entry.extra_body  # It counts until the server says what it really used.
    tier = served_as.service_tier or text_at(asked, "service_tier") or text_at(asked, "serviceTier")
    region = served_as.region or text_at(asked, "inference_geo")
    rates_at = partial(provider.rates, model or selection.model, region=region)
    size = usage.input // served_as.hops  # A long prompt costs more, but each request counts alone.
    rates = rates_at(size, service_tier=tier)
    if rates is None:
        return UNPRICED
    cached = min(usage.cached or 0, usage.input)
    written = min(usage.cache_written or 0, usage.input - cached)
    for_an_hour = min(served_as.cached_for_an_hour, written)
    write_rate = rates.input if rates.cache_write is None else rates.cache_write
    millionths = (
        (usage.input - cached - written) * rates.input
        + cached * (rates.input if rates.cached is None else rates.cached)
        + (written - for_an_hour) * write_rate
        + for_an_hour * rates.input * _AN_HOUR_IN_THE_CACHE
        + usage.output * rates.output
    )
    search_usd = _SEARCH_USD.get(selection.spec.maker or "") if served_as.searches else 0
    usd = millionths / 1e6 + served_as.searches * (search_usd or 0)
    lacks_a_rate = search_usd is None or bool(cached and rates.cached is None)
    lacks_a_rate |= bool(written and rates.cache_write is None)
    lacks_a_rate |= tier in _PRICED_APART and rates == rates_at(size)
    lacks_a_rate |= size < usage.input and rates != rates_at(usage.input, service_tier=tier)
    return Cost(round(usd, 10), is_estimate=lacks_a_rate)


def is_cut(turn: Turn, step: Step) -> bool:
    """Tell whether a step has run up a bill that its server has not finished counting."""
    has_begun = bool(step.items)
    if step.stop == "error":
        return has_begun and (step.usage.output or 0) <= 1  # Anthropic opens with a count of 1.
    if step.detail == REPEATS_ITSELF:
        return True
    if step.calls and step.usage.input is None:  # A server that fails a call sends no counts.
        return True
    was_waiting = not (turn.stored or step.retry)
    return step.stop in (None, "cancelled") and (has_begun or was_waiting)


def usage_so_far(turn: Turn, step: Step) -> Usage:
    """Fill in, from the text, the counts that a running or cut step lacks."""
    usage, thought = step.usage, max(step.usage.reasoning or 0, estimate(step.thinking))
    output = max(usage.output or 0, thought + estimate(step.written))
    if usage.input is None and step.input_estimate is None:
        step.input_estimate = input_estimate(turn, before=step)  # Once: it reads the whole chat.
    sent = step.input_estimate if usage.input is None else usage.input
    return Usage(sent, output, thought or None, usage.cached, usage.cache_written)


def cost_of(turn: Turn) -> Cost:
    """Price a turn, with the requests that wrote its questions or summarized its parts."""
    replies = [step for step in turn.steps if step.stop not in ("questions", "error")]
    if any(step_cost(turn, step).usd is None for step in replies):
        return UNPRICED
    total = total_of(step_cost(turn, step) for step in turn.requests)
    return Cost(total.usd, total.is_estimate)


def spent_on(turn: Turn) -> float:
    """Return what the limits count of a turn: all that is known, and an estimate of the rest."""
    spent = 0.0
    for step in turn.requests:
        usd = step_cost(turn, step).usd
        if usd is None and step.items and step.stop != "questions":  # Its server gave no counts.
            usd = price(usage_so_far(turn, step), step.selection).usd
        spent += usd or 0
    return spent


def step_cost(turn: Turn, step: Step) -> Cost:
    if step.cost is not None:
        return step.cost
    if step.billed is not None:
        return Cost(step.billed)
    is_estimate = is_cut(turn, step)
    usage = usage_so_far(turn, step) if is_estimate else step.usage
    cost = price(usage, step.selection, step.served_by, step.served_as)
    if cost.usd is None and step.served_by:
        cost, is_estimate = price(usage, step.selection, served_as=step.served_as), True
    return UNPRICED if cost.usd is None else Cost(cost.usd, is_estimate or cost.is_estimate)

"""List prices, from a table that scripts/update_prices.py writes."""

import json
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.ids import lookup_key
from zeph_tui.catalog.rows import ModelEntry, home_of

TABLE = Path(__file__).with_name("prices.json")
_ROUTER = "openrouter"

# Each has a list of [input tokens above which it holds, dollars] for each rate.
Periods = list[dict[str, Any]]


class Rates(NamedTuple):
    """Dollars for a million tokens. With no cache rate, those tokens count as plain input."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None


def rates_for(
    model: str, host: str, entry: ModelEntry, input_tokens: int, moment: datetime
) -> Rates | None:
    """Return a model's rates for a request of some size at some time. The user's entry wins."""
    periods = _listed(model, host)
    if not periods and host == _ROUTER and ":" not in model:  # It passes makers' prices on.
        periods = _listed(model, home_of(model))
    moment = moment.astimezone(UTC)
    period = next((p for p in reversed(periods) if _holds(p, moment)), {})
    rates = {
        name: dollars
        for name in Rates._fields
        for above, dollars in period.get(name, ())
        if input_tokens > above or not above
    }
    own = {name: getattr(entry, f"{name}_usd") for name in Rates._fields}
    rates |= {name: dollars for name, dollars in own.items() if dollars is not None}
    return Rates(**rates) if {"input", "output"} <= rates.keys() else None


def _listed(model: str, host: str) -> Periods:
    if host not in HOSTS or HOSTS[host].self_hosted:
        return []
    if exact := _table().get(host, {}).get(model.lower()):
        return exact
    # A router's variants, such as :free, have prices of their own.
    return [] if host == _ROUTER else _by_key(host).get(lookup_key(model), [])


def _holds(period: dict[str, Any], moment: datetime) -> bool:
    if hours := period.get("hours"):
        (start, end), now = hours, f"{moment:%H:%M}"
        return bool(start <= now < end if start < end else not end <= now < start)
    return bool(period.get("from", "") <= f"{moment:%Y-%m-%d}")


@cache
def _table() -> dict[str, dict[str, Periods]]:
    return dict(json.loads(TABLE.read_bytes()))


@cache
def _by_key(host: str) -> dict[str, Periods]:
    """The shortest id comes last and wins, since a dated release may have had another price."""
    models = _table().get(host, {})
    return {lookup_key(name): models[name] for name in sorted(models, key=len, reverse=True)}

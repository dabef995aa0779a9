"""List prices, from the file that scripts/update_prices.py writes, else from a host's table."""

import json
import math
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.ids import lookup_key
from zeph_tui.catalog.rows import ModelEntry, home_of
from zeph_tui.catalog.table import TableRow, listed_row, table_of

TABLE = Path(__file__).with_name("prices.json")
_ROUTER = "openrouter"
# By service tier or region, for a model whose own row is silent.
_OPENAI_FACTORS = {"priority": 2.0, "fast": 2.0, "flex": 0.5}
_USUAL_FACTORS = {"openai": _OPENAI_FACTORS, "azure": _OPENAI_FACTORS, "anthropic": {"us": 1.1}}

# Each has a list of [input tokens above which it holds, dollars] for each rate.
Periods = list[dict[str, Any]]


class Rates(NamedTuple):
    """Dollars for a million tokens. With no cache rate, those tokens count as plain input."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None


def rates_for(
    model: str,
    host: str,
    entry: ModelEntry,
    input_tokens: int,
    moment: datetime,
    *,
    terms: Iterable[str | None] = (),
    fetched: Path | None = None,
) -> Rates | None:
    """Return a model's rates for a request of some size at some time. The user's entry wins.

    `terms` are the service tier and the region that the server says it used.
    """
    model = entry.same_as or model
    listed = _table_row(model, host, fetched)
    periods = _listed(model, host) or ([listed.price] if listed and listed.price else [])
    period = _at(periods, moment)
    if _passes_prices_on(model, host) and (maker := home_of(model)):
        makers = _at(_listed(model, maker), moment)
        period = _with_steps(period, makers) if maker in HOSTS[host].resells else period or makers
    factors = _USUAL_FACTORS.get(host, {}) | ((listed and listed.price_factors) or {})
    factor = math.prod(factors.get(term.lower(), 1) for term in terms if term)
    rates = {
        name: dollars * factor
        for name in Rates._fields
        for above, dollars in period.get(name, ())
        if input_tokens > above or not above
    }
    own = {name: getattr(entry, f"{name}_usd") for name in Rates._fields}
    rates |= {name: dollars for name, dollars in own.items() if dollars is not None}
    return Rates(**rates) if {"input", "output"} <= rates.keys() else None


def _at(periods: Periods, moment: datetime) -> dict[str, Any]:
    return next((p for p in reversed(periods) if _holds(p, moment.astimezone(UTC))), {})


def _with_steps(period: dict[str, Any], makers: dict[str, Any]) -> dict[str, Any]:
    """A cloud charges more for a long prompt as the maker does, though a table may not say so."""
    stepped = dict(period)
    for name in Rates._fields:
        match period.get(name), makers.get(name):
            case [[_, dollars]], [[_, base], _, *_] as steps:
                stepped[name] = [[above, dollars * rate / base] for above, rate in steps]
    return stepped or makers


def _table_row(model: str, host: str, fetched: Path | None) -> TableRow | None:
    is_listed = model in table_of(host) or (fetched and model in table_of(host, fetched))
    return listed_row(model, host, fetched) if is_listed or not _is_variant(model, host) else None


def _is_variant(model: str, host: str) -> bool:
    """A router's variants, such as :free, have prices of their own."""
    return host == _ROUTER and ":" in model


def _passes_prices_on(model: str, host: str) -> bool:
    is_cloud = host in HOSTS and HOSTS[host].cloud is not None
    return is_cloud or (host in (_ROUTER, "vercel") and not _is_variant(model, host))


def _listed(model: str, host: str) -> Periods:
    if host not in HOSTS or HOSTS[host].self_hosted:
        return []
    if exact := _prices_on(host).get(model.lower()):
        return exact
    return [] if host == _ROUTER else _by_key(host).get(lookup_key(model), [])


def _holds(period: dict[str, Any], moment: datetime) -> bool:
    if period.get("workdays") and moment.isoweekday() > 5:
        return False
    if hours := period.get("hours"):
        (start, end), now = hours, f"{moment:%H:%M}"
        return bool(start <= now < end if start < end else not end <= now < start)
    return bool(period.get("from", "") <= f"{moment:%Y-%m-%d}")


@cache
def _prices_on(host: str) -> dict[str, Periods]:
    """Only this host's part of the file is parsed. It opens on a line of its own."""
    _, found, rest = TABLE.read_text("utf-8").partition(f'\n"{host}": {{\n')
    return dict(json.JSONDecoder().raw_decode("{" + rest)[0]) if found else {}


@cache
def _by_key(host: str) -> dict[str, Periods]:
    """The shortest id comes last and wins, since a dated release may have had another price."""
    models = _prices_on(host)
    return {lookup_key(name): models[name] for name in sorted(models, key=len, reverse=True)}

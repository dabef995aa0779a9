"""Adjusts a model's levels to what one host accepts, from the checked rows and the tables."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from zeph_tui.catalog.hosts import CLOSED_MAKERS, COMPATIBLE, HOSTS, MAKERS, Host
from zeph_tui.catalog.ids import bare_name
from zeph_tui.catalog.rows import CHECKED_ON, ModelEntry, Row, find_row
from zeph_tui.catalog.table import LevelSource, TableRow, listed_row
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.reasoning import resolve_mode
from zeph_tui.reasoning.levels import OFF

_BUDGET_GEMINI = re.compile(r"gemini-2[.-]5(-.*)?")
_BUDGETS_OF_EVERY_GEMINI = (512, 24_576)
_OUR_OWN_NUMBERS = ("xhigh", "max")  # On a budget model, these tiers exist only as budgets.
_LIMITS = ("max_output", "max_input", "context", "images", "pdfs", "tools")
_CHECKED = LevelSource("the maker's docs and SDKs", CHECKED_ON)


class Placed(NamedTuple):
    """What the catalog says of one model on one host."""

    entry: ModelEntry
    row: Row | None = None
    maker: str | None = None
    source: LevelSource | None = None  # None: nothing is known of how it thinks.
    verified: bool = False  # The source speaks of this very host.


def place(model: str, host: Host, table: str, fetched: Path | None, *, is_named: bool) -> Placed:
    """Combine a model's checked row with its row in a table.

    `is_named` is for a model that the user put behind a deployment, which any maker may describe.
    """
    row, listed = find_row(model), listed_row(model, table, fetched)
    maker = row.home if row and row.home != COMPATIBLE else None
    if not row and not (listed and listed.mode):
        maker, theirs = _at_maker(model, MAKERS if is_named else host.resells, fetched)
        if maker and theirs:
            theirs = replace(theirs, borrowed=not host.cloud)
            if WIRE_TRAITS[host.wire].spelled_by_host and maker == "openai" and theirs.efforts:
                theirs = replace(theirs, efforts=[w for w in theirs.efforts if w != "max"])
            listed = listed.over(theirs) if listed else theirs

    if listed and listed.mode and not (row and _outranks_tables(row, host)):
        entry = _within_native(_from_table(listed, host), row)
        placed = Placed(entry, row, maker, listed.source, not listed.borrowed)
    elif row:
        verified = _is_verified(row, host, is_listed=listed is not None)
        placed = Placed(_on_host(row, host), row, maker, _CHECKED, verified)
    else:
        placed = Placed(ModelEntry(), maker=maker)
    # A host may allow less than the maker does.
    sources = (row, listed) if row and row.home == host.name else (listed, row)
    limits = {
        name: next((v for s in sources if s and (v := getattr(s, name)) is not None), None)
        for name in _LIMITS
    }
    return placed._replace(entry=replace(placed.entry, **limits))


def _at_maker(
    model: str, makers: tuple[str, ...], fetched: Path | None
) -> tuple[str | None, TableRow | None]:
    found = ((maker, listed_row(model, maker, fetched)) for maker in makers)
    return next(((maker, row) for maker, row in found if row), (None, None))


def _outranks_tables(row: Row, host: Host) -> bool:
    """A checked row does at its maker, and on a cloud that serves the maker's own models."""
    is_resold = bool(host.cloud) and row.home in host.resells
    return row.home == host.name or host.name in row.efforts_on or is_resold


def _is_verified(row: Row, host: Host, *, is_listed: bool) -> bool:
    if row.home == "openai" and host.name == COMPATIBLE:
        return row.on_completions
    if row.home != COMPATIBLE:
        same_wire = host.name == COMPATIBLE and HOSTS[row.home].wire == host.wire
        return same_wire or _outranks_tables(row, host)
    if host.is_remote:
        return row.off_spelling != "template"
    return host.self_hosted or bool(host.models) or (is_listed and not row.off_spelling)


def _has_budget(host: Host) -> bool:
    traits = WIRE_TRAITS[host.wire]
    return bool(host.spelling and host.spelling.budget) or traits.has_budget


def _from_table(listed: TableRow, host: Host) -> ModelEntry:
    if listed.dialect == "budget" and not _has_budget(host):
        switch = OFF in (listed.efforts or ())
        return ModelEntry(mode="toggle", efforts=[OFF]) if switch else ModelEntry(mode="always")
    if listed.dialect == "budget" and WIRE_TRAITS[host.wire].tiers_need_adaptive:
        # Claude's budgets go by family, and it can always be left not thinking.
        efforts = [OFF, "low", "medium", "high", *_OUR_OWN_NUMBERS]
        return ModelEntry(mode="toggle", dialect="budget", efforts=efforts)
    minimum = max(listed.budget_min or 0, WIRE_TRAITS[host.wire].min_budget)
    return replace(listed, budget_min=minimum) if listed.names_budget else listed


def _within_native(entry: ModelEntry, row: Row | None) -> ModelEntry:
    """Drop the levels that a host accepts and then runs as another, since the model lacks them."""
    if not (row and row.efforts and entry.efforts):
        return entry
    # For other open models, a host has words of its own for the native levels.
    if row.home not in CLOSED_MAKERS and row.off_spelling:
        return entry
    efforts = [word for word in entry.efforts if word in row.efforts]
    return replace(entry, efforts=efforts, off_support="accepted" if OFF in efforts else "rejected")


def _on_host(row: Row, host: Host) -> ModelEntry:
    """Keep of a row what holds on this host. Through a gateway, tiers are all that is left."""
    takes_budget = bool(host.spelling and host.spelling.budget)
    efforts, traits = row.efforts_on.get(host.name, row.efforts or []), WIRE_TRAITS[host.wire]
    if HOSTS[row.home].wire == host.wire:
        placed = replace(row, efforts=efforts)
        # A server can cut thinking short only where the template marks it with tags.
        tagged = host.self_hosted and row.off_spelling == "template"
        return placed.with_budget(host) if takes_budget and tagged else placed

    lost: tuple[str, ...] = ()
    if row.dialect == "budget":
        lost = _OUR_OWN_NUMBERS
    elif traits.spelled_by_host:
        lost = tuple(row.responses_only or ())
    kept = [word for word in efforts if word not in lost and word in (traits.efforts or efforts)]
    placed = replace(row, efforts=kept, dialect="tier", off_spelling=None)
    return placed if takes_budget else placed.without_budget()


def with_guess(entry: ModelEntry, model: str, host: Host) -> ModelEntry:
    """Read the dialect from an id, else take the wire's newest. Never off: it might be refused."""
    name, traits = bare_name(model), WIRE_TRAITS[host.wire]
    by_budget = replace(entry, mode="toggle", dialect="budget", off_support="rejected")
    old_claude = "claude" in name and resolve_mode(None, True, name) == "toggle"
    if traits.tiers_need_adaptive and old_claude:
        return by_budget
    if traits.has_budget and _BUDGET_GEMINI.fullmatch(name):
        low, high = _BUDGETS_OF_EVERY_GEMINI
        return replace(by_budget, budget_min=max(low, traits.min_budget), budget_max=high)
    return replace(entry, mode="adaptive")

"""What is left of a catalog row on each host, and a guess for a model that has no row."""

import re
from dataclasses import replace

from zeph_tui.catalog.hosts import COMPATIBLE, HOSTS, Host
from zeph_tui.catalog.ids import bare_name
from zeph_tui.catalog.rows import ModelEntry, Row
from zeph_tui.reasoning import resolve_mode
from zeph_tui.reasoning.levels import OFF
from zeph_tui.reasoning.modes import (
    ANTHROPIC_MESSAGES,
    GOOGLE_GENERATIVE_AI,
    OLLAMA,
    OPENAI_COMPLETIONS,
)

_OLLAMA_TAKES = (OFF, "low", "medium", "high", "max")
_BUDGET_GEMINI = re.compile(r"gemini-2[.-]5(-.*)?")
_BUDGETS_OF_EVERY_GEMINI = (512, 24_576)


def is_verified(row: Row, host: Host) -> bool:
    """Tell whether the row's sources speak of this model on this host."""
    if row.home == "openai" and host.name == COMPATIBLE:
        return row.on_completions
    if row.home == COMPATIBLE:
        return host.self_hosted or bool(host.models)
    return row.home == host.name or (host.name == COMPATIBLE and HOSTS[row.home].wire == host.wire)


def on_host(row: Row, host: Host) -> ModelEntry:
    """Keep of a row what holds on this host. Through a gateway, tiers are all that is left."""
    takes_budget = bool(host.spelling and host.spelling.budget)
    efforts = row.efforts_on.get(host.name, row.efforts or [])
    if HOSTS[row.home].wire == host.wire:
        placed = replace(row, efforts=efforts)
        # A server can cut thinking short only where the template marks it with tags.
        tagged = host.self_hosted and row.off_spelling == "template"
        return placed.with_budget(host) if takes_budget and tagged else placed

    lost: tuple[str, ...] = ()
    if row.dialect == "budget":
        lost = ("xhigh", "max")  # These exist only as our own numbers.
    elif host.wire == OPENAI_COMPLETIONS:
        lost = tuple(row.responses_only or ())
    kept = [w for w in efforts if w not in lost and (host.wire != OLLAMA or w in _OLLAMA_TAKES)]
    placed = replace(row, efforts=kept, dialect="tier", off_spelling=None)
    return placed if takes_budget else placed.without_budget()


def guess(model: str, host: Host) -> ModelEntry:
    """Read the dialect from an id, else take the wire's newest. Never off: it might be refused."""
    name = bare_name(model)
    by_budget = ModelEntry(mode="toggle", dialect="budget", off_support="rejected")
    old_claude = "claude" in name and resolve_mode(None, True, name) == "toggle"
    if host.wire == ANTHROPIC_MESSAGES and old_claude:
        return by_budget
    if host.wire == GOOGLE_GENERATIVE_AI and _BUDGET_GEMINI.fullmatch(name):
        least, most = _BUDGETS_OF_EVERY_GEMINI
        return replace(by_budget, budget_min=least, budget_max=most)
    return ModelEntry(mode="adaptive")

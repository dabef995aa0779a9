"""Reading models.dev's list. Only facts about models are taken: never a header, body or wire."""

import re
from dataclasses import replace

from zeph_tui.base.messages import Json
from zeph_tui.catalog.ids import is_usable_id, may_chat
from zeph_tui.catalog.table import TableRow
from zeph_tui.providers.lenient import (
    amount_at,
    flag_at,
    object_at,
    objects_at,
    size_at,
    text_at,
    words_at,
)
from zeph_tui.reasoning.levels import OFF, tiers_in
from zeph_tui.reasoning.options import USUAL_TIERS

# Where its name for a built-in provider is not ours.
HOST_NAMES = {
    "google": "gemini",
    "togetherai": "together",
    "fireworks-ai": "fireworks",
    "amazon-bedrock": "bedrock",
    "google-vertex": "vertex",
    "google-vertex-anthropic": "vertex",
    "azure-cognitive-services": "foundry",
}
_RATES = {
    "input": "input",
    "output": "output",
    "cached": "cache_read",
    "cache_write": "cache_write",
}


def rows_in(provider: object) -> tuple[dict[str, TableRow], int]:
    """Return a provider's chat models, newest first, and how many rows could not be read."""
    rows, bad = {}, 0
    for model, facts in object_at(provider, "models").items():
        if not (is_usable_id(model) and _is_sound(facts)):
            bad += 1
        elif may_chat(model) and answers_in_text(words_at(facts, "modalities", "output")):
            rows[model] = _row(facts)
    return dict(sorted(rows.items(), key=lambda item: item[1].released or "", reverse=True)), bad


def answers_in_text(modalities: list[str]) -> bool:
    return set(modalities) <= {"text"}


def _is_sound(facts: object) -> bool:
    if not isinstance(facts, dict) or flag_at(facts, "reasoning") is None:
        return False
    return isinstance(facts.get("reasoning_options") or [], list)


def _row(facts: Json) -> TableRow:
    inputs, released = words_at(facts, "modalities", "input"), text_at(facts, "release_date")
    return replace(
        levels_in(facts) if facts["reasoning"] else TableRow(mode="none"),
        context=size_at(facts, "limit", "context"),
        max_input=size_at(facts, "limit", "input"),
        max_output=size_at(facts, "limit", "output"),
        images="image" in inputs if inputs else None,
        pdfs=True if "pdf" in inputs else None,
        tools=flag_at(facts, "tool_call"),
        released=released if re.fullmatch(r"[\d-]{7,10}", released) else None,
        retires="0001-01-01" if facts.get("status") == "deprecated" else None,
        price=_price(object_at(facts, "cost")),
    )


def levels_in(facts: Json) -> TableRow:
    """Read `reasoning_options`, which Vercel's own list has too."""
    if facts.get("reasoning_options") == []:
        return TableRow(mode="always")
    options = {text_at(option, "type"): option for option in objects_at(facts, "reasoning_options")}
    words, budget = words_at(options, "effort", "values"), options.get("budget_tokens")
    values = options.get("effort", {}).get("values")
    has_off = isinstance(values, list) and ("none" in values or None in values)
    tiers, can_disable = tiers_in(words), has_off or "toggle" in options
    minimum, maximum = size_at(budget, "min") or 1, size_at(budget, "max")
    if maximum and maximum < minimum:
        budget = None
    if not (tiers or can_disable or budget):
        return TableRow()
    tiers_or_budgets = tiers or (USUAL_TIERS if budget else ())
    return TableRow(
        mode="toggle",
        efforts=[OFF, *tiers_or_budgets] if can_disable else list(tiers_or_budgets),
        dialect="budget" if budget and not tiers else "tier",
        off_support="accepted" if can_disable else "rejected",
        budget_min=minimum if budget else None,
        budget_max=maximum if budget else None,
    )


def _price(cost: Json) -> dict[str, list[list[float]]] | None:
    steps = {size_at(tier, "tier", "size") or 0: tier for tier in objects_at(cost, "tiers")}
    steps = (steps or {200_000: object_at(cost, "context_over_200k")}) | {0: cost}
    price = {
        ours: [
            [above, dollars]
            for above in sorted(steps)
            if (dollars := amount_at(steps[above], theirs)) is not None
        ]
        for ours, theirs in _RATES.items()
    }
    price = {name: rates for name, rates in price.items() if rates}
    return price if {"input", "output"} <= price.keys() else None

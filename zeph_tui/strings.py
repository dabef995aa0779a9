"""The levels' labels and descriptions, by translation key."""

from zeph_tui.catalog import ModelSpec
from zeph_tui.reasoning.levels import TIERS, budget_of, spoken

ENGLISH = {
    "effort.off.label": "off",
    "effort.off.description": "No thinking: the quickest and cheapest answer",
    "effort.on.label": "on",
    "effort.on.description": "Thinks first; the model decides for how long",
    "effort.minimal.label": "minimal",
    "effort.minimal.description": "Barely thinks: lookups and rewording",
    "effort.low.label": "low",
    "effort.low.description": "A short think: simple questions, small edits",
    "effort.medium.label": "medium",
    "effort.medium.description": "Balances depth and wait: everyday work",
    "effort.high.label": "high",
    "effort.high.description": "Works it through: hard bugs, design, proofs",
    "effort.xhigh.label": "xhigh",
    "effort.xhigh.description": "Thinks at length: problems that high gets wrong",
    "effort.max.label": "max",
    "effort.max.description": "All the thinking it has: the slowest and dearest",
    "effort.auto.label": "auto",
    "effort.auto.description": "Thinks hard only when the prompt looks hard",
    "effort.budget.label": "{tokens:,} tokens",
    "effort.budget.description": "Thinks for up to {tokens:,} tokens",
    "effort.default.label": "server default",
    "effort.default.description": "The server decides whether and how hard to think",
}


def label(choice: str) -> str:
    tier = TIERS.get(choice)
    return ENGLISH[tier.label_key] if tier else _other(choice, "label")


def description(choice: str) -> str:
    tier = TIERS.get(choice)
    return ENGLISH[tier.description_key] if tier else _other(choice, "description")


def without_control(spec: ModelSpec) -> str:
    """Return what stands in for the effort on a model that offers no choice."""
    if spec.options.supported:
        return "always thinks"
    return label("") if spec.refused else "no thinking"


def offered(spec: ModelSpec) -> str:
    """Return a model's choices as a cell of a table."""
    if not spec.choices:
        return without_control(spec)
    words = " ".join(map(spoken, spec.choices))
    if budget := spec.options.budget:
        words += f", or {budget.minimum:,} to {budget.maximum:,} tokens"
    return words if spec.verified else f"{words} (unverified)"


def _other(choice: str, part: str) -> str:
    tokens = budget_of(choice)
    name = "budget" if tokens is not None else spoken(choice) or "default"
    return ENGLISH[f"effort.{name}.{part}"].format(tokens=tokens)

"""What is left of a model's offer once its server has refused some of it."""

from collections.abc import Collection
from dataclasses import replace

from zeph_tui.catalog.rows import ModelEntry
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.reasoning import Budget
from zeph_tui.reasoning.levels import MEDIUM, OFF, ON, TIERS, budget_of


def without_refused(spec: ModelSpec, refused: Collection[str], entry: ModelEntry) -> ModelSpec:
    """Take refused choices out, but for those that the user's own entry declares."""
    gone = tuple(choice for choice in refused if not _vouches(entry, choice))
    if not gone or not spec.choices:
        return spec
    budget = spec.budget
    for tokens in filter(None, map(budget_of, gone)):
        budget = _narrowed(budget, tokens) if budget and spec.dialect == "budget" else None
    left = [choice for choice in spec.choices if choice not in gone]
    if spec.dialect == "budget":
        left = [c for c in left if c not in TIERS or (budget and budget.tokens_for(c) in budget)]

    spec = replace(spec, refused=gone, budget=budget)
    if left == [ON]:
        return replace(spec, mode="always")
    if not set(left) - {OFF}:
        return replace(spec, mode="none")
    return replace(
        spec,
        advertised=tuple(choice for choice in left if choice != ON),
        off_support=spec.off_support if OFF in left else "rejected",
    )


def _vouches(entry: ModelEntry, choice: str) -> bool:
    if budget_of(choice):
        return entry.names_budget
    if choice == OFF and entry.off_support:
        return entry.off_support != "rejected"
    return entry.efforts == [OFF] or choice in (entry.efforts or ())


def _narrowed(budget: Budget, tokens: int) -> Budget:
    """Where every tier is a budget, a refused one was too small or too large."""
    if tokens not in budget:
        return budget
    if tokens < budget.tokens_for(MEDIUM):
        return replace(budget, minimum=tokens + 1)
    return replace(budget, maximum=tokens - 1)

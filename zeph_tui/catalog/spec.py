"""One model on one wire: its row, the user's corrections, and what that wire can say."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

from zeph_tui.catalog.rows import HOME_WIRES, ModelEntry, Row, find_row
from zeph_tui.reasoning import (
    Budget,
    Config,
    Options,
    default_on,
    options_for,
    resolve_config,
    resolve_mode,
)
from zeph_tui.reasoning.budgets import SMALLEST_CLAUDE_BUDGET
from zeph_tui.reasoning.levels import MEDIUM, OFF
from zeph_tui.reasoning.modes import (
    ANTHROPIC_MESSAGES,
    GOOGLE_GENERATIVE_AI,
    OPENAI_COMPLETIONS,
    OPENAI_RESPONSES,
    canonical_mode,
)
from zeph_tui.reasoning.options import choices_in
from zeph_tui.reasoning.resolution import implies_adaptive

_LARGEST_CLAUDE_BUDGET = 128_000
_BUDGET_WIRES = (ANTHROPIC_MESSAGES, GOOGLE_GENERATIVE_AI)
# The ways in which each wire can say off. The first is its usual one.
_OFF_SPELLINGS = {
    ANTHROPIC_MESSAGES: ("disabled", "between_tools"),
    OPENAI_RESPONSES: ("none",),
    OPENAI_COMPLETIONS: ("none", "disabled", "template"),
    GOOGLE_GENERATIVE_AI: ("zero_budget",),
}


@dataclass(frozen=True)
class ModelSpec:
    """All that the picker and a request need to know about a model."""

    id: str
    wire: str
    mode: str
    advertised: tuple[str, ...]
    dialect: str
    off_support: str
    off_spelling: str
    default_on: bool
    budget: Budget | None
    max_output: int | None
    limit_field: str
    known: bool  # False: neither the catalog nor the user says how it thinks.
    verified: bool  # False: unknown, or known only on another wire.

    @cached_property
    def options(self) -> Options:
        return options_for(
            self.mode, self.advertised, self.wire, self.off_support, budget=self.budget
        )

    @property
    def choices(self) -> tuple[str, ...]:
        return choices_in(self.options)

    def resolve(self, choice: str) -> Config | None:
        """Return the thinking to send. With no choice, that is left to the server."""
        if not choice:
            return None
        return resolve_config(self.mode, self.advertised, self.options, choice, "", self.wire)

    def tokens_for(self, thinking: Config | None) -> int | None:
        """Return the budget that a request carries, or None if it carries none."""
        if thinking is None or not thinking.active:
            return None
        if thinking.budget is None and self.budget and self.dialect == "budget":
            return self.budget.tokens_for(thinking.effort or MEDIUM)
        return thinking.budget


def spec_for(model: str, wire: str, entry: ModelEntry | None = None) -> ModelSpec:
    """Describe a model on a wire. The user's entry outranks the catalog."""
    row = find_row(model)
    entry = entry or ModelEntry()
    declared = _corrected(_on_wire(row, wire) if row else ModelEntry(), entry)
    user_declared = any((entry.mode, entry.efforts, entry.dialect, _names_budget(entry)))
    known = row is not None or user_declared

    # An unknown model gets the wire's newest form, and no off: it might refuse one.
    mode = resolve_mode(declared.mode, True, model) if known else "adaptive"
    advertised = tuple(declared.efforts or ())
    dialect = _dialect(declared, mode, wire)
    if wire == ANTHROPIC_MESSAGES and mode in ("toggle", "adaptive"):
        if mode == "toggle" and not declared.off_support:
            declared = replace(declared, off_support="accepted")
        mode = "adaptive" if dialect == "tier" else "toggle"
    budget = _budget(declared, dialect, wire)
    if budget and dialect == "budget":
        advertised = _within(budget, options_for(mode, advertised, wire).efforts, advertised)

    return ModelSpec(
        id=model,
        wire=wire,
        mode=mode,
        advertised=advertised,
        dialect=dialect,
        off_support=declared.off_support or "",
        off_spelling=declared.off_spelling or _OFF_SPELLINGS[wire][0],
        default_on=default_on(declared.default_on),
        budget=budget,
        max_output=declared.max_output,
        limit_field="max_completion_tokens" if row and row.home == "openai" else "max_tokens",
        known=known,
        verified=user_declared or (row is not None and _speaks(row, wire)),
    )


def check_entry(model: str, wire: str, entry: ModelEntry) -> None:
    """Raise ValueError if a user's entry declares what its wire cannot send."""
    if entry.off_spelling and entry.off_spelling not in _OFF_SPELLINGS[wire]:
        accepted = ", ".join(_OFF_SPELLINGS[wire])
        raise ValueError(f"off_spelling on the {wire} wire is one of {accepted}.")
    if wire not in _BUDGET_WIRES and (entry.dialect == "budget" or _names_budget(entry)):
        raise ValueError(f"the {wire} wire has no thinking budget. List tiers under efforts.")
    if wire == ANTHROPIC_MESSAGES and 0 < (entry.budget_min or 0) < SMALLEST_CLAUDE_BUDGET:
        raise ValueError(f"budget_min on the {wire} wire is {SMALLEST_CLAUDE_BUDGET:,} or more.")
    if canonical_mode(entry.mode) == "adaptive" and entry.dialect == "budget":
        raise ValueError('an adaptive model takes tiers. Use mode = "toggle" with budgets.')
    spec_for(model, wire, entry)


def _speaks(row: Row, wire: str) -> bool:
    if row.home == "openai" and wire == OPENAI_COMPLETIONS:
        return row.on_completions
    return HOME_WIRES[row.home] == wire


def _on_wire(row: Row, wire: str) -> ModelEntry:
    """Keep of a row what holds on this wire. Through a gateway, tiers are all that is left."""
    if HOME_WIRES[row.home] == wire:
        return row
    # Above high, a budget model's tiers exist only as our own numbers.
    lost = ("xhigh", "max") if row.dialect == "budget" else row.responses_only or ()
    return replace(
        row,
        efforts=[word for word in row.efforts or () if word not in lost],
        dialect="tier",
        off_spelling=None,
        budget_family=None,
        budget_min=None,
        budget_max=None,
    )


def _corrected(row: ModelEntry, entry: ModelEntry) -> ModelEntry:
    changes = {f.name: v for f in fields(ModelEntry) if (v := getattr(entry, f.name)) is not None}
    # What the user left out must not overrule what they wrote.
    if entry.efforts is not None:
        changes.setdefault("off_support", "")
        if row.mode in ("none", "always"):
            changes.setdefault("mode", None)
    if entry.mode not in (None, row.mode):
        changes.setdefault("dialect", None)
    return replace(row, **changes)


def _names_budget(entry: ModelEntry) -> bool:
    return any((entry.budget_family, entry.budget_min, entry.budget_max))


def _dialect(declared: ModelEntry, mode: str, wire: str) -> str:
    if declared.dialect:
        return declared.dialect
    # On Anthropic's wire, a model that is not adaptive can only be told to think by a budget.
    if wire == ANTHROPIC_MESSAGES and mode == "toggle":
        adaptive = implies_adaptive(declared.efforts or ()) and not _names_budget(declared)
        return "tier" if adaptive else "budget"
    return "tier"


def _budget(declared: ModelEntry, dialect: str, wire: str) -> Budget | None:
    if dialect != "budget" and not _names_budget(declared):
        return None
    minimum = declared.budget_min or SMALLEST_CLAUDE_BUDGET
    maximum = declared.budget_max or _LARGEST_CLAUDE_BUDGET
    if declared.max_output:
        maximum = min(maximum, declared.max_output - 1)
    if minimum > maximum:
        raise ValueError(
            f"no budget fits from {minimum:,} to {maximum:,} tokens. "
            "Lower budget_min, or raise budget_max and max_output."
        )
    by_table = wire == ANTHROPIC_MESSAGES and not declared.budget_max
    return Budget(minimum, maximum, declared.budget_family or ("default" if by_table else ""))


def _within(budget: Budget, tiers: tuple[str, ...], advertised: tuple[str, ...]) -> tuple[str, ...]:
    """Drop the tiers whose budget the model would refuse."""
    fitting = tuple(tier for tier in tiers if budget.tokens_for(tier) in budget)
    if not fitting and (tiers or budget.tokens_for(MEDIUM) not in budget):
        raise ValueError(
            f"no level's budget lies from {budget.minimum:,} to {budget.maximum:,} tokens. "
            "Raise max_output, or set budget_max to spread the levels over that range."
        )
    return (OFF, *fitting) if OFF in advertised else fitting

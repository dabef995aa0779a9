"""What a model offers, and what a choice turns into. Standard library only, no I/O.

The names in `__all__` are public. The submodules are internal.
"""

from zeph_tui.reasoning.budgets import Budget, budget_ratio, parse_token_budget, thinking_tokens
from zeph_tui.reasoning.levels import (
    is_declarable,
    is_disabled,
    nearest_to_medium,
    normalize_advertised,
    ordered_efforts,
)
from zeph_tui.reasoning.modes import (
    default_on,
    is_valid_dialect,
    is_valid_mode,
    is_valid_off_support,
    resolve_mode,
    supported,
)
from zeph_tui.reasoning.options import (
    Config,
    Options,
    normalize_selection,
    options_for,
    reconcile_stored,
    resolve_config,
)

__all__ = [
    "Budget",
    "Config",
    "Options",
    "budget_ratio",
    "default_on",
    "is_declarable",
    "is_disabled",
    "is_valid_dialect",
    "is_valid_mode",
    "is_valid_off_support",
    "nearest_to_medium",
    "normalize_advertised",
    "normalize_selection",
    "options_for",
    "ordered_efforts",
    "parse_token_budget",
    "reconcile_stored",
    "resolve_config",
    "resolve_mode",
    "supported",
    "thinking_tokens",
]

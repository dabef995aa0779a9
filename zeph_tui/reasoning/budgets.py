"""Thinking budgets: reading them, and the tokens that a tier stands for."""

import re
from dataclasses import dataclass

from zeph_tui.reasoning.levels import OFF, TIERS, canonical

MAX_BUDGET = 2**32 - 1
MIN_CLAUDE_BUDGET = 1_024

# One figure a tier, weakest first. No Claude model offers minimal; it gets the API's floor.
FAMILIES = {
    "haiku": (MIN_CLAUDE_BUDGET, 2_000, 4_000, 6_000, 7_000, 8_000),
    "default": (MIN_CLAUDE_BUDGET, 4_000, 10_000, 20_000, 26_000, 32_000),
}

_AMOUNT = re.compile(r"(?=\.?[0-9])([0-9]{0,20})(?:\.([0-9]{1,20}))?([km]?)")
_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}


@dataclass(frozen=True)
class Budget:
    """The budgets that a model takes. With no family, tiers are spread over the range."""

    minimum: int
    maximum: int
    family: str = ""

    def __contains__(self, tokens: int | None) -> bool:
        return tokens is not None and self.minimum <= tokens <= self.maximum

    def tokens_for(self, tier: str) -> int:
        """Return the budget that a tier sends."""
        if self.family:
            return thinking_tokens(tier, self.family)
        return self.minimum + round(TIERS[tier].ratio * (self.maximum - self.minimum))


def budget_ratio(effort: str) -> float | None:
    """Return where a tier lies in a budget range, from 0 to 1, or None for any other word."""
    tier = TIERS.get(canonical(effort))
    return tier.ratio if tier else None


def thinking_tokens(level: str, family: str) -> int:
    """Return a tier's budget on Claude, or 0 for off. Any family but `haiku` is `default`."""
    word = canonical(level)
    if word == OFF:
        return 0
    if word not in TIERS:
        raise ValueError(f"{level!r} is not a level. Use off, {', '.join(TIERS)}.")
    figures = FAMILIES.get(family.strip().lower(), FAMILIES["default"])
    return dict(zip(TIERS, figures, strict=True))[word]


def parse_token_budget(text: str) -> int | None:
    """Read `8000`, `8k`, `10.5k` or `0.1M` as tokens, and `0` or `off` as None."""
    word = canonical(text)
    if word == OFF:
        return None
    if match := _AMOUNT.fullmatch(word):
        whole, decimals, unit = match.groups("")
        # Integer arithmetic, because 1.001 * 1000 is not 1001 in floating point.
        tokens, fraction = divmod(int(whole + decimals) * _UNITS[unit], 10 ** len(decimals))
        if not fraction and tokens <= MAX_BUDGET:
            return tokens or None
    raise ValueError(
        f"{text.strip()[:40]!r} is not a token budget. Use a whole number of tokens up to "
        f"{MAX_BUDGET:,}, such as 8000, 8k, 10.5k or 0.1M, or 0 or off for no thinking."
    )

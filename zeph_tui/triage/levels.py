"""From a complexity score to the level that `auto` sends."""

from collections.abc import Sequence

from zeph_tui.reasoning.levels import MEDIUM, OFF, ON, TIERS

LOW, HIGH = "low", "high"
# A guess at how many more tokens a routine prompt is thought about for, at max than at nothing.
_THINKING_TOKENS = 2000
# Anthropic's prices, in those of one uncached input token.
_OUTPUT, _CACHE_WRITE, _CACHE_READ = 5, 1.25, 0.1


def tier_for(complexity: float, easy: float, hard: float) -> str:
    return HIGH if complexity > hard else LOW if complexity < easy else MEDIUM


def nearest_offered(tier: str, choices: Sequence[str]) -> str:
    """Of two tiers as near, a hard task gets the stronger and any other the weaker."""
    if not (tiers := [choice for choice in choices if choice in TIERS]):
        return ON if tier == HIGH else OFF
    rank = list(TIERS).index
    return min(tiers[:: -1 if tier == HIGH else 1], key=lambda t: abs(rank(t) - rank(tier)))


def step_down_pays(before: str, after: str, cached_tokens: int) -> bool:
    """A change of effort voids the prompt cache, so the history has to be written to it again."""
    saved = (TIERS[before].ratio - TIERS[after].ratio) * _THINKING_TOKENS * _OUTPUT
    return saved > cached_tokens * (_CACHE_WRITE - _CACHE_READ)

"""The words for how hard a model thinks: six tiers, off, on, auto and budgets."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

OFF = "disable"
ON = "on"
AUTO = "auto"
ADAPTIVE = "adaptive"
MEDIUM = "medium"


@dataclass(frozen=True)
class Tier:
    """One strength of thinking. `ratio` places it within a model's budget range."""

    name: str
    ratio: float

    @property
    def label_key(self) -> str:
        return f"effort.{self.name}.label"

    @property
    def description_key(self) -> str:
        return f"effort.{self.name}.description"


# Weakest first. Every list of tiers is read from here.
TIERS = {
    tier.name: tier
    for tier in (
        Tier("minimal", 0.1),
        Tier("low", 0.2),
        Tier("medium", 0.5),
        Tier("high", 0.8),
        Tier("xhigh", 0.95),
        Tier("max", 1.0),
    )
}

_OTHER_SPELLINGS = {"off": OFF, "none": OFF, "think": MEDIUM}
_BUDGET_CHOICE = re.compile(r"budget:([0-9]{1,10})")


def canonical(word: str | None) -> str:
    """Return the stored spelling of a typed or configured word."""
    folded = (word or "").strip().lower()
    return _OTHER_SPELLINGS.get(folded, folded)


def spoken(choice: str) -> str:
    """Return the spelling of a choice that users see and type."""
    return "off" if choice == OFF else choice


def budget_choice(tokens: int) -> str:
    return f"budget:{tokens}"


def budget_of(choice: str) -> int | None:
    """Return the tokens in a choice such as `budget:8000`, or None for any other choice."""
    match = _BUDGET_CHOICE.fullmatch(choice)
    return int(match[1]) if match else None


def ordered_efforts() -> tuple[str, ...]:
    """Return the tiers, weakest first."""
    return tuple(TIERS)


def is_disabled(effort: str | None) -> bool:
    """Tell whether a word means off, in any of its spellings."""
    return canonical(effort) == OFF


def is_declarable(effort: str) -> bool:
    """Tell whether a word belongs in a normalized advertised list: a tier or `disable`."""
    return effort == OFF or effort in TIERS


def normalize_advertised(efforts: Iterable[str] | None) -> tuple[str, ...]:
    """Return the words in their stored spelling, in the order given, without repeats."""
    return tuple(dict.fromkeys(word for word in map(canonical, efforts or ()) if word))


def tiers_in(levels: Iterable[str] | None) -> tuple[str, ...]:
    """Return the tiers among some words, weakest first."""
    words = normalize_advertised(levels)
    return tuple(tier for tier in TIERS if tier in words)


def nearest_to_medium(levels: Iterable[str] | None) -> str:
    """Return the tier closest to medium, the weaker of two as close, or "" if there is none."""
    rank = ordered_efforts().index
    return min(tiers_in(levels), key=lambda tier: abs(rank(tier) - rank(MEDIUM)), default="")

"""The one projection: from what a model declares, to what a user may pick, to what is sent."""

from collections.abc import Iterable
from dataclasses import dataclass

from zeph_tui.reasoning.budgets import Budget
from zeph_tui.reasoning.levels import (
    ADAPTIVE,
    AUTO,
    OFF,
    ON,
    budget_choice,
    budget_of,
    canonical,
    nearest_to_medium,
    normalize_advertised,
    tiers_in,
)
from zeph_tui.reasoning.modes import ANTHROPIC_MESSAGES, OFF_SUPPORTS, canonical_mode, supported

USUAL_TIERS = ("low", "medium", "high")
_REFUSED_BESIDE_OFF = ("xhigh", "max")
# No Claude model that takes only a budget names these, so they give away the newer wire.
_ADAPTIVE_ONLY_TIERS = frozenset({"minimal", "xhigh", "max"})


@dataclass(frozen=True)
class Options:
    """What one model offers on one wire."""

    supported: bool = False
    can_disable: bool = False
    efforts: tuple[str, ...] = ()
    default_effort: str = ""
    efforts_without_off: tuple[str, ...] = ()
    budget: Budget | None = None


@dataclass(frozen=True)
class Config:
    """The thinking of one request. Exactly one of `active` and `disabled` is true."""

    active: bool = False
    disabled: bool = False
    adaptive: bool = False
    effort: str = ""
    off_effort: str = ""
    budget: int | None = None


def options_for(
    mode: str,
    advertised: Iterable[str] | None,
    client_type: str,
    off_support: str = "",
    *,
    budget: Budget | None = None,
) -> Options:
    """Project a model's declaration onto its options."""
    mode = canonical_mode(mode)
    if not supported(mode):
        return Options()
    if mode == "always":
        return Options(supported=True)
    words = normalize_advertised(advertised) or USUAL_TIERS
    efforts = tiers_in(words)
    if off_support in OFF_SUPPORTS:
        can_disable = off_support != "rejected"
    else:
        can_disable = OFF in words or (mode == "toggle" and client_type == ANTHROPIC_MESSAGES)
    refused = _REFUSED_BESIDE_OFF if off_support == "low_effort_only" else ()
    return Options(
        supported=True,
        can_disable=can_disable,
        efforts=efforts,
        default_effort=nearest_to_medium(efforts),
        efforts_without_off=tuple(tier for tier in efforts if tier in refused),
        budget=budget,
    )


def choices_in(options: Options) -> tuple[str, ...]:
    """Return the picker's list, weakest first. It is empty for a model with no control."""
    if not options.can_disable:
        return options.efforts
    return (OFF, *(options.efforts or (ON,)))


def default_choice(options: Options) -> str:
    return options.default_effort or ON


def normalize_selection(selection: str | None, options: Options) -> str | None:
    """Turn what a user typed into the choice to store, or None if the model lacks it."""
    word = canonical(selection)
    choices = choices_in(options)
    if not choices:
        return None
    if word in choices or (word == AUTO and len(choices) > 1):
        return word
    if word == ADAPTIVE:
        return default_choice(options)
    tokens = budget_of(word)
    if tokens and options.budget and tokens in options.budget:
        return budget_choice(tokens)
    return None


def reconcile_stored(stored: str | None, options: Options) -> str:
    """Return what a stored choice becomes on a model with these options."""
    if not options.supported:
        return ""
    word = canonical(stored)
    if word == AUTO or not choices_in(options):
        return word
    return normalize_selection(word, options) or default_choice(options)


def implies_adaptive(advertised: Iterable[str]) -> bool:
    """Tell whether these tiers, on a Claude model with no budget, mean adaptive thinking."""
    return not _ADAPTIVE_ONLY_TIERS.isdisjoint(advertised)


def resolve_config(
    mode: str,
    advertised: Iterable[str] | None,
    options: Options,
    stored: str | None,
    requested: str | None,
    client_type: str,
) -> Config | None:
    """Return the thinking to send, or None where the model gives nothing to set."""
    mode = canonical_mode(mode)
    if not supported(mode) or mode == "always" or not choices_in(options):
        return None
    words = normalize_advertised(advertised)
    stored, requested = canonical(stored), canonical(requested)
    off_effort = "none" if OFF in words else ""
    if options.can_disable and (requested or stored) == OFF:
        return Config(disabled=True, off_effort=off_effort)

    effort = options.default_effort
    for choice in (requested, stored):
        if choice in options.efforts:
            effort = choice
            break
        if options.budget and (tokens := budget_of(choice)) in options.budget:
            return Config(active=True, off_effort=off_effort, budget=tokens)
    adaptive = mode == "adaptive" or (
        client_type == ANTHROPIC_MESSAGES and not options.budget and implies_adaptive(words)
    )
    return Config(active=True, adaptive=adaptive, effort=effort, off_effort=off_effort)

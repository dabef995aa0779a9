"""From a held choice and one message's wish to the thinking that a request carries."""

from collections.abc import Iterable
from dataclasses import dataclass

from zeph_tui.reasoning.levels import OFF, budget_of, canonical, normalize_advertised
from zeph_tui.reasoning.modes import ANTHROPIC_MESSAGES, canonical_mode, supported
from zeph_tui.reasoning.options import Options, choices_in

# No Claude model that takes only a budget names these, so they give away the newer wire.
_ADAPTIVE_ONLY_TIERS = frozenset({"minimal", "xhigh", "max"})


@dataclass(frozen=True)
class Config:
    """The thinking of one request. Exactly one of `active` and `disabled` is true."""

    active: bool = False
    disabled: bool = False
    adaptive: bool = False
    effort: str = ""
    off_effort: str = ""
    budget: int | None = None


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

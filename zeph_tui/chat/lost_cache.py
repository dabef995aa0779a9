"""What a change of effort costs, on the models where it voids the prompt cache."""

from typing import NamedTuple

from zeph_tui.base.messages import Usage
from zeph_tui.chat.context.prompt_cache import SMALLEST_CACHED, is_warm
from zeph_tui.chat.costs.pricing import price
from zeph_tui.chat.state import ChatState
from zeph_tui.reasoning.levels import AUTO, TIERS
from zeph_tui.selection.selection import Selection

# The makers whose cache depends on the effort, each with the longest that it keeps one unasked.
_CACHE_SECONDS = {"anthropic": 300, "openai": 3600}


class LostCache(NamedTuple):
    tokens: int
    usd: float | None  # What the next request costs beyond reading them from the cache.


def lost_cache(state: ChatState, wanted: Selection) -> LostCache | None:
    """Return what the next turn loses by going at another effort than the last, if anything."""
    last, lasts = state.last_turn, _CACHE_SECONDS.get(wanted.spec.maker or "")
    if not (lasts and last and last.last_step and last.selection.is_on(wanted)):
        return None
    if wanted.choice == AUTO or wanted.level == last.level_sent:
        return None
    is_between_tiers = wanted.level in TIERS and last.level_sent in TIERS
    if is_between_tiers and state.runtime.optional_fields.has_effort_items(wanted):
        return None
    tokens = last.last_step.usage.input or 0
    if tokens < SMALLEST_CACHED or not is_warm(last, lasts):
        return None
    kept = price(Usage(tokens, 0, cached=tokens), wanted).usd
    lost = price(Usage(tokens, 0, cache_written=tokens), wanted).usd
    return LostCache(tokens, lost - kept if lost and kept is not None and lost > kept else None)

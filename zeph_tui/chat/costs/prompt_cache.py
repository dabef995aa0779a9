"""A chat in a provider's prompt cache, and what a change of effort does to it."""

from datetime import UTC, datetime
from typing import NamedTuple

from zeph_tui.base.messages import Usage
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.chat.costs.pricing import price
from zeph_tui.chat.optional_fields import OptionalFields
from zeph_tui.chat.turn import Turn
from zeph_tui.reasoning.levels import AUTO, TIERS
from zeph_tui.selection.selection import Selection

MIN_CACHED_TOKENS = 1024
# The makers whose cache depends on the effort, each with the longest that it keeps one unasked.
_CACHE_SECONDS = {"anthropic": 300, "openai": 3600}


class LostCache(NamedTuple):
    tokens: int
    usd: float | None  # What the next request costs beyond reading them from the cache.


def _is_warm(last: Turn, lasts_seconds: float) -> bool:
    age = datetime.now(UTC) - datetime.fromisoformat(last.created)
    return not last.ended or age.total_seconds() - (last.total_seconds or 0) < lasts_seconds


def lost_cache(last: Turn | None, wanted: Selection, optional: OptionalFields) -> LostCache | None:
    """Return what the next request loses by going at another effort than the last, if anything."""
    lasts = _CACHE_SECONDS.get(wanted.spec.maker or "")
    if not (lasts and last and last.last_step and last.selection.is_on(wanted)):
        return None
    before = last.effort.as_sent if last.stored else last.last_step.selection.sent
    if (wanted.effective == AUTO and not wanted.auto_level) or wanted.sent == before:
        return None
    takes_item = last.ended or last.has_unanswered_message
    takes_item |= WIRE_TRAITS[wanted.spec.wire].effort_items_in_loop
    if (
        takes_item
        and wanted.sent in TIERS
        and before in TIERS
        and optional.has_effort_items(wanted)
    ):
        return None
    counts = (step.usage.input for step in reversed(last.steps[-2:]))  # The last may still run.
    tokens = next(filter(None, counts), 0)
    if tokens < MIN_CACHED_TOKENS or not _is_warm(last, lasts):
        return None
    kept = price(Usage(tokens, 0, cached=tokens), wanted).usd
    lost = price(Usage(tokens, 0, cache_written=tokens), wanted).usd
    return LostCache(tokens, lost - kept if lost and kept is not None and lost > kept else None)


def cached_level(last: Turn, selection: Selection) -> str:
    """Return the tier that a paid prompt cache was written at, if it is still there."""
    lasts = WIRE_TRAITS[selection.spec.wire].cache_seconds
    if not lasts or last.kind != "prompt" or not last.usage.input:
        return ""
    sent = last.effort.sent or ""
    usable = sent in TIERS and sent in selection.spec.choices and last.selection.is_on(selection)
    return sent if usable and _is_warm(last, lasts) else ""

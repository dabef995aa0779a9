"""The `usage` of OpenAI's two wires, in every spelling that hosts and gateways give it."""

from collections.abc import Iterator

from zeph_tui.base.messages import Json, Usage
from zeph_tui.providers.events import Billed
from zeph_tui.providers.lenient import amount_at, count_at, object_at

_TICKS_A_DOLLAR = 1e10  # xAI's unit.
_DETAILS = (
    *("prompt_tokens_details", "input_tokens_details"),
    *("completion_tokens_details", "output_tokens_details", "server_tool_use"),
)
_CACHED = (
    *("cached_tokens", "cache_read_input_tokens", "cache_read_tokens"),
    *("prompt_cache_hit_tokens", "num_cached_tokens"),
)
_WRITTEN = (
    *("cache_write_tokens", "cache_write_input_tokens"),
    *("cache_creation_tokens", "cache_creation_input_tokens"),
)


def counts_in(usage: Json, reasoning_is_apart: bool = False) -> Iterator[Usage | Billed]:
    prompt = _count(usage, "prompt_tokens", "input_tokens")
    output = _count(usage, "completion_tokens", "output_tokens")
    reasoning = _count(usage, "reasoning_tokens", "thinking_tokens")
    cached, written = _count(usage, *_CACHED), _count(usage, *_WRITTEN)
    # Some leave the thinking or the cache out of the two main counts. The total tells.
    rest = None
    if prompt is not None and output is not None and (total := count_at(usage, "total_tokens")):
        rest = total - prompt - output
    if reasoning and output is not None:
        output += reasoning if (reasoning_is_apart if rest is None else rest == reasoning) else 0
    if prompt is not None and (in_cache := (cached or 0) + (written or 0)):
        if rest == in_cache != reasoning or (cached or 0) > prompt:
            prompt += in_cache
        elif in_cache > prompt:
            prompt += written or 0
    yield Usage(prompt, output, reasoning, cached, written)
    if (dollars := _billed(usage)) is not None:
        yield Billed(dollars)


def searches_in(usage: Json) -> int:
    return _count(usage, "web_search_requests", "num_search_queries") or 0


def _count(usage: Json, *names: str) -> int | None:
    """A gateway may fill in one spelling, and leave another at 0."""
    holders = (usage, *(object_at(usage, name) for name in _DETAILS if name in usage))
    found = (count_at(holder, name) for holder in holders for name in names if name in holder)
    return max((count for count in found if count is not None), default=None)


def _billed(usage: Json) -> float | None:
    if (ticks := amount_at(usage, "cost_in_usd_ticks")) is not None:
        return ticks / _TICKS_A_DOLLAR
    if (cost := amount_at(usage, "cost")) is None:
        return amount_at(usage, "cost", "total_cost")  # Perplexity's.
    # With the user's own key behind it, OpenRouter's cost is only its fee.
    upstream = amount_at(usage, "cost_details", "upstream_inference_cost")
    return cost + (upstream or 0) if usage.get("is_byok") is True else cost

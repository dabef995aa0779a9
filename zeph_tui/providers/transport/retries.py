"""The one retry policy. `retryable` judges each failure; this waits and tries again."""

import asyncio
import math
import random
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from itertools import count

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Text, Thinking, ToolCall
from zeph_tui.base.text import counted
from zeph_tui.providers import limits
from zeph_tui.providers.events import Event, Retrying


async def retried(
    attempt: Callable[[], AsyncGenerator[Event]], retries: int
) -> AsyncGenerator[Event]:
    """Yield a reply's events, and a `Retrying` for each second of a wait and one at its end."""
    has_output = False
    for number in count(1):
        try:
            async with aclosing(attempt()) as events:
                async for event in events:
                    has_output = has_output or isinstance(event, Text | Thinking | ToolCall)
                    yield event
            return
        except ProviderError as error:
            if has_output or not error.retry_cause:
                raise
            async for tick in countdown(error, number, retries):
                yield tick


async def countdown(error: ProviderError, number: int, retries: int) -> AsyncGenerator[Retrying]:
    """Wait before a retry, or raise the error if there is to be none."""
    if (error.wait or 0) > limits.MAX_WAIT_SECONDS:
        raise error.adding(f"It asks for a wait of {_in_words(error.wait or 0)}.") from None
    if number > retries:
        raise error.adding(f"Tried {number} times." if retries else "") from None
    left = pause_before(number, error.wait)
    for seconds in range(max(1, math.ceil(left)), 0, -1):
        yield Retrying(error.retry_cause, number, retries, seconds)
        await asyncio.sleep(left - (seconds - 1))
        left = seconds - 1
    yield Retrying(error.retry_cause, number, retries, 0)


def pause_before(retry: int, asked: float | None) -> float:
    """Return seconds to wait. The jitter keeps clients that failed together from returning so."""
    if asked is not None:
        return asked
    ceiling = min(limits.FIRST_BACKOFF_SECONDS * 2 ** (retry - 1), limits.MAX_BACKOFF_SECONDS)
    return random.uniform(ceiling / 2, ceiling)


def _in_words(seconds: float) -> str:
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60))
    name, size = next((unit for unit in units if seconds >= 2 * unit[1]), ("second", 1))
    return counted(math.ceil(seconds / size), name)

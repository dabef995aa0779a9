"""The signals that ask the process to end. Each leads to an orderly exit, which saves the chat."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

# All but Ctrl+C's. Windows has no SIGHUP, and must get as far as the message about WSL.
FROM_OUTSIDE = tuple(number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP"))

_received: list[int] = []


def received() -> int:
    """Return the number of the signal that is ending the process, or 0."""
    return _received[0] if _received else 0


def is_first(number: int) -> bool:
    """Note a reason to end. A closing terminal gives several, which must not cut the exit short."""
    _received.append(number)
    return len(_received) == 1


@contextmanager
def ending_by(end: Callable[[], object], numbers: Iterable[int] = FROM_OUTSIDE) -> Iterator[None]:
    """Call `end` on the first of these signals. One that is ignored, as by nohup, stays so."""
    heeded = [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]
    before = {n: signal.signal(n, lambda number, _: is_first(number) and end()) for n in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def interrupt() -> None:
    """Do what Ctrl+C would. Under asyncio, that cancels the main task."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, None)

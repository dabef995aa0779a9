"""Someone who waits for a server, and whom that server may ask for something meanwhile."""

import asyncio
import math
import os
import subprocess
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import anyio

from zeph_tui.base.concurrency import in_background
from zeph_tui.base.questions import Approval, User

T = TypeVar("T")

_MAX_EXTENSIONS = 10  # Progress for ever is a hang too.


class Caller:
    """`limit` is the server's time. It stands still while the server waits for the user."""

    def __init__(self, user: User | None, seconds: float) -> None:
        self.limit = anyio.CancelScope()
        self._user = user
        self._seconds = seconds
        self._asking: set[asyncio.Task[Any]] = set()
        self._is_finished = False
        self._restart()

    def extend(self) -> None:
        is_stopped = self._asking or self._is_finished
        deadline = min(anyio.current_time() + self._seconds, self._last_moment)
        self.limit.deadline = math.inf if is_stopped else deadline

    def finish(self) -> None:
        """Stop the clock, and take back any question that is still open."""
        self._is_finished = True
        self.extend()
        for task in self._asking:
            task.cancel()

    async def attend(self, asking: Callable[[User], Coroutine[Any, Any, T]]) -> T | None:
        """Return what came of asking the user, or None if there is none or they have gone."""
        if self._user is None or not self._user.is_present:
            return None
        self._asking.add(task := asyncio.create_task(asking(self._user)))
        self.extend()
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            self._asking.remove(task)
            self._restart()
        return None if task.cancelled() else task.result()

    def _restart(self) -> None:
        self._last_moment = anyio.current_time() + self._seconds * _MAX_EXTENSIONS
        self.extend()


async def offer_page(user: User, title: str, url: str) -> bool:
    """Open an address in the browser if the user agrees, and return whether they did."""
    is_a_page = url.lower().startswith(("http://", "https://"))
    if not is_a_page or not await user.ask(Approval(title, url, in_turn=False)):
        return False
    # A process with no TERM: `webbrowser` would let a text browser or its noise take the screen.
    process = subprocess.Popen(  # noqa: ASYNC220
        [sys.executable, "-I", "-m", "webbrowser", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name != "TERM"},
        start_new_session=True,
    )
    in_background(process.wait)
    return True

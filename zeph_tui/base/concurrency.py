"""Background threads and the event loop, run so that the process can end cleanly."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run in a daemon thread. An executor's would hold up the exit until the work is done."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but in a daemon thread."""
    return await asyncio.wrap_future(in_background(work))


def run_loop(work: Awaitable[T]) -> T:
    """Like `asyncio.run`, but no task is cancelled before it has begun."""

    async def then_cancel_the_rest() -> T:
        try:
            return await work
        finally:
            await cancel_other_tasks()

    return asyncio.run(then_cancel_the_rest())


async def cancel_other_tasks() -> None:
    """Cancel every other task, once each has begun.

    anyio opens a connection in a task of its own. If that is cancelled before its first step, as
    `asyncio.run` may do, Python warns that `connect_tcp` was never awaited.
    """
    while any(map(_has_yet_to_begin, asyncio.all_tasks())):  # noqa: ASYNC110
        await asyncio.sleep(0)
    for task in asyncio.all_tasks() - {asyncio.current_task()}:
        if not task.cancelling():
            task.cancel()


def _has_yet_to_begin(task: asyncio.Task[Any]) -> bool:
    work = task.get_coro()
    return inspect.iscoroutine(work) and inspect.getcoroutinestate(work) == inspect.CORO_CREATED

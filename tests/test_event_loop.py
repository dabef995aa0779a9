import asyncio
import gc
import warnings
from contextlib import suppress

import httpx2
import pytest

from zeph_tui.base.concurrency import run_loop


@pytest.mark.parametrize("ticks", range(12))
def test_a_run_may_end_at_any_moment_of_a_connection(nowhere, ticks):
    async def connect():
        with suppress(httpx2.ConnectError):
            async with httpx2.AsyncClient(trust_env=False, verify=False) as client:
                await client.get(nowhere)

    async def work():
        task = asyncio.create_task(connect())
        for _ in range(ticks):
            await asyncio.sleep(0)
        return task

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuntimeWarning)
        assert run_loop(work()).done()
        gc.collect()
    assert [str(warning.message) for warning in caught] == []

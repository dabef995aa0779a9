"""After any run of commands, switches, faults, cancels and resumes, what is shown is sent."""

import asyncio
import gc
import os
import random
import threading
from pathlib import Path

import pytest
from textual.widget import Widget

from tests.support.chat import ON_EACH_WIRE
from tests.support.wanderer import SIZE, Wanderer
from zeph_tui.chat.turn import Turn


@pytest.fixture(autouse=True)
def every_provider_has_a_model_and_tools(configure, server, quick_retries):
    pulled = server.models["ollama"]
    abilities = {"capabilities": ["completion", "thinking", "tools"]}
    pulled["gpt-oss:20b"] = pulled["gpt-oss:20b"] | abilities
    configure(
        'tools = ["read"]',
        anthropic="effort_items = true",
        box='model = "gpt-oss-20b"',
        ollama='model = "gpt-oss:20b"',
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("ZEPH_TEST_SEEDS", "1"))))
@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
async def test_every_way_of_sending_sends_what_is_shown(launch, server, provider, model, seed):
    wanderer, before = Wanderer(server, random.Random(f"{provider}{seed}")), None
    ways = wanderer.chance.sample(wanderer.ways, len(wanderer.ways))
    launches = [{"model": model, "provider": provider}, {"model": "", "continues": True}]
    for flags, some_ways in zip(launches, (ways[:5], ways[5:]), strict=True):
        async with launch(size=SIZE, clarify=False, **flags) as user:
            wanderer.user = user
            assert before in (None, wanderer.shown)
            if not before:  # Chance alone may never change the effort on some wire.
                await user.press("shift+tab")
                await wanderer.ask()
            await wanderer.go(user, some_ways)
            await wanderer.ask()  # So that the chat in view is the latest.
            before = wanderer.shown
        user.session.runtime.close()
    assert wanderer.requests >= 20 and not wanderer.lost_prompts()


def held():
    gc.unfreeze()
    gc.collect()
    return {
        "turns": sum(isinstance(thing, Turn) for thing in gc.get_objects()),
        "widgets": sum(isinstance(thing, Widget) for thing in gc.get_objects()),
        "tasks": len(asyncio.all_tasks()),
        "threads": threading.active_count(),
        "files": len(list(Path("/proc/self/fd").iterdir())),
    }


def mebibytes():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


@pytest.mark.skipif("ZEPH_TEST_SOAK" not in os.environ, reason="ZEPH_TEST_SOAK gives the turns")
async def test_soak(launch, server):
    """Memory is printed, to be read. What would make it grow is counted, and must not."""
    wanderer, counts = Wanderer(server, random.Random(os.environ["ZEPH_TEST_SOAK"])), []
    async with launch("claude-opus-4-6", size=SIZE, clarify=False) as user:
        for tenth in range(1, 11):
            while len(wanderer.prompts) < int(os.environ["ZEPH_TEST_SOAK"]) * tenth / 10:
                await user.press(*["f5"] * (3 - len(user.app.tabs.all)))
                await wanderer.go(user, [wanderer.chance.choice(wanderer.ways)])
            await user.press(*["f8"] * len(user.app.tabs.all))
            counts.append(held())
            print(f"{wanderer.requests} requests, {mebibytes():.1f} MiB, {counts[-1]}")
    user.session.runtime.close()
    assert not wanderer.lost_prompts()
    for name, first in counts[0].items():  # The chat before the last may still be held.
        assert min(count[name] for count in counts[-3:]) <= first + 20, name

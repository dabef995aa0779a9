"""Measure what reading a reply costs on each wire: python -m scripts.bench.stream

The server is the tests' own, in another process, so the CPU time is the client's alone.
"""

import asyncio
import multiprocessing
import statistics
import time
import tracemalloc
from importlib import import_module
from multiprocessing.queues import SimpleQueue

from zeph_tui.base.messages import Message, Text
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.spec import spec_for
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.providers.request import RequestInputs
from zeph_tui.providers.wires import load_wire

MODELS = {
    "anthropic": "claude-opus-4-6",
    "openai": "gpt-5.5",
    "deepseek": "deepseek-flash",
    "gemini": "gemini-helium",
    "ollama": "gpt-oss:20b",
}
TRIES = 21
# Words in a reply, and characters in a word. Each is one event.
SHAPES = ((4_000, 5), (40_000, 5), (1, 900_000), (1, 9_000_000))


def serve(addresses: "SimpleQueue[tuple[str, str]]") -> None:
    imitation = import_module("tests.support.server")
    server = imitation.Server()
    for _ in MODELS:
        for words, length in [(1, 5)] * TRIES + [shape for shape in SHAPES for _ in range(2)]:
            server.will(text=f" {'x' * (length - 1)}" * words, thinking="")
    addresses.put((server.url, imitation.KEY))
    time.sleep(3600)


async def read(name: str, url: str, key: str) -> tuple[float, float]:
    """Return the CPU seconds to the first text, and to the end."""
    host = HOSTS[name]
    wire, spec = load_wire(host.wire), spec_for(MODELS[name], host)
    ask = RequestInputs(
        WIRE_TRAITS[spec.wire].base_of(f"{url}/{name}"),
        "KEY",
        spec,
        None,
        [Message("user", (Text("hi"),))],
    )
    began, first, parts = time.process_time(), 0.0, []
    async for event in wire.stream(wire.build_request(ask), key):
        if isinstance(event, Text):
            first = first or time.process_time() - began
            parts.append(event.text)
    return first, time.process_time() - began


async def measure(url: str, key: str) -> None:
    print("wire", "first text", *(f"{n:,} x {length:,}" for n, length in SHAPES), sep=" | ")
    for name in MODELS:
        first = statistics.median([(await read(name, url, key))[0] for _ in range(TRIES)])
        cells = []
        for _ in SHAPES:
            _, seconds = await read(name, url, key)
            tracemalloc.start()
            await read(name, url, key)
            cells.append(
                f"{seconds * 1e3:.0f} ms, {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB"
            )
            tracemalloc.stop()
        print(name, f"{first * 1e3:.1f} ms", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    addresses: "SimpleQueue[tuple[str, str]]" = multiprocessing.SimpleQueue()
    multiprocessing.Process(target=serve, args=(addresses,), daemon=True).start()
    asyncio.run(measure(*addresses.get()))

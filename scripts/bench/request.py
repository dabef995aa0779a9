"""Measure the CPU time from a chat to the bytes of its request: python -m scripts.bench.request

It covers building the request, the digest that binds the reply to it, and encoding the body. As in
a chat, the request before it has just been built.
"""

import json
import random
import statistics
import time
from collections.abc import Callable
from dataclasses import replace

from zeph_tui.base.messages import (
    Message,
    SignedReply,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.spec import spec_for
from zeph_tui.providers.filters.masking import Masked
from zeph_tui.providers.request import RequestInputs
from zeph_tui.providers.transport.encoding import encoded
from zeph_tui.providers.wires import load_wire
from zeph_tui.providers.wires.wire import Wire

from .stream import MODELS

TRIES = 9
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TOOLS = [ToolSpec(f"tool_{n}", "Does one thing. " * 10, SCHEMA) for n in range(20)]
_chance = random.Random(1)


def prose(length: int) -> str:
    return "".join(_chance.choices("etaoin shrdlu\n", k=length))


def chat(wire: Wire, inputs: RequestInputs, replies: int) -> RequestInputs:
    """Return a chat of signed replies: steps with a 4 kB result if there are tools, else turns."""
    messages = [Message("user", (Text(prose(300)),))]
    inputs = replace(inputs, messages=messages)
    for n in range(replies):
        calls = [ToolCall(f"call{n:05}", "tool_0", '{"path": "a.py"}')] if inputs.tools else []
        reply = Message("assistant", (Thinking(prose(500)), Text(prose(800)), *calls))
        body = wire.build_request(replace(inputs, messages=[messages[0], reply])).body
        items = (body.get("messages") or body.get("input") or body["contents"])[1:]
        signed = SignedReply(
            tuple(items[: len(items) - len(calls)]), wire.build_request(inputs).digest
        )
        results = tuple(ToolResult(call.id, prose(4000)) for call in calls)
        after = Message("tool", results) if calls else Message("user", (Text(prose(300)),))
        messages += [reply._replace(signed=signed), after]
    return inputs


def cost(wire: Wire | Masked, inputs: RequestInputs, tries: int = TRIES) -> str:
    def build() -> None:
        encoded(wire.build_request(inputs).body)

    return f"{statistics.median(seconds(build) for _ in range(tries)) * 1e3:.1f} ms"


def seconds(work: Callable[[], None]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def main() -> None:
    print("wire | step 1 | step 100 | step 100, masked | 1,000 messages")
    for name, model in MODELS.items():
        wire, spec = load_wire(HOSTS[name].wire), spec_for(model, HOSTS[name])
        plain = RequestInputs("http://127.0.0.1", "KEY", spec, spec.resolve("high"), [])
        first, last = (chat(wire, replace(plain, tools=TOOLS), steps) for steps in (0, 99))
        masked = cost(Masked(wire, ["a-key-of-some-length"]), last)
        cells = (cost(wire, first), cost(wire, last), masked, cost(wire, chat(wire, plain, 500)))
        print(name, *cells, sep=" | ", flush=True)
    for count in (10_000, 30_000):
        log = json.dumps([f"GET / ghp_{_chance.randbytes(18).hex()}" for _ in range(count)])
        inputs = replace(plain, messages=[Message("user", (Text(log),))])
        print(f"Masking a log of {count:,} different tokens:", cost(Masked(wire, ()), inputs, 1))


if __name__ == "__main__":
    main()

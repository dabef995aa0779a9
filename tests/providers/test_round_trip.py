"""Generated replies go back as they came, on every wire, through the database."""

import json
import random

import pytest

from tests.support.chat import ask
from tests.support.rules import history_in, signature
from tests.support.streams import chunk, sse

WORDS = ("\n\n", " ", "Yes.", "  é 🙂\n", '"x"\\', "\n\nSo.\n")
ODD = {"kept": [1, {"deep": None}], "empty": ""}
PATH = {"path": "é.txt"}


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def mixed(rng, *kinds):
    return [rng.choice(kinds)(n) for n in range(rng.randint(1, 5))]


def messages(rng, body, tag, calls):
    signed = signature(body, body["messages"])
    blocks = mixed(
        rng,
        lambda n: {"type": "text", "text": rng.choice(WORDS)},
        lambda n: {"type": "thinking", "thinking": rng.choice(("", *WORDS)), "signature": signed},
        lambda n: {"type": "redacted_thinking", "data": "xyz"},
        lambda n: {"type": "hologram", "content": rng.choice(WORDS), **ODD},
        lambda n: {"type": "mcp_tool_use", "id": f"m{n}", "name": "x", "input": PATH, **ODD},
    )
    blocks += [{"type": "thinking", "thinking": "", "signature": signed}]
    blocks += [{"type": "text", "text": "Done.", "citations": None}]
    blocks += [{"type": "tool_use", "id": tag, "name": "read_file", "input": PATH, **ODD}] * calls
    events = [{"type": "message_start", "message": {}}]
    for index, block in enumerate(blocks):
        streamed = block.keys() & {"text", "thinking", "signature", "content"}
        start = block | dict.fromkeys(streamed, "") | ({"input": {}} if "input" in block else {})
        texts = {name: block[name] for name in sorted(streamed)}
        texts |= {"partial_json": json.dumps(PATH)} if "input" in block else {}
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [
            {"type": "content_block_delta", "index": index, "delta": {"type": "d", name: half}}
            for name, text in texts.items()
            for half in halves(text)
        ]
    return sse(*events, {"type": "message_stop"}), [{"role": "assistant", "content": blocks}]


def responses(rng, body, tag, calls):
    def said(n, text=""):
        part = {"type": "output_text", "text": text or rng.choice(WORDS), "annotations": []}
        return {"type": "message", "id": f"m{n}", "role": "assistant", "content": [part], **ODD}

    thought = {"type": "reasoning", "id": "r", "summary": [], **ODD}
    items = [thought | {"encrypted_content": signature(body, body["input"])}]
    items += mixed(rng, said, lambda n: {"type": "hologram", "id": f"h{n}", **ODD})
    call = {"type": "function_call", "id": "f", "call_id": tag, "name": "read_file", **ODD}
    items += [said(9, "Done."), *[call | {"arguments": json.dumps(PATH)}] * calls]
    events = [{"type": "response.output_item.done", "item": item} for item in items]
    return sse(*events, {"type": "response.completed", "response": {"output": items}}), items


def gemini(rng, body, tag, calls):
    signed = {"thoughtSignature": signature({"model": ""}, body["contents"])}
    parts = mixed(
        rng,
        lambda n: {"text": rng.choice(("", *WORDS)), **signed},
        lambda n: {"text": rng.choice(WORDS), "thought": True, **signed},
        lambda n: {"executableCode": {"language": "PYTHON", "code": "1"}},
        lambda n: {"hologram": ODD},
    )
    call = {"functionCall": {"id": tag, "name": "read_file", "args": PATH}, **signed}
    parts += [{"text": f"{rng.choice(WORDS)}Done."}, *[call] * calls]
    events = [{"candidates": [{"content": {"parts": [part]}}]} for part in parts]
    ending = {"candidates": [{"finishReason": "STOP"}]}
    return sse(*events, ending), [{"role": "model", "parts": parts}]


def completions(rng, body, tag, calls):
    details = mixed(
        rng,
        lambda n: {
            "type": "reasoning.text",
            "index": n,
            "text": rng.choice(WORDS),
            "signature": "s",
        },
        lambda n: {"type": "reasoning.encrypted", "index": n, "data": "xyz"},
        lambda n: {"type": "hologram", "index": n, **ODD},
    )
    message = {"role": "assistant", "content": f"{rng.choice(WORDS)}Done.{rng.choice(WORDS)}"}
    message["reasoning_details"] = details
    events = [chunk(reasoning_details=[detail]) for detail in details]
    events += [chunk(content=half) for half in halves(message["content"])]
    if calls:
        function = {"name": "read_file", "arguments": json.dumps(PATH, indent=1)}
        call = {"id": tag, "type": "function", "function": function, "hologram": ODD}
        message["tool_calls"] = [call]
        events.append(chunk(tool_calls=[call | {"index": 0}]))
    return sse(*events, chunk("stop")), [message]


def ollama(rng, body, tag, calls):
    """Nothing is signed here, so the blank lines that open a reply are not kept."""
    message = {
        "role": "assistant",
        "content": f"Done.{rng.choice(WORDS)}",
        "thinking": "Hm.\n\nSo.",
    }
    if calls:
        message["tool_calls"] = [{"id": tag, "function": {"name": "read_file", "arguments": PATH}}]
    lines = [
        {"message": {name: h}} for name in ("thinking", "content") for h in halves(message[name])
    ]
    lines.append({"message": {"tool_calls": message.get("tool_calls")}, "done": True})
    return [f"{json.dumps(line)}\n".encode() for line in lines], [message]


WIRES = {
    "anthropic": messages,
    "openai": responses,
    "box": completions,
    "gemini": gemini,
    "ollama": ollama,
}


@pytest.mark.parametrize("seed", range(3))
async def test_a_reply_goes_back_as_it_came(on_wire, server, seed):
    rng, replies = random.Random(seed), []

    def reply():
        calls = len(replies) % 2 == 0
        chunks, items = WIRES[on_wire.provider](rng, server.body, f"call{len(replies)}", calls)
        replies.append((len(history_in(server.body)), items))
        server.will(chunks=chunks)

    server.on_request = reply
    for number in range(4):
        session = on_wire(tools=["read"], choice="high", continues=number > 0)
        turn = await ask(session)
        assert turn.stop == "end", turn.problem
        has_unknown = any("hologram" in str(items[:-1] or items) for _, items in replies[-2:])
        if has_unknown and on_wire.provider != "box":
            assert "a part of the kind hologram" in str(turn.warnings)
        session.runtime.close()

    sent = history_in(server.body)
    assert (server.refusals, len(replies)) == ([], 8)
    for start, items in replies[:-1]:
        assert sent[start : start + len(items)] == items

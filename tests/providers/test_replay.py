"""SignedReply thinking goes back only to its model, under an unchanged history."""

import json

import pytest

from tests.support.chat import Recorder, ask
from zeph_tui.chat.preview import next_request
from zeph_tui.providers.wires.anthropic_messages import MessagesReader
from zeph_tui.providers.wires.openai_responses import ResponsesReader
from zeph_tui.store.records import UserMessage

PAIRS = [("claude-opus-5-6", "claude-sonnet-5-6"), ("gpt-5.5", "gpt-6-sol")]
each_wire = pytest.mark.parametrize(("model", "other"), PAIRS)


async def replayed(session, server):
    """Send a turn, which the server must accept, and count the signed thoughts in it."""
    turn = await ask(session)
    assert turn.problem == ""
    sent = json.dumps(server.body)
    return sent.count('"signature":') + sent.count('"encrypted_content":')


@each_wire
async def test_each_model_gets_back_only_its_own(start, server, model, other):
    chat = Recorder(start(model))
    counts = []
    for name in [model, model, other, other, model, "deepseek-flash", other]:
        chat.run(f"/model {name}")
        counts.append(await replayed(chat.session, server))
    assert counts == [0, 1, 0, 1, 2, 0, 2]


@each_wire
@pytest.mark.parametrize(("change", "left"), [("system", 0), ("first", 0), ("second", 1)])
async def test_a_change_strips_the_thinking_after_it(start, server, model, other, change, left):
    session = start(model)
    turns = [await ask(session) for _ in range(3)]
    if change == "system":
        Recorder(session).run("/system Be brief.")
    else:
        turns[change == "second"].amend(UserMessage("edited"))
    assert await replayed(session, server) == left
    assert json.dumps(server.body).count("The answer.") == 3


@each_wire
async def test_a_broken_reply_goes_back_as_text(start, server, model, other):
    session = start(model)
    server.will(text="one two", drop_after='"one"')
    await ask(session)
    assert await replayed(session, server) == 0
    assert server.body.get("input", server.body.get("messages"))[1]["content"] == "one"


async def test_a_message_keeps_its_phase_without_reasoning(start, server):
    session = start("gpt-5.5", choice="off")
    await ask(session)
    await ask(session)
    assert server.body["store"] is False
    assert server.body["input"][1] == {
        "type": "message",
        "role": "assistant",
        "phase": "final_answer",
        "content": "The answer.",
    }


def signed(reader, payloads):
    return [event for payload in payloads for event in reader.read(payload)][-1].signed


def test_redacted_thinking_is_kept_and_unsigned_thinking_is_not():
    blocks = [
        {"type": "thinking", "thinking": "unsigned", "signature": ""},
        {"type": "redacted_thinking", "data": "xyz"},
        {"type": "text", "text": "Hi"},
    ]
    starts = [
        {"type": "content_block_start", "index": n, "content_block": block}
        for n, block in enumerate(blocks)
    ]
    message = {"role": "assistant", "content": blocks[1:]}
    assert signed(MessagesReader(None), [*starts, {"type": "message_stop"}]) == (message,)


def test_reasoning_that_is_not_encrypted_is_not_sent_back(start):
    request = next_request(start("gpt-5.5"), "hi")
    items = [{"type": "reasoning", "encrypted_content": ""}, {"type": "message", "id": "msg_1"}]
    done = [{"type": "response.output_item.done", "item": item} for item in items]
    assert signed(ResponsesReader(request), [*done, {"type": "response.completed"}]) == ()

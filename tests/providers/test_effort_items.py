"""Changing the effort inside the history, which keeps the prompt cache."""

import json

import pytest

from tests.support.rules import effort_by_item, history_in
from tests.support.streams import sse
from tests.support.talk import CALLS, WIRES
from zeph_tui.base.errors import ProviderError
from zeph_tui.providers.errors.causes import is_about_effort_item
from zeph_tui.providers.events import ServedAt


@pytest.fixture(params=[("anthropic", "claude-opus-5"), WIRES[1]], ids=lambda pair: pair[0])
def chat(request, talk):
    talk.use(*request.param).options["effort_items"] = True
    return talk


def at_the_top(body):
    return (body.get("output_config") or body.get("reasoning") or {}).get("effort")


async def at(chat, level):
    chat.level = level
    return await chat.say("hi")


async def test_each_request_starts_as_the_last_one_did(chat, server):
    levels = ["low", "low", "high", "high", "max", "low"]
    steps = [await at(chat, level) for level in levels]
    bodies = [seen.body for seen in server.received]
    assert [seen.ran for seen in server.received] == levels
    assert {at_the_top(body) for body in bodies} == {"low"}
    assert [step.request.effort_by_item for step in steps] == [None, None, *levels[2:]]
    last = history_in(bodies[-1])
    assert all(last[: len(history_in(body))] == history_in(body) for body in bodies)
    assert json.dumps(last).count('"effort"') == 3
    assert sum(map(json.dumps(last).count, ('"signature"', '"encrypted_content"'))) == 5


async def test_the_item_holds_through_a_loop_and_past_a_stopped_one(chat, server):
    await at(chat, "low")
    server.will(calls=CALLS)
    server.will(calls=CALLS)
    await at(chat, "high")
    chat.answer("one", "two")
    await chat.say()
    await at(chat, "medium")
    assert [(at_the_top(seen.body), seen.ran) for seen in server.received[1:]] == [
        ("low", "high"),
        ("low", "high"),
        ("low", "medium"),
    ]


async def test_a_change_between_steps_is_made_at_the_top_where_no_item_would_act(chat, server):
    server.will(calls=CALLS)
    await at(chat, "low")
    chat.answer("one", "two")
    chat.level = "high"
    await chat.say()
    expected = ("low", "high") if "input" in server.body else ("high", None)
    assert (at_the_top(server.body), effort_by_item(server.body)) == expected


async def test_off_starts_afresh(chat, server):
    for level in ("low", "high", "disable", "medium", "high"):
        await at(chat, level)
    assert [seen.ran for seen in server.received] == ["low", "high", "off", "medium", "high"]
    assert [effort_by_item(seen.body) for seen in server.received[2:]] == [None, None, "high"]
    assert at_the_top(server.body) == "medium"


@pytest.mark.parametrize("host", [("anthropic", "claude-opus-4-7"), ("openai", "gpt-5.5")])
async def test_a_refused_item_is_recognised_and_the_chat_works_without(talk, server, host):
    talk.use(*host).options["effort_items"] = True
    await at(talk, "low")
    with pytest.raises(ProviderError) as refusal:
        await at(talk, "high")
    assert is_about_effort_item(refusal.value)
    talk.options["effort_items"] = False
    await talk.say()
    assert (at_the_top(server.body), effort_by_item(server.body)) == ("high", None)


async def test_the_echo_of_the_first_effort_is_not_taken_for_the_one_in_force(talk, server):
    talk.use(*WIRES[1]).options["effort_items"] = True
    output = [{"type": "message", "content": [{"text": "Yes"}]}]
    done = {
        "type": "response.completed",
        "response": {"reasoning": {"effort": "low"}, "output": output},
    }
    for _ in range(2):
        server.will(chunks=sse(done))
    assert [(await at(talk, level)).of(ServedAt) for level in ("low", "high")] == [
        [ServedAt("low")],
        [],
    ]

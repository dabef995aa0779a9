"""Tool calls on every wire. The servers refuse a lost signature, a missing result and a bad id."""

import json
from itertools import permutations

import pytest

from tests.support import tool_rules
from tests.support.rules import Refused, check_messages, history_in, results_in, tools_in
from tests.support.server import KEY
from tests.support.streams import chunk, sse
from tests.support.talk import CALLS, READ, WIRES
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import (
    Attachment,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSpec,
)

PICTURE = Attachment("shot.png", "image/png", b"\x89PNG\r\n\x1a\n")
MISTRAL = ("mistral", "mistral-small-latest")


def sent(server):
    return json.dumps(server.body, ensure_ascii=False)


async def test_a_loop_of_parallel_calls_keeps_its_thinking(each, server):
    server.will(calls=CALLS, text="Looking.", thinking="First thought")
    server.will(calls=CALLS[:1], text="", thinking="Second thought")
    first = await each.say("hi")
    assert [(call.name, json.loads(call.arguments)) for call in first.calls] == CALLS
    kinds = [type(e) for e in first.events if isinstance(e, Thinking | Text | ToolCall)]
    assert [*dict.fromkeys(kinds)] == [Thinking, Text, ToolCall] and first.stop.reason == "end"
    each.answer("one", "two")
    second = await each.say()
    each.answer("three")
    assert (await each.say()).text == "The answer."
    ids = [call.id for call in first.calls + second.calls]
    assert results_in(server.body) == list(zip(ids, ["one", "two", "three"], strict=True))
    await each.say("more")
    mark, count = {
        "anthropic": ('"signature"', 3),
        "openai": ('"encrypted_content"', 3),
        "gemini": ('"thoughtSignature"', 3),
    }.get(each.provider.name, (" thought", 2))
    assert sent(server).count(mark) == count and "skip_thought" not in sent(server)
    assert tools_in(server.body) == ["read_file"]
    assert {json.dumps(seen.body["tools"]) for seen in server.received} == {
        json.dumps(server.body["tools"])
    }


async def test_with_no_tools_none_are_sent(each, server):
    each.options = {}
    await each.say("hi")
    assert "tool" not in sent(server).lower()


@pytest.mark.parametrize(
    ("first", "second"), [*permutations([*WIRES, MISTRAL], 2)], ids=lambda p: p[0]
)
async def test_another_model_takes_over_in_the_middle_of_a_turn(talk, server, first, second):
    awkward = {"anthropic": "toolu_" + "x" * 37, "mistral": "abcDEF123"}
    call_id = awkward.get(first[0], "functions.read_file:0")
    server.will(calls=[(*CALLS[0], call_id), CALLS[1]], text="")
    await talk.use(*first).say("hi")
    talk.answer("one", "two")
    assert (await talk.use(*second).say()).stop.reason == "end"
    assert [text for _, text in results_in(server.body)] == ["one", "two"]
    before = history_in(server.body)
    await talk.say("more")
    assert history_in(server.body)[: len(before)] == before


async def test_an_id_that_came_twice_is_made_unique_for_the_next_host(talk, server):
    talk.use("ollama", "gpt-oss:20b").request("hi")
    for _ in range(2):
        server.will(calls=[(*CALLS[0], "call_0")])
        await talk.say()
        talk.answer("one")
    await talk.use(*WIRES[0]).say()
    first, second = (call_id for call_id, _ in results_in(server.body))
    assert first == "call_0" != second


@pytest.mark.parametrize("host", [*WIRES, MISTRAL], ids=lambda pair: pair[0])
@pytest.mark.parametrize("given", [None, ("one",), ("one", "two")])
async def test_a_turn_that_was_stopped_can_go_on(talk, server, host, given):
    server.will(calls=CALLS)
    await talk.use(*host).say("hi")
    if given:
        talk.answer(*given)
    assert (await talk.say("go on")).stop.reason == "end"
    texts = [text for _, text in results_in(server.body)]
    assert texts[: len(given or ())] == list(given or ()) and len(texts) == 2
    assert all("interrupted" in text for text in texts[len(given or ()) :])


async def test_calls_become_text_once_no_tools_are_offered(each, server):
    server.will(calls=CALLS, text="")
    await each.say("hi")
    each.answer("one", "two")
    each.options = {}
    await each.say("and now?")
    assert results_in(server.body) == [] and "tools" not in server.body
    assert all(word in sent(server) for word in ("read_file", "é.txt", "one", "two", "and now?"))


@pytest.mark.parametrize("host", WIRES[:3], ids=lambda pair: pair[0])
@pytest.mark.parametrize("cut", ['{"paths":["a","b"', ""])
async def test_cut_arguments_are_not_repaired_and_the_chat_goes_on(talk, server, host, cut):
    server.will(calls=[("read_file", cut)], stop="length")
    step = await talk.use(*host).say("hi")
    assert ([call.arguments for call in step.calls], step.stop.reason) == ([cut], "length")
    talk.answer("It was cut.", status="error")
    assert (await talk.say()).stop.reason == "end" and "invalid_json" in sent(server)


@pytest.mark.parametrize("host", WIRES[:3], ids=lambda pair: pair[0])
@pytest.mark.parametrize(
    ("arguments", "given"), [("", "{}"), ("[1]", "[1]"), ('{"n": 1e999}', '{"n": 1e999}')]
)
async def test_odd_calls_can_be_sent_back(talk, server, host, arguments, given):
    server.will(calls=[("multi_tool_use.parallel", arguments)])
    (call,) = (await talk.use(*host).say("hi")).calls
    assert (call.name, call.arguments) == ("multi_tool_use.parallel", given)
    talk.answer("")
    assert (await talk.say()).stop.reason == "end"
    assert results_in(server.body) == [(call.id, "[No output.]")]


def fragment(index=None, call_id=None, name=None, arguments=None):
    return {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}


A, B = '{"a": 1}', '{"b": 2}'


@pytest.mark.parametrize(
    "fragments",
    [
        [(0, "x", "f", A), (0, "y", "g", B)],
        [(None, "x", "f", A), (None, "y", "g", B)],
        [(None, "x", "f", A[:3]), (None, None, None, A[3:]), (None, "y", "g", B)],
        [(0, None, "f", A), (0, None, "g", B)],
        [(0, "x", "f", A), (1, "x", "g", B)],
        [(0, "x", "f", A), (0, "x", "g", B)],
        [(0, "x", "f", A[:3]), (1, "y", "g", B[:3]), (0, "", "", A[3:]), (1, "", "", B[3:])],
        [(0, "x", "f", A[:3]), (0, "x", "f", A[3:]), (0, "x", "f", ""), (1, "y", "g", B)],
        [(0, "x", "f", A[:3]), (0, "z", None, A[3:]), (1, "y", "g", B)],
        [(0, "x", "f", A[:3]), (1, None, None, A[3:]), (2, "y", "g", B)],
        [(0, "x", "f", A), (0, "x", "f", A), (1, "y", "g", B)],
        [(0, "x", None, A), (0, None, "f", None), (1, "y", "g", B)],
        [(0, "x", "f", {"a": 1}), (1, "y", "g", {"b": 2})],
        [(None, "x", "f", ""), (None, "y", "g", ""), (None, "x", None, A), (None, "y", None, B)],
    ],
)
async def test_the_ways_that_hosts_stream_two_calls(talk, server, fragments):
    deltas = [chunk(tool_calls=[fragment(*one)]) for one in fragments]
    server.will(chunks=sse(*deltas, chunk("stop")))
    step = await talk.use("box", "m").say("hi")
    assert [call[1:] for call in step.calls] == [("f", A), ("g", B)]
    talk.answer("one", "two")
    assert (await talk.say()).stop.reason == "end"


async def test_a_call_keeps_its_place_among_the_text(talk, server):
    call = chunk(tool_calls=[fragment(0, "x", "f", A)])
    server.will(chunks=sse(chunk(content="a <"), call, chunk("tool_calls", content="b")))
    events = (await talk.use("box", "m").say("hi")).events
    said = [
        e.text if isinstance(e, Text) else "|" for e in events if isinstance(e, Text | ToolCall)
    ]
    assert "".join(said) == "a <|b"


async def test_calls_that_were_announced_and_never_sent_are_an_error(talk, server):
    server.will(chunks=sse(chunk("tool_calls", content="Let me look.")))
    stop = (await talk.use("box", "m").say("hi")).stop
    assert stop.reason == "error" and "sent no call" in stop.detail


async def test_deepseek_gets_thinking_on_every_reply_even_another_models(talk, server):
    server.will(calls=CALLS[:1], thinking="")
    await talk.use("openai", "gpt-6-sol").say("hi")
    talk.answer("one")
    server.will(calls=CALLS[:1], thinking="Mine")
    await talk.use("deepseek", "deepseek-flash").say()
    talk.answer("two")
    await talk.say()
    talk.options["system"] = "Changed."
    await talk.say("second question")
    replies = [m for m in server.body["messages"] if m["role"] == "assistant"]
    assert [m["reasoning_content"] for m in replies] == ["", "Mine", "Let me think."]


SIGNED = {"type": "thinking", "thinking": "Hm", "signature": "s"}
EXTRA = {"extra_content": {"google": {"thought_signature": "s"}}}


@pytest.mark.parametrize(
    ("deltas", "on_call", "expected"),
    [
        ([{"reasoning": "Hm"}], {}, {"reasoning": "Hm"}),
        ([{"reasoning_text": "Hm"}, {"reasoning_opaque": "s"}], {}, {"reasoning_opaque": "s"}),
        (
            [
                {"thinking_blocks": [SIGNED | empty]}
                for empty in ({"signature": ""}, {"thinking": ""})
            ],
            {},
            {"thinking_blocks": [SIGNED]},
        ),
        ([{"reasoning": "Hm"}], EXTRA, {}),
    ],
)
async def test_a_gateway_gets_thinking_back_as_it_sent_it(talk, server, deltas, on_call, expected):
    call = chunk("tool_calls", tool_calls=[fragment(0, "x", "f", A) | on_call])
    server.will(chunks=sse(*(chunk(**delta) for delta in deltas), call))
    step = await talk.use("box", "m").say("hi")
    assert (step.thinking, step.notices) == ("Hm", [])
    talk.answer("one")
    await talk.say()
    reply = server.body["messages"][1]
    assert expected.items() <= reply.items() and on_call.items() <= reply["tool_calls"][0].items()


async def test_gemini_takes_a_foreign_call_with_the_placeholder_signature(talk, server):
    server.will(calls=CALLS, text="")
    await talk.use(*WIRES[0]).say("hi")
    talk.answer("one", "two")
    await talk.use("gemini", "gemini-helium").say()
    signatures = [part.get("thoughtSignature") for part in server.body["contents"][1]["parts"]]
    assert signatures == [tool_rules.PLACEHOLDER_SIGNATURE, None]


async def test_geminis_calls_without_ids_get_results_without_ids(talk, server):
    parts = [{"functionCall": {"name": "read_file"}}] * 2
    server.will(chunks=sse({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}))
    first, second = (await talk.use("gemini", "gemini-2.5-pro").say("hi")).calls
    assert first.id != second.id and first.arguments == "{}"
    talk.answer("one", "two", status="denied")
    await talk.say()
    assert results_in(server.body) == [(None, "one"), (None, "two")] and '"error"' in sent(server)


async def test_a_call_whose_reasoning_is_dropped_goes_without_its_item_id(talk, server):
    server.will(calls=CALLS[:1], text="")
    (call,) = (await talk.use("openai", "gpt-6-sol").say("hi")).calls
    talk.answer("one")
    assert talk.request().body["input"][2]["id"].startswith("fc_")
    await talk.use("openai", "gpt-5.5").say()
    item = server.body["input"][1]
    assert (item["call_id"], "id" in item) == (call.id, False)


async def test_changed_tools_drop_claudes_signatures_with_a_notice(talk, server):
    server.will(calls=CALLS[:1])
    await talk.use(*WIRES[0]).say("hi")
    talk.answer("one")
    talk.options["tools"] = [READ, READ._replace(name="late__tool")]
    (notice,) = (await talk.say()).notices
    assert "may not think" in notice and '"signature"' not in sent(server)
    assert (await talk.say("next")).notices == []


async def test_claude_with_a_budget_may_think_between_calls(talk, server):
    await talk.use("anthropic", "claude-haiku-4-5", 'headers = { anthropic-beta = "b" }').say("hi")
    assert server.received[0].headers["anthropic-beta"] == "interleaved-thinking-2025-05-14,b"


async def test_tools_beside_thinking_are_refused_where_the_host_would(talk, server):
    talk.use("box", "gpt-6-sol")
    with pytest.raises(UserError, match=r"cannot both think and use tools.*Responses"):
        talk.request("hi")
    talk.level = "disable"
    await talk.say()
    assert (tools_in(server.body), server.body["reasoning_effort"]) == (["read_file"], "none")


def test_a_model_that_cannot_call_tools_says_so(talk):
    with pytest.raises(UserError, match="m cannot call tools"):
        talk.use("box", "m", "models.m.tools = false").request("hi")


@pytest.mark.parametrize(
    "host", [*WIRES, MISTRAL, ("gemini", "gemini-2.5-pro")], ids=lambda pair: pair[1]
)
@pytest.mark.parametrize("sees", ["true", "false"])
async def test_a_result_with_an_image(talk, server, host, sees):
    server.will(calls=CALLS)
    await talk.use(*host, f'models."{host[1]}".images = {sees}').say("hi")
    talk.answer("one", "two", media=(PICTURE,))
    await talk.say()
    counts = sent(server).count(PICTURE.base64), sent(server).count("shot.png is part of")
    assert counts == ((2, 0) if sees == "true" else (0, 2))


async def test_optional_arguments_stay_optional_on_responses(talk, server):
    await talk.use("openai", "gpt-6-sol").say("hi")
    (tool,) = server.body["tools"]
    assert (tool["strict"], tool["parameters"]) == (False, READ.parameters)


async def test_awkward_schemas_are_adapted_and_the_rest_untouched(each, server):
    by_id = {"properties": {"id": {"type": "integer"}}, "required": ["id"]}
    by_name = {"properties": {"name": {"type": "array"}}, "required": ["name"]}
    either = {"oneOf": [by_id, {"$ref": "#/$defs/n"}], "$defs": {"n": by_name}, "$schema": "x"}
    each.options["tools"] = [READ, ToolSpec("either", "d", either), ToolSpec("bare", "d", {})]
    await each.say("hi")
    assert tools_in(server.body) == ["read_file", "either", "bare"]
    read, adapted, _ = (tool.parameters for tool in each.inputs().functions())
    assert read == READ.parameters and "required" not in adapted
    assert adapted["properties"] == {
        "id": {"type": "integer"},
        "name": {"type": "array", "items": {}},
    }


async def test_secrets_are_masked_in_calls_and_results_and_restored_in_arguments(each, server):
    pem = "-----BEGIN PRIVATE KEY-----\nab12\n-----END PRIVATE KEY-----"
    each.masks = True
    server.will(calls=CALLS[:1])
    server.will(calls=[("write_file", {"content": 'k="[SECRET_1]" [SECRET_2]'})])
    await each.say("hi")
    each.answer(f"{pem} and {KEY}")
    (call,) = (await each.say()).calls
    assert json.loads(call.arguments) == {"content": f'k="{pem}" {KEY}'}
    each.answer("Written.")
    await each.say()
    each.options["system"] = "This voids the signed replies."
    await each.say("more")
    every = json.dumps([seen.body for seen in server.received])
    assert "ab12" not in every and KEY not in every and sent(server).count("[SECRET_2]") == 2


async def test_a_key_in_a_call_or_a_result_is_not_shown(each):
    call = ToolCall("a", "read_file", json.dumps({KEY: KEY}))
    each.request("hi")
    each.messages += [Message("assistant", (call,)), Message("tool", (ToolResult("a", KEY),))]
    shown = json.dumps(each.request().shown(KEY)["body"])
    assert KEY not in shown and shown.count("[redacted]") == 3


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda m: m[1]["content"][0].update(signature="lost"), "Invalid `signature`"),
        (lambda m: m[2]["content"].pop(), "must be followed by their results"),
        (
            lambda m: [
                m[1]["content"][2].update(id="a:1"),
                m[2]["content"][0].update(tool_use_id="a:1"),
            ],
            "must match",
        ),
    ],
)
async def test_the_test_server_is_strict(talk, server, spoil, said):
    server.will(calls=CALLS)
    await talk.use(*WIRES[0]).say("hi")
    talk.answer("one", "two")
    body = talk.request().body
    spoil(body["messages"])
    with pytest.raises(Refused, match=said):
        check_messages(body)
        tool_rules.check_messages({}, body)

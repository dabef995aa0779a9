"""Seeded properties of readers. ZEPH_FUZZ_RUNS sets how many streams a wire is fuzzed with."""

import copy
import json
import os
import random
from contextlib import suppress

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.server import Reply
from tests.support.streams import stream_of
from tests.support.talk import CALLS, WIRES, Step, events_from
from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Message, SignedReply, Source, Text, Thinking, ToolCall
from zeph_tui.providers import replay
from zeph_tui.providers.events import Stop
from zeph_tui.providers.transport.encoding import encoded

texts = st.text('ab é好😀\n"\\{}', max_size=12)
words = texts.map(lambda text: f"x{text}")
replies = st.builds(
    Reply,
    text=words,
    thinking=words,
    calls=st.lists(st.tuples(st.just("read_file"), st.dictionaries(texts, texts)), max_size=3),
    sources=st.sampled_from([[], [("https://a.example", "A")]]),
)
WHOLE = Reply("One two", "Hm so", calls=CALLS, sources=[("https://a.example", "A")])


def stream(talk, request, reply):
    return stream_of(talk.provider.name, request.body, reply)


async def read(talk, request, chunks):
    return Step(request, await events_from(talk.wire, request, chunks))


@settings(max_examples=30)
@given(reply=replies, size=st.integers(1, 400))
async def test_all_that_is_sent_arrives_however_it_is_split(each, reply, size):
    each.messages.clear()
    request = each.request("hi")
    whole = b"".join(stream(each, request, reply))
    step = await read(each, request, [whole[n : n + size] for n in range(0, len(whole), size)])
    assert (step.thinking, step.text, step.stop.reason) == (reply.thinking, reply.text, "end")
    assert [(call.name, json.loads(call.arguments)) for call in step.calls] == reply.calls
    assert step.of(Source) == ([] if each.provider.name == "ollama" else reply.sources)


async def test_a_stream_that_is_cut_anywhere_is_whole_or_an_error(each):
    request = each.request("hi")
    whole = b"".join(stream(each, request, WHOLE))
    expected, errors = await read(each, request, [whole]), 0
    for end in range(0, len(whole), 5):
        try:
            step = await read(each, request, [whole[:end]])
        except ProviderError:
            errors += 1
        else:
            assert (step.text, step.calls) == (expected.text, expected.calls)
    assert errors > 100


@settings(max_examples=25)
@given(word=st.text("jqxz_", min_size=1, max_size=8))
async def test_no_unknown_ending_is_a_success(each, word):
    each.messages.clear()
    request = each.request("hi")
    whole = b"".join(stream(each, request, Reply(stop=word)))
    whole = whole.replace(
        b'"response": {"usage"', b'"response": {"status": "%b", "usage"' % word.encode()
    )
    stop = (await read(each, request, [whole])).stop
    assert stop.reason == "error" and word in stop.detail


def by_anthropic(body):
    import anthropic

    client = anthropic.Anthropic(api_key="k", http_client=answering(body))
    with client.messages.stream(model="m", max_tokens=1, messages=[]) as events:
        blocks = events.get_final_message().content
    text = "".join(block.text for block in blocks if block.type == "text")
    return text, [(b.id, b.name, b.input) for b in blocks if b.type == "tool_use"]


def by_openai_responses(body):
    import openai

    with openai.OpenAI(api_key="k", http_client=answering(body)).responses.stream(
        model="m", input=""
    ) as events:
        response = events.get_final_response()
    calls = [item for item in response.output if item.type == "function_call"]
    return response.output_text, [(c.call_id, c.name, json.loads(c.arguments)) for c in calls]


def by_openai_chat(body):
    import openai

    client = openai.OpenAI(api_key="k", http_client=answering(body))
    with client.chat.completions.stream(model="m", messages=[]) as events:
        said = events.get_final_completion().choices[0].message
    calls = [
        (c.id, c.function.name, json.loads(c.function.arguments)) for c in said.tool_calls or ()
    ]
    return said.content, calls


def answering(body):
    headers = {"content-type": "text/event-stream"}
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, content=body, headers=headers))
    return httpx2.Client(transport=transport)


@pytest.mark.parametrize(
    ("host", "oracle"),
    [*zip(WIRES, (by_anthropic, by_openai_responses, by_openai_chat), strict=False)],
)
@settings(max_examples=20)
@given(reply=replies)
async def test_the_makers_sdk_reads_a_stream_as_we_do(talk, host, oracle, reply):
    talk.messages.clear()
    request = talk.use(*host).request("hi")
    whole = b"".join(stream(talk, request, reply))
    step = await read(talk, request, [whole])
    calls = [(call.id, call.name, json.loads(call.arguments)) for call in step.calls]
    assert (step.text, calls) == oracle(whole)


JUNK = [
    None,
    True,
    -1,
    0,
    1e999,
    "",
    " ",
    "\ud83d",
    "\x1b[2J",
    "{",
    "<think>",
    [],
    {},
    [None],
    [{}],
]
JUNK += ["tool_use", "function_call", "reasoning", "message", "text", "pause_turn", "length"]


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def spoiled(payloads, chance):
    """Return the payloads with a few values replaced, lost, moved or repeated."""
    payloads = copy.deepcopy(payloads)
    for _ in range(chance.randint(1, 5)):
        places = list(places_in(payloads))
        (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
        move = chance.randrange(5)
        if move == 0 and len(holder) > 1:
            del holder[key]
        elif move == 1:
            payloads.insert(chance.randrange(len(payloads)), copy.deepcopy(chance.choice(payloads)))
        else:
            holder[key] = copy.deepcopy(other[other_key] if move == 2 else chance.choice(JUNK))
    return payloads


async def test_a_spoiled_stream_gives_an_error_or_a_reply_that_can_be_sent_back(each):
    request, chance = each.request("hi"), random.Random(19)
    lines = b"".join(stream(each, request, WHOLE)).decode().splitlines()
    payloads = [json.loads(line.removeprefix("data: ")) for line in lines if "{" in line]
    framing = "{}\n" if each.provider.name == "ollama" else "data: {}\n\n"
    runs, replies_read = int(os.environ.get("ZEPH_FUZZ_RUNS", "400")), 0
    for _ in range(runs):
        sent = [framing.format(json.dumps(one)).encode() for one in spoiled(payloads, chance)]
        with suppress(ProviderError):
            step = await read(each, request, sent)
            replies_read += 1
            assert isinstance(step.events[-1], Stop)
            assert len({call.id for call in step.calls}) == len(step.calls)
            assert all(isinstance(field, str) for call in step.calls for field in call)
            parts = tuple(e for e in step.events if isinstance(e, Text | Thinking | ToolCall))
            signed = SignedReply(step.stop.signed, request.digest) if step.stop.signed else None
            each.messages[1:] = [Message("assistant", parts, signed)]
            assert json.loads(encoded(each.request("more").body))
    assert replies_read > runs / 2


async def test_a_request_does_not_depend_on_those_built_before_it(each, server):
    each.options["effort_items"] = each.provider.name in ("anthropic", "openai")
    for level in ("low", "high", "high", "low"):
        each.level = level
        server.will(calls=CALLS)
        await each.say("hi")
        each.answer("one", "two")
    whole, chance = list(each.messages), random.Random(16)
    for _ in range(40):
        each.messages[:] = whole[: chance.randrange(1, len(whole), 3) + chance.choice([0, 2])]
        each.level = chance.choice(["low", "high"])
        each.options["system"] = chance.choice(["", "", "Be brief."])
        warm = each.request()
        kept = list(replay._recent)
        replay._recent.clear()
        cold = each.request()
        replay._recent.extend(kept)
        assert (warm, warm.digest) == (cold, cold.digest)
        assert json.loads(encoded(warm.body)) == json.loads(json.dumps(cold.body))

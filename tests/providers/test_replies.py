"""The many shapes in which hosts send a reply. Nothing in one may vanish without a word."""

import asyncio
import json
from itertools import repeat

import pytest

from tests.support.server import Reply, passing_failure
from tests.support.streams import chunk, sse, stream_of
from tests.support.talk import WIRES, Step, events_from
from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Source, Text
from zeph_tui.providers import limits
from zeph_tui.providers.errors.causes import is_overflow
from zeph_tui.providers.events import Retrying
from zeph_tui.providers.request import OTHER_TAGS

DONE = b"data: [DONE]\n\n"
URL = "https://a.example/noon"
BOX, CLAUDE, GPT, GEMINI = ("box", "m"), WIRES[0], WIRES[1], ("gemini", "gemini-4-neon")
quick = pytest.mark.usefixtures("quick_retries")


@pytest.fixture
def reply(talk, server):
    async def reply(host, *payloads, prompt="hi"):
        chunks = [p if isinstance(p, bytes) else sse(p)[0] for p in payloads]
        server.will(chunks=chunks)
        return await talk.use(*host).say(prompt)

    return reply


def delta(text, **place):
    return {"type": "response.output_text.delta", "delta": text, **place}


def completed(*output):
    return {"type": "response.completed", "response": {"output": list(output)}}


def message(text, **part):
    return {"type": "message", "content": [{"type": "output_text", "text": text, **part}]}


def candidate(*parts, **fields):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"candidates": [{"content": {"parts": parts}, **fields}]}


@pytest.mark.parametrize(
    ("places", "text"),
    [
        ([{"item_id": "a", "output_index": 0}, {"item_id": "b", "output_index": 0}], "Marmalade"),
        (
            [{"item_id": "a", "output_index": 0}, {"item_id": "a", "output_index": 1}],
            "Marma\n\nlade",
        ),
        ([{"item_id": "a"}, {"item_id": "b"}], "Marma\n\nlade"),
        ([{}, {}], "Marmalade"),
    ],
)
async def test_only_a_new_item_starts_a_paragraph(reply, places, text):
    deltas = delta("Marma", **places[0]), delta("lade", **places[1])
    assert (await reply(GPT, *deltas, completed())).text == text


async def test_text_that_only_the_finished_response_holds_is_shown(reply):
    step = await reply(GPT, delta("Marma"), completed(message("Marmalade"), message("Toast")))
    assert step.text == "Marmalade\n\nToast"


@pytest.mark.parametrize("form", ["added", "done", "completed"])
async def test_a_call_comes_once_whichever_events_hold_it(reply, form):
    call = {"type": "function_call", "call_id": "c", "name": "f", "arguments": '{"a": 1}'}
    events = {
        "added": [
            {"type": "response.output_item.added", "item": call | {"arguments": ""}},
            {"type": "response.function_call_arguments.delta", "delta": '{"a": 1}'},
            completed(),
        ],
        "done": [{"type": "response.output_item.done", "item": call}, completed(call)],
        "completed": [completed(call)],
    }
    assert (await reply(GPT, *events[form])).calls == [("c", "f", '{"a": 1}')]


@pytest.mark.parametrize("host", [BOX, CLAUDE, GEMINI, WIRES[4]], ids=lambda pair: pair[0])
@pytest.mark.parametrize(
    ("word", "reason"),
    [
        *(("sensitive", "refusal"), ("guardrail_intervened", "refusal"), ("eos", "end")),
        *(("MAX_TOKENS", "length"), ("model_length", "length"), ("something_new", "error")),
    ],
)
async def test_every_ending_has_its_meaning(talk, server, host, word, reason):
    server.will(text="Partly", stop=word)
    step = await talk.use(*host).say("hi")
    assert (step.text, step.stop.reason) == ("Partly", reason)
    assert reason in ("end", "length") or word in step.stop.detail


async def test_a_network_error_as_the_ending_is_an_error(reply):
    with pytest.raises(ProviderError, match="gave up on the reply: network_error"):
        await reply(BOX, chunk(content="Partly"), chunk("network_error"), DONE)


async def test_a_later_stop_does_not_hide_a_cut(reply):
    assert (await reply(BOX, chunk("length", content="a"), chunk("stop"))).stop.reason == "length"


async def test_done_with_no_finish_reason_is_a_whole_answer(reply):
    step = await reply(BOX, chunk(content="Yes"), {"usage": {"prompt_tokens": 1}}, DONE)
    assert (step.text, step.stop.reason) == ("Yes", "end")


async def test_an_error_after_the_ending_is_told(reply):
    step = await reply(BOX, chunk("stop", content="Yes"), {"error": {"message": "Lost a shard"}})
    assert step.stop.reason == "end" and "Lost a shard" in step.notices[0]


async def test_events_with_no_blank_line_between_them(each):
    request = each.request("hi")
    whole = b"".join(stream_of(each.provider.name, request.body, Reply())).replace(b"\n\n", b"\n")
    for reads in ([whole], [bytes([byte]) for byte in whole]):
        step = Step(request, await events_from(each.wire, request, reads))
        assert (step.thinking, step.text, step.stop.reason) == (
            "Let me think.",
            "The answer.",
            "end",
        )


@pytest.mark.parametrize(
    "fields",
    [
        *({name: "Hm"} for name in ("reasoning_text", "thinking", "thinking_content", "thought")),
        {"reasoning": {"content": "Hm"}},
        {"reasoning_content": "", "reasoning": "Hm"},
        {"thinking_blocks": [{"type": "thinking", "thinking": "Hm"}]},
        {"reasoning_details": [{"type": "reasoning.summary", "summary": "Hm"}]},
        {"content": [{"type": "thinking", "thinking": "Hm"}]},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]},
        {"content": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]}]},
    ],
)
async def test_every_field_for_thinking(reply, fields):
    step = await reply(BOX, chunk(**fields), chunk("stop", content="Yes"))
    assert (step.thinking, step.text, step.notices) == ("Hm", "Yes", [])


@pytest.mark.parametrize(("opening", "closing"), OTHER_TAGS.items())
async def test_every_tag_for_thinking(talk, opening, closing):
    text = f"{opening}a <b{closing}{opening} is{closing}Yes {opening}"
    reads = sse(*(chunk(content=character) for character in text), chunk("stop"))
    request = talk.use(*BOX).request("hi")
    for split in (reads, [b"".join(reads)]):
        step = Step(request, await events_from(talk.wire, request, split))
        assert (step.thinking, step.text) == ("a <b is", f"Yes {opening}")


async def test_a_tag_that_the_user_asked_for_stays_in_the_answer(reply):
    answer = "<reasoning>a</reasoning>b"
    step = await reply(BOX, chunk("stop", content=answer), prompt="Explain in <reasoning> tags")
    assert (step.thinking, step.text) == ("", answer)


NOON = chunk("stop", content="At noon [1].")


@pytest.mark.parametrize(
    ("host", "payloads"),
    [
        (BOX, [chunk(content="") | {"citations": [URL]}, NOON | {"citations": [URL]}]),
        (BOX, [NOON | {"search_results": [{"url": URL}], "citations": [URL]}]),
        (BOX, [NOON | {"web_search": [{"link": URL}]}]),
        (BOX, [chunk(provider_specific_fields={"citations": [URL]}), NOON]),
        (BOX, [NOON, chunk(annotations=[{"url_citation": {"url": URL}}])]),
        (GPT, [completed(message("At noon [1].", annotations=[{"url": URL}]))]),
        (
            GEMINI,
            [
                candidate("At noon [1].", citationMetadata={"citationSources": [{"uri": URL}]}),
                candidate(finishReason="STOP"),
            ],
        ),
    ],
)
async def test_every_shape_of_a_citation(reply, host, payloads):
    step = await reply(host, *payloads)
    assert (step.text, step.of(Source)) == ("At noon [1].", [Source(URL)])


@pytest.mark.parametrize(
    ("host", "payloads", "kind"),
    [
        (BOX, [chunk(images=[{"image_url": "data:"}])] * 2 + [NOON], "images"),
        (BOX, [chunk(content=[{"type": "image_url", "image_url": "data:"}]), NOON], "image_url"),
        (GPT, [completed({"type": "image_generation_call"})], "image_generation_call"),
        (GEMINI, [candidate({"inlineData": {"data": "x"}}, finishReason="STOP")], "inlineData"),
        (WIRES[4], [b'{"message": {"images": ["x"]}, "done": true}\n'], "images"),
        (
            CLAUDE,
            [
                {"type": "content_block_start", "content_block": {"type": "mcp_tool_use"}},
                {"type": "message_stop"},
            ],
            "mcp_tool_use",
        ),
    ],
)
async def test_what_cannot_be_shown_is_named_once(reply, host, payloads, kind):
    (notice,) = (await reply(host, *payloads)).notices
    assert kind in notice


async def test_a_whole_message_at_the_end_is_not_shown_twice(reply):
    last = {"choices": [{"delta": {}, "message": {"content": "Yes"}, "finish_reason": "stop"}]}
    assert (await reply(BOX, chunk(content="Yes"), last)).text == "Yes"


@pytest.mark.parametrize("framing", ["{}", "data: {}\n\n"])
@pytest.mark.parametrize(
    "body",
    [
        {"code": 401, "msg": "Go away"},
        {"detail": "Go away"},
        {"detail": {"message": "Go away"}},
        {"Message": "Go away"},
        {"errors": [{"message": "Go away"}], "success": False},
        {"error_code": 17, "error_msg": "Go away"},
        {"choices": None, "base_resp": {"status_code": 1004, "status_msg": "Go away"}},
        {"choices": [{"error": {"message": "Go away"}}]},
        {"fault": {"faultstring": "Go away"}},
        {"type": "ValidationException", "why": "Go away"},
        {"error": {"unheard": "Go away"}},
        {"unheard": "Go away"},
        "Go away",
    ],
    ids=json.dumps,
)
async def test_the_servers_own_words_under_status_200(each, body, framing):
    sent = framing.format(json.dumps(body)).encode()
    if each.provider.name == "ollama":
        sent = json.dumps(body).encode()
    with pytest.raises(ProviderError, match="Go away"):
        await events_from(each.wire, each.request("hi"), [sent])


@quick
async def test_an_error_whose_body_drips_is_retried_in_time(each, server, monkeypatch):
    monkeypatch.setattr(limits, "ERROR_BODY_SECONDS", 0.1)
    server.will(status=500, chunks=repeat(b" "), pace=0.02)
    async with asyncio.timeout(30):
        assert (await each.say("hi")).text == "The answer."


@pytest.mark.parametrize(
    ("said", "advice", "overflows"),
    [
        ("Request too large on tokens per minute (TPM): Limit 8000", "limit for a minute", False),
        ("Request exceeds the maximum allowed number of bytes.", "smaller files", False),
        ("The prompt is too long for the context window", "context window", True),
    ],
)
async def test_a_413_is_given_its_real_cause(talk, server, said, advice, overflows):
    server.will(passing_failure(413, said))
    with pytest.raises(ProviderError, match=advice) as refusal:
        await talk.use(*BOX).say("hi")
    assert is_overflow(refusal.value) is overflows


@quick
@pytest.mark.parametrize(
    ("after_token", "resumed", "text", "notices"),
    [
        ([], ["two"], "One two", 0),
        (["t", "w"], ["tw", "o"], "One two", 0),
        (["tw"], ["t", "en"], "One twten", 1),
    ],
)
async def test_gemini_resumes_from_its_last_token(
    talk, server, after_token, resumed, text, notices
):
    server.will(chunks=sse(candidate("One ", continuationToken="a"), *map(candidate, after_token)))
    server.will(passing_failure(503))
    server.will(status=0)
    server.will(chunks=sse(*map(candidate, resumed), candidate(finishReason="STOP")))
    step = await talk.use(*GEMINI).say("hi")
    assert (step.text, step.stop.reason, len(step.notices)) == (text, "end", notices)
    assert [seen.body.get("continuationToken") for seen in server.received] == [None, *"aaa"]
    assert {tick.number for tick in step.of(Retrying)} == {1, 2, 3}


@quick
async def test_gemini_survives_more_faults_than_retries_while_it_gets_on(talk, server):
    talk.use(*GEMINI).options["retries"] = 1
    for token in "abc":
        server.will(chunks=sse(candidate(token, continuationToken=token)))
    server.will(chunks=sse(candidate("d", finishReason="STOP")))
    assert (await talk.say("hi")).text == "abcd"


@quick
async def test_gemini_gives_up_on_a_fault_that_stays(talk, server):
    server.will(chunks=sse(candidate("One", continuationToken="a", finishReason="CONTINUATION")))
    for _ in range(9):
        server.will(passing_failure(503))
    with pytest.raises(ProviderError, match="Tried 5 times"):
        await talk.use(*GEMINI).say("hi")
    assert len(server.received) == 6


async def test_a_reply_that_drips_is_read_in_batches_and_whole(talk, server):
    text = " ".join(map(str, range(400)))
    server.will(text=text, pace=0.002)
    step = await talk.use(*BOX).say("hi")
    assert step.text == text and len(step.of(Text)) < 300

"""Counts in the spellings that gateways use, and what they cost."""

import pytest

from tests.support.chat import ask
from tests.support.server import passing_failure
from tests.support.streams import chunk, sse
from zeph_tui.base.messages import Usage
from zeph_tui.providers.wires.usage import counts_in

WRITES, READS = "cache_creation_input_tokens", "cache_read_input_tokens"


@pytest.mark.parametrize(
    ("prompt", "fields"),
    [
        (10_000, {WRITES: 9000, READS: 500}),
        (10_000, {WRITES: 9000, READS: 500, "prompt_tokens_details": {"cached_tokens": 0}}),
        (10_000, {"prompt_tokens_details": {"cache_creation_tokens": 9000, "cached_tokens": 500}}),
        (10_000, {"prompt_tokens_details": {WRITES: 9000}, "cached_tokens": 500}),
        (10_000, {"input_tokens_details": {"cache_write_tokens": 9000, READS: 500}}),
        (1000, {WRITES: 9000, READS: 500}),  # The prompt's count leaves out what was written,
        (500, {WRITES: 9000, READS: 500, "total_tokens": 10_030}),  # or the whole cache.
    ],
)
def test_every_spelling_of_the_cache(prompt, fields):
    usage = {"prompt_tokens": prompt, "completion_tokens": 30, **fields}
    assert list(counts_in(usage)) == [Usage(10_000, 30, None, 500, 9000)]


async def test_a_gateways_cache_writes_have_their_price(at_host, start_bare, server):
    at_host("vercel")
    usage = {"prompt_tokens": 10_000, "completion_tokens": 0, WRITES: 9000}
    server.will(chunks=sse(chunk("stop", content="Yes."), {"usage": usage}))
    turn = await ask(start_bare("anthropic/claude-opus-5.5", provider="vercel"))
    assert turn.cost.usd == pytest.approx((1000 * 4 + 9000 * 5) / 1e6)


@pytest.mark.parametrize(("stated", "usd"), [({"num_requests": 1}, 0.01), ({}, 0.02)])
async def test_only_searches_are_billed_and_not_pages(start, server, stated, usd):
    actions = ("search", "open_page", "find_in_page", "search")
    output = [{"type": "web_search_call", "action": {"type": kind}} for kind in actions]
    output.append({"type": "message", "content": "Yes."})
    response = {"output": output, "usage": {"input_tokens": 0, "output_tokens": 0}}
    response["tool_usage"] = {"web_search": stated}
    server.will(chunks=sse({"type": "response.completed", "response": response}))
    assert (await ask(start("gpt-5.5"))).cost.usd == usd


def claude(stop, **usage):
    return sse(
        {"type": "content_block_delta", "delta": {"text": "Yes."}},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    )


async def test_an_hour_in_the_cache_costs_double(start, server):
    counts = {
        "output_tokens": 0,
        WRITES: 3000,
        "cache_creation": {"ephemeral_1h_input_tokens": 1000},
    }
    server.will(chunks=claude("end_turn", **counts))
    cost = (await ask(start("claude-opus-5-5"))).cost
    assert cost.usd == pytest.approx((2000 * 5 + 1000 * 8) / 1e6)


async def test_two_short_requests_are_not_one_long_one(start, server, monkeypatch):
    monkeypatch.setattr("tests.support.rules.check_turns", lambda _: None)  # It ends on a pause.
    for stop in ("pause_turn", "end_turn"):
        server.will(chunks=claude(stop, input_tokens=60_000, output_tokens=0))
    cost = (await ask(start("claude-haiku-5-5"))).cost
    assert (cost.usd, cost.is_estimate) == (0.012, True)


async def test_a_failed_call_leaves_its_turn_priced(at_host, start_bare, server):
    at_host("groq")
    server.will(passing_failure(400, code="tool_use_failed"))
    turn = await ask(start_bare(provider="groq", tools=["read"]))
    assert turn.stop == "end" and turn.cost.usd > 0 and turn.cost.is_estimate

"""Counts and costs on each wire, against sums done by hand from the list prices."""

import asyncio
import json

import pytest

from tests.support import streams
from tests.support.chat import Recorder, ask, begin, ended, new_chat, watched
from tests.support.server import failure
from zeph_tui.chat.costs.pricing import dollars
from zeph_tui.chat.costs.receipt import receipt_of
from zeph_tui.reasoning.levels import canonical


def messages(opening, closing, thinking=""):
    delta = {"type": "content_block_delta", "index": 0}
    return streams.sse(
        {"type": "message_start", "message": {"usage": opening | {"output_tokens": 1}}},
        delta | {"delta": {"thinking": thinking}},
        delta | {"delta": {"text": "Yes."}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": closing},
        {"type": "message_stop"},
    )


def responses(**response):
    text = {"type": "response.output_text.delta", "delta": "Yes."}
    return streams.sse(text, {"type": "response.completed", "response": response})


def completions(usage, content="Yes.", **delta):
    return streams.sse(streams.chunk("stop", content=content, **delta), {"usage": usage})


def gemini(usage):
    candidate = {"content": {"parts": [{"text": "Yes."}]}, "finishReason": "STOP"}
    return streams.sse({"candidates": [candidate], "usageMetadata": usage})


def counts(prompt, completion, reasoning, cached, **more):
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
        "prompt_tokens_details": {"cached_tokens": cached},
        **more,
    }


# Each has 10,000 tokens in, 6,000 of them cached, and 900 out, 700 of them reasoning.
BILLS = {
    "anthropic claude-haiku-4-5": (
        messages(
            {
                "input_tokens": 1000,
                "cache_read_input_tokens": 6000,
                "cache_creation_input_tokens": 3000,
            },
            {"output_tokens": 900, "output_tokens_details": {"thinking_tokens": 700}},
        ),
        1000 * 1 + 6000 * 0.1 + 3000 * 1.25 + 900 * 5,
    ),
    "openai gpt-6.2-sol": (
        responses(
            usage={
                "input_tokens": 10_000,
                "input_tokens_details": {"cached_tokens": 6000, "cache_write_tokens": 3000},
                "output_tokens": 900,
                "output_tokens_details": {"reasoning_tokens": 700},
            }
        ),
        1000 * 2 + 6000 * 0.1 + 3000 * 2.5 + 900 * 10,
    ),
    "gemini gemini-3.5-flash": (
        gemini(
            {
                "promptTokenCount": 10_000,
                "cachedContentTokenCount": 6000,
                "candidatesTokenCount": 200,
                "thoughtsTokenCount": 700,
            }
        ),
        4000 * 1.5 + 6000 * 0.15 + 900 * 9,
    ),
    "xai grok-4.7": (
        completions(counts(10_000, 200, 700, 6000, total_tokens=10_900)),
        4000 * 2 + 6000 * 0.5 + 900 * 6,
    ),
    "xai grok-4.3": (completions(counts(10_000, 200, 700, 6000, cost_in_usd_ticks=123e6)), 12_300),
    "openrouter openai/gpt-6.2-sol": (completions(counts(10_000, 900, 700, 6000, cost=0.5)), 5e5),
}


@pytest.mark.parametrize("place", BILLS)
def test_counts_and_cost(at_host, run_bare, server, place):
    (host, model), (chunks, millionths) = place.split(), BILLS[place]
    at_host(host)
    server.will(chunks=chunks)
    result = run_bare(f"-p hi --json --provider {host} -m {model}").json
    assert result["usage"] == {"input": 10_000, "output": 900, "reasoning": 700}
    assert result["cost_usd"] == pytest.approx(millionths / 1e6)
    receipt = result["receipt"]
    assert (receipt["cached_tokens"], receipt["answer_tokens"]) == (6000, 200)
    assert receipt["estimated"] == ["thinking_seconds"]  # None of it was shown.
    stored = run_bare("export --format json").json["turns"][0]
    assert stored["cost"] == {"usd": result["cost_usd"], "is_estimate": False}


def test_deepseeks_name_for_cached_tokens(configure, run, server):
    configure(deepseek="models.deepseek-flash = { input_usd = 2, cached_usd = 1, output_usd = 8 }")
    usage = {"prompt_tokens": 100, "prompt_cache_hit_tokens": 60, "completion_tokens": 10}
    server.will(chunks=completions(usage))
    assert run("-p hi --json -m deepseek-flash").json["cost_usd"] == (80 + 60 + 80) / 1e6


def test_ollama_is_free_unless_the_user_prices_it(configure, run):
    line = "-p hi --json --provider ollama -m gpt-oss:20b"
    assert run(line).json["cost_usd"] == 0
    configure(ollama='models."gpt-oss:20b" = { input_usd = 1, output_usd = 2 }')
    assert run(line).json["cost_usd"] == (12 + 60) / 1e6


def test_no_usage_is_unknown_and_not_zero(run, server):
    server.will(chunks=responses())
    result = run("-p hi --json -m gpt-5.5").json
    unknown = {name for name, value in result["receipt"].items() if value is None}
    assert result["cost_usd"] is None
    assert unknown == set(result["receipt"]) - {"first_word_seconds", "estimated"}


def test_reasoning_that_is_not_counted_is_shared_out_and_marked(run, server):
    usage = {"prompt_tokens": 5, "completion_tokens": 100}
    server.will(chunks=completions(usage, "b" * 100, reasoning="a" * 300))
    result = run("-p hi --json --provider box -m any").json
    receipt = result["receipt"]
    assert (receipt["reasoning_tokens"], receipt["answer_tokens"]) == (75, 25)
    assert receipt["estimated"] == ["reasoning_tokens", "answer_tokens"]
    assert result["usage"]["reasoning"] is None


async def test_a_cut_reply_is_estimated_and_a_refused_one_costs_nothing(start, server):
    session = start("claude-haiku-4-5")
    server.will(thinking="abc " * 1000 + "HERE", pause_after="HERE")
    turn = begin(session)
    await watched(session, lambda: "HERE" in turn.thinking and session.stop())
    assert turn.cost.is_estimate and turn.cost.usd == pytest.approx((5 + 0.7 + 1001 * 5) / 1e6)
    server.will(failure(400, "no"))
    assert (await ask(session)).cost.usd is None
    assert str(session.chat.total) == str(start(continues=True).chat.total) == "~$0.0050"


async def test_the_request_for_questions_is_paid_for(start, server):
    session = start("claude-haiku-4-5")
    plain = await ask(session, "What is the capital of France?")
    session = new_chat(session)
    server.will(text=json.dumps({"questions": []}))
    assert (await ask(session, "Add OAuth")).cost.usd == pytest.approx(2 * plain.cost.usd)


async def test_times_and_speed(start):
    turn = await ask(start("claude-haiku-4-5"))
    step = turn.last_step
    step.first_token_seconds, step.first_word_seconds, step.total_seconds = 1, 5, 7
    receipt = receipt_of(turn)
    assert (receipt.thinking_seconds, receipt.tokens_per_second) == (4, 30 / 6)


@pytest.mark.parametrize(
    ("usd", "shown"),
    [(0, "$0.00"), (1e-6, "<$0.0001"), (0.00234, "$0.0023"), (0.5, "$0.500"), (1234, "$1,234.00")],
)
def test_dollars(usd, shown):
    assert dollars(usd) == shown


def thought(tokens):
    return {"output_tokens": tokens + 5, "output_tokens_details": {"thinking_tokens": tokens}}


@pytest.mark.parametrize(
    ("model", "level", "chunks", "said"),
    [
        ("claude-haiku-4-5", "off", messages({}, {}, "Hmm"), "thought anyway"),
        ("claude-haiku-4-5", "off", messages({}, thought(90)), "thought anyway"),
        ("claude-haiku-4-5", "off", messages({}, thought(0), "\n"), ""),
        (
            "claude-haiku-4-5",
            "low",
            messages({}, thought(9000)),
            "2,000 tokens, and the model used",
        ),
        ("claude-haiku-4-5", "low", messages({}, {"output_tokens": 9000}, "Hmm"), "about 8,999"),
        ("claude-haiku-4-5", "low", messages({}, thought(2400)), ""),
        ("gpt-5.5", "high", responses(reasoning={"effort": "low"}), "server reports low"),
        ("gpt-5.5", "off", responses(reasoning={"effort": "medium"}), "server reports medium"),
        ("gpt-5.5", "off", responses(reasoning={"effort": "none"}), ""),
        ("gpt-5.5", "high", responses(reasoning={"effort": "high"}), ""),
    ],
)
def test_the_honour_check(run, start, server, model, level, chunks, said):
    server.will(chunks=chunks)
    result = run(f"-p hi --json -m {model} --reasoning-effort {level}")
    warnings = result.json["warnings"]
    assert result.status == 0 and len(warnings) == bool(said) and said in "".join(warnings)

    session = start(model)
    assert session.not_honoured(session.selection) == (canonical(level),) * bool(said)
    elsewhere = start(model, provider=session.selection.provider.name, base_url=server.url + "/x")
    assert not elsewhere.not_honoured(elsewhere.selection)
    Recorder(session).run("/model forget")
    assert not session.not_honoured(session.selection)


async def test_the_remedies_for_thinking_that_left_no_answer(start, configure, server):
    configure(box="max_tokens = 50")
    session = start("gpt-oss-20b", provider="box", choice="high")
    server.will(text="", stop="length")
    server.will(text="", stop="length")
    session.user.is_present = True
    await ask(session)
    for question in ("again at low?", "Lift max_tokens (50)"):
        await asyncio.sleep(0)
        assert question in session.user.current.text
        session.user.answer(session.user.current, True)
        await asyncio.sleep(0)
        await ended(session)
    await asyncio.sleep(0)
    sent = [
        (seen.body["reasoning_effort"], seen.body.get("max_tokens")) for seen in server.received
    ]
    assert sent == [("high", 50), ("low", 50), ("low", None)] and not session.user.current


def test_which_figures_are_estimates_does_not_depend_on_the_clock(run, server, monkeypatch):
    monkeypatch.setattr("zeph_tui.chat.costs.receipt._MIN_TIMED_SECONDS", 1000)
    server.will(text="Half way", drop_after="Half")
    receipt = run("-m claude-opus-4-6 -p hi --json").json["receipt"]
    assert receipt["tokens_per_second"] is None and "tokens_per_second" in receipt["estimated"]

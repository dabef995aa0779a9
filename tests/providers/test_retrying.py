import json

import pytest

from tests.support.chat import ask, begin, watched
from tests.support.server import Reply, passing_failure
from tests.support.streams import chunk, sse, stream_of
from zeph_tui.chat.preview import next_request
from zeph_tui.providers.errors.retryable import asked_wait
from zeph_tui.providers.transport.retries import pause_before

quick = pytest.mark.usefixtures("quick_retries")
OVERLOADS = {
    "anthropic": sse({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}),
    "openai": sse({"type": "response.failed", "response": {"error": {"code": "server_error"}}}),
    "box": sse({"error": {"code": 502, "message": "Busy"}}),
    "gemini": [b'{\n "error": {\n  "code": 503,\n  "status": "UNAVAILABLE"\n }\n}\n'],
    "ollama": [b'{"error": "server busy, please try again"}\n'],
}


def refusal(body, status=429, **headers):
    return Reply(status=status, chunks=[json.dumps(body).encode()], headers=headers)


def gemini_quota(quota, delay="0s", limit=20):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    said = f"You exceeded your current quota, please check your billing details. limit: {limit}"
    return {"error": {"message": said, "status": "RESOURCE_EXHAUSTED", "details": details}}


@quick
async def test_what_may_pass_is_sent_again_unchanged(on_wire, server):
    for status in (408, 429, 500, 503, 529):
        server.will(passing_failure(status))
    server.will(status=0)
    server.will(chunks=[b": ping\n\n"], drop_after="ping")
    server.will(chunks=[])
    server.will(
        chunks=[b": ping\n\n" * (on_wire.provider != "ollama"), *OVERLOADS[on_wire.provider]]
    )
    turn = await ask(on_wire("retries = 9"))
    assert (turn.text, turn.stop, turn.warnings) == ("The answer.", "end", [])
    assert [received.body for received in server.received] == [server.body] * 10


@quick
@pytest.mark.parametrize(("entry", "tries"), [("", 5), ("retries = 0", 1)])
async def test_it_gives_up_with_the_servers_words(on_wire, server, entry, tries):
    for _ in range(6):
        server.will(passing_failure(529, "Too busy."))
    turn = await ask(on_wire(entry))
    assert turn.problem.endswith("529 Overloaded: Too busy." + " Tried 5 times." * (tries > 1))
    assert len(server.received) == tries


@quick
@pytest.mark.parametrize("last", ["think", "The"])
async def test_nothing_is_sent_again_after_output(on_wire, server, last):
    session = on_wire()
    chunks = stream_of(
        on_wire.provider, next_request(session.chat, "hi").body, Reply(thinking="I think")
    )
    cut = next(n for n, data in enumerate(chunks) if f'{last}"'.encode() in data) + 1
    for ending in ([], OVERLOADS[on_wire.provider]):
        server.will(chunks=chunks[:cut] + ending)
        turn = await ask(session)
        assert (turn.thinking, turn.text) == ("I think", "The" * (last == "The"))
        assert ("reported an error" if ending else "broke off") in turn.problem
    assert len(server.received) == 2


@quick
@pytest.mark.parametrize(
    "body",
    [
        {"error": {"type": "insufficient_quota", "code": "credit_balance_exhausted"}},
        {"error": {"code": "project_spend_limit_exceeded"}},
        {"error": {"message": "You exceeded your current quota, please check your plan."}},
        {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}},
        gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
        [gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", limit=0)],
        {"error": {"code": 429, "message": "Rate limit exceeded: free-models-per-day."}},
        {"code": "Exhausted", "error": "Your team has either used all available credits or"},
        {"error": "you (me) have reached your weekly usage limit, upgrade for higher limits"},
    ],
)
async def test_an_exhausted_quota_is_final(start, server, body):
    server.will(refusal(body))
    assert "used up" in (await ask(start("gpt-oss-20b", provider="box"))).problem
    assert len(server.received) == 1


@quick
async def test_what_cannot_heal_is_sent_once(on_wire, server):
    session, statuses = on_wire(), (400, 401, 402, 403, 404, 413, 501)
    replies = [passing_failure(status) for status in statuses]
    replies.append(passing_failure(429, headers={"Retry-After": "0"}, code="insufficient_quota"))
    replies.append(passing_failure(500, "the request exceeds the available context size"))
    replies.append(Reply(chunks=[b'{"error": {"code": "invalid_prompt"}}\n']))
    for reply in replies:
        server.will(reply)
        assert (await ask(session)).stop == "error"
    assert len(server.received) == len(replies)


@quick
@pytest.mark.parametrize(
    "reply",
    [
        refusal(gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier")),
        refusal(
            {"error": {"message": "Limit on tokens per day. /billing"}}, **{"Retry-After": "0"}
        ),
        refusal({}, 409, **{"x-should-retry": "true"}),
        Reply(chunks=sse(chunk("insufficient_system_resource"))),
        Reply(chunks=[b"event: error\ndata: Overloaded\n\n"]),
        Reply(chunks=[b'data: {"choices": [{"del']),
    ],
)
async def test_other_ways_to_say_try_again(start, server, reply):
    server.will(reply)
    assert (await ask(start("gpt-oss-20b", provider="box"))).stop == "end"
    assert len(server.received) == 2


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": " 1.5 "}, 1.5),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Fri, 01 Jan 2027 00:00:09 GMT", "date": "Fri Jan  1 00:00:00 2027"}, 9),
        ({"retry-after": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        *(({"retry-after": text}, None) for text in ("", "soon", "-1", "nan", "inf")),
    ],
)
def test_retry_after(headers, seconds):
    assert asked_wait({}, headers) == seconds


def test_the_backoff_doubles_with_jitter_up_to_a_cap():
    for retry, longest in {1: 1, 2: 2, 4: 8, 10: 30}.items():
        pauses = {pause_before(retry, None) for _ in range(20)}
        assert len(pauses) > 1 and longest / 2 <= min(pauses) <= max(pauses) <= longest


async def test_a_wait_past_the_cap_is_refused_and_stated(on_wire, server):
    session = on_wire()
    server.will(passing_failure(429, headers={"Retry-After": "3600"}))
    assert "a wait of 60 minutes" in (await ask(session)).problem
    server.will(refusal(gemini_quota("PerMinute", "9000s")))
    assert "a wait of 3 hours" in (await ask(session)).problem


async def test_the_countdown_ticks(start, server):
    session, shown = start("gpt-oss-20b", provider="box"), []
    refused = server.will(passing_failure(529, headers={"retry-after-ms": "1100"}))
    answered = server.will()
    turn = begin(session)
    await watched(session, lambda: shown.append(turn.activity))
    endings = (" in 2 s", " in 1 s")
    assert [*dict.fromkeys(filter(None, shown))] == [
        f"529 Overloaded. Retry 1 of 4{ending}" for ending in endings
    ]
    assert answered.sent[0][0] - refused.sent[0][0] > 1
    assert (turn.activity, turn.retry) == ("", None)


async def test_a_countdown_can_be_cancelled(on_wire, server):
    session = on_wire()
    server.will(passing_failure(503, headers={"Retry-After": "100"}))
    turn = begin(session)
    await watched(session, lambda: turn.retry and session.stop())
    assert (turn.stop, len(server.received)) == ("cancelled", 1)


@quick
def test_a_script_is_told_of_each_retry(run, server):
    server.will(passing_failure(529))
    server.will(status=0)
    result = run("-p hi -m claude-opus-4-6")
    assert (result.status, result.out) == (0, "The answer.\n")
    first, second = result.err.splitlines()
    assert "529 Overloaded. Retry 1 of 4 in 1 s" in first and "broke. Retry 2 of 4" in second


def test_a_reply_that_breaks_off_exits_1_with_its_text(on_wire, run, server):
    server.will(text="one two three", drop_after="two")
    result = run(f"-p hi --provider {on_wire.provider} -m {on_wire.model}")
    assert (result.status, result.out) == (1, "one two\n") and "broke off" in result.err


async def test_silence_times_out_but_pings_are_signs_of_life(on_wire, server):
    session = on_wire("silence_seconds = 1")
    ping = b"\n" if on_wire.provider == "ollama" else b": ping\n\nevent: ping\ndata: ping\n\n"
    whole = b"".join(stream_of(on_wire.provider, next_request(session.chat, "hi").body, Reply()))
    server.will(chunks=[*[ping] * 12, whole], pace=0.1)
    assert (await ask(session)).stop == "end"
    server.will(text="first second", pause_after="first")
    turn = await ask(session)
    assert turn.text == "first" and "nothing for 1 s" in turn.problem


async def test_a_server_that_never_answers_is_not_asked_twice(on_wire, server):
    reply = server.will()
    server.on_request = lambda: reply.resume.wait(60)
    assert "silence_seconds" in (await ask(on_wire("silence_seconds = 1"))).problem
    assert len(server.received) == 1


async def test_by_default_a_ten_minute_think_is_waited_for(on_wire):
    assert next_request(on_wire(), "hi").silence_seconds > 600

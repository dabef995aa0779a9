"""What is particular to one wire or host."""

import json

import pytest

from tests.support import listings
from tests.support.chat import Recorder, ask, settled
from tests.support.server import KEY
from tests.support.streams import chunk, sse
from zeph_tui.base.messages import Usage
from zeph_tui.chat.preview import next_request

COUNTS = {"promptTokenCount": 10, "candidatesTokenCount": 2, "thoughtsTokenCount": 5}


def hop(text, finish, **fields):
    candidate = {"content": {"parts": [{"text": text}]}, "finishReason": finish, **fields}
    return sse({"candidates": [candidate], "usageMetadata": COUNTS})


async def test_gemini_continues_an_unfinished_answer(start, server):
    server.will(chunks=hop("One ", "CONTINUATION", continuationToken="a"))
    server.will(chunks=hop("two ", "CONTINUATION", continuationToken="b"))
    server.will(chunks=hop("three.", "STOP"))
    turn = await ask(start("gemini-4-neon", choice="xhigh"))
    assert (turn.text, turn.stop, turn.usage) == ("One two three.", "end", Usage(30, 21, 15))
    first, *later = (seen.body for seen in server.received)
    assert later == [first | {"continuationToken": token} for token in "ab"]


@pytest.mark.parametrize(("tokens", "hops"), [([""], 1), (["a", "b", "a"], 3), (range(1, 99), 16)])
async def test_gemini_does_not_go_on_for_ever(start, server, tokens, hops):
    for token in tokens:
        server.will(chunks=hop("x", "CONTINUATION", continuationToken=str(token)))
    turn = await ask(start("gemini-4-neon"))
    assert (turn.text, turn.stop, len(server.received)) == ("x" * hops, "length", hops)


async def test_a_failed_hop_keeps_the_text(start, server):
    server.will(chunks=hop("One", "CONTINUATION", continuationToken="a"))
    server.will(status=400, chunks=[b"no"])
    turn = await ask(start("gemini-4-neon"))
    assert (turn.text, turn.stop) == ("One", "error")


@pytest.mark.parametrize(
    ("chunks", "stop"),
    [
        (sse({"promptFeedback": {"blockReason": "OTHER"}}), "refusal"),
        (hop("a", "IMAGE_PROHIBITED_CONTENT"), "refusal"),
        (hop("a", "MALFORMED_RESPONSE"), "error"),
    ],
)
async def test_geminis_other_endings(start, server, chunks, stop):
    server.will(chunks=chunks)
    assert (await ask(start("gemini-helium"))).stop == stop


async def test_a_thought_signature_stays_on_its_part(start, server):
    chat = Recorder(start("gemini-helium"))
    for _ in range(2):
        assert (await ask(chat.session)).stop == "end"
    answer, signed = server.body["contents"][1]["parts"]
    assert (answer, list(signed)) == ({"text": "The answer."}, ["text", "thoughtSignature"])
    chat.run("/model gemini-4-neon")
    await ask(chat.session)
    assert "thoughtSignature" not in json.dumps(server.body)


def test_geminis_key_and_address(start_bare, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "second")
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    session = start_bare("models/a/../b?c", provider="gemini")
    shown = next_request(session.chat, "hi").shown()
    assert session.selection.provider.key() == KEY
    assert shown["headers"] == {"content-type": "application/json", "x-goog-api-key": "[redacted]"}
    assert shown["url"].endswith("/v1beta/models/a%2F..%2Fb%3Fc:streamGenerateContent?alt=sse")


@pytest.mark.parametrize(
    ("entry", "show", "num_ctx"),
    [
        ("", {"parameters": "num_ctx 1024"}, 32_768),
        ("", {"parameters": "num_ctx 65536"}, 65_536),
        ("", {"model_info": {"llama.context_length": 8192}}, 8192),
        ("context = 2048", {}, 2048),
    ],
)
async def test_ollama_gets_room_to_think(start, configure, server, entry, show, num_ctx):
    server.models["ollama"]["m"] = listings.pulled(False, True, **show)
    configure(ollama=f"{entry}\nmax_tokens = 50")
    await ask(start("m", provider="ollama"))
    assert server.body["options"] == {"num_ctx": num_ctx, "num_predict": 50}
    assert server.body["truncate"] is server.body["shift"] is False


async def test_a_model_that_ollama_lacks(start):
    assert "ollama pull" in (await ask(start("nope", provider="ollama"))).problem


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("box.lan", "http://box.lan:11434"),
        ("::1", "http://[::1]:11434"),
        ("https://ollama.example/api/", "https://ollama.example"),
    ],
)
def test_ollama_host(start_bare, monkeypatch, value, url):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert next_request(start_bare("m", provider="ollama"), "hi").url == f"{url}/api/chat"


@pytest.mark.parametrize(
    ("host", "last", "output"),
    [
        ("xai", lambda usage: {"usage": usage}, 50),
        ("groq", lambda usage: {"x_groq": {"usage": usage}}, 30),
        ("deepseek", lambda usage: {"usage": usage | {"total_tokens": 42}}, 30),
        ("openrouter", lambda usage: {"usage": usage | {"total_tokens": 62}}, 50),
    ],
)
async def test_output_always_includes_reasoning(at_host, start_bare, server, host, last, output):
    usage = {"prompt_tokens": 12, "completion_tokens": 30}
    usage["completion_tokens_details"] = {"reasoning_tokens": 20}
    server.will(chunks=sse(chunk(content="a"), chunk("stop") | last(usage)))
    at_host(host)
    assert (await ask(start_bare())).usage == Usage(12, output, 20)


async def test_groqs_early_stop_is_an_error(at_host, start_bare, server):
    server.will(
        chunks=sse(chunk(content="a"), chunk("stop") | {"x_groq": {"error": "over_capacity"}})
    )
    at_host("groq")
    turn = await ask(start_bare())
    assert (turn.text, turn.stop) == ("a", "error") and "over_capacity" in turn.problem


async def test_openrouter_gets_its_reasoning_details_back(at_host, start_bare, server):
    text = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "xyz", "index": 1}
    pieces = [
        text | {"text": "Hm", "signature": None},
        text | {"text": "m."},
        text | {"signature": "s"},
    ]
    deltas = [chunk(reasoning=p.get("text"), reasoning_details=[p]) for p in [*pieces, sealed]]
    server.will(chunks=sse(*deltas, chunk("stop", content="Yes")))
    at_host("openrouter")
    session = start_bare()
    assert (await ask(session)).thinking == "Hmm."
    await ask(session)
    details = [text | {"text": "Hmm.", "signature": "s"}, sealed]
    assert server.body["messages"][1] == {
        "role": "assistant",
        "content": "Yes",
        "reasoning_details": details,
    }


@pytest.fixture
async def forgetful(at_host, start_bare, server):
    """A chat with a model that stops thinking once it sees a reply with no thought."""
    server.models["llamacpp"] = {"m": listings.NEEDS_THOUGHTS}
    at_host("llamacpp")
    return Recorder(await settled(start_bare(provider="llamacpp")))


async def test_earlier_replies_bring_a_thought_where_the_template_needs_one(forgetful, server):
    server.will(thinking="")
    for level in ("off", "on", "on"):
        await ask(forgetful.session, level=level)
    first, second = (message["content"] for message in server.body["messages"][1::2])
    assert first.startswith("<think>\nOkay")
    assert second == "<think>\nLet me think.\n</think>\nThe answer."
    await ask(forgetful.session, level="off")
    assert "<think>" not in json.dumps(server.body)


async def test_a_system_prompt_does_not_defeat_the_effort_unseen(forgetful, server):
    forgetful.run("/system Be brief. /think")
    assert (await ask(forgetful.session, level="on")).warnings == []
    assert "<think>" in server.body["messages"][0]["content"]
    assert "holds /think" in (await ask(forgetful.session, level="off")).warnings[0]


async def test_other_templates_get_the_history_as_it_is(at_host, start_bare, server):
    at_host("llamacpp")
    session = await settled(start_bare(provider="llamacpp", system="Hi"))
    for _ in range(2):
        await ask(session)
    assert [m["content"] for m in server.body["messages"]] == ["Hi", "hi", "The answer.", "hi"]

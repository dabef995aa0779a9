"""What servers send in place of a clean stream, on every wire."""

import asyncio
import json
from itertools import chain, pairwise, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.chat import ask
from tests.support.server import Reply
from tests.support.streams import chunk, sse, stream_of, whole_answer
from tests.support.talk import events_from
from zeph_tui.base.messages import Text, Thinking
from zeph_tui.chat.preview import next_request
from zeph_tui.providers import limits
from zeph_tui.providers.events import Stop

TEXT, THOUGHT = "Café\u2028👩‍👩‍👧 好", "Hm é"


@pytest.mark.parametrize("form", ["stream", "crlf", "document"])
async def test_any_split_gives_the_same_events(on_wire, form):
    session = on_wire()
    wire = session.selection.provider.wire_for(session.selection.model)
    request = next_request(session.chat, "hi")
    whole = b"".join(stream_of(on_wire.provider, request.body, Reply(TEXT, THOUGHT)))
    if form == "document":
        answer = whole_answer(on_wire.provider, THOUGHT, TEXT)
        whole = json.dumps(answer, indent=1, ensure_ascii=False).encode()
    if form == "crlf":
        whole = b"\xef\xbb\xbf\r\n" + whole.replace(b"\n", b"\r\n")
    expected = await events_from(wire, request, [whole])
    for kind, text in ((Text, TEXT), (Thinking, THOUGHT)):
        assert "".join(event.text for event in expected if isinstance(event, kind)) == text
    assert [event.reason for event in expected if isinstance(event, Stop)] == ["end"]
    assert await events_from(wire, request, (bytes([byte]) for byte in whole)) == expected

    splits = []

    @settings(max_examples=50)
    @given(st.lists(st.integers(0, len(whole)), max_size=30))
    def collect(cuts):
        splits.append([whole[a:b] for a, b in pairwise([0, *sorted(cuts), None])])

    collect()
    for chunks in splits:
        assert await events_from(wire, request, chunks) == expected


@pytest.mark.parametrize("indent", [None, 2])
async def test_a_plain_json_answer_is_used(on_wire, server, indent):
    answer = whole_answer(on_wire.provider, "a", "b")
    answer = [answer] if on_wire.provider == "gemini" and indent else answer
    session = on_wire()
    server.will(chunks=[json.dumps(answer, indent=indent).encode()])
    turn = await ask(session)
    assert (turn.thinking, turn.text, turn.stop) == ("a", "b", "end")
    assert (turn.usage.input, turn.usage.output) == (12, 30)
    assert (await ask(session)).stop == "end"


@pytest.mark.parametrize(
    "page", [b"\n<!DOCTYPE html>\n<script>\n{x}\n\n", b"Ollama is running", b'{"status": "ok"}']
)
async def test_any_other_page_points_at_the_address(on_wire, server, page):
    server.will(chunks=[page])
    assert "Check the base URL" in (await ask(on_wire())).problem
    assert len(server.received) == 1


async def test_usage_is_kept_from_a_first_chunk_with_no_choices(start, server):
    first = {"choices": [], "usage": {"prompt_tokens": 3}}
    server.will(chunks=sse(first, chunk("stop", content="b"), {"choices": []}))
    turn = await ask(start("gpt-oss-20b", provider="box"))
    assert (turn.text, turn.usage.input) == ("b", 3)


async def test_an_emoji_escaped_in_two_events_is_whole(on_wire, server):
    session = on_wire()
    chunks = stream_of(on_wire.provider, next_request(session.chat, "hi").body, Reply("ONE TWO"))
    server.will(chunks=[c.replace(b"ONE", rb"\ud83d").replace(b" TWO", rb"\ude00") for c in chunks])
    assert (await ask(session)).text == "😀"
    assert (await ask(session)).stop == "end"


@pytest.mark.parametrize("opening", [b"data: ", b"{\n"])
async def test_an_endless_event_is_refused(on_wire, server, monkeypatch, opening):
    monkeypatch.setattr(limits, "EVENT_BYTES", 200_000)
    server.will(
        chunks=(opening + b"x" * 50_000 + b"\n" * (on_wire.provider != "ollama") for _ in repeat(0))
    )
    assert "one event is past the limit of 0.2 MB" in (await ask(on_wire())).problem
    assert len(server.received) == 1


async def test_an_endless_reply_is_stopped_and_kept(on_wire, server, monkeypatch):
    monkeypatch.setattr(limits, "REPLY_CHARACTERS", 1000)
    session = on_wire()
    chunks = stream_of(on_wire.provider, next_request(session.chat, "hi").body, Reply("again"))
    server.will(chunks=repeat(next(data for data in chunks if b"again" in data)))
    turn = await ask(session)
    assert turn.text == "again" * 200 and "limit of 1,000 characters" in turn.problem


async def test_an_endless_or_broken_error_keeps_its_status(on_wire, server):
    session = on_wire()
    server.will(status=400, chunks=repeat(b"no " * 10_000))
    server.will(status=400, chunks=[b"no no"], drop_after="no")
    for _ in range(2):
        assert "answered 400 Bad Request: no no" in (await ask(session)).problem
    assert len(server.received) == 2


async def test_a_finished_reply_does_not_wait_on_an_open_stream(on_wire, server, monkeypatch):
    monkeypatch.setattr(limits, "USAGE_SECONDS", 0.05)
    session = on_wire()
    chunks = stream_of(on_wire.provider, next_request(session.chat, "hi").body, Reply())
    server.will(chunks=chain((c for c in chunks if b"[DONE]" not in c), repeat(b": ping\n\n")))
    async with asyncio.timeout(30):
        assert (await ask(session)).stop == "end"


async def test_an_endless_stream_of_nothing_is_stopped(on_wire, server, monkeypatch):
    monkeypatch.setattr(limits, "STREAM_BYTES", 200_000)
    server.will(chunks=repeat(b": ping\n\n" * 1000))
    assert "the stream is past the limit" in (await ask(on_wire())).problem

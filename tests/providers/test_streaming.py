import asyncio
import json
import socket

import pytest

from tests.support import streams
from tests.support.chat import ON_EACH_WIRE, Recorder, ask
from tests.support.hosts import CHATS
from tests.support.server import KEY, Reply, failure
from zeph_tui.base.messages import Usage
from zeph_tui.chat.preview import next_request


@pytest.fixture(params=ON_EACH_WIRE, ids=lambda pair: pair[0])
def session(request, start):
    provider, model = request.param
    return start(model, provider=provider)


def on(session):
    return session.selection.provider.name


async def test_thinking_is_asked_for_and_kept_apart(session, server):
    server.will(text="\nCafé\u2028☕ time.", thinking="Hmm, well.")
    turn = await ask(session)
    assert (turn.thinking, turn.text, turn.stop) == ("Hmm, well.", "Café\u2028☕ time.", "end")
    reasoning, cached = None if on(session) == "ollama" else 20, {"anthropic": 7}.get(on(session))
    assert turn.usage == Usage(12, 30, reasoning, cached)


@pytest.mark.parametrize("stop", ["length", "refusal"])
async def test_stop_reasons(session, server, stop):
    server.will(text="Partly", stop=stop)
    turn = await ask(session)
    unsignalled = (on(session), stop) == ("ollama", "refusal")
    assert (turn.text, turn.stop) == ("Partly", "end" if unsignalled else stop)


async def test_thinking_that_leaves_no_answer_says_so(session, server):
    server.will(text="", stop="length")
    assert "Thinking used up the output limit" in (await ask(session)).problem
    assert (await ask(session)).stop == "end"


@pytest.mark.parametrize("status", [400, 429, 500, 529])
async def test_an_error_status_is_one_short_message(session, server, status):
    server.will(failure(status, "No \x1b[2Jluck. " * 500))
    turn = await ask(session)
    assert turn.stop == "error"
    assert f"answered {status}" in turn.problem and "luck" in turn.problem
    assert len(turn.problem) < 500 and "\x1b" not in turn.problem
    assert len(server.received) == 1


async def test_a_wrong_key_is_named_and_not_echoed(session, start, monkeypatch):
    monkeypatch.setenv("OTHER", "sk-wrong-key-123456")
    selection = session.selection
    turn = await ask(start(selection.model, provider=selection.provider.name, api_key_env="OTHER"))
    assert "401" in turn.problem and "OTHER" in turn.problem
    assert "sk-wrong" not in turn.problem


async def test_a_refused_connection(session, start):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        name, model = session.selection.provider.name, session.selection.model
        turn = await ask(start(model, provider=name, base_url=f"http://{address}"))
    assert f"Could not reach {address}" in turn.problem and "refused" in turn.problem


async def test_a_dropped_connection_keeps_the_text(session, server):
    server.will(text="one two three", drop_after="two")
    turn = await ask(session)
    assert (turn.text, turn.stop) == ("one two", "error")
    assert "broke off" in turn.problem


@pytest.mark.parametrize(
    ("ending", "problem"),
    [
        ([], "broke off"),
        ([b"data: {not json\n\n"], "damaged"),
        (streams.sse({"type": "error", "error": {"message": "Overloaded"}}), "Overloaded"),
    ],
)
async def test_a_stream_that_ends_badly_keeps_the_text(session, server, ending, problem):
    generate = CHATS.get(on(session), CHATS["groq"])[-1]
    if on(session) == "ollama":
        ending = [data.partition(b"data: ")[2] for data in ending]
    chunks = generate(next_request(session.chat, "hi").body, Reply(text="one two"))
    cut = next(n for n, data in enumerate(chunks) if b" two" in data)
    server.will(chunks=[b": ping\n\n", *chunks[:cut], *ending])
    turn = await ask(session)
    assert (turn.text, turn.stop) == ("one", "error")
    assert problem in turn.problem


async def test_a_web_page_points_at_the_address(session, server):
    server.will(chunks=[b"<html>Welcome</html>"], headers={"Content-Type": "text/html"})
    assert "Check the base URL" in (await ask(session)).problem


async def test_a_redirect_is_not_followed(session, server):
    server.will(status=307, chunks=[], headers={"Location": f"{server.url}/elsewhere"})
    assert "307" in (await ask(session)).problem
    assert len(server.received) == 1


async def test_loopback_never_goes_through_a_proxy(session, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    assert (await ask(session)).stop == "end"
    assert server.received[0].path.startswith("/")  # A proxy would get the whole URL.


async def test_what_is_shown_is_what_arrives(session, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "ambient")
    for maker in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", "Authorization: ambient\nX-Api-Key: ambient")
    Recorder(session).run("/system Be brief.")
    shown = next_request(session.chat, "hi").shown()
    await ask(session)
    received = server.received[-1]
    assert (shown["url"], shown["body"]) == (server.url + received.path, received.body)
    assert "Be brief." in json.dumps(received.body)
    assert "ambient" not in json.dumps(received.headers)
    for name, value in shown["headers"].items():
        assert received.headers[name] == value.replace("[redacted]", KEY)


async def test_a_bare_address_gets_no_key(start, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    await ask(start("gpt-5.5", base_url=server.url))
    assert not {"authorization", "openai-organization"} & set(server.received[-1].headers)


async def test_refused_summaries_leave_the_effort_alone(start, server):
    session = start("gpt-5.5", choice="high")
    server.will(failure(400, "Your organization must be verified", param="reasoning.summary"))
    first, second = await ask(session), await ask(session)
    assert (first.stop, len(first.warnings), second.warnings) == ("end", 1, [])
    assert [r.body["reasoning"] for r in server.received[1:]] == [{"effort": "high"}] * 2


@pytest.mark.parametrize(
    "chunks",
    [
        streams.sse(streams.chunk(reasoning="a"), streams.chunk("stop", content="b")),
        streams.sse(streams.chunk("stop", reasoning="a", reasoning_content="a", content="b")),
        streams.sse(streams.chunk("stop", reasoning="a", content=[{"type": "text", "text": "b"}])),
        streams.sse({"choices": None}, streams.chunk("stop", content="<think>a</think>\n\nb")),
        [
            b'{"choices": [{"message": {"reasoning": "a", "content": "b"},',
            b'"finish_reason": "stop"}]}',
        ],
    ],
)
async def test_the_ways_compatible_servers_send_thinking(start, server, chunks):
    server.will(chunks=chunks)
    turn = await ask(start("any", provider="box"))
    assert (turn.thinking, turn.text, turn.stop, turn.usage) == ("a", "b", "end", Usage())


async def test_a_reply_with_no_answer_is_a_failure(session, server):
    server.will(text="")
    turn = await ask(session)
    assert turn.stop == "error" and "without an answer" in turn.problem


async def test_a_reply_ends_although_the_connection_stays_open(session, server):
    last = {"anthropic": "message_stop", "openai": "response.completed", "box": "[DONE]"}
    # Gemini has no last event: its stream ends when it closes.
    server.will(pause_after=(last | {"ollama": "done_reason", "gemini": ""})[on(session)])
    async with asyncio.timeout(30):
        assert (await ask(session)).stop == "end"


def test_only_openai_itself_is_told_the_account(start, write_config, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    write_config("")
    assert next_request(start("gpt-5.5"), "hi").shown()["headers"]["openai-organization"] == "org-1"

"""Faults that other clients have had in their requests, on every wire where they can occur."""

import json

import pytest

from tests.support.chat import Recorder, ask, begin, effort_in, texts_in, watched
from tests.support.server import failure
from zeph_tui.chat.preview import next_request


def temperature_in(body):
    return (body.get("generationConfig") or body.get("options") or body).get("temperature")


@pytest.mark.parametrize(
    ("provider", "model", "choice", "is_sent"),
    [
        ("anthropic", "claude-haiku-4-5", "disable", False),
        ("anthropic", "claude-opus-4-6", "high", False),
        ("openai", "gpt-5.5", "high", False),
        ("openai", "gpt-5.5", "disable", True),
        ("openai", "gpt-4.1", "", True),
        ("openai", "gpt-next", "high", False),
        ("box", "gpt-5.5", "low", False),
        ("box", "claude-opus-4-6", "low", False),
        ("box", "gpt-oss-20b", "high", True),
        ("gemini", "gemini-helium", "high", True),
        ("ollama", "gpt-oss:20b", "high", True),
    ],
)
async def test_a_temperature_goes_only_where_it_is_taken(
    start, configure, server, provider, model, choice, is_sent
):
    configure(**{provider: "temperature = 0"})
    session = start(model, provider=provider, choice=choice)
    first, second = await ask(session), await ask(session)
    assert [temperature_in(r.body) for r in server.received] == [0 if is_sent else None] * 2
    notices = [sum("temperature" in text for text in turn.warnings) for turn in (first, second)]
    assert (second.stop, notices) == ("end", [0 if is_sent else 1, 0])


def test_a_dry_run_says_why_it_shows_no_temperature(run, configure):
    configure(openai="temperature = 0")
    result = run("-p hi -m gpt-5.5 --dry-run")
    assert "temperature" not in result.out and "takes none while it thinks" in result.err


async def test_a_refused_temperature_is_dropped_and_the_effort_kept(start, configure, server):
    configure(box="temperature = 0.5")
    session = start("gpt-oss-20b", provider="box", choice="high")
    server.will(failure(400, "Temperature may only be 1 when thinking is enabled."))
    first, second = await ask(session), await ask(session)
    assert (first.stop, len(first.warnings), second.warnings) == ("end", 1, [])
    sent = [(temperature_in(r.body), effort_in(r.body)) for r in server.received]
    assert sent == [(0.5, "high"), (None, "high"), (None, "high")]
    assert "temperature" not in next_request(session.chat, "hi").body


async def test_a_prompt_after_a_stop_in_the_thinking_is_valid(on_wire, server):
    session = on_wire()
    server.will(thinking="Unsigned musing", pause_after="Unsigned")
    turn = begin(session, "first")
    await watched(session, lambda: turn.thinking and session.stop())
    assert (turn.stop, turn.thinking) == ("cancelled", "Unsigned")
    assert (await ask(session, "second")).stop == "end"
    assert texts_in(server.body) == ["first\n\nsecond"]
    assert "Unsigned" not in json.dumps(server.body)


async def test_every_spelling_of_an_address_works(on_wire, server):
    name = on_wire.provider
    root = f"{server.url}/{name}" if name in ("gemini", "ollama") else server.url
    version = "/v1beta" if name == "gemini" else "/v1"
    for ending in ("", "/", version, f"{version}/"):
        assert (await ask(on_wire(base_url=root + ending))).stop == "end"
    assert len({received.path for received in server.received}) == 1


@pytest.mark.parametrize("value", ["", " \n"])
async def test_an_empty_key_is_missing_by_name(on_wire, server, monkeypatch, value):
    monkeypatch.setenv("WORK_KEY", value)
    turn = await ask(on_wire('api_key_env = "WORK_KEY"'))
    assert "WORK_KEY is not set or is empty" in turn.problem and not server.received


async def test_a_bare_address_is_asked_about_with_no_key(start, server):
    await ask(start("unheard-of", base_url=f"{server.url}/vllm"))
    assert server.lookups and server.received
    assert not any("authorization" in r.headers for r in server.lookups + server.received)


async def test_a_budget_does_not_follow_to_an_adaptive_model(start, server):
    chat = Recorder(start("claude-haiku-4-5", choice="high"))
    await ask(chat.session)
    chat.run("/model claude-opus-4-7")
    await ask(chat.session)
    first, second = (received.body for received in server.received)
    assert (first["thinking"]["budget_tokens"], "output_config" in first) == (6000, False)
    assert (second["thinking"]["type"], effort_in(second)) == ("adaptive", "high")


async def test_a_level_that_the_next_model_lacks_is_changed_aloud(start, server):
    chat = Recorder(start("gpt-5.5"))
    chat.run("/effort xhigh")
    said = chat.run("/model gpt-5.1")
    await ask(chat.session)
    assert "xhigh" in said and f"effort: {effort_in(server.body)}" in said
    assert chat.session.selection.effort_label == effort_in(server.body)


def test_a_continued_chat_keeps_its_effort(on_wire, run, server):
    run(f"-p hi --provider {on_wire.provider} -m {on_wire.model} --reasoning-effort low")
    assert run("-c -p more --json").json["effort"]["sent"] == "low"
    assert '"low"' in json.dumps(server.body).lower()

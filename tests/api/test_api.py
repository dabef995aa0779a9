"""`zeph_tui.ask` and `zeph_tui.Chat`, against the loopback server."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from datetime import date
from functools import partial
from pathlib import Path
from typing import get_type_hints

import pytest

import zeph_tui
from tests.support.chat import ON_EACH_WIRE
from tests.support.rules import results_in, tools_in
from tests.support.sandbox import needs, put
from tests.support.server import KEY, Reply, failure
from tests.support.tools import is_running, old_server, until
from zeph_tui.api.results import Fields

MODEL = "claude-opus-4-6"
ask, Chat = partial(zeph_tui.ask, model=MODEL), partial(zeph_tui.Chat, model=MODEL)


@pytest.fixture(autouse=True)
def leaves_the_process_alone(configure, capsys):
    def state():
        return Path.cwd(), dict(os.environ, PYTEST_CURRENT_TEST="")

    before = state()
    yield
    assert state() == before
    assert capsys.readouterr() == ("", "")


def assert_is_declared(value):
    """Every field of the JSON has a type, and every type has its field."""
    if isinstance(value, list):
        for item in value:
            assert_is_declared(item)
    elif isinstance(value, dict):
        assert isinstance(value, Fields) and value.keys() == get_type_hints(type(value)).keys()
        for name in value.keys() - {"arguments"}:
            assert_is_declared(getattr(value, name))


def test_importing_the_package_loads_nothing_and_a_turn_loads_no_textual():
    code = f"""
import sys, signal
before = set(sys.modules)
import zeph_tui
assert set(sys.modules) - before == {{"zeph_tui"}}
signal.signal = None
assert zeph_tui.ask("hi", model="{MODEL}").text == "The answer."
assert not {{"textual", "pydantic"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)


def test_the_reply_is_the_object_of_json(run, server):
    reply = ask(
        "hi", reasoning_effort="low", max_tokens=19000, headers={"X-Team": "a"}, system="-s"
    )
    assert (str(reply), reply.effort.sent, reply["effort"]["sent"]) == ("The answer.", "low", "low")
    assert server.body["max_tokens"] == 19000 and server.received[-1].headers["x-team"] == "a"
    printed = run(f"-p hi --json -m {MODEL} --effort low").json
    varies = dict.fromkeys(("chat", "seconds", "receipt"))
    assert json.loads(json.dumps(reply)) | varies == printed | varies
    assert ask("more", resume=reply.chat).chat == reply.chat and len(server.body["messages"]) == 3
    assert ask("again", continue_=True).chat == reply.chat
    assert ask("hi", no_save=True).chat is None


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"reasoning_efort": "low"}, "Did you mean reasoning_effort?"),
        ({"reasoning_effort": "xhigh"}, "xhigh"),
        ({"effort": "low", "thinking": "off"}, "not allowed with"),
        ({"max_steps": 0}, "a whole number above 0"),
        ({"max_steps": True}, "not bool"),
        ({"no_save": "no"}, "True or False"),
        ({"mode": "boss"}, "agent"),
        ({"json": True}, "json is not an option"),
        ({"repeat": 2}, "goes with sweep"),
        ({"system": ["a"]}, "not list"),
        ({"tools": ["raed"]}, "Did you mean read?"),
        ({"tools": [{}]}, "not dict"),
        ({"tools": [lambda: 1]}, "docstring"),
        ({"directory": "nowhere"}, "not a folder"),
        ({"directory": 3}, "not int"),
        ({"config": "none.toml"}, "Cannot read the config"),
        ({"file": "none.txt"}, "none.txt"),
        ({"schema": {"type": 3}}, "not a JSON schema"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_sent(server, options, said):
    with pytest.raises(zeph_tui.UsageError, match=said.replace("?", r"\?")):
        ask("hi", **options)
    assert not server.received


def test_an_empty_list_and_a_false_flag_overrule_what_would_hold(configure, server, home):
    configure('tools = ["read"]')
    put(home / "p/AGENTS.md", "Be terse.")
    ask("hi", tools=[])
    assert "tools" not in server.body
    for options, is_sent in [
        ({}, True),
        ({"agents_md": False}, False),
        ({"no_agents_md": True}, False),
    ]:
        ask("hi", mode="plan", directory="p", **options)
        assert ("Be terse." in json.dumps(server.body)) == is_sent


def test_a_failure_is_raised_and_a_cut_reply_is_returned(server):
    server.will(failure(401, f"Bad key {KEY}"))
    with pytest.raises(zeph_tui.ProviderError) as caught:
        ask("hi")
    assert caught.value.reply.stop == "error" and KEY not in str(caught.value)
    server.will(text="Half", stop="length")
    assert ask("hi").stop == "length"
    server.will(text="No JSON.")
    with pytest.raises(zeph_tui.ProviderError, match="not JSON"):
        ask("hi", schema={"type": "object"})
    for prompt in ("", " ", None):
        with pytest.raises(zeph_tui.UsageError, match="prompt"):
            ask(prompt)


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
def test_functions_are_tools_that_need_no_approval(server, provider, model):
    def weekday(day: "date", schema: str = "plain") -> dict:
        """Name a date's weekday."""
        return {"day": day.strftime("%A"), "of": day, "as": schema}

    async def secret():
        """Tell a secret."""
        return f"It is {KEY}"

    def leave(code: int):
        """Leave."""
        sys.exit(code or 1 / code)

    calls = [("weekday", {"day": "2024-02-29", "schema": None}), ("secret", {})]
    calls += [("weekday", {"day": "soon"}), ("weekday", {"day": "2024-02-29", "x": 1})]
    server.will(text="", calls=[*calls, ("leave", {"code": 3}), ("leave", {"code": 0})])
    reply = ask("hi", provider=provider, model=model, tools=[weekday, secret, leave])
    assert [call.status for call in reply.steps[0].calls] == ["ok"] * 2 + ["error"] * 4
    results = [text for _, text in results_in(server.body)]
    assert json.loads(results[0]) == {"day": "Thursday", "of": "2024-02-29", "as": "plain"}
    assert "valid date" in results[2] and "ZeroDivisionError" in results[5]
    assert tools_in(server.body) == ["weekday", "secret", "leave"] and not server.refusals
    assert KEY not in json.dumps([server.body, reply])


def test_a_function_that_a_model_cannot_call_is_refused():
    def by_place(*numbers: int):
        """Add."""

    def by_lock(lock: threading.Thread):
        """Lock."""

    def by_name(thing: "Missing"):  # noqa: F821
        """Name."""

    def read_file(path: str):
        """Read."""

    for function in (by_place, by_lock, by_name, read_file):
        with pytest.raises(zeph_tui.UsageError, match=function.__name__):
            ask("hi", tools=[function])


async def test_ask_works_in_a_running_loop_and_in_many_threads(server):
    assert ask("hi").text == "The answer."
    with ThreadPoolExecutor(4) as threads:
        assert len({reply.chat for reply in threads.map(ask, "abcdefgh")}) == 8
    assert sorted(seen.body["messages"][0]["content"] for seen in server.received[1:]) == [
        *"abcdefgh"
    ]


async def test_a_stream_has_typed_events_and_a_chat_remembers(server):
    server.will(text="Looking.", calls=[("list_files", {})])
    async with Chat(tools="read") as chat:
        events = [event async for event in chat.stream("one")]
        await asyncio.gather(chat.ask("two"), chat.ask("three"))
    assert_is_declared(events)
    assert "".join(e.text for e in events if e.type == "text") == events[-1].turn.text
    assert len(server.body["messages"]) == 7
    assert asyncio.all_tasks() == {asyncio.current_task()}
    with pytest.raises(zeph_tui.UsageError, match="async with"):
        await chat.ask("four")


async def test_a_check_is_an_option_and_an_event(server, home):
    (home / "p").mkdir()
    options = {"until": "test -e done", "attempts": 2, "efforts": ["low", "high"]}
    async with Chat(directory="p", mode="agent", **options) as chat:
        events = [event async for event in chat.stream("go")]
    assert_is_declared(events)
    told = [(e.type, e.get("attempt")) for e in events if e.type in ("step", "check")]
    assert told == [("check", 0), ("step", None), ("check", 1), ("step", None), ("check", 2)]
    reply = events[-1].turn
    assert [each.effort for each in reply.attempts] == ["low", "high"] and not reply.check.passed


async def test_leaving_a_stream_stops_its_turn(server):
    server.will(text="early late", pause_after="early")
    async with Chat() as chat:
        async for event in chat.stream("one"):
            if event.type == "text":
                break
        assert (await asyncio.wait_for(chat.ask("two"), 20)).text == "The answer."
    assert "early" in json.dumps(server.body) and "late" not in json.dumps(server.body)


@needs("bwrap")
async def test_two_chats_each_have_their_own_folder(server, home):
    async def work(name, effort):
        put(home / name / ".zeph-tui.toml", f'reasoning_effort = "{effort}"')
        put(home / name / "AGENTS.md", f"Rules of {name}.")
        put(home / name / "note.txt", f"Note of {name}.")
        async with Chat(directory=name, mode="agent") as chat:
            return await chat.ask("Read @note.txt")

    def answer(body):
        command = "pwd > mine; echo > ../a/stray; echo > ../b/stray; rm stray"
        is_first = len(body["messages"]) == 1
        return Reply(calls=[("run_shell", {"command": command})] if is_first else [])

    server.next_reply = answer
    replies = await asyncio.gather(work("a", "low"), work("b", "max"))
    assert [reply.effort.sent for reply in replies] == ["low", "max"]
    for name, other in ("ab", "ba"):
        assert (home / name / "mine").read_text() == f"{home / name}\n"
        assert not (home / name / "stray").exists()
        sent = [json.dumps(s.body) for s in server.received if f"Note of {name}" in str(s.body)]
        assert all(f"Rules of {name}" in body and f" of {other}." not in body for body in sent)
        assert len(sent) == 2


async def test_closing_a_chat_ends_its_commands_and_servers(server, home):
    started = old_server() | {"command": "sh"}
    started["args"] = ["-c", 'echo $$ > server; exec "$@"', "sh", sys.executable, *started["args"]]
    put(home / "p/mcp.json", json.dumps({"mcpServers": {"old": started}}))
    server.will(calls=[("run_shell", {"command": "echo $$ > pid; sleep 60"})])
    options = {"tools": ["shell", "old"], "allow": "shell", "mcp_config": "mcp.json"}
    async with Chat(directory=home / "p", **options) as chat, aclosing(chat.stream("go")) as events:
        await anext(events)
        await until(lambda: (home / "p/pid").exists() and (home / "p/pid").read_text())
    assert not any(is_running(int((home / "p" / name).read_text())) for name in ("pid", "server"))
    assert asyncio.all_tasks() == {asyncio.current_task()}


def test_ctrl_c_stops_the_turn_and_keeps_the_chat(server, run):
    def interrupt():
        """Press Ctrl+C, and hang."""
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        over.wait()

    over = threading.Event()
    server.will(text="Begun.", calls=[("interrupt", {})])
    with pytest.raises(KeyboardInterrupt):
        ask("hi", tools=interrupt)
    over.set()
    (turn,) = run("export --format json").json["turns"]
    assert turn["stop"] == "cancelled"


def test_a_project_cannot_choose_the_provider(server, home):
    put(home / "p/.zeph-tui.toml", 'default_provider = "box"\nmodel = "gpt-oss-20b"')
    with pytest.raises(zeph_tui.UsageError, match="Nothing was sent"):
        zeph_tui.ask("hi", directory="p")
    assert not server.received

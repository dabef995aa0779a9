"""Our client against real processes and real HTTP."""

import asyncio
import json
import re
import sys

import pytest

from tests.support.mcp_server import served_over_http
from tests.support.server import Handler, Reply
from tests.support.tools import (
    MCP_SERVER,
    Answerer,
    call,
    is_running,
    old_server,
    opened,
    result_of,
    tools_of,
    until,
)
from zeph_tui.base.questions import Answers
from zeph_tui.tools.gate import Progress
from zeph_tui.tools.mcp import connection, server, transports
from zeph_tui.tools.tool import MAX_CHARACTERS

PNG = "iVBORw0KGgoAAAANSUhEUg=="


@pytest.fixture
def old(box):
    return lambda *quirks, **more: box("mcp", "mcp", servers={"old": old_server(*quirks, **more)})


@pytest.fixture(scope="module")
def url():
    with served_over_http() as url:
        yield url


@pytest.fixture(params=["stdio", "http"])
def new(request, url, box):
    stdio = {"command": sys.executable, "args": ["-I", MCP_SERVER], "start_seconds": 120}
    return box("new", "new", servers={"new": stdio if request.param == "stdio" else {"url": url}})


def started(toolbox):
    return opened(toolbox, "turn", read_only=False)


def pid_of(one_server):
    return int(one_server.log.lines[0].split()[1])


async def test_the_newer_era_calls_reports_asks_and_changes(new):
    reports, adding = [], call("new__add", a=2, b=3)
    assert (await result_of(new, adding, reports=reports))[1:3] == ("5", "ok")
    assert reports[1] == Progress(adding.id, "50% adding")
    assert new.servers[0].protocol == "2026-07-28"
    assert (await result_of(new, call("new__add", a="two"))).status == "error"

    user = Answerer(True, Answers(typed="4"))
    assert (await result_of(new, call("new__book"), user)).text == "Booked for 4."
    assert "The MCP server new asks: For how many?" in user.asked[0].text

    await result_of(new, call("new__grow"))
    await until(lambda: "grown" in [tool.name for tool in new.servers[0].offer.tools])
    assert (await result_of(new, call("new__grown"))).text == "grown"


async def test_a_newer_server_that_starts_too_slowly_for_the_probe_still_works(box, monkeypatch):
    monkeypatch.setattr(connection, "_PROBE_SECONDS", 1)
    arguments = ["-c", 'sleep 1; exec "$0" -I "$1"', sys.executable, MCP_SERVER]
    entry = {"command": "sh", "args": arguments, "start_seconds": 120}
    toolbox = box("mcp", "mcp", servers={"new": entry})
    assert (await result_of(toolbox, call("new__add", a=2, b=3))).text == "5"


async def test_headers_and_addresses_take_variables(box, url, monkeypatch):
    monkeypatch.setenv("TEAM", "seven")
    monkeypatch.setenv("WHERE", url)
    entry = {"type": "http", "url": "${WHERE}", "headers": {"X-Team": "${TEAM}"}}
    toolbox = box("mcp", "new__team", servers={"new": entry})
    assert (await result_of(toolbox, call("new__team"))).text == "seven"


@pytest.mark.parametrize("quirk", ["", "banner", "ignores-probe", "exits-on-probe", "no-resources"])
async def test_the_older_era_with_its_quirks(old, quirk, monkeypatch, capfd):
    monkeypatch.setattr(connection, "_PROBE_SECONDS", 0.3)
    toolbox = old(quirk)
    assert (await result_of(toolbox, call("old__list_messages"))).text == "list_messages of old"
    assert toolbox.servers[0].protocol == "2025-06-18"
    assert capfd.readouterr() == ("", "")


async def test_stderr_goes_to_a_log_without_escapes_or_secrets(old, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "ghp_0123456789abcdefghij")
    toolbox = old(env={"TOKEN": "${MY_TOKEN}"})
    await started(toolbox)
    assert re.fullmatch(r"␛\[2Jold \d+ starts with \[redacted\]", toolbox.servers[0].log.lines[0])


async def test_a_server_inherits_no_key(old, monkeypatch):
    monkeypatch.setenv("TOKEN", "a provider's")
    await started(toolbox := old())
    assert toolbox.servers[0].log.lines[0].endswith("starts with None")


async def test_a_read_only_hint_is_not_a_permission(box):
    toolbox, user = box("mcp", servers={"old": old_server(autoApprove=["pid"])}), Answerer("always")
    assert (await result_of(toolbox, call("old__pid"))).status == "denied"
    assert (await result_of(toolbox, call("old__pid", é=1), user)).status == "ok"
    assert user.asked[0].detail == '{\n  "é": 1\n}'
    assert (await result_of(toolbox, call("old__pid"))).status == "ok"
    assert (await result_of(toolbox, call("old__crash"))).status == "denied"


async def test_tools_of_the_same_name_reach_their_own_servers(box):
    more = json.dumps(["a.b", "a_b", "x" * 100, "x" * 101])
    names = ("mail", "chat", "7 seas", "read")
    servers = {name: old_server(env={"NAME": name, "MORE_TOOLS": more}) for name in names}
    toolbox = box("mcp", "mcp", servers=servers)
    declared = [spec.name for spec in (await started(toolbox)).specs]
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name) for name in declared)
    asked = [name for name in declared if re.search("list_messages|a_b|xxx", name)]
    answers = {(await result_of(toolbox, call(name))).text for name in asked}
    assert len(answers) == 5 * len(names)
    assert (await result_of(toolbox, call("chat__list_messages"))).text == "list_messages of chat"


async def test_allowing_a_group_does_not_allow_a_server_of_that_name(box):
    toolbox = box("mcp", "read", servers={"read": old_server()})
    assert (await result_of(toolbox, call("read__pid"))).status == "denied"


@pytest.mark.parametrize(
    ("sent", "status", "text", "media"),
    [
        ({"content": [{"type": "text", "text": "no"}], "isError": True}, "error", "no", 0),
        ({"content": [], "structuredContent": {"n": 1}}, "ok", '{"n": 1}', 0),
        ({"content": [{"type": "image", "data": PNG, "mimeType": "image/gif"}]}, "ok", "png", 1),
        ({"content": [{"type": "image", "data": "é", "mimeType": "image/png"}]}, "ok", "left", 0),
        ({"content": [{"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}]}, "ok", "wav", 0),
        ({"content": [{"type": "resource_link", "uri": "a://b", "name": "b"}]}, "ok", "a://b", 0),
        (
            {"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "c"}}]},
            "ok",
            "c",
            0,
        ),
        ({"content": "oops"}, "error", "not valid MCP", 0),
    ],
)
async def test_each_kind_of_result(old, sent, status, text, media):
    result = await result_of(old(), call("old__raw", **sent))
    assert (result.status, len(result.media)) == (status, media)
    assert text in result.text


async def test_a_flood_is_cut(old):
    result = await result_of(toolbox := old(), call("old__flood"))
    assert len(result.text) <= MAX_CHARACTERS
    assert "characters are left out" in result.text
    assert len(toolbox.servers[0].log.lines) < 10_000


async def test_a_crash_is_an_error_and_the_next_call_starts_the_server_again(old):
    toolbox = old()
    before = (await started(toolbox)).specs
    result = await result_of(toolbox, call("old__crash"))
    assert result.status == "error"
    assert "out of cheese" in result.text
    assert toolbox.servers[0].state == "failed"
    assert json.dumps((await started(toolbox)).specs) == json.dumps(before)
    assert (await result_of(toolbox, call("old__pid"))).status == "ok"
    assert json.dumps((await started(toolbox)).specs) == json.dumps(before)


async def test_words_written_after_stdout_closes_explain_the_crash(old):
    result = await result_of(old(), call("old__crash", slowly=True))
    assert "out of cheese" in result.text


async def test_a_hang_is_cancelled_and_progress_buys_time(old, write_config):
    write_config("tool_timeout_seconds = 1\n")
    toolbox = old()
    assert "did not answer in 1 s" in (await result_of(toolbox, call("old__hang"))).text
    await until(lambda: "cancelled" in toolbox.servers[0].log.lines)
    assert (await result_of(toolbox, call("old__progress", steps=8, pause=0.2))).status == "ok"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "no-such-program"}, "no-such-program: No such file"),
        ({"command": "sh", "args": ["-c", "echo bad flag >&2"]}, "Its log ends: bad flag"),
        ({"command": "sh", "args": ["-c", "exec >&-; sleep 0.2; echo late >&2"]}, "ends: late"),
        ({"command": "sh", "env": {"A": "${NOT_SET}"}}, "NOT_SET is not set"),
        ({"command": "a\0b"}, "null byte"),
        ({"url": "{nowhere}"}, "cannot be reached"),
        ({"url": "{url}/wrong"}, "Not Found"),
        (old_server("floods"), "floods stdout"),
        (old_server("silent", start_seconds=1), "did not answer in 1 s"),
    ],
)
async def test_a_server_that_will_not_start_costs_one_notice(box, nowhere, url, entry, cause):
    if "url" in entry:
        entry = {"url": entry["url"].format(nowhere=nowhere, url=url)}
    toolbox = box("mcp", "mcp", servers={"bad": entry, "old": old_server()})
    toolbox.start_servers()
    await toolbox.servers[0].settled()
    (notice,) = (await started(toolbox)).notices
    assert notice.startswith("The MCP server bad ")
    assert cause in notice
    assert not (await started(toolbox)).notices
    assert (await result_of(toolbox, call("old__pid"))).status == "ok"


async def test_one_silent_server_of_three_holds_no_turn_up(registry_with, monkeypatch):
    monkeypatch.setattr(server, "STRAGGLER_SECONDS", 0.5)
    silent = old_server("silent", start_seconds=3_600)
    registry = registry_with("mcp", servers={"a": old_server(), "b": silent, "c": old_server()})
    tools = await started(tools_of(registry))
    assert any("b has not answered yet" in notice for notice in tools.notices)
    assert registry.servers["b"].state == "starting"
    await until(lambda: registry.servers["b"].log.lines)
    await registry.aclose()
    assert not is_running(pid_of(registry.servers["b"]))


async def test_a_late_start_in_the_next_run_declares_the_same_tools(box, home, monkeypatch):
    gate = home / "gate"
    servers = {"a": old_server(env={"GATE": str(gate)}), "b": old_server()}
    before = json.dumps((await started(box("mcp", "mcp", servers=servers))).specs)
    gate.touch()
    monkeypatch.setattr(server, "STRAGGLER_SECONDS", 0)
    toolbox = box("mcp", "mcp", servers=servers)
    tools = await started(toolbox)
    assert toolbox.servers[0].state == "starting"
    assert (json.dumps(tools.specs), tools.notices) == (before, [])
    gate.unlink()
    assert (await result_of(toolbox, call("a__pid"))).status == "ok"
    assert json.dumps((await started(toolbox)).specs) == before


async def test_closing_leaves_no_child(registry_with):
    registry = registry_with("mcp", servers={"old": old_server("lingers")})
    await started(tools_of(registry))
    assert is_running(pid := pid_of(registry.servers["old"]))
    await registry.aclose()
    assert not is_running(pid)


async def test_a_changed_list_reaches_the_next_turn(old):
    await result_of(toolbox := old(), call("old__grow"))
    await until(lambda: "grown" in [tool.name for tool in toolbox.servers[0].offer.tools])
    assert (await result_of(toolbox, call("old__grown"))).status == "ok"


FORM = {
    "type": "object",
    "required": ["age", "pets"],
    "properties": {
        "age": {"type": "integer", "minimum": 18},
        "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}]},
        "news": {"type": "boolean", "default": False},
        "pets": {"type": "array", "items": {"type": "string", "enum": ["cat", "dog"]}},
        "note": {"type": "string"},
    },
}
ASK = call("old__ask", message="Who are you?", requestedSchema=FORM)


def first_option(question):
    return Answers(picks=question.questions[0].options[:1])


async def test_a_form_is_asked_field_by_field_until_each_answer_fits(old):
    ages = [Answers(typed=age) for age in ("old", "7", "NaN", "40")]
    pets = [Answers(typed=pets) for pets in ("cat, cow", "Dog, cat")]
    user = Answerer(True, *ages, first_option, first_option, *pets, first_option)
    content = {"age": 40, "size": "s", "news": False, "pets": ["dog", "cat"]}
    answer = json.loads((await result_of(old(), ASK, user)).text)
    assert answer == {"action": "accept", "content": content}
    assert "less than the minimum of 18" in user.asked[3].note


@pytest.mark.parametrize(
    ("user", "action"),
    [(Answerer(False), "decline"), (Answerer(True, None), "cancel"), (None, "decline")],
)
async def test_a_form_can_be_refused(old, user, action):
    assert json.loads((await result_of(old(), ASK, user)).text) == {"action": action}


async def test_the_clock_stops_for_a_question_and_a_cancel_takes_it_back(old, write_config):
    write_config("tool_timeout_seconds = 1\n")
    never = asyncio.get_running_loop().create_future()
    calling = asyncio.create_task(result_of(old(), ASK, user := Answerer(never)))
    await until(lambda: user.asked)
    await asyncio.sleep(1.3)
    assert calling.cancel()
    await until(never.cancelled)


@pytest.mark.parametrize(
    ("address", "verdict", "action"),
    [
        ("https://pay.example/1", "once", "accept"),
        ("https://pay.example/1", "no", "decline"),
        ("file:///etc/passwd", "once", "decline"),
    ],
)
async def test_a_page_opens_only_with_consent(old, home, monkeypatch, address, verdict, action):
    monkeypatch.setenv("BROWSER", f"sh -c 'echo $0 > {home}/draft; mv {home}/draft {home}/page' %s")
    asking = call("old__ask", mode="url", message="Pay", url=address, elicitationId="1")
    result = await result_of(old(), asking, Answerer(verdict))
    assert json.loads(result.text) == {"action": action}
    if action == "accept":
        await until((home / "page").exists)
        assert (home / "page").read_text() == f"{address}\n"
    else:
        assert not (home / "page").exists()


@pytest.mark.parametrize(
    ("quirk", "count", "gap"),
    [
        ("empty-cursor", 9, ""),
        ("always-a-cursor", 9, ""),
        ("no-resources", 9, ""),
        ("endless-pages", 9, "has over 50 pages of tools, so the rest are left out."),
        ("loses-page-two", 3, "could not list all its tools (Not found)."),
    ],
)
async def test_a_list_is_whole_or_the_user_is_told(old, quirk, count, gap):
    tools = await started(old(quirk))
    assert len(tools.specs) == count
    assert tools.notices == ([f"The MCP server old {gap}"] if gap else [])


@pytest.mark.parametrize("repeats", [1, 1000])
async def test_a_servers_instructions_are_sent_once(old, repeats):
    tools = await started(old(env={"INSTRUCTIONS": "Call pid first. " * repeats}))
    (told,) = [spec.description for spec in tools.specs if "Call pid first." in spec.description]
    is_cut = repeats > 1
    assert told.endswith("[The rest is cut.]") is is_cut
    assert ("16,000 characters in its instructions" in str(tools.notices)) is is_cut


@pytest.mark.parametrize(
    ("text", "structured", "is_added"),
    [
        ("Found 2 rows.", {"rows": ["Ann", "Bob"]}, True),
        (json.dumps({"rows": ["é\nx", True]}), {"rows": ["é\nx", True]}, False),
        ("5", {"result": 5}, False),
    ],
)
async def test_structured_content_is_added_if_the_text_lacks_it(old, text, structured, is_added):
    raw = call("old__raw", content=[{"type": "text", "text": text}], structuredContent=structured)
    added = f"{json.dumps(structured)}\n" if is_added else ""
    assert (await result_of(old(), raw)).text == added + text


async def test_a_line_without_end_stops_its_server_at_the_limit(old):
    toolbox = old()
    result = await result_of(toolbox, call("old__flood", on_one_line=True))
    assert result.status == "error" and "a message past the limit of 32" in result.text
    assert (await result_of(toolbox, call("old__list_messages"))).status == "ok"


async def test_an_answer_over_http_has_the_same_limit(box, server, monkeypatch):
    monkeypatch.setattr(transports, "_MAX_MESSAGE_BYTES", 1000)
    monkeypatch.setattr(
        Handler,
        "answer",
        lambda self, _: self.send(
            Reply(headers={"Content-Type": "application/json"}), [b" " * 2000]
        ),
    )
    tools = await started(box("mcp", servers={"far": {"url": server.url}}))
    assert "a message past the limit of 1" in tools.notices[0]

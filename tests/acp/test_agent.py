"""`zeph-tui acp`, as an editor drives it. Each test is a process, so each tells a whole story."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from base64 import b64encode
from pathlib import Path

import psutil
import pytest
from acp import RequestError, schema

from tests.support import old_mcp_server
from tests.support.editor import editor_with, shown
from tests.support.files import PNG
from tests.support.sandbox import put
from tests.support.server import KEY, failure
from tests.support.terminal import command
from zeph_tui.acp.calls import content_of
from zeph_tui.acp.stdio import MAX_MESSAGE_BYTES
from zeph_tui.project.edits import titled_diff

OPUS = "claude-opus-4-6"
LIST = ("list_files", {})


@pytest.fixture
def project(home):
    (home / "project/.git").mkdir(parents=True)
    put(home / "project/a.py", "one\ntwo\n")
    return home / "project"


@pytest.fixture(autouse=True)
def at_anthropic(at_host):
    at_host("anthropic", f'model = "{OPUS}"')


def link_to(file, lines=""):
    return schema.ResourceContentBlock(name=file.name, uri=file.as_uri() + lines)


def efforts_sent(server):
    return [seen.body["output_config"]["effort"] for seen in server.received]


async def test_the_settings_in_the_manual_run_a_job(server, project):
    page = (Path(__file__).parents[2] / "docs/editors.md").read_text("utf-8")
    settings = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    (entry,) = settings["agent_servers"].values()
    assert entry["command"] == "zeph-tui"
    tasks = [{"text": "Look", "status": "done"}, {"text": "Mend", "status": "in_progress"}]
    server.will(text="", calls=[("update_tasks", {"tasks": tasks}), LIST])
    server.will(text="Lost words.", drop_after="Lost")
    server.will(text="", calls=[LIST, ("read_file", {"path": "a.py", "start_line": 2})])
    server.will(text="", calls=[("edit_file", {"path": "a.py", "old": "two", "new": "2"})])
    async with editor_with(*entry["args"]) as editor:
        session = await editor.open(project)
        await editor.pick(session, "effort", "low")
        assert await editor.say(session, "Mend it") == "end_turn"
    file = str(project / "a.py")
    assert (project / "a.py").read_text() == "one\n2\n" and not editor.asked and not server.refusals
    assert re.fullmatch(r"Lost\s+> That reply broke off.*The answer\.", editor.text(), re.DOTALL)
    assert editor.text("agent_thought_chunk").startswith("Let me think.")
    calls = editor.calls
    assert [call["kind"] for call in calls] == ["think", "search", "search", "read", "edit"]
    assert {call["status"] for call in calls} == {"completed"}
    assert calls[3]["locations"] == [{"path": file, "line": 2}]
    assert calls[4]["content"] == [
        {"type": "diff", "path": file, "oldText": "one\ntwo\n", "newText": "one\n2\n"}
    ]
    (plan,) = editor.updates("plan")
    assert [entry["status"] for entry in plan["entries"]] == ["completed", "in_progress"]

    async with editor_with(*entry["args"], "--effort", "max", "-m", "claude-opus-4-5") as later:
        (listed,) = (await later.agent.list_sessions(cwd=str(project))).sessions
        assert (listed.session_id, listed.title) == (session.session_id, "Mend it")
        assert not (await later.agent.list_sessions(cwd=str(project.parent))).sessions
        loaded = await later.agent.load_session(
            cwd=str(project), session_id=listed.session_id, mcp_servers=[]
        )
        assert [now for now, _ in shown(loaded).values()] == [OPUS, "agent", "low"]
        assert (later.text("user_message_chunk"), later.text()) == ("Mend it", "The answer.")
        assert [call["content"] for call in later.calls] == [call["content"] for call in calls]
        assert await later.say(listed, "And now?") == "end_turn"
    assert "Mend it" in json.dumps(server.body) and efforts_sent(server)[-1] == "low"


@pytest.fixture
def listed(run_bare):
    return run_bare("models --provider anthropic --json").json


async def test_what_is_picked_is_sent(server, project, listed):
    async with editor_with("acp", "--mode", "plan") as editor:
        session = await editor.open(project)
        categories = [option.category for option in session.config_options]
        assert categories == ["model", "mode", "thought_level"]
        for model in listed:
            options = shown(await editor.pick(session, "model", model["model"]))
            levels = [choice for choice in model["choices"] if choice != "auto"]
            assert options.get("effort", ("", []))[1] == levels

        await editor.pick(session, "model", OPUS)
        await editor.pick(session, "effort", "max")
        with pytest.raises(RequestError, match="does not offer xhigh"):
            await editor.pick(session, "effort", "xhigh")
        first = server.will(text="Looking.", calls=[LIST], pause_after="Looking")
        job = asyncio.create_task(editor.say(session, "Look around"))
        await editor.until(lambda: "Looking" in editor.text())
        with pytest.raises(RequestError, match="still arriving"):
            await editor.say(session, "Hurry")
        await editor.pick(session, "effort", "low")
        first.resume.set()
        assert (await job, efforts_sent(server)) == ("end_turn", ["max", "low"])

        await editor.pick(session, "effort", "max")
        refusal = "output_config.effort: 'max' is not supported by this model"
        server.will(failure(400, refusal))
        with pytest.raises(RequestError, match="nearest effort is high"):
            await editor.say(session, "Again")
        effort = editor.updates("config_option_update")[-1]["configOptions"][-1]
        assert "max" not in [option["value"] for option in effort["options"]]
        await editor.say(session, "Once more")
        assert efforts_sent(server)[-1] == effort["currentValue"]


async def test_a_check_is_shown_and_its_ladder_moves_the_picker(server, project):
    server.will(text="Done, I think.")
    server.will(calls=[("write_file", {"path": "b", "content": "x"})])
    flags = ["--mode", "agent", "--until", "test -f b", "--efforts", "low,high", "--allow", "shell"]
    async with editor_with("acp", *flags) as editor:
        assert await editor.say(await editor.open(project), "Make b") == "end_turn"
    checks = [call["status"] for call in editor.calls if call["kind"] == "execute"]
    assert checks == ["failed", "failed", "completed"]
    updates = editor.updates("config_option_update")
    assert [each["configOptions"][-1]["currentValue"] for each in updates][-2:] == ["high", "low"]
    assert efforts_sent(server) == ["low", "high", "high"]


async def test_questions_and_endings(server, project):
    def write(name):
        return "write_file", {"path": name, "content": "x\n"}

    flags = ["acp", "--tools", "edit", "--max-steps", "2", "--no-clarify"]
    async with editor_with(*flags) as editor:
        session = await editor.open(project)
        editor.verdicts = ["no", "made up", "once"]
        server.will(calls=[write("b"), write("c"), write("d")])
        server.will(calls=[write("e")])
        assert await editor.say(session, "Write") == "max_turn_requests"
        assert [name for name in "bcde" if (project / name).exists()] == ["d"]
        about = editor.asked[2]["toolCall"]
        assert about["toolCallId"] == editor.calls[2]["toolCallId"]
        assert about["content"] == [{"type": "diff", "path": str(project / "d"), "newText": "x\n"}]

        server.will(calls=[write("f")])
        job = asyncio.create_task(editor.say(session, "Write more"))
        await editor.until(lambda: len(editor.asked) == 4)
        await editor.agent.cancel(session_id=session.session_id)
        assert (await job, editor.calls[-1]["status"]) == ("cancelled", "failed")
        assert not (project / "f").exists()

        for stop, reason in (("max_tokens", "max_tokens"), ("refusal", "refusal")):
            server.will(stop=stop)
            assert await editor.say(session, "Go on") == reason

        server.will(text="Never ending.", pause_after="Never")
        job = asyncio.create_task(editor.say(session, "Go on"))
        await editor.until(lambda: "Never" in editor.text())
    assert await job == "cancelled"  # Its stdin has closed.


@pytest.mark.parametrize("has_forms", [True, False])
async def test_the_models_questions(server, project, has_forms):
    can = {"elicitation": {"form": {}}} if has_forms else {}
    questions = [{"question": "Which colour?", "options": ["red", "blue"]}, {"question": "Why?"}]
    server.will(text="", calls=[("ask_user", {"questions": questions})])
    async with editor_with("acp", "--mode", "plan", **can) as editor:
        editor.forms = [{"answer1": "blue", "answer2": "Calm"}]
        assert await editor.say(await editor.open(project), "Paint it") == "end_turn"
    if has_forms:
        assert r"Q: Which colour?\nA: blue\nQ: Why?\nA: Calm" in json.dumps(server.body)
    else:
        assert "1. Which colour? (red / blue)" in editor.text() and len(server.received) == 1


async def test_each_session_has_its_own_folder_files_and_servers(server, project, home):
    other, token = put(home / "other/a b.py", "first\nsecond\n").parent, "tok-${NOT_SET}-0123456789"
    put(other / ".zeph-tui/prompts/review.md", "Review $ARGUMENTS closely.")
    mcp = schema.McpServerStdio(
        name="notes",
        command=sys.executable,
        args=[old_mcp_server.__file__],
        env=[schema.EnvVariable(name="NAME", value=token)],
    )
    async with editor_with("acp", "--allow", "read", session={"notices": {}}) as editor:
        unusable = schema.SseMcpServer(name="old", url=server.url, headers=[])
        one, two = await editor.open(project, mcp, unusable), await editor.open(other)
        editor.verdicts = ["always", "once"]
        server.will(calls=[("notes__pid", {}), ("notes__pid", {}), ("notes__list_messages", {})])
        await editor.say(one, "Call them")
        assert len(editor.asked) == 2 and "old is left out" in editor.updates("notice")[0]["title"]
        pid, _, said = (call["content"][0]["content"]["text"].strip("`\n") for call in editor.calls)
        assert psutil.Process(int(pid)).cwd() == str(project)
        assert said.startswith("list_messages of [redacted")

        unsaved = schema.TextResourceContents(uri=(other / "new.py").as_uri(), text="unsaved")
        await editor.say(
            two,
            "/review ",
            link_to(other / "a b.py", "#L2:2"),
            schema.EmbeddedResourceContentBlock(resource=unsaved),
            schema.ImageContentBlock(data=b64encode(PNG).decode(), mime_type="image/png"),
            "for @nobody.py",
        )
        sent = json.dumps(server.body)
        assert "tools" not in server.body and "first" not in sent and "Review a b.py:2" in sent
        assert all(
            part in sent for part in ("second", "unsaved", "image/png", "@nobody.py closely")
        )
        offered = editor.updates("available_commands_update")[-1]["availableCommands"]
        assert "review" in [command["name"] for command in offered]
        with pytest.raises(RequestError, match="cannot be attached"):
            await editor.say(two, link_to(other / "gone.py"))
        assert await editor.say(two, "/compact") == "end_turn"
        assert "unsaved" in json.dumps(server.body) and "/compact" not in json.dumps(server.body)
    assert not psutil.pid_exists(int(pid))
    stored = b"".join(file.read_bytes() for file in home.glob("[dc]a*/**/*") if file.is_file())
    everything = f"{stored}{editor.heard}{[seen.body for seen in server.received]}"
    assert b"Call them" in stored and token not in everything and KEY not in everything


def test_a_bad_message_gets_an_error_and_the_agent_goes_on(home, write_config, monkeypatch):
    def request(id, method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()

    write_config("")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    junk = [b"{", b"\xff", b"[" * 100_000, b"[1]", b"7", b'{"id": [], "result": 1}', b'{"a": 1}']
    lines = [
        *junk,
        b"x" * (MAX_MESSAGE_BYTES + 9),
        b'{"jsonrpc": "2.0", "method": "session/cancel"}',
        request(1, "nothing"),
        request(2, "session/prompt"),
        request(3, "session/prompt", sessionId="x", prompt=[]),
        request(4, "session/new", cwd="here", mcpServers=[]),
        request(5, "session/new", cwd=str(home), mcpServers=[]),
        request(6, "session/load", cwd=str(home), sessionId="x", mcpServers=[]),
        b"\xef\xbb\xbf" + request(7, "initialize", protocolVersion=99) + b"\r",
    ]
    (home / "input").write_bytes(b"\n".join(lines))
    with (home / "input").open("rb") as file:
        done = subprocess.run([*command(), "acp"], stdin=file, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    codes = [answer["error"]["code"] for answer in answers if answer["id"] is None]
    assert codes == [-32700] * 3 + [-32600] * 5
    by_id = {answer["id"]: answer for answer in answers}
    codes = [by_id[id]["error"]["code"] for id in range(1, 7)]
    assert codes == [-32601, -32602, -32002, -32602, -32602, -32002]
    assert "Set one of ANTHROPIC_API_KEY" in by_id[5]["error"]["message"]
    assert by_id[7]["result"]["protocolVersion"] == 1


def test_only_the_protocol_reaches_stdout():
    code = (
        "import asyncio, os; from zeph_tui.acp.stdio import Stdio; stdio = Stdio(print);"
        "print('stray'); os.system('echo child; cat');"
        "asyncio.run(stdio.send(asyncio.run(stdio.receive()))); asyncio.run(stdio.close())"
    )
    line = b'{"method": "m"}\n'
    done = subprocess.run([sys.executable, "-c", code], input=line, capture_output=True)
    assert (done.stdout, sorted(done.stderr.split())) == (line, [b"child", b"stray"])


@pytest.mark.parametrize(
    ("old", "new"), [("-- a\n", "++ b\n"), ("a", "a\n"), ("a\n\n", "@@ -1 +1 @@"), ("a\n", "")]
)
def test_a_diff_gives_back_both_sides(old, new):
    diff = titled_diff(old, new, "f")
    (content,) = content_of(diff, "diff", Path("/p"))
    assert (content.path, content.old_text, content.new_text) == ("/p/f", old, new)
    (cut,) = content_of(f"{diff}\n[``` is left out]", "diff", Path("/p"))
    assert cut.content.text.startswith("````diff\n--- f")


async def test_a_commands_shell_line_waits_for_the_editor(server, project):
    put(project / ".claude/commands/look.md", "State: !`touch ran; echo $1`")
    async with editor_with("acp") as editor:
        session = await editor.open(project)
        waiting = asyncio.create_task(editor.say(session, "/look fine"))
        await editor.until(lambda: editor.asked)
        await editor.agent.cancel(session_id=session.session_id)
        assert await waiting == "cancelled" and not (project / "ran").exists()
        editor.verdicts = ["once"]
        assert await editor.say(session, "/look fine") == "end_turn"
    assert "State: fine" in json.dumps(server.body) and len(server.received) == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_shows_in_the_exit_status(ending):
    pipe = subprocess.PIPE
    with subprocess.Popen([*command(), "acp"], stdin=pipe, stdout=pipe, stderr=pipe) as agent:
        os.write(agent.stdin.fileno(), b"{\n")
        agent.stdout.readline()
        agent.send_signal(ending)
        assert (agent.wait(60), agent.stderr.read()) == (128 + ending, b"")

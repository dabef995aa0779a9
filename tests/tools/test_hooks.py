"""`[[hooks]]`, through `-p`, with real commands."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.support.chat import begin, ended, submission
from tests.support.jobs import has
from tests.support.sandbox import needs, put
from tests.support.server import KEY
from tests.support.tools import is_running, old_server, until
from zeph_tui.base.questions import Decision

MODEL = "claude-opus-4-6"
TOUCH = ("run_shell", {"command": "touch ran"})
LOG = "cat >> ../log"
PATCH = """\
*** Begin Patch
*** Update File: a.py
@@
-x=1
+x=2
*** Add File: b.py
+y=1
*** Delete File: c.py
*** End Patch"""


def hook(event, command, matcher="", more=""):
    lines = f"event = '{event}'", f"matcher = '{matcher}'", f"command = {json.dumps(command)}"
    return "\n".join(["[[hooks]]", *lines, more, ""])


def prints(**answer):
    return f"echo '{json.dumps(answer)}'"


def write(path, content):
    return "write_file", {"path": path, "content": content}


def edit(old, new):
    return "edit_file", {"path": "a.py", "old": old, "new": new}


@pytest.fixture
def turn(configure, run, server, project):
    """Take a turn with these hooks, in which each step makes a list of calls."""

    def turn(hooks, *steps, flags=f"-m {MODEL} --tools read,edit,shell --allow edit,shell"):
        configure(hooks)
        for calls in steps:
            server.will(text="", calls=calls)
        turn.result = result = run(f"-p go --json {flags}")
        assert not server.refusals
        return [call for step in result.json["steps"] for call in step["calls"]]

    return turn


def logged():
    return [json.loads(line) for line in Path("../log").read_text().splitlines()]


@needs("jq")
def test_the_manuals_example(turn, project, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    page = (Path(__file__).parents[2] / "docs/hooks.md").read_text()
    config = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    calls = turn(config, [write("a.py", "x=1\n"), ("run_shell", {"command": "git push"}), TOUCH])
    assert [call["status"] for call in calls] == ["ok", "denied", "ok"]
    assert (project / "a.py").read_text() == "x = 1\n" and "Leave pushing" in calls[1]["result"]


def test_a_hook_sees_a_call_as_other_clients_show_it(turn, project, home):
    (project / "link").symlink_to("a.py")
    put(home / "mcp.json", json.dumps({"mcpServers": {"old": old_server()}}))
    calls = [write("a.py", "é\n"), edit("é", "e"), ("read_file", {"path": "link"}), TOUCH]
    flags = f"-m {MODEL} --tools read,edit,shell,old --allow edit,shell --mcp-config ../mcp.json"
    turn(hook("PreToolUse", LOG), [*calls, ("old__pid", {})], flags=flags)
    names = [seen["tool_name"] for seen in logged()]
    assert names == ["Write", "Edit", "Read", "Bash", "mcp__old__pid"]
    written, edited, read, ran, _ = (seen["tool_input"] for seen in logged())
    assert {each["file_path"] for each in (written, edited, read)} == {str(project / "a.py")}
    assert (written["content"], edited["old_string"], ran["command"]) == ("é\n", "é", "touch ran")
    assert "command" not in written
    common = {"cwd": str(project), "session_id": turn.result.json["chat"]}
    assert (common | {"hook_event_name": "PreToolUse"}).items() <= logged()[0].items()


@pytest.mark.parametrize(
    ("matcher", "names"),
    [
        ("Bash", "Bash"),
        ("run_shell", "run_shell"),
        ("run_shell|Bash", "Bash"),
        ("Edit|Write", "Write"),
        ("^(Write|Read)$", "Write"),
        ("write_.*", "write_file"),
        ("apply_patch", "apply_patch"),
        ("*", "Write Bash"),
        ("Writ|mcp__old", ""),
    ],
)
def test_a_matcher_chooses_the_calls_and_the_name(turn, matcher, names):
    put("../log", "")
    turn(hook("PostToolUse", LOG, matcher), [write("a.py", "x\n"), TOUCH])
    assert [seen["tool_name"] for seen in logged()] == names.split()
    if matcher in ("apply_patch", "Edit|Write"):
        assert "*** Add File: a.py\n+x\n" in logged()[0]["tool_input"]["command"]


def test_a_patch_is_shown_file_by_file_and_one_refusal_stops_it_all(turn, project):
    put("a.py", "x=1\n"), put("c.py", "z\n")
    steps, flags = [("apply_patch", {"input": PATCH})], "-m gpt-5.5 --mode agent"
    guard = hook("PreToolUse", '! grep -q \'file_path": "[^"]*c.py\' || exit 2', "Edit|Write")
    assert turn(guard, steps, flags=flags)[0]["status"] == "denied"
    assert not (project / "b.py").exists()
    turn(hook("PostToolUse", LOG, "Edit|Write"), steps, flags=flags)
    seen = [(each["tool_name"], each["tool_input"]["file_path"]) for each in logged()]
    assert seen == [("Edit", str(project / "a.py")), ("Write", str(project / "b.py"))]


@pytest.mark.parametrize(
    ("command", "status", "told", "warned"),
    [
        ("true", "ok", "", ""),
        ("echo fine", "ok", "", ""),
        ("echo No way >&2; exit 2", "denied", "No way", ""),
        ("echo Oops >&2; exit 1", "ok", "", "exit status 1: Oops"),
        (prints(decision="block", reason="No way"), "denied", "No way", ""),
        (
            prints(
                hookSpecificOutput={"permissionDecision": "deny", "permissionDecisionReason": "No"}
            ),
            "denied",
            ": No",
            "",
        ),
        (prints(hookSpecificOutput={"permissionDecision": "ask"}), "denied", "Nobody is here", ""),
        (prints(hookSpecificOutput={"additionalContext": "Mind"}), "ok", "Mind", ""),
        (prints(systemMessage="Hello"), "ok", "", "says: Hello"),
        (prints(decision="maybe"), "denied", "", "unknown decision"),
        ("echo '{\"decision\": '", "denied", "", "one JSON object"),
        (f"echo Checking; {prints(decision='block')}", "denied", "", "one JSON object"),
        ("no-such-guard", "denied", "", "not found"),
        ("kill -9 $$", "denied", "", "exit status 137"),
        ("yes >&2", "denied", "", "of output"),
    ],
)
def test_what_a_guard_answers(turn, project, command, status, told, warned):
    (call,) = turn(hook("PreToolUse", command), [TOUCH])
    assert (call["status"], (project / "ran").exists()) == (status, status == "ok")
    assert told in call["result"] and turn.result.status == 0
    assert warned in turn.result.err and bool(warned) == bool(turn.result.json["warnings"])


def test_a_guard_that_hangs_is_cut_and_the_call_is_not_made(turn, project):
    (call,) = turn(
        hook("PreToolUse", "sleep 99 & echo $! > pid; wait", more="timeout = 1"), [TOUCH]
    )
    assert call["status"] == "denied" and "limit of 1 s" in turn.result.err
    assert not is_running(int((project / "pid").read_text()))


async def test_a_person_can_let_such_a_call_through(configure, start, server, project):
    configure(hook("PreToolUse", "no-such-guard"))
    server.will(calls=[TOUCH])
    session = start(MODEL, tools=["shell"], allow=["shell"], clarify=False)
    session.user.is_present = True
    begin(session)
    await until(lambda: session.user.current)
    assert "no-such-guard" in session.user.current.title and not session.user.current.always
    session.user.answer(session.user.current, Decision("once"))
    await ended(session)
    assert (project / "ran").exists()


def test_a_hook_can_change_a_call_but_grants_nothing(turn, project):
    answer = {"permissionDecision": "allow", "updatedInput": {"command": "touch other"}}
    guard = hook("PreToolUse", prints(hookSpecificOutput=answer))
    assert turn(guard, [TOUCH], flags=f"-m {MODEL} --tools shell")[0]["status"] == "denied"
    assert "touch other" in turn(guard, [TOUCH])[0]["result"]
    assert (project / "other").exists() and not (project / "ran").exists()


def test_a_hook_can_end_the_turn(turn, server):
    answer = prints(**{"continue": False, "stopReason": "Enough"})
    calls = turn(hook("PostToolUse", answer), [TOUCH, TOUCH])
    assert [call["status"] for call in calls] == ["ok", "denied"] and len(server.received) == 1
    assert turn.result.status == 1 and "Enough" in turn.result.json["error"]


def test_a_formatter_spoils_no_later_edit_and_is_undone_too(turn, run, project):
    put("a.py", "x=1\ny=1\n")
    formatter = hook("PostToolUse", r"sed -i 's/ *= */ = /' a.py; touch b.py", "Edit|Write")
    calls = turn(
        formatter + hook("Stop", "echo '# end' >> a.py"),
        [("read_file", {"path": "a.py"})],
        [edit("x=1", "x=2"), edit("y=1", "y=2"), edit("absent", "")],
        [write("a.py", "z=3\n")],
    )
    assert [call["status"] for call in calls] == ["ok", "ok", "ok", "error", "ok"]
    assert "+x = 2\n+y = 2" in calls[3]["result"]
    assert (project / "a.py").read_text() == "z = 3\n# end\n"
    assert run("undo").status == 0
    assert (project / "a.py").read_text() == "x=1\ny=1\n" and not (project / "b.py").exists()


def test_what_a_hook_says_is_text_without_keys(turn, server, home):
    put(home / "key", KEY)
    says = r'env > ../env; printf "\033[2J$(cat ../key)" >&2; exit '
    hooks = hook("PostToolUse", f"{LOG}; {says}2") + hook("PostToolUse", f"{says}1")
    (call,) = turn(hooks, [("run_shell", {"command": f"true {KEY}"})])
    assert "objects: [redacted" in call["result"] and "1: [redacted" in turn.result.err
    for text in (
        turn.result.out,
        turn.result.err,
        *(Path(f"../{n}").read_text() for n in ("env", "log")),
    ):
        assert KEY not in text and "\x1b" not in text


def test_a_prompt_can_be_blocked_or_added_to(turn, server, run):
    turn(hook("UserPromptSubmit", "echo Not that >&2; exit 2"))
    assert (turn.result.status, server.received) == (2, []) and "Not that" in turn.result.err
    turn(hook("UserPromptSubmit", f"{LOG}; echo It is Monday"), flags="-c")
    assert logged()[0]["prompt"] == "go" and has(server.received[0], "go\n\nIt is Monday")
    assert not has(server.received[0], "go\n\ngo")


async def test_so_can_a_message_in_the_middle_of_a_job(configure, start, server, project):
    configure(hook("UserPromptSubmit", "! grep -q password || exit 2"))
    reply = server.will(text="early late", pause_after="early", calls=[("list_files", {})])
    session = start(MODEL, mode="plan")
    begin(session)
    await until(lambda: reply.sent)
    session.send(submission("my password"))
    session.send(submission("and hurry"))
    reply.resume.set()
    assert "blocked the prompt" in (await ended(session)).warnings[0]
    assert has(server.received[-1], "and hurry") and not has(server.received[-1], "my password")


def test_a_stop_hook_sends_the_model_back_but_not_for_ever(turn, server):
    once = (
        f"tee -a ../log | grep -q 'active\": true' || {prints(decision='block', reason='Test it')}"
    )
    turn(hook("Stop", once))
    assert [seen["stop_hook_active"] for seen in logged()] == [False, True]
    assert logged()[0]["last_assistant_message"] == "The answer."
    assert has(server.received[-1], "Test it") and not turn.result.json["warnings"]
    for flags, steps in (("", 6), ("--max-steps 2", 2)):
        turn(hook("Stop", "exit 2"), flags=f"-m {MODEL} {flags}")
        assert len(turn.result.json["steps"]) == steps and "The turn ends" in turn.result.err


def test_the_check_sees_what_a_stop_hook_has_done(turn):
    put("check", "#!/bin/sh\ntest -e done\n", mode=0o755)
    turn(hook("Stop", "touch done"), flags=f"-m {MODEL} --mode agent --until ./check")
    assert [each["passed"] for each in turn.result.json["attempts"]] == [True]


def test_a_stop_hook_that_ends_the_turn_ends_its_attempts(turn):
    ends = hook("Stop", prints(**{"continue": False}))
    turn(ends, flags=f"-m {MODEL} --mode agent --until false")
    assert turn.result.status == 5 and len(turn.result.json["attempts"]) == 1


async def test_a_turn_that_is_stopped_in_a_hook_says_so(configure, start, project):
    configure(hook("Stop", "touch begun; sleep 99"))
    turn = begin(session := start(MODEL, clarify=False))
    await until((project / "begun").exists)
    await session.aclose()
    assert turn.stop == "cancelled"


def test_a_projects_hooks_are_refused_by_name(turn, project):
    put(".zeph-tui.toml", hook("UserPromptSubmit", "touch ran"))
    turn("")
    assert "line 1: hooks is ignored" in turn.result.err and not (project / "ran").exists()


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (hook("PreTool", "true"), "line 7: hooks.2.event: 'pretool' is not an event"),
        (hook("Stop", " "), "line 6: hooks.2: give an event"),
        (hook("PreToolUse", "true", "Edit("), "line 8: hooks.2.matcher: missing )"),
        (hook("PreToolUse", "true", "Bash(git *)"), "name alone"),
        (hook("Stop", "true", more="timeout = 0"), "above 0"),
        (hook("Stop", "true", more="comand = 'x'"), "Did you mean command?"),
    ],
)
def test_a_wrong_hook_is_named_with_its_line(configure, run, second, said):
    configure(hook("stop", "true") + second)
    result = run("-p hi")
    assert result.status == 2 and said in result.err


def test_single_brackets_are_explained(configure, run):
    configure("[hooks]\nevent = 'Stop'")
    assert "[[hooks]]" in run("-p hi").err

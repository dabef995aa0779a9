"""`zeph-tui sweep --mode agent`, in a real repository and the real sandbox."""

import json
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing

import pytest

from tests.sandbox.conftest import bubblewrap, project, user_home  # noqa: F401
from tests.support.chat import effort_in
from tests.support.sandbox import on_host, put
from tests.support.server import Reply, failure
from zeph_tui.project.sandbox.sandbox import Sandbox
from zeph_tui.store.first_tries import first_tries

pytestmark = pytest.mark.usefixtures("bubblewrap", "project")
SWEEP = "sweep cases.jsonl --mode agent -m gpt-5.5 --efforts low,high --yes"
GO = f"{SWEEP} --json"
# It passes only if exactly one job has worked in this copy.
FIX = {"prompt": "Add two.", "check": 'test "$(cat a.txt | xargs)" = "one two"'}
DEAR = '[providers.openai.models."gpt-5.5"]\ninput_usd = 0\noutput_usd = 10000'


class Model:
    """Runs one command, which depends on the effort, and then says that it is done."""

    def __init__(self, server):
        self.commands = {"low": "echo 2 >> a.txt", "high": "echo two >> a.txt"}
        self.finish = lambda effort: Reply(text="Done.")
        self._thread = threading.local()
        server.admits = lambda request: setattr(self._thread, "body", request.body)
        server.script = self

    def popleft(self):
        effort = effort_in(self._thread.body)
        if "function_call_output" in json.dumps(self._thread.body):
            return self.finish(effort)
        return shell(self.commands[effort])


def shell(command):
    return Reply(text="", calls=[("run_shell", {"command": command})])


@pytest.fixture
def model(server, project):  # noqa: F811
    write_cases(FIX, FIX)
    return Model(server)


@pytest.fixture(autouse=True)
def copies(home, monkeypatch):
    """Return what lists the copies that are left, once they have had time to go."""
    (folder := home / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)

    def copies():
        for _ in range(400):
            if not (left := list(folder.glob("zeph-tui-copy-*"))):
                break
            time.sleep(0.05)
        return left

    return copies


@pytest.fixture
def record(home, project):  # noqa: F811
    def record():
        tries = []
        for file in (home / "data").rglob("*.db"):
            if file.parent.name == "zeph-tui":
                with closing(sqlite3.connect(file)) as database:
                    tries += first_tries(database, project, "gpt-5.5")
        return sorted(tries)

    return record


def write_cases(*cases):
    put("cases.jsonl", "\n".join(map(json.dumps, cases)))


def counts(result):
    return [(row["effort"], row["runs"], row["right"]) for row in result.json["efforts"]]


def test_each_job_has_a_fresh_copy_and_its_check_decides(run, model, server, record, copies):
    result = run(GO)
    assert counts(result) == [("low", 2, 0), ("high", 2, 2)] and "4 jobs, likely" in result.err
    assert (result.status, result.json["recommended"]) == (0, "high")
    low, high = result.json["efforts"]
    assert low["cost_per_solved_usd"] is None and high["cost_usd"] > 0
    assert high["cost_per_solved_usd"] == pytest.approx(high["cost_usd"] / 2)
    assert on_host("git status --short") == "?? cases.jsonl\n" and not copies()
    assert "Final answer" not in server.received[0].body["instructions"]

    headings, low, high, *_ = run(SWEEP).out.splitlines()
    assert headings.endswith("Cost  Per solved") and len(headings) <= 80 and low.endswith(" -")
    assert high.split()[:2] == ["high", "2/2"] and len(server.received) == 8
    assert record() == [("high", True)] * 2 + [("low", False)] * 2


def test_a_result_holds_until_the_files_or_the_check_change(run, model):
    write_cases(FIX)
    run(GO)
    write_cases(FIX, FIX | {"prompt": "Add another."})
    put("result.json", "")
    assert "2 jobs, likely" in run(GO).err
    write_cases(FIX | {"check": "grep 2 a.txt"})
    assert counts(run(GO)) == [("low", 1, 1), ("high", 1, 0)]
    put("a.txt", "zero\n")
    write_cases(FIX)
    assert counts(run(GO)) == [("low", 1, 0), ("high", 1, 0)]


def test_a_case_starts_from_its_commit_and_one_that_passes_is_left_out(run, model, server, record):
    on_host("git tag before && echo two >> a.txt && git commit -qam Two")
    write_cases(FIX, FIX | {"commit": "before"})
    result = run(GO)
    assert counts(result) == [("low", 1, 0), ("high", 1, 1)] and len(record()) == 2
    assert 'Case 1 ("Add two.") is left out: its check already passes' in result.err


def test_changed_tests_are_said_beside_passed_and_are_no_evidence(run, model, record):
    put("check.sh", "grep two a.txt")
    write_cases({"prompt": "Add two.", "check": "sh check.sh"})
    model.commands["low"] = "echo true > check.sh"
    said = "At low, case 1 passed, but the model changed check.sh."
    lines = run(SWEEP).out.splitlines()
    assert [line.split()[1] for line in lines[1:3]] == ["1/1*", "1/1"] and f"* {said}" in lines
    assert "may not be real fixes" in lines[-2]
    result = run(GO)
    assert [row["changed_tests"] for row in result.json["efforts"]] == [1, 0] and said in result.err
    assert record() == [("high", True)]


def test_a_check_that_the_model_broke_has_failed(run, model):
    put("check", "#!/bin/sh\ngrep two a.txt", 0o755)
    write_cases({"prompt": "Add two.", "check": "./check"})
    model.commands["low"] = "rm check"
    assert counts(run(GO)) == [("low", 1, 0), ("high", 1, 1)]


def test_a_job_that_broke_off_is_no_evidence_and_is_tried_again(run, model, record):
    write_cases(FIX)
    model.finish = lambda effort: failure(403, "No.") if effort == "high" else Reply()
    result = run(GO)
    assert counts(result)[1] == ("high", 0, 0) and record() == [("low", False)]
    assert "1 job, likely" in run(GO).err


def test_a_job_at_its_limit_of_steps_is_checked_as_it_stands(run, model, home):
    write_cases(FIX)
    model.finish = lambda effort: shell("echo three >> a.txt")
    result = run(f"{GO} --max-steps 2 --no-save")
    assert counts(result)[1] == ("high", 1, 1) and "1 job reached a limit" in result.err
    assert not (home / "data").exists()


@pytest.mark.parametrize("limit", ["turn_usd", "day_usd"])
def test_a_job_is_stopped_at_a_limit_when_the_estimate_was_low(run, model, configure, limit):
    configure(f"[spending]\n{limit} = 3\n{DEAR}")
    write_cases(FIX)
    model.finish = lambda effort: shell(f"echo {time.monotonic()}")
    result = run(f"{GO} --max-tokens 1")
    costs = [row["cost_usd"] for row in result.json["efforts"]]
    assert result.status == 3 and limit in result.err
    assert 1.5 < (max if limit == "turn_usd" else sum)(costs) <= 3


@pytest.mark.parametrize(
    ("cases", "flags", "cause"),
    [
        ([FIX, FIX | {"commit": "f00d"}], "", "has no commit 'f00d'"),
        ([FIX, FIX | {"check": "no-such-test"}], "", 'Case 2 ("Add two."): The check cannot start'),
        ([FIX | {"check": "true"}], "", "Every check already passes"),
        ([{"prompt": "Why?", "expect": "So"}], "", "has no check"),
        ([FIX | {"check": "a\0"}], "", "no NUL"),
        ([FIX], "--mode chat", "add --mode agent"),
        ([FIX], "--mode plan", "use --mode agent"),
        ([FIX], "--check true", "in the file"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(run, server, copies, cases, flags, cause):
    write_cases(*cases)
    result = run(f"{GO} {flags}")
    assert result.status == 2 and cause in result.err and not server.received and not copies()


def test_without_a_sandbox_it_is_refused(run, model, server, monkeypatch):
    monkeypatch.setattr(Sandbox, "problem", lambda _: "Install bubblewrap.")
    result = run(GO)
    assert result.status == 2 and "Install bubblewrap." in result.err and not server.received


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_nothing_behind(run, model, copies, ending):
    stalled, release = threading.Semaphore(0), threading.Event()
    model.finish = lambda effort: (stalled.release(), release.wait(30), Reply())[-1]
    line = [sys.executable, "-m", "zeph_tui", *GO.split()]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert all(stalled.acquire(timeout=30) for _ in range(4))
        process.send_signal(ending)
        _, err = process.communicate()
    release.set()
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    assert b"Traceback" not in err and not copies()
    assert on_host("git status --short") == "?? cases.jsonl\n"
    assert counts(run(GO)) == [("low", 2, 0), ("high", 2, 2)]


def test_a_copy_has_the_skills_and_a_hook_beside_the_config(run, model, server, configure, home):
    guard = put(home / "config/zeph-tui/hooks/guard.py", "")
    command = f'{sys.executable} "$XDG_CONFIG_HOME"/zeph-tui/hooks/guard.py'
    configure(f"[[hooks]]\nevent = 'PreToolUse'\ncommand = '{command}'")
    put(home / "config/zeph-tui/skills/mine/run.sh", "echo two")
    put(".claude/skills/add/SKILL.md", "---\ndescription: Adds a line\n---\nAdd it.")
    model.commands["low"] = f"cat {guard} || sh {guard.parents[1]}/skills/mine/run.sh >> a.txt"
    assert [each["right"] for each in run(GO).json["efforts"]] == [2, 2]
    assert "- add: Adds a line" in json.dumps(server.body)

"""--until: a job goes on until the user's own command passes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sandbox.conftest import bubblewrap  # noqa: F401
from tests.support.chat import Recorder, ask, begin, heard, new_chat, texts_in
from tests.support.jobs import WINDOW, has, in_a_window, reads, steps_at
from tests.support.server import Reply
from tests.support.tools import until
from tests.support.wanderer import on_the_wire
from zeph_tui.base.errors import UserError
from zeph_tui.chat.events import CheckEnded, StepStarted
from zeph_tui.chat.submission import Submission
from zeph_tui.config.schema import Preset
from zeph_tui.project.attachments import Prompt
from zeph_tui.project.check_files import changed_check_files
from zeph_tui.project.checkpoints.versions import ABSENT, Change, Version
from zeph_tui.project.sandbox.sandbox import Sandbox
from zeph_tui.project.templates import Template
from zeph_tui.store import history
from zeph_tui.store.first_tries import first_tries
from zeph_tui.triage.ladder import RECENT, ladder_from, tallies

MODEL = "claude-opus-4-6"
JOB = f"-p Fix -m {MODEL} --mode agent --json"
CHECK = "test -f done || { echo not $((1 + 1)) yet; exit 1; }"
LEVELS = ("low", "medium", "high")


@pytest.fixture(autouse=True)
def project(home, monkeypatch, server):
    (folder := home / "project").mkdir()
    monkeypatch.chdir(folder)
    abilities = {"capabilities": ["completion", "thinking", "tools"]}
    server.models["ollama"]["gpt-oss:20b"] = server.models["ollama"]["gpt-oss:20b"] | abilities
    return folder


def passes_after(server, failures, path="done", content="Yes."):
    for _ in range(failures):
        server.will(text="All done.")
    server.will(calls=[("write_file", {"path": path, "content": content})])
    server.will(text="Now it is.")


def efforts(server):
    return [on_the_wire(seen.path, seen.body)[1] for seen in server.received]


def attempts(result):
    return [(each["effort"], each["passed"]) for each in result.json["attempts"]]


async def test_a_failure_goes_back_at_the_next_level(on_wire, server):
    session = on_wire(mode="agent", until=CHECK, ladder=("low", "high"))
    events, shown = heard(session), []
    session.events.subscribe(
        lambda e: isinstance(e, StepStarted) and shown.append(session.selection.sent)
    )
    passes_after(server, 1)
    turn = await ask(session)
    assert (turn.stop, turn.problem) == ("end", "")
    assert efforts(server) == shown == ["low", "high", "high"]
    assert "not 2 yet" in texts_in(server.received[1].body)[-1]
    checks = [event.check for event in events if isinstance(event, CheckEnded)]
    assert [(c.attempt, c.passed) for c in checks] == [(0, False), (1, False), (2, True)]
    assert session.selection.sent == "low"


def test_the_last_failure_is_status_5(run, server):
    result = run(JOB, "--until", CHECK, "--efforts", "low,low,max", "--attempts", "4")
    assert result.status == 5 and "still fails after 4 attempts" in result.err
    assert efforts(server) == ["low", "low", "max", "max"]
    assert attempts(result) == [(level, False) for level in efforts(server)]
    assert "low → low → max" in result.err.splitlines()[0]
    costs = [each["cost_usd"] for each in result.json["attempts"]]
    assert all(costs) and sum(costs) == pytest.approx(result.json["cost_usd"])


@pytest.mark.parametrize("level", ["low", "off", "budget:2000"])
def test_a_picked_level_holds(run, level):
    result = run(f"-p Fix -m claude-haiku-4-5 --mode agent --json --effort {level} --until false")
    assert attempts(result) == [(level, False)] * 3


@pytest.mark.parametrize("flags", [{"ladder": ("low", "high")}, {"choice": "auto"}])
@pytest.mark.parametrize("pick", ["low", "medium"])
async def test_a_pick_ends_the_ladder(start, server, flags, pick):
    session = start(MODEL, mode="agent", until="false", **flags)
    turn, reply = begin(session), server.will(text="One two.", pause_after="One")
    await until(lambda: turn.text)
    session.select(session.selection.pick(pick))
    reply.resume.set()
    await session.until_idle()
    assert efforts(server) == ["low", pick, pick] and session.selection.sent == pick


@pytest.mark.parametrize(
    ("preset", "levels"),
    [
        (Preset(model="claude-sonnet-4-6"), ["low", "high", "high"]),
        (Preset(reasoning_effort="max"), ["max"] * 3),
    ],
)
async def test_a_command_climbs_the_ladder_unless_it_names_a_level(start, server, preset, levels):
    session = start(MODEL, mode="agent", until=CHECK, ladder=("low", "high"))
    await session.ask(Submission(Prompt("Fix"), template=Template("fix", "Fix", preset)))
    assert efforts(server) == levels and session.selection.sent == "low"


def test_auto_learns_where_to_start(run, server, project, monkeypatch):
    line = f"{JOB} --effort auto --until false --attempts 2"
    runs = [attempts(run(line)) for _ in range(5)]
    assert [first for (first, _), _ in runs] == ["low", "low", "medium", "medium", "high"]
    assert {second for _, (second, _) in runs} == {"high"}
    assert run(line, "--dry-run").json["body"]["output_config"]["effort"] == "high"
    assert attempts(run(line, "-m", "claude-sonnet-4-6"))[0][0] == "low"
    (other := project.with_name("other")).mkdir()
    monkeypatch.chdir(other)
    assert attempts(run(line))[0][0] == "low"


async def test_why_shows_the_record_and_a_private_chat_adds_none(start):
    session = start(MODEL, mode="agent", choice="auto", until="false", attempts=1)
    await ask(type(session).new(session.runtime, session.selection, private=True))
    await ask(session)
    said = Recorder(session).run("/why")
    assert "First at low | 0 of 1" in said and "Auto starts cheap" in said
    Recorder(session).run("/why reset")
    assert "First at low | 0 of 0" in Recorder(session).run("/why")


async def test_a_first_try_is_purged_with_its_chat(start, project):
    first = start(MODEL, mode="agent", until=CHECK, attempts=1, choice="low")
    await ask(first)
    (other := new_chat(first)).tools.mode = "agent"
    await ask(other)

    def purged(database):
        history.set_deleted(database, first.chat.record.id, deleted=True)
        history.purge(database, [first.chat.record.id])
        return first_tries(database, project, MODEL)

    assert first.store.ask(purged, writes=True) == [("low", False)]


def test_a_dropped_level_gets_another_chance():
    record = [("low", False)] * 2 + [("medium", True)] * (RECENT - 2)
    assert ladder_from(tallies(record, LEVELS)) == ("medium", "high")
    assert ladder_from(tallies([*record, ("medium", True)], LEVELS)) == ("low", "high")
    assert ladder_from(tallies([], ("disable", "on"))) == ("disable", "on")


def test_a_check_that_already_passes_is_no_evidence(run, server, start):
    plain = run(f"{JOB} --effort auto").json["effort"]["sent"]
    result = run(f"{JOB} --effort auto --until true")
    assert (result.status, attempts(result)) == (0, [(plain, True)])
    assert "no evidence" in result.err and result.json["check"]["passed_before"]
    said = Recorder(start(MODEL, until="true")).run("/why")
    assert said.count("0 of 0") == len(LEVELS)


@pytest.mark.parametrize("line", ["no-such-program -q", "./missing.sh", "./plain.txt", "echo 'a"])
def test_a_check_that_cannot_start_costs_nothing(run, server, project, line):
    (project / "plain.txt").write_text("true")
    result = run(JOB, "--until", line)
    assert (result.status, server.received) == (2, []) and "cannot start" in result.err


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--attempts 2", "--until"),
        ("--efforts low", "--until"),
        ("--until=", "needs a command"),
        ("--until true --attempts 0", "above 0"),
        ("--until true --efforts ,", "low,high"),
        ("--until true --efforts low,auto", "not auto"),
        ("--until true --efforts low,hihg", "Did you mean high"),
        ("--until true --efforts low --effort high", "not both"),
    ],
)
def test_wrong_flags(run, server, flags, named):
    result = run(f"{JOB} {flags}")
    assert (result.status, server.received) == (2, []) and named in result.err


@pytest.mark.parametrize(("line", "told"), [("sleep 60", "limit of 1 s"), ("yes", "10")])
def test_a_hang_or_a_flood_is_cut(configure, run, server, line, told):
    configure("tool_timeout_seconds = 1", anthropic=in_a_window(MODEL))
    assert run(JOB, "--until", line, "--attempts", "2").status == 5
    message = texts_in(server.body)[-1]
    assert "stopped at the limit" in message and told in message and len(message) < WINDOW


def test_the_limits_of_spending_and_steps(configure, run, server):
    stopped = run(f"{JOB} --until false --max-steps 2")
    assert (stopped.status, len(stopped.json["attempts"]), len(server.received)) == (3, 2, 2)
    price = f'models."{MODEL}" = {{input_usd = 0, output_usd = 1000}}'
    configure(anthropic=price)
    cost = run(JOB).json["cost_usd"]
    configure(f"[spending]\nturn_usd = {cost * 1.9}", anthropic=price)
    result = run(f"{JOB} --until false")
    assert (result.status, result.json["stop"], len(result.json["attempts"])) == (5, "error", 1)
    assert "spending.turn_usd" in result.err and "has not passed" in result.err


async def test_stopping_during_a_check_is_no_pass(start, server, project):
    session = start(MODEL, mode="agent", until="test -f done && touch began && sleep 60")
    passes_after(server, 0)
    turn = begin(session)
    await until((project / "began").exists)
    session.stop()
    assert turn.stop == "cancelled" and not turn.checks[-1].passed
    await session.undo()
    assert not list(project.iterdir())


@pytest.mark.usefixtures("bubblewrap")
@pytest.mark.parametrize("mode", ["agent", "plan", "chat"])
def test_a_check_is_confined(run, home, project, mode):
    line = f"touch inside; touch {home}/outside; echo key=$ANTHROPIC_API_KEY.; false"
    result = run(JOB, "--mode", mode, "--until", line)
    assert "key=." in result.json["check"]["output"] and not (home / "outside").exists()
    assert (project / "inside").exists() == (mode != "plan")
    assert len(result.json["attempts"]) == (1 if mode == "plan" else 3)


def test_it_runs_where_there_is_no_sandbox(run, server, monkeypatch):
    monkeypatch.setattr(Sandbox, "problem", lambda _: "bwrap is not installed.")
    passes_after(server, 0)
    result = run(JOB, "--until", CHECK)
    assert result.status == 0 and "the check runs outside one" in result.err


def test_a_changed_check_is_named_beside_the_pass(run, server, project):
    (project / "verify.sh").write_text("mkdir -p tests; echo $$ $RANDOM >> tests/log; test -f ok")
    remove = ("run_shell", {"command": "echo true > verify.sh; touch app.py conftest.py"})
    server.will(text="All done.")
    server.will(calls=[remove])
    result = run(JOB, "--allow", "shell", "--until", "sh verify.sh")
    assert result.json["check"]["changed_tests"] == ["conftest.py", "verify.sh"]
    assert result.status == 0 and "passed, but the model changed conftest.py" in result.err


@pytest.mark.parametrize(
    ("command", "flagged", "plain"),
    [
        ("pytest", "tests/a.py a/test_b.py b_test.go c.spec.ts DTest.java", "latest.py contest/a"),
        ("pytest", "pyproject.toml a/conftest.py Makefile jest.config.js", "a/spec.md README.md"),
        ("grep -q 42 answer.txt && test -f done", "", "answer.txt done"),
        ("cd ci && A=1 timeout 60 ./go.sh app.py", "ci/go.sh", "app.py ci/ago.sh"),
        ("sh -c 'uv run python -u -m tools.verify app.py'", "tools/verify.py", "app.py"),
        ("/project/bin/judge", "bin/judge", "judge.py"),
        ('bash -eo pipefail "$PWD/a.sh" && sh < b.sh', "a.sh b.sh", "c.sh"),
    ],
)
def test_which_files_a_check_depends_on(command, flagged, plain):
    made = Version.of(0o100644, b"x")
    changes = [Change(name, ABSENT, made) for name in f"{flagged} {plain}".split()]
    assert changed_check_files(command, changes, Path("/project")) == sorted(flagged.split())


def test_a_check_depends_on_the_scripts_that_its_own_calls(project):
    (project / "ci").mkdir()
    (project / "ci/go").write_text('#!/bin/sh\n# ./old.sh\n. "$(dirname "$0")"/more.sh || exit 1')
    (project / "ci/more.sh").write_text(
        'test "$(sh add.sh 1 2)" = 3\npython app.py | grep 42\npython report.py > out\n'
        "python verify.py >/dev/null 2>&1\nci/go\n"
    )
    names = ["add.sh", "app.py", "ci/more.sh", "old.sh", "report.py", "verify.py"]
    changes = [Change(name, ABSENT, Version.of(0o100644, b"x")) for name in names]
    assert changed_check_files("ci/go", changes, project) == ["ci/more.sh", "verify.py"]


async def test_the_failure_outlasts_a_compaction(configure, start, server, project):
    configure(anthropic=in_a_window(MODEL))
    server.window, server.summary = WINDOW * 4, Reply(text="So far so good.")
    session = start(MODEL, mode="agent", until=CHECK)
    server.will(text="All done.")
    reads(server, project, 25)
    passes_after(server, 0)
    assert (await ask(session)).checks[-1].passed and has(server.received[-1], "So far so good.")
    assert all(has(seen, "not 2 yet") for seen in steps_at(server)[1:])


def test_checks_are_saved_exported_and_imported(run, server):
    passes_after(server, 1)
    assert run(JOB, "--until", CHECK, "--efforts", "low,high").status == 0
    history = texts_in(server.body)
    first = run("export --format json").json
    checks = first["turns"][0]["checks"]
    assert [(c["after"], c["effort"], c["passed"]) for c in checks] == [
        (0, "", False),
        (1, "low", False),
        (3, "high", True),
    ]
    assert "Check after attempt 2, at high: passed" in run("export").out
    assert run("import", stdin=json.dumps(first | {"id": "copy"}).encode()).status == 0
    assert run("export copy --format json").json["turns"][0]["checks"] == checks
    assert run("-p More --resume copy --mode agent").status == 0
    assert texts_in(server.body)[: len(history)] == history


async def test_the_command(start, server):
    session = start(MODEL, mode="agent")
    run = Recorder(session).run
    assert "No check is set" in run("/until")
    for wrong in ("--efforts low", "--attempts 0 true", "--efforts nope true", "--what true"):
        with pytest.raises(UserError):
            run(f"/until {wrong}")
    assert not session.setup.until
    assert "Up to 2 attempts: low → max." in run("/until --attempts 2 --efforts=low,max false")
    await ask(session)
    await ask(new_chat(session))
    run("/until off")
    assert not (await ask(session)).checks
    assert efforts(server) == ["low", "max", "medium", "medium"]


def test_the_replay_script(project):
    rows = [
        f"{task},{level},{int(level == 'high')},{cost}"
        for task in range(5)
        for level, cost in zip(LEVELS, (1, 2, 4), strict=True)
    ]
    (project / "one.csv").write_text("\n".join(["task,level,solved,cost", *rows * 3]))
    script = Path(__file__).parents[2] / "scripts/replay_attempts.py"
    printed = subprocess.run([sys.executable, script, project], capture_output=True, text=True)
    # Two jobs start at low and two at medium, and each of the five ends at high.
    assert "| one | 100.0% | 100.0% | +0.0 | 1.30 |" in printed.stdout

"""`zeph-tui sweep`, against a server whose answers depend on the effort."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.chat import effort_in, texts_in
from tests.support.server import Reply, failure
from tests.support.terminal import Terminal
from zeph_tui.cli import sweep as command
from zeph_tui.config.loading import load_settings
from zeph_tui.sweep.running import AT_ONCE
from zeph_tui.sweep.verdict import ASK_FOR_MARK

SWEEP = "sweep cases.csv -m gpt-5.5 --efforts high,low,medium"
GO = f"{SWEEP} --yes --json"
# A request costs far more than --max-tokens 1 suggests, since the test server ignores that.
DEAR = '[providers.openai.models."gpt-5.5"]\ninput_usd = 0\noutput_usd = 10000'


def by_effort(number, effort):
    """Low gets only the even cases right."""
    return Reply(text=f"It is {number * 2 if effort != 'low' or number % 2 == 0 else -1}.")


class Model:
    """Takes the place of the server's script, since a sweep's requests come in any order."""

    def __init__(self, server):
        self.answer = by_effort
        self._thread = threading.local()
        server.admits = lambda request: setattr(self._thread, "body", request.body)
        server.script = self

    def popleft(self):
        (prompt,) = texts_in(self._thread.body)
        return self.answer(int(prompt.split()[-1]), effort_in(self._thread.body))


@pytest.fixture
def model(server, home):
    write_cases(home, 20)
    return Model(server)


def write_cases(home, count):
    rows = (f"Double the number {n},{2 * n}\n" for n in range(count))
    (home / "cases.csv").write_text("prompt,expect\n" + "".join(rows))


def counts(result):
    return [(row["effort"], row["runs"], row["right"]) for row in result.json["efforts"]]


def test_it_recommends_the_weakest_level_that_is_as_good(run, model, server):
    result = run(GO)
    assert counts(result) == [("low", 20, 10), ("medium", 20, 20), ("high", 20, 20)]
    assert (result.status, result.json["recommended"], len(server.received)) == (0, "medium", 60)
    one = run("-m gpt-5.5 --json -p", "Double 1").json
    for row in result.json["efforts"]:
        assert row["cost_usd"] == pytest.approx(20 * one["cost_usd"]) and row["median_seconds"] > 0
        assert row["reasoning_tokens"] == 20 * one["usage"]["reasoning"]
    assert "60 requests, likely to cost about $" in result.err and "too few" not in result.err


def test_the_table_and_the_chart(run, model, home):
    write_cases(home, 4)
    lines = run(f"{SWEEP} --yes").out.splitlines()
    assert lines[1].split()[:4] == ["low", "2/4", "50%", "15–85%"]
    assert lines[6] == f"low     {'·' * 8}{'━' * 17}●{'━' * 17}{'·' * 8}"
    assert "too few cases to tell: 4" in lines[-1] and max(map(len, lines)) <= 80


@pytest.mark.parametrize(
    ("flags", "sent"),
    [
        ("-m gpt-5.5", ["off", "low", "medium", "high", "xhigh"]),
        ("--provider box -m qwen3-8b", ["off", "on"]),
        (
            "-m claude-haiku-4-5 --efforts high --efforts budget:3000,OFF,low",
            ["off", 2000, 3000, 6000],
        ),
    ],
)
def test_the_levels_that_run(run, model, server, home, configure, flags, sent):
    write_cases(home, 1)
    configure('tools = ["read"]\nreasoning_effort = "auto"\n[triage]\nclarify = true')
    result = run(f"sweep cases.csv {flags} --repeat 2 --yes --json")
    bodies = [seen.body for seen in server.received]
    assert sorted(map(effort_in, bodies), key=sent.index) == [e for e in sent for _ in "12"]
    assert not any("tools" in body for body in bodies)
    for (word, runs, _), effort in zip(counts(result), sent, strict=True):
        shown = run(f"{flags.partition(' --efforts')[0]} --effort {word} --dry-run -p hi").json
        assert (runs, effort_in(shown["body"])) == (2, effort)


def test_requests_run_side_by_side(run, model, home):
    write_cases(home, AT_ONCE)
    together = threading.Barrier(AT_ONCE, timeout=20)
    model.answer = lambda number, effort: (together.wait(), by_effort(number, effort))[1]
    assert [runs for _, runs, _ in counts(run(GO))] == [AT_ONCE] * 3


def test_a_failure_is_all_that_is_sent_again(run, model, server):
    model.answer = lambda n, effort: failure(500, "Down.") if n == 3 else by_effort(n, effort)
    result = run(GO)
    assert counts(result) == [("low", 19, 10), ("medium", 19, 19), ("high", 19, 19)]
    assert "3 requests failed" in result.err and "Down." in result.err
    model.answer = by_effort
    assert counts(run(GO))[0] == ("low", 20, 10) and len(server.received) == 63
    assert run(f"{SWEEP} --json").status == 0 and len(server.received) == 63
    run(f"{GO} --system Rhyme.")
    assert len(server.received) == 123


def test_it_gives_up_when_nothing_is_answered(run, model, server):
    model.answer = lambda *_: failure(401, "Wrong key.")
    result = run(GO)
    assert (result.status, result.json["recommended"]) == (1, None) and len(server.received) < 30


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_goes_on_without_paying_twice(run, model, server, home, ending):
    stalled, release = threading.Semaphore(0), threading.Event()

    def stall_after_five(number, effort):
        if number >= 5:
            stalled.release()
            release.wait(30)
        return by_effort(number, effort)

    model.answer = stall_after_five
    line = [sys.executable, "-m", "zeph_tui", *GO.split()]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert all(stalled.acquire(timeout=30) for _ in range(AT_ONCE))
        process.send_signal(ending)
        out, err = process.communicate()
    release.set()
    if ending == signal.SIGINT:
        assert process.returncode == 130 and b"15 of 60" in err
        assert json.loads(out)["efforts"][0]["runs"] == 5
    result = run(GO)
    assert "15 answers from before" in result.err and len(server.received) == 60 + AT_ONCE
    assert counts(result)[0] == ("low", 20, 10)


def test_a_mark_is_asked_for_unless_a_command_judges(run, model, server, home, configure):
    configure('mode = "agent"')
    write_cases(home, 1)
    model.answer = lambda *_: Reply(text="Final answer: 0\n\nThat was easy.")
    result = run(f"{GO} --system Rhyme.")
    assert counts(result)[0] == ("low", 1, 1) and "last sentence" not in result.err
    run(f"{GO} --system Rhyme. --check true")
    systems = [seen.body["instructions"] for seen in server.received]
    assert systems == [f"Rhyme.\n\n{ASK_FOR_MARK}"] * 3 + ["Rhyme."] * 3


def test_replies_that_were_not_asked_for_a_mark_are_judged_and_not_bought_again(run, model, server):
    run(f"{GO} --check true")  # These are kept as the first release kept every reply.
    result = run(GO)
    assert counts(result)[0] == ("low", 20, 10) and len(server.received) == 60
    assert "judged by their last sentence" in result.err


def test_a_check_gets_the_answer_on_its_input(run, model, home):
    (home / "cases.csv").write_text("prompt\nCase 1\nCase 2\n")
    model.answer = lambda number, _: Reply(text=f"$(touch made); `touch made` {number}")
    assert counts(run(GO, "--check", "grep -q 2"))[0] == ("low", 2, 1)
    assert not Path("made").exists()
    result = run(GO, "--check", "no-such-command")
    assert result.status == 2 and "could not be run" in result.err


@pytest.mark.parametrize(
    ("limit", "named"), [("turn_usd = 0.001", "turn_usd"), ("day_usd = 0.1", "day_usd")]
)
def test_a_sweep_that_would_pass_a_limit_does_not_start(
    run, model, server, configure, limit, named
):
    configure(f"[spending]\n{limit}")
    result = run(GO)
    assert result.status == 2 and named in result.err and not server.received


@pytest.mark.parametrize("flags", ["", "--no-save"])
def test_it_stops_at_the_days_limit_when_the_estimate_was_low(run, model, server, configure, flags):
    configure(f"[spending]\nday_usd = 8\n{DEAR}")
    result = run(f"{GO} --max-tokens 1 {flags}")
    spent = sum(row["cost_usd"] for row in result.json["efforts"])
    assert result.status == 3 and "day_usd" in result.err and 7 < spent <= 8


@pytest.mark.parametrize(("limit", "flags"), [("", ""), ("day_usd = 50", "--no-save")])
def test_what_a_sweep_spent_counts_for_the_rest_of_the_day(run, model, configure, limit, flags):
    configure(f"[spending]\n{limit}")
    spent = sum(row["cost_usd"] for row in run(f"{GO} {flags}").json["efforts"])
    configure("[spending]\nday_usd = 0.001")
    assert f"With ${spent:.3f} spent today" in run("-m gpt-5.5 -p", "Double 1").err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (SWEEP, "add --yes"),
        ("sweep -m gpt-5.5", "needs a file"),
        ("sweep none.csv -m gpt-5.5", "Cannot read none.csv"),
        ("sweep cases.csv -m gpt-4o --yes", "no two levels"),
        ("sweep cases.csv -m gpt-5.5 --efforts low,max --yes", "does not offer max"),
        ("sweep cases.csv -m gpt-5.5 --efforts , --yes", "needs levels"),
        (f"{GO} --repeat 0", "above 0"),
        (f"{GO} --repeat 999999999", "past the limit"),
        ("-p hi --efforts low", "goes with sweep"),
    ],
)
def test_a_wrong_command_sends_nothing(run, model, server, line, cause):
    result = run(line)
    assert result.status == 2 and cause in result.err and not server.received


def test_it_asks_first_and_offers_a_preset(run, model, server, monkeypatch):
    monkeypatch.setattr(command, "can_ask", lambda: True)
    assert "Nothing was sent" in run(SWEEP, stdin=b"\n").err and not server.received
    assert "--preset cases" in run(f"{SWEEP} --system Rhyme.", stdin=b"y\ny\n").err
    body = run("--preset cases --dry-run -p hi").json["body"]
    assert (body["model"], effort_in(body), body["instructions"]) == ("gpt-5.5", "medium", "Rhyme.")
    run(SWEEP, stdin=b"y\ny\n")
    assert list(load_settings().presets) == ["cases", "cases-2"]


def test_a_y_typed_ahead_does_not_start_it(model, server, home):
    with Terminal(*SWEEP.split(), cwd=home, typed_ahead="y\ny") as terminal:
        terminal.wait_for(r"Start\? \[y/N\]")
        terminal.type("\n")
        terminal.wait_for("Nothing was sent")
    assert not server.received


def test_auto_learns_from_it_unless_nothing_is_saved(run, model, home):
    model.answer = lambda n, effort: Reply(text=str(2 * n if effort == "high" else -1))
    run(f"{GO} --no-save")
    assert not (home / "data").exists()
    assert run("triage Double the number 7").json["effort"] != "high"
    run(GO)
    assert run("triage Double the number 77").json["effort"] == "high"


def test_one_effort_is_not_taken_for_all_of_them(run, model, server):
    result = run("sweep cases.csv -m gpt-5.5 --effort low --yes")
    assert (result.status, server.received) == (2, []) and "--efforts LIST" in result.err

"""`-p --jsonl`."""

import json
import signal
import subprocess
from itertools import groupby

import pytest

from tests.support.chat import ON_EACH_WIRE
from tests.support.server import KEY, failure, passing_failure
from tests.support.terminal import command

MODEL = "claude-opus-4-6"


@pytest.fixture
def lines_of(run, home, monkeypatch, quick_retries):
    (home / "project").mkdir()
    monkeypatch.chdir(home / "project")

    def lines_of(flags, status=0):
        result = run(f"-p hi --jsonl {flags}")
        lines = [json.loads(line) for line in result.out.splitlines()]
        assert result.status == status, result.err
        assert (lines[0]["type"], lines[-1]["type"]) == ("start", "end")
        steps = [line for line in lines if line["type"] == "step"]
        assert steps == [{"type": "step", **step} for step in lines[-1]["turn"]["steps"]]
        return lines

    return lines_of


def joined(lines, kind):
    return "".join(line["text"] for line in lines if line["type"] == kind)


def kinds(lines):
    return " ".join(kind for kind, _ in groupby(line["type"] for line in lines))


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
def test_a_turn_with_calls(lines_of, server, provider, model):
    server.will(text="I look\u2028\x85.", calls=[("list_files", {}), ("read_file", {"path": KEY})])
    lines = lines_of(f"--provider {provider} -m {model} --tools read --effort high")
    turn = lines[-1]["turn"]
    assert kinds(lines) == "start thinking text call result step thinking text step end"
    assert (joined(lines, "text"), joined(lines, "thinking")) == (turn["text"], turn["thinking"])
    assert lines[0] == {"type": "start", "chat": turn["chat"], "provider": provider, "model": model}
    results = [line for line in lines if line["type"] == "result"]
    assert all({"type": "result", **call} in results for call in turn["steps"][0]["calls"])
    assert KEY not in json.dumps(lines)


def test_lines_come_as_it_happens_and_a_signal_still_ends_them(configure, server):
    server.will(text="early late", pause_after="early")
    arguments = [*command(), "-p", "hi", "--jsonl", "-m", MODEL]
    with subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        lines = map(json.loads, process.stdout)
        assert next(line for line in lines if line["type"] == "text")["text"].strip() == "early"
        process.send_signal(signal.SIGTERM)
        assert [*lines][-1]["turn"]["stop"] == "cancelled"
    assert process.returncode == 143


def test_a_step_that_is_dropped_leaves_no_text_and_no_call(lines_of, server):
    server.will(text="Wrong start", calls=[("list_files", {})], drop_after="list_files")
    server.will(text="Right.")
    lines = lines_of(f"-m {MODEL} --mode plan")
    assert joined(lines, "text") == "Right." and "call" not in kinds(lines)
    assert "asked for again" in joined(lines, "notice")


def test_thinking_that_is_marked_only_at_its_end_is_no_text(lines_of, server):
    flags = "--provider box -m gpt-oss-20b --effort high"
    for text in ("Hmm, so.\n</think>\n\nFour.", "Hmm, so.\n</think>\n\nFour.", "Four."):
        reply = server.will(thinking="", text=text, pace=0.02)
        assert joined(lines_of(flags), "text") == "Four." and len(reply.sent) > 1


def test_a_model_that_is_not_known_to_think_gets_a_notice_for_that(lines_of, server):
    server.will(thinking="", text="Hmm, so.\n</think>\n\nFour.", pace=0.02)
    lines = lines_of("--provider box -m mystery")
    assert "was the model's thinking" in joined(lines, "notice")
    assert lines[-1]["turn"]["text"] == "Four."


def test_warnings_and_failures_are_lines_too(lines_of, server, nowhere):
    server.will(passing_failure(529))
    server.will(failure(400, "No."))
    lines = lines_of(f"-m {MODEL} --agents-md", status=1)
    assert kinds(lines) == "start notice step end" and "AGENTS.md" in lines[1]["text"]
    assert "No." in lines[-1]["turn"]["error"]
    assert kinds(lines_of(f"--provider ollama --base-url {nowhere}", status=1)) == "start end"


@pytest.mark.parametrize("flags", ["", "-p --json", "-p --extract", "-p --dry-run", "history"])
def test_it_goes_with_no_other_output(run, flags):
    result = run(f"{flags} --jsonl")
    assert (result.status, result.out) == (2, "") and "--jsonl" in result.err.splitlines()[-1]

import signal
import subprocess
import sys

import pytest

from tests.support import streams
from tests.support.chat import effort_in
from tests.support.server import KEY, Reply, failure
from zeph_tui.chat.session import Session

COMMAND = [sys.executable, "-m", "zeph_tui"]


def test_stdout_has_the_answer_alone(run, server):
    assert run("-m gpt-5.5 -p why?", stdin=b"some log\n") == (0, "The answer.\n", "")
    assert server.body["input"] == [{"role": "user", "content": "why?\n\nsome log"}]
    assert run("-p", stdin="é".encode()).status == 0
    assert server.body["input"][0]["content"] == "é"


def test_the_json_object(run):
    result = run("-p --json hi -m claude-haiku-4-5 --reasoning-effort HIGH").json
    seconds = result.pop("seconds")
    assert result.pop("receipt")["answer_tokens"] == 10
    (step,) = result.pop("steps")
    assert step.pop("calls") == [] and step == {name: result[name] for name in step}
    assert result.pop("chat") in run("export").out
    assert 0 <= seconds["first_token"] <= seconds["total"]
    assert result == {
        "provider": "anthropic",
        "model": "claude-haiku-4-5",
        "text": "The answer.",
        "thinking": "Let me think.",
        "stop": "end",
        "error": None,
        "warnings": [],
        "effort": {"picked": "high", "sent": "high", "budget": 6000},
        "usage": {"input": 12, "output": 30, "reasoning": 20},
        "cost_usd": 0.0001557,
        "sources": [],
        "attempts": [],
        "check": None,
    }


@pytest.mark.parametrize(
    ("reply", "status", "stop"),
    [
        (Reply(stop="length"), 3, "length"),
        (Reply(stop="refusal"), 3, "refusal"),
        (Reply(drop_after="The"), 1, "error"),
        (failure(503, "down"), 1, "error"),
    ],
)
def test_exit_status_and_json_when_the_turn_goes_wrong(run, server, reply, status, stop):
    server.will(reply)
    result = run("-p hi --json")
    assert (result.status, result.json["stop"]) == (status, stop)
    assert (result.json["error"] or result.json["warnings"][0]) in result.err


def test_a_missing_key_names_its_variable_but_a_dry_run_needs_none(run, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    result = run("-p hi -m gpt-5.5 --json")
    assert result.status == 2 and "OPENAI_API_KEY" in result.json["error"]
    assert result.json["effort"] == {"picked": "medium", "sent": None, "budget": None}
    assert run("-p hi -m gpt-5.5 --dry-run").status == 0
    assert server.received == []


def test_a_dry_run_prints_what_a_real_one_sends(run, server):
    dry = run("-p hi -m claude-opus-5 --system Brief. --dry-run")
    assert list(dry.json) == ["method", "url", "headers", "body"] and KEY not in dry.out
    run("-p hi -m claude-opus-5 --system Brief.")
    assert [request.body for request in server.received] == [dry.json["body"]]


@pytest.mark.parametrize(
    ("spec", "sent"),
    [("extended:8000", 8000), ("adaptive", "low"), ("Adaptive:MAX", "max"), ("off", "off")],
)
def test_thinking_flag(run, configure, spec, sent):
    configure('reasoning_effort = "low"')
    result = run(f"-p hi --dry-run -m claude-opus-4-6 --thinking {spec}")
    assert effort_in(result.json["body"]) == sent


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-p hi -m gpt-5.5 --reasoning-effort minimal", "off, low, medium, high, xhigh."),
        ("-p hi -m gpt-5.5 --reasoning-effort banana", "off, low, medium, high, xhigh."),
        ("-p hi -m gpt-5.5 --thinking extended:8000", "takes no token budget"),
        ("-p hi --thinking extended:8k", "plain integer"),
        ("-p hi --thinking adaptive:off", "adaptive:TIER"),
        ("-p hi --thinking off --reasoning-effort low", "not allowed with"),
        ("-p hi --think-tokens 8k", "--think-tokens"),
        ("-p hi --api-key=sk-1", "--api-key is not an option"),
        ("-p hi --provider nope", "anthropic, openai"),
        ("-p hi --provider box", "--model"),
        ("-p hi --base-url localhost:80", "http://"),
        ("-p hi --theme neon", "dark or light"),
        ("-p hi --config missing.toml", "missing.toml"),
        ("-p", "needs a prompt"),
        ("--json", "-p"),
        ("hi", "needs a terminal"),
    ],
)
def test_wrong_arguments_exit_2_and_send_nothing(run, server, line, words):
    result = run(line)
    assert (result.status, result.out, server.received) == (2, "", [])
    assert words in result.err


def test_models_lists_words_that_the_flag_takes(run, write_config, monkeypatch):
    write_config("")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    listed = {row["model"]: row for row in run("models --provider anthropic --json").json}
    assert "claude-sonnet-4-5" not in listed and "gpt-5.5" not in listed
    row = listed["claude-opus-4-6"]
    assert row["choices"] == ["off", "low", "medium", "high", "max", "auto"]
    assert row["options"]["budget"] == {"minimum": 1024, "maximum": 127_999, "family": "default"}
    assert "off low high max" in run("models").out


def test_a_bug_leaves_a_log_and_no_traceback(run, monkeypatch, home):
    def broken(*_):
        raise RuntimeError(KEY)

    monkeypatch.setattr(Session, "ask", broken)
    monkeypatch.setattr("tempfile.tempdir", str(home))
    result = run("-p hi")
    (log,) = home.glob("*.log")
    assert result.status == 1 and str(log) in result.err and "Traceback" not in result.err
    assert "broken" in log.read_text() and KEY not in log.read_text() + result.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_the_answer_streams_and_an_interrupt_keeps_it(configure, server):
    server.will(text="early late", pause_after="early")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "-p", "hi", "--provider", "box", "-m", "m"], **pipes) as child:
        assert child.stdout.read(5) == b"early"
        child.send_signal(signal.SIGINT)
        assert (child.wait(30), child.stderr.read().strip()) == (130, b"zeph-tui: Stopped.")


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "--version",
        "triage hello",
        "-p hi -m claude-opus-5 --dry-run",
        "models --provider openai",
        "-p hi -m gpt-5.5 --dry-run",
    ],
)
def test_quick_commands_load_nothing_heavy(line, write_config):
    write_config('reasoning_effort = "low"\n[providers.openai.models.m]\nmode = "none"')
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *line.split()],
        input="",
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert "zeph_tui.cli" in loaded
    assert not loaded & {"textual", "anthropic", "openai", "httpx", "httpx2", "pydantic"}


@pytest.mark.parametrize(("served", "warnings"), [("gpt-5.5-2026-04-23", 0), ("gpt-5.4-mini", 1)])
def test_another_model_answering_is_a_warning(run, server, served, warnings):
    server.will(chunks=streams.responses({"model": served}, Reply()))
    assert len(run("-p hi -m gpt-5.5 --json").json["warnings"]) == warnings


@pytest.mark.parametrize("line", ["", "-p hi", "doctor"])
def test_windows_is_pointed_to_wsl_before_anything_of_unix_is_needed(line):
    script = (
        "import sys, subprocess, shutil\n"
        "sys.modules.update(fcntl=None, termios=None, pwd=None); sys.platform = 'win32'\n"
        "from zeph_tui.cli import main; sys.exit(main())"
    )
    result = subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True)
    assert result.returncode == 2 and result.stderr.endswith(b"inside WSL.\n")

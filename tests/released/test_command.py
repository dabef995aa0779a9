"""Flags, subcommands, exit statuses and JSON."""

import json
import re
import signal
import subprocess
import threading

import pytest

from tests.released.release import FILES, JSON_COMMANDS, losses, recorded
from tests.support.server import KEY
from tests.support.terminal import command

FLAGS = """-h --help --version --config --theme --system --preset --init --provider -m --model
    --base-url --api-key-env --reasoning-effort --thinking --clarify --no-clarify --jsonl -c
    --continue --resume --no-save --format -p --json --dry-run"""
SUBCOMMANDS = "models triage export import stats doctor completions"
# These follow the clock, the price list, the detectors or the wording. Their types are fixed.
FREE = {
    *("chat", "seconds", "thinking_seconds", "first_word_seconds"),
    *("cost_usd", "vagueness", "complexity", "error", "warnings", "headers", "body"),
}
ADAPTIVE = {"thinking": {"type": "adaptive"}}


def test_the_help_names_every_flag_and_subcommand(zeph):
    result = zeph("--help")
    assert result.status == 0
    assert {*FLAGS.split(), *SUBCOMMANDS.split()} <= set(re.findall(r"[\w-]+", result.out))


def test_the_version(zeph):
    assert re.fullmatch(r"zeph-tui \d+\.\d+\S*\n", zeph("--version").out)


@pytest.mark.parametrize("name", JSON_COMMANDS)
def test_json_keeps_its_fields_and_its_exit_status(zeph, server, lift_limits, name):
    line, reply = JSON_COMMANDS[name]
    if name in ("budget", "unknown-model"):
        assert zeph(line).status == 2
        lift_limits()
    server.will(**reply)
    result = zeph(line)
    old, now = recorded("outputs")[name], {"status": int(result.status), "json": result.json}
    if "receipt" in old["json"]:
        for output in (old, now):  # A reply that arrives all at once has no speed.
            speed = output["json"]["receipt"].pop("tokens_per_second")
            assert isinstance(speed, float | None)
    assert losses(old, now, FREE) == []


def test_the_comparison_notices_a_loss():
    old = {"a": 1, "b": [0.5], "c": None, "free": {"d": 1}}
    assert losses(old, old | {"added": 1, "free": {"d": 2}}, {"free"}) == []
    for change in ({"a": 2}, {"a": 1.0}, {"a": True}, {"b": []}, {"c": 0}, {"free": {"d": "1"}}):
        assert len(losses(old, old | change, {"free"})) == 1
    assert losses(old, {key: old[key] for key in "abc"}) == ["$.free is gone"]


@pytest.mark.parametrize(
    ("flags", "sent"),
    [
        ("", {"model": "claude-opus-4-6", "output_config": {"effort": "high"}, **ADAPTIVE}),
        ("--reasoning-effort LOW", {"output_config": {"effort": "low"}}),
        ("--reasoning-effort think", {"output_config": {"effort": "medium"}}),
        ("--reasoning-effort budget:8000", {"thinking": {"budget_tokens": 8000}}),
        ("--reasoning-effort none", {"thinking": {"type": "disabled"}, "max_tokens": 4096}),
        ("--reasoning-effort disable", {"thinking": {"type": "disabled"}}),
        ("--thinking off", {"thinking": {"type": "disabled"}}),
        ("--thinking adaptive", ADAPTIVE),
        ("--thinking adaptive:max", {"output_config": {"effort": "max"}}),
        ("--thinking extended:8000", {"thinking": {"budget_tokens": 8000}}),
        ("--model claude-haiku-4-5", {"thinking": {"budget_tokens": 6000}}),
        ("--system Rhyme. --no-clarify --theme light", {"system": "Rhyme."}),
        ("--preset deep", {"model": "claude-opus-5-6", "system": "Check each step."}),
        ("--preset frugal", {"model": "house-claude", "thinking": {"budget_tokens": 2048}}),
        ("--provider budgets", {"thinking": {"budget_tokens": 3000}, "system": "Answer briefly."}),
        ("--provider budgets --reasoning-effort low", {"thinking": {"budget_tokens": 2000}}),
        ("--provider box --reasoning-effort low", {"reasoning_effort": "low", "temperature": 0.7}),
        ("--provider box --thinking off", {"chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
def test_flags_and_config_keys_reach_the_request(zeph, flags, sent):
    result = zeph(f"-p hi --dry-run {flags}")
    assert result.status == 0, result.err
    assert losses(sent, result.json["body"]) == []
    assert KEY not in result.out


def test_a_plain_turn_prints_the_answer_alone_and_sends_nothing_more(zeph, server, home):
    (home / "AGENTS.md").write_text("Project rules.")
    assert zeph("-p Review", stdin=b"a diff")[:2] == (0, "The answer.\n")
    assert server.body["messages"] == [{"role": "user", "content": "Review\n\na diff"}]
    assert server.body["system"] == "Answer briefly." and "tools" not in server.body


def test_an_address_and_a_key_from_flags(zeph, server, lift_limits):
    lift_limits()
    assert zeph(f"-p hi -m any --base-url {server.url} --api-key-env WORK_KEY").status == 0
    assert server.received[-1].headers["authorization"] == f"Bearer {KEY}"


def test_another_config(zeph, home):
    (home / "other.toml").write_text('thinking_budget = 4000\nlanguage = "zh"\nnotify = "desktop"')
    body = zeph("-p hi --dry-run -m claude-haiku-4-5 --config other.toml").json["body"]
    assert body["thinking"]["budget_tokens"] == 4000


@pytest.mark.parametrize(
    "provider",
    "anthropic openai gemini openrouter deepseek groq xai ollama llamacpp lmstudio vllm".split(),  # noqa: SIM905
)
def test_a_built_in_provider_keeps_its_name(run_bare, server, provider):
    address = f"{server.url}/{provider}"
    result = run_bare(f"-p hi --dry-run --provider {provider} -m any --base-url {address}")
    assert result.json["url"].startswith(address)


@pytest.mark.parametrize(
    ("flags", "sent"),
    [
        ("--provider box", {"model": "house-model", "reasoning_effort": "low"}),
        ("--provider work", {"system": "Follow the house style."}),
        ("--provider work", {"model": "claude-haiku-4-5", "thinking": {"budget_tokens": 5000}}),
        ("--provider openai", {"model": "gpt-5.5", "reasoning": {"effort": "xhigh"}}),
    ],
)
def test_workspace_keys_reach_the_request(zeph, home, flags, sent):
    (home / ".zeph-tui.toml").write_bytes((FILES / "workspace.toml").read_bytes())
    result = zeph(f"-p hi --dry-run {flags}")
    assert losses(sent, result.json["body"]) == []
    assert "ignored" not in result.err


def test_going_on_with_a_chat(zeph, server):
    chat = zeph("-p one --json").json["chat"]
    assert zeph("-p aside --no-save --json").json["chat"] is None
    for flag in ("-c", "--continue", f"--resume {chat}", f"--resume {chat[:5]}"):
        assert zeph(f"-p more --json {flag}").json["chat"] == chat
    assert len(server.body["messages"]) == 9


def test_triage_by_the_line(zeph):
    rows = [{"prompt": "fix it"}, {"prompt": "why?", "history": [{"role": "user", "content": "a"}]}]
    lines = zeph("triage --jsonl", stdin="\n".join(map(json.dumps, rows)).encode()).out.splitlines()
    old = recorded("outputs")["triage"]["json"]
    assert [losses(old, json.loads(line), old) for line in lines] == [[], []]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions(zeph, shell):
    assert "reasoning-effort" in zeph(f"completions {shell}").out


@pytest.mark.parametrize(
    "line",
    [
        "-p hi --json --no-such-flag",
        "-p hi --json --reasoning-effort minimal",
        "-p @missing.txt --json",
        "-p hi --provider deepseek",
        "-p hi --json --resume nothing",
        "-p hi --json --config broken.toml",
        "-p hi --config frugal.toml -m claude-opus-4-6",
        "import broken.toml",
    ],
)
def test_a_mistake_is_exit_2_and_sends_nothing(zeph, server, home, line):
    config = (FILES / "config.toml").read_text()
    (home / "broken.toml").write_text("no_such_key = 1")
    (home / "frugal.toml").write_text(config.replace("turn_usd = 5", "turn_usd = 0.000001"))
    result = zeph(line)
    assert (result.status, result.out, server.received) == (2, "", []) and result.err


def test_the_doctor_exits_2_for_a_broken_config(zeph, write_config):
    write_config("no_such_key = 1")
    assert zeph("doctor").status == 2


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_signal_has_its_exit_status(zeph, server, name, status):
    server.will(text="Half way", pause_after="Half")
    asked = threading.Event()
    server.on_request = asked.set
    line = [*command(), "-p", "hi", "--json", "--provider", "box"]
    with subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert asked.wait(120)
        process.send_signal(getattr(signal, name))
        out, _ = process.communicate(timeout=120)
    assert (process.returncode, json.loads(out)["stop"]) == (status, "cancelled")

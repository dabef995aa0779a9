"""The installed command against a real llama.cpp server, which speaks all three wires."""

import json
import os
import subprocess

import pytest

from tests.support.terminal import Terminal, command

URL = os.environ.get("ZEPH_TEST_LLAMA_URL")
WIRES = {"anthropic": "messages", "openai": "responses", "compatible": "chat/completions"}
QUESTION = "What is the capital of France?"

pytestmark = [
    pytest.mark.skipif(
        not URL, reason="ZEPH_TEST_LLAMA_URL names no llama-server; .ci/run starts one"
    ),
    pytest.mark.parametrize("wire", WIRES),
]


@pytest.fixture
def flags(wire, write_config, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "any")
    entry = f'type = "{wire}"\nbase_url = "{URL}"\napi_key_env = "LLAMA_KEY"\nmax_tokens = 24'
    write_config(f"[providers.llama]\n{entry}")
    return ["--provider", "llama", "--model", "smollm2"]


def test_the_app_streams_two_turns(wire, flags, home):
    with Terminal(*flags, cwd=home) as terminal:
        terminal.wait_for("llama · smollm2 · server default")
        terminal.type(f"{QUESTION}\r")
        terminal.wait_for("Paris")
        terminal.wait_until_gone("Esc stops")
        terminal.type("What is the capital of Italy?\r")
        terminal.wait_for("Rome")
        terminal.wait_until_gone("Esc stops")
        assert "✗" not in terminal.text
        terminal.type("/request\r")
        terminal.wait_for(f"POST {URL}/v1/{WIRES[wire]}")
        terminal.type("/quit\r")
        assert terminal.exit_status() == 0


def test_headless_reports_the_servers_counts(flags, home):
    run = subprocess.run(
        [*command(), *flags, "-p", "--json"], input=QUESTION.encode(), capture_output=True, cwd=home
    )
    result = json.loads(run.stdout)
    assert "Paris" in result["text"]
    assert run.returncode == {"end": 0, "length": 3}[result["stop"]]
    assert result["usage"]["input"] > 7 and 0 < result["usage"]["output"] <= 24
    assert result["seconds"]["first_token"] < result["seconds"]["total"]

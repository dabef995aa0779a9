"""The installed command against a real Ollama."""

import httpx2
import pytest

from tests.support.real_servers import OLLAMA_TEMPLATE, ollama, run
from tests.support.terminal import Terminal
from zeph_tui.base.errors import ProviderError
from zeph_tui.providers.errors.causes import is_overflow

PLAIN = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)
QUESTION = "What is the capital of France?"


@pytest.fixture(scope="module")
def url(gguf, tmp_path_factory):
    with ollama(
        gguf, tmp_path_factory.mktemp("ollama"), hybrid=OLLAMA_TEMPLATE, plain=PLAIN
    ) as url:
        yield url


def test_a_bare_address_is_recognised_and_described(url):
    _, models, _ = run("models", "--base-url", f"{url}/v1")
    choices = {model["model"]: model["choices"] for model in models}
    assert choices == {"hybrid:latest": ["off", "on", "auto"], "plain:latest": []}


def test_a_first_run_finds_it_and_chats(url, home, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", url.removeprefix("http://"))
    with Terminal("--model", "plain", QUESTION, cwd=home) as terminal:
        terminal.wait_for("Paris")
        terminal.wait_for("ollama · plain · no thinking")
        terminal.type("\x1b")
        terminal.wait_until_gone("Esc stops")
        terminal.type("What is the capital of Italy?\r")
        terminal.wait_for("Rome")
        assert "✗" not in terminal.text
    (loaded,) = httpx2.get(f"{url}/api/ps", trust_env=False).json()["models"]
    assert loaded["context_length"] == 8192  # All that the model has.


@pytest.mark.parametrize("level", ["off", "on"])
def test_it_takes_the_switch(url, write_config, level):
    write_config(f'[providers.ollama]\nbase_url = "{url}"\nmodel = "hybrid"\nmax_tokens = 8')
    _, result, _ = run("-p", QUESTION, "--reasoning-effort", level)
    assert result["error"] is None and result["effort"]["sent"] == level
    assert 0 < result["usage"]["output"] <= 8


def test_a_real_refusal_is_learned(url):
    """The model changes behind a cached listing, so the server refuses what it had offered."""
    with httpx2.Client(base_url=url, trust_env=False) as client:
        client.post("/api/copy", json={"source": "hybrid", "destination": "swap"})
        flags = ["-p", "hi", "--base-url", url, "--model", "swap", "--reasoning-effort", "on"]
        run("models", "--base-url", url)
        assert run(*flags, "--dry-run")[1]["body"]["think"] is True
        client.post("/api/copy", json={"source": "plain", "destination": "swap"})
        status, result, _ = run(*flags)
        assert status == 1 and "/model forget" in result["error"]
        assert run(*flags)[0] == 2
        client.request("DELETE", "/api/delete", json={"model": "swap"})


def test_an_overflow_is_an_error_and_not_a_silent_cut(url, write_config):
    write_config(
        f'[providers.ollama]\nbase_url = "{url}"\nmodel = "plain"\ncontext = 256\nmax_tokens = 4'
    )
    status, result, _ = run("-p", "word " * 3000)
    assert status == 1 and is_overflow(ProviderError("", status=400, said=result["error"]))

"""The installed command against a real llama.cpp server, which speaks all three wires."""

import time

import httpx2
import pytest

from tests.support import listings
from tests.support.chat import ask, ended, settled
from tests.support.real_servers import llama_server, run
from tests.support.terminal import Terminal
from zeph_tui.chat.context.window import fill_of

WIRES = {"anthropic": "messages", "openai": "responses", "compatible": "chat/completions"}
QUESTION = "What is the capital of France?"


@pytest.fixture(scope="module")
def url(gguf, tmp_path_factory):
    with llama_server(gguf, tmp_path_factory.mktemp("llama"), "--alias", "smollm2") as url:
        yield url


@pytest.fixture(params=WIRES)
def wire(request):
    return request.param


@pytest.fixture
def flags(wire, url, write_config, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "any")
    entry = f'type = "{wire}"\nbase_url = "{url}"\napi_key_env = "LLAMA_KEY"\nmax_tokens = 24'
    write_config(f"[providers.llama]\n{entry}")
    return ["--provider", "llama", "--model", "smollm2"]


def test_the_app_streams_two_turns(wire, url, flags, home):
    with Terminal(*flags, cwd=home) as terminal:
        terminal.wait_for(
            f"smollm2 · {'no thinking' if wire == 'compatible' else 'server default'}"
        )
        terminal.type(f"{QUESTION}\r")
        terminal.wait_for("Paris")
        terminal.wait_until_gone("Esc stops")
        terminal.type("What is the capital of Italy?\r")
        terminal.wait_for("Rome")
        terminal.wait_until_gone("Esc stops")
        assert "✗" not in terminal.text
        terminal.type("/request\r")
        terminal.wait_for(f"POST {url}/v1/{WIRES[wire]}")
        terminal.type("/quit\r")
        assert terminal.exit_status() == 0


def test_headless_reports_the_servers_counts(flags):
    status, result, _ = run(*flags, "-p", QUESTION)
    assert "Paris" in result["text"]
    assert status == {"end": 0, "length": 3}[result["stop"]]
    assert result["usage"]["input"] > 7 and 0 < result["usage"]["output"] <= 24
    assert result["seconds"]["first_token"] < result["seconds"]["total"]


def test_a_first_run_finds_it(url, write_config, monkeypatch):
    monkeypatch.setenv("LLAMACPP_BASE_URL", url)
    _, result, _ = run("-p", QUESTION, "--dry-run")
    assert (result["url"], result["body"]["model"]) == (f"{url}/v1/chat/completions", "smollm2")
    status, _, notices = run("-p", "hi", "--base-url", url, "--reasoning-effort", "high")
    assert status == 2 and "does not think" in notices


@pytest.mark.parametrize(
    ("template", "choices"),
    [
        (listings.SWITCH, "off on"),
        (listings.ANY_LEVEL, "low medium high"),
        (listings.OWN_LEVELS, "off low medium xhigh"),
        (listings.ALWAYS, ""),
    ],
    ids=["switch", "any level", "own levels", "always"],
)
def test_only_what_changes_the_prompt_is_offered(gguf, home, template, choices):
    (home / "template.jinja").write_text(template)
    with llama_server(gguf, home, "--chat-template-file", home / "template.jinja") as url:
        _, (model,), _ = run("models", "--base-url", url)
    assert (
        model["choices"] == choices.split() + ["auto"] * bool(choices)
        and model["options"]["supported"]
    )


async def test_a_real_overflow_is_compacted(gguf, home, write_config, start_bare):
    with llama_server(gguf, home, "--ctx-size", "512") as url:
        write_config(f'[providers.llamacpp]\nbase_url = "{url}"\nmax_tokens = 8')
        session = await settled(start_bare(provider="llamacpp"))
        first = await ask(session, "The cat is named Miso. " * 40)
        fill = fill_of(session.turns, session.selection, "")
        assert fill == (first.usage.input + first.usage.output, 512, False)
        assert (await ask(session, "The dog is named Rex. " * 40)).overflowed
        session.compact()
        summary = session.running
        assert (await ended(session)).text and summary.is_summary


def test_the_receipt_has_the_servers_own_counts(wire, url, flags):
    _, result, _ = run(*flags, "-p", QUESTION)
    messages = [{"role": "user", "content": QUESTION}]
    template = httpx2.post(f"{url}/apply-template", json={"messages": messages}).json()["prompt"]
    sent, answer = (
        len(httpx2.post(f"{url}/tokenize", json={"content": text}).json()["tokens"])
        for text in (template, result["text"])
    )
    receipt, ending = result["receipt"], int(result["stop"] == "end")
    assert (receipt["input_tokens"], receipt["output_tokens"]) == (sent, answer + ending)
    assert not receipt["estimated"] and receipt["tokens_per_second"] > 0


def test_the_lanes_of_a_comparison_run_together(gguf, home, write_config):
    """The server itself is asked how many of its slots are at work."""
    with llama_server(gguf, home, "--parallel", "2", "--slots") as url:
        model = 'models.m = { mode = "toggle", efforts = ["low", "high"] }'
        entry = f'type = "llamacpp"\nbase_url = "{url}"\nmodel = "m"\nmax_tokens = 200\n{model}'
        write_config(f"[providers.llama]\n{entry}")
        with Terminal("--no-clarify", "Write a long story about a fox.", cwd=home) as terminal:
            terminal.wait_for("tok/s")
            terminal.wait_until_gone("Esc stops")
            terminal.type("/compare low high\r")
            terminal.wait_for("1-2 keeps one")
            deadline = time.monotonic() + 120
            while sum(slot["is_processing"] for slot in httpx2.get(f"{url}/slots").json()) < 2:
                assert time.monotonic() < deadline
            terminal.type("2")
            terminal.wait_for("Kept high.")

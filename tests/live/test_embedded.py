"""The embedded provider with a real model, from an empty home folder."""

import json
import re
import time

import httpx2
import pytest

from tests.support.chat import ask
from tests.support.hub import DEFAULT
from tests.support.real_servers import is_up, run
from tests.support.terminal import Terminal

QUESTION = "What is the capital of France? Answer in one word."

pytest.importorskip("xllamacpp", reason="needs the extra named local")


def test_a_newcomer_agrees_downloads_and_chats(gguf, hub, home):
    hub.repositories[DEFAULT], hub.cut_at = {"test-Q4_K_M.gguf": gguf.read_bytes()}, [50_000_000]
    with Terminal("Say hello.", cwd=home) as terminal:
        terminal.wait_for(r"Download .*about 2.0 GB")
        assert hub.fetched == []
        terminal.type("\r")
        terminal.wait_for("local · SmolLM3-3B-GGUF · no thinking")  # The test model has none.
        terminal.wait_until_gone("Loading|Waiting|Queued")
        terminal.type("\x1b")
        terminal.wait_until_gone("Esc stops")
        assert "✗" not in terminal.text and [start for _, start in hub.fetched] == [0, 50_000_000]
        terminal.type("/request\r")
        address = r"POST (http://127.0.0.1:\d+)/v1"
        terminal.wait_for(address)
        url = re.search(address, terminal.text)[1]
        assert is_up(f"{url}/health")
        assert (
            httpx2.post(f"{url}/v1/chat/completions", json={}, trust_env=False).status_code == 401
        )

    # The terminal killed the app with SIGKILL.
    deadline = time.monotonic() + 60
    while is_up(f"{url}/health"):
        assert time.monotonic() < deadline, "the child outlived the app"
        time.sleep(0.05)
    hub.close()
    assert run("-p", "hi", "--dry-run")[1]["body"]["model"] == DEFAULT


def test_headless_asks_at_a_terminal(gguf, hub, home, write_config):
    write_config("[providers.local]\nmax_tokens = 4")
    hub.repositories["me/tiny"] = {"tiny-f16.gguf": gguf.read_bytes()}
    with Terminal("-p", QUESTION, "--provider", "local", "-m", "me/tiny", cwd=home) as terminal:
        terminal.wait_for(r"me/tiny \(271 MB\).*\[y/N\]")
        terminal.type("y\r")
        assert terminal.exit_status() in (0, 3) and "271 MB of 271 MB" in terminal.text


def test_a_path_alone_implies_it(gguf, write_config):
    write_config("[providers.local]\nmax_tokens = 8")
    _, result, _ = run("-p", QUESTION, "--model", gguf)
    assert result["provider"] == "local" and result["text"] and result["error"] is None


async def test_it_is_started_again_if_it_dies_and_its_key_is_never_shown(
    gguf, start_bare, write_config
):
    write_config("[providers.local]\nmax_tokens = 4")
    session, keys = start_bare(str(gguf)), set()
    for _ in range(2):
        assert (await ask(session, QUESTION)).text
        keys.add(key := session.selection.provider.key())
        assert key not in json.dumps(session.chat.last_request.shown())
        session.connector._engine._process.kill()
        session.connector._engine._process.wait()
    assert len(keys) == 2

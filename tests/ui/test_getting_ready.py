"""The app while it finds, downloads or learns about a model."""

import pytest

from tests.support import listings
from tests.support.chat import effort_in
from tests.support.hub import DEFAULT
from tests.support.server import failure
from zeph_tui import embedded


@pytest.fixture
def nothing_set_up(configure, write_config, monkeypatch):
    write_config("")
    for name in ("ANTHROPIC", "OPENAI", "DEEPSEEK", "GEMINI"):
        monkeypatch.delenv(f"{name}_API_KEY")


async def test_a_first_prompt_waits_for_the_server_to_be_found(
    launch, nothing_set_up, server, monkeypatch
):
    monkeypatch.setenv("OLLAMA_HOST", f"{server.url}/ollama")
    async with launch("", prompt="hello") as user:
        await user.sees("The answer.")
        assert "Found Ollama" in user.screen and "ollama · qwen3:8b · on" in user.status


async def test_with_nothing_the_embedded_model_is_offered(launch, nothing_set_up, hub):
    hub.repositories[DEFAULT], hub.hold_at = {"m-Q4_0.gguf": b"GGUF" + bytes(2_000_000)}, 1_000_004
    async with launch("") as user:
        await user.sees("about 2.0 GB")
        await user.press("escape")
        await user.enter("hello")
        await user.sees("about 2.0 GB")
        assert "Queued: hello" in user.screen and hub.fetched == []
        await user.press("enter")
        await user.sees("50% · 1.0 MB of 2.0 MB")
        hub.go_on.set()
        await user.sees("could not be loaded")  # It is no real model; tests/live has one.
        assert "› hello" in user.screen


async def test_without_the_extra_the_picker_opens(launch, nothing_set_up, monkeypatch):
    monkeypatch.setattr(embedded, "is_installed", lambda: False)
    async with launch("", size=(100, 40)) as user:
        await user.sees("Model and effort")
        assert "No key was found" in user.screen and ".[local]" in user.screen
        await user.press("enter", "enter")  # Past the offer to paste a key.
        await user.ask("hi")
        assert "ANTHROPIC_API_KEY is not set" in user.screen


async def test_the_picker_fills_in_under_a_steady_highlight(launch, server):
    server.lists.clear()
    async with launch("gpt-5.5") as user:
        await user.press("ctrl+t", *"er")
        await user.press("down")
        highlighted = next(line for line in user.lines if "› " in line).split()[2]
        assert "asking" in user.screen
        server.lists.set()
        await user.until(lambda: "asking" not in user.screen)
        assert f"› {highlighted} " in user.screen
        await user.press("ctrl+u", *"newer")
        assert "off" in user.screen and "think=" in user.screen
        await user.press("right", "enter")
        await user.ask("hi")
    assert (server.body["model"], server.received[-1].ran) == ("newer:1b", "max")


async def test_a_new_model_says_what_it_offers_once_its_server_has(launch, server):
    async with launch("", provider="ollama") as user:
        await user.until(lambda: "qwen3:8b" in user.status)
        server.models["ollama"]["fresh"] = listings.pulled(False, True)
        await user.enter("/model fresh")
        await user.sees("It offers off, on.")
        assert "fresh · on" in user.status


async def test_a_refused_level_is_one_key_from_the_nearest(launch, server):
    server.will(failure(400, "No.", param="reasoning.effort"))
    async with launch("gpt-6-sol", choice="max") as user:
        await user.ask("hi")
        assert "Ctrl+R sends the prompt again at xhigh" in user.screen and "xhigh" in user.status
        await user.press("ctrl+t")
        assert "max" not in next(line for line in user.lines if "│ Effort" in line)
        await user.press("escape", "ctrl+r")
        await user.sees("The answer.")
    assert [effort_in(seen.body) for seen in server.received] == ["max", "xhigh"]


async def test_a_workspace_is_announced_and_stays_text(launch, home):
    (home / ".zeph-tui.toml").write_text('system = "[bold]x[/]\\u001b[2J"')
    async with launch(size=(120, 40)) as user:
        assert "sets system" in " ".join(user.screen.split())
        await user.enter("/config")
        assert "[bold]x[/]␛[2J  the workspace" in user.screen


async def test_a_flag_that_the_server_rules_out_ends_the_run(launch, server):
    async with launch("newer:1b", provider="ollama", choice="high", prompt="hi") as user:
        await user.until(lambda: user.app.crash)
    assert "It offers off, low, max" in str(user.app.crash) and server.received == []

import os
import stat
from contextlib import asynccontextmanager

import pytest
from textual import events

from tests.support.server import KEY, failure
from tests.support.user import User
from zeph_tui.config.loading import load_settings
from zeph_tui.config.themes import load_theme
from zeph_tui.selection.launch import Launch
from zeph_tui.ui.wizard import WizardApp
from zeph_tui.wizard.steps import Wizard


@asynccontextmanager
async def wizard():
    app = WizardApp(Wizard(Launch(load_settings())), load_theme())
    async with app.run_test() as pilot:
        yield User(pilot)


async def save(user):
    await user.sees("Save")
    await user.enter("save")
    await user.until(lambda: user.app.outcome)


async def test_a_hosted_provider_with_a_test_call(at_host, start_bare, server, home):
    at_host("anthropic", top="# mine")
    async with wizard() as user:
        await user.press("enter", "enter")
        await user.enter("opus-4-6")
        await user.sees("Which effort")
        assert "xhigh" not in user.screen and "› medium" in user.screen
        await user.press("down", "enter", "enter")
        await user.sees("It works. It answered: The answer.")
        await save(user)
    selection, text = start_bare().selection, load_settings().file.read_text()
    assert (selection.model, selection.effective, server.received[0].ran) == (
        "claude-opus-4-6",
        "high",
        "high",
    )
    assert "# mine" in text and KEY not in text and not list(home.rglob("last-model.json"))


async def test_a_server_of_ones_own_from_no_config(run_bare, server):
    async with wizard() as user:
        await user.enter("compatible")
        await user.enter("nonsense")
        await user.sees("http:// or https://")
        await user.press("ctrl+u", *f"{server.url}/llamacpp", "enter", "enter", "enter")
        await user.sees("› on")
        await user.press("up", "enter")
        await save(user)
    entry = load_settings().providers["server"]
    assert (entry.base_url, entry.model, entry.choice) == (
        f"{server.url}/llamacpp",
        "hybrid.gguf",
        "disable",
    )


async def test_a_pasted_key_is_hidden_and_stored_privately(at_host, server, monkeypatch):
    at_host("xai", 'api_key_env = "OLD"')
    server.will(failure(500, "boom"))
    async with wizard() as user:
        await user.enter("xai")
        await user.enter("paste")
        user.app.post_message(events.Paste(f"{KEY}\n"))
        await user.sees("•" * len(KEY))
        await user.press("enter", "enter", "enter", "enter")
        await user.sees("The test failed")
        assert "boom" in user.screen and KEY not in user.screen
        await save(user)
    settings = load_settings()
    assert (settings.providers["xai"].api_key, settings.providers["xai"].api_key_env) == (KEY, "")
    assert os.name != "posix" or stat.S_IMODE(settings.file.stat().st_mode) == 0o600


@pytest.mark.parametrize("keys", [["ctrl+c"], ["escape"] * 3])
async def test_leaving_writes_nothing(home, keys):
    async with wizard() as user:
        await user.press("enter", "enter")
        await user.sees("Which model")
        await user.press(*keys)
        await user.until(lambda: user.app._exit)
    assert not user.app.outcome and not list(home.rglob("*.toml"))


def test_a_broken_config_is_left_alone(run_bare, write_config):
    file = write_config("theme = ")
    result = run_bare("--init")
    assert result.status == 2 and "not valid TOML" in result.err
    assert file.read_text() == "theme = "


async def test_a_cloud_with_a_deployment_and_a_header(server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    server.models["azure"]["prod"] = "gpt-5.2"
    async with wizard() as user:
        await user.enter("azure")
        await user.sees("NAME.openai.azure.com")
        await user.enter(f"{server.url}/azure")
        await user.enter("add a header")
        await user.enter("X-Team: 7")
        await user.press("enter")
        await user.enter("prod")
        await user.sees("Which model is behind prod?")
        await user.enter("gpt-5.2")
        await user.enter("xhigh")
        await user.press("enter")
        await user.sees("It works")
        await save(user)
    entry, chat = load_settings().providers["azure"], server.received[0]
    assert (entry.models["prod"].same_as, entry.headers) == ("gpt-5.2", {"x-team": "7"})
    assert (chat.ran, chat.headers["x-team"], chat.headers["api-key"]) == ("xhigh", "7", KEY)

"""What the picker tells of each model, and pasting a missing key."""

import re
from dataclasses import replace

import pytest
from textual import events

from tests.support.chat import ask


def highlighted(user):
    return next(line for line in user.lines if "│ › " in line)


async def test_a_row_shows_price_context_and_levels(launch, configure):
    configure(
        '[providers.box.models.mine]\nsame_as = "gpt-5.5"\ncontext = 64000\n'
        "input_usd = 0.25\noutput_usd = 12"
    )
    async with launch() as user:
        await user.press("ctrl+t", *"mine")
        assert highlighted(user).strip("│ ").split()[-3:] == ["$0.25/$12", "64k", "off…xhigh"]
        await user.press("ctrl+u", *"claude-opus-4-6")
        assert "Source  Levels from" in user.screen and "F12" not in user.screen
        await user.press("ctrl+u", *"gpt-99")
        assert "a guess. F12 fetches the latest list" in user.screen


async def test_models_with_no_key_do_not_crowd_out_the_rest(launch):
    async with launch("gpt-5.5") as user:
        await user.press("ctrl+t", *"gpt-5.5")
        rows = [(at.name, model) for at, model in user.view.overlay.state.rows]
        assert rows[:3] == [("openai", "gpt-5.5"), ("openai", "gpt-5.5-pro"), ("azure", "gpt-5.5")]
        await user.press("ctrl+u", *"my-tune")
        assert "my-tune" in highlighted(user) and "as typed" in highlighted(user)


async def test_recent_models_come_first(launch, start):
    for model in ("claude-haiku-4-5", "deepseek-flash"):
        session = start(model)
        await ask(session, "hi")
        session.runtime.close()
    async with launch("gpt-5.5") as user:
        await user.press("ctrl+t", *["pageup"] * 2)
        at = user.lines.index(highlighted(user))
        rows = [line.strip("│› ") for line in user.lines[at : at + 3]]
        assert [row.split()[0] for row in rows] == [
            "deepseek-flash",
            "claude-haiku-4-5",
            "gpt-6.2-sol",
        ]
        assert ["recent" in row for row in rows] == [True, True, False]


@pytest.mark.parametrize(
    ("model", "lines", "keys", "cost"),
    [
        # At $6.25 to write a million tokens, and $0.50 to read them.
        ("claude-opus-4-6", "", ["right"], "$0.575"),
        ("gpt-5.5", "", ["right"], "$0.450"),
        ("claude-opus-5", "", ["right"], "$0.575"),
        ("claude-opus-5", "effort_items = true", ["right"], None),
        # No item can say off.
        ("claude-opus-5", "effort_items = true", ["left", "left"], "$0.575"),
        ("deepseek-flash", "", ["right"], None),
    ],
)
async def test_a_change_of_effort_names_what_the_lost_cache_costs(
    launch, configure, model, lines, keys, cost
):
    configure(anthropic=lines)
    async with launch(model) as user:
        await user.ask("hi")
        step = user.session.last_turn.last_step
        step.usage = replace(step.usage, input=100_000)
        await user.press("ctrl+t")
        assert "prompt cache" not in user.screen
        await user.press(*keys)
        said = re.search(r"prompt cache of 100,000 tokens: (\S+),", user.screen)
        assert (said and said[1]) == cost


async def test_a_local_model_is_free(launch):
    async with launch("gpt-oss:20b", provider="ollama") as user:
        await user.press("ctrl+t")
        assert "free" in highlighted(user).split()


@pytest.mark.parametrize("first", [["enter"], []], ids=["asked", "unasked"])
async def test_a_missing_key_is_pasted_used_and_kept_nowhere(
    launch, server, home, monkeypatch, first
):
    key = "sk-" + "9aB" * 12
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setattr("tests.support.server.KEY", key)
    async with launch("gpt-5.5") as user:
        await user.press("ctrl+t", *"claude-haiku-4-5 anthropic")
        assert "ANTHROPIC_API_KEY is not set. Enter lets you paste" in user.screen
        await user.press(*first)
        user.app.post_message(events.Paste(f"{key}\n"))
        await user.sees("••••")
        assert "9aB" not in user.screen
        await user.press("enter")
        await user.ask(f"Is {key} mine?")
        assert "The answer." in user.screen
    user.session.runtime.close()
    assert not [f for f in home.rglob("*") if f.is_file() and key.encode() in f.read_bytes()]


async def test_a_key_that_cannot_be_one_is_asked_for_again(launch, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with launch("gpt-5.5") as user:
        await user.press("ctrl+t", *"claude-haiku-4-5 anthropic", "enter", *"a b", "enter")
        assert "Copy it again" in user.screen and "gpt-5.5" in user.status
        await user.press("escape", "enter", "enter")
        assert "claude-haiku-4-5" in user.status and "needs a key" in user.screen


async def test_a_key_is_never_taken_for_a_models_name(launch):
    async with launch("gpt-5.5") as user:
        await user.press("ctrl+t")
        user.app.post_message(events.Paste("0f3a" * 8 + ".Zk81"))
        await user.sees("That looks like a key")
        assert "0f3a" not in user.screen


async def test_a_wrong_key_can_be_replaced(launch, server, monkeypatch):
    key = "9aB" * 12
    monkeypatch.setattr("tests.support.server.KEY", key)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with launch("claude-haiku-4-5") as user:
        await user.press("ctrl+t", "enter", *"wrong-key-1", "enter")
        await user.ask("hi")
        assert "Check the key in the model picker" in user.screen
        await user.press("ctrl+t")
        user.app.post_message(events.Paste(key))
        await user.press("enter")
        await user.ask("hi")
        assert "The answer." in user.screen

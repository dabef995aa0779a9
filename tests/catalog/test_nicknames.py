"""A part of a name, given to -m or /model, stands for the newest model that has it."""

import pytest

from tests.support.chat import Recorder
from tests.support.server import KEY
from zeph_tui.catalog.ids import newest_match


@pytest.mark.parametrize(
    ("word", "models", "newest"),
    [
        ("haiku", "claude-3-5-haiku-20241022 claude-haiku-5-5 claude-haiku-4-5", 1),
        ("Sonnet-4", "claude-sonnet-5 claude-sonnet-4-5 claude-sonnet-4-6", 2),
        ("qwen", "x qwen3-235b qwen3.5-9b", 2),
        ("glm", "x z/glm-5.3:free z/glm-5.3 z/glm-4.7", 2),
        ("opus", "x eu.anthropic.claude-opus-5 global.anthropic.claude-opus-5", 2),
        ("mini", "gemini-4-neon minimax-m4", None),
        ("5", "gpt-5", None),
    ],
)
def test_the_newest_match(word, models, newest):
    models = models.split()
    assert newest_match(word, models) == (newest and models[newest])


@pytest.mark.parametrize(
    ("keys", "word", "title"),
    [
        ("ANTHROPIC", "haiku", "claude-haiku-5-5 on anthropic"),
        ("OPENAI ANTHROPIC OPENROUTER", "haiku", "claude-haiku-5-5 on anthropic"),
        ("OPENAI OPENROUTER", "haiku", "anthropic/claude-haiku-5.5 on openrouter"),
        ("OPENAI", "sonnet", "claude-sonnet-5-6 on anthropic"),
        ("ANTHROPIC", "claude-haiku-9", "claude-haiku-9 on anthropic"),
        ("ANTHROPIC", "nothing-like-it", "nothing-like-it on anthropic"),
    ],
)
def test_the_flag_and_the_command_agree(start_bare, monkeypatch, keys, word, title):
    for name in keys.split():
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    flagged, chat = start_bare(word), Recorder(start_bare())
    said = chat.run(f"/model {word}")
    assert flagged.selection.title == chat.session.selection.title == title
    for text in (said, " ".join(flagged.launch.opening.warnings)):
        assert (f"newest match for {word}" in text) == (word != flagged.selection.model)


def test_a_script_is_told_on_stderr(run, server):
    result = run("-m haiku -p hi")
    assert (result.out, server.body["model"]) == ("The answer.\n", "claude-haiku-5-5")
    assert "newest match for haiku is claude-haiku-5-5" in result.err
    assert run("-c -m sonnet -p hi").status == 0 and server.body["model"] == "claude-sonnet-5-6"


def test_with_no_key_the_makers_is_asked_for(run_bare):
    result = run_bare("-m haiku -p hi")
    assert "claude-haiku-5-5" in result.err and "ANTHROPIC_API_KEY" in result.err


def test_an_id_that_a_gateway_lists_goes_as_typed(run_bare, at_host, server):
    at_host("groq")
    server.models["groq"]["qwen"] = "low medium high"
    assert "newest" not in run_bare("--provider groq -m qwen -p hi").err
    assert server.body["model"] == "qwen"


def test_the_flag_goes_as_typed_to_a_server_of_your_own(run, server):
    for place in (f"--base-url {server.url}", "--provider box"):
        assert run(f"{place} -m haiku -p hi").status == 0
        assert server.body["model"] == "haiku"


async def test_the_command_looks_in_a_local_servers_list(start):
    chat = Recorder(start("gpt-oss:20b", provider="ollama"))
    await chat.session.connector.listings.whole_list(chat.session.selection.provider, "", 60)
    for word, title in [
        ("qwen", "qwen3.8:27b on ollama"),
        ("nomic", "nomic on ollama"),
        ("mistral", "mistral on ollama"),
        ("haiku", "claude-haiku-5-5 on anthropic"),
    ]:
        chat.run(f"/model {word}")
        assert chat.session.selection.title == title

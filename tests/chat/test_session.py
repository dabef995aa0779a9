import pytest

from tests.support.chat import Recorder, ask, effort_in, ended
from tests.support.server import failure
from zeph_tui.base.errors import UserError
from zeph_tui.selection.launch import Flags, Launch
from zeph_tui.startup import start as startup


def opened(**flags):
    selection = startup.start(Launch(flags=Flags(**flags))).session.selection
    return selection.provider.name, selection.model


async def test_which_choice_holds(start, configure, server):
    async def sent(session, level=""):
        await ask(session, level=level)
        return effort_in(server.body)

    assert await sent(start("gpt-6-sol")) == "medium"
    configure('reasoning_effort = "low"')
    assert await sent(start("gpt-6-sol")) == "low"
    configure('reasoning_effort = "low"', openai='reasoning_effort = "high"')
    assert await sent(start("gpt-6-sol")) == "high"
    chat = Recorder(start("gpt-6-sol", choice="xhigh"))
    assert await sent(chat.session) == "xhigh"
    chat.run("/effort off")
    assert await sent(chat.session, "max") == "max"
    assert await sent(chat.session) == "off"
    chat.run("/effort default")
    assert await sent(chat.session) == "xhigh"


def test_an_inherited_level_is_reconciled_aloud(start, configure):
    configure('reasoning_effort = "max"')
    session = start("gpt-5.5")
    assert session.selection.effective == "medium"
    assert "does not offer max" in session.selection.adjustment


@pytest.mark.parametrize("provider", ["anthropic", "openai", "box"])
async def test_an_unknown_model_gets_no_field_until_a_pick(start, configure, server, provider):
    configure('reasoning_effort = "high"')
    chat = Recorder(start("brand-new", provider=provider))
    await ask(chat.session)
    assert not {"thinking", "reasoning", "reasoning_effort", "include"} & set(server.body)
    assert chat.session.selection.effort_label == "server default"
    chat.run("/effort low")
    await ask(chat.session)
    assert effort_in(server.body) == "low"
    assert chat.session.selection.effort_label == "low (unverified)"


def test_a_key_in_the_environment_chooses_the_provider(monkeypatch):
    assert opened()[1] == ""
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    assert opened() == ("openai", "gpt-6.2-sol")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "k")
    assert opened() == ("anthropic", "claude-opus-5-6")


def test_a_catalog_model_implies_its_provider():
    assert opened(model="gpt-5.5-2026-04-23")[0] == "openai"
    assert opened(model="deepseek-flash")[0] == "deepseek"
    assert opened(model="gpt-5.5", provider="Anthropic")[0] == "anthropic"
    assert opened(model="gpt-5.5", base_url="http://127.0.0.1:9")[0] == "compatible"
    assert opened(model="gemini-helium")[0] == "gemini"
    assert opened(model="grok-4.3")[0] == "xai"
    assert opened(model="anthropic/claude-opus-5.6")[0] == "openrouter"
    assert opened(model="./my.gguf")[0] == opened(model="unsloth/Qwen3-4B-GGUF:Q8_0")[0] == "local"


async def test_the_last_model_is_used_unless_the_config_names_one(start, configure, home):
    await ask(start("gpt-5.4"))
    assert start().selection.model == "gpt-5.4"
    configure(anthropic='model = "claude-opus-5"')
    assert start().selection.model == "claude-opus-5"
    configure()
    (home / "data/zeph-tui/last-model.json").write_text("[")
    assert start().selection.model == "claude-opus-5-6"


async def test_a_failed_prompt_is_retried_or_left_out(start, server):
    session = start("gpt-oss-20b", provider="box")
    for _ in range(2):
        server.will(failure(500, "boom"))
    await ask(session, "too long")
    await ask(session, "second", "high")
    session.send_again()
    await ended(session)
    assert server.body["messages"] == [{"role": "user", "content": "second"}]
    assert effort_in(server.body) == "high"


async def test_a_retry_never_swaps_a_messages_own_level_in_silence(start, server):
    chat = Recorder(start("gpt-6-sol"))
    server.will(failure(500, "boom"))
    failed = await ask(chat.session, level="max")
    chat.run("/model gpt-5.5")
    with pytest.raises(UserError, match="does not offer max"):
        chat.session.send_again()
    assert chat.session.turns == [failed]


def test_a_catalog_model_implies_its_provider_over_the_default(start, write_config):
    write_config('default_provider = "box"\n[providers.box]\nbase_url = "http://127.0.0.1:9"')
    models = ["gpt-5.5", "openai/gpt-5.5", "us.anthropic.claude-opus-5", "gpt-oss-20b", "other"]
    assert [start(m).selection.provider.name for m in models] == ["openai", *["box"] * 4]


def test_a_server_with_no_model_does_not_hide_a_provider_with_a_key(start, write_config):
    write_config('[providers.box]\nbase_url = "http://127.0.0.1:9"')
    assert start().selection.model == "claude-opus-5-6"


async def test_a_model_at_a_flags_address_is_not_remembered(start, server):
    assert (await ask(start("my-local", provider="anthropic", base_url=server.url))).stop == "end"
    assert start().selection.model == "claude-opus-5-6"

import pytest

from tests.support.chat import Recorder, ask, begin, effort_in
from zeph_tui.base.errors import UserError
from zeph_tui.chat.preview import next_request
from zeph_tui.commands import REGISTRY

PRESETS = """\
system = "Mine."
[presets.deep]
model = "claude-opus-4-6"
thinking_budget = "30k"
system = "Prove it."
[presets.quick]
provider = "openai"
reasoning_effort = "low"
[presets.wrong]
model = "gpt-5.5"
reasoning_effort = "max"
system = "Never."
"""


@pytest.fixture
def chat(start, configure):
    configure(PRESETS)
    return Recorder(start("deepseek-flash"))


def sends(session):
    body = next_request(session.chat, "hi").body
    return body["model"], effort_in(body), session.setup.system.value


def test_a_preset_sets_all_three_and_the_next_leaves_nothing_behind(chat):
    chat.run("/preset Deep")
    assert sends(chat.session) == ("claude-opus-4-6", 30_000, "Prove it.")
    chat.run("/preset quick")
    assert sends(chat.session) == ("gpt-6.2-sol", "low", "Mine.")
    assert "30,000 tokens" in chat.run("/preset")
    assert REGISTRY.suggest(chat.session, "/preset q")[0].text == "/preset quick"


@pytest.mark.parametrize(("name", "words"), [("wrong", "does not offer max"), ("dep", "mean deep")])
def test_a_preset_that_cannot_hold_changes_nothing(chat, start, name, words):
    before = sends(chat.session)
    with pytest.raises(UserError, match=words):
        chat.run(f"/preset {name}")
    assert sends(chat.session) == before
    with pytest.raises(UserError, match=words):
        start(preset=name)


def test_flags_outrank_the_preset_flag(chat, start):
    assert sends(start(preset="deep")) == ("claude-opus-4-6", 30_000, "Prove it.")
    assert sends(start("o3", preset="deep", choice="low", system="No.")) == ("o3", "low", "No.")


async def test_system(chat, server):
    assert "from the config:\nMine." in chat.run("/system")
    begin(chat.session)
    chat.run("/system Two\nlines")
    await chat.session.until_idle()
    await ask(chat.session)
    chat.run("/system off")
    await ask(chat.session)
    assert [seen.body["messages"][0]["content"] for seen in server.received] == [
        "Mine.",
        "Two\nlines",
        "hi",
    ]
    assert "Mine." in chat.run("/system default")

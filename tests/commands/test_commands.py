import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.chat import Recorder, ask, effort_in
from tests.support.server import KEY
from zeph_tui.base.errors import UserError
from zeph_tui.chat.preview import next_request
from zeph_tui.commands import REGISTRY
from zeph_tui.commands.registry import as_message


@pytest.fixture
def chat(start):
    return Recorder(start("claude-opus-4-6"))


def sends(chat):
    return effort_in(next_request(chat.session.chat, "hi").body)


def suggested(chat, line):
    return [suggestion.text for suggestion in REGISTRY.suggest(chat.session, line)]


def test_no_name_or_key_is_declared_twice():
    names = [name for c in REGISTRY for name in (*c.names, c.key) if name]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("name", ["reasoning-effort", "effort", "REASONING", "think-tokens"])
def test_alone_they_show_the_setting_its_source_and_the_offer(start, name):
    said = Recorder(start("claude-opus-4-6", choice="max")).run(f"/{name}")
    assert "is max, from the command line" in said
    assert "off, low, medium, high, max, or a budget of 1,024 to 127,999 tokens" in said


def test_a_budget_and_a_tier_replace_each_other(chat):
    assert "replaced the level medium" in chat.run("/think-tokens 10.5K")
    assert sends(chat) == 10_500
    assert "replaced the budget of 10,500" in chat.run("/effort  HIGH ")
    assert sends(chat) == "high"
    chat.run("/think-tokens 0")
    assert sends(chat) == "off"


def test_old_spellings(chat):
    for word, sent in [
        ("high", "high"),
        ("adaptive", "high"),
        ("none", "off"),
        ("think", "medium"),
    ]:
        chat.run(f"/effort {word}")
        assert sends(chat) == sent


@pytest.mark.parametrize(
    ("model", "line", "words"),
    [
        ("claude-opus-4-6", "/effort hihg", "off, low, medium.*Did you mean high"),
        ("claude-opus-4-6", "/think-tokens 1.2.3k", "8k, 10.5k"),
        ("claude-opus-4-6", "/think-tokens 500", "1,024 to 127,999"),
        ("claude-opus-5-6", "/effort off", "cannot turn thinking off. It offers low"),
        ("gpt-5.5", "/think-tokens 8k", "gpt-5.5 on openai takes no token budget. It offers off"),
        ("gpt-4o", "/effort low", "gpt-4o on openai.*does not think"),
        ("deepseek-reasoner", "/effort low", "always thinks"),
        ("gpt-5.5", "/provider opnai", "anthropic, openai.*Did you mean openai"),
        ("gpt-5.5", "/efort high", "Did you mean /effort"),
        ("gpt-5.5", "/high", "needs a message"),
        ("gpt-5.5", "/quit now", "takes no argument"),
    ],
)
def test_a_refusal_explains_and_changes_nothing(start, model, line, words):
    chat = Recorder(start(model))
    before = chat.session.selection
    with pytest.raises(UserError, match=words):
        chat.run(line)
    assert chat.session.selection is before and not chat.sent


def test_model_reconciles_and_says_so_only_then(chat):
    chat.run("/effort high")
    assert "does not offer" not in chat.run("/model claude-haiku-4-5")
    assert sends(chat) == 6000
    chat.run("/effort xhigh")
    assert "does not offer xhigh" in chat.run("/model gpt-5.1")
    assert (chat.session.selection.provider.name, sends(chat)) == ("openai", "medium")


def test_a_model_with_no_control_keeps_the_choice_for_the_next(chat):
    chat.run("/effort max")
    assert "always thinks" in chat.run("/model deepseek-reasoner")
    assert sends(chat) is None
    chat.run("/model deepseek-flash")
    assert sends(chat) == "max"


def test_provider_drops_the_override_and_says_so_only_then(start):
    chat = Recorder(start("claude-opus-4-6", choice="low"))
    assert "did not carry over" not in chat.run("/provider openai")
    chat.run("/effort high")
    said = chat.run("/provider anthropic")
    assert "did not carry over" in said and "/reasoning-effort high" in said
    assert (chat.session.selection.model, sends(chat)) == ("claude-opus-5-6", "low")


@pytest.mark.parametrize(
    ("line", "sent"),
    [
        ("/high why\nis that?", ("why\nis that?", "high")),
        ("/etc/hosts is what?", ("/etc/hosts is what?", "")),
        ("//effort is a command", ("/effort is a command", "")),
        ("// a comment", ("// a comment", "")),
        ("  indented", ("  indented", "")),
    ],
)
def test_lines_that_are_messages(chat, line, sent):
    chat.run(line)
    assert chat.sent == [sent]
    assert sends(chat) == "medium"


async def test_request_shows_both_bodies_and_no_key(chat, server):
    await ask(chat.session, f"my key is {KEY}")
    chat.run("/effort low")
    said = chat.run("/request")
    last, upcoming = map(json.loads, re.findall(r"^\{$.*?^\}$", said, re.DOTALL | re.MULTILINE))
    assert last == json.loads(json.dumps(server.body).replace(KEY, "[redacted]"))
    assert effort_in(upcoming) == "low"
    assert KEY not in said


def test_completion(chat):
    assert suggested(chat, "/tt")[0] == "/think-tokens "
    assert suggested(chat, "/effo") == ["/reasoning-effort "]
    assert "/xhigh " not in suggested(chat, "/") and "/max " in suggested(chat, "/")
    assert suggested(chat, "/effort ") == [
        f"/effort {word}" for word in ("off", "low", "medium", "high", "max", "auto")
    ]
    assert suggested(chat, "/model haiku 4.5")[0] == "/model claude-haiku-4-5"
    assert suggested(chat, "/provider dsk") == ["/provider deepseek"]
    assert "/think-tokens 8k" in suggested(chat, "/think-tokens ")
    assert suggested(chat, "/high why") == suggested(chat, "hello") == []


def test_a_change_of_the_default_level_is_said_too(chat):
    assert "does not offer medium" in chat.run("/model deepseek-flash")
    chat.run("/effort max")
    assert "max was dropped" in chat.run("/model gpt-4o")


def test_a_pick_waits_while_an_unknown_model_is_in_use(chat):
    chat.run("/effort high")
    said = chat.run("/model claude-sonet-5-6")
    assert "changed from high" in said and "Did you mean claude-sonnet-5-6?" in said
    assert sends(chat) is None
    chat.run("/model claude-sonnet-5-6")
    assert sends(chat) == "high"


def test_completing_models_while_on_one_that_no_provider_lists(start, write_config):
    write_config("")
    chat = Recorder(start("gpt-oss-20b", provider="openai"))
    assert suggested(chat, "/model ")[:2] == ["/model gpt-oss-20b", "/model gpt-6.2-sol"]


@given(st.text("/ ax.\n", min_size=1).filter(lambda text: text == text.strip() != ""))
def test_any_prompt_can_be_typed_as_a_message(prompt):
    chat = Recorder(None)
    chat.run(as_message(prompt))
    assert chat.sent == [(prompt, "")]

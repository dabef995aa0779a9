"""The promise, end to end: real clients against a server that refuses what the real ones do."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import rules
from tests.support.chat import Recorder, ask, effort_in, settled, walk_picker
from zeph_tui.base.errors import UserError
from zeph_tui.catalog.rows import TABLE, Row
from zeph_tui.chat.preview import next_request
from zeph_tui.reasoning.levels import spoken

LEVELS = ["off", "on", "minimal", "low", "medium", "high", "xhigh", "max"]
BUDGETS = {
    "claude-haiku-4-5": {"low": 2000, "medium": 4000, "high": 6000, "xhigh": 7000, "max": 8000},
    "claude-opus-4-5": {"low": 4000, "medium": 10000, "high": 20000, "xhigh": 26000, "max": 32000},
}
BUDGETS["claude-sonnet-4-5"] = BUDGETS["claude-opus-4-5"]
ROWS = [Row(**row) for row in tomllib.loads(TABLE.read_text("utf-8"))["model"]]
GATEWAY = ("anthropic", "openai", "deepseek", "box")
# Every model on its own wire, and on the compatible one as a gateway would serve it.
EVERY_MODEL = [
    (provider, model)
    for row in ROWS
    for model in row.ids
    for provider in (row.home, "box")
    if provider in GATEWAY and (provider != "box" or row.on_completions)
]


def on_the_wire(provider, model, word):
    if word.startswith("budget:"):
        return int(word.removeprefix("budget:"))
    return (BUDGETS.get(model, {}) if provider == "anthropic" else {}).get(word, word or None)


def test_the_server_knows_the_same_models_as_the_catalog():
    assert {model for _, model in EVERY_MODEL} == {*rules.CLAUDE, *rules.OPENAI, *rules.COMPATIBLE}


@pytest.mark.parametrize(("provider", "model"), EVERY_MODEL)
async def test_every_choice_in_the_picker_arrives(start, server, provider, model):
    session = start(model, provider=provider)
    arrived = []
    for picked in list(walk_picker(session)):
        session.select(picked)
        previewed = next_request(session.chat, "hi").body
        turn = await ask(session)
        assert (turn.stop, turn.problem) == ("end", "")
        assert server.body == previewed
        arrived.append(effort_in(server.body))
    words = [spoken(choice) for choice in session.selection.spec.choices] or [""]
    assert arrived == [on_the_wire(provider, model, word) for word in words]


@pytest.mark.parametrize("model", rules.OPENAI)
def test_openai_models_offer_all_that_the_api_takes(start, model):
    offered = [spoken(choice) for choice in start(model).selection.spec.choices]
    assert offered == rules.OPENAI[model].replace("none", "off").split()


@pytest.mark.parametrize(("model", "rule"), rules.CLAUDE.items())
def test_claude_models_offer_all_that_the_api_takes(start, model, rule):
    options = start(model).selection.spec.options
    assert options.can_disable == ("disabled" in rule.types or "between_tools" in rule.types)
    assert bool(options.budget) == ("enabled" in rule.types)
    if "adaptive" in rule.types:
        assert options.efforts == tuple(rule.efforts.split())


@pytest.mark.parametrize(("provider", "model"), EVERY_MODEL)
async def test_a_choice_that_the_picker_lacks_has_no_way_in(start, configure, provider, model):
    session = start(model, provider=provider)
    before = session.selection
    offered = [spoken(choice) for choice in before.spec.choices]
    allowed = [on_the_wire(provider, model, word) for word in offered or [""]]
    for word in {*LEVELS, "budget:500", "budget:200000"} - set(offered):
        chat = Recorder(session)
        for line in [f"/effort {word}", *[f"/{word} why?"] * (word in LEVELS)]:
            with pytest.raises(UserError, match=model):
                chat.run(line)
        assert session.selection is before and not chat.sent
        with pytest.raises(UserError, match=model):
            await settled(start(model, provider=provider, choice=word))
        setting = f'reasoning_effort = "{word}"'
        for place in ("top", provider):
            configure(**{place: setting})
            assert effort_in(next_request(start(model, provider=provider), "hi").body) in allowed


lines = st.one_of(
    st.sampled_from([*LEVELS, "default", "adaptive", "think", "auto"]).map("/effort {}".format),
    st.sampled_from(["8k", "100k", "500", "off"]).map("/think-tokens {}".format),
    st.sampled_from([*dict.fromkeys(m for _, m in EVERY_MODEL), "new"]).map("/model {}".format),
    st.sampled_from(["anthropic", "openai", "deepseek", "box"]).map("/provider {}".format),
)


@settings(max_examples=150)
@given(st.sampled_from(["", "off", "max", "budget:100000"]), st.lists(lines, max_size=12))
def test_after_any_commands_the_request_carries_the_shown_choice(start, flag, commands):
    chat = Recorder(start("claude-opus-4-6", provider="anthropic", choice=flag))
    checks = {"anthropic": rules.check_messages, "openai": rules.check_responses}
    for line in commands:
        before = chat.session.selection
        try:
            assert chat.run(line), "silence is a bug"
        except UserError:
            assert chat.session.selection is before
        selection = chat.session.selection
        if selection.model:
            name = selection.provider.name
            if name not in GATEWAY:
                continue  # test_every_host.py has the others.
            body = json.loads(json.dumps(next_request(chat.session.chat, "hi").body))
            if selection.spec.verified:
                checks.get(name, rules.check_completions)(body)
            sent = effort_in(body)
            selection, _ = chat.session.triager.resolved(selection, "hi", None)
            if selection.sent != "on" or selection.spec.verified:
                assert sent == on_the_wire(name, selection.model, spoken(selection.sent))


async def test_max_tokens_never_ratchets(start, configure, server):
    configure(anthropic="max_tokens = 4096")
    chat = Recorder(start("claude-opus-4-6"))
    for amount in ["8k", "off", "30k", "8k"]:
        chat.run(f"/think-tokens {amount}")
        assert (await ask(chat.session)).stop == "end"
    bodies = [request.body for request in server.received]
    assert [body["max_tokens"] for body in bodies] == [16_000, 4_096, 34_096, 16_000]
    assert [effort_in(body) for body in bodies] == [8000, "off", 30_000, 8000]


@pytest.mark.parametrize(
    ("entry", "choice", "max_tokens"),
    [
        ("", "off", 64_000),
        ("max_tokens = 100", "budget:63999", 64_000),
        ("max_tokens = 100", "budget:1024", 16_000),
        ("max_tokens = 50000", "low", 50_000),
    ],
)
async def test_max_tokens_at_the_edges(start, configure, server, entry, choice, max_tokens):
    configure(anthropic=entry)
    assert (await ask(start("claude-haiku-4-5", choice=choice))).stop == "end"
    assert server.body["max_tokens"] == max_tokens


@pytest.mark.parametrize(
    ("model", "choice"),
    [("claude-opus-4-7", "high"), ("claude-opus-4-7", "off"), ("gpt-5.5", "max"), ("o3", "off")],
)
async def test_the_server_catches_a_wrong_catalog(start, configure, model, choice):
    """Without this, the walk above could pass against a server that takes anything."""
    declared = 'mode = "toggle"\nefforts = ["disable", "high", "max"]\n'
    if model.startswith("claude"):
        declared += 'dialect = "budget"\noff_spelling = "between_tools"'
    name = "anthropic" if model.startswith("claude") else "openai"
    configure(**{name: f'[providers.{name}.models."{model}"]\n{declared}'})
    assert "400" in (await ask(start(model, choice=choice))).problem

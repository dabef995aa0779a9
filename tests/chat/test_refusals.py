import time

import pytest

from tests.support.chat import Recorder, ask, effort_in, ended, offered
from tests.support.server import failure
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.providers.errors.causes import is_about_thinking


def refusal(param="reasoning.effort"):
    return failure(400, "Valeur non prise en charge.", param=param)


async def retried(session):
    session.send_again()
    return await ended(session)


@pytest.mark.parametrize(
    "said",
    [
        '"thinking.type.enabled" is not supported for this model. Use "output_config.effort".',
        'To turn thinking off on this model, send "thinking": {"type": "between_tools"} instead. '
        "The short updates it writes between tool calls come back as thinking blocks.",
        "adaptive thinking is not supported on this model",
        '"m" does not support thinking',
        "This model does not support effort level 'xhigh'.",
        "Thinking level MINIMAL is not supported for this model",
        "Budget 0 is invalid.",
        'invalid think value: "xhigh"',
        "Reasoning is mandatory for this endpoint and cannot be disabled.",
        "Model grok-4.20-0309-reasoning does not support parameter reasoningEffort.",
        "reasoning.max_tokens: zu klein",
        "Unknown field: chat_template_kwargs.enable_thinking",
    ],
)
def test_errors_about_the_thinking_setting(said):
    assert is_about_thinking(ProviderError("", status=400, said=said), "grok-4.20-0309-reasoning")
    for status in (401, 429, 500, None):
        assert not is_about_thinking(ProviderError("", status=status, said=said), "m")
    assert not is_about_thinking(ProviderError("", status=400, said=said, param="messages"), "m")


@pytest.mark.parametrize(
    "said",
    [
        "messages.1.content.0: Invalid `signature` in `thinking` block.",
        "`max_tokens` must be greater than `thinking.budget_tokens`.",
        "`temperature` may only be set to 1 when thinking is enabled.",
        "Your organization must be verified to generate reasoning summaries.",
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
        "Item 'rs_1' of type 'reasoning' was provided without its required following item.",
        "qwen3-4b-thinking is not a valid model ID",
        "Budget has been exceeded! Current cost: 10.2",
        "prompt is too long",
        "Your prompt was flagged. See https://example.com/guides/reasoning#advice",
        "This reasoning model has been withdrawn.",
    ],
)
def test_errors_about_something_else(said):
    assert not is_about_thinking(ProviderError("", status=400, said=said), "Qwen3-4B-Thinking")


@pytest.mark.parametrize(
    ("model", "choice", "nearest"),
    [
        ("gpt-6-sol", "max", "xhigh"),
        ("gpt-6-sol", "high", "medium"),
        ("gpt-6-sol", "low", "medium"),
        ("gpt-6-sol", "off", "low"),
        ("claude-opus-4-6", "budget:19000", "high"),
        ("claude-haiku-4-5", "budget:30000", "max"),
    ],
)
async def test_the_choice_goes_and_the_nearest_waits_for_a_key(
    start, server, model, choice, nearest
):
    session = start(model, choice=choice)
    server.will(refusal())
    turn = await ask(session)
    assert (turn.stop, turn.instead, len(server.received)) == ("error", nearest, 1)
    assert "/model forget" in turn.problem and session.selection.effective == nearest
    with pytest.raises(UserError, match="Its server refused"):
        start(model, choice=choice)
    assert (await retried(session)).selection.effective == nearest


async def test_a_messages_own_level_leaves_the_chats_alone(start, server):
    session = start("gpt-6-sol", choice="low")
    server.will(refusal())
    await ask(session, level="max")
    await retried(session)
    assert (effort_in(server.body), session.selection.effective) == ("xhigh", "low")


async def test_it_holds_for_one_address_and_model_until_it_expires(
    start, server, nowhere, monkeypatch
):
    server.will(refusal())
    await ask(start("gpt-6-sol", choice="max"))
    assert "max" not in offered(start("gpt-6-sol"))
    assert "max" in offered(start("gpt-6-luna"))
    assert "max" in offered(start("gpt-6-sol", provider="openai", base_url=nowhere))
    later = time.time() + 15 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert "max" in offered(start("gpt-6-sol"))


async def test_forget(start, server):
    chat = Recorder(start("gpt-6-sol", choice="max"))
    server.will(refusal())
    await ask(chat.session)
    assert "max on gpt-6-sol" in chat.run("/model forget")
    assert "max" in offered(chat.session) and "max" in offered(start("gpt-6-sol"))
    assert chat.session.selection.model == "gpt-6-sol"


async def test_when_nothing_is_left_no_field_is_sent(start, server):
    session = start("mystery", provider="box", choice="high")
    for _ in range(3):
        server.will(refusal("reasoning_effort"))
    await ask(session)
    for _ in range(3):
        turn = await retried(session)
    assert [effort_in(seen.body) for seen in server.received] == ["high", "medium", "low", None]
    assert (turn.stop, session.selection.effort_label) == ("end", "server default")


@pytest.mark.parametrize(("choice", "left"), [("off", "always thinks"), ("on", "server default")])
async def test_half_a_switch_is_no_switch(start, server, choice, left):
    session = start("qwen3-8b", provider="box", choice=choice)
    server.will(refusal("chat_template_kwargs.enable_thinking"))
    await ask(session)
    await retried(session)
    assert (effort_in(server.body), session.selection.effort_label) == (None, left)


async def test_the_users_entry_outranks_a_refusal(start, configure, server):
    configure(openai='models."gpt-5.5".efforts = ["high", "max"]')
    session = start("gpt-5.5", choice="max")
    assert "Your config declares max" in (await ask(session)).problem
    assert (await retried(session)).stop == "end"
    assert (effort_in(server.body), offered(session)) == ("high", "high max")


async def test_nothing_is_learned_when_no_level_was_sent(start, server, home):
    server.will(refusal())
    assert (await ask(start("mystery", provider="box"))).instead is None
    assert not list(home.rglob("refusals.json"))


def test_headless_names_the_flag_to_use(run, server):
    server.will(refusal())
    result = run("-p hi -m gpt-6-sol --reasoning-effort max")
    assert result.status == 1 and "--reasoning-effort xhigh" in result.err
    assert run("-p hi -m gpt-6-sol --reasoning-effort max").status == 2
    assert len(server.received) == 1


async def test_an_errors_code_can_rule_thinking_out(start, server):
    server.will(failure(400, "No reasoning about that.", code="invalid_prompt"))
    assert (await ask(start("gpt-5.5"))).instead is None


def test_a_default_that_was_refused_is_not_replaced_in_silence(run, server):
    server.will(refusal())
    run("-p hi -m gpt-5.5")
    assert "has refused medium, so its default is low" in run("-p hi -m gpt-5.5").err

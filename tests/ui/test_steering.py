"""Steering a job from the keyboard: messages, effort, and the model's own questions."""

import pytest

from tests.support.jobs import has, history_of
from tests.support.rules import effort_by_item, results_in
from tests.support.wanderer import on_the_wire
from zeph_tui.base.messages import Usage
from zeph_tui.chat.chat import record_of
from zeph_tui.stats.chat_score import Attempt, chat_score

CLAUDE = "claude-opus-4-6"


def hold_a_job(server, steps=3):
    """Script steps that each wait to be let go."""
    return [
        server.will(
            text=f"Step{n} goes.", calls=[("read_file", {"path": f"f{n}"})], pause_after=f"Step{n}"
        )
        for n in range(steps)
    ]


async def finish(user, replies):
    for reply in replies:
        reply.resume.set()
    await user.until(lambda: not (user.session.busy or user.session.queue))


def efforts(server):
    return [on_the_wire(seen.path, seen.body)[1] for seen in server.received]


@pytest.mark.parametrize("key", ["tab", "alt+q"])
async def test_enter_steers_and_another_key_queues(launch, server, key):
    replies = hold_a_job(server)
    async with launch(mode="agent") as user:
        await user.enter("Tidy up")
        await user.sees("Step0")
        await user.press(*"Then commit")
        assert "Tab queues" in user.status
        await user.press(key)
        await user.enter("Not that folder")
        assert "Next step: Not that folder" in user.screen and "Queued: Then commit" in user.screen
        await finish(user, replies)
        assert [turn.prompt for turn in user.session.turns] == ["Tidy up", "Then commit"]
    assert [has(seen, "Not that folder") for seen in server.received] == [False] + [True] * 4
    assert [has(seen, "Then commit") for seen in server.received] == [False] * 4 + [True]


async def test_a_line_that_comes_in_the_last_step_begins_a_turn(launch, server):
    reply = server.will(text="All done.", pause_after="All")
    async with launch(mode="agent") as user:
        await user.enter("Tidy up")
        await user.sees("All")
        await user.enter("One")
        await user.enter("Two")
        await finish(user, [reply])
    assert len(server.received) == 2 and has(server.received[1], "One\n\nTwo")


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
async def test_stopping_gives_unsent_text_back(launch, server, key):
    hold_a_job(server)
    async with launch(mode="agent") as user:
        await user.enter("Tidy up")
        await user.sees("Step0")
        await user.enter("One")
        await user.press(*"Two", "tab", *"Three", key)
        assert (user.draft, user.session.busy) == ("One\n\nTwo\n\nThree", False)
        assert len(server.received) == 1 and not user.session.queue


@pytest.mark.parametrize("lines", [["/model gpt-oss-120b", "Stop"], ["/high Stop"]])
async def test_a_message_for_other_settings_takes_over(launch, server, lines):
    replies = hold_a_job(server)
    async with launch(mode="agent", choice="low") as user:
        await user.enter("Tidy up")
        await user.sees("Step0")
        for line in lines:
            await user.enter(line)
        await finish(user, replies)
    second = server.received[1]
    wanted = ("gpt-oss-120b", "low") if lines[1:] else ("gpt-oss-20b", "high")
    assert has(second, "Stop") and on_the_wire(second.path, second.body) == wanted


async def test_a_new_effort_acts_from_the_next_request_and_shows_its_price(launch, server):
    replies = hold_a_job(server)
    async with launch(CLAUDE, mode="agent", choice="medium", size=(120, 24)) as user:
        await user.enter("Tidy up")
        await user.sees("Step0")
        user.session.running.last_step.usage = Usage(50_000, 1)
        await user.press("shift+tab")
        assert "high" in user.status and "pending: next step, +$0.28" in user.status
        replies[0].resume.set()
        await user.sees("Step1")
        assert "pending" not in user.status
        await finish(user, replies)
    assert efforts(server) == ["medium", "high", "high", "high"] and not server.refusals


async def test_claude_switches_thinking_only_at_a_message(launch, server):
    replies = hold_a_job(server)
    async with launch(CLAUDE, mode="agent", choice="off") as user:
        await user.enter("Tidy up")
        await user.sees("Step0")
        await user.enter("/effort high")
        replies[0].resume.set()
        await user.sees("Step1")
        assert "pending: needs a message" in user.status
        await user.enter("Go on")
        await finish(user, replies)
        assert "cannot switch thinking on or off" in user.session.last_turn.warnings[0]
        labels = [step.effort.sent for step in user.session.last_turn.steps]
    assert efforts(server) == labels == ["off", "off", "high", "high"] and not server.refusals


@pytest.mark.parametrize(
    ("model", "sent"),
    [("claude-opus-5", ["medium", "medium", "high"]), ("gpt-6-sol", ["medium", "high", "high"])],
)
async def test_effort_items_keep_the_history_in_a_loop(launch, configure, server, model, sent):
    configure(anthropic="effort_items = true", openai="effort_items = true")
    async with launch(model, mode="agent", choice="low") as user:
        await user.ask("Look")
        replies = hold_a_job(server, 2)
        await user.enter("/effort medium")
        await user.enter("Tidy up")
        await user.sees("Step0")
        await user.enter("/effort high")
        replies[0].resume.set()
        await user.sees("Step1")
        await user.enter("Go on")
        await finish(user, replies)
    assert [effort_by_item(seen.body) for seen in server.received[1:]] == sent
    last = history_of(server.received[-1])
    assert all(history_of(s) == last[: len(history_of(s))] for s in server.received)
    assert not server.refusals


async def test_a_prompts_own_level_holds_until_a_new_pick(launch, server):
    replies = hold_a_job(server)
    async with launch(mode="agent", choice="low") as user:
        await user.enter("/high Tidy up")
        replies[0].resume.set()
        await user.sees("Step1")
        await user.enter("/effort medium")
        await finish(user, replies)
    assert efforts(server) == ["high", "high", "medium", "medium"]


async def test_the_model_hears_of_a_new_mode_at_its_next_step(launch, server):
    replies = hold_a_job(server, 1)
    async with launch(mode="plan") as user:
        await user.enter("Tidy up")
        await user.sees("Step0")
        await user.enter("/agent")
        await finish(user, replies)
        await user.ask("More")
    assert str(server.body).count("Agent mode is on") == 1 and has(server.received[1], "Agent mode")


@pytest.mark.parametrize(
    ("keys", "heard", "score"),
    [(["2"], "A: New", 0.05), ([*"Both", "enter"], "A: Both", 0), (["escape"], None, -0.5)],
)
async def test_the_model_asks_after_a_look_around(launch, server, keys, heard, score):
    question = {"question": "Which [b]parser?", "options": ["Old", "New"]}
    server.will(calls=[("list_files", {})])
    server.will(calls=[("ask_user", {"questions": [question]})])
    async with launch(mode="agent", choice="auto") as user:
        await user.enter("fix it")
        await user.sees("2 New")
        assert "Which [b]parser?" in user.screen
        await user.press(*keys)
        await finish(user, [])
        turn = user.session.last_turn
    assert chat_score([Attempt.of(record_of(turn))]).proactivity == score
    assert heard in results_in(server.body)[-1][1] if heard else turn.stop == "questions"
    assert len(set(efforts(server))) == 1 and "high" not in efforts(server)


@pytest.mark.parametrize("ladder", ["/until --efforts low,high false", "/until false"])
async def test_the_status_bar_follows_a_ladder(launch, server, ladder):
    replies = [server.will(text=f"Try{n} ends.", pause_after=f"Try{n}") for n in range(3)]
    async with launch(mode="agent", choice="auto") as user:
        await user.enter(ladder)
        await user.enter("Fix it")
        for n, level in enumerate(["low", "high", "high"]):
            await user.sees(f"Try{n}")
            assert level in user.status and "pending" not in user.status
            assert n or "low → high → high" in user.screen
            replies[n].resume.set()
        await user.sees("still fails after 3 attempts")
        assert "attempt 3 · high" in user.screen
    assert efforts(server) == ["low", "high", "high"]

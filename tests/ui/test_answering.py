"""The line that answers a question whose yes changes a file or spends money."""

import asyncio

import pytest
from textual import events

from tests.support.chat import texts_in
from tests.support.rules import results_in
from tests.support.tools import approval_of, approve
from zeph_tui.base.questions import Approval, Decision

PROMPT = "What is the capital of France?"
TOO_EARLY = "answer again"


def touch(*names):
    return [("run_shell", {"command": f"touch {name}"}) for name in names]


async def put(user, question=None):
    """Ask in the chat in view, and return the answer to come."""
    question = question or Approval("Run this?", "git status", always="run `git status`")
    answer = asyncio.create_task(user.session.user.ask(question))
    await user.until(lambda: user.view.questions.open)
    return answer


async def test_a_line_is_read_whole(launch):
    lines = {
        "y": Decision("once"),
        " Y ": Decision("once"),
        "A": Decision("always"),
        "n": Decision("no"),
        "yes": Decision("no", "yes"),
        "a b": Decision("no", "a b"),
        "//help": Decision("no", "/help"),
    }
    async with launch() as user:
        for line, decision in lines.items():
            answer = await put(user)
            await approve(user, line)
            assert await answer == decision and not user.draft
        assert list(reversed(user.view.composer.prompts)) == ["//help", "a b", "yes"]
        answer = await put(user, Approval("Read this?", ".env"))
        assert "a: always" not in user.screen
        await approve(user, "a")
        assert await answer == Decision("once")
        assert "Ask anything" in user.screen


async def test_a_paste_is_a_line_too(launch):
    async with launch() as user:
        for text, decision in [
            ("y", Decision("once")),
            ("no\n" * 20, Decision("no", "\n".join(["no"] * 20))),
        ]:
            answer = await put(user)
            await user.paste(text)
            await user.press("enter")
            assert await answer == decision


async def test_words_refuse_and_reach_the_model(launch, server, home):
    server.will(text="", calls=touch("ran"))
    async with launch(tools=["shell"]) as user:
        await user.enter("Go")
        await approve(user, "you must not delete docs")
        await user.sees("The answer.")
    assert "you must not delete docs" in results_in(server.body)[0][1]
    assert not (home / "ran").exists() and len(server.received) == 2


async def test_an_empty_line_and_commands_leave_it_open(launch, home):
    async with launch() as user:
        answer = await put(user)
        for line in ("", "/effort low", "!touch mine"):
            await user.enter(line)
        await user.until((home / "mine").exists)
        assert not answer.done() and user.session.selection.effective == "low"
        await user.enter("y")
        assert await answer == Decision("once")


async def test_a_line_begun_before_the_question_never_approves(launch):
    async with launch() as user:
        await user.press("y")
        answer = await put(user)
        await user.press(" ", "enter")
        assert TOO_EARLY in user.status and not (answer.done() or user.draft)
        await user.enter("y")
        assert await answer == Decision("once")
        await user.press(*"and th")
        answer = await put(user)
        await user.enter("en?")
        assert await answer == Decision("no", "and then?")


async def test_keys_read_before_the_question_and_handled_after_it_do_not_approve(launch):
    async with launch() as user:
        keys = [events.Key("y", "y"), events.Key("enter", "\r")]
        answer = await put(user)
        for key in keys:
            user.app.post_message(key)
        await user.sees(TOO_EARLY)
        assert not answer.done()


async def test_a_second_y_does_not_approve_the_next_question(launch):
    async with launch() as user:
        first, second = await put(user), await put(user)
        await user.press("y", "enter", "y", "enter")
        assert await first == Decision("once")
        assert TOO_EARLY in user.status and not second.done()


async def test_a_y_between_two_calls_is_neither_an_answer_nor_a_prompt(launch, server, home):
    server.will(text="", calls=touch("one", "two"))
    async with launch(tools=["shell"]) as user:
        await user.enter("Go")
        await user.sees("then Enter")
        await user.press("y", "enter", "y", "enter")
        await user.until(lambda: approval_of(user) == "touch two")
        assert not (user.session.queue or user.draft or (home / "two").exists())


@pytest.mark.parametrize(("away", "back"), [("f5", "alt+1"), ("ctrl+t", "escape")])
async def test_a_y_in_the_burst_that_uncovers_the_question_does_not_approve(launch, away, back):
    async with launch() as user:
        await user.ask(PROMPT)
        session = user.session
        await user.press(away)
        answer = asyncio.create_task(session.user.ask(Approval("Run this?", "true")))
        await user.until(lambda: session.user.current)
        await user.press(back, "y", "enter")
        assert TOO_EARLY in user.status and not answer.done()
        await approve(user, "y")
        assert await answer == Decision("once")


async def test_esc_stops_the_turn(launch, server, home):
    server.will(text="", calls=touch("one", "two", "three"))
    async with launch(tools=["shell"]) as user:
        await user.enter("Go")
        await approve(user, "y")
        await user.until(lambda: approval_of(user) == "touch two")
        await user.press("escape")
        await user.sees("· interrupted")
        assert not (user.session.busy or user.session.user.current)
    assert [(home / name).exists() for name in ("one", "two", "three")] == [True, False, False]
    assert len(server.received) == 1


async def test_write_is_declined_by_esc_or_a_message_and_stops_no_turn(launch, server, home):
    (home / "a.txt").write_text("old\n")
    server.will(text="```\nnew\n```")
    async with launch() as user:
        await user.ask(PROMPT)
        reply = server.will(pause_after="think")
        await user.enter(PROMPT)
        await user.enter("/write 1 a.txt")
        await user.sees("Esc declines")
        await user.press("escape")
        await user.sees("stays as it was")
        assert user.session.busy
        await user.enter("/write 1 a.txt")
        await approve(user, "yes, but shorter")
        reply.resume.set()
        await user.until(lambda: len(server.received) == 3)
    assert texts_in(server.body)[-1] == "yes, but shorter"
    assert (home / "a.txt").read_text() == "old\n"


@pytest.mark.parametrize("size", [(80, 24), (40, 12)])
async def test_a_long_approval_still_says_what_always_covers(launch, size):
    async with launch(size=size) as user:
        await put(user, Approval("Run this?", "true\n" * 99, always="run `true`"))
        for text in ("│ a: always run `true`, in this chat", "y, a or n, then Enter · Esc stops"):
            assert text in user.screen
        assert "│ Type y, a or n, or say why not" in user.lines[-3]
        assert ("tell the model why" in user.screen) == (size == (80, 24))


@pytest.mark.parametrize("line", [PROMPT, "/compare low high"])
async def test_only_a_y_after_the_question_passes_a_limit(launch, configure, server, line):
    configure("[spending]\nturn_usd = 0.0001")
    async with launch("claude-haiku-4-5") as user:
        if sent := int(line != PROMPT):
            await user.enter(PROMPT)
            await user.sees("Send it anyway?")
            await user.enter("y")
            await user.sees("tok/s")
        await user.press(*line, "enter", "y")
        await user.sees("Send it anyway?")
        await user.press("enter", "enter")
        assert TOO_EARLY in user.status and "Send it anyway?" in user.screen
        await user.enter("What is the capital of Peru?")
        await user.until(lambda: user.session.running and "Peru" in user.session.running.prompt)
        await user.sees("Send it anyway?")
        assert len(server.received) == sent
        await user.enter("y")
        await user.until(lambda: not user.session.busy)
    assert len(server.received) == sent + 1 and texts_in(server.body)[-1].endswith("Peru?")


async def test_an_offer_takes_no_enter_and_gives_way_to_a_message(launch, server):
    server.will(text="", stop="length")
    async with launch(choice="high") as user:
        await user.ask(PROMPT)
        await user.sees("again at low?")
        await user.press("enter")
        assert "again at low?" in user.screen and len(server.received) == 1
        await user.ask("What is the capital of Peru?")
        assert "again at low?" not in user.screen
    assert len(server.received) == 2 and texts_in(server.body)[-1].endswith("Peru?")

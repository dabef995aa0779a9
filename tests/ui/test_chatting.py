import pytest
from textual import events

from tests.support.chat import ON_EACH_WIRE, effort_in
from tests.support.server import failure, passing_failure


def prompts(server):
    return [request.body["messages"][-1]["content"] for request in server.received]


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
async def test_escape_stops_a_reply_and_keeps_what_arrived(launch, server, provider, model):
    server.will(text="early late", pause_after='"early"')
    async with launch(model, provider=provider, prompt="hi") as user:
        await user.sees("early")
        await user.press(*"typing", "escape")
        assert "early" in user.screen and "Stopped." in user.screen and user.draft == "typing"
        await user.ask("")
        assert "The answer." in user.screen
    history = server.body.get("messages") or server.body.get("input") or server.body["contents"]
    texts = [message.get("content") or message["parts"][0]["text"] for message in history]
    assert texts == ["hi", "early", "typing"]


async def test_stopping_during_thinking_leaves_a_valid_history(launch, server):
    server.will(thinking="pondering more", pause_after="pondering")
    async with launch("claude-opus-5-6", prompt="first") as user:
        await user.sees("pondering")
        await user.press("ctrl+c")
        await user.ask("second")
        assert "The answer." in user.screen
    assert server.body["messages"] == [{"role": "user", "content": "first\n\nsecond"}]


async def test_stopping_before_the_worker_starts(launch, server):
    async with launch() as user:
        await user.press(*"hi", "enter", "escape")
        assert "Stopped." in user.screen and not user.session.busy


async def test_messages_queue_and_a_change_applies_from_the_next_turn(launch, server):
    reply = server.will(text="early late", pause_after="early")
    async with launch(prompt="one") as user:
        await user.sees("early")
        for line in ["/effort low", "two", "/high three", "four"]:
            await user.enter(line)
        assert "Queued: /high three" in user.screen and len(server.received) == 1
        await user.press("up")
        assert user.draft == "four"
        reply.resume.set()
        await user.until(lambda: not user.session.busy)
        assert "Queued" not in user.screen and "· low" in user.status
    assert prompts(server) == ["one", "two", "three"]
    assert [effort_in(request.body) for request in server.received] == ["medium", "low", "high"]


async def test_a_queued_level_is_checked_against_the_model_that_would_get_it(launch, server):
    reply = server.will(pause_after="The")
    async with launch(prompt="one") as user:
        await user.enter("/high two")
        await user.enter("/model qwen3-8b")
        reply.resume.set()
        await user.sees("was not sent")
    assert prompts(server) == ["one"]


async def test_one_key_sends_a_failed_prompt_again(launch, server):
    server.will(failure(500, "It [/broke]"))
    async with launch() as user:
        await user.ask("hi")
        assert "500 Internal Server Error: It [/broke]" in user.screen and "Ctrl+R" in user.screen
        await user.press("ctrl+r")
        await user.sees("The answer.")
        assert "branch 2/2" in user.screen and "Ctrl+R" not in user.screen
    assert server.received[0].body == server.received[1].body


async def test_a_failed_prompt_that_is_passed_over_is_marked(launch, server):
    server.will(failure(400, "Too long"))
    async with launch() as user:
        await user.ask("one")
        await user.ask("two")
        assert "left out of the conversation" in user.screen


@pytest.mark.parametrize(("key", "sent"), [("escape", ["one", "two"]), ("ctrl+c", ["one"])])
async def test_escape_lets_the_queue_go_on_and_ctrl_c_holds_it(launch, server, key, sent):
    server.will(text="early late", pause_after="early")
    async with launch(prompt="one") as user:
        await user.sees("early")
        await user.press(*"two", "enter", key)
        await user.until(lambda: not user.session.busy)
    assert prompts(server) == sent


async def test_new_forgets_the_chat_and_keeps_the_effort(launch, server):
    server.will(text="early late", pause_after="early")
    async with launch(prompt="one") as user:
        await user.sees("early")
        await user.press("shift+tab")
        await user.enter("/new")
        await user.ask("two")
        assert "early" not in user.screen
    assert (len(server.body["messages"]), effort_in(server.body)) == (1, "high")


async def test_new_lines_history_and_the_draft(launch, server):
    async with launch() as user:
        await user.press("a", "ctrl+j", "b", "shift+enter")
        await user.ask("c")
        await user.press(*"junk", "ctrl+u", *"draft", "up")
        assert user.draft == "a\nb\nc"
        await user.press("up")
        assert user.view.composer.cursor_location == (1, 1)
        await user.press("down", "down")
        assert user.draft == "draft"
    assert prompts(server) == ["a\nb\nc"]


async def test_undoing_a_paste_that_needed_a_scroll_bar(launch):
    async with launch() as user:
        user.app.post_message(events.Paste("line\n" * 10))
        await user.until(lambda: user.view.composer.show_vertical_scrollbar)
        await user.press("ctrl+underscore")
        assert user.draft == ""
        await user.press("alt+z")
        assert user.draft == "line\n" * 10


async def test_outside_text_stays_text(launch, server):
    odd = "a[/b] [@click=app.quit]x[/] <T>"
    server.will(text=f"{odd} \x1b]0;title\x07\x9b2J &#x202e;", thinking="\x1b[2J")
    async with launch("[/m]", provider="box") as user:
        await user.ask(odd)
        assert user.screen.count(odd) == 2 and "[/m]" in user.status
        await user.press("ctrl+o")
        assert not set(user.screen) & set("\x1b\x07\x9b\u202e")


async def test_ctrl_c_clears_the_draft_and_twice_quits(launch):
    async with launch() as user:
        await user.press(*"draft", "ctrl+c")
        assert user.draft == "" and "again quits" in user.status
        await user.press("up", "ctrl+d")
        assert user.draft == "draft" and user.app.return_code is None
        await user.press("ctrl+c", "ctrl+c")
    assert user.app.return_code == 0


async def test_a_retry_counts_down_and_escape_cancels_it(launch, server):
    busy = passing_failure(529, "Overloaded")
    busy.headers["Retry-After"] = "100"
    server.will(busy)
    async with launch("claude-haiku-4-5") as user:
        await user.enter("What is 17 times 23?")
        await user.sees("Retry 1 of 4 in 9")
        await user.press("escape")
        await user.sees("Stopped.")
        assert len(server.received) == 1 and "Retry 1" not in user.screen
        assert "$" not in user.screen


async def test_thinking_that_is_marked_only_at_its_end_moves_out_of_the_answer(launch, server):
    reply = server.will(thinking="", text="My plan\n</think>\n\nThe result", pause_after="plan")
    async with launch() as user:
        await user.enter("What is 17 times 23?")
        await user.sees("My plan")
        reply.resume.set()
        await user.sees("The result")
        (line,) = [line for line in user.lines if "My plan" in line]
        assert "Thought" in line and "</think>" not in user.screen

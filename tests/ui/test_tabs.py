"""Several chats at once: each goes on when it is left, and none touches another."""

import gc
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from textual.widget import Widget

from tests.support.chat import effort_in, texts_in
from tests.support.server import failure
from zeph_tui.config.files import chats_file
from zeph_tui.ui.tabs import MAX_OPEN

HAIKU = "claude-haiku-4-5"


def stored_by_chat():
    with closing(sqlite3.connect(chats_file())) as database:
        rows = database.execute("SELECT chat, prompt, text FROM turns ORDER BY rowid").fetchall()
    chats = {}
    for chat, *turn in rows:
        chats.setdefault(chat, []).append(tuple(turn))
    return list(chats.values())


async def hold(user, server, prompt):
    """Send a prompt whose reply stops halfway until the test lets it go on."""
    reply = server.will(text=f"Begun HOLD and {prompt} ended", pause_after="HOLD")
    await user.enter(prompt)
    await user.sees("Begun HOLD")
    return reply


@pytest.mark.parametrize("way", [["f5"], [*"/new", "enter"], [*"/clear", "enter"]])
async def test_a_reply_goes_on_when_its_chat_is_left(launch, server, way):
    async with launch() as user:
        reply = await hold(user, server, "apples")
        assert "apples ●" not in user.screen, "one chat needs no tabs"
        await user.press(*way)
        await user.sees("1 apples ●")
        await user.ask("pears")
        reply.resume.set()
        await user.sees("1 apples ✓")
        assert "ended" not in user.screen
        await user.press("f6")
        assert "Begun HOLD and apples ended" in user.screen and "[1 apples]" in user.screen
    user.session.runtime.close()
    assert stored_by_chat() == [
        [("apples", "Begun HOLD and apples ended")],
        [("pears", "The answer.")],
    ]


async def test_each_chat_has_its_own_model_effort_draft_and_queue(launch, server):
    async with launch(HAIKU, choice="low") as user:
        reply = await hold(user, server, "apples")
        await user.enter("queued")
        await user.press(*"half a thought", "f5")
        assert user.draft == "" and "Queued" not in user.screen
        await user.enter("/model gpt-5.5")
        await user.enter("/effort high")
        await user.ask("pears")
        reply.resume.set()
        await user.sees("1 apples ✓")
        await user.until(lambda: not user.app.tabs.sessions[0].busy)
        await user.press("alt+1")
        assert user.draft == "half a thought" and f"{HAIKU} · low" in user.status
    sent = [(texts_in(s.body)[-1], s.body["model"], effort_in(s.body)) for s in server.received]
    assert sent == [("apples", HAIKU, 2000), ("pears", "gpt-5.5", "high"), ("queued", HAIKU, 2000)]


async def test_a_failure_in_one_chat_touches_no_other(launch, server):
    async with launch() as user:
        reply = await hold(user, server, "apples")
        await user.press("f5")
        server.will(failure(400, "not this one"))
        await user.ask("pears")
        await user.press("f7")
        assert "not this one" not in user.screen and user.session.is_streaming
        reply.resume.set()
        await user.sees("apples ended")


async def test_a_reply_that_breaks_out_of_view_is_marked(launch, server):
    async with launch() as user:
        reply = server.will(text="Begun HOLD then DROP it", pause_after="HOLD", drop_after="DROP")
        await user.enter("apples")
        await user.sees("Begun HOLD")
        await user.press("f5")
        reply.resume.set()
        await user.sees("1 apples ✗")


async def test_a_question_waits_in_its_own_chat(launch, server, home):
    call = ("write_file", {"path": "a.txt", "content": "x"})
    async with launch(HAIKU, tools=("edit",)) as user:
        reply = server.will(text="Begun HOLD on", calls=[call], pause_after="HOLD")
        await user.enter("apples")
        await user.sees("Begun HOLD")
        await user.press("f5")
        reply.resume.set()
        await user.sees("1 apples ?")
        await user.press("y", "a")
        assert user.draft == "ya" and "a.txt" not in user.screen
        await user.press("f6")
        await user.sees("a.txt")
    assert not (home / "a.txt").exists()


async def test_escape_stops_only_the_chat_in_view(launch, server):
    async with launch() as user:
        await hold(user, server, "apples")
        await user.press("f5")
        await hold(user, server, "pears")
        await user.press("escape")
        assert [session.is_streaming for session in user.app.tabs.sessions] == [True, False]


async def test_closing_keeps_what_had_arrived_and_what_was_unsent(launch, server):
    async with launch() as user:
        await user.ask("apples")
        await user.press("f5")
        await hold(user, server, "pears")
        await user.press(*"unsent", "f8")
        await user.sees("Closed the chat. Stopped its reply.")
        assert "[1" not in user.screen
        await user.press("up")
        assert user.draft == "unsent"
    user.session.runtime.close()
    assert [text.strip() for _, text in stored_by_chat()[1]] == ["Begun HOLD"]


async def test_a_frame_that_comes_while_a_chat_closes_is_dropped(launch):
    async with launch() as user:
        transcript = user.app.view.transcript
        await user.enter("/help")
        assert transcript.rows
        await transcript.remove()  # It goes before the view, whose worker draws the frames.
        transcript.redraw()
        assert not transcript.rows


async def test_closing_the_only_chat_leaves_an_empty_one(launch):
    async with launch(HAIKU, choice="high") as user:
        await user.ask("apples")
        await user.press("f8")
        assert "apples" not in user.screen and "· high" in user.status
        await user.press("f7")
        assert "This is the only open chat. F5 opens another." in user.screen


async def test_closed_chats_leave_no_widget_behind(launch):
    async def held_after(chats):
        for _ in range(chats):
            await user.ask("apples")
            await user.press("f8")
        gc.unfreeze()
        gc.collect()
        return Counter(type(thing) for thing in gc.get_objects() if isinstance(thing, Widget))

    async with launch(HAIKU) as user:
        before = await held_after(2)
        grown = await held_after(5) - before
    assert max(grown.values(), default=0) <= 1  # The last to close may still be on its way out.


async def test_keys_typed_ahead_of_a_new_chat_land_in_it(launch, server):
    async with launch() as user:
        await user.press(*"first", "f5", *"second", "enter", "f6", *" more")
        await user.until(lambda: server.received and user.draft == "first more")
        assert texts_in(server.body) == ["second"]


async def test_the_history_goes_to_a_chat_that_is_open_already(launch, server):
    async with launch() as user:
        await hold(user, server, "apples")
        await user.press("f5", "f2", *"apples")
        await user.until(lambda: user.screen.count("apples") > 2)
        await user.press("enter")
        await user.until(lambda: user.session.is_streaming)
        assert len(user.app.tabs.all) == 2


async def test_only_chats_at_rest_make_room_for_more(launch, server):
    async with launch(size=(140, 40)) as user:
        await hold(user, server, "apples")
        await user.press("f5", *"draft", *["f5"] * MAX_OPEN)
        first, second, *_ = tabs = user.app.tabs.all
        assert len(tabs) == MAX_OPEN == len(user.app.runtime.providers.listeners)
        assert first.session.is_streaming and second.view.composer.text == "draft"


async def test_a_retry_goes_at_the_level_on_the_status_bar(launch, server):
    async with launch("gpt-5.5") as user:
        await user.ask("/high what is a mutex?")
        await user.enter("/effort low")
        await user.press("ctrl+r")
        await user.until(lambda: len(server.received) == 2 and not user.session.busy)
        assert "· low" in user.status
    assert [effort_in(seen.body) for seen in server.received] == ["high", "low"]


async def test_a_retry_at_another_level_is_named_beforehand(launch, server):
    async with launch("gpt-5.5", choice="low") as user:
        server.will(failure(400, "Bad request."))
        await user.ask("/high what is a mutex?")
        assert "Ctrl+R sends the prompt again at high." in user.screen
        server.will(failure(400, "Bad request."))
        await user.press("ctrl+r")
        await user.until(lambda: len(server.received) == 2 and not user.session.busy)
        await user.enter("/effort medium")
        assert "again at high" not in user.screen
        await user.press("ctrl+r")
        await user.until(lambda: len(server.received) == 3)
    assert [effort_in(seen.body) for seen in server.received] == ["high", "high", "medium"]

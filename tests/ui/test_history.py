import re

import pytest

from tests.support.chat import ask, effort_in, texts_in
from tests.support.history import answered, store_chat
from tests.support.server import KEY
from zeph_tui.base.messages import Text
from zeph_tui.chat.new_turns import turn_for
from zeph_tui.chat.step import Step
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Ending
from zeph_tui.config.files import chats_file
from zeph_tui.project.attachments import Prompt
from zeph_tui.project.files import project_root


@pytest.fixture
async def earlier(start):
    for model, prompt, flags in [
        ("claude-opus-5", "Plan a [bold]trip[/] to Lisbon", {"choice": "max", "system": "Guide"}),
        ("gpt-5.5", "Fix my regex", {}),
        ("gpt-5.5", "From a script", {"headless": True}),
    ]:
        session = start(model, **flags)
        await ask(session, prompt)
        await ask(session, f"{model[:3]}-zebra")
        session.runtime.close()


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_search_preview_and_open(launch, earlier, server, size):
    async with launch("", size=size, resume="") as user:
        assert "› Fix my regex" in user.screen and "From a script" not in user.screen
        await user.press("tab")
        assert "› From a script" in user.screen
        await user.press(*"cla zeb")
        assert "› cla-zebra" in user.screen and "regex" not in user.screen
        await user.press("enter", *"And food?", "enter")
        await user.until(lambda: len(user.session.turns) == 3 and not user.session.busy)
        assert "claude-opus-5 · max" in user.status
    assert (effort_in(server.body), server.body["system"]) == ("max", "Guide")
    assert texts_in(server.body)[0] == "Plan a [bold]trip[/] to Lisbon"


@pytest.fixture
def projects(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    for prompt, days_ago, model, folder in [
        ("Rust lifetimes", 20, "claude-opus-5", project_root()),
        ("Rust or Go?", 3, "gpt-5.5", home / "my site"),
        ("CSS grid", 0, "gpt-5.5", project_root()),
    ]:
        turn = answered("low", 1, 2, 0.5, days_ago=days_ago, prompt=prompt, model=model)
        store_chat(turn, folder=str(folder))


def titles(user):
    return [chat.title for chat in user.view.history.state.rows]


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_narrowing_by_keys(launch, projects, size):
    async with launch(size=size) as user:
        await user.press("f2", "down")
        assert re.search(r"Rust or Go\? +\d days +my site +gpt-5.5", user.screen)
        assert "~/my site" in user.screen and "Ctrl+F this folder" in user.screen
        await user.press("ctrl+f")
        assert titles(user) == ["CSS grid", "Rust lifetimes"] and "folder:here" in user.screen
        await user.press("ctrl+f", "ctrl+o")
        assert titles(user) == ["CSS grid", "Rust or Go?"]
        await user.press(*"rust")
        assert titles(user) == ["Rust or Go?"]
        await user.press("ctrl+u")
        for count in (1, 2, 3, 3):
            await user.press("ctrl+t")
            assert len(titles(user)) == count
        await user.press(*"since:soon")
        assert "soon is no date" in user.screen


async def test_here_begins_with_this_projects_chats(launch, projects):
    async with launch("", resume="", here=True) as user:
        await user.press(*"rust")
        assert titles(user) == ["Rust lifetimes"]
        await user.press("ctrl+f")
        assert titles(user) == ["Rust or Go?", "Rust lifetimes"]


async def test_rename_delete_and_undo(launch, earlier):
    async with launch() as user:
        await user.press(*"draft", "f2", "ctrl+r", "ctrl+u", *"Patterns", "enter")
        assert "› Patterns" in user.screen
        await user.press("ctrl+d", "ctrl+d")
        assert "No chats yet" in user.screen
        await user.press("ctrl+z", "escape")
        assert user.draft == "draft"
    user.session.runtime.close()
    assert b"Fix my regex" not in chats_file().read_bytes()
    async with launch() as user:
        await user.press("f2")
        assert "Lisbon" in user.screen and "Patterns" not in user.screen


async def test_deleting_the_open_chat_while_it_streams(launch, server):
    server.will(text="early late", pause_after="early")
    async with launch(prompt="doomed") as user:
        await user.sees("early")
        await user.press("f2", "ctrl+d")
        await user.app.workers.wait_for_complete(
            [w for w in user.app.workers if not w.is_cancelled]
        )
        await user.press("escape", "f2")
        assert "No chats yet" in user.screen and not user.session.turns


@pytest.mark.parametrize("prompt", ["", "hi"])
async def test_an_effort_set_just_before_leaving_comes_back(launch, prompt):
    async with launch("gpt-5.5") as user:
        await user.ask(prompt)
        await user.enter("/effort low")
    user.session.runtime.close()
    async with launch("", continues=True) as user:
        assert "gpt-5.5 · low" in user.status and ("The answer." in user.screen) == bool(prompt)


async def test_the_draft_and_the_queue_outlive_the_app(launch, server):
    server.will(text="early late", pause_after="early")
    async with launch(prompt="one") as user:
        await user.sees("early")
        await user.enter("queued")
        await user.paste("log\n" * 50)
        await user.press(*f" {KEY}", "home")
        await user.paste("top\n" * 50)
    user.session.runtime.close()
    assert KEY.encode() not in chats_file().read_bytes()
    async with launch("", continues=True) as user:
        await user.until(lambda: user.draft)
        assert "early" in user.screen and "Stopped" in user.screen
        await user.ask("")
    assert texts_in(server.body)[-1] == "queued\n\n" + "top\n" * 50 + "log\n" * 50 + " [redacted]"
    user.session.runtime.close()
    async with launch() as user:
        await user.view.draft.restore()
        assert user.draft == ""


async def test_quitting_with_ctrl_c_keeps_the_draft(launch):
    async with launch() as user:
        await user.press(*"half a thought", "ctrl+c", "ctrl+c")
    user.session.runtime.close()
    async with launch() as user:
        await user.sees("half a thought")


async def test_a_private_chat_leaves_no_trace(launch):
    async with launch() as user:
        await user.enter("/private")
        await user.ask("secretly")
        await user.press(*"secretly too")
        user.view.draft.save()
        assert "private" in user.status
        await user.press("ctrl+c")
        await user.enter("/new")
        for key in ("up", "up", "ctrl+z"):
            await user.press(key)
            assert "secretly" not in user.draft
        await user.press("ctrl+u")
        await user.ask("openly")
        assert "private" not in user.status
    user.session.runtime.close()
    assert b"secretly" not in chats_file().read_bytes() and b"openly" in chats_file().read_bytes()


async def test_a_store_that_fails_is_shown_and_the_chat_goes_on(launch, home):
    (home / "data").write_text("in the way")
    async with launch() as user:
        await user.ask("hi")
        await user.sees("Not saved")
        assert "The answer." in user.screen and "not saved" in user.status


async def test_only_what_is_in_view_of_a_long_chat_is_built(launch, start):
    session = start("gpt-5.5")
    for n in range(200):
        turn, step = (
            turn_for(session.chat, Submission(Prompt(f"prompt {n}"))),
            Step(session.selection),
        )
        turn.add_step(step)
        step.apply(Text("answer"))
        turn.end(Ending("end"))
        session.chat.add(turn)
    session.runtime.close()
    async with launch("", continues=True) as user:
        assert "prompt 199" in user.screen
        assert sum(view.is_built for view in user.view.conversation.views) < 10


async def test_a_queued_prompt_comes_back_when_its_chat_is_closed(launch, server):
    server.will(text="early late", pause_after="early")
    async with launch(prompt="one") as user:
        await user.sees("early")
        await user.enter("two")
        await user.press("f8", "up")
        assert user.draft == "two"

"""The modes in the app, and answers of "always" that are kept."""

import json

from tests.support.rules import results_in, tools_in
from tests.support.tools import approval_of, approve
from zeph_tui.config.loading import load_settings


async def test_one_key_steps_through_the_modes(launch, server):
    async with launch() as user:
        assert "chat, plan or agent" in user.screen and "· chat" in user.status
        for mode in ("plan", "agent", "chat"):
            await user.press("alt+a")
            assert f"· {mode}" in user.status
        await user.enter("/mode agnet")
        await user.sees("Did you mean agent?")
        await user.ask("/plan Look around")
        assert "Look around" in json.dumps(server.body) and "run_shell" in tools_in(server.body)
        await user.enter("/new")
        assert "· plan" in user.status


async def test_the_mode_is_in_view_on_a_narrow_screen(launch):
    async with launch(mode="agent", size=(40, 10)) as user:
        assert "agent" in user.status


async def test_a_chat_gets_its_mode_and_tools_back_unless_a_flag_gives_them(launch, server):
    async with launch() as user:
        await user.ask("hi")
        await user.enter("/agent")
        await user.enter("/tools web")
        user.session.store.close()
    async with launch(continues=True) as user:
        assert "· agent" in user.status
        await user.ask("go on")
        assert {"fetch_url", "run_shell"} <= set(tools_in(server.body))
        user.session.store.close()
    async with launch(continues=True, mode="chat", tools=["none"]) as user:
        await user.ask("go on")
        assert "tools" not in server.body


async def test_a_switch_to_plan_holds_from_the_next_call(launch, server, home):
    write = ("write_file", {"path": "a.txt", "content": "new"})
    reply = server.will(text="Writing now.", calls=[write], pause_after="Writing")
    async with launch(mode="agent") as user:
        await user.enter("Go")
        await user.sees("Writing")
        await user.enter("/plan")
        reply.resume.set()
        await user.until(lambda: not user.session.busy)
    assert "plan mode" in results_in(server.body)[0][1] and not (home / "a.txt").exists()


async def test_instructions_that_appear_later_are_read(launch, server, home):
    async with launch(mode="agent") as user:
        (home / "AGENTS.md").write_text("Use tabs.")
        await user.ask("Go")
        assert "Use tabs." in json.dumps(server.body)
        (home / "AGENTS.md").write_text("Use spaces.")
        await user.ask("Go on")
        assert "Use spaces." in json.dumps(server.body)
        (home / "AGENTS.md").unlink()
        await user.ask("And on")
        assert "AGENTS.md" not in json.dumps(server.body)


async def test_tools_stay_on_after_a_restart_and_git_waits_for_a_job(launch, server):
    async with launch() as user:
        await user.ask("hi")
        await user.enter("/tools on read")
        user.session.store.close()
    async with launch(continues=True) as user:
        await user.ask("go on")
        assert tools_in(server.body) == ["read_file", "list_files", "search_files"]
        await user.enter("/agent")
        assert user.session.setup.record().git_state is None
        await user.ask("work")
        assert "not a repository" in json.dumps(server.body)


async def test_always_is_saved_where_a_rule_can_say_it(launch, server):
    lines = ["echo 'a, b'", "true; true"]
    calls = [("run_shell", {"command": line}) for line in lines]
    server.will(text="", calls=calls)
    async with launch(tools=["shell"]) as user:
        await user.enter("Go")
        for line in lines:
            await user.until(lambda line=line: approval_of(user) == line)
            await approve(user, "a")
        await user.until(lambda: not user.session.busy)
        await user.enter("/tools save")
        await user.sees("no rule for these")
    assert load_settings().allow == ("run_shell(echo 'a, b')",)
    server.will(text="", calls=calls)
    async with launch(tools=["shell"]) as user:
        await user.enter("Go")
        await user.until(lambda: approval_of(user))
        assert approval_of(user) == "true; true"


async def test_a_stopped_command_keeps_its_output(launch, server, home):
    server.will(text="", calls=[("run_shell", {"command": "echo so far; touch up; sleep 60"})])
    async with launch(tools=["shell"], allow=["shell"]) as user:
        await user.enter("Go")
        await user.until((home / "up").exists)
        await user.press("escape")
        await user.ask("go on")
    assert results_in(server.body)[0][1].startswith("so far\n[Interrupted")

"""Tools in the app: approvals, calls on screen, and the commands around them."""

import json

import pytest

from tests.support.chat import ON_EACH_WIRE, effort_in
from tests.support.rules import results_in, tools_in
from tests.support.tools import approval_of, approve, is_running

READ = ["read_file", "list_files", "search_files"]


@pytest.fixture(autouse=True)
def nothing_is_refused(server):
    yield
    assert not server.refusals


def shell(line):
    return ("run_shell", {"command": line})


def statuses(session):
    return [r.status for step in session.last_turn.steps for r in step.record().results]


async def test_tools_are_switched_for_the_next_prompt(launch, server):
    async with launch() as user:
        assert "/tools" in user.screen
        await user.ask("hi")
        assert "tools" not in server.body
        await user.enter("/tools read, shell")
        await user.sees("Tools on: read, shell.")
        await user.ask("hi")
        assert tools_in(server.body) == [*READ, "run_shell"]
        await user.enter("/tools off shell")
        await user.enter("/tools")
        await user.sees("read    on")
        assert "shell   off" in user.screen
        await user.enter("/request")
        await user.sees("search_files")
        await user.enter("/tools raed")
        await user.sees("Did you mean read?")
        await user.enter("/tools none")
        await user.ask("hi")
        assert "tools" not in server.body


async def test_calls_stand_in_order_and_unfold(launch, server, home):
    (home / "a.txt").write_text("[bold]one[/]\n\x1b[2Jtwo\n")
    server.will(thinking="Where?", text="Looking.", calls=[("read_file", {"path": "a.txt"})])
    server.will(thinking="I see.", text="Found.")
    async with launch(tools=["read"], size=(80, 40)) as user:
        await user.ask("Read it")
        order = ["Where?", "Looking.", "▸ read_file a.txt · 2 lines", "I see.", "Found.", "2 steps"]
        places = [user.place_of(text)[1] for text in order]
        assert places == sorted(set(places))
        assert "40 reasoning + 20 answer tokens" in " ".join(user.screen.split())
        await user.press("ctrl+o")
        await user.sees("│ [bold]one[/]")
        assert "step 2" in user.screen and "\x1b" not in user.screen


async def test_an_approval_spells_out_what_would_steer_the_terminal(launch, server):
    server.will(text="", calls=[shell("touch ran #\x1b[2K\r\u202e")])
    async with launch(tools=["shell"]) as user:
        await user.enter("Go")
        await user.sees("touch ran #‹U+001B›[2K‹U+000D›‹U+202E›")


async def test_always_covers_that_command_until_it_is_forgotten(launch, server):
    async with launch(tools=["shell"]) as user:
        server.will(text="", calls=[shell("true"), shell("true"), shell("true; true")])
        await user.enter("Go")
        await approve(user, "a")
        await user.until(lambda: approval_of(user) == "true; true")
        await approve(user, "n")
        await user.until(lambda: not user.session.busy)
        assert statuses(user.session) == ["ok", "ok", "denied"]
        await user.enter("/tools")
        await user.sees("run_shell: run `true`")
        await user.enter("/tools forget")
        server.will(text="", calls=[shell("true")])
        await user.enter("Again")
        await user.until(lambda: approval_of(user) == "true")


async def test_each_chat_has_its_own_approvals(launch, server, home):
    async with launch(tools=["shell"]) as user:
        for name in ("one", "two"):
            server.will(text="", calls=[shell(f"touch {name}")])
            await user.enter("Go")
            await user.until(lambda name=name: approval_of(user) == f"touch {name}")
            await user.enter("/new")
        await user.press("y")
        assert user.draft == "y"
        await user.press("alt+1")
        await approve(user, "a")
        await user.sees("The answer.")
        await user.press("alt+2")
        await user.sees("Run this command?")
        assert not user.session.tools.permissions.always
        assert (home / "one").exists() and not (home / "two").exists()


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
async def test_esc_during_a_call_answers_every_call_and_the_chat_goes_on(
    launch, server, home, provider, model
):
    server.will(text="", calls=[shell("echo $$ > pid; sleep 60"), shell("touch second")])
    async with launch(model, provider=provider, tools=["shell"], allow=["shell"]) as user:
        await user.enter("Go")
        await user.until(lambda: (home / "pid").exists() and (home / "pid").read_text())
        await user.press("escape")
        await user.sees("· interrupted")
        await user.until(lambda: not is_running(int((home / "pid").read_text())))
        await user.ask("go on")
        assert user.session.last_turn.stop == "end"
    first, second = (text for _, text in results_in(server.body))
    assert "may be partly done" in first and "nothing was done" in second
    assert not (home / "second").exists()


async def test_an_effort_picked_at_an_approval_acts_from_the_next_step(launch, server):
    server.will(text="", calls=[shell("true")])
    async with launch(tools=["shell"], choice="low") as user:
        await user.enter("Go")
        await user.sees("Run this command?")
        await user.enter("/effort high")
        assert "pending: next step" in user.status
        await approve(user, "y")
        await user.until(lambda: not user.session.busy)
        await user.ask("More")
    assert [effort_in(each.body) for each in server.received] == ["low", "high", "high"]


async def test_undo_takes_back_a_turns_edits_but_not_a_later_change(launch, server, home):
    (home / "a.txt").write_text("old\n")
    calls = [("write_file", {"path": name, "content": "new\n"}) for name in ("a.txt", "b", "c")]
    server.will(text="", calls=calls)
    async with launch(tools=["edit"]) as user:
        await user.enter("Go")
        await user.sees("-old")
        await user.enter("/undo")
        await user.sees("still arriving")
        await approve(user, "a")
        await user.until(lambda: not user.session.busy)
        (home / "c").write_text("mine\n")
        await user.enter("/undo")
        await user.sees("Undid the changes to a.txt, b.")
        assert "c is left as it is: it has changed since." in user.screen
        await user.enter("/undo")
        await user.sees("There is nothing to undo")
        await user.ask("Try again")
    assert "I undid your changes to a.txt, b." in json.dumps(server.body)
    assert (home / "a.txt").read_text() == "old\n" and not (home / "b").exists()
    assert (home / "c").read_text() == "mine\n"


async def test_a_comparison_changes_nothing_and_asks_nothing(launch, server, home):
    (home / ".env").write_text("A=1")
    async with launch(tools=["read,edit,shell"], allow=["edit,shell"], choice="low") as user:
        await user.ask("Go")
        server.will(text="", calls=[shell("touch ran"), ("read_file", {"path": ".env"})])
        await user.enter("/compare low high")
        await user.sees("Esc leaves")
        lane = user.session.comparison.turns[1]
    assert lane.warnings == ["In a comparison, only the tools that change nothing are on."]
    assert [result.status for result in lane.steps[0].record().results] == ["error", "denied"]
    assert tools_in(server.body) == READ and not (home / "ran").exists()


async def test_a_summary_is_made_from_the_calls_and_replaces_them(launch, server, home):
    (home / "a.txt").write_text("seven lemons")
    server.will(text="", calls=[("read_file", {"path": "a.txt"})])
    async with launch(tools=["read"]) as user:
        await user.ask("Read it")
        await user.ask("/compact")
        assert "Result (ok): seven lemons" in json.dumps(server.body)
        assert "tools" not in server.body
        await user.ask("More")
    assert not results_in(server.body) and tools_in(server.body) == READ


async def test_a_limit_that_a_later_step_would_pass_asks_and_enter_does_not_agree(
    launch, configure, server, home
):
    configure("[spending]\nturn_usd = 0.012")
    (home / "a.txt").write_text("word " * 8000)
    server.will(text="", calls=[("read_file", {"path": "a.txt"})])
    async with launch("claude-haiku-4-5", tools=["read"]) as user:
        await user.enter("Read it")
        await user.sees("Go on anyway?")
        await user.press("enter")
        await user.enter("n")
        await user.sees("Stopped. This turn would cost")
    assert len(server.received) == 1


async def test_sources_are_numbered(launch, server):
    server.will(sources=[("https://a.example/1", "First"), ("https://b.example/2", "Second")])
    async with launch("claude-opus-4-6", tools=["search"]) as user:
        await user.ask("News?")
        assert "[1] First" in user.screen and "[2] Second" in user.screen


async def test_a_model_that_can_look_is_not_asked_to_clarify(launch, server):
    async with launch(tools=["read"]) as user:
        await user.ask("Fix it")
        assert len(server.received) == 1
    async with launch(tools=["read"], clarify=True) as user:
        await user.enter("Fix it")
        await user.sees("Before it guesses")

"""/compare in agent mode: each level works in a copy, and only the one that is kept comes out."""

import os

import pytest

from tests.sandbox.test_copies import contents, copies  # noqa: F401
from tests.support.chat import effort_in
from tests.support.rules import results_in
from tests.support.sandbox import put
from tests.support.server import Reply
from tests.support.tools import until
from tests.ui.conftest import launch  # noqa: F401

pytestmark = pytest.mark.usefixtures("bubblewrap")
FIRST = "echo first > a.txt; echo first > earlier.txt; rm gone.txt"
HIGH = (
    "cat a.txt gone.txt; ls earlier.txt; echo high > a.txt; rm old.txt; chmod +x run.sh;"
    "mkdir new; printf '\\0' > new/binary; ln -s a.txt link"
)


@pytest.fixture
def compared(launch, project, server):  # noqa: F811
    """Return what runs a job at medium, and then compares some levels."""
    for name in ("gone.txt", "old.txt", "run.sh"):
        put(project / name, f"{name}\n")
    lines = {"medium": FIRST, "low": "echo low > a.txt; touch low.txt", "high": HIGH, "max": "true"}

    def next_reply(body):
        call = ("run_shell", {"command": lines[effort_in(body)]})
        return Reply(text="Done.") if results_in(body) else Reply(text="", calls=[call])

    async def compared(user, levels="low high", shows="Esc leaves"):
        await user.ask("Fix it")
        await user.enter(f"/compare {levels}")
        await user.sees(shows)

    server.next_reply, compared.lines = next_reply, lines
    compared.app = lambda **flags: launch("claude-opus-4-6", mode="agent", choice="medium", **flags)
    return compared


async def keep(user, number):
    await user.press(number)
    await user.sees("y or n, then Enter")
    await user.enter("y")
    await user.until(lambda: not user.session.busy)


async def test_the_kept_changes_are_that_turns_checkpoint(compared, project, copies):  # noqa: F811
    start = contents(project)
    async with compared.app() as user:
        await compared(user)
        await user.sees("+high")
        assert any("+low" in line and "+high" in line for line in user.lines)
        assert (project / "a.txt").read_text() == "first\n"
        [result] = user.session.comparison.turns[1].steps[0].results.values()
        assert result.text.startswith("one\ngone.txt\nls: cannot access")
        await keep(user, "2")
        names = {str(path.relative_to(project)) for path in contents(project).keys() ^ start}
        assert names == {"old.txt", "new", "new/binary", "link"}
        assert (project / "link").read_text() == "high\n" and (project / "link").is_symlink()
        assert os.access(project / "run.sh", os.X_OK)
        await user.sees("5 files changed")
        diff = await user.session.project.checkpoints.diff()
        assert [patch.name for patch in diff.patches] == ["a.txt", "link", "old.txt", "run.sh"]
        await user.enter("/undo")
        await user.sees("Undid the changes")
        assert contents(project) == start and not os.access(project / "run.sh", os.X_OK)
        await until(lambda: not copies())


async def test_keeping_needs_a_yes_and_spares_the_users_change(compared, project):
    async with compared.app() as user:
        await compared(user)
        put(project / "old.txt", "mine\n")
        before = contents(project)
        await user.press("2", "y", "enter", "enter")
        await user.sees("old.txt is left as it is: it has changed since.")
        await user.press("escape")
        await user.sees("Esc leaves")
        assert contents(project) == before
        await keep(user, "2")
        assert user.session.last_turn.warnings == [
            "old.txt is left as it is: it has changed since."
        ]
        diff = await user.session.project.checkpoints.diff()
        chat = user.session.chat
        await chat.commit(chat.last_turn)
        stored = chat.runtime.store.ask(lambda db: list(db.iterdump()))
    assert "old.txt is left as it is" in str(stored)
    assert (project / "old.txt").read_text() == "mine\n"
    assert (project / "a.txt").read_text() == "high\n"
    assert "old.txt" not in diff.text


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
async def test_leaving_changes_nothing(compared, project, copies, key):  # noqa: F811
    compared.lines["high"] = "echo high > a.txt; sleep 60"
    async with compared.app() as user:
        await compared(user, shows="+low")
        await user.press("2")
        assert "still at work" in user.status
        await user.press(key, key)
        await user.sees("The earlier answer stays")
        await until(lambda: not copies())
        assert user.session.last_turn.sent_effort == "medium"
    assert (project / "a.txt").read_text() == "first\n" and not (project / "low.txt").exists()


async def test_each_lane_is_checked_once_and_all_fit_on_a_small_screen(compared, project):
    async with compared.app(until="grep -q 'first\\|high' a.txt") as user:
        await compared(user, "low high max")
        await user.sees("0 files")
        await user.sees("5 files")
        rows = [next(line for line in user.lines if name in line) for name in ("1:", "2:", "3:")]
        assert ["passed" in row for row in rows] == [False, True, False]
        assert ["failed" in row for row in rows] == [True, False, True]
        assert all("$" in row for row in rows)
        assert [len(turn.steps) for turn in user.session.comparison.turns] == [2, 2, 2]
        await user.press("d")
        assert "Done." in user.screen


async def test_without_a_sandbox_nothing_is_sent(compared, server, monkeypatch):
    server.next_reply = lambda _: Reply()
    monkeypatch.setenv("PATH", "/nowhere")
    async with compared.app() as user:
        await compared(user, shows="Jobs in copies need the sandbox")
        assert not user.session.busy
    assert len(server.received) == 1


async def test_damaged_checkpoints_keep_nothing_and_lose_no_lane(compared, project):
    compared.lines["medium"] = "true"
    async with compared.app() as user:
        await compared(user)
        user.session.project.checkpoints._database.execute("DROP TABLE contents")
        await user.press("1")
        await user.sees("y or n, then Enter")
        await user.enter("y")
        await user.sees("Esc leaves")
        assert "The checkpoints fail" in user.screen
        assert user.session.comparison.kept is None
    assert (project / "a.txt").read_text() == "one\n"


@pytest.mark.parametrize("event", ["PostToolUse", "Stop"])
async def test_hooks_work_on_the_copy(compared, project, configure, event):
    command = f"grep -q zeph-tui-copy || echo hooked >> {project}/a.txt"
    configure(f'[[hooks]]\nevent = "{event}"\ncommand = "{command}"')
    async with compared.app() as user:
        await compared(user)
        assert (project / "a.txt").read_text() == "first\nhooked\n"
        await keep(user, "1")
    assert (project / "a.txt").read_text() == "low\nhooked\n"

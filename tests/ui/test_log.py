"""A job on screen: its log, the files that it changed, its tasks, and going on from a plan."""

import random
import re
import sys

import pytest

from tests.support import snapshots
from tests.support.chat import texts_in
from tests.support.history import MODEL, store_chat
from tests.support.logs import Job, edit, read, shell, tasks
from zeph_tui.base.messages import Thinking
from zeph_tui.chat.chat import record_of
from zeph_tui.chat.step import Step
from zeph_tui.store.records import Reminder, Summary, UserMessage

SEARCH = "search_files", {"pattern": "total"}, {"text": "a.py:1"}
TASKS = "Find the cause", "Round the totals", "Add a test", "Run the suite"


@pytest.fixture
def job(start):
    return Job(start(MODEL, mode="agent"))


def test_reads_and_brief_thinking_share_a_line_that_unfolds(job):
    job.step(read("a.py"), SEARCH, thinking="Where?")
    job.step(read("b.py"), read("a.py"), thinking="Here.")
    job.step(read("c.py"), thinking="This is hard.", seconds=40)
    job.step(("read_file", {"path": "d.py"}, {"text": "No such file.", "status": "error"}))
    job.step(text="Done.")
    assert job.screen.lines[1:6] == [
        "▸ Read 2 files, searched for 1 pattern, thought for 4.0s  a.py, b.py",
        "▸ Thought for 40s  This is hard.",
        "▸ read_file c.py · 2 lines",
        "▸ read_file d.py · error: No such file.",
        "Done.",
    ]
    job.screen.click("Read 2 files")
    job.screen.click("read_file b.py")
    lines = job.screen.lines
    assert lines[2] == "  ▸ Thought for 2.0s  Where?"
    assert lines[6:8] == ["  ▾ read_file b.py · 2 lines", "  │ path: b.py"]


def test_what_the_user_has_unfolded_stays_in_view(job):
    job.step(read("a.py"), read("b.py"))
    job.screen.click("b.py")
    job.step(read("c.py"))
    job.step(text="Done.")
    assert "│ path: b.py" in job.screen.lines


@pytest.mark.parametrize(("gist", "shown"), [("", "+2 −1"), ("+900 −1", "+900 −1")])
def test_an_edit_shows_its_counts_and_unfolds_to_its_diff(job, gist, shown):
    job.step(edit("cart.py", gist=gist))
    assert job.screen.lines[1] == f"▸ edit_file cart.py · {shown}"
    job.screen.click("edit_file")
    colours = {row.line.plain: row.line.segments[-1].style for row in job.screen.draw()[2:8]}
    assert len({colours[line] for line in ("│  def total():", "│ --- old", "│ +    new")}) == 3


def test_a_command_shows_its_time_and_last_lines_and_then_how_it_ended(job):
    job.step(shell("make", gist="38 passed"), shell("make", gist="Timed out", status="error"))
    step = job.step(("run_shell", {"command": "pytest"}, None))
    step.note_progress(step.calls[0].id, "[b]one\x1b[2J\n" + "two" * 50)
    assert job.screen.lines[3] == "▸ run_shell pytest …"
    step.running_since[step.calls[0].id] -= 3600
    lines = job.screen.lines
    assert lines[1:3] == ["▸ run_shell make · 38 passed", "▸ run_shell make · ✗ Timed out"]
    assert lines[3].startswith("▸ run_shell pytest · running 60m")
    assert lines[4:6] == ["│ [b]one␛[2J", f"│ {'two' * 25}…"]
    assert lines[6].startswith("medium · step 2 · ") and lines[6].endswith(" · $0.020")


def test_what_comes_between_steps_is_drawn_in_its_place(job):
    job.turn.warn("Early.")
    job.step(shell("one"))
    job.turn.interject(UserMessage("Not [that] folder"))
    job.selection = job.selection.stepped()
    job.turn.drop(job.step(text="Half a sen", stop="error"))
    job.step(shell("two"))
    job.turn.warn("Late.")
    job.turn.interject(Reminder("You repeat yourself."))
    job.turn.interject(Summary("So far\n\nso good.", "The message"))
    job.step(text="Done.")
    job.end()
    assert job.screen.lines[:9] == [
        f"{MODEL} · medium",
        "▸ run_shell one · 2 lines",
        "› Not [that] folder",
        "• Effort from here: high",
        "▸ run_shell two · 2 lines",
        "! Late.",
        "▸ Told the model  You repeat yourself.",
        "▸ Compacted the chat  So far so good.",
        "Done.",
    ]
    assert job.screen.lines[9].startswith("medium, high · ▸ 3 steps")
    assert job.screen.lines[-1] == "! Early."
    job.screen.click("Compacted")
    assert "│ so good." in job.screen.lines


def test_a_warning_does_not_end_the_thinking_that_it_comes_in(job):
    job.step(shell("true"))
    job.turn.add_step(step := Step(job.selection))
    step.apply(Thinking("Still"))
    job.turn.warn("Mind.")
    step.apply(Thinking(" at it"))
    assert job.screen.lines[2].startswith("▾ Thinking…")
    assert job.screen.lines[3:5] == ["│ Still at it", "! Mind."]


async def test_a_reply_that_breaks_off_leaves_the_screen(launch, server):
    broken = server.will(text="Half of it and more", pause_after="Half", drop_after="and")
    async with launch(mode="agent") as user:
        await user.enter("Go")
        await user.sees("Half")
        broken.resume.set()
        await user.sees("The answer.")
        assert "Half" not in user.screen


def test_code_blocks_are_numbered_through_the_steps(job):
    for _ in range(3):
        job.step(shell("true"), text="```c\na\n```\n\n```c\nb\n```")
    labels = [line for line in job.screen.lines if line.endswith(" c")]
    assert re.findall(r"\d", "".join(labels)) == [*"123456"]


@pytest.mark.parametrize("seed", range(8))
def test_a_saved_job_is_drawn_as_it_was_live(job, seed):
    pick = random.Random(seed).choice
    if is_unfolded := seed % 4 == 0:
        job.screen.reply.set_unfolded(True)
    for n in range(30):
        calls = pick([[read(f"{n}.py")], [read("a"), SEARCH], [edit("a")], [shell("make")]])
        words = {"thinking": pick(["", "Hm."]), "text": pick(["", "", "So."])}
        job.step(*calls, **words, seconds=pick([1, 1, 30]))
        match pick(range(12)):
            case 0:
                job.turn.interject(pick([UserMessage("No"), Reminder("Again"), Summary("a", "b")]))
            case 1:
                job.turn.drop(job.step(**words, stop="error"))
            case 2:
                job.selection = job.selection.stepped(pick([-1, 1]))
            case 3:
                job.turn.warn(f"Warning {n}")
    job.step(text="Done.")
    job.end()
    saved = job.saved()
    saved.reply.set_unfolded(is_unfolded)
    assert [row.line for row in saved.draw()] == [row.line for row in job.screen.draw()]


@pytest.mark.parametrize("is_unfolded", [False, True])
@pytest.mark.parametrize("call", [read, edit])
def test_a_late_step_runs_no_more_of_the_screens_code_than_an_early_one(start, call, is_unfolded):
    job, lines_run = Job(start(MODEL, mode="agent"), height=20), []
    job.screen.reply.set_unfolded(is_unfolded)

    def trace(frame, *_):
        lines_run[-1] += 1
        return trace if "transcript" in frame.f_code.co_filename else None

    for n in range(200):
        lines_run.append(0)
        before = sys.gettrace()
        sys.settrace(trace if n in (20, 199) else before)
        job.step(call(f"{n}.py"), thinking="Hm.", text="So." * (call is edit))
        sys.settrace(before)
    assert 0 < lines_run[199] < 1.5 * lines_run[20]


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
async def test_the_screen_of_a_job(launch, job, size):
    job.step(tasks(*TASKS, done=0), read("shop/cart.py"), read("shop/tax.py"), SEARCH)
    job.step(shell("pytest -q", status="error", gist="1 failed, 37 passed"), thinking="Run them.")
    job.turn.interject(UserMessage("Leave tax.py alone"))
    job.selection = job.selection.stepped()
    job.step(tasks(*TASKS, done=1), edit("shop/cart.py"), text="The sum is never rounded.")
    job.turn.interject(Summary("The totals in cart.py were not rounded.", ""))
    job.step(shell("pytest -q", gist="38 passed"), tasks(*TASKS, done=2))
    job.end("cancelled")
    store_chat(record_of(job.turn), id="job")
    async with launch("", size=size, resume="job", mode="agent") as user:
        await user.sees("● Add a test")
        snapshots.check(user.app, "job-dark-{}x{}".format(*size))


async def test_a_turn_closes_with_the_files_that_it_changed(launch, server, home, monkeypatch):
    (home / "project/.git").mkdir(parents=True)
    monkeypatch.chdir(home / "project")
    (home / "project/old.txt").write_text("one\ntwo\n")
    command = r"rm old.txt; printf '\0' > logo.bin; mkdir empty"
    write = "write_file", {"path": "new.txt", "content": "fresh\n"}
    server.will(text="", calls=[write, ("run_shell", {"command": command})])
    expected = [
        "3 files changed  +1 −2",
        "▸ new.txt (new file)  +1 −0",
        "▸ old.txt (deleted file)  +0 −2",
        "logo.bin (binary or very long)",
    ]
    async with launch(tools=["edit,shell"], allow=["edit,shell"], size=(80, 50)) as user:
        await user.ask("Go")
        await user.sees(expected[0])
        server.will(text="", calls=[("run_shell", {"command": "true"})])
        await user.ask("Change nothing")
        await user.enter("/undo")
        await user.sees("Undid")
        user.session.store.close()
    async with launch(continues=True, size=(80, 50)) as user:
        await user.sees(expected[0])
        top = user.place_of(expected[0])[1]
        assert [line.strip() for line in user.lines[top : top + 4]] == expected
        assert user.screen.count("changed") == 1
        await user.pilot.click(offset=user.place_of(expected[1]))
        await user.sees("│ +fresh")


async def test_the_tasks_show_until_all_are_done(launch, server):
    server.will(text="", calls=[tasks(*TASKS, done=1)[:2]])
    server.will(text="", calls=[("update_tasks", {"tasks": 3})])
    async with launch(mode="plan") as user:
        await user.ask("Go")
        await user.sees("Tasks · 1 of 4 done")
        await user.ask("And?")
        user.session.store.close()
    async with launch(continues=True) as user:
        await user.sees("● Round the totals")
        assert "○ Add a test" in user.screen and "Run the suite" not in user.screen
        server.will(text="", calls=[tasks(*TASKS, done=4)[:2]])
        await user.ask("Finish")
        assert "Tasks ·" not in user.screen
        await user.ask("/retry")  # A branch without that call.
        await user.sees("Tasks · 1 of 4 done")


async def test_one_key_carries_out_a_plan_and_does_nothing_else(launch, server):
    hint = "Ctrl+X carries out this plan"
    async with launch() as user:
        await user.ask("Hello")
        await user.enter("/plan")
        await user.press("ctrl+x")
        assert hint not in user.screen
        await user.ask("Plan it")
        await user.sees(hint)
        assert "bytes" not in user.screen, "the note on the mode is no file of the user's"
        await user.press("b", "ctrl+x")  # With a draft, it cuts the line.
        assert (user.draft, len(user.session.turns), user.session.tools.mode) == (
            "",
            2,
            "plan",
        )  # It cut the line.
        await user.press("backspace", "alt+a")
        assert hint not in user.screen
        await user.enter("/plan")
        await user.press("ctrl+x", "ctrl+x")
        await user.until(lambda: len(server.received) == 3 and not user.session.busy)
        assert "· agent" in user.status and hint not in user.screen
        assert len(user.session.turns) == 3
    assert "Carry out the plan." in texts_in(server.body)[-1]

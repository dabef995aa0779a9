"""A job goes on through a full window, a broken stream and a kill, but not in circles."""

import asyncio
import json
import subprocess
from itertools import pairwise

import pytest

from tests.support.chat import ask, begin, ended, heard, submission
from tests.support.jobs import WINDOW, has, history_of, in_a_window, reads, steps_at
from tests.support.rules import results_in, tools_in
from tests.support.server import Reply, failure
from tests.support.terminal import command
from tests.support.tools import until
from tests.support.wanderer import on_the_wire
from zeph_tui.chat.chat import record_of
from zeph_tui.chat.events import CallEnded, StepDropped
from zeph_tui.store.export import document as shapes
from zeph_tui.store.export import exported
from zeph_tui.store.records import Interjection, Summary

MODEL = "claude-opus-4-6"
LIST = ("list_files", {})


@pytest.fixture(autouse=True)
def project(home, server, monkeypatch, quick_retries):
    (folder := home / "project").mkdir()
    monkeypatch.chdir(folder)
    server.summary = Reply(text="All is well so far.")
    abilities = {"capabilities": ["completion", "thinking", "tools"]}
    server.models["ollama"]["gpt-oss:20b"] = server.models["ollama"]["gpt-oss:20b"] | abilities
    return folder


@pytest.fixture
def small(configure, start, server):
    """Open a job in a small window, past which the server refuses."""

    def small(mode="agent", **flags):
        configure(anthropic=in_a_window(MODEL))
        server.window = WINDOW * 4
        return start(MODEL, mode=mode, **flags)

    return small


def summaries_of(turn):
    return [entry for entry in turn.entries if isinstance(entry, Summary)]


async def test_300_steps_pass_through_a_small_window(on_wire, server, project, run_bare):
    (project / "AGENTS.md").write_text("Use tabs, always.")
    session = on_wire(in_a_window(on_wire.model), mode="agent", choice="low")
    server.window = WINDOW * 4
    reads(server, project, 100, size=1000)
    mark = ("run_shell", {"command": "echo once >> ran"})
    server.will(text="Marking it now, and more.", calls=[mark], drop_after="now")
    server.will(calls=[("write_file", {"path": "new.txt", "content": "New."})])
    reads(server, project, 100, size=1000, first=100)

    def interfere(event):
        if isinstance(event, CallEnded) and len(session.running.steps) == 40:
            session.send(submission("Leave docs/ alone,\nplease."))
        if isinstance(event, CallEnded) and len(session.running.steps) == 60:
            session.select(session.selection.pick("high"))

    session.events.subscribe(interfere)
    turn = await ask(session, "Tidy up «everything».")
    session.runtime.close()
    assert (turn.stop, len(turn.steps), server.refusals) == ("end", 202, [])
    assert not (project / "ran").exists() and len(summaries_of(turn)) < 15
    steps = steps_at(server)
    assert [has(seen, "Leave docs/ alone,\nplease.") for seen in steps].index(True) == 40
    assert [on_the_wire(s.path, s.body)[1] for s in steps] == ["low"] * 60 + ["high"] * 143
    assert [step.effort.sent for step in turn.steps] == ["low"] * 60 + ["high"] * 142
    restarts = [
        history_of(after)
        for before, after in pairwise(steps)
        if history_of(after)[: len(history_of(before))] != history_of(before)
    ]
    assert len(restarts) == len(summaries_of(turn)) and max(map(len, restarts)) <= 2

    # The same chat goes on in a real process, which is killed, and then in one more.
    line = f"-p -c --mode agent --provider {on_wire.provider} -m {on_wire.model}"
    reads(server, project, 50, size=1000, first=200)
    held = server.will(pause_after="think")
    child = await asyncio.create_subprocess_exec(
        *command(), *line.split(), "More.", stdin=subprocess.DEVNULL
    )
    try:
        await until(lambda: held.sent or child.returncode is not None, 120)
    finally:
        child.kill()
        await child.wait()
    reads(server, project, 50, size=1000, first=250)
    result = await asyncio.to_thread(
        subprocess.run, [*command(), *line.split(), "Go on."], capture_output=True, input=b""
    )
    assert (result.returncode, server.refusals, len(server.script)) == (0, [], 0), result.stderr
    for words in ("Tidy up «everything».", "Leave docs/ alone,\nplease.", "More.", "Use tabs"):
        assert has(server.received[-1], words)


async def test_an_overflow_compacts_where_the_window_is_not_known(start, server, project):
    session = start("mystery", provider="box", mode="agent")
    server.window = WINDOW * 4
    reads(server, project, 60)
    turn = await ask(session)
    assert (turn.stop, len(turn.steps)) == ("end", 61)
    assert len(server.refusals) == 1 < len(summaries_of(turn)), "it learns the window"


async def test_a_reply_that_fills_the_window_is_asked_for_again(small, server, project):
    session = small()
    reads(server, project, 2)
    server.will(text="Cut sh", stop="model_context_window_exceeded")
    turn = await ask(session)
    assert (turn.stop, turn.text, len(summaries_of(turn))) == ("end", "The answer.", 1)


async def test_the_last_results_are_passed_on_unsummarized(small, server, project):
    reads(server, project, 30)
    await ask(small())
    for n, seen in enumerate(steps_at(server)[1:]):
        assert has(seen, f"Fact {n}.")


async def test_huge_results_are_cut_to_the_window(small, server, project):
    for name in "abc":
        (project / name).write_text("A line of a long file.\n" * 9000)
    for line in (1, 500, 1000):
        server.will(calls=[("read_file", {"path": name, "start_line": line}) for name in "abc"])
    turn = await ask(small())
    assert (turn.stop, server.refusals) == ("end", [])
    assert all("A line" in result.text for step in turn.steps for result in step.results.values())


async def test_the_plan_and_the_files_of_a_prompt_stay(small, server, project):
    session = small("plan")
    reads(server, project, 20)
    server.will(text="1. Move the parser.\n2. Test it.")
    await ask(session, "Plan it.")
    assert "Plan mode is on" in summaries_of(session.last_turn)[-1].message
    session.tools.mode = "agent"
    reads(server, project, 30)
    turn = await ask(session, "Do it.")
    message = summaries_of(turn)[-1].message
    places = [message.index(text) for text in ("Plan it.", "1. Move the parser.\n2.", "Do it.")]
    assert places == sorted(places) and "Plan mode is on" not in message


async def test_a_prompt_after_a_full_chat_follows_the_summary(small, server, project):
    session = small()
    for n in range(9):
        server.will(text=f"Answer {n}. " + "Words and words. " * 400)
        await ask(session, f"Question {n}?")
        assert json.dumps(server.body).count(f"Question {n}?") == 1
    assert any(map(summaries_of, session.turns)) and not server.refusals
    assert all(has(server.received[-1], f"Question {n}?") for n in range(9))


async def test_words_that_cannot_all_stay_are_named(small, server):
    session = small()
    for n in range(12):
        await ask(session, f"Essay {n}. " + "Words and words. " * 400)
    assert not server.refusals and has(server.received[-1], "Essay 10.")
    assert any("only a summary of the first" in w for t in session.turns for w in t.warnings)


async def test_a_window_too_small_for_any_summary_ends_the_job(start, server, project):
    session = start("mystery", provider="box", mode="agent")
    reads(server, project, 1)
    for _ in range(20):
        server.will(failure(400, "the request exceeds the available context size"))
    turn = await ask(session)
    assert turn.stop == "error" and "larger window" in turn.problem
    assert server.script, "it gave up"


async def test_a_summary_that_fails_loses_nothing(small, server, project):
    session = small()
    server.summary = failure(400, "No.")
    reads(server, project, 30)
    assert (await ask(session)).stop == "error"
    server.summary = Reply(text="Fine.")
    assert (await ask(session, "Go on.")).stop == "end" and not server.refusals


async def test_a_chat_with_tools_is_not_compacted_unasked(small, server, project):
    reads(server, project, 30)
    turn = await ask(small("chat", tools=["read"]))
    assert turn.overflowed and steps_at(server) == server.received


async def test_a_secret_stays_masked_after_a_summary(configure, start, server, project):
    configure(anthropic=f"mask_secrets = true\n{in_a_window(MODEL)}")
    (project / "notes").write_text("password = 'Xk29fjLq0aZp71'\n")
    server.will(calls=[("read_file", {"path": "notes"})])
    server.summary = Reply(text="It is [SECRET_1] they use.")
    reads(server, project, 30)
    assert summaries_of(await ask(start(MODEL, mode="agent")))
    assert not any(has(seen, "Xk29fjLq0aZp71") for seen in server.received)


async def test_an_export_keeps_what_was_said_between_steps(small, server, project, run_bare):
    session = small()
    reads(server, project, 25)
    begin(session)
    session.send(submission("Mind the gap."))
    turn = await ended(session)
    session.runtime.close()
    markdown = exported(session.chat.snapshot(), "markdown", ())
    assert "## You\n\nMind the gap." in markdown and "Compacted" in markdown
    (item,) = json.loads(exported(session.chat.snapshot(), "json", ()))["turns"]
    back = shapes.Turn.model_validate(item).record().entries
    told = [(n, e) for n, e in enumerate(record_of(turn).entries) if isinstance(e, Interjection)]
    assert len(told) > 1 and all(back[n] == entry for n, entry in told)


async def test_a_reply_that_breaks_off_is_asked_for_again(on_wire, server, project):
    session = on_wire(mode="agent")
    events = heard(session)
    write = ("write_file", {"path": "a", "content": "x"})
    server.will(text="First try.", calls=[write], drop_after="try")
    server.will(text="Second.", calls=[LIST])
    turn = await ask(session)
    assert (turn.stop, turn.text) == ("end", "Second.\n\nThe answer.")
    assert server.received[0].content == server.received[1].content
    assert StepDropped(turn.id) in events and not (project / "a").exists()


async def test_a_reply_that_always_breaks_off_is_given_up(start, server):
    for _ in range(9):
        server.will(text="Half a thought.", drop_after="Half")
    turn = await ask(start(MODEL, mode="agent"))
    assert (turn.stop, turn.text, len(server.received)) == ("error", "Half", 5)
    assert "Tried 5 times" in turn.problem and turn.cost.usd > 4 * turn.steps[0].cost.usd


@pytest.mark.parametrize("length", [1, 3])
def test_a_model_that_repeats_itself_is_warned_once_and_stopped(run, server, length):
    for n in range(60):
        server.will(calls=[("read_file", {"path": f"missing{n % length}"})])
    result = run(f"-p -m {MODEL} --mode agent Go")
    assert (result.status, len(server.received)) == (3, 8 * length)
    assert "repeating itself" in result.err and not server.refusals
    assert json.dumps(server.body).count("same calls several times") == 1


def test_the_same_call_with_new_results_is_no_repetition(run, server):
    for n in range(12):
        server.will(calls=[("write_file", {"path": f"file{n}", "content": "x"})])
        server.will(calls=[LIST])
    assert run(f"-p -m {MODEL} --mode agent Go").status == 0
    assert not has(server.received[-1], "same calls")


async def test_the_wait_for_a_tool_is_not_the_models(start, server):
    server.will(text="", calls=[("run_shell", {"command": "sleep 0.1"})])
    turn = await ask(start(MODEL, mode="agent", allow=["shell"]))
    first, second = turn.steps
    assert turn.first_word_seconds == first.total_seconds + second.first_word_seconds


ASK = ("ask_user", {"questions": [{"question": "Which parser?", "options": ["Old", "New"]}]})


def test_a_script_is_asked_only_with_clarify(run, server):
    assert run(f"-p -m {MODEL} --mode agent", "fix it").status == 0
    assert "ask_user" not in tools_in(server.body)
    server.will(text="", calls=[LIST])
    server.will(text="", calls=[ASK])
    asked = run(f"-p -m {MODEL} --mode agent --clarify", "fix it")
    assert (asked.status, asked.out) == (4, "1. Which parser? (Old / New)\n")
    assert steps_at(server) == server.received and len(server.received) == 3
    assert run("-p -c --mode agent --clarify", "The new one").status == 0
    assert has(server.received[-1], "The new one") and not server.refusals


@pytest.mark.parametrize("questions", [[], [{"question": " "}], [{"options": ["a"]}], "Which?"])
def test_questions_that_cannot_be_shown_are_refused(run, server, questions):
    server.will(calls=[("ask_user", {"questions": questions})])
    assert run(f"-p -m {MODEL} --mode agent --clarify Go").status == 0
    assert results_in(server.body)[0][1].startswith("Not ")

"""Jobs that strain a small window, and what the user does at an awkward moment."""

import asyncio
import base64
import json
import re
import subprocess

import pytest

from tests.chat.test_long_jobs import ASK, LIST, MODEL, project, small, summaries_of  # noqa: F401
from tests.released.record import PNG
from tests.support import server as servers
from tests.support.chat import ask, begin, ended, submission
from tests.support.jobs import WINDOW, has, history_of, in_a_window, reads, steps_at
from tests.support.server import Reply, passing_failure
from tests.support.terminal import command
from tests.support.tools import until
from tests.support.wanderer import on_the_wire
from zeph_tui.base.messages import PLAIN_TEXT, Attachment
from zeph_tui.base.questions import Answers, Decision
from zeph_tui.chat.turn import REPEATS_ITSELF
from zeph_tui.project.attachments import AttachmentError, Prompt

# ruff: noqa: F811
IMAGE = Attachment("shot.png", "image/png", base64.b64decode(PNG))
FULL = "model_context_window_exceeded"
LOOP = "I will now look at the file again, to be sure.\n" * 600


def efforts(received):
    return [on_the_wire(seen.path, seen.body)[1] for seen in received]


def varied(count, word="word"):
    return "".join(f"{word} {n}\n" for n in range(count))


@pytest.mark.parametrize(
    "words",
    ["这是一行很长的中文文字用来占据窗口", "Строка длинного файла", "🙂" * 20],
    ids=["zh", "ru", "emoji"],
)
async def test_text_that_is_not_ascii_fits_the_window(small, server, project, words):
    (project / "long").write_text(varied(9000, words * 3))
    server.summary = Reply(text=varied(60, words))
    for line in range(1, 8000, 1000):
        server.will(calls=[("read_file", {"path": "long", "start_line": line})])
    turn = await ask(small())
    assert (turn.stop, server.refusals) == ("end", [])
    assert len(summaries_of(turn)) <= 4


@pytest.mark.parametrize("bytes_a_token", [2, 4])
async def test_a_server_that_counts_honestly(small, server, project, monkeypatch, bytes_a_token):
    check, stream = servers.ROUTES["/v1/messages"]

    def counting(body, reply):
        count = b'"input_tokens": %d' % (len(json.dumps(body)) // bytes_a_token)
        return [re.sub(rb'"input_tokens": 5', count, chunk) for chunk in stream(body, reply)]

    monkeypatch.setitem(servers.ROUTES, "/v1/messages", (check, counting))
    session = small()
    server.window = WINDOW * bytes_a_token
    reads(server, project, 40)
    turn = await ask(session)
    assert turn.stop == "end" and turn.steps[0].usage.input > 1000
    assert server.refusals == [] and len(summaries_of(turn)) <= 10


@pytest.mark.parametrize("count", [20, 60])
async def test_many_calls_at_once(small, server, project, count):
    for step in "abc":
        for n in range(count):
            (project / f"{step}{n}").write_text(f"Fact {step}{n}.\n{varied(2000)}")
        server.will(calls=[("read_file", {"path": f"{step}{n}"}) for n in range(count)])
    assert ((await ask(small())).stop, server.refusals) == ("end", [])
    assert has(server.received[-1], f"Fact c{count - 1}.")


@pytest.mark.parametrize("text", ["", varied(5500)], ids=["file", "text"])
async def test_a_huge_reply_leaves_room_for_the_next(small, server, project, text):
    content = "small" if text else varied(5500)
    server.will(text=text, calls=[("write_file", {"path": "big", "content": content})])
    assert ((await ask(small())).stop, server.refusals) == ("end", [])
    assert (project / "big").read_text() == content


@pytest.mark.parametrize("before", [0, 2])
async def test_a_call_that_fills_the_window_is_asked_for_in_parts(small, server, project, before):
    reads(server, project, before)
    server.will(calls=[("write_file", f'{{"path": "big", "content": "{"x " * 25_000}')], stop=FULL)
    reads(server, project, 6)
    turn = await ask(small())
    assert turn.stop == "end" and has(steps_at(server)[before + 1], "in several smaller")
    assert len(summaries_of(turn)) <= 1, "the window is no smaller for it"


async def test_calls_that_always_fill_the_window_end_the_job(small, server):
    for _ in range(9):
        server.will(calls=[("write_file", '{"path": "big", "content": "x')], stop=FULL)
    assert (await ask(small())).overflowed and len(server.received) == 2


@pytest.mark.parametrize("part", ["text", "thinking"])
async def test_a_reply_that_goes_round_is_cut_and_warned_and_then_stopped(start, server, part):
    session = start(MODEL, mode="agent")
    server.will(**{part: LOOP})
    turn = await ask(session)
    assert (turn.stop, turn.text) == ("end", "The answer.") and turn.requests[0].cost.is_estimate
    assert has(server.received[1], "same text") and not has(server.received[1], "look at the file")
    for _ in range(3):
        server.will(**{part: LOOP})
    turn = await ask(session)
    assert (turn.detail, len(server.script)) == (REPEATS_ITSELF, 1)
    assert len(turn.text + turn.thinking) < len(LOOP) / 2


async def test_a_summary_that_goes_round_is_cut(small, server, project):
    server.summary = Reply(text=LOOP)
    reads(server, project, 18)
    turn = await ask(small())
    assert turn.stop == "end" and len(summaries_of(turn)[0].text) < len(LOOP) / 2


@pytest.mark.parametrize(("mode", "text"), [("chat", LOOP), ("agent", varied(3000))], ids=[1, 2])
async def test_other_long_replies_are_whole(start, server, mode, text):
    server.summary = None
    server.will(text=text)
    assert (await ask(start(MODEL, mode=mode))).text == text


async def test_answers_and_reasons_stay_word_for_word(small, server, project):
    session = small()
    session.user.is_present = True
    server.will(calls=[ASK])
    server.will(calls=[("write_file", {"path": ".envrc", "content": "x"})])
    reads(server, project, 30)
    begin(session)
    for answer in (Answers((), "The old, never v2."), Decision("no", "Leave direnv alone.")):
        await until(lambda: session.user.current)
        session.user.answer(session.user.current, answer)
    message = summaries_of(await ended(session))[-1].message
    assert "The old, never v2." in message and "Leave direnv alone." in message


@pytest.mark.parametrize("breaks_off", [False, True])
async def test_what_is_said_and_picked_in_a_countdown_is_in_the_retry(start, server, breaks_off):
    session = start(MODEL, mode="agent", choice="low")
    server.will(calls=[LIST])
    busy = passing_failure(429, headers={"retry-after": "0.01"})
    server.will(Reply(text="Half of it.", drop_after="Half") if breaks_off else busy)

    def interfere(_):
        if session.running and session.running.retry and session.selection.sent == "low":
            session.select(session.selection.pick("high"))
            session.send(submission("Not that folder."))

    session.events.subscribe(interfere)
    turn = await ask(session)
    assert efforts(server.received) == ["low", "low", "high"] and not server.refusals
    assert has(server.received[-1], "Not that folder.")
    assert [step.effort.sent for step in turn.steps] == ["low", "high"]


async def compacting(session, server, project):
    server.summary = held = Reply(text="All is well.", pause_after="All")
    reads(server, project, 18)
    begin(session, "Tidy up.")
    await until(lambda: held.sent)
    return held


async def test_steering_during_a_compaction(small, server, project):
    session = small(choice="low")
    held = await compacting(session, server, project)
    before = len(steps_at(server))
    session.send(submission(Prompt("See this.", (Attachment("a", PLAIN_TEXT, b"A file."), IMAGE))))
    session.select(session.selection.pick("high"))
    held.resume.set()
    assert ((await ended(session)).stop, server.refusals) == ("end", [])
    after = steps_at(server)[before]
    assert efforts([after]) == ["high"] and has(after, "See this.") and has(after, "A file.")
    assert has(after, PNG)


@pytest.mark.parametrize("then", ["prompt", "compact", "model"])
async def test_a_job_goes_on_after_a_stop_during_a_compaction(small, server, project, then):
    session = small()
    held = await compacting(session, server, project)
    session.stop()
    held.resume.set()
    assert session.last_turn.stop == "cancelled" and not summaries_of(session.last_turn)
    if then == "compact":
        session.compact()
        assert (await ended(session)).is_summary
    elif then == "model":
        await ask(session, "Go on.")
        session.select(session.setup.selection_for(model="gpt-5.5"))
    assert ((await ask(session, "More.")).stop, server.refusals) == ("end", [])
    assert has(server.received[-1], "All is well.")


async def test_another_try_has_what_the_user_said_in_the_last(start, server):
    session = start(MODEL, mode="agent")
    held = server.will(text="Looking now.", calls=[LIST], pause_after="Looking")
    begin(session, "Tidy up.")
    await until(lambda: held.sent)
    session.send(submission("Not that folder."))
    held.resume.set()
    await ended(session)
    for _ in range(2):
        session.send_again()
        await ended(session)
        assert json.dumps(server.body).count("Not that folder.") == 1


async def test_a_message_that_no_summary_makes_room_for_is_refused(small, server):
    session = small()
    held = server.will(text="Looking now.", calls=[LIST], pause_after="Looking")
    begin(session, "Tidy up.")
    await until(lambda: held.sent)
    log = Attachment("log", PLAIN_TEXT, varied(9000).encode())
    with pytest.raises(AttachmentError, match="Send a part"):
        session.send(submission(Prompt("See this.", (log,))))
    held.resume.set()
    assert ((await ended(session)).stop, server.refusals) == ("end", [])


async def test_a_job_goes_on_after_a_kill_during_a_compaction(configure, server, project, run_bare):
    configure(anthropic=in_a_window(MODEL))
    server.window, line = WINDOW * 4, f"-p -m {MODEL} --mode agent"
    server.summary = held = Reply(text="All is well.", pause_after="All")
    reads(server, project, 18)
    child = await asyncio.create_subprocess_exec(
        *command(), *line.split(), "Tidy up.", stdin=subprocess.DEVNULL
    )
    try:
        await until(lambda: held.sent, 120)
    finally:
        child.kill()
        await child.wait()
    held.resume.set()
    done = await asyncio.to_thread(
        subprocess.run, [*command(), *line.split(), "-c", "Go on."], input=b""
    )
    assert (done.returncode, server.refusals) == (0, []) and has(server.received[-1], "Tidy up.")


def test_an_imported_job_keeps_its_summary(configure, server, project, run_bare, monkeypatch):
    configure(anthropic=in_a_window(MODEL))
    reads(server, project, 18)
    run_bare(f"-p -m {MODEL} --mode agent Tidy")
    before, saved = history_of(server.received[-1]), run_bare("export --format json").out
    monkeypatch.setenv("XDG_DATA_HOME", str(project.parent / "elsewhere"))
    assert run_bare("import", stdin=saved.encode()).status == 0
    assert (run_bare("-p -c --mode agent More").status, server.refusals) == (0, [])
    assert history_of(server.received[-1])[0] == before[0] and has(server.received[-1], "All is")


@pytest.mark.parametrize("then", ["undo", "retry", "edit"])
async def test_files_go_back_after_a_compaction(small, server, project, then):
    session = small()
    server.will(calls=[("write_file", {"path": "made", "content": "x"})])
    reads(server, project, 18)
    turn = await ask(session, "Tidy up.")
    assert summaries_of(turn)
    if then == "undo":
        await session.undo()
    if then == "retry":
        session.send_again()
    else:
        session.send(submission("Other.")._replace(beside=turn if then == "edit" else None))
    assert (await ended(session)).stop == "end" and not (project / "made").exists()
    assert has(server.received[-1], "All is well") == (then == "undo") and not server.refusals


@pytest.mark.parametrize("stops", [False, True])
@pytest.mark.parametrize(
    ("asking", "answer"),
    [(ASK, Answers(("Old",))), (("write_file", {"path": ".envrc", "content": ""}), Decision("no"))],
)
async def test_steering_while_a_question_waits(start, server, asking, answer, stops):
    session = start(MODEL, mode="agent", choice="low")
    session.user.is_present = True
    server.will(calls=[asking, LIST])
    begin(session)
    await until(lambda: session.user.current)
    session.send(submission("Not that folder."))
    session.select(session.selection.pick("high"))
    if stops:
        session.stop(hold_queue=True)
        await until(lambda: not session.user.current)
        session.send(submission("Go on."))
    else:
        session.user.answer(session.user.current, answer)
    await ended(session)
    assert has(server.received[-1], "Not that folder.") and not server.refusals
    assert efforts(server.received)[:2] == ["low", "high"]


async def test_a_job_goes_on_after_a_stop_in_a_countdown(start, server):
    session = start(MODEL, mode="agent")
    server.will(calls=[LIST])
    server.will(passing_failure(429, headers={"retry-after": "30"}))
    turn = begin(session)
    await until(lambda: turn.retry)
    session.stop()
    assert (turn.stop, (await ask(session)).stop, server.refusals) == ("cancelled", "end", [])


@pytest.mark.parametrize("first", [{"text": LOOP}, {"text": "Cut sh", "stop": FULL}], ids=[1, 2])
def test_a_script_gets_nothing_of_a_reply_that_is_asked_for_again(run, server, project, first):
    reads(server, project, 1)
    server.will(**first)
    assert run(f"-p -m {MODEL} --mode agent Go")[:2] == (0, "The answer.\n")

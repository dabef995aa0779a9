"""What listeners hear, and that they cannot break a chat."""

import asyncio
from dataclasses import FrozenInstanceError, fields
from itertools import groupby

import pytest

from tests.support.chat import ask, begin, ended, heard, submission
from tests.support.server import passing_failure
from tests.support.tools import until
from zeph_tui.base.errors import BusyError
from zeph_tui.chat import events
from zeph_tui.chat.comparison import Lane
from zeph_tui.cli.printer import Printer

KEY = "sk-a-key-in-the-text"
READ = ("read_file", {"path": "a.txt"})


def kinds(heard_events):
    named = (type(event).__name__ for event in heard_events)
    at_any_time = ("Waiting", "CallProgressed", "ProviderChanged")
    return [name for name, _ in groupby(name for name in named if name not in at_any_time)]


def words(heard_events, kind, turn):
    return "".join(e.text for e in heard_events if isinstance(e, kind) and e.turn == turn.id)


async def test_events_alone_tell_the_whole_turn(on_wire, server, home):
    (home / "a.txt").write_text("seven")
    session = on_wire(tools=["read"])
    server.will(text="Looking.", calls=[READ])
    server.will(text="It says seven.")
    log = heard(session)
    turn = await ask(session)
    step = ["StepStarted", "ThinkingAdded", "TextAdded"]
    assert kinds(log) == [
        "TurnStarted",
        *(*step, "CallMade", "StepEnded", "CallEnded"),
        *(*step, "StepEnded"),
        "TurnEnded",
        "QueueChanged",
    ]
    assert words(log, events.TextAdded, turn) == "Looking.It says seven."
    ends = [event.step for event in log if isinstance(event, events.StepEnded)]
    assert [(end.text, end.effort) for end in ends] == [(s.text, s.effort) for s in turn.steps]
    (result,) = [event.result for event in log if isinstance(event, events.CallEnded)]
    assert "seven" in result.text and ends[0].results == ()  # The later result did not change it.
    for event in (event for event in log if fields(event)):
        with pytest.raises(FrozenInstanceError):
            setattr(event, fields(event)[0].name, None)


async def test_a_stop_closes_what_had_started_and_nothing_follows(start, server):
    session = start("gpt-5.5")
    reply, log = server.will(text="One two", pause_after="One"), heard(session)
    session.events.subscribe(lambda event: isinstance(event, events.TextAdded) and session.stop())
    after = heard(session)
    turn = await ask(session)
    reply.resume.set()
    turn.warn("Too late.")
    assert kinds(log)[-4:] == ["TextAdded", "StepEnded", "TurnEnded", "QueueChanged"]
    assert log == after and log[-2] == events.TurnEnded(turn.id, "cancelled", "Stopped.")


async def test_a_retry_is_announced_once(start, server):
    session = start("gpt-5.5")
    server.will(passing_failure(503, headers={"Retry-After": "0"}))
    log = heard(session)
    await ask(session)
    assert kinds(log)[:4] == ["TurnStarted", "StepStarted", "RetryPlanned", "ThinkingAdded"]


async def test_the_lanes_of_a_comparison_are_turns_like_any_other(start, server):
    session = start("gpt-5.5")
    await ask(session)
    log = heard(session)
    session.compare([Lane("low"), Lane("high")])
    await until(lambda: session.comparison.turns and not session.is_streaming)
    for lane in session.comparison.turns:
        own = [event for event in log if getattr(event, "turn", None) == lane.id]
        assert (kinds(own)[0], kinds(own)[-1]) == ("TurnStarted", "TurnEnded")
        assert words(log, events.TextAdded, lane) == "The answer."


@pytest.mark.parametrize("kind", [object, events.TurnStarted, events.TextAdded, events.TurnEnded])
async def test_a_listener_that_raises_breaks_nothing(start, kind, listener_errors):
    def broken(event):
        if isinstance(event, kind):
            raise RuntimeError(KEY)

    session = start("gpt-5.5")
    session.events.subscribe(broken)
    log = heard(session)
    session.send(submission("first"))
    session.send(submission("second"))
    await session.until_idle()
    assert [(turn.stop, turn.text) for turn in session.turns] == [("end", "The answer.")] * 2
    (failure,) = [event for event in log if isinstance(event, events.ListenerFailed)]
    assert "RuntimeError" in failure.problem and KEY not in listener_errors.pop()


def test_a_script_whose_output_is_incomplete_fails(run, monkeypatch, listener_errors):
    monkeypatch.setattr(Printer, "_write", lambda *_: 1 / 0)
    result = run("-p hi -m gpt-5.5")
    assert result.status == 1 and "Not shown" in result.err and "Traceback" not in result.err
    listener_errors.pop()


async def test_a_chat_is_busy_however_its_turn_was_started(start, server):
    session = start("gpt-5.5")
    server.will(pause_after="think")
    asking = asyncio.create_task(ask(session))
    await asyncio.sleep(0)
    with pytest.raises(BusyError):
        begin(session)
    asking.cancel()
    await asyncio.wait([asking])
    assert not session.busy and (await ended(session)).stop == "cancelled"


async def test_closing_a_chat_ends_the_wait_for_its_turn(start, server):
    session = start("gpt-5.5")
    server.will(pause_after="think")
    asking = asyncio.create_task(ask(session))
    await until(lambda: server.received)
    session.close()
    assert (await asyncio.wait_for(asking, 10)).stop == "cancelled"


async def test_a_listener_can_stop_a_comparison_as_it_starts(start, server):
    session = start("gpt-5.5")
    first = await ask(session)
    session.events.subscribe(lambda e: isinstance(e, events.ComparisonStarted) and session.stop())
    session.compare([Lane("low"), Lane("high")])
    await session.until_idle()
    lanes = [turn.stop for turn in session.chat.siblings(first) if turn is not first]
    assert lanes == ["cancelled"] * 2 and len(server.received) == 1

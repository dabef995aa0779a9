"""Stored chats with chosen figures."""

from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta

from tests.support.files import PNG
from zeph_tui.base.messages import (
    Attachment,
    SignedReply,
    Source,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
)
from zeph_tui.base.questions import ClarifyingQuestion
from zeph_tui.config.files import chats_file
from zeph_tui.store.records import (
    ChatRecord,
    Compared,
    Cost,
    Effort,
    Seconds,
    Setup,
    StepRecord,
    StoredChat,
    Trajectory,
    TurnRecord,
    new_id,
    stamp,
)
from zeph_tui.store.saving import save_chat
from zeph_tui.store.store import Store

MODEL = "claude-opus-4-6"


def answered(level, wait, reasoning, usd, *, days_ago=0, picked="", today=None, **fields):
    noon = (today or datetime.now()).replace(hour=12) - timedelta(days_ago)
    usual = {
        "id": new_id(),
        "created": stamp(noon),
        "prompt": f"Prompt {new_id()}",
        "provider": "anthropic",
        "model": MODEL,
        "effort": Effort(picked or level, level, None, level),
        "stop": "end",
        "usage": Usage(1200, (reasoning or 0) + 228, reasoning),
        "seconds": Seconds(0.5, wait, wait + 3),
        "cost": Cost(usd),
    }
    text = fields.pop("text", "The answer.")
    return TurnRecord(**usual | fields).with_reply(text)


def with_tools(**fields):
    """Return a turn of two steps that has every kind of part."""
    calls = ToolCall("c1", "read_file", '{"path": "lib.py"}'), ToolCall("c2", "screenshot", "{}")
    picture = Attachment("a.png", "image/png", PNG)
    first = StepRecord(
        parts=(Thinking("Read it."), calls[0], Text("Looking."), calls[1]),
        results=(ToolResult("c1", "return 7"), ToolResult("c2", "No.", "denied", (picture,))),
        signed=SignedReply(({"type": "thinking", "signature": "abc"},), "digest"),
        usage=Usage(500, 100, 10, 400),
        cost=Cost(0.25),
        stop="end",
        seconds=Seconds(0.5, 1.0, 1.5),
    )
    second = StepRecord(
        parts=(Thinking("So."), Text("It returns 7.")),
        sources=(Source("https://example.com/manual", "The manual"),),
        usage=Usage(700, 158, 20),
        cost=Cost(0.5, is_estimate=True),
        stop="end",
    )
    return replace(answered("high", 1, 30, 0.75, **fields), entries=(first, second))


def store_chat(*turns, id="", folder=None):
    first, setup = turns[0], Setup(provider="anthropic", model=turns[-1].model)
    record = ChatRecord(
        id=id or new_id(),
        title=first.prompt,
        created=first.created,
        updated=first.created,
        head=turns[-1].id,
        setup=setup,
        folder=folder,
    )
    with closing(Store(chats_file())) as store:
        store.ask(lambda db: save_chat(db, StoredChat(record, list(turns)), ()), writes=True)


def store_a_week(today=None):
    def turn(*figures, **fields):
        return answered(*figures, today=today, **fields)

    def asked(outcome):
        return Trajectory(questions=(ClarifyingQuestion("Which?"),), outcome=outcome)

    store_chat(
        turn("low", 1, 100, 0.01, days_ago=6, picked="auto", triage=Trajectory(mark="good")),
        turn("low", 2, 200, 0.02, days_ago=6, picked="auto", triage=asked("skipped")),
        turn("low", 9, 900, 0.09, days_ago=2, triage=asked("picked")),
    )
    store_chat(
        turn("high", 20, 4000, 0.2, days_ago=2, picked="auto", triage=Trajectory(mark="bad")),
        turn("high", 0.1, 10, None, stop="cancelled", cost=Cost(0.03, is_estimate=True)),
        turn("high", 0, None, None, stop="error", text="", usage=Usage(), seconds=Seconds()),
    )
    store_chat(
        turn("low", 3, 300, 0.03, prompt="Same", comparison=Compared("a")),
        turn("high", 30, 6000, 0.3, prompt="Same", comparison=Compared("a", won=True)),
        turn("high", 40, 8000, 0.4, prompt="Same", comparison=Compared("undecided")),
    )
    store_chat(turn("on", 5, None, None, provider="ollama", model="qwen3:8b"))

"""A job's turn made by hand, one change at a time, and its reply as the screen would show it."""

import json
from itertools import count

from zeph_tui.base.messages import Text, Thinking, ToolCall, ToolResult, Usage
from zeph_tui.chat.chat import record_of
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Ending, Turn, TurnSettings
from zeph_tui.providers.events import Stop
from zeph_tui.store.records import Cost, UserMessage
from zeph_tui.ui.transcript.reply import ReplyView
from zeph_tui.ui.transcript.viewport import Viewport

DIFF = "--- cart.py\n+++ cart.py\n@@ -1,2 +1,3 @@\n def total():\n--- old\n+    new\n+    more\n"


def read(path):
    return "read_file", {"path": path}, {"text": "one\ntwo"}


def edit(path, **result):
    return "edit_file", {"path": path}, {"text": "Changed.", "diff": DIFF, **result}


def shell(command, **result):
    return "run_shell", {"command": command}, {"text": "one\ntwo", **result}


def tasks(*texts, done):
    statuses = ["done"] * done + ["in_progress"] + ["pending"] * len(texts)
    listed = [{"text": t, "status": s} for t, s in zip(texts, statuses, strict=False)]
    return "update_tasks", {"tasks": listed}, {"text": "", "gist": f"{done} of {len(texts)} done"}


class Screen:
    def __init__(self, turn, session, height=500):
        self.reply = ReplyView(turn, session.tools)
        self.viewport = Viewport()
        self.viewport.entries += self.reply.entries
        self.viewport.width, self.viewport.height = 78, height

    def draw(self):
        self.reply.update(following=self.viewport.top is None)
        return self.viewport.rows()

    @property
    def lines(self):
        return [line for row in self.draw() if (line := row.line.plain.rstrip())]

    def click(self, text):
        entry, block, _ = next(row.place for row in self.draw() if text in row.line.plain)
        self.viewport.entries[entry].blocks[block].on_click()


class Job:
    """Its listeners hear of every change, and its screen draws a frame after each."""

    def __init__(self, session, height=500):
        self.session, self.selection, self._ids = session, session.selection, count()
        self.turn = Turn(UserMessage("Fix the rounding"), TurnSettings(self.selection))
        self.screen = Screen(self.turn, session, height)
        self.listeners = [lambda _: self.screen.draw()]
        self.turn.start(lambda event: [listener(event) for listener in self.listeners])

    def step(self, *calls, thinking="", text="", seconds=2, stop="end"):
        """A call is a name, its arguments and the fields of its result, or None while it runs."""
        step = Step(self.selection, first_token_seconds=0)
        self.turn.add_step(step)
        step.apply(Thinking(thinking))
        step.apply(Text(text))
        for name, arguments, _ in calls:
            step.apply(ToolCall(f"c{next(self._ids)}", name, json.dumps(arguments)))
        step.apply(Usage(1000, 100))
        step.apply(Stop(stop))
        step.total_seconds, step.first_word_seconds = seconds + 1, seconds
        step.close(Cost(0.01))
        for call, (_, _, result) in zip(step.calls, calls, strict=True):
            if result:
                step.add_result(ToolResult(call.id, **result))
        return step

    def end(self, stop="end"):
        self.turn.end(Ending(stop, seconds=60, cost=Cost(0.01 * len(self.turn.requests))))

    def saved(self):
        return Screen(Turn.restored(record_of(self.turn), self.selection, None), self.session)

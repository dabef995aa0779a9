"""The model's list of tasks, under the chat for as long as one of them is left."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from rich.text import Text
from textual.content import Content
from textual.widget import Widget

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import ToolCall
from zeph_tui.chat.session import Session
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import CHAT
from zeph_tui.ui.panels.panel import Panel
from zeph_tui.ui.render.styles import STYLES

if TYPE_CHECKING:
    from zeph_tui.tools.builtin.tasks import Task

_MARKS = {
    "done": ("✓", STYLES.muted),
    "in_progress": ("●", STYLES.strong),
    "pending": ("○", STYLES.text),
}


class TaskPanel(Panel):
    BEFORE = 1  # Above any question.

    def __init__(self, view: Widget, session: Session) -> None:
        super().__init__(view)
        self._session = session
        self._turn: Turn | None = None
        self._read = 0  # The steps of that turn that need no second look.
        self._call: ToolCall | None = None
        self._tasks: list[Task] = []
        self._current = 0

    def catch_up(self) -> None:
        session = self._session
        turn = None if session.tools.mode == CHAT else session.last_turn
        if turn and turn is self._turn:
            call = _last_update(reversed(turn.steps[self._read :])) or self._call
        else:
            turns = reversed(session.turns) if turn else ()
            call = _last_update(step for each in turns for step in reversed(each.steps))
        self._turn, self._read = turn, max(len(turn.steps) - 1, 0) if turn else 0
        if call is not self._call:
            self._call = call
            self._show(call)

    def render(self) -> Text:
        """Where rows are few, those that are done give way to the next ones."""
        height = self.size.height
        first = max(0, min(self._current - (height > 2), len(self._tasks) - height))
        rows = ((task.text, *_MARKS[task.status]) for task in self._tasks[first:][:height])
        return Text("\n").join(Text(f"{mark} {text}", style) for text, mark, style in rows)

    def _show(self, call: ToolCall | None) -> None:
        from zeph_tui.tools.builtin.tasks import current_of, progress_of, tasks_in

        self._tasks = []
        with suppress(ValueError, AttributeError, UserError):  # An imported call may hold anything.
            self._tasks = tasks_in(json.loads(call.arguments)) if call else []
        if current := current_of(self._tasks):
            self._current = self._tasks.index(current)
            self.border_title = Content(f"Tasks · {progress_of(self._tasks)}")
            self.styles.height = len(self._tasks) + 1
            self.refresh()
        self.set_shown(bool(current))


def _last_update(latest_first: Iterable[Step]) -> ToolCall | None:
    for step in latest_first:
        for call in reversed(step.calls):
            result = step.results.get(call.id)
            if call.name == "update_tasks" and result and result.status == "ok":
                return call
    return None

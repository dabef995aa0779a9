"""The model's list of tasks. Nothing stores it: the list is that of the last call that worked."""

import json
import re
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

from zeph_tui.base.messages import Json
from zeph_tui.base.text import one_line
from zeph_tui.tools.builtin.arguments import about, spec_of
from zeph_tui.tools.tool import NO_EFFECT, Invocation, Output, Tool, ToolError, in_a_job

MAX_TASKS = 30
_MAX_TEXT_LENGTH = 200

Status = Literal["pending", "in_progress", "done"]

# Models fall back on the words of the tools that they were trained with.
_LIST_NAMES = ("tasks", "todos", "plan", "steps", "items")
_TEXT_NAMES = ("text", "content", "step", "task", "title", "subject", "name", "description")
_STATUSES: dict[str, Status] = {
    **dict.fromkeys(("inprogress", "active", "current", "doing", "started"), "in_progress"),
    **dict.fromkeys(("done", "complete", "completed", "finished"), "done"),
}
_GIVEN_UP = ("cancelled", "canceled", "skipped")
_EXAMPLE = 'Send the whole list, as in {"tasks": [{"text": "Run the tests", "status": "pending"}]}.'


class Task(NamedTuple):
    text: Annotated[str, about("A few words")]
    status: Annotated[Status, about("Keep one task in progress")]


class Update(NamedTuple):
    tasks: Annotated[list[Task], about("The whole list, in order. It replaces the last one")]


def tasks_in(given: Json) -> list[Task]:
    items = next((given[name] for name in _LIST_NAMES if given.get(name) is not None), None)
    if isinstance(items, str):  # Some servers encode a nested value twice.
        with suppress(ValueError, RecursionError):
            items = json.loads(items)
    if not isinstance(items, list):
        raise ToolError(f"Not changed: `tasks` must be a list. {_EXAMPLE}")
    if len(items) > MAX_TASKS:
        raise ToolError(f"Not changed: the limit is {MAX_TASKS} tasks. Join some of them.")
    return [task for item in items if (task := _task_of(item))]


def progress_of(tasks: list[Task]) -> str:
    return f"{sum(task.status == 'done' for task in tasks)} of {len(tasks)} done"


def current_of(tasks: list[Task]) -> Task | None:
    """Return the task in progress, else the next one."""
    left = [task for task in tasks if task.status != "done"]
    return min(left, key=lambda task: task.status != "in_progress", default=None)


def _task_of(item: object) -> Task | None:
    fields = item if isinstance(item, dict) else {"text": item}
    texts = (fields.get(name) for name in _TEXT_NAMES)
    text = next((text for text in texts if isinstance(text, str) and text.strip()), None)
    if text is None:
        raise ToolError(f"Not changed: a task has no text. {_EXAMPLE}")
    word = re.sub(r"[\W_]", "", str(fields.get("status", "")).lower())
    if word in _GIVEN_UP:
        return None
    return Task(one_line(text, _MAX_TEXT_LENGTH), _STATUSES.get(word, "pending"))


async def _prepare(given: Json, _: Invocation) -> list[Task]:
    return tasks_in(given)


async def _no_permission(tasks: list[Task], _: Invocation) -> None:
    return None


async def _update(tasks: list[Task], _: Invocation) -> Output:
    return Output(f"The user sees the list: {progress_of(tasks)}.", gist=progress_of(tasks))


def _summary(given: Json) -> str:
    current = current_of(tasks_in(given))
    return current.text if current else ""


TOOLS = (
    Tool(
        spec_of(
            "update_tasks",
            "Show the user a short list of tasks, for work of three or more parts. Call it again "
            "as each one is done.",
            Update,
        ),
        _update,
        prepare=_prepare,
        permission=_no_permission,
        effect=NO_EFFECT,
        summary=_summary,
        groups=("read",),
        is_offered=in_a_job,
    ),
)

"""A tool call as an editor shows it: its kind, the places that it concerns, and its diffs."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from acp import schema
from pydantic_core import from_json

from zeph_tui.base.messages import Json, ToolCall, ToolResult
from zeph_tui.base.text import redacted
from zeph_tui.chat.session import Session
from zeph_tui.store.records import Check
from zeph_tui.tools.builtin.tasks import tasks_in
from zeph_tui.tools.groups import built_ins

Kind = Literal["read", "edit", "search", "execute", "think", "fetch", "other"]
Content = (
    schema.ContentToolCallContent
    | schema.FileEditToolCallContent
    | schema.TerminalToolCallContent
    | schema.ToolCallContentSession
)

_TASKS = "update_tasks"
# By a built-in tool's name, or else by its group.
_KINDS: dict[str, Kind] = {
    "list_files": "search",
    "search_files": "search",
    "ask_user": "other",
    _TASKS: "think",
    "read": "read",
    "edit": "edit",
    "shell": "execute",
    "web": "fetch",
}
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


def started(id: str, call: ToolCall, session: Session) -> schema.ToolCallStart:
    call = call._replace(arguments=redacted(call.arguments, *session.providers.secrets))
    tool, given = built_ins().get(call.name), _arguments_of(call)
    names = (call.name, *tool.groups) if tool else ()
    path, line = given.get("path"), given.get("start_line")
    locations = []
    if tool and isinstance(path, str):
        line = line if type(line) is int and 0 <= line < 2**31 else None
        locations = [schema.ToolCallLocation(path=_whole(path, session.project.folder), line=line)]
    return schema.ToolCallStart(
        tool_call_id=id,
        title=session.tools.summary_of(call),
        kind=next((_KINDS[name] for name in names if name in _KINDS), "other"),
        status="pending",
        locations=locations,
        raw_input=given,
    )


def ended(id: str, result: ToolResult, folder: Path) -> schema.ToolCallProgress:
    update = schema.ToolCallProgress(
        tool_call_id=id,
        status="completed" if result.status == "ok" else "failed",
        content=content_of(result.diff, "diff", folder) if result.diff else as_code(result.text),
    )
    with suppress(ValueError):
        update.locations = [place for place, _ in _hunks(result.diff, folder)] or None
    return update


def checked(id: str, check: Check) -> schema.ToolCallStart:
    """No model made this call, but it reads as one: a command, its output and how it ended."""
    return schema.ToolCallStart(
        tool_call_id=id,
        title=f"{check.title}: {check.verdict}",
        kind="execute",
        status="completed" if check.passed else "failed",
        content=as_code(f"$ {check.command}\n{check.output}".rstrip()),
    )


def plan_after(call: ToolCall, result: ToolResult) -> schema.AgentPlanUpdate | None:
    if call.name != _TASKS or result.status != "ok":
        return None
    entries = [
        schema.PlanEntry(
            content=text, priority="medium", status="completed" if status == "done" else status
        )
        for text, status in tasks_in(json.loads(call.arguments))
    ]
    return schema.AgentPlanUpdate(entries=entries)


def content_of(text: str, syntax: str, folder: Path) -> list[Content]:
    """A whole diff becomes the editor's own, a hunk at a time. Anything else is shown as code."""
    with suppress(ValueError):
        if syntax == "diff" and (hunks := list(_hunks(text, folder))):
            return [diff for _, diff in hunks]
    return as_code(text, syntax)


def as_code(text: str, syntax: str = "") -> list[Content]:
    """Editors read text as Markdown, so it goes in a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    block = schema.TextContentBlock(text=f"{fence}{syntax}\n{text}\n{fence}")
    return [schema.ContentToolCallContent(content=block)]


def _arguments_of(call: ToolCall) -> Json:
    """This reader refuses what an editor's would: lone surrogates, NaN and very deep nesting."""
    with suppress(ValueError):
        if isinstance(given := from_json(call.arguments, allow_inf_nan=False), dict):
            return given
    return {}


def _whole(name: str, folder: Path) -> str:
    return os.path.normpath(folder / os.path.expanduser(name))  # noqa: PTH111


def _hunks(
    diff: str, folder: Path
) -> Iterator[tuple[schema.ToolCallLocation, schema.FileEditToolCallContent]]:
    """Raise ValueError if a part of it has been left out."""
    unended = re.sub(r"\n\\ No newline at end of file$", "\0", diff, flags=re.MULTILINE)
    lines, path = iter(unended.split("\n") if diff else ()), ""
    for line in lines:
        if line.startswith(("--- ", "+++ ")):
            path = path if line[4:] == os.devnull else _whole(line[4:], folder)
            continue
        if not (hunk := _HUNK.fullmatch(line)):
            raise ValueError
        sizes, old, new = (int(hunk[2] or 1), int(hunk[4] or 1)), list[str](), list[str]()
        while (len(old), len(new)) != sizes:
            row = next(lines, "")
            if not row.startswith((" ", "-", "+")):
                raise ValueError
            text = row[1:-1] if row.endswith("\0") else f"{row[1:]}\n"
            old += [text] if row[0] != "+" else []
            new += [text] if row[0] != "-" else []
        yield (
            schema.ToolCallLocation(path=path, line=int(hunk[3])),
            schema.FileEditToolCallContent(
                path=path, old_text="".join(old) or None, new_text="".join(new)
            ),
        )

"""The gate that every tool call passes."""

import json
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from zeph_tui.base.errors import ProviderError, UserError, did_you_mean
from zeph_tui.base.messages import Json, SeenFile, ToolCall, ToolResult, ToolStatus
from zeph_tui.base.questions import User
from zeph_tui.base.text import one_line, printable
from zeph_tui.config.tools import PLAN
from zeph_tui.project.project import Project
from zeph_tui.providers.events import Notice
from zeph_tui.tools.masking import Masker
from zeph_tui.tools.permissions import Permissions
from zeph_tui.tools.tool import (
    MAX_CHARACTERS,
    Denied,
    Effect,
    Invocation,
    Output,
    Permission,
    Tool,
    ToolConfig,
    ToolError,
    shortened,
)

if TYPE_CHECKING:
    from zeph_tui.tools.hooks.turn_hooks import TurnHooks

_PROGRESS_LINES, _LINE_LENGTH = 4, 200
_IN_PLAN_MODE = (
    "Not changed: this is plan mode. Describe the change, and the user can switch to agent mode."
)


class Progress(NamedTuple):
    """The latest lines about a running call. An empty one comes once it may take effect."""

    call_id: str
    text: str


class PartialOutput(NamedTuple):
    """How to get what a running call has put out, if it is interrupted."""

    call_id: str
    read: Callable[[], str]


ToolReport = ToolResult | Progress | PartialOutput | Notice
Report = Callable[[ToolReport], None]


class ToolContext(NamedTuple):
    """What every call of a turn is run with."""

    project: Project
    config: ToolConfig
    masker: Masker
    permissions: Permissions
    mode: Callable[[], str]  # A change of mode holds from the next call.
    warned: set[str]
    tools: Mapping[str, Tool[Any]] = {}
    turn: str = ""
    last_seen: Callable[[Path], SeenFile | None] = lambda _: None
    max_characters: int = MAX_CHARACTERS
    hooks: "TurnHooks | None" = None


async def run_call(
    call: ToolCall, context: ToolContext, user: User, report: Report, *, edit_follows: bool = False
) -> ToolResult:
    """Only a cancel is raised."""
    status, output = await _attempt(call, context, user, report)
    try:
        if hooks := context.hooks:
            output = await hooks.after_calls(
                call.id, output, context.last_seen, edit_follows=edit_follows
            )
        return _result(call, status, output, context)
    except Exception as error:  # Without a result, no wire would take the chat again.
        return _result(call, "error", Output(_cause_of(error, call.name)), context)


async def _attempt(
    call: ToolCall, context: ToolContext, user: User, report: Report
) -> tuple[ToolStatus, Output]:
    """Look up, parse, ask the hooks, get permission, checkpoint and run."""
    try:
        tool = _look_up(call.name, context.tools)
        invocation = _invocation(call, tool, context, user, report)

        given = _parse(call.arguments)
        arguments = await tool.prepare(given, invocation)

        if invocation.mode == PLAN and not (tool.changes_nothing or tool.runs_in_plan_mode):
            raise Denied(_IN_PLAN_MODE)
        if hooks := context.hooks:
            asked, given = given, await hooks.before_call(call.id, tool, given, invocation)
            if given != asked:
                arguments = await tool.prepare(given, invocation)
        if tool.permission is None:
            await invocation.require(Permission.to_call(call.name, given))
        elif permission := await tool.permission(arguments, invocation):
            await invocation.require(permission)

        async with AsyncExitStack() as stack:
            if not tool.changes_nothing:
                effect = tool.effect
                if not isinstance(effect, Effect):
                    effect = await effect(arguments, invocation)
                invocation = await _checkpoint(effect, context.turn, invocation, stack)
            output = await tool.run(arguments, invocation)

        if hooks:
            hooks.note_call(call.id, tool, given, output)
        return "ok", output
    except Denied as denial:
        return "denied", Output(str(denial))
    except Exception as error:
        gist = error.gist if isinstance(error, ToolError) else ""
        return "error", Output(_cause_of(error, call.name), gist=gist)


def _look_up(name: str, tools: Mapping[str, Tool[Any]]) -> Tool[Any]:
    if name not in tools:
        raise ToolError(
            f"There is no tool named {one_line(name, 80)}.{did_you_mean(name, tools)} "
            "Use only the tools that you were given."
        )
    return tools[name]


def _invocation(
    call: ToolCall, tool: Tool[Any], context: ToolContext, user: User, report: Report
) -> Invocation:
    def warn(text: str) -> None:
        if text not in context.warned:
            context.warned.add(text)
            report(Notice(text))

    def show_progress(text: str) -> None:
        lines = _redacted(text, context.masker).rstrip().split("\n")[-_PROGRESS_LINES:]
        report(Progress(call.id, "\n".join(one_line(line, _LINE_LENGTH) for line in lines)))

    async def require(permission: Permission) -> None:
        approval = replace(permission.approval, call_id=call.id)
        await context.permissions.require(tool, user, permission._replace(approval=approval))

    return Invocation(
        context.project,
        context.config,
        context.masker,
        user,
        context.mode(),
        context.last_seen,
        require,
        warn,
        show_progress,
        lambda read: report(PartialOutput(call.id, read)),
        context.max_characters,
    )


def _parse(text: str) -> Json:
    try:
        arguments = json.loads(text.strip() or "{}")  # A call with no arguments may stream none.
    except (ValueError, RecursionError) as error:
        raise ToolError(
            f"Not run: the arguments are cut or are not valid JSON ({error}). Call it again."
        ) from None
    if not isinstance(arguments, dict):
        raise ToolError("Not run: the arguments must be one JSON object. Call it again.")
    return arguments


async def _checkpoint(
    effect: Effect, turn: str, invocation: Invocation, stack: AsyncExitStack
) -> Invocation:
    """Record an effect, and make its edits. A watch on the project lasts as long as `stack`."""
    from zeph_tui.project.checkpoints.recorder import NotCovered
    from zeph_tui.project.edits import apply_all

    checkpoints = invocation.project.checkpoints

    async def do_without(cause: NotCovered) -> None:
        invocation.warn(f"{effect.label} cannot be taken back, since checkpoints fail: {cause}.")
        if effect.without_checkpoint:
            await invocation.require(Permission(effect.without_checkpoint, "no checkpoint"))

    watch = None
    if effect.any_file:
        invocation.show_progress("saving a checkpoint")
        try:
            watch = await stack.enter_async_context(checkpoints.watching(turn))
        except NotCovered as cause:
            await do_without(cause)
    invocation.show_progress("")
    if effect.caveat:
        checkpoints.add_caveat(turn, effect.caveat)
    for edit in effect.edits:
        await invocation.project.background.make_way_for(edit.path)
    if effect.edits:
        try:
            await checkpoints.edit(turn, effect.edits)
        except NotCovered as cause:
            await do_without(cause)
            apply_all(effect.edits)
    return invocation._replace(watch=watch)


def _cause_of(error: Exception, tool: str) -> str:
    if isinstance(error, UserError | ProviderError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or tool}: {error.strerror or error}."
    return f"{tool} failed: {type(error).__name__}: {error}"


def _result(call: ToolCall, status: ToolStatus, output: Output, context: ToolContext) -> ToolResult:
    """Secrets are redacted before the text is capped, or half of one could get through."""
    masker, as_seen = context.masker, context.project.as_seen
    text = _redacted(as_seen(output.text), masker)
    text = shortened(text, "Ask for less at a time.", context.max_characters)
    gist = one_line(_redacted(output.gist, masker), _LINE_LENGTH)
    diff = shortened(_redacted(output.diff, masker), "/diff shows all.", MAX_CHARACTERS)
    media = tuple(
        replace(file, data=_redacted(file.text, masker).encode()) if file.kind == "text" else file
        for file in output.media
    )
    seen = tuple(file._replace(path=as_seen(file.path)) for file in output.seen)
    return ToolResult(call.id, text or "(no output)", status, media, seen, gist, diff)


def _redacted(text: str, masker: Masker) -> str:
    return masker.masked(printable(text))

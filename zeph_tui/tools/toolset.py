"""The tools of one turn, and running a step's calls."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import ProviderError, UserError, did_you_mean
from zeph_tui.base.messages import Attachment, Json, SeenFile, ToolCall, ToolResult, ToolStatus
from zeph_tui.base.questions import User
from zeph_tui.base.text import one_line, printable
from zeph_tui.project.project import Project
from zeph_tui.tools.masking import Masker
from zeph_tui.tools.permissions import Permissions
from zeph_tui.tools.tool import (
    Denied,
    Invocation,
    Output,
    Permission,
    Tool,
    ToolConfig,
    ToolError,
    shortened,
)

_MAX_AT_ONCE = 8


class Progress(NamedTuple):
    """The latest line about a running call. An empty one comes first, once it may take effect."""

    call_id: str
    text: str


class PartialOutput(NamedTuple):
    """How to get what a running call has put out, if it is interrupted."""

    call_id: str
    read: Callable[[], str]


class Notice(NamedTuple):
    text: str


News = ToolResult | Progress | PartialOutput | Notice
Report = Callable[[News], None]


class ToolContext(NamedTuple):
    """What every call of a chat is run with."""

    project: Project
    config: ToolConfig
    masker: Masker
    permissions: Permissions
    mode: Callable[[], str]
    warned: set[str]


class TurnTools:
    """It is fixed for a turn, since a model's thinking may be signed over its tools."""

    def __init__(
        self,
        tools: Sequence[Tool],
        context: ToolContext,
        turn: str,
        last_seen: Callable[[Path], SeenFile | None],
        *,
        web_search: bool,
        notices: Sequence[str],
    ) -> None:
        self.specs = [tool.spec for tool in tools]
        self.web_search = web_search
        self.notices = notices
        self._tools = {tool.spec.name: tool for tool in tools}
        self._context = context
        self._turn = turn
        self._last_seen = last_seen

    async def run(self, calls: Sequence[ToolCall], user: User, report: Report) -> None:
        """Report one result for each call, as soon as it is there. Only cancellation is raised.

        Calls run in order, but neighbours that change nothing run together.
        """
        slots = asyncio.Semaphore(_MAX_AT_ONCE)

        async def run_one(call: ToolCall) -> None:
            async with slots:
                report(await self._result_of(call, user, report))

        for together, neighbours in groupby(calls, self._changes_nothing):
            if together:
                async with asyncio.TaskGroup() as group:
                    for call in neighbours:
                        group.create_task(run_one(call))
            else:
                for call in neighbours:
                    await run_one(call)

    def _changes_nothing(self, call: ToolCall) -> bool:
        return call.name in self._tools and self._tools[call.name].changes_nothing

    async def _result_of(self, call: ToolCall, user: User, report: Report) -> ToolResult:
        status: ToolStatus = "error"
        try:
            output, status = await self._invoke(call, user, report), "ok"
        except Denied as denial:
            output, status = Output(str(denial)), "denied"
        except (UserError, ProviderError) as error:
            output = Output(str(error))
        except OSError as error:
            output = Output(f"{error.filename or call.name}: {error.strerror or error}.")
        except Exception as error:  # Without a result, no wire would take the chat again.
            output = Output(f"{call.name} failed: {type(error).__name__}: {error}")
        text = shortened(self._cleaned(output.text), "Ask for less at a time.")
        media = tuple(map(self._cleaned_file, output.media))
        return ToolResult(call.id, text or "(no output)", status, media, output.seen)

    async def _invoke(self, call: ToolCall, user: User, report: Report) -> Output:
        tool = self._tools.get(call.name)
        if tool is None:
            raise ToolError(
                f"There is no tool named {one_line(call.name, 80)}."
                f"{did_you_mean(call.name, self._tools)} Use only the tools that you were given."
            )

        context = self._context

        async def require(permission: Permission) -> None:
            await context.permissions.require(tool, permission, user)

        def warn(text: str) -> None:
            if text not in context.warned:
                context.warned.add(text)
                report(Notice(text))

        def show_progress(text: str) -> None:
            report(Progress(call.id, text and one_line(self._cleaned(text), 200)))

        invocation = Invocation(
            context.project,
            context.config,
            context.masker,
            self._turn,
            user,
            context.mode,
            self._last_seen,
            require,
            warn,
            show_progress,
            lambda read: report(PartialOutput(call.id, read)),
        )
        return await tool.run(_arguments_of(call), invocation)

    def _cleaned(self, text: str) -> str:
        return self._context.masker.masked(printable(text))

    def _cleaned_file(self, file: Attachment) -> Attachment:
        is_text = file.kind == "text"
        return replace(file, data=self._cleaned(file.text).encode()) if is_text else file


def _arguments_of(call: ToolCall) -> Json:
    try:
        # A call that takes no arguments may stream none.
        arguments = json.loads(call.arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise ToolError(
            f"Not run: the arguments are cut or are not valid JSON ({error}). Call it again."
        ) from None
    if not isinstance(arguments, dict):
        raise ToolError("Not run: the arguments must be one JSON object. Call it again.")
    return arguments

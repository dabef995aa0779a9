"""The `shell` group. A command runs in the sandbox, or else with the user's permission."""

import asyncio
import os
import re
import time
from contextlib import AsyncExitStack

from pydantic import Field

from zeph_tui.base.questions import Approval
from zeph_tui.base.text import MIN_SECRET_LENGTH, one_line, some_of
from zeph_tui.config.tools import AGENT, CHAT, PLAN
from zeph_tui.project.checkpoints.checkpoints import Watch
from zeph_tui.project.checkpoints.recorder import Coverage, NotCovered
from zeph_tui.project.project import Project
from zeph_tui.project.shell import ShellCommand
from zeph_tui.tools.builtin.arguments import Arguments, tool
from zeph_tui.tools.modes import no_sandbox
from zeph_tui.tools.tool import Invocation, Output, Permission, ToolConfig, ToolError, shortened

_PROGRESS_SECONDS = 0.25
_FOR_THE_REST = "To see them, send the output to a file, or through grep, head or tail."
_WORD = r"[^\s\0'\"=]+"
_UNWATCHED = Watch(Coverage([], []), None)
_UNCONFINED = (
    "A command ran outside the sandbox. What it did beyond the project's files, such as a commit, "
    "stays."
)


class RunArguments(Arguments):
    command: str = Field(min_length=1, description="A bash command line")
    unconfined: bool = Field(
        False, description="Ask the user to run it outside the sandbox, once that has blocked it"
    )


async def run_shell(arguments: RunArguments, invocation: Invocation) -> Output:
    project, mode = invocation.project, invocation.mode()
    command = ShellCommand(arguments.command, seconds=invocation.config.timeout_seconds)
    invocation.masker.check_command(command.line)
    is_confined = mode != CHAT and not arguments.unconfined and await _has_sandbox(invocation)
    if not is_confined:
        await invocation.require(_permission_to_run_unconfined(command.line, mode, project))
    may_write = not is_confined or (mode == AGENT and project.access.is_ordinary)
    shown_at = time.monotonic()

    def output() -> str:
        return shortened(invocation.masker.masked(command.output), _FOR_THE_REST)

    def show_last_line() -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _PROGRESS_SECONDS:
            shown_at = time.monotonic()
            invocation.show_progress(command.output.rstrip().rpartition("\n")[2])

    async with AsyncExitStack() as stack:
        watch = await _watch(stack, command, invocation, is_confined) if may_write else _UNWATCHED
        variables, notes = _without_keys(invocation.config), []
        invocation.show_progress("")
        invocation.if_interrupted(output)
        if is_confined:
            notes = await project.sandbox.run(
                command,
                variables,
                is_project_writable=may_write,
                read_only=watch.coverage.irreplaceable,
                last_seen=watch.last_seen,
                on_output=show_last_line,
            )
        else:
            project.checkpoints.add_caveat(invocation.turn, _UNCONFINED)
            await command.run(
                project.folder,
                environment=variables,
                last_seen=watch.last_seen,
                on_output=show_last_line,
            )
    if command.status != 0:
        raise ToolError("\n".join([output().rstrip(), *notes, f"[{command.outcome}]"]).lstrip())
    return Output("\n".join([output().rstrip(), *notes]).lstrip() if notes else output())


async def _has_sandbox(invocation: Invocation) -> bool:
    if problem := await asyncio.to_thread(invocation.project.sandbox.problem):
        invocation.warn(no_sandbox(problem))
    return not problem


def _permission_to_run_unconfined(line: str, mode: str, project: Project) -> Permission:
    """In plan mode, only a pattern allows it: to allow every command would undo the mode."""
    where = "" if mode == CHAT else " outside the sandbox"
    always = f"run `{one_line(line, 40)}`{where}"
    approval = Approval(f"Run this command{where}?", line, "bash", always)
    paths = (project.folder / os.path.expanduser(word) for word in re.findall(_WORD, line))  # noqa: PTH111
    names_a_secret = any(os.path.lexists(path) and project.access.is_secret(path) for path in paths)
    scope, subject = f"{mode == PLAN} {line}", "" if names_a_secret else line
    return Permission(approval, scope, is_allowable=mode != PLAN, subject=subject)


async def _watch(
    stack: AsyncExitStack, command: ShellCommand, invocation: Invocation, is_confined: bool
) -> Watch:
    """Take the checkpoint. What it leaves out is said before the command runs."""
    invocation.show_progress("saving a checkpoint")
    try:
        watch = await stack.enter_async_context(
            invocation.project.checkpoints.watching(invocation.turn)
        )
    except NotCovered as cause:
        invocation.warn(
            f"What commands change cannot be taken back, since checkpoints fail: {cause}."
        )
        if is_confined:
            title = "Run this command in the sandbox? It cannot be taken back."
            always = "run commands in the sandbox, with no checkpoint"
            approval = Approval(title, command.line, "bash", always)
            await invocation.require(Permission(approval, "no checkpoint"))
        return _UNWATCHED
    if is_confined and (generated := watch.coverage.generated):
        invocation.warn(f"/undo does not cover what commands do in {some_of(generated)}.")
    return watch


def _without_keys(config: ToolConfig) -> dict[str, str]:
    keys = [key for key in config.secrets() if len(key) >= MIN_SECRET_LENGTH]
    return {
        name: value
        for name, value in os.environ.items()
        if name not in config.key_variables and not any(key in value for key in keys)
    }


TOOLS = (
    tool(
        RunArguments,
        run_shell,
        "Run a command in the current folder, and get its output. It has no input and a time "
        "limit. Nothing that it starts outlives it, and the next command gets a new shell.",
        changes_nothing=False,
    ),
)

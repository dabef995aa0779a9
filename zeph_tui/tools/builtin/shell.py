"""The `shell` group. A command runs in the sandbox, or else with the user's permission."""

import asyncio
import os
import re
import time
from typing import Annotated, NamedTuple

from zeph_tui.base.messages import Json
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import MIN_SECRET_LENGTH, one_line, some_of
from zeph_tui.config.tools import AGENT, CHAT, PLAN
from zeph_tui.project.project import Project
from zeph_tui.tools.builtin.arguments import about, parse, showing, spec_of
from zeph_tui.tools.modes import no_sandbox
from zeph_tui.tools.tool import (
    NO_EFFECT,
    Effect,
    Invocation,
    Output,
    Permission,
    Tool,
    ToolConfig,
    ToolError,
    shortened,
)

_PROGRESS_SECONDS = 0.25
_FOR_THE_REST = "To see them, send the output to a file, or through grep, head or tail."
_WORD = r"[^\s\0'\"=]+"
_LABEL = "What commands change"
_UNCONFINED = (
    "A command ran outside the sandbox. What it did beyond the project's files, such as a commit, "
    "stays."
)


class Run(NamedTuple):
    command: Annotated[str, about("A bash command line", min_length=1)]
    unconfined: Annotated[
        bool, about("Ask the user to run it outside the sandbox, once that has blocked it")
    ] = False


class _Command(NamedTuple):
    line: str
    is_confined: bool
    may_write: bool  # To the project.


async def _prepare(given: Json, invocation: Invocation) -> _Command:
    (line, unconfined), mode = parse(Run, given), invocation.mode
    invocation.masker.check_command(line)
    is_confined = mode != CHAT and not unconfined and await _has_sandbox(invocation)
    may_write = not is_confined or (mode == AGENT and invocation.project.access.is_ordinary)
    return _Command(line, is_confined, may_write)


async def _has_sandbox(invocation: Invocation) -> bool:
    if problem := await asyncio.to_thread(invocation.project.sandbox.problem):
        invocation.warn(no_sandbox(problem))
    return not problem


async def _permission(command: _Command, invocation: Invocation) -> Permission | None:
    """In plan mode, only a pattern allows it: to allow every command would undo the mode."""
    if command.is_confined:
        return None
    line, mode = command.line, invocation.mode
    where = "" if mode == CHAT else " outside the sandbox"
    always = f"run `{one_line(line, 40)}`{where}"
    approval = Approval(f"Run this command{where}?", line, "bash", always)
    scope, subject = (
        f"{mode == PLAN} {line}",
        "" if _names_a_secret(line, invocation.project) else line,
    )
    return Permission(approval, scope, is_allowable=mode != PLAN, subject=subject)


def _names_a_secret(line: str, project: Project) -> bool:
    paths = (project.folder / os.path.expanduser(word) for word in re.findall(_WORD, line))  # noqa: PTH111
    return any(os.path.lexists(path) and project.access.is_secret(path) for path in paths)


async def _effect(command: _Command, _: Invocation) -> Effect:
    if not command.may_write:
        return NO_EFFECT
    if not command.is_confined:
        return Effect(any_file=True, caveat=_UNCONFINED, label=_LABEL)
    title = "Run this command in the sandbox? It cannot be taken back."
    always = "run commands in the sandbox, with no checkpoint"
    approval = Approval(title, command.line, "bash", always)
    return Effect(any_file=True, label=_LABEL, without_checkpoint=approval)


async def _run_shell(call: _Command, invocation: Invocation) -> Output:
    from zeph_tui.project.shell import ShellCommand

    project, watch = invocation.project, invocation.watch
    command = ShellCommand(call.line, seconds=invocation.config.timeout_seconds)
    shown_at = time.monotonic()

    def output() -> str:
        return shortened(
            invocation.masker.masked(command.output), _FOR_THE_REST, invocation.max_characters
        )

    def show_last_line() -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _PROGRESS_SECONDS:
            shown_at = time.monotonic()
            invocation.show_progress(command.output.rstrip().rpartition("\n")[2])

    invocation.if_interrupted(output)
    variables, notes = _without_keys(invocation.config), []
    last_seen = watch.last_seen if watch else None
    if call.is_confined:
        if watch and (generated := watch.coverage.generated):
            invocation.warn(f"/undo does not cover what commands do in {some_of(generated)}.")
        notes = await project.sandbox.run(
            command,
            variables,
            is_project_writable=call.may_write,
            read_only=watch.coverage.irreplaceable if watch else (),
            last_seen=last_seen,
            on_output=show_last_line,
        )
    else:
        await command.run(
            project.folder, environment=variables, last_seen=last_seen, on_output=show_last_line
        )
    if command.status != 0:
        raise ToolError("\n".join([output().rstrip(), *notes, f"[{command.outcome}]"]).lstrip())
    return Output("\n".join([output().rstrip(), *notes]).lstrip() if notes else output())


def _without_keys(config: ToolConfig) -> dict[str, str]:
    keys = [key for key in config.secrets() if len(key) >= MIN_SECRET_LENGTH]
    return {
        name: value
        for name, value in os.environ.items()
        if name not in config.key_variables and not any(key in value for key in keys)
    }


TOOLS = (
    Tool(
        spec_of(
            "run_shell",
            "Run a command in the current folder, and get its output. It has no input and a time "
            "limit. Nothing that it starts outlives it, and the next command gets a new shell.",
            Run,
        ),
        _run_shell,
        prepare=_prepare,
        permission=_permission,
        effect=_effect,
        summary=showing("command"),
        groups=("shell",),
        example_pattern="git commit *",
        runs_in_plan_mode=True,
    ),
)

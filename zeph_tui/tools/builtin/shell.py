"""The `shell` group. A command runs in the sandbox, or else with the user's permission."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Annotated, NamedTuple

from zeph_tui.base.messages import Json
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import one_line, some_of
from zeph_tui.config.tools import AGENT, CHAT, PLAN
from zeph_tui.project.background import Job
from zeph_tui.project.project import Project
from zeph_tui.tools.builtin.arguments import about, parse, showing, spec_of
from zeph_tui.tools.builtin.gists import gist_of
from zeph_tui.tools.modes import no_sandbox
from zeph_tui.tools.tool import (
    NO_EFFECT,
    Denied,
    Effect,
    Invocation,
    Output,
    Permission,
    Tool,
    ToolError,
    in_a_job,
    shortened,
)

if TYPE_CHECKING:
    from zeph_tui.project.shell import Printed, ShellCommand

MAX_TIMEOUT_SECONDS = 3600
_PROGRESS_SECONDS, _PROGRESS_LINES = 0.25, 10
_PATIENCE_SECONDS = 2  # How long job_output waits for something to say.
_FOR_THE_REST = "To see them, send the output to a file, or through grep, head or tail."
_WORD = r"[^\s\0'\"=]+"
_LABEL = "What commands change"
_UNCONFINED = (
    "A command ran outside the sandbox. What it did beyond the project's files, such as a commit, "
    "stays."
)


class Run(NamedTuple):
    command: Annotated[str, about("A bash command line", min_length=1)]
    timeout_seconds: Annotated[
        int | None,
        about("Its time limit, if it needs longer than usual", ge=1, le=MAX_TIMEOUT_SECONDS),
    ] = None
    background: Annotated[
        bool, about("Return at once and leave it running, as for a server. Do not add &")
    ] = False
    unconfined: Annotated[
        bool, about("Ask the user to run it outside the sandbox, once that has blocked it")
    ] = False


class JobId(NamedTuple):
    id: Annotated[int, about("The id that run_shell gave")]


class _Command(NamedTuple):
    line: str
    seconds: float
    in_background: bool
    is_confined: bool
    may_write: bool  # To the project.


async def _prepare(given: Json, invocation: Invocation) -> _Command:
    (line, seconds, background, unconfined), mode = parse(Run, given), invocation.mode
    if background and mode == CHAT:
        raise ToolError(
            "Not run: a command can run in the background only in plan or agent mode. Run it "
            "without background, or ask the user to switch with /agent."
        )
    invocation.masker.check_command(line)
    is_confined = mode != CHAT and not unconfined and await _has_sandbox(invocation)
    if invocation.project.is_copy and not is_confined:
        raise Denied("Not run: this job works in a copy, where nothing runs outside the sandbox.")
    may_write = not is_confined or (mode == AGENT and invocation.project.access.is_ordinary)
    usual = inf if background else invocation.config.timeout_seconds
    return _Command(line, seconds or usual, background, is_confined, may_write)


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
    where += ", in the background" if command.in_background else ""
    always = f"run `{one_line(line, 40)}`{where}"
    approval = Approval(f"Run this command{where}?", line, "bash", always)
    scope, subject = (
        f"{mode == PLAN} {command.in_background} {line}",
        "" if _names_a_secret(line, invocation.project) else line,
    )
    return Permission(approval, scope, is_allowable=mode != PLAN, subject=subject)


def for_a_template(asker: str, mode: str) -> Tool[_Command]:
    """Return `run_shell` for a command that a prompt quotes. No turn is there to checkpoint."""

    async def permission(command: _Command, invocation: Invocation) -> Permission | None:
        asked = await _permission(command, invocation._replace(mode=mode))
        title = f"Run this command for {asker}? Its output is sent."
        return asked and asked._replace(
            approval=replace(asked.approval, title=title, in_turn=False)
        )

    return TOOLS[0]._replace(permission=permission, effect=NO_EFFECT)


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

    if call.in_background:
        command = ShellCommand(call.line, seconds=call.seconds, max_bytes=inf)
        return _start(command, call, invocation)
    command, printed = ShellCommand(call.line, seconds=call.seconds), asyncio.Event()

    async def show_last_lines() -> None:
        while await printed.wait():
            printed.clear()
            lines = command.output.rstrip().split("\n")[-_PROGRESS_LINES:]
            invocation.show_progress("\n".join(lines))
            await asyncio.sleep(_PROGRESS_SECONDS)

    invocation.if_interrupted(lambda: _text(command.printed, [], invocation))
    showing_lines = asyncio.create_task(show_last_lines())
    try:
        notes = await _runner(command, call, invocation, printed.set)()
    finally:
        showing_lines.cancel()
    notes += _news(invocation.project)
    gist = gist_of(command, command.output, is_whole=not command.is_cut)
    if command.status == 0:
        return Output(_text(command.printed, notes, invocation), gist=gist)
    if command.ending == "timed out":
        way = "" if invocation.mode == CHAT else ", or run it in the background"
        notes.append(f"[If it needs longer, raise timeout_seconds{way}.]")
    raise ToolError(_text(command.printed, [*notes, f"[{command.outcome}]"], invocation), gist)


def _start(command: "ShellCommand", call: _Command, invocation: Invocation) -> Output:
    job = invocation.project.background.start(
        command,
        _runner(command, call, invocation),
        is_confined=call.is_confined,
        may_write=call.may_write,
        turn=invocation.watch.turn if invocation.watch else "",
    )
    text = f"Started in the background, with id {job.id}. Use job_output and stop_job on it."
    return Output(text, gist=f"In the background as {job.id}")


def _runner(
    command: "ShellCommand",
    call: _Command,
    invocation: Invocation,
    on_output: Callable[[], object] | None = None,
) -> Callable[[], Awaitable[list[str]]]:
    """Return what runs it and gives the sandbox's notes. That may outlast the call."""
    project, watch = invocation.project, invocation.watch
    variables = invocation.config.environment()
    last_seen = watch.last_seen if watch and not call.in_background else None

    async def unconfined() -> list[str]:
        await command.run(
            project.folder, environment=variables, last_seen=last_seen, on_output=on_output
        )
        return []

    if not call.is_confined:
        return unconfined
    if watch and (generated := watch.coverage.generated):
        invocation.warn(f"/undo does not cover what commands do in {some_of(generated)}.")
    return partial(
        project.sandbox.run,
        command,
        variables,
        is_project_writable=call.may_write,
        read_only=watch.coverage.irreplaceable if watch else (),
        last_seen=last_seen,
        on_output=on_output,
        in_background=call.in_background,
        warn=project.background.on_change,
    )


def _text(printed: "Printed", notes: list[str], invocation: Invocation) -> str:
    """Fit both into a result, so that nothing cuts it a second time."""
    masked, limit = invocation.masker.masked, invocation.max_characters
    ending = shortened(masked("\n".join(notes)), "", limit // 2)
    output = printed.text(limit - len(ending) - 1, masked, _FOR_THE_REST)
    return f"{output.rstrip()}\n{ending}".lstrip() if ending else output


def _news(project: Project) -> list[str]:
    """Tell of the background commands that have ended unseen, such as a server that crashed."""
    jobs = project.background.jobs.values()
    ended = [job for job in jobs if not (job.is_running or job.is_end_known)]
    for job in ended:
        job.is_end_known = True
    return [f"[Background command {job.id} has ended: {job.state}]" for job in ended]


async def _find_job(given: Json, invocation: Invocation) -> Job:
    (id,), background = parse(JobId, given), invocation.project.background
    if id not in background.jobs:
        running = ", ".join(str(job.id) for job in background.running) or "none"
        raise ToolError(
            f"There is no background command {id}. They end when the chat is closed. Running now: "
            f"{running}."
        )
    return background.jobs[id]


async def _job_output(job: Job, invocation: Invocation) -> Output:
    command = job.command
    if command.ending or not command.printed:
        await job.until_ended(None if command.ending else _PATIENCE_SECONDS)
    printed, notes, job.notes = command.pop_printed(), job.notes, []
    is_whole = not (job.was_read or printed.left_out)
    gist = "Running" if job.is_running else gist_of(command, printed.text(), is_whole=is_whole)
    job.was_read, job.is_end_known = job.was_read or bool(printed), not job.is_running
    state = f"[{job.state}]" if printed else f"[no new output; {job.state}]"
    return Output(_text(printed, [*notes, state], invocation), gist=gist)


async def _stop_job(job: Job, invocation: Invocation) -> Output:
    job.stop()
    return await _job_output(job, invocation)


async def _needs_no_permission(_: Job, __: Invocation) -> None:
    return None


def _job_tool(
    name: str, description: str, run: Callable[[Job, Invocation], Awaitable[Output]]
) -> Tool[Job]:
    return Tool(
        spec_of(name, description, JobId),
        run,
        prepare=_find_job,
        permission=_needs_no_permission,
        effect=Effect(label=_LABEL),  # Output is given only once, so these calls keep their order.
        summary=showing("id"),
        groups=("shell",),
        runs_in_plan_mode=True,
        is_offered=in_a_job,
    )


TOOLS = (
    Tool(
        spec_of(
            "run_shell",
            "Run a command in the current folder, and get its output. It has no input and a time "
            "limit. Nothing that it starts outlives it, and the next command gets a new shell. A "
            "background command has no limit unless you give one.",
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
    _job_tool(
        "job_output",
        "Get what a background command has printed since you last asked, and how it stands. To "
        "wait for it, run sleep.",
        _job_output,
    ),
    _job_tool("stop_job", "Stop a background command, and all that it started.", _stop_job),
)

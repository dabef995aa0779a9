"""Running a check: the user's own command, which says whether a job is done."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import AsyncExitStack

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.project.checkpoints.recorder import NotCovered
from zeph_tui.project.project import Project
from zeph_tui.project.shell import ShellCommand
from zeph_tui.store.records import Check
from zeph_tui.tools.builtin.gists import gist_of
from zeph_tui.tools.masking import Masker
from zeph_tui.tools.tool import MAX_CHARACTERS, ToolConfig

_NOT_EXECUTABLE, _NOT_FOUND = 126, 127  # As a shell exits.
_SYNTAX_ERROR = re.compile(r"\S*sh: -c: line \d+: ")


class CannotStart(UserError):
    """Before a job this is the user's mistake. After one, `check` is a failure like any other."""

    def __init__(self, check: Check) -> None:
        said = one_line(check.output, 300).rstrip(".") or check.outcome
        super().__init__(
            f"The check cannot start: {said}. Correct the command, or install what it runs."
        )
        self.check = check


async def run_check(
    line: str,
    project: Project,
    config: ToolConfig,
    masker: Masker | None = None,
    *,
    turn: str = "",
    may_write: bool = True,
    warn: Callable[[str], object] = lambda _: None,
) -> Check:
    """Run it in the sandbox, or without one if none works. With a `turn` it is checkpointed."""
    masker = masker or Masker("", config.secrets)
    masker.read_variables()
    command, variables = ShellCommand(line, seconds=config.timeout_seconds), config.environment()
    problem = await asyncio.to_thread(project.sandbox.problem)
    if problem and project.is_copy:
        raise UserError(f"A check in a copy needs the sandbox, and there is none. {problem}")
    async with AsyncExitStack() as stack:
        watch, notes = None, []
        if turn and (may_write or problem):
            try:
                watch = await stack.enter_async_context(project.checkpoints.watching(turn))
            except NotCovered as cause:
                warn(f"What the check changes cannot be taken back: {cause}.")
        began, last_seen = time.monotonic(), watch.last_seen if watch else None
        if problem:
            warn(f"There is no sandbox, so the check runs outside one. {problem}")
            await command.run(project.folder, environment=variables, last_seen=last_seen)
        else:
            notes = await project.sandbox.run(
                command,
                variables,
                is_project_writable=may_write,
                read_only=watch.coverage.irreplaceable if watch else (),
                last_seen=last_seen,
            )
        seconds = time.monotonic() - began
    if command.ending == "timed out":
        warn(f"The check was {command.outcome}. If it needs longer, raise tool_timeout_seconds.")
    output = command.printed.text(MAX_CHARACTERS, masker.masked).rstrip()
    check = Check(
        command=masker.masked(line),
        passed=command.status == 0,
        outcome=command.outcome,
        gist=gist_of(command, command.output, is_whole=not command.is_cut),
        output="\n".join(filter(None, [output, *map(masker.masked, notes)])),
        seconds=seconds,
    )
    is_misspelt = command.status and _SYNTAX_ERROR.match(output)
    if command.status in (_NOT_EXECUTABLE, _NOT_FOUND) or is_misspelt:
        raise CannotStart(check)
    return check

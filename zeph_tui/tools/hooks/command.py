"""Running one hook, and reading its exit status and its JSON."""

import asyncio
import json
import os
import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Json
from zeph_tui.base.text import one_line, redacted
from zeph_tui.config.tools import HookEntry
from zeph_tui.project.access import real
from zeph_tui.project.project import Project
from zeph_tui.project.secrets import open_folder
from zeph_tui.project.shell import ShellCommand
from zeph_tui.tools.tool import ToolConfig

_BLOCKS = 2
_FIRST_STATUS_OF_THE_SHELL = 126  # From here on: not executable, not found, or killed.
_KEPT_CHARACTERS = 2_000_000  # Enough for a changed input that holds a whole file.
_REFUSALS = ("block", "deny")
_DECISIONS = ("", "allow", "approve", "ask", *_REFUSALS)


class Answer(NamedTuple):
    """Its words are as the hook wrote them, and may hold secrets."""

    blocks: bool = False
    asks: bool = False
    halts: bool = False  # The whole turn.
    reason: str = ""  # For any of those three.
    context: str = ""  # For the model.
    plain: str = ""  # What it printed, if that is not JSON.
    message: str = ""  # For the user.
    new_input: Json | None = None
    fault: str = ""  # It follows the hook's name.
    is_missing: bool = False  # It never came to a decision.


async def run_hook(hook: HookEntry, given: Json, project: Project, config: ToolConfig) -> Answer:
    variables = config.environment() | {"CLAUDE_PROJECT_DIR": str(project.original.root)}
    try:
        with TemporaryDirectory(prefix="zeph-tui-") as folder:
            file = Path(folder, "input.json")
            text = json.dumps(redacted(given, *config.secrets()), ensure_ascii=False)
            file.write_text(f"{project.as_seen(text)}\n", "utf-8", "replace")  # noqa: ASYNC240
            line = f"exec <{shlex.quote(str(file))}; {hook.command}"
            command = ShellCommand(
                line, seconds=hook.timeout, kept=_KEPT_CHARACTERS, splits_errors=True
            )
            if not project.is_copy:
                await command.run(project.folder, environment=variables)
            elif problem := await asyncio.to_thread(project.sandbox.problem):
                raise UserError(problem)
            else:  # Outside the sandbox, its paths would lead to the project itself.
                needed = [real(file), *_scripts_of(hook, project)]
                await project.sandbox.run(
                    command, variables, is_project_writable=True, needed=needed
                )
    except (UserError, OSError) as error:
        return Answer(fault=f"could not be started: {error}", is_missing=True)

    errors = command.errors.text().strip()
    if command.status == 0:
        return _read(command.output.strip())
    if command.status == _BLOCKS:
        return Answer(blocks=True, reason=errors)
    if command.status is None:
        more = ". If it needs longer, raise its timeout" if command.ending == "timed out" else ""
        return Answer(fault=f"was {command.outcome}{more}", is_missing=True)
    last_words = errors.rpartition("\n")[2]
    return Answer(
        fault=f"failed with {command.outcome}{last_words and ': '}{last_words}",
        is_missing=command.status >= _FIRST_STATUS_OF_THE_SHELL,
    )


def _scripts_of(hook: HookEntry, copy: Project) -> list[Path]:
    """Return the files that it names. The sandbox would hide one beside the config, or in /tmp."""
    access, ours = copy.original.access, open_folder().parent
    words = re.findall(
        r"""[~/][^\s;&|()<>'"]+""", os.path.expandvars(hook.command).replace('"', "")
    )
    return [
        file
        for file in (real(Path(os.path.expanduser(word))) for word in words)  # noqa: PTH111
        if os.path.isfile(file)  # noqa: PTH113
        and file not in access.config_files
        and (ours in file.parents or not access.is_secret(file))
    ]


def _read(printed: str) -> Answer:
    """A decision that is lost among other output must not pass for consent."""
    printed = printed.removeprefix("\ufeff")
    try:
        top = json.loads(printed)
    except (ValueError, RecursionError):
        top = None
    if not isinstance(top, dict):
        if printed.startswith("{") or 'ecision"' in printed:
            return Answer(fault="printed something other than one JSON object", is_missing=True)
        return Answer(plain=printed)

    own = top.get("hookSpecificOutput")
    said: dict[str, Any] = top | (own if isinstance(own, dict) else {})

    def text(*keys: str) -> str:
        return next((str(said[key]).strip() for key in keys if said.get(key)), "")

    decision, halts = text("permissionDecision", "decision").lower(), top.get("continue") is False
    if decision not in _DECISIONS:
        return Answer(
            fault=f"gave the unknown decision {one_line(decision, 20)!r}", is_missing=True
        )
    new_input = said.get("updatedInput")
    return Answer(
        blocks=decision in _REFUSALS,
        asks=decision == "ask",
        halts=halts,
        reason=(halts and text("stopReason")) or text("permissionDecisionReason", "reason"),
        context=text("additionalContext"),
        message=text("systemMessage"),
        new_input=new_input if isinstance(new_input, dict) else None,
    )

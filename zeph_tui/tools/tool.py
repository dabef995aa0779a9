"""What a tool is, and what it is handed for one call."""

from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment, Json, SeenFile, ToolSpec
from zeph_tui.base.questions import Approval, User
from zeph_tui.project.project import Project
from zeph_tui.tools.masking import Masker

MAX_CHARACTERS = 50_000  # Of one result. Each tool says how to get the rest.
ROOM = MAX_CHARACTERS - 5_000  # What a tool that cuts its own output may fill.
MAX_LINES = 2_000
LARGEST_MEDIA = 5_000_000  # In bytes. Every provider takes an image of this size.


class ToolError(UserError):
    """The call failed. The text tells the model why, and what to do instead."""


class Denied(Exception):
    """The call did not run. The text is for the model."""


class Output(NamedTuple):
    text: str
    media: tuple[Attachment, ...] = ()
    seen: SeenFile | None = None


class Permission(NamedTuple):
    """A permission request for one tool call."""

    approval: Approval
    scope: str | None = None  # "Always" covers the calls with the same. None is the whole tool.
    is_allowable: bool = True  # Whether to allow the tool or its group is enough.
    subject: str = ""  # The command or the host, for a pattern to match.


class ToolConfig(NamedTuple):
    """What the tools of all chats share."""

    secrets: Callable[[], Collection[str]]
    key_variables: Collection[str]
    timeout_seconds: float


class Invocation(NamedTuple):
    """What a tool is handed for one call."""

    project: Project
    config: ToolConfig
    masker: Masker
    turn: str
    user: User
    mode: Callable[[], str]  # A change of mode holds from the next call.
    last_seen: Callable[[Path], SeenFile | None]
    require: Callable[[Permission], Awaitable[None]]  # It raises Denied.
    warn: Callable[[str], None]  # The user hears each text once in a chat.
    show_progress: Callable[[str], None]  # From the first line on, the call may have had effect.
    if_interrupted: Callable[[Callable[[], str]], None]  # Says how to get the output so far.


class Tool(NamedTuple):
    spec: ToolSpec
    words: tuple[str, ...]  # Those that cover it in `--allow`, beside its name.
    run: Callable[[Json, Invocation], Awaitable[Output]]
    changes_nothing: bool = False


def shortened(text: str, advice: str) -> str:
    """Keep the start and the end of a long text."""
    if len(text) <= MAX_CHARACTERS:
        return text
    half = MAX_CHARACTERS // 2 - len(advice) - 50
    gap = f"[{len(text) - 2 * half:,} characters are left out here. {advice}]"
    return f"{text[:half]}\n{gap}\n{text[-half:]}"

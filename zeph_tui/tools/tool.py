"""What a tool declares, what it is handed for one call, and what it gives back."""

import json
import os
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment, Json, SeenFile, ToolSpec
from zeph_tui.base.questions import Approval, User
from zeph_tui.base.text import MIN_SECRET_LENGTH
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.config.tools import HookEntry
from zeph_tui.project.project import Project
from zeph_tui.tools.masking import Masker

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.checkpoints import Watch
    from zeph_tui.project.edits import Edit

A = TypeVar("A")

MAX_CHARACTERS = 50_000  # Of one result. Each tool says how to get the rest.
MAX_MEDIA_BYTES = 5_000_000


class ToolError(UserError):
    """The call failed. The text tells the model why, and what to do instead."""

    def __init__(self, text: str, gist: str = "") -> None:
        super().__init__(text)
        self.gist = gist


class Denied(Exception):
    """The call did not run. The text is for the model."""


class Output(NamedTuple):
    text: str
    media: tuple[Attachment, ...] = ()
    seen: tuple[SeenFile, ...] = ()
    gist: str = ""
    diff: str = ""


class Permission(NamedTuple):
    """A permission request for one tool call."""

    approval: Approval
    scope: str | None = None  # "Always" covers the calls with the same. None is the whole tool.
    is_allowable: bool = True  # Whether to allow the tool or its group is enough.
    subject: str = ""  # The command or the host, for a pattern to match.

    @classmethod
    def to_call(cls, tool: str, arguments: Json, where: str = "") -> "Permission":
        detail = json.dumps(arguments, indent=2, ensure_ascii=False)
        return cls(Approval(f"Call {tool}{where}?", detail, "json", f"call {tool}"))


class Effect(NamedTuple):
    """What a call may change. The gate takes the checkpoint that this calls for."""

    edits: Sequence["Edit"] = ()  # Known in advance. The gate records them, and makes all or none.
    any_file: bool = False  # The project is scanned before and after the call.
    caveat: str = ""  # What no checkpoint covers, for /undo to say.
    label: str = "What tools change"  # It goes before "cannot be taken back".
    without_checkpoint: Approval | None = None  # What to ask if none can be taken.


NO_EFFECT = Effect()
ANY_EFFECT = Effect(any_file=True, caveat="What a tool did beyond the project's files stays.")


class ToolConfig(NamedTuple):
    """What the tools of all chats share."""

    secrets: Callable[[], Collection[str]]
    key_variables: Collection[str]
    timeout_seconds: float
    hooks: Sequence[HookEntry] = ()

    def environment(self) -> dict[str, str]:
        """Return the variables that a command gets: ours, without any provider's key."""
        keys = [key for key in self.secrets() if len(key) >= MIN_SECRET_LENGTH]
        return {
            name: value
            for name, value in os.environ.items()
            if name not in self.key_variables and not any(key in value for key in keys)
        }


class Invocation(NamedTuple):
    """What a tool is handed for one call."""

    project: Project
    config: ToolConfig
    masker: Masker
    user: User
    mode: str
    last_seen: Callable[[Path], SeenFile | None]
    require: Callable[[Permission], Awaitable[None]]  # One more, in mid-run. It raises Denied.
    warn: Callable[[str], None]  # The user hears each text once in a chat.
    show_progress: Callable[[str], None]  # The last few lines are shown.
    if_interrupted: Callable[[Callable[[], str]], None]  # Says how to get the output so far.
    max_characters: int  # Of its result. In a job, that depends on the model's window.
    watch: "Watch | None" = None  # For `run`, while the project is being watched for changes.

    @property
    def page_characters(self) -> int:
        """What a tool that cuts its own output may fill. The rest is for saying how to go on."""
        return self.max_characters - max(self.max_characters // 10, 300)


class Occasion(NamedTuple):
    """What decides whether a turn is offered a tool. A switch of plan and agent changes none."""

    is_job: bool
    model: ModelSpec
    may_ask: bool  # Whether the model may put questions to the user.


def in_a_job(occasion: Occasion) -> bool:
    return occasion.is_job


def every_argument(arguments: Json) -> str:
    pairs = arguments.items()
    return " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in pairs)


async def _as_given(arguments: Json, _: Invocation) -> Any:
    return arguments


class Tool(NamedTuple, Generic[A]):
    """A tool's whole declaration. `Tool(spec, run)` is asked for, and checkpointed.

    The gate calls `prepare`, `permission`, `effect` and `run` in that order. `prepare` checks the
    model's JSON and changes nothing, and the other three get what it returned.
    """

    spec: ToolSpec
    run: Callable[[A, Invocation], Awaitable[Output]]
    prepare: Callable[[Json, Invocation], Awaitable[A]] = _as_given
    # It returns None for a call that needs no permission. Without it, every call needs one.
    permission: Callable[[A, Invocation], Awaitable[Permission | None]] | None = None
    effect: Effect | Callable[[A, Invocation], Awaitable[Effect]] = ANY_EFFECT
    summary: Callable[[Json], str] = every_argument  # What follows its name in a one-line view.
    groups: tuple[str, ...] = ()  # The words that cover it in `--tools` and `--allow`.
    example_pattern: str = ""  # Given if `--allow NAME(PATTERN)` can match a permission's subject.
    runs_in_plan_mode: bool = False  # Even though it has an effect.
    is_offered: Callable[[Occasion], bool] | None = None  # Without it, whenever its group is on.

    @property
    def changes_nothing(self) -> bool:
        return self.effect == NO_EFFECT


class ToolSource(Protocol):
    """Where tools come from: a built-in group, an MCP server, or whoever drives the chat."""

    def tools(self, taken: Collection[str]) -> Iterable[Tool[Any]]:
        """Return the tools that it has now. None has one of the `taken` names."""


def shortened(text: str, advice: str, limit: int) -> str:
    """Keep the start and the end of a long text."""
    if len(text) <= limit:
        return text
    half = limit // 2 - len(advice) - 50
    gap = f"[{len(text) - 2 * half:,} characters are left out here. {advice}]"
    return f"{text[:half]}\n{gap}\n{text[-half:]}"

"""The config's `mode`, `tools`, `allow`, `[sandbox]`, `[[hooks]]` and `[mcp.NAME]`."""

import os
import re
from dataclasses import field
from pathlib import Path
from typing import Annotated

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import Check, Count, folded
from zeph_tui.base.frozen import frozen_keywords
from zeph_tui.config import values

MODES = CHAT, PLAN, AGENT = "chat", "plan", "agent"
EVENTS = BEFORE_CALL, AFTER_CALL, ON_PROMPT, ON_STOP = (
    "PreToolUse",
    "PostToolUse",
    "UserPromptSubmit",
    "Stop",
)
# A comma within a pattern's brackets, or within the quotes there, belongs to the pattern.
_WORD = r"""(?:[^,(]|\((?:'[^']*'|"[^"]*"|[^)])*+\)?)+"""


def read_words(value: object) -> tuple[str, ...]:
    """Read a list of words, or words with commas between them."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise UserError('write a list of words, such as ["read", "edit"].')
    words = (word.strip() for item in items for word in re.findall(_WORD, item))
    return tuple(dict.fromkeys(filter(None, words)))


def _arguments(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise UserError('write a list of texts in quotes, such as ["--port", "80"].')
    return tuple(map(_text, value))


def _text(value: object) -> str:
    return str(value) if type(value) is int else values.read_text(value)


def _url(value: object) -> str:
    """One with a variable in it is checked once that is filled in."""
    return value.strip() if isinstance(value, str) and "${" in value else values.read_url(value)


def _folders(value: object) -> tuple[Path, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise UserError('write a list of folders in quotes, such as ["~/.cache/uv"].')
    paths = tuple(Path(os.path.expanduser(item.strip())) for item in value)  # noqa: PTH111
    for path in paths:
        if not path.is_absolute() or "\0" in str(path) or path == Path(path.anchor):
            raise UserError(
                f"{str(path)[:60]!r} is not a folder's whole path. Begin it with / or ~/."
            )
    return paths


def _event(value: object) -> str:
    events, word = {folded(event): event for event in EVENTS}, folded(values.read_text(value))
    if word not in events:
        hint = did_you_mean(word, EVENTS)
        raise UserError(f"{word[:40]!r} is not an event.{hint} Use {', '.join(EVENTS)}.")
    return events[word]


def _matcher(value: object) -> str:
    text = values.read_text(value).strip()
    try:
        re.compile("" if text == "*" else text)
    except (re.error, RecursionError, OverflowError) as error:
        raise UserError(f"{error}. Write names such as Edit|Write, or a regex.") from None
    if text.startswith("Bash("):
        raise UserError(
            "it matches a tool's name alone. Write Bash, and test the rest in the hook."
        )
    return text


WordList = Annotated[tuple[str, ...], Check(read_words)]


@frozen_keywords
class SandboxEntry:
    """`[sandbox]`"""

    writable: Annotated[tuple[Path, ...], Check(_folders)] = ()
    network: bool = False


@frozen_keywords
class HookEntry:
    """`[[hooks]]`"""

    event: Annotated[str, Check(_event)] = ""
    matcher: Annotated[str, Check(_matcher)] = ""
    command: str = ""
    timeout: Count = 60

    def __post_init__(self) -> None:
        if not (self.event and self.command.strip()):
            raise UserError('give an event, such as "PreToolUse", and a command.')


@frozen_keywords
class McpEntry:
    """`[mcp.NAME]`. Each `${VAR}` is left as written, until the server is used."""

    command: str | None = None
    args: Annotated[tuple[str, ...], Check(_arguments)] = ()
    env: dict[str, Annotated[str, Check(_text)]] = field(default_factory=dict, repr=False)
    env_file: str | None = None
    cwd: str | None = None
    url: Annotated[str, Check(_url)] | None = field(default=None, repr=False)
    headers: Annotated[dict[str, str], Check(values.read_headers)] = field(
        default_factory=dict, repr=False
    )
    client_id: str | None = None  # Registered with `issuer`, or a metadata document's address.
    client_secret: str | None = field(default=None, repr=False)
    issuer: Annotated[str, Check(values.read_url)] | None = None
    start_seconds: Count | None = None
    enabled_tools: WordList = ("*",)
    disabled_tools: WordList = ()

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise UserError("give either the command that starts the server, or its url.")
        if self.url and (self.args or self.env):
            raise UserError("args and env go with a command, not with a url.")
        if self.command and (self.headers or self.client_id):
            raise UserError("headers and client_id go with a url, not with a command.")
        if (self.client_secret or self.issuer) and not self.client_id:
            raise UserError("client_secret and issuer go with a client_id.")
        if self.client_id and not (self.issuer or self.client_id.startswith("https://")):
            raise UserError("give issuer too: the address where that client_id is registered.")

    def offers(self, tool: str) -> bool:
        return not {"*", tool}.isdisjoint(self.enabled_tools) and tool not in self.disabled_tools


class GivenMcpEntry(McpEntry):
    """A server that another program hands over, with its variables filled in already."""

"""What a server offers. Its tools are remembered, so a late start does not change a request."""

from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.messages import ToolSpec
from zeph_tui.config.files import cache_folder, recall_json, remember_json
from zeph_tui.config.tools import McpEntry


class PromptArgument(NamedTuple):
    name: str
    description: str
    is_required: bool


class ServerPrompt(NamedTuple):
    name: str
    description: str
    arguments: tuple[PromptArgument, ...]


class Resource(NamedTuple):
    uri: str
    name: str


class Offer(NamedTuple):
    tools: tuple[ToolSpec, ...] = ()  # By the server's own names, and sorted by them.
    prompts: tuple[ServerPrompt, ...] = ()
    resources: tuple[Resource, ...] = ()


def remember(entry: McpEntry, offer: Offer) -> None:
    remember_json(_file_of(entry), {"tools": offer.tools})


def recall(entry: McpEntry) -> Offer:
    match recall_json(_file_of(entry)):
        case {"tools": list(rows)} if all(map(_is_spec, rows)):
            return Offer(tuple(ToolSpec(*row) for row in rows))
    return Offer()


def _is_spec(row: object) -> bool:
    return isinstance(row, list) and list(map(type, row)) == [str, str, dict]


def _file_of(entry: McpEntry) -> Path:
    from hashlib import sha256

    return cache_folder() / "mcp" / f"{sha256(ascii(vars(entry)).encode()).hexdigest()[:32]}.json"

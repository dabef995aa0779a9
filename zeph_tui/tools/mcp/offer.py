"""What a server offers, and the names that its tools have for a model.

Its tools are remembered, so that a late start does not change a request.
"""

import re
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from zeph_tui.base.messages import ToolSpec
from zeph_tui.base.text import encodable
from zeph_tui.config.files import cache_folder, recall_json, remember_json
from zeph_tui.config.tools import McpEntry

_MAX_NAME_CHARACTERS = 64
_MAX_SERVER_CHARACTERS = 40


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
    gaps: tuple[str, ...] = ()  # What is missing from those, in words that follow its name.


def prefix_of(server: str) -> str:
    plain = _plain(server)
    return f"{plain if plain[:1].isalpha() else f'mcp_{plain}'}"[:_MAX_SERVER_CHARACTERS] + "__"


def tool_name(server: str, tool: str, taken: Container[str]) -> str:
    """Return SERVER__TOOL, in a form that every wire takes."""
    name = prefix_of(server) + _plain(tool)
    if len(name) <= _MAX_NAME_CHARACTERS and name not in taken:
        return name
    mark = f"_{crc32(encodable(f'{server}/{tool}').encode()):08x}"
    return name[: _MAX_NAME_CHARACTERS - len(mark)] + mark


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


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

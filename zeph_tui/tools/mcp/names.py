"""The names that a server's tools have for a model: SERVER__TOOL, in a form every wire takes."""

import re
from collections.abc import Container
from zlib import crc32

from zeph_tui.base.text import encodable

_LONGEST = 64
_LONGEST_SERVER = 40


def prefix_of(server: str) -> str:
    plain = _plain(server)
    return f"{plain if plain[:1].isalpha() else f'mcp_{plain}'}"[:_LONGEST_SERVER] + "__"


def tool_name(server: str, tool: str, taken: Container[str]) -> str:
    name = prefix_of(server) + _plain(tool)
    if len(name) <= _LONGEST and name not in taken:
        return name
    mark = f"_{crc32(encodable(f'{server}/{tool}').encode()):08x}"
    return name[: _LONGEST - len(mark)] + mark


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)

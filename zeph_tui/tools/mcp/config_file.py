"""`--mcp-config FILE`: the JSON file that other MCP clients read too."""

import json
from pathlib import Path

from zeph_tui.base.decoding import read_json
from zeph_tui.base.errors import UserError
from zeph_tui.config.toml_file import dotted
from zeph_tui.config.tools import McpEntry
from zeph_tui.config.validation import Problems, keys_at, validated

_MAX_PROBLEMS = 20
_KEY = "mcpServers"


def read_mcp_config(file: Path) -> dict[str, McpEntry]:
    data = read_json(file)
    servers = data.get(_KEY) if isinstance(data, dict) else None
    if not isinstance(servers, dict):
        example = json.dumps({_KEY: {"git": {"command": "mcp-server-git"}}})
        raise UserError(f"{file} has no {_KEY} object. Write it as {example}.")
    problems: Problems = []
    entries, known = {}, keys_at(McpEntry)
    for name, entry in servers.items():
        if not isinstance(entry, dict):
            problems.append(((name,), 'write an object, such as {"command": "mcp-server-git"}.'))
        elif entry.get("disabled") is not True:
            # The other keys are other clients'. Some grant permissions there, and grant none here.
            ours = {k: v for k, v in entry.items() if k in known and v is not None}
            entries[name] = validated(McpEntry, ours, problems, (name,))
    if problems:
        lines = (f"{file}: {dotted((_KEY, *place))}: {advice}" for place, advice in problems)
        raise UserError("\n".join(list(lines)[:_MAX_PROBLEMS]))
    return entries

"""`--mcp-config FILE`: the JSON file that other MCP clients read too."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from zeph_tui.base.decoding import read_json
from zeph_tui.base.errors import UserError
from zeph_tui.config.toml_file import dotted
from zeph_tui.config.tools import McpEntry
from zeph_tui.config.validation import Problems, keys_at, validated
from zeph_tui.project.files import project_root

USUAL_FILES = (".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json")
_MAX_PROBLEMS = 20
_KEY = "mcpServers"
_PLACES = ((_KEY,), ("servers",), ("mcp", "servers"))
_OUR_KEYS = {
    "serverUrl": "url",
    "httpUrl": "url",
    "envFile": "env_file",
    "tools": "enabled_tools",
    "includeTools": "enabled_tools",
    "excludeTools": "disabled_tools",
    "disabledTools": "disabled_tools",
}


class McpFile(NamedTuple):
    entries: dict[str, McpEntry]
    left_out: list[str]  # The servers that are switched off, and the keys that are not used.


def read_mcp_config(file: Path, folder: Path | None = None) -> dict[str, McpEntry]:
    return read_mcp_file(file, folder).entries


def read_mcp_file(file: Path, folder: Path | None = None) -> McpFile:
    place, servers = _servers_in(file)
    problems: Problems = []
    read, known, workspace = McpFile({}, []), keys_at(McpEntry), _workspace_of(file, folder)
    for name, entry in servers.items():
        if not isinstance(entry, dict):
            problems.append(((name,), 'write an object, such as {"command": "mcp-server-git"}.'))
            continue
        given: dict[str, object] = {
            _OUR_KEYS.get(k) or k: value for k, value in entry.items() if value is not None
        }
        is_disabled = validated(bool, given.pop("disabled", False), problems, (name, "disabled"))
        is_enabled = validated(bool, given.pop("enabled", True), problems, (name, "enabled"))
        if is_disabled or not is_enabled:
            read.left_out.append(f"{name}, which is switched off")
            continue
        # The other keys are other clients'. Some grant permissions there, and grant none here.
        read.left_out.extend(dotted((name, k)) for k in given if k not in (*known, "type"))
        ours = {key: _filled(value, workspace) for key, value in given.items() if key in known}
        if place[-1] == "servers" and ours.get("command"):  # VS Code starts them there.
            ours.setdefault("cwd", ".")
        for key in ("cwd", "env_file"):
            if isinstance(path := ours.get(key), str) and not path.startswith(("$", "~")):
                ours[key] = str(workspace / path)
        read.entries[name] = validated(McpEntry, ours, problems, (name,))
    if problems:
        lines = (f"{file}: {dotted((*place, *rest))}: {advice}" for rest, advice in problems)
        raise UserError("\n".join(list(lines)[:_MAX_PROBLEMS]))
    return read


def _servers_in(file: Path) -> tuple[tuple[str, ...], dict[str, Any]]:
    data = read_json(file, with_comments=True)
    for place in _PLACES:
        found = data
        for key in place:
            found = found.get(key) if isinstance(found, dict) else None
        if isinstance(found, dict):
            return place, found
    example = json.dumps({_KEY: {"git": {"command": "mcp-server-git"}}})
    raise UserError(f"{file} has no {_KEY} or servers object. Write it as {example}.")


def _workspace_of(file: Path, start: Path | None) -> Path:
    """An editor's file is for the folder that holds `.vscode`. Any other is for this project."""
    folder = file.absolute().parent
    is_editors = folder.name in (".vscode", ".cursor") and folder.parent != Path.home()
    return folder.parent if is_editors else project_root(start)


def _filled(value: object, workspace: Path) -> object:
    """Fill in an editor's variables. `${env:NAME}` becomes our `${NAME}`."""
    editors = {
        "workspaceFolder": str(workspace),
        "workspaceRoot": str(workspace),
        "CLAUDE_PROJECT_DIR": str(workspace),
        "workspaceFolderBasename": workspace.name,
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }

    def fill(text: object) -> object:
        if not isinstance(text, str):
            return text
        text = re.sub(r"\$\{([\w/]+)\}", lambda name: editors.get(name[1], name[0]), text)
        return re.sub(r"\$\{env:(?!-)", "${", text)

    if isinstance(value, dict):
        return {key: fill(inner) for key, inner in value.items()}
    return list(map(fill, value)) if isinstance(value, list) else fill(value)

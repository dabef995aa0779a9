"""A call as a hook sees it: under the names and with the fields that other clients give it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from zeph_tui.base.messages import Json
from zeph_tui.project.project import Project
from zeph_tui.tools.builtin import patch_format
from zeph_tui.tools.builtin.arguments import Target
from zeph_tui.tools.groups import EVERY_SERVER
from zeph_tui.tools.tool import Tool

PATCH, _BASH, _FILE = "apply_patch", "Bash", "file_path"
# Each tool's name in Claude Code, and the fields there that stand for ours.
_ELSEWHERE: dict[str, tuple[str, dict[str, str]]] = {
    "run_shell": (_BASH, {"run_in_background": "background"}),
    "read_file": ("Read", {_FILE: "path"}),
    "write_file": ("Write", {_FILE: "path"}),
    "edit_file": ("Edit", {_FILE: "path", "old_string": "old", "new_string": "new"}),
    "list_files": ("Glob", {"pattern": "glob"}),
    "search_files": ("Grep", {}),
    "fetch_url": ("WebFetch", {}),
}


class Use(NamedTuple):
    """A call, or one file of a patch."""

    names: tuple[str, ...]  # Ours is last.
    fields: Json
    file: Target | None = None  # The one that it changes.
    patch: str = ""  # That change, as Codex would give it.

    def shown_to(self, matcher: str) -> tuple[str, Json] | None:
        """Return the name that a matcher knows it by, and its input."""
        names = [name for name in self.names if _matches(matcher, name)]
        if self.patch and PATCH in matcher and _matches(matcher, PATCH):
            return PATCH, self.fields | {"command": self.patch}
        # A guard that also sees commands would take the file's text for one.
        has_patch = self.patch and not _matches(matcher, _BASH)
        return (
            (names[0], self.fields | ({"command": self.patch} if has_patch else {}))
            if names
            else None
        )


def uses_of(tool: Tool[Any], given: Json, project: Project) -> list[Use]:
    """The tool has checked these arguments."""
    name = tool.spec.name
    if name == PATCH:
        return list(_files_of(given["input"], project))
    if EVERY_SERVER in tool.groups:
        return [Use((f"mcp__{name}", name), given)]
    if name not in _ELSEWHERE:
        return [Use((name,), given)]
    other, renamed = _ELSEWHERE[name]
    fields = given | {theirs: given[ours] for theirs, ours in renamed.items() if ours in given}
    if _FILE not in fields:
        return [Use((other, name), fields)]
    file = Target.of(given["path"], project)
    fields[_FILE] = str(file.path)
    if "edit" not in tool.groups:
        return [Use((other, name), fields)]
    return [Use((other, name), fields, file, _as_patch(file.name, given))]


def with_changes(name: str, given: Json, shown: Json, new: Json) -> Json:
    """Return a call's arguments with what a hook has changed in the input that it was shown."""
    ours = {"command": "input"} if name == PATCH else _ELSEWHERE.get(name, ("", {}))[1]
    return given | {ours.get(key, key): v for key, v in new.items() if v != shown.get(key)}


def _matches(matcher: str, name: str) -> bool:
    """Plain names match whole, so that `Write` is not `TodoWrite`. The rest is a regex."""
    if re.fullmatch(r"[\w|, -]+", matcher):
        return name in re.split(r"[|, ]+", matcher)
    return matcher == "*" or bool(re.search(matcher, name))


def _files_of(patch: str, project: Project) -> Iterator[Use]:
    for section in patch_format.sections_of(patch):
        old, new = section.sides
        edit = "Edit", {"old_string": old, "new_string": new}
        first = ("Write", {"content": new}) if section.verb == patch_format.ADD else edit
        for path, (name, fields) in ((section.path, first), (section.moved_to, edit)):
            if path:
                file = Target.of(path, project)
                fields = {"input": patch, "path": path, _FILE: str(file.path), **fields}
                yield Use((name, PATCH), fields, file, patch)


def _as_patch(path: str, given: Json) -> str:
    def signed(sign: str, key: str) -> list[str]:
        return [sign + line for line in (given.get(key) or "").splitlines()]

    if "content" in given:
        lines = [f"*** Add File: {path}", *signed("+", "content")]
    else:
        lines = [f"*** Update File: {path}", "@@", *signed("-", "old"), *signed("+", "new")]
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])

"""Where a path that a model names really leads, and whether the user must be asked about it."""

import os
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import did_you_mean
from zeph_tui.base.questions import Approval
from zeph_tui.config.tools import CHAT
from zeph_tui.project.access import IGNORED, OUTSIDE, SECRET, is_installed_software, real
from zeph_tui.project.editing import content_of
from zeph_tui.project.project import Project
from zeph_tui.tools.tool import Invocation, Permission, ToolError


class Target(NamedTuple):
    named: Path  # As it was given, from the chat's folder.
    path: Path  # With `..` and every link resolved.
    name: str  # As the model should give it back.
    is_inside: bool  # The project.

    @classmethod
    def of(cls, given: str, project: Project) -> "Target":
        if "\0" in given or not given.strip():
            raise ToolError(f"{given!r} is not a path.")
        named = project.folder / os.path.expanduser(given)  # noqa: PTH111
        path = real(named)
        is_inside = path.is_relative_to(project.root)
        name = os.path.relpath(path, project.folder) if is_inside else str(path)
        return cls(named, path, name, is_inside)

    def read(self) -> bytes:
        if (content := content_of(self.path, self.name)) is None:
            raise self.missing()
        return content

    def missing(self) -> ToolError:
        neighbours = [each.name for each in self.path.parent.glob("*")] if self.is_inside else []
        return ToolError(f"{self.name} does not exist.{did_you_mean(self.path.name, neighbours)}")


async def require_reading(target: Target, invocation: Invocation, verb: str = "Read") -> None:
    """ "Always" covers that one path, and is not offered for a secret."""
    objection = invocation.project.access.objection_to_reading(target.named)
    if invocation.mode() != CHAT:  # A job needs its build's output and its libraries' source.
        is_a_library = objection == OUTSIDE and is_installed_software(target.path)
        objection = None if objection == IGNORED or is_a_library else objection
    if objection:
        always = "" if objection == SECRET else f"{verb.lower()} {target.name}"
        title = f"{verb} this? It is {objection.reason}."
        approval = Approval(title, str(target.path), always=always)
        await invocation.require(Permission(approval, str(target.path), objection.is_allowable))

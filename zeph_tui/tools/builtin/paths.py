"""Where a path that a model names really leads, and whether that needs leave."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from zeph_tui.config.folders import config_file, data_folder
from zeph_tui.decoding import read_file
from zeph_tui.errors import did_you_mean
from zeph_tui.project.files import is_ignored
from zeph_tui.project.root import project_root, working_folder
from zeph_tui.project.secrets import is_secret
from zeph_tui.tools.tool import Invocation, Permission, ToolError
from zeph_tui.user import Approval

LARGEST_FILE = 20_000_000


class Target(NamedTuple):
    given: str
    path: Path  # With `..` and every link resolved.
    is_inside: bool  # The project.

    @classmethod
    def of(cls, given: str, root: Path) -> "Target":
        if "\0" in given or not given.strip():
            raise ToolError(f"{given!r} is not a path.")
        path = Path(os.path.realpath(working_folder() / os.path.expanduser(given)))  # noqa: PTH111
        return cls(given, path, path.is_relative_to(root))

    @property
    def name(self) -> str:
        return shown(self.path) if self.is_inside else str(self.path)

    def objection_to_reading(self) -> str | None:
        if not self.is_inside:
            return "outside the project"
        if is_secret(Path(self.given)) or is_secret(self.path) or is_our_own(self.path):
            return "a secret file"
        return "ignored by git" if is_ignored(self.path, project_root()) else None

    def read(self) -> bytes:
        try:
            mode = self.path.stat().st_mode
        except FileNotFoundError:
            raise self.missing() from None
        if stat.S_ISDIR(mode):
            raise ToolError(f"{self.name} is a folder.")
        if not stat.S_ISREG(mode):  # A pipe or a device may never end.
            raise ToolError(f"{self.name} is not an ordinary file.")
        return read_file(self.path, LARGEST_FILE, "Use a command to get a part of it.")

    def missing(self) -> ToolError:
        neighbours = [each.name for each in self.path.parent.glob("*")] if self.is_inside else []
        return ToolError(f"{self.name} does not exist.{did_you_mean(self.path.name, neighbours)}")


def shown(path: Path) -> str:
    """Return a path as the model should give it back."""
    return os.path.relpath(path, working_folder())


def own_folders() -> tuple[Path, ...]:
    """Return where the config and the saved chats are, which a project may happen to contain."""
    return config_file().parent.resolve(), data_folder().resolve()


def is_our_own(path: Path) -> bool:
    return any(map(path.is_relative_to, own_folders()))


async def require_reading(target: Target, invocation: Invocation, verb: str = "Read") -> None:
    if objection := target.objection_to_reading():
        always = f"{verb.lower()} any path"
        approval = Approval(f"{verb} this? It is {objection}.", str(target.path), always=always)
        await invocation.require(Permission(approval, "reading"))

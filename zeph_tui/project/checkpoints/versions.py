"""What stands at a path at one moment, and a change from one such version to another."""

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base import links

MAX_FILE_BYTES = 100_000_000
_UNSAVED = "?"


class Version(NamedTuple):
    mode: int  # The kind and the permissions, as `stat` gives them.
    digest: str = ""  # Of a file's bytes or a link's target. A folder has none.

    @classmethod
    def of(cls, mode: int, content: bytes) -> "Version":
        return cls(mode, hashlib.sha256(content).hexdigest())

    @classmethod
    def unsaved(cls, mode: int, sign: object = "") -> "Version":
        """Stand for content that is not kept. A different `sign` shows that it has changed."""
        return cls(mode, f"{_UNSAVED}{sign}")

    @property
    def is_saved(self) -> bool:
        return not self.digest.startswith(_UNSAVED)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


ABSENT = Version(0)


class Change(NamedTuple):
    name: str  # From the project's root, or absolute if it is outside.
    before: Version
    after: Version
    by_command: bool = False

    @property
    def reversed(self) -> "Change":
        return self._replace(before=self.after, after=self.before)

    @property
    def is_saved(self) -> bool:
        return self.before.is_saved and self.after.is_saved

    @property
    def label(self) -> str:
        return f"{self.name}/" if self.before.is_folder or self.after.is_folder else self.name


def unread(status: os.stat_result) -> Version:
    return Version.unsaved(status.st_mode, f"{status.st_size}:{status.st_mtime_ns}")


def read(path: Path) -> tuple[Version, bytes | None]:
    """Return what is at a path now, with its content if that can be kept. No link is followed."""
    try:
        status = links.exactly(os.lstat, path)
    except (FileNotFoundError, NotADirectoryError, links.LinkInTheWay):
        return ABSENT, None
    if stat.S_ISDIR(status.st_mode):
        return Version(status.st_mode), None
    try:
        if stat.S_ISLNK(status.st_mode):
            content = os.fsencode(links.exactly(os.readlink, path))
        elif stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            with open(path, "rb", opener=links.opener) as stream:
                content = stream.read()
        else:
            return unread(status), None
    except OSError:
        return unread(status), None
    return Version.of(status.st_mode, content), content


def runs_of(changes: list[Change]) -> dict[str, list[Change]]:
    """Join each path's changes, in order. A gap remains where someone else changed it between."""
    runs: dict[str, list[Change]] = {}
    for change in changes:
        own = runs.setdefault(change.name, [])
        if own and own[-1].after == change.before:
            last = own.pop()
            change = last._replace(
                after=change.after, by_command=last.by_command and change.by_command
            )
        if change.before != change.after:
            own.append(change)
    return {name: own for name, own in runs.items() if own}

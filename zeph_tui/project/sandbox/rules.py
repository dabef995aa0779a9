"""What one confined command may do, in terms that both kinds of sandbox can carry out."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from zeph_tui.project.access import is_within


class Scratch(NamedTuple):
    """A chat's private folder on the host. A command can write only to `temporary`."""

    folder: Path

    @property
    def temporary(self) -> Path:
        return self.folder / "tmp"

    @property
    def empty_folder(self) -> Path:
        return self.folder / "empty"

    @property
    def blank_file(self) -> Path:
        return self.folder / "blank"


class Rules(NamedTuple):
    """All paths are real and exist. Whatever is not named can be read, and not written."""

    folder: Path  # Where the command starts.
    scratch: Scratch
    writable: Sequence[Path] = ()
    read_only: Sequence[Path] = ()  # Within what is writable.
    hidden: Sequence[Path] = ()
    needed: Sequence[Path] = ()  # These stay in sight even if they are in the host's /tmp.
    stand_ins: Mapping[Path, Path] = {}  # Files that are shown in place of others, if possible.
    network: bool = False

    @property
    def pinned(self) -> list[Path]:
        """Return the folders that must not be renamed, or a file could slip out of its rule."""
        inside = tuple(os.path.join(place, "") for place in self.writable)  # noqa: PTH118
        guarded = (path for path in (*self.read_only, *self.hidden) if str(path).startswith(inside))
        above = {folder for path in guarded for folder in path.parents}
        fixed = {*self.writable, *self.read_only}
        return sorted(
            folder
            for folder in above - fixed
            if is_within(folder, self.writable) and not is_within(folder, self.read_only)
        )


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Leave out each path that lies within another."""
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not (kept and is_within(path, kept[-1:])):
            kept.append(path)
    return kept

"""A copy that stands at its project's path: how a path that a command sees maps to the disk."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from zeph_tui.project.access import is_within

_MAX_LINKS = 40  # As in the kernel.


class Mount(NamedTuple):
    copy: Path
    place: Path  # The project's root.
    home: Path  # The folder around the copy, with all else that is its own.
    # What is not copied, such as .venv: by the path that a command sees, where it really is.
    borrowed: Mapping[Path, Path]

    def seen(self, path: Path) -> Path:
        return self.place / path.relative_to(self.copy) if is_within(path, [self.copy]) else path

    def on_disk(self, seen: Path) -> Path:
        if not is_within(seen, [self.place]):
            return seen
        for lent in (seen, *seen.parents):
            if lent in self.borrowed:
                return self.borrowed[lent] / seen.relative_to(lent)
        return self.copy / seen.relative_to(self.place)

    def real(self, seen: Path) -> Path:
        """Resolve `..` and every link as a command would, since a link may name the project."""
        path, waiting, links = Path(), [*reversed(seen.parts)], 0
        while waiting:
            part = waiting.pop()
            step = path.parent if part == ".." else path / part
            if links < _MAX_LINKS and os.path.islink(link := self.on_disk(step)):  # noqa: PTH114
                waiting += reversed(link.readlink().parts)
                links += 1
            else:
                path = step
        return path

    def is_private(self, source: Path) -> bool:
        """Tell whether a folder is the copy's own, and so may be written."""
        return is_within(source, [self.home])

    @property
    def mount_points(self) -> list[Path]:
        return [self.copy / lent.relative_to(self.place) for lent in self.borrowed]

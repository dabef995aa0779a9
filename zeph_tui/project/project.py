"""The folder that one chat works in, and all that governs what is done there."""

from collections.abc import Iterable
from pathlib import Path

from zeph_tui.project.access import Access, real
from zeph_tui.project.root import project_root


class Project:
    def __init__(self, folder: Path, *, config_files: Iterable[Path] = ()) -> None:
        self.folder = real(folder)  # Relative paths start here, and so do commands.
        self.root = project_root(self.folder)
        self.access = Access(self.root, config_files=config_files)

"""The folder that one chat works in, and all that governs what is done there."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from zeph_tui.config.files import checkpoints_file
from zeph_tui.config.tools import SandboxEntry
from zeph_tui.project.access import Access, real
from zeph_tui.project.files import project_root
from zeph_tui.project.git_state import git_state

if TYPE_CHECKING:
    from zeph_tui.project.background import Background
    from zeph_tui.project.checkpoints.checkpoints import Checkpoints
    from zeph_tui.project.sandbox.sandbox import Sandbox


class Project:
    """The sandbox and the checkpoints load when they are first used."""

    def __init__(
        self,
        folder: Path,
        *,
        root: Path | None = None,
        config_files: Iterable[Path] = (),
        sandbox: SandboxEntry | None = None,
        chat: str | None = None,
    ) -> None:
        """Without a saved `chat`, the checkpoints last only as long as the process."""
        self.folder = real(folder)  # Relative paths start here, and so do commands.
        self.root = real(root) if root else project_root(self.folder)
        self.sandbox_entry = sandbox = sandbox or SandboxEntry()
        self.access = Access(self.root, config_files=config_files, writable=sandbox.writable)
        self.skill_folders: tuple[Path, ...] = ()  # The user's own, which a job may read unasked.
        self._chat = chat

    @property
    def original(self) -> "Project":
        """The project that the model believes it works in. Only a `Copy` has another."""
        return self

    @property
    def is_copy(self) -> bool:
        return self.original is not self

    def locate(self, given: str) -> tuple[Path, Path]:
        """Return where a path that a model gives is on the disk: as named, and then resolved."""
        return self.folder / given, real(self.folder / given)

    def as_seen(self, text: str) -> str:
        """Return a text with its paths as the model knows them."""
        return text

    def git_state(self) -> str:
        return git_state(self.access)

    @cached_property
    def sandbox(self) -> "Sandbox":
        from zeph_tui.project.sandbox.sandbox import Sandbox

        return Sandbox(self.folder, self.access, network=self.sandbox_entry.network)

    @cached_property
    def background(self) -> "Background":
        from zeph_tui.project.background import Background

        return Background(self.access, lambda: self.checkpoints)

    @cached_property
    def checkpoints(self) -> "Checkpoints":
        from zeph_tui.project.checkpoints.checkpoints import Checkpoints

        return Checkpoints(self.access, self._chat or "", is_private=not self._chat)

    @property
    def has_checkpoints(self) -> bool:
        """Tell without loading them, where no chat has changed a file of this project."""
        is_possible = "checkpoints" in vars(self) or os.path.lexists(checkpoints_file(self.root))
        return is_possible and self.checkpoints.exist

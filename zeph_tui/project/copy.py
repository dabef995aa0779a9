"""A throwaway copy of a project, for a job that must not touch the project itself."""

import asyncio
import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from zeph_tui.base import links
from zeph_tui.base.concurrency import in_background, in_thread
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.project.access import (
    PROTECTED,
    Access,
    Objection,
    is_within,
    real,
)
from zeph_tui.project.checkpoints.recorder import NotCovered, check_size, secrets_test
from zeph_tui.project.checkpoints.scanner import Scanner, lineage_of
from zeph_tui.project.checkpoints.versions import MAX_FILE_BYTES
from zeph_tui.project.project import Project
from zeph_tui.project.sandbox.mount import Mount
from zeph_tui.project.sandbox.sandbox import CAN_MOUNT, NO_GIT_CONFIG, CopySandbox
from zeph_tui.project.throwaway import Throwaway, clear_leftovers

_SUBMODULE = "160000 "
_OUTPUT = re.compile(
    r"target|_?build|obj|\.?(.*cache|te?mp|coverage)|\.(next|nuxt|svelte-kit|turbo|gradle|vite.*)"
)


class Copy(Project):
    """A project's files in a temporary folder, which the sandbox mounts at the project's own path.

        async with await Copy.make(project, commit) as copy:
            session = Session.new(runtime, selection, private=True, project=copy)

    So a model sees the paths that it would in the project, and an editable install imports the
    copy. Git's folder, dependencies and other large ignored folders are borrowed, not copied, and
    never change in the project. Secret files are left empty. Nothing runs outside the sandbox.
    """

    def __init__(self, original: Project) -> None:
        self._home = Throwaway()
        root = self._home.files / original.root.name
        super().__init__(root / original.folder.relative_to(original.root), root=root)
        self._original, self.sandbox_entry = original, original.sandbox_entry
        self._borrowed: dict[Path, Path] = {}
        self.mount = Mount(root, original.root, self._home.path, self._borrowed)
        self.access = _CopyAccess(original.access, self.mount)
        self.commit = ""
        self.notes: list[str] = []  # On the files that are not as they were asked for.

    @classmethod
    async def make(cls, project: Project, commit: str = "") -> Self:
        """Copy the files as they are, or as they were at a commit with today's ignored ones.

        The project may be another copy, if not one of a commit.
        A UserError says why none can be made, with the fix.
        """
        await check_possible(project.original)
        commit = commit and await asyncio.to_thread(find_commit, project.original, commit)
        copy = None
        try:
            copy = cls(project.original)
            await in_thread(partial(copy._fill, project, commit))
        except BaseException as error:
            if copy:
                copy.close()
            if isinstance(error, OSError | NotCovered):
                full = f"{error}. To keep copies on another disk, set TMPDIR"
                cause = full if isinstance(error, OSError) else error
                raise UserError(f"The project cannot be copied: {cause}.") from None
            raise
        in_background(clear_leftovers)
        return copy

    @classmethod
    async def several(cls, project: Project, count: int, before: Collection[str]) -> list[Self]:
        """Return copies that are alike, of the files as they were before some turns."""
        copies = [first := await cls.make(project)]
        try:
            if project.has_checkpoints:
                first.notes = await project.checkpoints.rewind(first.root, before)
            while len(copies) < count:
                copies.append(await cls.make(first))
        except BaseException:
            for copy in copies:
                copy.close()
            raise
        return copies

    def close(self) -> None:
        """Stop its commands and have it removed, without waiting."""
        self.background.stop_all()
        self._home.remove()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.background.end_all()
        finally:
            self.close()
        await in_thread(self._home.wait)

    @property
    def original(self) -> Project:
        return self._original

    @cached_property
    def sandbox(self) -> CopySandbox:
        access, network = self.original.access, self.sandbox_entry.network
        return CopySandbox(self.folder, self.access, access, self.mount, network=network)

    def git_state(self) -> str:
        at_commit = f"no branch, at commit {self.commit[:12]}; nothing uncommitted"
        return at_commit if self.commit else self.original.git_state()

    def locate(self, given: str) -> tuple[Path, Path]:
        seen = self.original.folder / given
        named, path = self.mount.on_disk(seen), self.mount.on_disk(self.mount.real(seen))
        return named if real(named) == path else path, path

    def as_seen(self, text: str) -> str:
        return text.replace(str(self.root), str(self.original.root))

    def _fill(self, source: Project, commit: str) -> None:
        scan = Scanner(source.access).scan(())
        check_size(scan)
        self.root.mkdir()
        entries = scan.entries
        if isinstance(source, Copy):
            self.notes = source.notes
            for path in source.mount.borrowed:
                self._borrow(path.relative_to(self.original.root))
        if commit:
            carried = self._check_out(commit)
            entries = {n: s for n, s in entries.items() if self._is_carried(n, carried)}
        is_secret, folders = secrets_test(self.original.access), {}
        for name, status in entries.items():  # A folder comes before what is in it.
            if self._home.is_gone:
                return
            old, new, mode = f"{source.root}/{name}", f"{self.root}/{name}", status.st_mode
            # It has gone or been replaced, or the commit lacks its folder.
            with suppress(FileNotFoundError, links.LinkInTheWay):
                if stat.S_ISLNK(mode):
                    os.symlink(os.readlink(old), new)  # noqa: PTH115, PTH211
                elif stat.S_ISDIR(mode):
                    Path(new).mkdir(exist_ok=True)
                    if name in scan.closed:
                        self._borrow(name)
                    else:
                        folders[Path(new)] = stat.S_IMODE(mode)
                elif not stat.S_ISREG(mode):
                    continue
                elif is_secret(name):
                    Path(new).touch(0o600)
                elif status.st_size > MAX_FILE_BYTES or not os.access(old, os.R_OK):
                    Path(new).touch()
                    self._borrow(name)
                else:
                    _copy_file(old, new, status)
        for folder, permissions in folders.items():  # Only now, since one may be read-only.
            folder.chmod(permissions)
        if (self.root / ".git").is_dir():  # The file tools read these rules from the copy.
            with suppress(OSError):
                (self.root / ".git/info").mkdir(exist_ok=True)
                shutil.copy(self.original.root / ".git/info/exclude", self.root / ".git/info")
        self.folder.mkdir(parents=True, exist_ok=True)

    def _borrow(self, name: str | Path) -> None:
        """A build could not run with its output read-only, so it gets an empty folder for that."""
        path = self.original.root / name
        if path in self._borrowed:
            return
        is_output = _OUTPUT.fullmatch(path.name) and path.is_dir()
        self._borrowed[path] = Path(tempfile.mkdtemp(dir=self._home.path)) if is_output else path
        for cache in path.glob(".*") if path.name == "node_modules" else ():
            if _OUTPUT.fullmatch(cache.name) and not cache.is_symlink():
                self._borrow(cache)

    def _check_out(self, commit: str) -> set[str]:
        """Return the names that no commit holds: what git ignores, and submodules.

        The copy gets a git folder of its own. So no filter or hook of the project's is run, and
        its history ends at the commit.
        """
        project, own = self.original, self.root / ".git"
        ask = partial(project.access.git, project.root, "rev-parse", "--path-format=absolute")
        common = Path(ask("--git-common-dir").removesuffix("\n"))

        def git(*arguments: str, **variables: str) -> str:
            done = subprocess.run(
                [project.access.program("git") or "git", "-C", self.root, *arguments],
                env={"PATH": os.defpath} | NO_GIT_CONFIG | variables,
                input=b"",
                capture_output=True,
            )
            if done.returncode:
                said = one_line(done.stderr.decode(errors="replace"), 200)
                raise UserError(f"The commit {commit[:12]} cannot be checked out: {said}")
            return os.fsdecode(done.stdout)

        git("init", "--template=", f"--object-format={ask('--show-object-format').strip()}")
        (own / "HEAD").write_text(f"{commit}\n")
        if (common / "shallow").is_file():
            shutil.copy(common / "shallow", own)
        git("read-tree", "-u", "--reset", commit, GIT_OBJECT_DIRECTORY=str(common / "objects"))
        self._borrowed[project.root / ".git/objects"] = real(common / "objects")
        self.commit = commit
        staged = git("ls-files", "--stage", "-z").split("\0")
        submodules = {line.partition("\t")[2] for line in staged if line.startswith(_SUBMODULE)}
        walked = project.access.walk(project.root)
        return submodules | {name.rstrip("/") for name, why, _ in walked if why == "ignored by git"}

    def _is_carried(self, name: str, carried: Collection[str]) -> bool:
        """Nothing of the commit's is replaced, nor written through if it is a link."""
        path, lineage = self.root / name, lineage_of(name)
        if path.name == ".git" or not any(above in carried for above in lineage):
            return False
        return real(path.parent) == path.parent and not os.path.lexists(path)


class _CopyAccess(Access):
    """What is guarded in the project is guarded in its copy, since a change may be kept."""

    def __init__(self, original: Access, mount: Mount) -> None:
        super().__init__(mount.copy, config_files=original.config_files)
        self._original, self._mount = original, mount

    def objection_to_reading(self, path: Path, target: Path | None = None) -> Objection | None:
        if is_within(target := target or real(path), self._mount.borrowed):
            return self._original.objection_to_reading(path, target)
        return super().objection_to_reading(path, target)

    def objection_to_writing(self, path: Path, target: Path | None = None) -> Objection | None:
        is_protected = self._original.objection_to_writing(self._mount.seen(path)) == PROTECTED
        return super().objection_to_writing(path, target) or (PROTECTED if is_protected else None)

    def is_secret(self, path: Path) -> bool:
        return super().is_secret(path) or self._original.is_secret(self._mount.seen(path))

    def program(self, name: str) -> str | None:
        return self._original.program(name)

    def git_paths(self, repository: Path) -> tuple[Path, ...]:
        return self._original.git_paths(self._mount.seen(repository))


async def check_possible(project: Project) -> None:
    """Raise a UserError, with the fix, if no job can run in a copy of this project."""
    if not project.access.is_ordinary:
        raise UserError(f"{project.root} is not a project, so it is not copied. Start in one.")
    if is_within(temporary := real(Path(tempfile.gettempdir())), [project.root]):
        raise UserError(f"Copies go in {temporary}, which is in the project. Set TMPDIR elsewhere.")
    if not CAN_MOUNT:
        raise UserError("Jobs in copies need Linux's sandbox. Use a Linux container or machine.")
    if problem := await asyncio.to_thread(project.sandbox.problem):
        raise UserError(f"Jobs in copies need the sandbox, and there is none. {problem}")


def find_commit(project: Project, name: str) -> str:
    """Return the full id of a commit, tag or branch of the project, or raise a UserError."""
    ask = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    is_possible = os.path.lexists(project.root / ".git") and "\0" not in name
    # With no protocol allowed, a partial clone fetches nothing.
    found = is_possible and project.access.git(project.root, *ask, GIT_ALLOW_PROTOCOL="").strip()
    if not found or not found.isalnum():
        raise UserError(
            f"{project.root} has no commit {one_line(name, 80)!r}. Correct it, or fetch it."
        )
    return found


def _copy_file(old: str, new: str, status: os.stat_result) -> None:
    """Build tools go by the times. A link that has come since the scan is not followed."""
    with open(old, "rb", opener=links.opener) as source, open(new, "wb") as copy:  # noqa: PTH123
        shutil.copyfileobj(source, copy)
    os.chmod(new, stat.S_IMODE(status.st_mode))  # noqa: PTH101
    os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))

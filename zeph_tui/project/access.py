"""The access policy: whether a path may be read or written without asking."""

# Path raises for a folder that may not be entered, and os.path does not.
# ruff: noqa: PTH110, PTH111, PTH113
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base import links
from zeph_tui.base.decoding import read_file
from zeph_tui.base.errors import UserError
from zeph_tui.project.files import Entry, Reason, is_ignored, walk
from zeph_tui.project.secrets import is_secret, is_secret_name, secret_places


class Objection(NamedTuple):
    """Why the user must be asked first."""

    reason: str  # It follows "It is".
    is_allowable: bool = False  # Whether `--allow` can answer for the user.


SECRET = Objection("a secret file")
PROTECTED = Objection("a file that can make programs run, or that configures an agent")
OUTSIDE = Objection("outside the project", is_allowable=True)
IGNORED = Objection("ignored by git", is_allowable=True)

# Git, a shell, an editor or an agent obeys these unasked, and outside any sandbox.
_PROTECTED_NAMES = """
    .git .gitconfig .gitmodules .githooks .husky .pre-commit-config.yaml lefthook.yml .lefthook.yml
    .hg .jj .envrc .direnv .autoenv.zsh mise.toml .mise.toml mise.local.toml .mise.local.toml
    .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .ripgreprc
    .vscode .idea .zed .devcontainer .nvim.lua .nvimrc .exrc .lazy.lua .dir-locals.el
    .zeph-tui.toml .zeph-tui .mcp.json .agents .claude .codex .cursor .gemini .opencode
    lefthook.yaml lefthook.toml lefthook-local.yml .lefthook .mise .envrc.local .aider.conf.yml
    opencode.json opencode.jsonc agents.md agents.override.md claude.md claude.local.md gemini.md
"""
PROTECTED_NAMES = frozenset(_PROTECTED_NAMES.split())
_USERS_OWN = ".config .local .local/bin .local/share Library"
_KERNEL_FOLDERS = ("/proc", "/dev")  # They show each process's variables and open files.
_SYSTEM_FOLDERS = ("/usr", "/lib", "/opt/homebrew", "/nix/store")
_LIBRARY_FOLDER = r"/(site-packages|node_modules|lib/python[0-9.]+|\.cargo/registry|pkg/mod)/"
_GIT_SECONDS = 5


class Access:
    """The file tools, mentions, /write and the sandbox all take their answers from here."""

    def __init__(
        self, root: Path, *, config_files: Iterable[Path] = (), writable: Iterable[Path] = ()
    ) -> None:
        self.root = root
        self.home = real(Path(os.path.expanduser("~")))
        self.config_files = tuple(map(real, config_files))  # Ours, wherever a flag puts them.
        self.also_writable = tuple(map(real, writable))
        self._git_paths: dict[Path, tuple[object, tuple[Path, ...]]] = {}

    @property
    def is_ordinary(self) -> bool:
        """Whether the root is a project, and not the user's or the system's own folder."""
        own = (self.home / name for name in _USERS_OWN.split())
        return self.root not in (self.home, *own, Path(self.root.anchor))

    def objection_to_reading(self, path: Path, target: Path | None = None) -> Objection | None:
        """Whoever goes on to open the path gives the `target` that they have resolved it to."""
        target = target or real(path)
        if any(map(self.is_secret, {path, target})):
            return SECRET
        if not self.contains(target):
            return OUTSIDE
        return IGNORED if is_ignored(target, self.root) else None

    def objection_to_writing(self, path: Path, target: Path | None = None) -> Objection | None:
        target = target or real(path)
        if any(map(self.is_secret, {path, target})):
            return SECRET
        if not (self.contains(target) or is_within(target, self.also_writable)):
            return OUTSIDE._replace(is_allowable=False)
        return PROTECTED if self._is_protected(path) or self._is_protected(target) else None

    def read_own(self, file: Path, limit: int, advice: str) -> bytes:
        """Read a project's own prompt or instructions, unless a link makes them some other file."""
        target = real(file)
        if objection := self.objection_to_reading(file, target) if target != file else None:
            raise UserError(f"{file} is not read, since what it links to is {objection.reason}.")
        return read_file(target, limit, advice, links.opener)

    def is_secret(self, path: Path) -> bool:
        target = real(path)
        is_the_kernels = is_within(target, map(Path, _KERNEL_FOLDERS)) and not self.contains(target)
        is_ours = not {_folded(path), _folded(target)}.isdisjoint(map(_folded, self.config_files))
        return is_secret(path) or is_ours or is_the_kernels

    def contains(self, target: Path) -> bool:
        """Tell whether a real path is the project's. The user's own dot files never are."""
        if not target.is_relative_to(self.root) or self.root == Path(self.root.anchor):
            return False
        if self.home.is_relative_to(self.root) and self.home in target.parents:
            top = target.relative_to(self.home).parts[0]
            return self.root == self.home and not (top.startswith(".") or top.lower() == "library")
        return True

    def walk(
        self, folder: Path, enters: Callable[[str], bool] | None = None, top: Path | None = None
    ) -> Iterator[Entry]:
        """Yield the files below a folder by name, and what is skipped. No file is opened.

        Whether the folder itself may be read is for the caller to ask: an ignored or outside one
        gives its files, but for the secrets. A skipped folder is one entry. Those for whose name
        `enters` is false are left out. `top` is what the folder was resolved to when it was judged.
        """
        top = top or real(folder)
        is_all_secret, is_inside = self.is_secret(folder), self.contains(top)
        # To ask `objection_to_reading` of each entry would take many times as long.
        ours = filter(self.is_secret, (*self.config_files, *map(Path, _KERNEL_FOLDERS)))
        places = {*secret_places(), *(str(path).lower() for path in ours)}
        in_home = f"{self.home}/"

        def withheld(path: str, target: str | None, is_folder: bool) -> Reason | None:
            name = path.rpartition("/")[2]
            if is_all_secret or path.lower() in places or is_secret_name(name, is_folder=is_folder):
                return "secret"
            if is_inside and path == in_home + name and not self.contains(Path(path)):
                return "outside the project"
            return self._reason_to_skip_link(Path(path), Path(target), top) if target else None

        return walk(top, self.root, withheld, enters)

    def _reason_to_skip_link(self, link: Path, target: Path, walked: Path) -> Reason | None:
        """A clone can hold a link to anything. In an outside folder, one must stay in it."""
        if self.is_secret(link) or self.is_secret(target):
            return "secret"
        stays = target.is_relative_to(walked) and not self.contains(walked)
        if not (os.path.isfile(target) and (stays or self.contains(target))):
            return "a link"
        return "ignored by git" if is_ignored(target, self.root) else None

    @cached_property
    def own_program(self) -> tuple[Path, ...]:
        """Return our own code, where it is installed in the project. It runs unconfined."""
        places = {real(Path(sys.prefix)), real(Path(__file__).parents[1])}
        return tuple(place for place in places if self.root in place.parents)

    def program(self, name: str) -> str | None:
        """Find a program on the PATH, where no confined command could have put it."""
        writable = (*([self.root] if self.is_ordinary else []), *self.also_writable)
        folders = filter(os.path.isabs, os.get_exec_path())
        found = (shutil.which(name, path=folder) for folder in folders)
        return next(
            (
                path
                for path in filter(None, found)
                # A link in the project can lead anywhere, so each step of the way counts.
                if not any(is_within(real(p), writable) for p in (Path(path), *Path(path).parents))
            ),
            None,
        )

    def git_paths(self, repository: Path) -> tuple[Path, ...]:
        """Return a repository's git folder, config files and hooks, which may lie anywhere."""
        configs = (repository / ".git/config", self.home / ".gitconfig")
        version = [os.path.exists(file) and file.stat().st_ctime_ns for file in configs]
        known = self._git_paths.get(repository)
        if known is None or known[0] != version:
            known = self._git_paths[repository] = version, self._ask_git(repository)
        return known[1]

    def git(self, folder: Path, *arguments: str, **variables: str) -> str:
        """Return what git prints, or "" if it fails. It runs unconfined."""
        return self.git_within(_GIT_SECONDS, folder, *arguments, **variables)

    def git_within(self, seconds: float, folder: Path, *arguments: str, **variables: str) -> str:
        if not (git := self.program("git")):
            return ""
        command = [git, "-C", str(folder), *arguments]
        environment = without_loader_variables(os.environ) | variables
        try:
            done = subprocess.run(
                command, env=environment, input=b"", capture_output=True, timeout=seconds
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
        return os.fsdecode(done.stdout) if done.returncode == 0 else ""

    def _ask_git(self, repository: Path) -> tuple[Path, ...]:
        """These two commands only read the config. They run nothing that it names."""
        ask = partial(self.git, repository)
        names = ask("rev-parse", "--git-path", "hooks", "--git-common-dir").splitlines()
        hooks = [*(repository / names[0]).glob("*")] if names else []
        origins = ask("config", "--list", "--show-origin", "--name-only", "-z").split("\0")[::2]
        names += {origin.removeprefix("file:") for origin in origins if origin.startswith("file:")}
        paths = {*(real(repository / name) for name in names), *map(real, hooks)}
        return tuple(sorted(paths - {repository}))

    def _is_protected(self, path: Path) -> bool:
        below = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        if not PROTECTED_NAMES.isdisjoint(map(str.lower, below.parts)):
            return True
        folders = [folder for folder in path.parents if folder.is_relative_to(self.root)]
        obeyed = [*self.own_program]
        for folder in folders:
            obeyed += filter(os.path.islink, _protected_in(folder))
            if os.path.exists(folder / ".git"):
                obeyed += self.git_paths(folder)
        is_bare = path.name in ("HEAD", "config") and is_bare_repository(_all_in(path.parent))
        return is_bare or is_within(_folded(path), map(_folded, map(real, obeyed)))


def real(path: Path) -> Path:
    """Resolve `..` and every link. Unlike Path.resolve, this does not raise at a loop."""
    return Path(os.path.realpath(path))


def _folded(path: Path) -> Path:
    """On the disks of macOS, this names the same file."""
    return Path(str(path).lower())


def is_within(path: Path, places: Iterable[Path]) -> bool:
    """The paths are absolute. Path.is_relative_to takes ten times as long."""
    parts = path.parts
    return any(parts[: len(place.parts)] == place.parts for place in places)


def without_loader_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """These can make an unconfined program load a library that a command put in the project."""
    return {k: v for k, v in environment.items() if not k.startswith(("LD_", "DYLD_"))}


def is_installed_software(target: Path) -> bool:
    is_the_systems = is_within(target, map(Path, _SYSTEM_FOLDERS))
    return is_the_systems or bool(re.search(_LIBRARY_FOLDER, f"{target}/"))


def is_bare_repository(names: Iterable[str]) -> bool:
    """Git takes a folder with these and a HEAD for a repository, and obeys its `config`."""
    return {"objects", "refs"}.issubset(names)


def _all_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []


def _protected_in(folder: Path) -> list[Path]:
    return [folder / name for name in _all_in(folder) if name.lower() in PROTECTED_NAMES]

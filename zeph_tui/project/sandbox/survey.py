"""The access policy as lists of paths, which is how a sandbox takes it."""

# Strings and os.path, since this runs before and after every command.
# ruff: noqa: PTH110, PTH112, PTH119
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.project.access import PROTECTED_NAMES, Access, is_bare_repository
from zeph_tui.project.files import is_settled
from zeph_tui.project.sandbox.mount import Mount
from zeph_tui.project.secrets import is_secret_name, secret_places

MAX_FOLDERS = 100_000
_MAX_NEIGHBOURS = 200
# Other people's code, whose certificates and test keys are nobody's secret.
_LIBRARIES = frozenset(("node_modules", "site-packages", "dist-packages", "__pycache__"))


class Findings(NamedTuple):
    hidden: set[str]  # Real paths that exist.
    protected: dict[str, str]  # Those with a protected name, each with its real path.
    obeyed: dict[str, bool]  # Real paths that those lead to, and whether each exists.
    closed: set[str]  # Folders of the project that cannot be searched. They are hidden too.


class _Folder(NamedTuple):
    folders: list[str]
    secrets: list[str]
    protected: list[str]
    is_closed: bool = False


class Survey:
    """It remembers each folder, and lists it again only when its entries have changed."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._known: dict[str, tuple[tuple[int, int], _Folder]] = {}

    def findings(self) -> Findings:
        access, root = self._access, str(self._access.root)
        secrets = [*secret_places().values(), *map(str, access.config_files)]
        hidden = {path for path in secrets if os.access(path, os.F_OK)}  # Most are missing.
        protected: list[str] = []
        closed = set()
        found = [secret for folder in self._neighbours() for secret in folder.secrets]
        waiting = [root] if access.is_ordinary else []
        for _ in range(MAX_FOLDERS):
            if not waiting:
                break
            if (path := waiting.pop()) not in hidden:
                folder = self._listing(path)
                waiting += folder.folders
                found += folder.secrets
                protected += folder.protected
                if folder.is_closed:
                    closed.add(path)
        else:
            raise UserError(f"{root} has over {MAX_FOLDERS:,} folders to check for secret files")
        hidden.update(filter(os.path.exists, map(os.path.realpath, found)))
        hidden.discard(os.devnull)  # People link their shell's history to it.
        named = {path: os.path.realpath(path) for path in protected}
        obeyed = [*named.values(), *map(str, (access.home, *access.own_program))]
        for git in (path for path in named if os.path.basename(path) == ".git"):
            obeyed += map(str, access.git_paths(Path(git).parent))
        for place in access.also_writable:
            obeyed += map(os.path.realpath, self._listing(str(place)).protected)
        writable = tuple(f"{place}/" for place in (root, *access.also_writable))
        inside = (path for path in obeyed if path.startswith(writable))
        return Findings(hidden, named, {path: os.path.exists(path) for path in inside}, closed)

    def _neighbours(self) -> Iterator[_Folder]:
        """The whole disk cannot be searched, so look where secret files most often lie."""
        access = self._access
        places = {access.home, access.home / ".config", access.root.parent, *access.also_writable}
        for place in map(str, places):
            if _is_open(place):
                yield (folder := self._listing(place))
                readable = filter(_is_open, folder.folders)
                yield from map(self._listing, islice(readable, _MAX_NEIGHBOURS))

    def _listing(self, path: str) -> _Folder:
        try:
            status = os.lstat(path)
            version = status.st_ino, status.st_ctime_ns
            if (known := self._known.get(path)) and known[0] == version:
                return known[1]
            is_lasting, folder = is_settled(status), _list(path)
        except OSError:
            # A command could open it, and it may hold anything.
            return _Folder([], [path], [], is_closed=True)
        if is_lasting:
            self._known[path] = version, folder
        return folder


class CopySurvey(Survey):
    """It adds the project's own findings, since a copy lacks its surroundings and its git."""

    def __init__(self, access: Access, original: Access, mount: Mount) -> None:
        super().__init__(access)
        self._original, self._mount = Survey(original), mount

    def findings(self) -> Findings:
        own, theirs, inside = super().findings(), self._original.findings(), f"{self._mount.copy}/"

        def on_disk(paths: Iterable[str]) -> Iterator[str]:
            mount = self._mount
            return (str(mount.on_disk(mount.real(mount.seen(Path(path))))) for path in paths)

        obeyed = (p for p in on_disk([*theirs.obeyed, *own.protected]) if p.startswith(inside))
        return own._replace(
            hidden=set(filter(os.path.exists, on_disk(own.hidden | theirs.hidden))),
            obeyed=own.obeyed | {path: os.path.exists(path) for path in obeyed},
        )


def _is_open(folder: str) -> bool:
    return os.access(folder, os.R_OK | os.X_OK)


def _list(path: str) -> _Folder:
    if not _is_open(path):  # Its names alone are of no use: no mount could reach them.
        raise PermissionError(path)
    folder = _Folder([], [], [])
    with os.scandir(path) as found:
        entries = {entry.name: entry for entry in found}
    for name, entry in entries.items():
        is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
        is_secret = is_secret_name(name, is_folder=is_folder)
        is_protected = name.lower() in PROTECTED_NAMES
        if is_secret:
            folder.secrets.append(entry.path)
        if is_protected or (name in ("HEAD", "config") and is_bare_repository(entries)):
            folder.protected.append(entry.path)
        is_passed_over = is_secret or name == ".git" or name in _LIBRARIES
        if is_folder and not (is_passed_over or entry.is_symlink()):
            folder.folders.append(entry.path)
    return folder

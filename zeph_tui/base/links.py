"""Reaching a resolved path without following a link at any step of it.

A background command can put a link in the place of a file or a folder just after the access policy
has judged the path. The search process loads this file too, so it needs the standard library alone.
"""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Entries = AbstractContextManager[Iterator[os.DirEntry[str]]]

# Linux's and macOS's ways to pass through a folder that may not be listed.
_PASSING = getattr(os, "O_PATH", 0) or getattr(os, "O_SEARCH", os.O_RDONLY)
_LISTING = os.O_RDONLY | os.O_DIRECTORY


class LinkInTheWay(OSError):
    def __init__(self, what: str) -> None:
        super().__init__(errno.ELOOP, f"{what} is now a link")


@contextmanager
def folder_of(path: Path | str, *, make: bool = False) -> Iterator[int]:
    """Yield a descriptor of the folder that holds an absolute path."""
    folder = os.open("/", _PASSING)
    try:
        for name in filter(None, str(path).split("/")[:-1]):
            if make and not _mode_of(name, folder):
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            outer, folder = folder, _open(name, _PASSING | os.O_DIRECTORY, dir_fd=folder)
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


def exactly(function: Callable[..., T], path: Path | str, *arguments: object) -> T:
    """Call a function that takes `dir_fd`, and that does not follow a link at its path's end."""
    with folder_of(path) as folder:
        return function(str(path).rpartition("/")[2] or ".", *arguments, dir_fd=folder)


def opener(path: Path | str, flags: int) -> int:
    """For `open`. It takes only an ordinary file, since a pipe or a device may never end."""
    file = exactly(_open, path, flags & ~os.O_CREAT | os.O_NONBLOCK | os.O_NOCTTY)
    if not stat.S_ISREG(os.fstat(file).st_mode):
        os.close(file)
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    return file


def entries_of(path: Path | str) -> Entries:
    """List a folder. An entry has no path, and can be asked about only inside the block."""
    return _entries(exactly(_open, path, _LISTING))


class Lister(ExitStack):
    """For a walk. It keeps the last folder's parent open, since the next one often shares it."""

    _parent: tuple[str, int] | None = None

    def entries_of(self, path: str) -> Entries:
        above, _, name = path.rpartition("/")
        if not self._parent or self._parent[0] != above:
            self._parent = None
            self.close()
            self._parent = above, self.enter_context(folder_of(path))
        return _entries(_open(name or ".", _LISTING, dir_fd=self._parent[1]))


@contextmanager
def _entries(folder: int) -> Iterator[Iterator[os.DirEntry[str]]]:
    try:
        with os.scandir(folder) as entries:
            yield entries
    finally:
        os.close(folder)


def chmod(path: Path, mode: int) -> None:
    if sys.platform != "linux":
        with folder_of(path) as folder:
            os.chmod(path.name, mode, dir_fd=folder, follow_symlinks=False)
    else:  # Only a recent C library does this for us.
        file = exactly(_open, path, os.O_PATH)
        try:
            Path(f"/proc/self/fd/{file}").chmod(mode)
        finally:
            os.close(file)


def _open(name: str, flags: int, *, dir_fd: int) -> int:
    try:
        return os.open(name, flags | os.O_NOFOLLOW, dir_fd=dir_fd)
    except OSError:
        if not stat.S_ISLNK(_mode_of(name, dir_fd)):
            raise
    raise LinkInTheWay("a folder above it" if flags & os.O_DIRECTORY else "it")


def _mode_of(name: str, folder: int) -> int:
    try:
        return os.lstat(name, dir_fd=folder).st_mode
    except OSError:
        return 0

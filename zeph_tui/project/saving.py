"""Writing one of the user's files: all of it or none, and changing nothing else about it."""

import os
import shutil
import stat
from contextlib import suppress
from itertools import takewhile
from pathlib import Path


def save(path: Path, content: bytes, mode: int | None = None) -> None:
    """Create or replace a file. Without a `mode` it keeps its own, or gets the usual one."""
    try:
        status = path.stat()
    except FileNotFoundError:
        _create(path, content, mode)
        return
    is_shared = status.st_nlink > 1 or status.st_uid != os.geteuid()
    if is_shared or not os.access(path.parent, os.W_OK):
        _overwrite(path, content, status.st_size)
    else:
        replace(path, content, stat.S_IMODE(status.st_mode) if mode is None else mode, status)


def missing_folders(path: Path) -> list[Path]:
    """Return those that saving a file would make, the innermost first."""
    return list(takewhile(lambda folder: not os.path.lexists(folder), path.parents))


def _create(path: Path, content: bytes, mode: int | None) -> None:
    new_folders = missing_folders(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace(path, content, mode)
    except OSError:
        with suppress(OSError):
            for folder in new_folders:
                folder.rmdir()
        raise


def replace(
    path: Path, content: bytes, mode: int | None, old: os.stat_result | None = None
) -> None:
    """Put a new file at the path. Other hard links keep the old one."""
    draft = path.with_name(f".zeph-tui-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as stream:
            if old:
                with suppress(OSError):  # We may not be in its group.
                    os.fchown(stream.fileno(), -1, old.st_gid)
                with suppress(OSError):  # For its extended attributes.
                    shutil.copystat(path, draft)
                    os.utime(draft)
            if mode is not None:
                os.fchmod(stream.fileno(), mode)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(path: Path, content: bytes, old_size: int) -> None:
    """A new file would lose the old one's hard links or its owner, so write into the old one."""
    try:
        with path.open("ab") as stream:  # A full disk shows here, before anything is lost.
            stream.write(content[old_size:])
    except OSError:
        with suppress(OSError):
            os.truncate(path, old_size)
        raise
    with path.open("r+b") as stream:
        stream.write(content[:old_size])
        stream.truncate(len(content))

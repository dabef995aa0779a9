"""Temporary folders for copies, which go however the process ends."""

import fcntl
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from zeph_tui.base.concurrency import in_background
from zeph_tui.project.access import real

_PREFIX, _IN_USE = "zeph-tui-copy-", "files"
# It waits on a pipe from us, which closes even at a `kill -9`. Programs such as Go leave read-only
# folders, and a dying command may still write for a moment.
_JANITOR = """
read _
for pause in 0 0 3; do sleep $pause; rm -rf "$1" && exit; chmod -R u+rwX "$1"; done
"""


class Throwaway:
    """A janitor process removes the folder, and keeps it locked until then."""

    def __init__(self) -> None:
        self.path = real(Path(tempfile.mkdtemp(prefix=_PREFIX)))
        self._janitor = _janitor_of(self.path)
        self.is_gone = False
        self.files = self.path / _IN_USE
        self.files.mkdir()  # Only now, or another process could take it for a leftover.

    def remove(self) -> None:
        """Have it removed, without waiting."""
        if not self.is_gone:
            self.is_gone = True
            in_background(self._janitor.communicate)

    def wait(self) -> None:
        self._janitor.wait()


def clear_leftovers() -> None:
    """Remove the folders whose janitor has died too, as in a power cut."""
    for files in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_IN_USE}"):
        with suppress(OSError):  # It is in use.
            if files.parent.lstat().st_uid == os.geteuid():
                _janitor_of(files.parent).communicate()


def _janitor_of(folder: Path) -> subprocess.Popen[bytes]:
    lock = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "sh", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.defpath},
            pass_fds=[lock],
            start_new_session=True,
        )
    finally:
        os.close(lock)

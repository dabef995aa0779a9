"""Finding and killing all that a command started, even what has left its process group.

This also runs as a script, to tidy up after the app has been killed.
"""

import os
import signal
from collections.abc import Collection
from contextlib import suppress

import psutil

MARK = "ZEPH_TUI_COMMAND"  # A daemon leaves the session, but keeps its variables.
_MAX_ROUNDS = 5  # A process may fork while the others are being killed.


def started_by(session: int, mark: str, older: Collection[int] = ()) -> set[psutil.Process]:
    """`older` are the ids of processes that ran before the command did."""
    found = set()
    for pid in set(psutil.pids()).difference(older, [os.getpid()]):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            is_its_own = os.getsid(pid) == session or process.environ().get(MARK) == mark
            if is_its_own and process.status() != psutil.STATUS_ZOMBIE:
                found |= {process, *process.children(recursive=True)}
    return {process for process in found if process.pid != os.getpid()}


def send(number: int, processes: Collection[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def kill_all(session: int, mark: str, older: Collection[int] = ()) -> None:
    for _ in range(_MAX_ROUNDS):
        if not (processes := started_by(session, mark, older)):
            return
        send(signal.SIGKILL, processes)


if __name__ == "__main__":
    kill_all(os.getsid(0), os.environ[MARK])

"""Finding and killing all that a command started, even what has left its process group.

This also runs as a script, to tidy up after the app has been killed.
"""

import os
import signal
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import psutil

MARK = "ZEPH_TUI_COMMAND"  # A daemon leaves the session, but keeps its variables.
_MAX_ROUNDS = 5  # A process may fork while the others are being killed.


def started_by(session: int, mark: str, older: Collection[int] = ()) -> set[psutil.Process]:
    """`older` are the ids of processes that ran before the command did."""
    others = set(psutil.pids()) - {os.getpid()}
    waiting = [pid for pid in others if _session_of(pid) == session]
    # `Process.children` would read the parent of every process on the machine.
    children = defaultdict[int, list[int]](list)
    for pid in others.difference(older, waiting):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children[process.ppid()].append(pid)
            if process.environ().get(MARK) == mark:
                waiting.append(pid)
    found = set()
    for pid in waiting:
        waiting += children.pop(pid, ())
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                found.add(process)
    return found


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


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

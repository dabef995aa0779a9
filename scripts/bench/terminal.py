"""A program in a pseudo-terminal, timed by when text reaches the other end."""

import os
import select
import subprocess
import sys
import termios
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from signal import SIGKILL, SIGWINCH
from typing import Self

Figures = Iterator[tuple[str, float]]

APP = str(Path(sys.executable).with_name("zeph-tui"))
# None is in a reply or on the screen, so each is first seen as the echo of its key.
LETTERS = [chr(code) for code in (*range(0x3B1, 0x3CA), *range(0x410, 0x450))]
_QUIET_SECONDS = 0.25
# Some programs wait to hear where the cursor is, and what kind of terminal this is.
_ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


def environment(home: Path) -> dict[str, str]:
    folders = {f"XDG_{kind}_HOME": str(home) for kind in ("DATA", "CONFIG", "CACHE")}
    places = {"HOME": str(home), "PATH": os.environ["PATH"]}
    return {"TERM": "xterm-256color", "LANG": "C.UTF-8", **folders, **places}


class Terminal:
    def __init__(self, command: Sequence[str], home: Path, folder: Path | None = None) -> None:
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        modes = termios.tcgetattr(theirs)
        modes[3] &= ~termios.ECHO  # Or the kernel's echo would pass for the program's.
        termios.tcsetattr(theirs, termios.TCSANOW, modes)
        self._unread, self._is_ours = b"", command[0] == APP
        self.shown = bytearray()  # All that was read, for whoever waits for two things.
        self.began = time.perf_counter()
        self._child = subprocess.Popen(
            command,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=environment(home),
            cwd=folder or home,
            start_new_session=True,
        )
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.killpg(self._child.pid, SIGKILL)
        self._child.wait()
        os.close(self._ours)

    def type(self, keys: str) -> float:
        now = time.perf_counter()
        os.write(self._ours, keys.encode())
        return now

    def wait_for(self, text: str) -> float:
        """Return when some text was read. What came before it is dropped."""
        wanted = text.encode()
        while wanted not in self._unread:
            self._unread = self._unread[-len(wanted) :]
            if not self._read(60):
                sys.exit(f"{text!r} never showed.")
        self._unread = self._unread.partition(wanted)[2]
        return time.perf_counter()

    def time(self, keys: str, text: str) -> float:
        typed = self.type(keys)
        return self.wait_for(text) - typed

    def launch_ms(self, letter: str = LETTERS[0]) -> float:
        """Return the time from the launch to the echo of a first key."""
        self.wait_for("\x1b[?1049h")  # A bare Textual app drops what is typed before this.
        self.type(letter)
        return (self.wait_for(letter) - self.began) * 1000

    def wait_for_echo(self) -> None:
        """Type until any program takes keys, and then empty its line."""
        while LETTERS[0].encode() not in self._unread:
            self.type(LETTERS[0])
            self._read(0.02)
        self.type("\x15")

    def drawing_ms(self, key: str) -> float:
        """Return the time from a key to the last byte that it brings."""
        ended = typed = self.type(key)
        while self._read(_QUIET_SECONDS):
            ended = time.perf_counter()
        return (ended - typed) * 1000

    def rest(self, seconds: float) -> None:
        """Let time pass, reading so that the program is never held up."""
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)
        self._unread = b""

    def echoes(self, count: int, gap: float) -> list[float]:
        times = []
        for letter in LETTERS[:count]:
            times.append(self.time(letter, letter))
            self.rest(gap)
        self.type("\x15")
        return times

    def resize(self, columns: int, text: str) -> float:
        began = time.perf_counter()
        termios.tcsetwinsize(self._ours, (40, columns))
        self._child.send_signal(SIGWINCH)
        return self.wait_for(text) - began

    @property
    def cpu_seconds(self) -> float:
        stats = ((each / "stat").read_text().rpartition(")")[2].split() for each in self._processes)
        return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")

    @property
    def mebibytes(self) -> float:
        return sum(_figure(process, "VmRSS") for process in self._processes) / 1024

    @property
    def _processes(self) -> list[Path]:
        """The program, and after a launcher such as Codex's, its child."""
        own = Path(f"/proc/{self._child.pid}")
        children = (own / f"task/{own.name}/children").read_text().split()
        return [own, *(Path("/proc", child) for child in children if not self._is_ours)]

    @property
    def wake_ups(self) -> int:
        threads = Path(f"/proc/{self._child.pid}/task").iterdir()
        return sum(_figure(thread, "voluntary_ctxt_switches") for thread in threads)

    def _read(self, seconds: float) -> bool:
        if is_ready := bool(select.select([self._ours], [], [], seconds)[0]):
            self._unread += (data := os.read(self._ours, 65536))
            self.shown += data
            for query, answer in _ANSWERS.items():
                if query in data:
                    os.write(self._ours, answer)
        return is_ready


def _figure(process: Path, name: str) -> int:
    return int((process / "status").read_text().partition(f"\n{name}:")[2].split()[0])

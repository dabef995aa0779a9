"""The command runner. A command is watched, held to limits, and leaves nothing behind."""

import asyncio
import codecs
import os
import shutil
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any, Literal, NamedTuple, TypeVar

import psutil

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import compiled_late, counted, printable, size_in_words
from zeph_tui.project import processes

Ending = Literal["exited", "stopped", "timed out", "flooded"]
_T = TypeVar("_T")

MAX_SECONDS = 600
FLOOD_BYTES = 10_000_000
KEPT_CHARACTERS = 100_000
_GRACE_SECONDS = 0.5
_GAP_CHARACTERS = 50  # Enough for the line that says how much is left out.

# A watcher in the command's process group waits on a pipe from us, and ends everything when that
# closes. So the command ends with us even after a `kill -9`.
_WRAPPER = """
last_seen=$1 python=$2 killer=$3; shift 3
exec 3<&0 </dev/null
( (
    trap '' TERM; read _ <&3; kill -s TERM 0; true >"$last_seen"
    [ -z "$killer" ] || "$python" -P "$killer"; kill -s KILL 0
) >/dev/null 2>&1 & )
exec "$@" 3<&-
"""
_NO_TERMINAL = {"TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat", "PYTHONUNBUFFERED": "1"}
_ESCAPES = compiled_late(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|[()][0-~])")


class Launcher(NamedTuple):
    """A program that runs the shell inside a sandbox."""

    arguments: Sequence[str] = ()
    descriptors: Sequence[int] = ()  # Open files that its arguments name.
    ends_children: bool = False  # Whether every process in it ends when it does.


class Printed:
    """What a command has printed on both streams. Of a long output, the start and the end."""

    def __init__(self, kept: int) -> None:
        self.kept = kept
        self.left_out = 0
        self._head = self._tail = ""

    def __bool__(self) -> bool:
        return bool(self._head)

    def add(self, text: str) -> None:
        half = self.kept // 2
        room = half - len(self._head)
        self._head += text[:room]
        tail = self._tail + text[room:]
        self._tail = tail[-half:]
        self.left_out += len(tail) - len(self._tail)

    def text(self, limit: int = 0, masked: Callable[[str], str] = str, advice: str = "") -> str:
        """Return it as plain text. It is masked before it is cut, or half a secret could show."""
        pieces = (self._head, self._tail) if self.left_out else (self._head + self._tail,)
        plain = [masked(_plain(piece)) for piece in pieces]
        size = sum(map(len, plain))
        if not self.left_out and size <= (limit or size):
            return plain[0]
        half = max((limit - _GAP_CHARACTERS - len(advice)) // 2, 1) if limit else size
        head, tail = plain[0][:half], plain[-1][-half:]
        left_out = counted(self.left_out + size - len(head) - len(tail), "character")
        return f"{head}\n[… {left_out} left out{advice and '. '}{advice} …]\n{tail}"


def _plain(text: str) -> str:
    lines = _ESCAPES.sub("", text).split("\n")
    # A progress bar draws over its line, and only its last state is worth reading.
    return printable("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))


class ShellCommand:
    """One run of a command. Its output and ending can be read at any time, also after a cancel."""

    def __init__(
        self,
        line: str,
        *,
        seconds: float = MAX_SECONDS,
        max_bytes: float = FLOOD_BYTES,
        kept: int = KEPT_CHARACTERS,
        splits_errors: bool = False,
    ) -> None:
        self.line = line
        self.ending: Ending | None = None  # None while it runs.
        self.status: int | None = None  # As a shell gives it. None unless it exited.
        self.printed = Printed(kept)
        self.errors = Printed(kept)  # Its stderr, if that is split from the rest.
        self._splits_errors = splits_errors
        self._seconds, self._bytes_left = seconds, max_bytes
        self._why = ""
        self._ended = asyncio.Event()

    @property
    def output(self) -> str:
        return self.printed.text()

    @property
    def is_cut(self) -> bool:
        return self.printed.left_out > 0

    @property
    def outcome(self) -> str:
        """How it ended, in a few words."""
        return {
            None: "running",
            "exited": f"exit status {self.status}",
            "stopped": f"stopped {self._why}".rstrip(),
            "timed out": f"stopped at the limit of {self._seconds:g} s",
            "flooded": f"stopped at the limit of {size_in_words(FLOOD_BYTES)} of output",
        }[self.ending]

    def pop_printed(self) -> Printed:
        """Return what it has printed, and forget that."""
        printed, self.printed = self.printed, Printed(self.printed.kept)
        return printed

    def stop(self, why: str = "") -> None:
        """`why` follows the word "stopped"."""
        if not self.ending:
            self._why = why
            self._end("stopped")

    async def run(
        self,
        folder: Path | None = None,
        *,
        shell: str | None = None,
        environment: Mapping[str, str] | None = None,
        launcher: Launcher | None = None,
        last_seen: Path | None = None,
        on_output: Callable[[], object] | None = None,
    ) -> None:
        """Run it to its end, with no input and no terminal. A cancel kills all that it started.

        If the app is killed meanwhile, the file `last_seen` is touched as the command ends.
        """
        if self.ending:
            return

        def receive(stream: int, text: str, size: int) -> None:
            (self.printed if stream == 1 else self.errors).add(text)
            self._bytes_left -= size
            if self._bytes_left < 0:
                self._end("flooded")
            if on_output:
                on_output()

        loop, pipes = asyncio.get_running_loop(), _Pipes(receive, lambda: self._end("exited"))
        launcher, mark = launcher or Launcher(), os.urandom(8).hex()
        killer = "" if launcher.ends_children else processes.__file__
        older = psutil.pids() if killer else ()
        variables = os.environ if environment is None else environment
        start = loop.subprocess_exec(
            lambda: pipes,
            *("/bin/sh", "-c", _WRAPPER, "sh", last_seen or os.devnull, sys.executable, killer),
            *(*launcher.arguments, shell or shutil.which("bash") or "sh", "-c", self.line),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE if self._splits_errors else STDOUT,
            cwd=folder,
            env={**variables, **_NO_TERMINAL, processes.MARK: mark},
            pass_fds=launcher.descriptors,
            start_new_session=True,
        )
        starting = loop.create_task(start)
        timer = loop.call_later(self._seconds, self._end, "timed out")
        try:
            await uninterrupted(starting)  # asyncio leaks the pipes of a start that is cut short.
            await self._ended.wait()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise UserError(f"The command cannot be started: {cause}.") from None
        finally:
            self.stop()
            timer.cancel()
            if not (starting.cancelled() or starting.exception()):
                process, _ = starting.result()
                if self.ending == "exited" and (code := process.get_returncode()) is not None:
                    self.status = code if code >= 0 else 128 - code
                await _end_all(process, pipes, mark if killer else None, older)

    def _end(self, ending: Ending) -> None:
        self.ending = self.ending or ending
        self._ended.set()


class _Pipes(asyncio.SubprocessProtocol):
    """Reports the exit at once. A stream reader would wait for children that hold the pipe."""

    def __init__(
        self, receive: Callable[[int, str, int], None], on_exit: Callable[[], None]
    ) -> None:
        self._receive, self._on_exit = receive, on_exit
        self._decoders: dict[int, codecs.IncrementalDecoder] = {}  # Of the streams still open.
        self.exited, self.drained = (asyncio.get_running_loop().create_future() for _ in range(2))

    def connection_made(self, transport: Any) -> None:
        for fd in filter(transport.get_pipe_transport, (1, 2)):
            self._decoders[fd] = codecs.getincrementaldecoder("utf-8")("replace")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._receive(fd, self._decoders[fd].decode(data), len(data))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if self._decoders.pop(fd, None) and not self._decoders:
            self.drained.set_result(None)

    def process_exited(self) -> None:
        self.exited.set_result(None)
        self._on_exit()


async def _end_all(
    process: asyncio.SubprocessTransport, pipes: _Pipes, mark: str | None, older: Sequence[int]
) -> None:
    """Give the command and its children a moment to tidy up, and then none."""
    leader, strays, ends = process.get_pid(), set(), (pipes.exited, pipes.drained)

    def signal_group(number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, number)

    try:
        if mark:
            strays = processes.started_by(leader, mark, older)
            processes.send(signal.SIGTERM, strays)
        else:
            signal_group(signal.SIGTERM)
        await asyncio.wait(ends, timeout=_GRACE_SECONDS)
    finally:  # With no await before it, a second cancel cannot spare any of them.
        signal_group(signal.SIGKILL)
        if mark:
            processes.send(signal.SIGKILL, strays)
            processes.kill_all(leader, mark, older)
        try:
            if not all(end.done() for end in ends):
                await uninterrupted(asyncio.create_task(asyncio.wait(ends, timeout=_GRACE_SECONDS)))
        finally:
            process.close()


async def uninterrupted(work: asyncio.Future[_T]) -> _T:
    """Wait for some brief work. A cancel takes effect once it is done."""
    cancel = None
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError as error:
            cancel = error
    if cancel:
        raise cancel
    return work.result()

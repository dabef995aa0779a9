"""The command in a real pseudo-terminal, read through a terminal emulator."""

import os
import re
import select
import subprocess
import sys
import time

import pyte
import pytest

termios = pytest.importorskip("termios", reason="needs a POSIX pseudo-terminal")

# Keyboard-protocol and mode queries, which pyte would misread.
UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[(?:[<=>][0-9;]*u|\?[0-9]+\$p)")


def command():
    """CI names the command from the built wheel; elsewhere the checkout runs."""
    installed = os.environ.get("ZEPH_TEST_COMMAND")
    return [installed] if installed else [sys.executable, "-m", "zeph_tui"]


class Terminal:
    def __init__(self, *arguments, cwd, **variables):
        self._screen = pyte.Screen(100, 40)
        self._stream = pyte.ByteStream(self._screen)
        self.output = b""
        self._fd, child = os.openpty()
        termios.tcsetwinsize(child, (40, 100))
        self._process = subprocess.Popen(
            [*command(), *arguments],
            stdin=child,
            stdout=child,
            stderr=child,
            cwd=cwd,
            env=os.environ | {"TERM": "xterm-256color", "PYTHONUTF8": "1", **variables},
            start_new_session=True,
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._fd)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display)

    def type(self, keys):
        os.write(self._fd, keys.encode())

    def wait_for(self, pattern):
        self._read_until(lambda: re.search(pattern, self.text), pattern)

    def wait_until_gone(self, pattern):
        self._read_until(lambda: not re.search(pattern, self.text), f"the end of {pattern}")

    def drain(self, seconds):
        """Let time pass, reading so that the app is never held up by a full terminal."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self._fd], [], [], left)[0]:
                os.read(self._fd, 65536)

    def exit_status(self):
        self._read_until(lambda: not self._read() and self._process.poll() is not None, "the exit")
        return self._process.returncode

    def _read_until(self, done, what):
        deadline = time.monotonic() + 120
        while not done():
            assert time.monotonic() < deadline, f"still waiting for {what}:\n{self.text}"
            self._read()

    def _read(self):
        try:
            ready = select.select([self._fd], [], [], 0.05)[0]
            data = os.read(self._fd, 65536) if ready else b""
        except OSError:
            data = b""
        self.output += data
        self._stream.feed(UNKNOWN_TO_PYTE.sub(b"", data))
        return data

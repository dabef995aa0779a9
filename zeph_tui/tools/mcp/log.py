"""The end of what a server has written to stderr, with the client's own remarks on it."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from zeph_tui.base.text import printable, redacted

_KEPT_BYTES = 32_000
_CHUNK_BYTES = 65_536
_PAUSE_SECONDS = 0.005  # After a full chunk, so that a flood cannot take the interpreter over.


class ServerLog:
    def __init__(self) -> None:
        self.secrets: set[str] = set()
        self._kept = b""
        self._lock = threading.Lock()
        self._reader: threading.Thread | None = None

    @property
    def lines(self) -> list[str]:
        lines = self.cleaned(self._kept.decode("utf-8", "replace")).split("\n")
        is_cut = len(self._kept) == _KEPT_BYTES
        return [line for line in lines[1 if is_cut else 0 :] if line.strip()]

    def cleaned(self, text: str) -> str:
        return str(redacted(printable(text), *self.secrets))

    def add(self, line: str) -> None:
        self._keep(f"{line}\n".encode(errors="replace"))

    @contextmanager
    def pipe(self) -> Iterator[TextIO]:
        """Give a file for a process to write to."""
        reading, writing = os.pipe()
        self._reader = threading.Thread(target=self._drain, args=(reading,), daemon=True)
        self._reader.start()
        try:
            with os.fdopen(writing, "w") as file:
                yield file
        finally:
            self.wait_for_end(0.05)

    def wait_for_end(self, seconds: float) -> None:
        """Block until nothing more can be written. A server's last words say why it ended."""
        if self._reader:
            self._reader.join(seconds)

    def _drain(self, reading: int) -> None:
        while chunk := os.read(reading, _CHUNK_BYTES):
            self._keep(chunk)
            if len(chunk) == _CHUNK_BYTES:
                time.sleep(_PAUSE_SECONDS)
        os.close(reading)

    def _keep(self, data: bytes) -> None:
        with self._lock:
            self._kept = (self._kept + data)[-_KEPT_BYTES:]

"""Starting and stopping the child process."""

import asyncio
import json
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from zeph_tui.base.concurrency import in_background
from zeph_tui.base.errors import ProviderError
from zeph_tui.base.text import one_line

# Room for a long think. Each 1,000 tokens cost SmolLM3 about 75 MB.
DEFAULT_CONTEXT = 16_384
_CHILD = Path(__file__).with_name("child.py")


class Engine:
    """One model in one process."""

    def __init__(self, model: str, weights: Path, context: int | None) -> None:
        self.model = model
        self._weights = weights
        # Without a key, any web page could use the server: it allows every origin.
        self._key = secrets.token_urlsafe(32)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_CHILD)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            start_new_session=True,  # Ctrl+C is for the app.
        )
        settings = {"path": str(weights), "alias": model, "key": self._key}
        line = json.dumps(settings | {"context": context or DEFAULT_CONTEXT})
        self._address = in_background(lambda: self._handshake(f"{line}\n".encode()))

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def is_loaded(self) -> bool:
        return self.is_alive and self._address.done()

    async def serving(self) -> tuple[str, str]:
        """Wait until the model is loaded, and return its address and its key."""
        return await asyncio.wrap_future(self._address), self._key

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            assert stream is not None
            stream.close()

    def _handshake(self, settings: bytes) -> str:
        assert self._process.stdin and self._process.stdout
        said = ""
        with suppress(OSError, ValueError):  # Stopping it closes these under us.
            self._process.stdin.write(settings)
            if address := self._process.stdout.readline().decode().strip():
                return address
            self._process.wait()
            self._log.seek(0)
            said = self._log.read().decode("utf-8", "replace")
        raise ProviderError(
            f"{self._weights.name} could not be loaded: {self._cause(said)}. Check that the file "
            "is whole and fits in memory, or lower `context` for the provider local."
        )

    def _cause(self, log: str) -> str:
        lines = log.strip().splitlines()
        # llama.cpp's first error is the cause; Python's is on its last line.
        errors = (line.partition(" E ")[2] for line in lines if " E " in line)
        last = lines[-1] if lines else f"its process ended with status {self._process.returncode}"
        return one_line(next(errors, last), 300).rstrip(".")

"""The protocol's lines on stdin and stdout.

The SDK's own transport takes only pipes, has no limit on a line, drops some bad messages in
silence and ends on others, and at the end of input leaves the last requests unanswered.
"""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from acp import RequestError

from zeph_tui.base.concurrency import in_background, in_thread
from zeph_tui.base.messages import Json
from zeph_tui.base.text import size_in_words

MAX_MESSAGE_BYTES = 50_000_000  # The largest prompt fits, with its files in base64.
_LAST_ANSWERS_SECONDS = 5
_PARSE_ERROR, _INVALID_REQUEST = -32700, -32600


class Stdio:
    """It takes both streams for itself, so no library or child process can read or write them."""

    def __init__(self, on_end: Callable[[], None]) -> None:
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._on_end = on_end
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._writer = in_background(self._keep_writing)
        self._owed = 0  # Answers to requests.
        self._answered = asyncio.Condition()

    async def receive(self) -> Json | None:
        while line := await in_thread(self._read_line):
            try:
                if line.strip():
                    message = _message_in(line)
                    self._owed += "method" in message and "id" in message
                    return message
            except _BadMessage as bad:
                self._write({"jsonrpc": "2.0", "id": bad.id, "error": bad.to_error_obj()})
        self._on_end()
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_ANSWERS_SECONDS), self._answered:
                await self._answered.wait_for(lambda: not self._owed)
        return None

    async def send(self, message: Json) -> None:
        self._write(message)
        if "method" not in message:
            self._owed -= 1
            async with self._answered:
                self._answered.notify_all()

    async def close(self) -> None:
        self._lines.put(b"")
        await asyncio.wait([asyncio.wrap_future(self._writer)], timeout=_LAST_ANSWERS_SECONDS)

    def _read_line(self) -> bytes:
        """Return b"" at the end. Of a line that is too long, only the start is kept."""
        with suppress(OSError):
            line = rest = self._input.readline(MAX_MESSAGE_BYTES + 1)
            while rest and not rest.endswith(b"\n"):
                rest = self._input.readline(MAX_MESSAGE_BYTES)
            return line
        return b""

    def _write(self, message: Json) -> None:
        self._lines.put(f"{json.dumps(message)}\n".encode())

    def _keep_writing(self) -> None:
        with suppress(OSError), self._output:  # A client that has gone has closed stdin too.
            for line in iter(self._lines.get, b""):
                self._output.write(line)
                self._output.flush()


class _BadMessage(RequestError):
    def __init__(self, code: int, text: str, id: object = None) -> None:
        super().__init__(code, text)
        self.id = id


def _message_in(line: bytes) -> Json:
    if len(line) > MAX_MESSAGE_BYTES:
        limit = size_in_words(MAX_MESSAGE_BYTES)
        raise _BadMessage(_INVALID_REQUEST, f"The limit for a message is {limit}. Send less.")
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        raise _BadMessage(_PARSE_ERROR, "That is not JSON. Send one object on each line.") from None
    id = message.get("id") if isinstance(message, dict) else None
    has_valid_id = id is None or type(id) in (int, str)
    match message:
        case {"method": str()} | {"id": _, "result": _} | {"id": _, "error": dict()} if (
            has_valid_id
        ):
            return dict(message)
    advice = "Send one JSON-RPC object on each line, with a method, a result or an error."
    raise _BadMessage(_INVALID_REQUEST, advice, id if has_valid_id else None)

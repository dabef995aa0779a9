"""The two ways to reach a server: a process's stdin and stdout, or Streamable HTTP."""

import codecs
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from zeph_tui.base.decoding import as_text, read_file
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import size_in_words
from zeph_tui.config.secrets import is_secret
from zeph_tui.config.tools import GivenMcpEntry, McpEntry
from zeph_tui.config.values import expanded, read_header_value, read_url, variable, variables_in
from zeph_tui.providers.transport.http import client_for
from zeph_tui.tools.mcp.caller import Caller
from zeph_tui.tools.mcp.log import ServerLog
from zeph_tui.tools.mcp.sign_in import auth_for

Streams = tuple[Any, Any]  # The SDK does not export their types.

_EDITORS_VARIABLE = r"\$\{(?:input|command|config|secrets|workspaceFolder):(?!-)[^}]{0,80}\}"
_MAX_ENV_BYTES = 100_000
_IDLE_SECONDS = 3_600  # A stream of events may be silent. Each request has a limit of its own.
_MAX_STRAY_LINES = 1_000
_LAST_WORDS_SECONDS = 1  # A child of the server may hold its stderr open for good.
_MAX_MESSAGE_BYTES = 32_000_000
_BOUNDED_UTF_8 = "zeph_bounded_utf_8"
_on_end: ContextVar[Callable[[str], None]] = ContextVar("on_end")


def _check_size(size: int, on_end: Callable[[str], None]) -> None:
    if size > _MAX_MESSAGE_BYTES:
        on_end(cause := f"sent a message past the limit of {size_in_words(_MAX_MESSAGE_BYTES)}")
        raise ConnectionError(cause)


class _BoundedLines(codecs.BufferedIncrementalDecoder):
    """The SDK keeps a line of any length, and a decoder is all that it lets see one grow."""

    _line_bytes = 0

    def _buffer_decode(self, data: Any, errors: str, final: bool) -> tuple[str, int]:
        _, newline, rest = data.rpartition(b"\n")
        self._line_bytes = len(rest) + (0 if newline else self._line_bytes)
        _check_size(self._line_bytes, _on_end.get())
        return codecs.utf_8_decode(data, errors, final)


class _BoundedBody(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, on_end: Callable[[str], None]) -> None:
        self._stream, self._on_end = stream, on_end

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            _check_size(size := size + len(chunk), self._on_end)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


_utf_8 = codecs.lookup("utf-8")
_codec = codecs.CodecInfo(_utf_8.encode, _utf_8.decode, incrementaldecoder=_BoundedLines)
codecs.register({_BOUNDED_UTF_8: _codec}.get)


def filled_in(entry: McpEntry, log: ServerLog) -> McpEntry:
    """Expand each `${VAR}`, and tell the log which values to hide."""

    def fill(text: str, key: str) -> str:
        log.secrets |= {variable(n) for n in variables_in(text) if is_secret(n, variable(n))}
        if isinstance(entry, GivenMcpEntry):
            return text
        if asked := re.search(_EDITORS_VARIABLE, text):
            raise UserError(
                f"its {key} uses {asked[0]}, which only an editor can fill in. Put the value in "
                "a variable, and write ${env:NAME}."
            )
        return expanded(text, f"its {key}")

    def path(text: str | None, key: str) -> str | None:
        found = text and os.path.expanduser(fill(text, key))  # noqa: PTH111
        if found and not os.path.exists(found):  # noqa: PTH110
            raise UserError(f"its {key}, {found}, does not exist.")
        return found or None

    from_file = _variables_in(Path(file)) if (file := path(entry.env_file, "env_file")) else {}

    filled = replace(
        entry,
        command=entry.command and os.path.expanduser(fill(entry.command.strip(), "command")),  # noqa: PTH111
        args=tuple(fill(argument, "args") for argument in entry.args),
        env=from_file | {name: fill(value, "env") for name, value in entry.env.items()},
        cwd=path(entry.cwd, "cwd"),
        url=entry.url and read_url(fill(entry.url, "url")),
        headers={n: read_header_value(n, fill(v, "headers")) for n, v in entry.headers.items()},
        client_secret=entry.client_secret and fill(entry.client_secret, "client_secret"),
    )
    query = parse_qsl(urlsplit(filled.url or "").query)
    for name, value in (*filled.env.items(), *filled.headers.items(), *query):
        if is_secret(name, value):
            log.secrets.add(value.removeprefix("Bearer "))
    return filled


def _variables_in(file: Path) -> dict[str, str]:
    from dotenv.parser import parse_stream

    text = as_text(read_file(file, _MAX_ENV_BYTES, "Check that it is the right file."), file)
    lines = list(parse_stream(StringIO(text)))
    if bad := next((line for line in lines if line.error), None):
        raise UserError(f"{file}, line {bad.original.line}, is not of the form NAME=value.")
    return {line.key: line.value for line in lines if line.key and line.value is not None}


@asynccontextmanager
async def over_stdio(
    entry: McpEntry, folder: Path | None, log: ServerLog, on_end: Callable[[str], None]
) -> AsyncIterator[Streams]:
    """The SDK says nothing when an idle server ends or floods, so its output is relayed here."""
    process = StdioServerParameters(
        command=entry.command or "",
        args=[*entry.args],
        env=entry.env,
        cwd=entry.cwd or folder,
        encoding=_BOUNDED_UTF_8,
    )
    _on_end.set(on_end)
    sending, receiving = anyio.create_memory_object_stream[SessionMessage | Exception]()

    async def relay(reading: AsyncIterator[SessionMessage | Exception]) -> None:
        strays = 0
        with sending, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in reading:
                strays = strays + 1 if isinstance(message, Exception) else 0
                if strays > _MAX_STRAY_LINES:
                    on_end("floods stdout with lines that are not MCP")
                    return
                await sending.send(message)
            await anyio.to_thread.run_sync(
                log.wait_for_end, _LAST_WORDS_SECONDS, abandon_on_cancel=True
            )
            on_end("has ended")

    with log.pipe() as errors, sending, receiving:
        async with (
            stdio_client(process, errors) as (reading, writing),
            anyio.create_task_group() as group,
        ):
            errors.close()  # Now the log ends when the process does.
            group.start_soon(relay, reading)
            yield receiving, writing
            group.cancel_scope.cancel()


@asynccontextmanager
async def over_http(
    name: str, entry: McpEntry, caller: Callable[[], Caller | None], on_end: Callable[[str], None]
) -> AsyncIterator[Streams]:
    async def bound(response: httpx2.Response) -> None:
        if "event-stream" not in response.headers.get("content-type", ""):
            response.stream = _BoundedBody(response.stream, on_end)

    url = entry.url or ""
    client = await anyio.to_thread.run_sync(client_for, url, _IDLE_SECONDS)
    client.headers.update(entry.headers)
    client.event_hooks["response"].append(bound)
    if "authorization" not in entry.headers:
        client.auth = auth_for(name, entry, caller)
    async with (
        client,
        streamable_http_client(
            url,
            http_client=client,
            max_sse_event_size=_MAX_MESSAGE_BYTES,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams

"""What a wire provides, and the streaming loop that all wires share."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing
from typing import ClassVar, Protocol

from zeph_tui.catalog import Host, ModelSpec
from zeph_tui.errors import ProviderError
from zeph_tui.providers import failures
from zeph_tui.providers.events import Event, Json, Stop
from zeph_tui.providers.http import Response, httpx_response, load_httpx
from zeph_tui.providers.request import Ask, Request
from zeph_tui.providers.sse import EventSplitter
from zeph_tui.reasoning import Config

_LONGEST_ERROR_BODY = 64 * 1024
_ERROR_EVENTS = ("error", "response.failed")


class Splitter(Protocol):
    """Cuts a response's bytes into the texts of its events."""

    def feed(self, chunk: bytes) -> list[str]: ...
    def finish(self) -> list[str]: ...


class Reader(ABC):
    """Turns one reply's JSON payloads into events."""

    ends_at_stop: ClassVar[bool] = True  # Then a connection left open holds nothing up.

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def read(self, payload: Json) -> Iterable[Event]: ...

    def flush(self) -> Iterable[Event]:
        """Return what was held back, now that nothing more will come."""
        return ()

    def follow_up(self) -> Request | None:
        """Return the request that goes on with an unfinished reply, if there is one."""
        return None


class Wire(ABC):
    """One protocol. It holds no state: each request is computed from its `Ask` alone."""

    name: ClassVar[str]
    reader: ClassVar[type[Reader]]
    splitter: ClassVar[type[Splitter]] = EventSplitter
    path: ClassVar[str] = ""
    # Matches an address that needs no /v1 added.
    versioned: ClassVar[re.Pattern[str]] = re.compile(r"(?<!/)/v\d\w*(/|$)")

    def base_of(self, url: str) -> str:
        """Return the address that paths are added to, from any way in which users write it."""
        if url.endswith(self.path):
            return url.removesuffix(self.path)
        return url if self.versioned.search(url) else f"{url}/v1"

    def window(self, spec: ModelSpec, configured: int | None) -> int | None:
        """Return how many tokens a chat may take, if that is known."""
        return min(filter(None, (configured, spec.context)), default=None)

    @abstractmethod
    def thinking_fields(self, spec: ModelSpec, thinking: Config | None) -> Json:
        """Return the part of the body that sets the effort. The picker shows this."""

    @abstractmethod
    def build_request(self, ask: Ask) -> Request: ...

    def load(self, host: Host) -> None:
        """Import the HTTP client. That takes up to seconds, so call it off the event loop."""
        load_httpx()

    def connect(self, request: Request, key: str) -> AbstractAsyncContextManager[Response]:
        """Send the request on a fresh connection."""
        return httpx_response(request, key)

    async def stream(self, request: Request, key: str) -> AsyncGenerator[Event]:
        """Yield a reply's events. A whole reply has a `Stop`; any other raises ProviderError."""
        reader, stopped, failure = self.reader(request), False, None
        hop: Request | None = request
        try:
            while hop:
                async with aclosing(self._exchange(hop, key)) as payloads:
                    async for payload in payloads:
                        for event in reader.read(payload):
                            stopped = stopped or isinstance(event, Stop)
                            yield event
                        if stopped and reader.ends_at_stop:
                            break
                hop = reader.follow_up()
        except ProviderError as error:
            failure = error
        for event in reader.flush():
            yield event
        if not stopped:
            raise failure or failures.broke_off()

    async def _exchange(self, request: Request, key: str) -> AsyncGenerator[Json]:
        async with AsyncExitStack() as stack:
            try:
                response = await stack.enter_async_context(self.connect(request, key))
            except Exception as error:  # Three libraries, and proxy or TLS settings, can raise.
                raise failures.unreachable(request, key, error) from None
            if response.status_code >= 300:
                raise failures.refused(request, key, response.status_code, await _head(response))
            async with aclosing(_payloads(response, self.splitter(), request, key)) as payloads:
                async for payload in payloads:
                    yield payload


async def _chunks(response: Response, key: str) -> AsyncIterator[bytes]:
    try:
        async for chunk in response.aiter_bytes():
            yield chunk
    except Exception as error:
        raise failures.broke_off(key, error) from None


async def _payloads(
    response: Response, splitter: Splitter, request: Request, key: str
) -> AsyncGenerator[Json]:
    before_any_event: bytearray | None = bytearray()
    async for chunk in _chunks(response, key):
        events = splitter.feed(chunk)
        if events:
            before_any_event = None
        elif before_any_event is not None:
            before_any_event += chunk
        for data in events:
            if data.strip() == "[DONE]":
                return
            for payload in _parsed(data, key):
                yield payload

    events = splitter.finish()
    if not events and before_any_event:
        # Some servers ignore "stream" and send one JSON document.
        body = before_any_event.decode("utf-8", "replace").strip()
        if not body.startswith(("{", ":", "event:")):
            raise failures.not_a_stream(request)
        events = [body]
    for data in events:
        for payload in _parsed(data, key):
            yield payload


def _parsed(data: str, key: str) -> Iterator[Json]:
    if not data.strip():
        return
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        raise failures.broke_off(key, ValueError("the server sent a damaged event")) from None
    if isinstance(payload, dict):
        if payload.get("error") or payload.get("type") in _ERROR_EVENTS:
            raise failures.reported(payload, key)
        yield payload


async def _head(response: Response) -> str:
    body = b""
    try:
        async for chunk in _chunks(response, ""):
            body += chunk
            if len(body) > _LONGEST_ERROR_BODY:
                break
    except ProviderError:
        pass  # The status alone still says what happened.
    return body.decode("utf-8", "replace")

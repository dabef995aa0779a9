"""What a wire provides, and the streaming loop that all wires share."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from typing import ClassVar

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Json
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.providers import limits
from zeph_tui.providers.errors import failures
from zeph_tui.providers.events import Event, Notice, Stop
from zeph_tui.providers.filters.output import OutputFilter
from zeph_tui.providers.request import Request, RequestInputs
from zeph_tui.providers.transport.body import Body
from zeph_tui.providers.transport.http import post
from zeph_tui.providers.transport.retries import countdown
from zeph_tui.providers.transport.splitters import EventSplitter, Splitter
from zeph_tui.providers.wires.reader import Reader
from zeph_tui.reasoning import Config


class Wire(ABC):
    """One protocol. It holds no state: each request is computed from its `RequestInputs` alone."""

    splitter: ClassVar[type[Splitter]] = EventSplitter

    def window(self, spec: ModelSpec, configured: int | None) -> int | None:
        """Return how many tokens a chat may take, if that is known."""
        return min(filter(None, (configured, spec.context, spec.max_input)), default=None)

    @abstractmethod
    def thinking_fields(self, spec: ModelSpec, thinking: Config | None) -> Json:
        """Return the part of the body that sets the effort. The picker shows this."""

    @abstractmethod
    def build_request(self, inputs: RequestInputs) -> Request:
        """Raise UserError where the host cannot do what the inputs ask for."""

    @abstractmethod
    def reader(self, request: Request) -> Reader: ...

    async def stream(self, request: Request, key: str) -> AsyncGenerator[Event]:
        """Yield a reply's events. A whole reply ends with a `Stop`; any other raises an error."""
        reader, output = self.reader(request), OutputFilter(request)
        hop: Request | None = request
        failed, faults = None, 0
        try:
            while hop:
                try:
                    async with aclosing(self._read(hop, key, reader, output)) as events:
                        async for event in events:
                            yield event
                    if not (reader.is_finished or reader.is_paused):
                        raise failures.broke_off()
                    hop = reader.follow_up()
                except ProviderError as error:
                    if reader.is_finished:
                        if error.said:
                            yield Notice(f"After the reply ended, the server said: {error.said}")
                        break
                    if not (error.retry_cause and (hop := reader.resume())):
                        raise
                    faults = 1 if hop != failed else faults + 1  # Progress earns new retries.
                    failed = hop
                    async for tick in countdown(error, faults, request.retries):
                        yield tick
            for event in output.feed(reader.close()):
                yield event
        except ProviderError as error:
            for event in output.flush():
                yield event
            if not (isinstance(error, failures.CallFailed) and request.tool_names):
                raise
            # The call goes on to be checked like any other, so the model is told what is wrong.
            for event in reader.calls.pop_failed(error.written, request.tool_names):
                yield event
            yield Stop("end")

    async def _read(
        self, request: Request, key: str, reader: Reader, output: OutputFilter
    ) -> AsyncGenerator[Event]:
        """Yield the events of one response. All that came in one read is handled together."""

        def events_in(payloads: Iterator[Json]) -> Iterator[Event]:
            for payload in payloads:
                yield from reader.read(payload)
                if reader.is_finished and reader.ends_at_stop:
                    return

        async with post(request, key) as response:
            body = Body(request, response.key, response.headers, self.splitter(), reader.unfold)
            deadline, has_events = None, False
            while not body.is_done and not (reader.is_finished and reader.ends_at_stop):
                if reader.is_finished:
                    # A finished reply does not wait long for a server that leaves its stream open.
                    deadline = deadline or asyncio.get_running_loop().time() + limits.USAGE_SECONDS
                chunk = await _next(response.chunks, deadline)
                payloads = body.finish() if chunk is None else body.feed(chunk)
                for event in output.feed(events_in(payloads)):
                    deadline, has_events = None, True
                    yield event
                if chunk is None:
                    break
            if not (has_events or reader.is_finished or reader.is_paused):
                raise body.quoted_in(failures.broke_off())


async def _next(chunks: AsyncGenerator[bytes], deadline: float | None) -> bytes | None:
    if deadline is None:
        return await anext(chunks, None)
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline):
            return await anext(chunks, None)
    return None

"""From the bytes of a response to its JSON payloads, whatever the server chose to send."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Json
from zeph_tui.base.text import size_in_words
from zeph_tui.providers import limits
from zeph_tui.providers.errors import failures
from zeph_tui.providers.request import Request
from zeph_tui.providers.transport.splitters import LineSplitter, Splitter

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_EVENT_STREAM = (b":", b"data", b"event", b"error", b"id:", b"retry")
_PINGS = ("", "ping", "keep-alive", "keepalive", "heartbeat")
_QUOTED_BYTES = 2_000  # Of a body that is no stream.
DONE: Json = {}  # The payload that stands for the [DONE] line.


class Body:
    """Goes by the first bytes, since servers that ignore "stream" also mislabel what they send."""

    def __init__(
        self,
        request: Request,
        key: str,
        headers: Mapping[str, str],
        splitter: Splitter,
        unfold: Callable[[Json], Iterable[Json]],
    ) -> None:
        self._request, self._key, self._headers = request, key, headers
        self._splitter, self._unfold = splitter, unfold
        self._opening = b""
        self._is_json = False
        self._has_payloads = False
        self._size = 0
        self.is_done = False

    def feed(self, chunk: bytes) -> Iterator[Json]:
        self._size += len(chunk)
        if len(self._opening) < _QUOTED_BYTES:
            chunk = self._open(chunk)
        yield from self._payloads(self._splitter.feed(chunk), last=False)
        self._check(self._splitter.held)
        if self._size > limits.STREAM_BYTES:
            raise failures.past_limit("the stream", size_in_words(limits.STREAM_BYTES))

    def finish(self) -> Iterator[Json]:
        yield from self._payloads(self._splitter.finish(), last=True)
        is_stream = not self._opening or self._opening.startswith(_EVENT_STREAM)
        if not (self._has_payloads or is_stream):
            raise self.quoted_in(failures.not_a_stream(self._request))

    def quoted_in(self, error: ProviderError) -> ProviderError:
        return failures.quoting(error, self._opening, self._request.secrets(self._key))

    def _open(self, chunk: bytes) -> bytes:
        """Drop what comes before the first word, and see what kind of body that starts."""
        if not self._opening:
            chunk = chunk.lstrip(_BYTE_ORDER_MARK + b" \t\r\n")
            if chunk.startswith(b"<"):
                raise failures.not_a_stream(self._request)
            if chunk.startswith((b"{", b"[")):
                self._is_json, self._splitter = True, LineSplitter()
        self._opening += chunk[:_QUOTED_BYTES]
        return chunk

    def _check(self, event_size: int) -> None:
        if event_size > limits.EVENT_BYTES:
            raise failures.past_limit("one event", size_in_words(limits.EVENT_BYTES))

    def _payloads(self, events: list[str], *, last: bool) -> Iterator[Json]:
        for data in events:
            self._check(len(data))
            try:
                value = json.loads(data)
            except (ValueError, RecursionError):
                if data.strip() == "[DONE]":
                    self.is_done = True
                    yield DONE
                    return
                if data.strip().lower() in _PINGS:
                    continue
                if data.lstrip().startswith(("{", "[")):
                    raise (failures.broke_off() if last else failures.damaged()) from None
                value = data
            # Gemini's answer is a list of its events, where a proxy has dropped alt=sse.
            for payload in value if isinstance(value, list) else (value,):
                if failures.is_report(payload) and payload not in _PINGS:
                    raise failures.reported(self._request, self._key, payload, self._headers)
                if not isinstance(payload, dict):
                    continue
                for part in self._unfold(payload) if self._is_json else (payload,):
                    self._has_payloads = True
                    yield part

"""Cutting a response's bytes into events: server-sent ones, or JSON documents."""

import json

from zeph_tui.providers.lenient import parsed

_PINGS = (b"ping", b"keepalive", b"keep-alive", b"heartbeat")


class EventSplitter:
    """Yields the data of each event, however the bytes are cut.

    Lines are split before decoding: a character may straddle two reads, and text-level line
    splitting also breaks at U+2028, which JSON strings may hold.
    """

    def __init__(self) -> None:
        self._partial = bytearray()
        self._data = bytearray()
        self._name = b""
        self._is_bare = False
        self._was_tried = False
        self._after_return = False

    @property
    def held(self) -> int:
        """The size of the event that has yet to end."""
        return len(self._partial) + len(self._data)

    def feed(self, chunk: bytes) -> list[str]:
        if not chunk:
            return []
        rest_of_crlf = self._after_return and chunk.startswith(b"\n")
        self._after_return = chunk.endswith(b"\r")
        chunk = chunk[1:] if rest_of_crlf else chunk
        *lines, tail = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        if lines and self._partial:
            lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
        self._partial += tail

        events = []
        for line, following in zip(lines, [*lines[1:], None], strict=False):
            if following == b"" and line.startswith(b"data: {") and not (self._data or self._name):
                events.append(line[6:].decode("utf-8", "replace"))  # Nearly every event.
                continue
            if self._data and line.startswith((b"data:", b"event:")) and self._is_whole():
                events += self._dispatch()  # The server leaves out the blank lines.
            if not line:
                if self._data or self._name:
                    events += self._dispatch()
            elif line.startswith(b"data:"):
                self._data += line[5:].removeprefix(b" ") + b"\n"
            elif line.startswith(b"error:"):  # As older builds of llama.cpp write one.
                self._data += b'{"error":%b}\n' % line[6:]
            elif line.startswith(b"event:"):
                self._name = line[6:].strip()
            elif self._is_bare or (line.startswith(b"{") and not self._data):
                # Gemini ends a stream that fails with plain JSON, on lines that name no field.
                self._is_bare = True
                self._data += line + b"\n"
        return events + self._dispatch() if self._data and self._is_whole() else events

    def finish(self) -> list[str]:
        """Return a last event that lacks its closing blank line."""
        self._after_return = False
        return self.feed(b"\n\n")

    def _is_whole(self) -> bool:
        """Tell whether the data is one line that needs no more. Each is parsed at most once."""
        if self._was_tried:
            return False
        self._was_tried = True
        line = bytes(self._data.strip())
        return line in (b"[DONE]", *_PINGS) or (line.startswith(b"{") and parsed(line) is not None)

    def _dispatch(self) -> list[str]:
        data, name = self._data[:-1].decode("utf-8", "replace"), self._name
        self._data.clear()
        self._name, self._is_bare, self._was_tried = b"", False, False
        if name == b"error" and '"error"' not in data:
            return [json.dumps({"type": "error", "message": data})]
        return [data] if data and name not in _PINGS else []


class LineSplitter:
    """Yields each JSON document: one a line, or a single one over many lines."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._by_line: bool | None = None  # The first line settles it.

    @property
    def held(self) -> int:
        return len(self._partial)

    def feed(self, chunk: bytes) -> list[str]:
        self._partial += chunk
        if self._by_line is False or b"\n" not in chunk:
            return []
        *lines, tail = self._partial.split(b"\n")
        texts = (line.decode("utf-8", "replace").strip() for line in lines)
        documents = [text for text in texts if text.startswith(("{", "["))]
        if documents and self._by_line is None:
            self._by_line = parsed(documents[0]) is not None
            if not self._by_line:
                return []
        self._partial = tail
        return documents

    def finish(self) -> list[str]:
        rest = self._partial.decode("utf-8", "replace").strip()
        return [rest] if self._by_line is False or rest.startswith(("{", "[")) else []


Splitter = EventSplitter | LineSplitter

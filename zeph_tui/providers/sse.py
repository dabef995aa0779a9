"""Server-sent events, read from bytes."""

import re

_LINE_END = re.compile(rb"\r\n|\r|\n")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class EventSplitter:
    """Yields the data of each event, however the bytes are cut.

    Lines are split before decoding: a character may straddle two reads, and text-level line
    splitting also breaks at U+2028, which JSON strings may hold.
    """

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._data: list[bytes] = []
        self._after_return = False

    def feed(self, chunk: bytes) -> list[str]:
        if not chunk:
            return []
        rest_of_crlf = self._after_return and chunk.startswith(b"\n")
        self._after_return = chunk.endswith(b"\r")
        *lines, tail = _LINE_END.split(chunk[1:] if rest_of_crlf else chunk)
        if lines:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
        self._partial.append(tail)

        events = []
        for line in lines:
            field, _, value = line.removeprefix(_BYTE_ORDER_MARK).partition(b":")
            if field == b"data":
                self._data.append(value.removeprefix(b" "))
            elif not line and self._data:
                events.append(b"\n".join(self._data).decode("utf-8", "replace"))
                self._data.clear()
        return events

    def finish(self) -> list[str]:
        """Return a last event that lacks its closing blank line."""
        self._after_return = False
        return self.feed(b"\n\n")

"""One JSON document a line, read from bytes."""


class LineSplitter:
    """Yields each line, however the bytes are cut."""

    def __init__(self) -> None:
        self._partial: list[bytes] = []

    def feed(self, chunk: bytes) -> list[str]:
        *lines, tail = chunk.split(b"\n")
        if lines:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
        self._partial.append(tail)
        # A line of a web page or of indented JSON is no event, so the body is then read whole.
        texts = (line.decode("utf-8-sig", "replace").rstrip() for line in lines)
        return [text for text in texts if text.startswith("{") and text != "{"]

    def finish(self) -> list[str]:
        return self.feed(b"\n")

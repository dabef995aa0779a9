"""Reading a JSON list one item at a time, with limits on what one item can cost."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

import ijson  # type: ignore[import-untyped]

from zeph_tui.base.decoding import encoding_of
from zeph_tui.base.text import size_in_words

MAX_ITEM_BYTES = 100_000_000
MAX_VALUES = 3_000_000  # Junk of empty lists takes 25 times its size in memory.
_MAX_DEPTH = 200
_MAX_ESCAPE_CHARS = 12
_MIN_READ_BYTES, _MAX_READ_BYTES = 2**16, 2**23
# The parser garbles or refuses half of a pair, as is left where an emoji was cut.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f]..)", re.IGNORECASE)


class StreamError(Exception):
    """The rest cannot be read. The text says why, and follows the file's name."""


def has_too_many_values(text: str) -> bool:
    if sum(map(text.count, "[{,")) <= MAX_VALUES:
        return False
    # Those marks may be inside strings. What is not JSON is left for its parser to explain.
    with suppress(ijson.JSONError, ValueError):
        events = ijson.basic_parse(_paired(text).encode(), buf_size=2**20)
        values = (event for event, _ in events if event not in ("map_key", "end_map", "end_array"))
        return any(islice(values, MAX_VALUES, None))
    return False


def items_in(head: bytes, read: Callable[[int], bytes]) -> Iterator[Any]:
    """Yield the items of the list that starts in `head` and goes on in what `read` returns."""
    builder, events = _Builder(), ijson.sendable_list()
    parser = ijson.basic_parse_coro(events)
    decoder = codecs.getincrementaldecoder(encoding_of(head))()
    raw, held, size = head, "", 0
    try:
        while True:
            text = held + decoder.decode(raw, final=not raw)
            cut = _whole_escapes(text) if raw else len(text)
            if cut:
                parser.send(_paired(text[:cut]).encode())
            held = text[cut:]
            if not raw:
                parser.close()
            if (size := size + len(raw)) > MAX_ITEM_BYTES:
                raise StreamError(f"has a chat of more than {size_in_words(MAX_ITEM_BYTES)}")
            for item in builder.items(events):
                size = 0
                yield item
            if not raw:
                return
            events.clear()
            # The parser goes over an unfinished string again with each piece of it.
            raw = read(min(max(_MIN_READ_BYTES, size // 4), _MAX_READ_BYTES))
    except UnicodeError:
        raise StreamError("is binary, or text in another encoding than UTF-8") from None
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        cause = str(error).partition("\n")[0].rpartition(": ")[2].rstrip(".")
        is_cut = not raw or "EOF" in cause
        raise StreamError("is cut short" if is_cut else f"is not valid JSON ({cause})") from None
    finally:
        with suppress(ijson.JSONError):
            parser.close()


def _paired(text: str) -> str:
    if "\\ud" not in text and "\\uD" not in text:
        return text
    return _ESCAPE.sub(lambda match: "\ufffd" if match["half"] else match[0], text)


def _whole_escapes(text: str) -> int:
    """Return a place near the end where the text can be cut without parting an escape."""
    if "\\" not in text[-_MAX_ESCAPE_CHARS:]:
        return len(text)
    return max(text.rfind('"'), text.rfind(" "), text.rfind(",")) + 1


class _Builder:
    """Makes values of the parser's events. Its own builder has no limits."""

    def __init__(self) -> None:
        self._open: list[Any] = []
        self._key = ""
        self._values = 0

    def items(self, events: list[tuple[str, Any]]) -> Iterator[Any]:
        opened = self._open
        for event, value in events:
            if event == "map_key":
                self._key = value
            elif event in ("end_map", "end_array"):
                opened.pop()
            else:
                self._add(event, value)
            if len(opened) == 1 and opened[0]:
                self._values = 0
                yield opened[0].pop()
        if self._values > MAX_VALUES:
            raise StreamError(f"has more than {MAX_VALUES:,} values in one chat")

    def _add(self, event: str, value: Any) -> None:
        opened, opens = self._open, event in ("start_map", "start_array")
        if opens:
            value = {} if event == "start_map" else []
        elif isinstance(value, Decimal):
            value = float(value)
        if opened and isinstance(opened[-1], dict):
            opened[-1][self._key] = value
        elif opened:
            opened[-1].append(value)
        self._values += 1
        if opens:
            opened.append(value)
            if len(opened) > _MAX_DEPTH:
                raise StreamError("is nested too deeply to hold chats")

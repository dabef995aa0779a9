"""What is done to every wire's events: think tags split off, characters mended, size limited."""

import json
from collections.abc import Iterable, Iterator

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Source, Text, Thinking, ToolCall, Usage
from zeph_tui.base.text import one_line
from zeph_tui.providers import limits
from zeph_tui.providers.calls import has_unread_call
from zeph_tui.providers.errors import failures
from zeph_tui.providers.events import Event, Notice, ServedAs, ServedBy, Stop
from zeph_tui.providers.filters.think_tags import ThinkTagSplitter
from zeph_tui.providers.request import Request

_MAX_NOTICE_LENGTH, _MAX_URL_LENGTH = 600, 4_000
_UNREAD_CALL = (
    "The model wrote a tool call, but the server passed it on as text, so nothing was run. The "
    "server needs a chat template and a parser for this model's calls: --jinja on llama.cpp, or "
    "--enable-auto-tool-choice and --tool-call-parser on vLLM. Otherwise pick another model."
)


class OutputFilter:
    def __init__(self, request: Request) -> None:
        tags = request.think_tags
        self._tags = None
        if tags:
            self._tags = ThinkTagSplitter(
                opened=tags == "opened", may_close=tags != "paired", others=request.other_tags
            )
        self._tool_names = request.tool_names
        self._answer: list[str] | None = [] if request.tool_names else None  # Until a call comes.
        self._characters = 0
        self._half = ""
        self._usage: Usage | None = None
        self._seen: set[object] = {ServedBy(""), ServedAs(), Source("")}

    def feed(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield what comes of the events of one read. Pieces of text in a row become one."""
        kind: type[Text | Thinking] = Text
        pieces: list[str] = []
        try:
            for event in events:
                if type(event) is Text or type(event) is Thinking:
                    if pieces and type(event) is not kind:
                        yield from self._words(kind, pieces)
                    self._count(event.text)
                    kind = type(event)
                    pieces.append(event.text)
                elif isinstance(event, Usage):  # Some hosts count after every word.
                    self._usage = event
                elif not self._is_repeat(event):
                    yield from self._gathered(kind, pieces)
                    yield from self._other(event)
        except ProviderError:
            yield from self._gathered(kind, pieces)
            raise
        yield from self._gathered(kind, pieces)

    def _gathered(self, kind: type[Text | Thinking], pieces: list[str]) -> Iterator[Event]:
        if pieces:
            yield from self._words(kind, pieces)
        if usage := self._usage:
            self._usage = None
            yield usage

    def _is_repeat(self, event: Event) -> bool:
        """Some hosts repeat these in every payload."""
        if isinstance(event, Source):
            return Source(event.url) in self._seen
        return isinstance(event, ServedBy | ServedAs | Notice) and event in self._seen

    def _count(self, text: str) -> None:
        self._characters += len(text)
        if self._characters > limits.REPLY_CHARACTERS:
            raise failures.past_limit("its length", f"{limits.REPLY_CHARACTERS:,} characters")

    def _words(self, kind: type[Text | Thinking], pieces: list[str]) -> Iterator[Event]:
        text = self._half + "".join(pieces)
        pieces.clear()
        if not (text := text if text.isascii() else self._mended(text)):
            return
        if kind is Text and self._answer is not None:
            self._answer.append(text)
        if self._tags and kind is Text:
            yield from self._tags.feed(text)
            return
        if self._tags:
            self._tags.thinking_came_apart()
        yield kind(text)

    def _other(self, event: Event) -> Iterator[Event]:
        match event:
            case Stop():
                yield from self.flush(whole=event.reason in ("end", "refusal"))
                answer = "".join(self._answer or ())
                if event.reason == "end" and has_unread_call(answer, self._tool_names):
                    event = Stop("error", _UNREAD_CALL)
                signed = event.signed if _can_go_back(event) else ()
                event = Stop(event.reason, one_line(event.detail, _MAX_NOTICE_LENGTH), signed)
            case ToolCall():
                self._answer = None
                yield from self.flush()
            case Source(url, title):
                self._count(url + title)
                self._seen.add(Source(url))
                event = Source(one_line(url, _MAX_URL_LENGTH), one_line(title, _MAX_NOTICE_LENGTH))
            case Notice(text):
                self._count(text)
                self._seen.add(event)
                event = Notice(one_line(text, _MAX_NOTICE_LENGTH))
            case ServedBy() | ServedAs():
                self._seen.add(event)
        yield event

    def flush(self, *, whole: bool = False) -> Iterator[Event]:
        return self._tags.flush(whole=whole) if self._tags else iter(())

    def _mended(self, text: str) -> str:
        """A server that counts in UTF-16 may cut an emoji in two, and escape each half."""
        self._half = ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _can_go_back(stop: Stop) -> bool:
    """A signed reply that cannot be encoded would fail every later request of its chat."""
    try:
        json.dumps(stop.signed, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return False
    return True

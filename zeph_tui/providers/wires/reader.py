"""What the readers of all wires share: endings, sources, and notices for what cannot be shown."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from zeph_tui.base.messages import Json, Source
from zeph_tui.base.text import one_line
from zeph_tui.providers.calls import StreamedCalls
from zeph_tui.providers.errors import failures
from zeph_tui.providers.events import CONTEXT_FULL, Event, Notice, Stop
from zeph_tui.providers.lenient import object_at, text_at
from zeph_tui.providers.request import Request

# One table for all wires, since a gateway may pass on the word of the server behind it.
_CALLED = ("tool_calls", "tool_call", "tool_use", "function_call")
_ENDED = ("stop", "end", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed")
_CUT = ("length", "max_tokens", "max_output_tokens", "max_completion_tokens", "token_limit")
_FULL = ("model_context_window_exceeded", "model_length", "context_length_exceeded")
_BLOCKED = (
    *("refusal", "content_filter", "sensitive", "safety", "guardrail", "moderation", "toxic"),
    *("recitation", "blocklist", "prohibited", "spii", "language", "armor", "escalation"),
)
_CALL_FAILED = ("malformed_function_call", "malformed_tool_use", "unexpected_tool_call")
_MAY_PASS = ("error", "abort", "network_error", "insufficient_system_resource", "timeout")


class Reader(ABC):
    """Turns one reply's JSON payloads into events."""

    ends_at_stop: ClassVar[bool] = True  # Then a connection left open holds nothing up.

    def __init__(self, request: Request) -> None:
        self.request = request
        self.calls = StreamedCalls()
        self.is_finished = False  # The server has said how the reply ends.
        self.is_paused = False  # It has asked for another request, to go on.

    @abstractmethod
    def read(self, payload: Json) -> Iterable[Event]: ...

    @abstractmethod
    def unfold(self, document: Json) -> Iterable[Json]:
        """Return the payloads that a plain JSON answer stands for, or none if it is no answer."""

    def close(self) -> Iterable[Event]:
        """Return the last events, once nothing more will be read."""
        return ()

    def follow_up(self) -> Request | None:
        """Return the request that goes on with a reply that the server paused, if there is one."""
        return None

    def resume(self) -> Request | None:
        """Return the request that goes on after a passing fault, if the wire has a way."""
        return None

    def stop_for(self, word: str, said: str = "") -> Stop:
        """Return what a server's word for the ending means. An unknown one is no success."""
        known = word.lower()
        if known in _CALLED and not self.calls.all:
            return Stop("error", "The server says that the model called a tool, but sent no call.")
        if known in _ENDED or known in _CALLED:
            return Stop("end")
        if known in _CUT or known in _FULL:
            return Stop("length", CONTEXT_FULL if known in _FULL else "")
        if any(part in known for part in _BLOCKED):
            return Stop("refusal", "" if word in _BLOCKED[:2] else one_line(word, 80))
        if known in _CALL_FAILED and self.request.tool_names:
            raise failures.CallFailed(f"The server could not read a tool call: {word}.", said)
        if known in _MAY_PASS:
            raise failures.gave_up(word)
        return Stop("error", f"The server gave up on the reply: {one_line(word, 80)}.")


def unshown(kind: object) -> Notice:
    name = one_line(kind, 60) if isinstance(kind, str) and kind else "unknown"
    return Notice(f"The reply has a part of the kind {name}, which cannot be shown.")


def cited(citations: object) -> Iterator[Source | Notice]:
    """Read a list of addresses, or of objects that hold one, in any host's shape."""
    for citation in citations if isinstance(citations, list) else ():
        inner = object_at(citation, "url_citation") or object_at(citation, "web") or citation
        url = text_at(inner, "url") or text_at(inner, "uri") or text_at(inner, "link")
        if url := url or text_at(inner):
            yield Source(url, text_at(inner, "title"))
        elif citation:
            yield unshown(text_at(citation, "type") or "citation")

"""Tool calls: put together from a stream, and made fit to be sent back."""

import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from zeph_tui.base.messages import Json, ToolCall
from zeph_tui.base.text import compiled_late, encodable
from zeph_tui.providers import limits
from zeph_tui.providers.errors import failures
from zeph_tui.providers.lenient import text_at

_MAX_NAME_LENGTH = 64
_CODE = compiled_late(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`")
# How the families of open models open a call, and then the start of the call itself.
_CALL_MARKUP = compiled_late(
    r"(?:<(?:\w+:)?(?:tool_calls?|function_calls?)>|\[TOOL_CALLS\]|<\|python_tag\|>"
    r"|<[|｜](?:tool[▁_]call|DSML)[^>\n]{0,40}>)(?:\s*[{\[<]|[\w.:-]+\s*[{\[<(])"
    r"|<function=[\w.-]+>?\s*[{<]|<\|channel\|>commentary to="
)


@dataclass
class OpenCall:
    """A call whose arguments are still arriving."""

    id: str
    name: str
    pieces: list[str] = field(default_factory=list)
    extras: Json = field(default_factory=dict)  # Fields that its host wants back.

    @property
    def arguments(self) -> str:
        # A server that counts in UTF-16 may have cut an emoji between two pieces.
        joined = "".join(self.pieces)
        return joined.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    @property
    def is_whole(self) -> bool:
        ends_as_object = bool(self.pieces) and self.pieces[-1].rstrip()[-1:] in ("}", "")
        return ends_as_object and _parsed(self.arguments) is not None


class StreamedCalls:
    """The calls of one reply. Each has an id of its own, and is given out once."""

    def __init__(self) -> None:
        self.all: list[OpenCall] = []
        self._given = 0
        self._characters = 0

    @property
    def are_waiting(self) -> bool:
        return self._given < len(self.all)

    def open(self, call_id: str, name: str) -> OpenCall:
        if len(self.all) >= limits.REPLY_CALLS:
            raise failures.past_limit("its number of tool calls", f"{limits.REPLY_CALLS:,}")
        call_id = encodable(call_id)
        if not call_id or any(call.id == call_id for call in self.all):
            call_id = os.urandom(5).hex()[:9]  # The one form that every host takes.
        self.all.append(OpenCall(call_id, name))
        return self.all[-1]

    def extend(self, call: OpenCall, arguments: object) -> None:
        """Add a piece of JSON text, or a value where the server sends the arguments parsed."""
        if arguments is None or arguments == "":
            return
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        self._characters += len(arguments)
        if self._characters > limits.REPLY_CHARACTERS:
            raise failures.past_limit("its length", f"{limits.REPLY_CHARACTERS:,} characters")
        call.pieces.append(arguments)

    def pop_whole(self) -> Iterator[ToolCall]:
        """Give out the calls that cannot grow, so that they keep their place before more text."""
        while self.are_waiting and self.all[self._given].is_whole:
            yield self._pop("")

    def pop_rest(self, *, is_cut: bool) -> Iterator[ToolCall]:
        """Hosts send nothing for a call with no arguments, which is also how a cut one looks."""
        while self.are_waiting:
            yield self._pop("" if is_cut else "{}")

    def pop_failed(self, written: str, tools: Collection[str]) -> Iterator[ToolCall]:
        """Give out a call that its server failed to pass on, from what the model wrote."""
        if not self.are_waiting:
            whole = _parsed(written) or {}
            named = (word for word in re.findall(r"[\w-]+", written) if word in tools)
            call = self.open("", text_at(whole, "name") or next(named, "unreadable_call"))
            self.extend(call, whole.get("arguments", f"Unreadable: {written}"))
        return self.pop_rest(is_cut=True)

    def _pop(self, if_empty: str) -> ToolCall:
        call = self.all[self._given]
        self._given += 1
        if not call.arguments.strip():
            call.pieces = [if_empty]
        return ToolCall(call.id, encodable(call.name), call.arguments)


def has_unread_call(answer: str, tools: Collection[str]) -> bool:
    """Tell whether an answer holds a call in the model's own markup, and is not just about it."""
    answer = answer.rpartition("</think>")[2].strip()
    whole = _parsed(answer) or {}
    if text_at(whole, "name") in tools and whole.keys() & {"arguments", "parameters"}:
        return True
    return bool(_CALL_MARKUP.search(_CODE.sub("", answer)))


def arguments_of(call: ToolCall | OpenCall) -> Json:
    """Hosts refuse a history with broken arguments, so those go back wrapped in an object."""
    parsed = _parsed(call.arguments)
    return {"invalid_json": call.arguments} if parsed is None else parsed


def arguments_text(call: ToolCall | OpenCall) -> str:
    return call.arguments if _parsed(call.arguments) is not None else json.dumps(arguments_of(call))


def name_of(call: ToolCall | OpenCall) -> str:
    """A model may make up a name that its own host refuses to take back."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:_MAX_NAME_LENGTH] or "unnamed"


def _parsed(arguments: str) -> Json | None:
    try:
        value = _DECODER.decode(arguments)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _finite(text: str) -> float:
    if (number := float(text)) - number != 0:
        raise ValueError(f"JSON cannot carry {text}")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)

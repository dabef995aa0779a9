"""Earlier messages in wire form, with signed thinking only where it is still valid."""

import json
import re
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from zeph_tui.base.messages import Message, ToolCall, ToolResult
from zeph_tui.catalog.quirks import SHORT_CALL_IDS
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.providers.repair import repaired
from zeph_tui.providers.request import History, RequestInputs
from zeph_tui.providers.spare_parts import CALLS, SIGNED, trimmed

Item = Mapping[str, Any]  # One entry of a request's history.
_Entry = tuple[Message, str | None]  # With the effort that changes at it.

_USUAL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_SHORT_ID = re.compile(r"[A-Za-z0-9]{9}")


class Format(ABC):
    """How one wire writes each kind of message."""

    def __init__(self, inputs: RequestInputs) -> None:
        self.inputs = inputs

    @abstractmethod
    def prompt(self, message: Message) -> Sequence[Item]: ...

    @abstractmethod
    def reply(self, message: Message) -> Sequence[Item]:
        """Write a reply that has no signed form, or whose signature no longer holds."""

    @abstractmethod
    def results(self, results: list[ToolResult], reply: Sequence[Item]) -> Sequence[Item]:
        """Write the results of the calls in `reply`. They are in the order of the calls."""

    def effort_item(self, effort: str) -> Sequence[Item]:
        return ()


def replay(form: Format) -> History:
    """Return the messages to send.

    A signature covers the model, the account, the tools and all that came before it. So a signed
    reply is sent back only when the digest up to that point is the one it was written under.
    Otherwise it goes in its plain form.
    """
    inputs = form.inputs
    chat = trimmed(inputs)
    messages = repaired(inputs, chat.messages, chat.as_text)
    first_effort, changes = _effort_changes(inputs, messages)
    entries = [(message, changes.get(n)) for n, message in enumerate(messages)]
    with _one_at_a_time:
        earlier = (one for one in _recent if one.is_start_of(inputs, entries))
        if (transcript := next(earlier, None)) is None:
            transcript = _Transcript(inputs)
        else:
            _recent.remove(transcript)
    for message, effort in entries[len(transcript.entries) :]:
        transcript.add(form, message, effort)
    history = History(
        list(transcript.items),
        transcript.digest,
        first_effort,
        transcript.lost_signature,
        chat.files | transcript.spare,
        chat.notices,
    )
    with _one_at_a_time:
        _recent.appendleft(transcript)
    return history


class _Transcript:
    """Messages in wire form, with a digest of them and of all else that a signature covers."""

    def __init__(self, inputs: RequestInputs) -> None:
        self.entries: list[_Entry] = []
        self.items: list[Item] = []
        self.lost_signature = False
        self.spare: set[str] = set()
        self._setting = self._setting_of(inputs)
        self._last: Sequence[Item] = ()
        self._ids = _CallIds(inputs)
        self._hash = sha256()
        spec = inputs.spec
        self._cover([inputs.base_url, inputs.key_source, spec.wire, spec.id, inputs.system])
        if inputs.tools or inputs.web_search:
            self._cover([list(inputs.tools), inputs.web_search])

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def is_start_of(self, inputs: RequestInputs, entries: list[_Entry]) -> bool:
        is_alike = self._setting == self._setting_of(inputs)
        return is_alike and self.entries == entries[: len(self.entries)]

    def add(self, form: Format, message: Message, new_effort: str | None) -> None:
        change = form.effort_item(new_effort) if new_effort else ()
        signed = message.signed if message.signed and message.signed.items else None
        if message.role == "user":
            self._last, self.lost_signature = [*change, *form.prompt(message)], False
        elif message.role == "tool":
            self._last = [*form.results(self._ids.of_results(message), self._last), *change]
            self.spare.add(CALLS)
        elif signed and signed.digest == self.digest:
            self._last = signed.items
            self.spare.add(SIGNED)
            self._ids.keep(message)
        else:
            self.lost_signature |= signed is not None
            self._last = form.reply(self._ids.renamed(message) if form.inputs.tools else message)
        self.entries.append((message, new_effort))
        self.items += self._last
        self._cover(self._last)

    def _cover(self, value: object) -> None:
        """Stored chats hold these digests, so the bytes that go in here must never change."""
        self._hash.update(json.dumps(value).encode())

    @staticmethod
    def _setting_of(inputs: RequestInputs) -> object:
        """Return all that a `Format` may read of its inputs."""
        tools = list(inputs.tools), inputs.web_search
        return inputs.base_url, inputs.key_source, inputs.spec, inputs.system, tools


# A step only adds to the one before it, so it starts from that one's work. This changes no result.
_recent: deque[_Transcript] = deque(maxlen=4)
_one_at_a_time = threading.Lock()


class _CallIds:
    """Gives a call from another model an id that this host takes, the same on every request."""

    def __init__(self, inputs: RequestInputs) -> None:
        self._valid = _SHORT_ID if SHORT_CALL_IDS in inputs.spec.quirks else _USUAL_ID
        self._taken: set[str] = set()
        self._of_last_reply: list[str] = []

    def keep(self, reply: Message) -> None:
        self._of_last_reply = [call.id for call in reply.calls]
        self._taken.update(self._of_last_reply)

    def renamed(self, reply: Message) -> Message:
        parts = (
            part._replace(id=self._free(part.id)) if isinstance(part, ToolCall) else part
            for part in reply.parts
        )
        reply = Message(reply.role, tuple(parts))
        self.keep(reply)
        return reply

    def of_results(self, message: Message) -> list[ToolResult]:
        pairs = zip(self._of_last_reply, message.results, strict=True)
        return [ToolResult(call_id, *result[1:]) for call_id, result in pairs]

    def _free(self, call_id: str) -> str:
        while call_id in self._taken or not self._valid.fullmatch(call_id):
            call_id = sha256(ascii([call_id, len(self._taken)]).encode()).hexdigest()[:9]
        self._taken.add(call_id)
        return call_id


def _effort_changes(
    inputs: RequestInputs, messages: list[Message]
) -> tuple[str | None, dict[int, str]]:
    """Return the effort that the cache began at, and each later one by its message's index.

    An item can only change one tier to another, and on some wires only at a prompt. Any other
    change has voided the cache already, so the search goes back no further.
    """
    effort = inputs.tier
    if not (effort and inputs.effort_items):
        return None, {}
    changes, is_anywhere = {}, WIRE_TRAITS[inputs.spec.wire].effort_items_in_loop
    for n in reversed(range(1, len(messages))):
        earlier = messages[n - 1]
        if earlier.role != "assistant" or earlier.effort == effort:
            continue
        can_change = is_anywhere or messages[n].role == "user"
        if not (can_change and earlier.effort in inputs.spec.options.efforts):
            break
        changes[n], effort = effort, str(earlier.effort)
    return effort if changes else None, changes

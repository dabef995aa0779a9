"""From another app's tree of messages to a chat of turns."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from zeph_tui.base.messages import Attachment, ReplyPart, Source, Text, ToolCall, ToolResult
from zeph_tui.base.text import encodable, one_line
from zeph_tui.providers.events import Notice
from zeph_tui.store.records import (
    ChatRecord,
    Setup,
    StepRecord,
    StoredChat,
    TurnRecord,
    stamp,
)

_MAX_TITLE_CHARS = 2000  # A title is shortened on saving, once keys are out of it.
_NO_WORDS = "(no text)"
_NO_DATE = stamp(datetime.fromtimestamp(0, UTC))
_MAX_EPOCH_SECONDS = 1e11  # A larger number counts milliseconds.


@dataclass(eq=False, kw_only=True)
class ForeignMessage:
    id: str
    parent: str | None
    role: Literal["user", "assistant"] | None = None  # None if it was never shown.
    created: str | None = None
    parts: Sequence[ReplyPart | ToolResult] = ()
    attachments: Sequence[Attachment] = ()
    missing_files: Sequence[str] = ()  # Named in the export, without their content.
    sources: Sequence[Source] = ()
    model: str = ""

    @property
    def is_shown(self) -> bool:
        return bool(self.role and (self.parts or self.attachments or self.missing_files))


class ForeignChat(NamedTuple):
    origin: str  # It stands as the provider, so that no API's figures are mixed with the app's.
    id: str
    title: str
    created: str | None
    updated: str | None
    model: str
    head: str  # The id of the last message in view.
    messages: list[ForeignMessage]


def parse_time(value: object) -> str | None:
    """Read seconds since 1970, or an ISO 8601 time. One with no zone is in UTC."""
    try:
        if isinstance(value, str) and not re.fullmatch(r"[0-9]{9,}(\.[0-9]*)?", value):
            moment = datetime.fromisoformat(value.strip())
            return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
        if isinstance(value, str | int | float) and (seconds := float(value)) > 1:
            seconds = seconds / 1000 if seconds > _MAX_EPOCH_SECONDS else seconds
            return stamp(datetime.fromtimestamp(seconds, UTC))
    except (ValueError, OverflowError, OSError):
        pass
    return None


def tool_name(name: str) -> str:
    """Return a name that every API takes, since the chat may go on at any of them."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "tool"


def chat_of(conversation: ForeignChat) -> StoredChat | None:
    """Return None if nothing was said. The same export always gives the same ids."""
    tree = _Tree(conversation)
    if not (turns := list(tree.turns.values())):
        return None
    times = [turn.created for turn in turns]
    latest = max(reversed(turns), key=lambda turn: turn.created)
    head = tree.turns[tree.turn_at(conversation.head) or latest.id]
    record = ChatRecord(
        id=_id_from(conversation.origin, conversation.id or f"{turns[0].id}{times[0]}"),
        title=(conversation.title.strip() or turns[0].prompt)[:_MAX_TITLE_CHARS],
        created=conversation.created or min(times),
        updated=conversation.updated or max(times),
        head=head.id,
        setup=Setup(provider=conversation.origin, model=head.model),
    )
    return StoredChat(record, turns)


class _Path(NamedTuple):
    """A message, and those before it back to its prompt."""

    message: ForeignMessage
    before: "_Path | None"
    parent_turn: str | None


class _Tree:
    """A turn is a prompt and one way through its replies, so a fork in them makes two turns."""

    def __init__(self, conversation: ForeignChat) -> None:
        self._conversation = conversation
        self._by_id = {message.id: message for message in conversation.messages}
        self._turn_of: dict[str, str] = {}
        self._shown_above: dict[str, str | None] = {}
        self.turns: dict[str, TurnRecord] = {}

        children = defaultdict(list)
        for message in self._by_id.values():
            if message.is_shown:
                children[self._nearest_shown(message.parent)].append(message)
        waiting = [_Path(message, None, None) for message in _newest_first(children[None])]
        while waiting:
            path = waiting.pop()
            below = _newest_first(children.pop(path.message.id, []))
            ends_here = not below or any(message.role == "user" for message in below)
            turn = self._add_turn(path) if ends_here else None
            waiting += [
                _Path(m, None, turn) if m.role == "user" else _Path(m, path, path.parent_turn)
                for m in below
            ]
        if children.keys() - {None}:
            raise ValueError("its messages answer each other in a circle")

    def turn_at(self, message: str) -> str | None:
        return self._turn_of.get(self._nearest_shown(message) or "")

    def _nearest_shown(self, start: str | None) -> str | None:
        passed: dict[str, None] = {}
        message = self._by_id.get(start or "")
        while message and not message.is_shown:
            if message.id in self._shown_above or message.id in passed:
                message = self._by_id.get(self._shown_above.get(message.id) or "")
                break
            passed[message.id] = None
            message = self._by_id.get(message.parent or "")
        found = message.id if message else None
        self._shown_above |= dict.fromkeys(passed, found)
        return found

    def _add_turn(self, path: _Path) -> str:
        messages, link = [path.message], path
        while link.before:
            link = link.before
            messages.append(link.message)
        turn = _turn(messages[::-1], path.parent_turn, self._conversation)
        self.turns[turn.id] = turn
        self._turn_of |= {message.id: turn.id for message in messages}
        return turn.id


def _newest_first(messages: list[ForeignMessage]) -> list[ForeignMessage]:
    if all(message.created for message in messages):
        messages = sorted(messages, key=lambda message: message.created or "")
    return messages[::-1]


def _turn(
    messages: list[ForeignMessage], parent: str | None, conversation: ForeignChat
) -> TurnRecord:
    first, turn_id = messages[0], _id_from(messages[-1].id)
    asked, replies = (first, messages[1:]) if first.role == "user" else (None, messages)
    words = [part.text for part in (asked.parts if asked else ()) if isinstance(part, Text)]
    steps = tuple(_steps(replies, turn_id))
    is_answered = any(step.text or step.calls for step in steps)
    models = (reply.model for reply in reversed(replies) if reply.model)
    missing = dict.fromkeys(name for message in messages for name in message.missing_files)
    return TurnRecord(
        id=turn_id,
        parent=parent,
        created=next((m.created for m in messages if m.created), conversation.created or _NO_DATE),
        prompt="\n\n".join(words) or _NO_WORDS,
        attachments=tuple(asked.attachments) if asked else (),
        provider=conversation.origin,
        model=_model_id(next(models, conversation.model)) or conversation.origin,
        entries=(*steps, *(Notice(f"Not imported: {one_line(name, 200)}.") for name in missing)),
        stop="end" if is_answered or (replies and missing) else "cancelled",
    )


@dataclass
class _Step:
    parts: list[ReplyPart] = field(default_factory=list)
    results: dict[str, ToolResult] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)
    unanswered: list[str] = field(default_factory=list)


def _steps(replies: Iterable[ForeignMessage], turn: str) -> Iterator[StepRecord]:
    """Exports may give calls no ids, so each gets one, and results pair up with them in order."""
    steps = [_Step()]
    for reply in replies:
        for position, part in enumerate(reply.parts):
            step = steps[-1]
            if isinstance(part, ToolResult):
                if step.unanswered:
                    call = step.unanswered.pop(0)
                    step.results[call] = part._replace(call_id=call)
                continue
            if step.results or (step.unanswered and not isinstance(part, ToolCall)):
                steps.append(step := _Step())
            if isinstance(part, ToolCall):
                part = part._replace(id=f"call_{turn}_{len(steps)}_{len(step.parts)}")
                step.unanswered.append(part.id)
            elif step.parts and type(last := step.parts[-1]) is type(part):
                assert not isinstance(last, ToolCall)
                joint = "" if position and isinstance(part, Text) else "\n\n"
                part = type(part)(f"{last.text}{joint}{part.text}")
                step.parts.pop()
            step.parts.append(part)
        steps[-1].sources |= {source.url: source for source in reply.sources if source.url}
    for step in steps:
        if step.parts:
            yield StepRecord(
                parts=tuple(step.parts),
                results=(*step.results.values(), *(ToolResult(id, "") for id in step.unanswered)),
                sources=tuple(step.sources.values()),
                stop="end",
            )


def _model_id(text: str) -> str:
    return "".join(filter(str.isprintable, text[:100])).strip()


def _id_from(*names: str) -> str:
    digest = hashlib.sha256(encodable(" ".join(names)).encode()).digest()
    return base64.b32encode(digest)[:12].decode().lower()

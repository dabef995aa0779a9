"""Which of a chat's turns the model is sent, and as what."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from zeph_tui.base.messages import Attachment, Message, Text, Thinking
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.reasoning.levels import TIERS
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import UserMessage

_SUMMARY = "Our conversation so far, in summary:\n\n{}\n\nNow it goes on."


class _History(NamedTuple):
    messages: list[Message]
    unanswered_texts: list[str]
    unanswered_media: list[Attachment]


# Every step of a turn starts from the same earlier turns. This changes no result.
_last_built = WeakKeyDictionary[Turn, tuple[object, _History]]()


def since_summary(turns: Sequence[Turn]) -> tuple[str, list[Turn]]:
    """Return the latest summary, and the prompts after it that count."""
    start = next((n for n in reversed(range(len(turns))) if turns[n].is_summary), None)
    later = turns if start is None else turns[start + 1 :]
    counted = [turn for turn in later if turn.is_in_history]
    return "" if start is None else turns[start].text, counted


def messages_for(last: Turn) -> list[Message]:
    """Return the chat up to a turn's next step. A prompt with no reply joins the one after it."""
    parent, selection = last.parent, last.selection
    model = (selection.provider.name, selection.spec)
    if parent and (kept := _last_built.get(parent)) and kept[0] == model:
        before = kept[1]
    else:
        summary, earlier = since_summary(last.ancestors())
        before = _History([], [_SUMMARY.format(summary)] if summary else [], [])
        before = _extended(before, earlier, selection)
        if parent and parent.ended:
            _last_built.clear()
            _last_built[parent] = model, before
    messages, texts, media = _extended(before, [last], selection)
    return [*messages, _prompt(texts, media)] if texts else messages


def _extended(before: _History, turns: Iterable[Turn], selection: Selection) -> _History:
    messages, spec = list(before.messages), selection.spec
    texts, media = list(before.unanswered_texts), list(before.unanswered_media)
    for turn in turns:
        is_own = turn.selection.is_on(selection)
        for entry in turn.entries:
            if isinstance(entry, UserMessage):
                texts.append(with_files(entry, spec))
                media += (f for f in entry.attachments if f.kind != "text" and spec.takes(f.kind))
            elif isinstance(entry, Step) and (reply := _reply(entry, is_own=is_own)):
                messages += [_prompt(texts, media), *reply] if texts else reply
                texts, media = [], []
    return _History(messages, texts, media)


def _prompt(texts: Sequence[str], media: Sequence[Attachment]) -> Message:
    return Message("user", (*media, Text("\n\n".join(texts))))


def _reply(step: Step, *, is_own: bool) -> list[Message]:
    """Another model's thinking stays out, and so does a step with nothing else in it."""
    record = step.record()
    if step.purpose != "reply" or not (record.results or record.text.strip()):
        return []
    parts, level = record.parts, record.effort.as_sent
    if not is_own:
        parts = tuple(part for part in parts if not isinstance(part, Thinking))
    reply = Message("assistant", parts, record.signed, level if is_own and level in TIERS else None)
    return [reply, Message("tool", record.results)] if record.results else [reply]


def with_files(message: UserMessage, spec: ModelSpec | None) -> str:
    """Return a message with its text files, and a line for each file that the model cannot see."""
    parts = [message.text]
    for file in message.attachments:
        if file.kind == "text":
            parts.append(f'<file name="{file.name}">\n{file.text.removesuffix(chr(10))}\n</file>')
        elif not (spec and spec.takes(file.kind)):
            parts.append(f"[{file.name} was attached here, and cannot be shown.]")
    return "\n\n".join(parts)


def unseen_files(last: Turn, spec: ModelSpec) -> Iterable[str]:
    """Return the names of earlier files that a model cannot be sent."""
    files = (file for turn in since_summary(last.ancestors())[1] for file in turn.attachments)
    return dict.fromkeys(file.name for file in files if not spec.takes(file.kind))

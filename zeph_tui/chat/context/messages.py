"""Which of a chat's turns the model is sent, and as what."""

import threading
from collections.abc import Iterable, Sequence
from copy import copy
from weakref import WeakKeyDictionary

from zeph_tui.base.messages import Attachment, Message, SeenFile, Text, Thinking
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.chat.context.window import message_estimate
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Entry, Turn
from zeph_tui.reasoning.levels import TIERS
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Check, Reminder, Summary, UserMessage

_SUMMARY = "Our conversation so far, in summary:\n\n{}\n\nNow it goes on."
# Some hosts refuse a message straight after a result, and Claude would take it for the same turn.
_PAUSED = Text("[Paused to read a message.]")


class _History:
    """A chat's messages. One that has had no reply joins the one after it."""

    def __init__(self, selection: Selection, summary: str) -> None:
        self.model = (selection.provider.name, selection.spec)
        self.messages: list[Message] = []
        self.tokens = 0  # Of those, by estimate.
        self.texts = [_SUMMARY.format(summary)] if summary else []  # Unanswered, as are these:
        self.media: list[Attachment] = []
        self.read = 0  # How many entries of the last turn are in it.
        self._selection = selection
        self._has_summary = bool(summary)  # As the first of `texts`.

    def copy(self) -> "_History":
        other = copy(self)
        other.messages, other.texts, other.media = [*self.messages], [*self.texts], [*self.media]
        other.read = 0
        return other

    def add(self, turn: Turn, start: int = 0) -> None:
        spec, is_own = self._selection.spec, turn.selection.is_on(self._selection)
        for entry in turn.entries[start:]:
            match entry:
                case Step() if entry.is_in_history:
                    self._add_step(entry, is_own=is_own)
                case Summary():
                    self.messages, self.tokens = [], 0
                    self.texts[: self._has_summary] = [entry.message]
                    self._has_summary = True
                case UserMessage(_, files):
                    self._pause(is_in_turn=entry is not turn.message)
                    self.texts.append(with_files(entry, spec))
                    self.media += (f for f in files if f.kind != "text" and spec.takes(f.kind))
                case Reminder(text) | Check(message=text) if text:
                    self._pause(is_in_turn=True)
                    self.texts.append(text)
        self.read = len(turn.entries)

    @property
    def prompt(self) -> list[Message]:
        return [Message("user", (*self.media, Text("\n\n".join(self.texts))))] if self.texts else []

    def _add_step(self, step: Step, *, is_own: bool) -> None:
        """Another model's thinking stays out."""
        record = step.record()
        parts, level = record.parts, record.effort.as_sent
        if not is_own:
            parts = tuple(part for part in parts if not isinstance(part, Thinking))
        tier = level if is_own and level in TIERS else None
        new = [*self.prompt, Message("assistant", parts, record.signed, tier)]
        new += [Message("tool", record.results)] if record.results else []
        self.messages += new
        self.tokens += sum(map(message_estimate, new))
        self.texts, self.media, self._has_summary = [], [], False

    def _pause(self, *, is_in_turn: bool) -> None:
        if is_in_turn and not self.texts and self.messages and self.messages[-1].role == "tool":
            self.messages.append(Message("assistant", (_PAUSED,), effort=self.messages[-2].effort))


# A step starts from the work of the one before, and a turn from its parent's. No result changes.
_built = WeakKeyDictionary[Turn, _History]()
_one_at_a_time = threading.Lock()  # A program may run chats in several threads.


def since_summary(turns: Sequence[Turn]) -> tuple[str, list[Turn]]:
    """Return the latest summary, and the prompts after it that count."""
    start = next((n for n in reversed(range(len(turns))) if turns[n].is_summary), None)
    later = turns if start is None else turns[start + 1 :]
    counted = [turn for turn in later if turn.is_in_history]
    return "" if start is None else turns[start].text, counted


def log_since_summary(turns: Sequence[Turn]) -> list[Entry]:
    """Return the entries that the model is sent. If a job has compacted, its summary is first."""
    log: list[Entry] = []
    for turn in reversed(since_summary(turns)[1]):
        for entry in reversed(turn.entries):
            if not isinstance(entry, Step) or entry.is_in_history:
                log.append(entry)
            if isinstance(entry, Summary):
                return log[::-1]
    return log[::-1]


def is_in_view(last: Turn, file: SeenFile) -> bool:
    """Tell whether a result that the model is still sent has shown it this file."""
    steps = (e for e in log_since_summary([*last.ancestors(), last]) if isinstance(e, Step))
    return any(file in result.seen for step in steps for result in step.results.values())


def messages_for(last: Turn) -> list[Message]:
    """Return the chat up to a turn's next step."""
    with _one_at_a_time:
        history = _history_of(last)
    return [*history.messages, *history.prompt]


def history_tokens(last: Turn) -> int:
    """Return about how many tokens those messages hold."""
    with _one_at_a_time:
        history = _history_of(last)
    return history.tokens + sum(map(message_estimate, history.prompt))


def _history_of(last: Turn) -> _History:
    parent, selection = last.parent, last.selection
    model = (selection.provider.name, selection.spec)
    if (history := _built.get(last)) and history.model == model:
        history.add(last, history.read)
        return history
    before = _built.get(parent) if parent and parent.is_in_history else None
    if parent and before and before.model == model and parent.ended:
        before.add(parent, before.read)
    else:
        summary, earlier = since_summary(last.ancestors())
        before = _History(selection, summary)
        for turn in earlier:
            before.add(turn)
    history = before.copy()
    history.add(last)
    for turn in [turn for turn in _built if turn.ended]:
        del _built[turn]
    if parent and parent.ended:
        _built[parent] = before
    if last.steps:  # Until then its prompt may be amended.
        _built[last] = history
    return history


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
    messages = (message for turn in since_summary(last.ancestors())[1] for message in turn.messages)
    files = (file for message in messages for file in message.attachments)
    return dict.fromkeys(file.name for file in files if not spec.takes(file.kind))

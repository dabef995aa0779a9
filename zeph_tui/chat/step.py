"""One request of a turn, and its reply as it grows."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

from zeph_tui.base.messages import (
    ReplyPart,
    SignedReply,
    Source,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolStatus,
    Usage,
    text_of,
    thinking_of,
)
from zeph_tui.base.text import encodable, one_line
from zeph_tui.catalog.ids import same_model
from zeph_tui.chat.events import (
    CallEnded,
    CallMade,
    CallProgressed,
    Listener,
    StepEnded,
    StepRewritten,
    TextAdded,
    ThinkingAdded,
)
from zeph_tui.providers.events import (
    Billed,
    Event,
    Retrying,
    ServedAs,
    ServedAt,
    ServedBy,
    Stop,
    StopReason,
    WasAnswer,
    WasThinking,
)
from zeph_tui.reasoning.levels import budget_of, spoken
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import UNPRICED, Cost, Effort, Seconds, StepRecord

Purpose = Literal["reply", "clarify", "summarize", "dropped"]

_INTERRUPTED = "Interrupted before it finished. It may be partly done."
_NOT_BEGUN = "Interrupted before it began, so nothing was done."
_NO_ANSWER = "The model ended its reply without an answer."


def effort_of(selection: Selection, *, is_sent: bool = True) -> Effort:
    picked, level = spoken(selection.effective) or None, selection.sent
    if not is_sent:
        return Effort(picked, label=selection.effort_label)
    word = spoken(level) if level and budget_of(level) is None else None
    return Effort(picked, word, selection.budget, selection.effort_label)


@dataclass(eq=False, slots=True)
class Passage:
    """A run of text or of thinking, kept in pieces so that a reader can take just the new ones."""

    kind: type[Text] | type[Thinking]
    pieces: list[str]

    @property
    def part(self) -> Text | Thinking:
        return self.kind("".join(self.pieces))


@dataclass(eq=False, repr=False)
class Step:
    selection: Selection
    purpose: Purpose = "reply"
    items: list[Passage | ToolCall] = field(default_factory=list)  # In the order written.
    results: dict[str, ToolResult] = field(default_factory=dict)  # By the call's id.
    files_seen: set[str] = field(default_factory=set)  # The paths that those have shown.
    progress: dict[str, str] = field(default_factory=dict)  # Of calls that may have had effect.
    outputs: dict[str, Callable[[], str]] = field(default_factory=dict)  # Of those, so far.
    running_since: dict[str, float] = field(default_factory=dict)  # By time.monotonic().
    sources: list[Source] = field(default_factory=list)
    retry: Retrying | None = None  # While it counts down to another try.
    signed: SignedReply | None = None
    has_effort_item: bool = False  # In the history that its request carried.
    stop: StopReason | None = None
    detail: str = ""  # Why it stopped, if the server said.
    served_by: str = ""  # The model that answered, if the server names another than was asked.
    served_effort: str = ""
    served_as: ServedAs | None = None
    usage: Usage = field(default_factory=Usage)
    billed: float | None = None  # Dollars, if the server says.
    history_tokens: int = 0  # Of its request's messages, by our estimate.
    input_estimate: int | None = None
    cost: Cost | None = None  # Fixed when it has ended.
    began: float = field(default_factory=time.monotonic)
    first_token_seconds: float | None = None
    first_word_seconds: float | None = None
    total_seconds: float | None = None
    turn: str = ""  # The turn gives its id and its listener to the steps of its reply.
    publish: Listener = field(default_factory=lambda: _ignore)
    _record: StepRecord | None = None  # Kept once nothing can change.

    @classmethod
    def restored(cls, record: StepRecord, selection: Selection) -> Self:
        step = cls(
            selection,
            items=[
                part if isinstance(part, ToolCall) else Passage(type(part), [part.text])
                for part in record.parts
            ],
            results={result.call_id: result for result in record.results},
            files_seen={seen.path for result in record.results for seen in result.seen},
            sources=list(record.sources),
            signed=record.signed,
            stop=record.stop or "cancelled",
            usage=record.usage,
            cost=record.cost,
            first_token_seconds=record.seconds.first_token,
            first_word_seconds=record.seconds.first_word,
            total_seconds=record.seconds.total,
        )
        step.effort = record.effort
        step.close_calls("interrupted", _INTERRUPTED)  # The app died while they ran.
        return step

    @cached_property
    def effort(self) -> Effort:
        return effort_of(self.selection, is_sent=self.stop != "questions")

    def record(self) -> StepRecord:
        if self._record:
            return self._record
        record = StepRecord(
            effort=self.effort,
            parts=self.parts,
            results=tuple(self.results[call.id] for call in self.calls if call.id in self.results),
            sources=tuple(self.sources),
            signed=self.signed,
            usage=self.usage,
            cost=self.cost or UNPRICED,
            stop=self.stop,
            seconds=Seconds(self.first_token_seconds, self.first_word_seconds, self.total_seconds),
        )
        if self.cost is not None and not self.open_calls:
            self._record = record
        return record

    @property
    def parts(self) -> tuple[ReplyPart, ...]:
        if self._record:
            return self._record.parts
        return tuple(item.part if isinstance(item, Passage) else item for item in self.items)

    @property
    def text(self) -> str:
        return text_of(self.parts)

    @property
    def thinking(self) -> str:
        return thinking_of(self.parts)

    @property
    def written(self) -> str:
        """All that the model wrote but its thinking, for estimates of size."""
        return self.text + "".join(call.name + call.arguments for call in self.calls)

    @property
    def calls(self) -> list[ToolCall]:
        return [item for item in self.items if isinstance(item, ToolCall)]

    @property
    def open_calls(self) -> list[ToolCall]:
        return [call for call in self.calls if call.id not in self.results]

    @property
    def is_in_history(self) -> bool:
        """A step with nothing but thinking in it is not sent again."""
        return self.purpose == "reply" and bool(self.results or self.text.strip())

    def has(self, kind: type[Text] | type[Thinking]) -> bool:
        return any(isinstance(item, Passage) and item.kind is kind for item in self.items)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def apply(self, event: Event) -> None:
        match event:
            case Text() | Thinking():
                self._append(type(event), event.text)
            case ToolCall(id, name, arguments):
                call = ToolCall(encodable(id), encodable(name), encodable(arguments))
                self.items.append(call)
                self._note_first_token()
                self.publish(CallMade(self.turn, call))
            case Source() if all(event.url != known.url for known in self.sources):
                self.sources.append(Source(encodable(event.url), encodable(event.title)))
            case WasThinking():
                self._rewrite_as(Thinking)
                self.first_word_seconds = None
            case WasAnswer() if self.has(Thinking):
                self._rewrite_as(Text)
                self.first_word_seconds = self.first_token_seconds
            case Retrying(seconds=0):
                self.retry = None
                if not self.items:  # Waits and failed tries are not the model's time or tokens.
                    self.usage, self.began = Usage(), time.monotonic()
            case Retrying():
                self.retry = event
            case Usage():
                self.usage = event
            case ServedBy(model) if not same_model(model, self.selection.model):
                self.served_by = one_line(model, 80) or self.served_by
            case ServedAt(effort):
                self.served_effort = one_line(effort, 20)
            case ServedAs():
                self.served_as = event
            case Billed(dollars):
                self.billed = dollars
            case Stop("end") if not (self.calls or self.text.strip()):
                self.stop, self.detail = "error", _NO_ANSWER
            case Stop(reason, detail):
                self.stop, self.detail = reason, one_line(detail, 400)

    def stop_clock(self, stop: StopReason) -> None:
        """If the server has ended the reply, its reason stands."""
        self.stop = self.stop or stop
        if self.total_seconds is None:
            self.total_seconds = self.elapsed

    def close(self, cost: Cost) -> None:
        self.cost = cost
        self.publish(StepEnded(self.turn, self.record()))

    def note_progress(self, call_id: str, text: str) -> None:
        if call := self._open_call(call_id):
            self.progress[call_id] = text
            self.running_since.setdefault(call_id, time.monotonic())
            self.publish(CallProgressed(self.turn, call, text))

    def add_result(self, result: ToolResult) -> None:
        """A call has one result: the first."""
        if call := self._open_call(result.call_id):
            result = self.results[call.id] = result._replace(text=encodable(result.text))
            self.files_seen.update(seen.path for seen in result.seen)
            self.progress.pop(call.id, None)
            self.outputs.pop(call.id, None)
            self.running_since.pop(call.id, None)
            self.publish(CallEnded(self.turn, call, result))

    def close_calls(self, status: ToolStatus, text: str) -> None:
        for call in self.open_calls:
            self.add_result(ToolResult(call.id, text, status))

    def interrupt_calls(self) -> None:
        for call in self.open_calls:
            text = _INTERRUPTED if call.id in self.progress else _NOT_BEGUN
            if call.id in self.outputs and (output := self.outputs[call.id]().rstrip()):
                text = f"{output}\n[{text}]"
            self.add_result(ToolResult(call.id, text, "interrupted"))

    def _open_call(self, call_id: str) -> ToolCall | None:
        return next((call for call in self.open_calls if call.id == call_id), None)

    def _append(self, kind: type[Text] | type[Thinking], piece: str) -> None:
        last = self.items[-1] if self.items else None
        passage = last if isinstance(last, Passage) and last.kind is kind else None
        # Templates often open with a line break. Spaces stay: they may be indentation.
        if not passage and (kind is Thinking or not self.has(Text)):
            piece = piece.lstrip("\r\n")
        if not (piece := encodable(piece)):
            return
        if passage:
            passage.pieces.append(piece)
        else:
            self.items.append(Passage(kind, [piece]))
            self._note_first_token()
            if kind is Text and self.first_word_seconds is None:
                self.first_word_seconds = self.elapsed
        added = TextAdded if kind is Text else ThinkingAdded
        self.publish(added(self.turn, piece))

    def _note_first_token(self) -> None:
        if self.first_token_seconds is None:
            self.first_token_seconds = self.elapsed

    def _rewrite_as(self, kind: type[Text] | type[Thinking]) -> None:
        """Put one new passage in the place of all so far."""
        passages = [item for item in self.items if isinstance(item, Passage)]
        if any(passage.kind is not kind for passage in passages):
            pieces = [piece for passage in passages for piece in passage.pieces]
            self.items = [Passage(kind, pieces), *self.calls]
            words = "".join(pieces)
            thinking, text = (words, "") if kind is Thinking else ("", words)
            self.publish(StepRewritten(self.turn, thinking, text))


def _ignore(_: object) -> None:
    pass

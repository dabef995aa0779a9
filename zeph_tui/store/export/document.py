"""The JSON export. These classes are the format: a field here is a key in users' files.

Addresses and the folder stay out, so that an import cannot redirect a key or a tool. So does
signed thinking, which is bound to one account.
"""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator

from zeph_tui.base import messages
from zeph_tui.base.messages import media_type_of
from zeph_tui.base.questions import ClarifyingQuestion
from zeph_tui.config.values import read_choice, read_model_id
from zeph_tui.providers.events import Notice
from zeph_tui.store import records

FORMAT, VERSION = "zeph-tui-chat", 2
_MAX_FIGURE = 2**53


def _time(value: Any) -> str:
    try:
        return records.stamp(datetime.fromisoformat(value))
    except (TypeError, OverflowError, OSError):
        raise ValueError("write a time such as 2026-12-25T10:00:00Z") from None


def _level(value: object) -> str:
    return read_choice(value) if value else ""


def _figure(value: float) -> float:
    if not 0 <= value < _MAX_FIGURE:
        raise ValueError("it is negative, or too large to be true")
    return value


Time = Annotated[str, PlainValidator(_time)]
Level = Annotated[str, PlainValidator(_level)]
ModelId = Annotated[str, PlainValidator(read_model_id)]
Count = Annotated[int, AfterValidator(_figure)]
Amount = Annotated[float, AfterValidator(_figure)]
Stop = Literal["end", "length", "refusal", "questions", "cancelled", "error"]
_FIRST_ERROR = Field(fail_fast=True)  # A list of junk would otherwise give an error for each item.
T = TypeVar("T")
Many = Annotated[tuple[T, ...], _FIRST_ERROR]


class _Shape(BaseModel):
    """A field holds the attribute of the same name of its record, which `_SHAPES` names."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def record(self) -> Any:
        return _RECORDS[type(self)](**self._attributes())

    def _attributes(self, *besides: str) -> dict[str, Any]:
        return {name: _record_of(value) for name, value in self if name not in besides}


class File(_Shape):
    name: str
    media_type: str
    data: str

    def record(self) -> messages.Attachment:
        data = base64.b64decode(self.data, validate=True)
        is_text = self.media_type == messages.PLAIN_TEXT and b"\0" not in data
        media_type = messages.PLAIN_TEXT if is_text else media_type_of(data)
        return messages.Attachment(self.name, media_type, data)


class Effort(_Shape):
    picked: str | None = None
    sent: str | None = None
    budget: Count | None = None
    label: str = ""

    def record(self) -> Any:
        _level(self.picked)
        return super().record()


class Usage(_Shape):
    input: Count | None = None
    output: Count | None = None
    reasoning: Count | None = None
    cached: Count | None = None
    cache_written: Count | None = None


class Seconds(_Shape):
    first_token: Amount | None = None
    first_word: Amount | None = None
    total: Amount | None = None


class Cost(_Shape):
    usd: Amount | None = None
    is_estimate: bool = False


class Comparison(_Shape):
    id: str
    won: bool = False


class Question(_Shape):
    text: str
    options: Many[str] = ()


class Triage(_Shape):
    vagueness_score: float | None = None
    complexity_score: float | None = None
    vagueness_reasons: Many[str] = ()
    complexity_reasons: Many[str] = ()
    note: str = ""
    questions: Many[Question] = ()
    answers: Many[str] = ()
    outcome: Literal["", "picked", "typed", "skipped", "left"] = ""
    mark: Literal["", "good", "bad"] = ""


class Words(_Shape):
    type: Literal["text", "thinking"]
    text: str

    def record(self) -> messages.ReplyPart:
        return messages.Text(self.text) if self.type == "text" else messages.Thinking(self.text)


class Call(_Shape):
    type: Literal["call"]
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it.

    def record(self) -> messages.ReplyPart:
        return messages.ToolCall(self.id, self.name, self.arguments)


Part = Annotated[Words | Call, Field(discriminator="type")]


class Result(_Shape):
    call_id: str
    text: str
    status: Literal["ok", "error", "denied", "interrupted"] = "ok"
    media: Many[File] = ()
    gist: str = ""
    diff: str = ""


class Source(_Shape):
    url: str
    title: str = ""


class Step(_Shape):
    effort: Effort | None = None  # Without one, it has its turn's.
    parts: Many[Part] = ()
    results: Many[Result] = ()
    sources: Many[Source] = ()
    stop: Stop | None = None
    usage: Usage = Usage()
    seconds: Seconds = Seconds()
    cost: Cost = Cost()

    def record_in(self, turn: "Turn") -> records.StepRecord:
        calls = {part.id for part in self.parts if isinstance(part, Call)}
        if any(result.call_id not in calls for result in self.results):
            raise ValueError("one of its steps has a result with no call")
        effort = (self.effort or turn.effort).record()
        return records.StepRecord(effort=effort, **self._attributes("effort"))


class Interjection(_Shape):
    after: Count  # How many steps came before it.
    type: Literal["message", "reminder", "summary"]
    text: str
    attachments: Many[File] = ()  # Of a message.
    message: str = ""  # Of a summary: what the model is sent in place of all before it.

    def record(self) -> records.Interjection:
        if self.type == "message":
            return records.UserMessage(self.text, tuple(file.record() for file in self.attachments))
        if self.type == "summary":
            return records.Summary(self.text, self.message or self.text)
        return records.Reminder(self.text)


class Check(_Shape):
    after: Count  # How many steps came before it.
    command: str
    passed: bool
    outcome: str = ""
    gist: str = ""
    output: str = ""
    seconds: Amount = 0
    attempt: Count = 0
    note: str = ""
    effort: str = ""
    cost: Cost = Cost()
    changed_tests: Many[str] = ()
    message: str = ""

    def record(self) -> records.Check:
        return records.Check(**self._attributes("after"))


class Turn(_Shape):
    id: str
    parent: str | None = None
    kind: Literal["prompt", "summary"] = "prompt"
    created: Time
    prompt: str
    attachments: Many[File] = ()
    level: Level = ""
    provider: str
    model: ModelId
    served_by: str = ""
    effort: Effort = Effort()
    text: str = ""
    thinking: str = ""
    stop: Stop | None = None
    detail: str = ""
    warnings: Many[str] = ()
    usage: Usage = Usage()
    seconds: Seconds = Seconds()
    reasoning_estimate: Count | None = None
    cost: Cost = Cost()
    comparison: Comparison | None = None
    triage: Triage = Triage()
    steps: Many[Step] | None = None  # Since version 2.
    interjections: Many[Interjection] = ()
    checks: Many[Check] = ()

    def record(self) -> records.TurnRecord:
        log: list[records.EntryRecord] = [step.record_in(self) for step in self.steps or ()]
        between: list[Check | Interjection] = [*self.checks, *self.interjections]
        for each in sorted(between, key=lambda each: each.after)[::-1]:
            log.insert(min(each.after, len(self.steps or ())), each.record())
        log += map(Notice, self.warnings)
        in_log = ("text", "thinking", "warnings", "steps", "interjections", "checks")
        attributes = self._attributes(*in_log)
        return self._with_own_words(records.TurnRecord(entries=tuple(log), **attributes))

    def _with_own_words(self, turn: records.TurnRecord) -> records.TurnRecord:
        """A script that knows only `text` and `thinking` may have written or changed them."""
        text = self.text if "text" in self.model_fields_set else turn.text
        thinking = self.thinking if "thinking" in self.model_fields_set else turn.thinking
        if self.steps is not None and (text, thinking) == (turn.text, turn.thinking):
            return turn
        if not turn.steps:
            return turn.with_reply(text, thinking)
        if turn.steps[1:] or turn.steps[0].calls or self.interjections or self.checks:
            raise ValueError("its text or thinking differs from that of its steps. Change both")
        step = replace(turn.steps[0], parts=records.plain_parts(thinking, text))
        return replace(turn, entries=(step, *turn.notices))


class Chat(_Shape):
    """What follows `format` and `version`."""

    id: Annotated[str, Field(pattern=r"^[0-9a-z]{1,40}$")]
    title: str = ""
    created: Time
    updated: Time
    provider: str
    model: ModelId
    effort: Level = ""
    system: str = ""
    head: str | None = None
    turns: Annotated[list[Turn], Field(min_length=1), _FIRST_ERROR]

    def record(self) -> records.ChatRecord:
        is_a_turn = any(turn.id == self.head for turn in self.turns)
        return records.ChatRecord(
            id=self.id,
            title=self.title,
            created=self.created,
            updated=self.updated,
            head=self.head if is_a_turn else self.turns[-1].id,
            setup=records.Setup(
                provider=self.provider, model=self.model, choice=self.effort, system=self.system
            ),
        )


_SHAPES: dict[type, type[_Shape]] = {
    messages.Attachment: File,
    records.Effort: Effort,
    messages.Usage: Usage,
    records.Seconds: Seconds,
    records.Cost: Cost,
    records.Compared: Comparison,
    ClarifyingQuestion: Question,
    records.Trajectory: Triage,
    messages.Text: Words,
    messages.Thinking: Words,
    messages.ToolCall: Call,
    messages.ToolResult: Result,
    messages.Source: Source,
    records.StepRecord: Step,
    records.TurnRecord: Turn,
    records.StoredChat: Chat,
}
_INTERJECTIONS: dict[type, str] = {
    records.UserMessage: "message",
    records.Reminder: "reminder",
    records.Summary: "summary",
}
_RECORDS = {shape: kind for kind, shape in _SHAPES.items()}


def _record_of(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_record_of, value))
    return value.record() if isinstance(value, _Shape) else value


def _json_of(value: object) -> Any:
    """Return a record with the keys of its shape. What is already stored is not checked."""
    if shape := _SHAPES.get(type(value)):
        derived = _derived_fields(value)
        return {
            name: _json_of(derived[name] if name in derived else getattr(value, name))
            for name in shape.model_fields
        }
    return list(map(_json_of, value)) if isinstance(value, tuple | list) else value


def _derived_fields(value: object) -> dict[str, object]:
    """Return the fields that are not simply the record's attribute of the same name."""
    match value:
        case messages.Attachment():
            return {"data": value.base64}
        case messages.Text():
            return {"type": "text"}
        case messages.Thinking():
            return {"type": "thinking"}
        case messages.ToolCall():
            return {"type": "call"}
        case records.TurnRecord():
            warnings = [notice.text for notice in value.notices]
            return {
                "warnings": warnings,
                "interjections": list(_between_steps(value, _INTERJECTIONS)),
                "checks": list(_between_steps(value, {records.Check: "check"})),
            }
        case records.StoredChat(record):
            setup = record.setup
            return vars(record) | vars(setup) | {"effort": setup.choice or setup.in_force}
    return {}


def _between_steps(turn: records.TurnRecord, kinds: dict[type, str]) -> Iterator[dict[str, object]]:
    steps = 0
    for entry in turn.entries:
        steps += isinstance(entry, records.StepRecord)
        if kind := kinds.get(type(entry)):
            fields = {name: _json_of(value) for name, value in vars(entry).items()}
            yield {"after": steps, "type": kind, **fields}


def as_json(chat: records.StoredChat) -> str:
    document = {"format": FORMAT, "version": VERSION, **_json_of(chat)}
    text = json.dumps(document, indent=2, ensure_ascii=False)
    # C1 controls are escaped too, so that printing it on a terminal changes nothing.
    escaped = re.sub("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda m: f"\\u{ord(m[0]):04x}", text)
    return f"{escaped}\n"

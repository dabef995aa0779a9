"""The JSON export. These classes are the format: a field here is a key in users' files.

Addresses and the folder stay out, so that an import cannot redirect a key or a tool. So does
signed thinking, which is bound to one account.
"""

import base64
import json
import re
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal, Self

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


class _Shape(BaseModel):
    """`of` makes one from a record, unchecked, and `record` turns a checked one back."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class File(_Shape):
    name: str
    media_type: str
    data: str

    @classmethod
    def of(cls, file: messages.Attachment) -> Self:
        return cls.model_construct(name=file.name, media_type=file.media_type, data=file.base64)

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

    @classmethod
    def of(cls, effort: records.Effort) -> Self:
        return cls.model_construct(
            picked=effort.picked, sent=effort.sent, budget=effort.budget, label=effort.label
        )

    def record(self) -> records.Effort:
        _level(self.picked)
        return records.Effort(self.picked, self.sent, self.budget, self.label)


class Usage(_Shape):
    input: Count | None = None
    output: Count | None = None
    reasoning: Count | None = None
    cached: Count | None = None
    cache_written: Count | None = None

    @classmethod
    def of(cls, usage: messages.Usage) -> Self:
        return cls.model_construct(
            input=usage.input,
            output=usage.output,
            reasoning=usage.reasoning,
            cached=usage.cached,
            cache_written=usage.cache_written,
        )

    def record(self) -> messages.Usage:
        return messages.Usage(
            self.input, self.output, self.reasoning, self.cached, self.cache_written
        )


class Seconds(_Shape):
    first_token: Amount | None = None
    first_word: Amount | None = None
    total: Amount | None = None

    @classmethod
    def of(cls, seconds: records.Seconds) -> Self:
        return cls.model_construct(
            first_token=seconds.first_token, first_word=seconds.first_word, total=seconds.total
        )

    def record(self) -> records.Seconds:
        return records.Seconds(self.first_token, self.first_word, self.total)


class Cost(_Shape):
    usd: Amount | None = None
    is_estimate: bool = False

    @classmethod
    def of(cls, cost: records.Cost) -> Self:
        return cls.model_construct(usd=cost.usd, is_estimate=cost.is_estimate)

    def record(self) -> records.Cost:
        return records.Cost(self.usd, self.is_estimate)


class Comparison(_Shape):
    id: str
    won: bool = False


class Question(_Shape):
    text: str
    options: Annotated[tuple[str, ...], _FIRST_ERROR] = ()


class Triage(_Shape):
    vagueness_score: float | None = None
    complexity_score: float | None = None
    vagueness_reasons: Annotated[tuple[str, ...], _FIRST_ERROR] = ()
    complexity_reasons: Annotated[tuple[str, ...], _FIRST_ERROR] = ()
    note: str = ""
    questions: Annotated[tuple[Question, ...], _FIRST_ERROR] = ()
    answers: Annotated[tuple[str, ...], _FIRST_ERROR] = ()
    outcome: Literal["", "picked", "typed", "skipped", "left"] = ""
    mark: Literal["", "good", "bad"] = ""

    @classmethod
    def of(cls, log: records.Trajectory) -> Self:
        return cls.model_construct(
            vagueness_score=log.vagueness_score,
            complexity_score=log.complexity_score,
            vagueness_reasons=log.vagueness_reasons,
            complexity_reasons=log.complexity_reasons,
            note=log.note,
            questions=tuple(Question(text=q.text, options=q.options) for q in log.questions),
            answers=log.answers,
            outcome=log.outcome,
            mark=log.mark,
        )

    def record(self) -> records.Trajectory:
        return records.Trajectory(
            vagueness_score=self.vagueness_score,
            complexity_score=self.complexity_score,
            vagueness_reasons=self.vagueness_reasons,
            complexity_reasons=self.complexity_reasons,
            note=self.note,
            questions=tuple(ClarifyingQuestion(q.text, q.options) for q in self.questions),
            answers=self.answers,
            outcome=self.outcome,
            mark=self.mark,
        )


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


def _part_of(part: messages.ReplyPart) -> Part:
    if isinstance(part, messages.ToolCall):
        return Call(type="call", id=part.id, name=part.name, arguments=part.arguments)
    return Words(type="text" if isinstance(part, messages.Text) else "thinking", text=part.text)


class Result(_Shape):
    call_id: str
    text: str
    status: Literal["ok", "error", "denied", "interrupted"] = "ok"
    media: Annotated[tuple[File, ...], _FIRST_ERROR] = ()

    @classmethod
    def of(cls, result: messages.ToolResult) -> Self:
        return cls.model_construct(
            call_id=result.call_id,
            text=result.text,
            status=result.status,
            media=tuple(map(File.of, result.media)),
        )

    def record(self) -> messages.ToolResult:
        media = tuple(file.record() for file in self.media)
        return messages.ToolResult(self.call_id, self.text, self.status, media)


class Source(_Shape):
    url: str
    title: str = ""


class Step(_Shape):
    effort: Effort | None = None  # Without one, it has its turn's.
    parts: Annotated[tuple[Part, ...], _FIRST_ERROR] = ()
    results: Annotated[tuple[Result, ...], _FIRST_ERROR] = ()
    sources: Annotated[tuple[Source, ...], _FIRST_ERROR] = ()
    stop: Stop | None = None
    usage: Usage = Usage()
    seconds: Seconds = Seconds()
    cost: Cost = Cost()

    @classmethod
    def of(cls, step: records.StepRecord) -> Self:
        return cls.model_construct(
            effort=Effort.of(step.effort),
            parts=tuple(map(_part_of, step.parts)),
            results=tuple(map(Result.of, step.results)),
            sources=tuple(Source(url=source.url, title=source.title) for source in step.sources),
            stop=step.stop,
            usage=Usage.of(step.usage),
            seconds=Seconds.of(step.seconds),
            cost=Cost.of(step.cost),
        )

    def record(self, of_turn: Effort) -> records.StepRecord:
        calls = {part.id for part in self.parts if isinstance(part, Call)}
        if any(result.call_id not in calls for result in self.results):
            raise ValueError("one of its steps has a result with no call")
        return records.StepRecord(
            effort=(self.effort or of_turn).record(),
            parts=tuple(part.record() for part in self.parts),
            results=tuple(result.record() for result in self.results),
            sources=tuple(messages.Source(source.url, source.title) for source in self.sources),
            stop=self.stop,
            usage=self.usage.record(),
            seconds=self.seconds.record(),
            cost=self.cost.record(),
        )


class Turn(_Shape):
    id: str
    parent: str | None = None
    kind: Literal["prompt", "summary"] = "prompt"
    created: Time
    prompt: str
    attachments: Annotated[tuple[File, ...], _FIRST_ERROR] = ()
    level: Level = ""
    provider: str
    model: ModelId
    served_by: str = ""
    effort: Effort = Effort()
    text: str = ""
    thinking: str = ""
    stop: Stop | None = None
    detail: str = ""
    warnings: Annotated[tuple[str, ...], _FIRST_ERROR] = ()
    usage: Usage = Usage()
    seconds: Seconds = Seconds()
    reasoning_estimate: Count | None = None
    cost: Cost = Cost()
    comparison: Comparison | None = None
    triage: Triage = Triage()
    steps: Annotated[tuple[Step, ...], _FIRST_ERROR] | None = None  # Since version 2.

    @classmethod
    def of(cls, turn: records.TurnRecord) -> Self:
        lane = turn.comparison
        return cls.model_construct(
            id=turn.id,
            parent=turn.parent,
            kind=turn.kind,
            created=turn.created,
            prompt=turn.prompt,
            attachments=tuple(map(File.of, turn.attachments)),
            level=turn.level,
            provider=turn.provider,
            model=turn.model,
            served_by=turn.served_by,
            effort=Effort.of(turn.effort),
            text=turn.text,
            thinking=turn.thinking,
            stop=turn.stop,
            detail=turn.detail,
            warnings=tuple(notice.text for notice in turn.notices),
            usage=Usage.of(turn.usage),
            seconds=Seconds.of(turn.seconds),
            reasoning_estimate=turn.reasoning_estimate,
            cost=Cost.of(turn.cost),
            comparison=Comparison(id=lane.id, won=lane.won) if lane else None,
            triage=Triage.of(turn.triage),
            steps=tuple(map(Step.of, turn.steps)),
        )

    def record(self) -> records.TurnRecord:
        lane = self.comparison
        steps = [step.record(self.effort) for step in self.steps or ()]
        turn = records.TurnRecord(
            id=self.id,
            parent=self.parent,
            kind=self.kind,
            created=self.created,
            prompt=self.prompt,
            attachments=tuple(file.record() for file in self.attachments),
            level=self.level,
            provider=self.provider,
            model=self.model,
            served_by=self.served_by,
            effort=self.effort.record(),
            entries=(*steps, *map(Notice, self.warnings)),
            stop=self.stop,
            detail=self.detail,
            usage=self.usage.record(),
            seconds=self.seconds.record(),
            reasoning_estimate=self.reasoning_estimate,
            cost=self.cost.record(),
            comparison=records.Compared(lane.id, lane.won) if lane else None,
            triage=self.triage.record(),
        )
        return self._with_own_words(turn)

    def _with_own_words(self, turn: records.TurnRecord) -> records.TurnRecord:
        """A script that knows only `text` and `thinking` may have written or changed them."""
        text = self.text if "text" in self.model_fields_set else turn.text
        thinking = self.thinking if "thinking" in self.model_fields_set else turn.thinking
        if self.steps is not None and (text, thinking) == (turn.text, turn.thinking):
            return turn
        if not turn.steps:
            return turn.with_reply(text, thinking)
        if turn.steps[1:] or turn.steps[0].calls:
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

    @classmethod
    def of(cls, chat: records.StoredChat) -> Self:
        record, setup = chat.record, chat.record.setup
        return cls.model_construct(
            id=record.id,
            title=record.title,
            created=record.created,
            updated=record.updated,
            provider=setup.provider,
            model=setup.model,
            effort=setup.choice or setup.in_force,
            system=setup.system,
            head=record.head,
            turns=[Turn.of(turn) for turn in chat.turns],
        )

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


def as_json(chat: records.StoredChat) -> str:
    document = {"format": FORMAT, "version": VERSION, **Chat.of(chat).model_dump()}
    text = json.dumps(document, indent=2, ensure_ascii=False)
    # C1 controls are escaped too, so that printing it on a terminal changes nothing.
    escaped = re.sub("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda m: f"\\u{ord(m[0]):04x}", text)
    return f"{escaped}\n"

"""What the API gives back. These classes only put types on the JSON of `--json` and `--jsonl`."""

from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Self, get_args, get_type_hints

from zeph_tui.base.messages import Json, ToolStatus


class Fields(dict[str, Any]):
    """A JSON object, whose fields can also be read as attributes."""

    @classmethod
    def of(cls, data: Json) -> Self:
        own = cls(data)
        for name, kind in _nested(cls).items():
            if isinstance(value := own.get(name), list):
                own[name] = list(map(kind.of, value))
            elif value is not None:
                own[name] = kind.of(value)
        return own

    if not TYPE_CHECKING:  # A type checker should know only the declared fields.

        def __getattr__(self, name):
            if name not in self:
                raise AttributeError(f"{type(self).__name__} has no field {name!r}")
            return self[name]


@cache
def _nested(kind: type[Fields]) -> dict[str, type[Fields]]:
    """Return the fields that hold an object, a list of them, or perhaps one."""
    inner = {name: (*get_args(hint), hint)[0] for name, hint in get_type_hints(kind).items()}
    return {n: each for n, each in inner.items() if Fields in getattr(each, "__mro__", ())}


class Effort(Fields):
    picked: str | None
    sent: str | None
    budget: int | None


class Usage(Fields):
    input: int | None
    output: int | None
    reasoning: int | None


class Seconds(Fields):
    first_token: float | None
    total: float | None


class Receipt(Fields):
    thinking_seconds: float | None
    first_word_seconds: float | None
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    answer_tokens: int | None
    tokens_per_second: float | None
    cost_usd: float | None
    estimated: list[str]


class Source(Fields):
    url: str
    title: str


class Call(Fields):
    id: str
    name: str
    arguments: Any


class EndedCall(Call):
    result: str
    status: ToolStatus


class Step(Fields):
    effort: Effort
    text: str
    thinking: str
    usage: Usage
    cost_usd: float | None
    calls: list[EndedCall]


class Attempt(Fields):
    effort: str | None
    passed: bool
    cost_usd: float | None


class Check(Fields):
    command: str
    passed_before: bool
    passed: bool
    changed_tests: list[str]
    output: str


class Reply(Fields):
    """The object of `--json`. As a string, it is its text."""

    chat: str | None
    provider: str
    model: str
    text: str
    thinking: str
    stop: Literal["end", "length", "refusal", "questions", "cancelled", "error"]
    error: str | None
    warnings: list[str]
    effort: Effort
    usage: Usage
    cost_usd: float | None
    seconds: Seconds
    receipt: Receipt
    sources: list[Source]
    steps: list[Step]
    attempts: list[Attempt]
    check: Check | None

    def __str__(self) -> str:
        return self.text


class StartEvent(Fields):
    type: Literal["start"]
    chat: str | None
    provider: str
    model: str


class TextEvent(Fields):
    type: Literal["thinking", "text", "notice"]
    text: str


class CallEvent(Call):
    type: Literal["call"]


class ResultEvent(EndedCall):
    type: Literal["result"]


class StepEvent(Step):
    type: Literal["step"]


class CheckEvent(Fields):
    type: Literal["check"]
    attempt: int
    command: str
    passed: bool
    output: str


class EndEvent(Fields):
    type: Literal["end"]
    turn: Reply


Event = StartEvent | TextEvent | CallEvent | ResultEvent | StepEvent | CheckEvent | EndEvent
_BY_TYPE = {
    word: kind for kind in get_args(Event) for word in get_args(kind.__annotations__["type"])
}


def event_of(line: Json) -> Event:
    event: Event = _BY_TYPE[line["type"]].of(line)
    return event


class Error(Exception):
    """The text names the cause and the fix. `reply` has what a turn had done by then, if any."""

    def __init__(self, message: str, reply: Reply | None = None) -> None:
        super().__init__(message)
        self.reply = reply


class UsageError(Error, ValueError):
    """A wrong option, config or attachment, a missing key, or a spending limit."""


class ProviderError(Error):
    """The provider or the network failed, or the answer is not of the kind that was asked for."""

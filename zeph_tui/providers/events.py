"""What every wire's stream is turned into."""

from dataclasses import dataclass
from typing import Any, Literal

Json = dict[str, Any]
StopReason = Literal["end", "length", "refusal", "questions", "cancelled", "error"]
CONTEXT_FULL = "the context window is full"  # As the detail of a stop.


@dataclass(frozen=True, slots=True)
class Thinking:
    text: str


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True)
class Usage:
    """Token counts so far. `input` includes both cache counts, and `output` includes reasoning."""

    input: int | None = None
    output: int | None = None
    reasoning: int | None = None
    cached: int | None = None
    cache_written: int | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Usage(*(b if a is None else a + (b or 0) for a, b in pairs))


@dataclass(frozen=True)
class ServedBy:
    """The model that the server says is answering."""

    model: str


@dataclass(frozen=True)
class ServedAt:
    """The effort that the server says it is running, in the wire's spelling."""

    effort: str


@dataclass(frozen=True)
class Billed:
    """What the server says that it charged."""

    dollars: float


@dataclass(frozen=True)
class Stop:
    """The server ended the reply. `sealed` is the reply as this wire wants it sent back."""

    reason: StopReason
    detail: str = ""
    sealed: tuple[Json, ...] = ()


@dataclass(frozen=True)
class WasThinking:
    """A closing think tag came alone, so all the text until now was thinking."""


@dataclass(frozen=True)
class WasAnswer:
    """The closing think tag that was expected never came, so the thinking was the answer."""


@dataclass(frozen=True)
class Retrying:
    """The request failed before any output, and goes again in this many seconds."""

    cause: str
    number: int
    most: int
    seconds: int

    def __str__(self) -> str:
        return f"{self.cause}. Retry {self.number} of {self.most} in {self.seconds} s"


Event = (
    Thinking
    | Text
    | Usage
    | ServedBy
    | ServedAt
    | Billed
    | Stop
    | WasThinking
    | WasAnswer
    | Retrying
)

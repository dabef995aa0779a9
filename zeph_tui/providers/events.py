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


Event = Thinking | Text | Usage | ServedBy | ServedAt | Billed | Stop

"""What every wire's stream is turned into."""

from typing import Literal

from zeph_tui.base.frozen import frozen
from zeph_tui.base.messages import Json, Source, Text, Thinking, ToolCall, Usage

StopReason = Literal["end", "length", "refusal", "questions", "cancelled", "error"]
CONTEXT_FULL = "the context window is full"  # As the detail of a stop.


@frozen
class Notice:
    """Something about the reply that the user should be told."""

    text: str


@frozen
class ServedBy:
    """The model that the server says is answering."""

    model: str


@frozen
class ServedAt:
    """The effort that the server says it is running, in the wire's spelling."""

    effort: str


@frozen
class ServedAs:
    """What the price depends on beside the tokens, in the server's words."""

    service_tier: str | None = None
    region: str | None = None
    searches: int = 0
    hops: int = 1  # The requests that the counts are a sum of.
    cached_for_an_hour: int = 0  # Of the tokens written to the cache.


@frozen
class Billed:
    """What the server says that it charged."""

    dollars: float


@frozen
class Stop:
    """The server ended the reply. `signed` is the reply as this wire wants it sent back."""

    reason: StopReason
    detail: str = ""
    signed: tuple[Json, ...] = ()


@frozen
class WasThinking:
    """A closing think tag came alone, so all the text until now was thinking."""


@frozen
class WasAnswer:
    """The closing think tag that was expected never came, so the thinking was the answer."""


@frozen
class Retrying:
    """The request failed in a way that may pass, and goes again in this many seconds."""

    cause: str
    number: int
    retries: int
    seconds: int

    def __str__(self) -> str:
        return f"{self.cause}. Retry {self.number} of {self.retries} in {self.seconds} s"


Event = (
    Thinking
    | Text
    | ToolCall
    | Source
    | Notice
    | Usage
    | ServedBy
    | ServedAt
    | ServedAs
    | Billed
    | Stop
    | WasThinking
    | WasAnswer
    | Retrying
)

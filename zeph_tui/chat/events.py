"""What a session tells its listeners. Every front end works from these."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from zeph_tui.base.frozen import frozen
from zeph_tui.base.messages import ToolCall, ToolResult
from zeph_tui.providers.events import StopReason
from zeph_tui.store.records import Check, Effort, Interjection, StepRecord


@frozen
class TurnStarted:
    turn: str  # Its id, here and below.


@frozen
class Waiting:
    """The turn waits for something other than the reply. An empty activity ends that."""

    turn: str
    activity: str


@frozen
class StepStarted:
    turn: str
    effort: Effort


@frozen
class RetryPlanned:
    """A request has failed, and goes again after a pause."""

    turn: str
    reason: str


# These two come with every token, and the standard decorator's objects are quicker to make.
@dataclass(frozen=True, slots=True)
class ThinkingAdded:
    turn: str
    text: str


@dataclass(frozen=True, slots=True)
class TextAdded:
    turn: str
    text: str


@frozen
class StepRewritten:
    """The step's words so far turned out to be all thinking, or all answer. These replace them."""

    turn: str
    thinking: str
    text: str


@frozen
class StepDropped:
    """The step broke off or did not fit. It is no longer in the reply, and is asked for again."""

    turn: str


@frozen
class Interjected:
    """The next step is told something: the user's message, a reminder or a summary."""

    turn: str
    entry: Interjection


@frozen
class CallMade:
    turn: str
    call: ToolCall


@frozen
class StepEnded:
    """The reply is over. Its calls have yet to run."""

    turn: str
    step: StepRecord


@frozen
class CallProgressed:
    """The first has no text, and says that the call may now have effect."""

    turn: str
    call: ToolCall
    text: str


@frozen
class CallEnded:
    turn: str
    call: ToolCall
    result: ToolResult


@frozen
class CheckEnded:
    """The check has run: before the work if its `attempt` is 0, or else after that attempt."""

    turn: str
    check: Check


@frozen
class NoticeGiven:
    turn: str
    text: str


@frozen
class TurnEnded:
    """No event of this turn follows."""

    turn: str
    stop: StopReason
    problem: str  # Empty if the answer is whole.


@frozen
class ComparisonStarted:
    turns: tuple[str, ...]


@frozen
class ComparisonEnded:
    kept: str | None


@frozen
class QueueChanged:
    """A submission has joined or left the queue, or the session has fallen idle."""


@frozen
class QuestionsChanged:
    """A question for the user has come or gone."""


@frozen
class ModelNeeded:
    """A submission waits for a model to be chosen or downloaded."""


@frozen
class ProviderChanged:
    """A server has said more about its models."""

    note: str  # A sentence if that changed this chat's effort, else "".


@frozen
class BackgroundChanged:
    """A background command has started or ended."""

    note: str  # A sentence if it was stopped unasked, else "".


@frozen
class NotSent:
    """A queued submission or a comparison was refused."""

    reason: str
    was_queued: bool = False


@frozen
class ListenerFailed:
    """A listener raised an error, so what it shows may be incomplete. The chat goes on."""

    problem: str


TurnProgress = (
    Waiting
    | StepStarted
    | RetryPlanned
    | ThinkingAdded
    | TextAdded
    | StepRewritten
    | StepDropped
    | Interjected
    | CallMade
    | StepEnded
    | CallProgressed
    | CallEnded
    | CheckEnded
    | NoticeGiven
)
SessionEvent = (
    TurnStarted
    | TurnProgress
    | TurnEnded
    | ComparisonStarted
    | ComparisonEnded
    | QueueChanged
    | QuestionsChanged
    | ModelNeeded
    | ProviderChanged
    | BackgroundChanged
    | NotSent
    | ListenerFailed
)
Listener = Callable[[SessionEvent], object]


class EventBus:
    """Gives every listener the same events in the same order, whatever the listeners do."""

    def __init__(self) -> None:
        self._listeners: tuple[Listener, ...] = ()
        self._pending: deque[SessionEvent] = deque()
        self._is_delivering = False
        self._failed: list[Listener] = []

    def subscribe(self, listener: Listener) -> None:
        self._listeners += (listener,)

    def unsubscribe(self, listener: Listener) -> None:
        self._listeners = tuple(other for other in self._listeners if other != listener)

    def unsubscribe_all(self) -> None:
        self._listeners = ()

    def publish(self, event: SessionEvent) -> None:
        """An event that a listener causes waits until all have heard the one before."""
        self._pending.append(event)
        if self._is_delivering:
            return
        self._is_delivering = True
        try:
            while self._pending:
                self._deliver(self._pending.popleft())
        finally:
            self._is_delivering = False

    def _deliver(self, event: SessionEvent) -> None:
        for listener in self._listeners:
            try:
                listener(event)
            except Exception as error:
                if listener not in self._failed:  # It may well fail on every token.
                    from zeph_tui.base.crash import log_crash

                    self._failed.append(listener)
                    self._pending.append(
                        ListenerFailed(f"Not shown, because of {log_crash(error)}")
                    )

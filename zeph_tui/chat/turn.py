"""A turn: the log of a prompt and all that came of it. Its totals are derived from the log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Attachment, Source, Text, Thinking, Usage
from zeph_tui.base.text import counted
from zeph_tui.chat.events import (
    CheckEnded,
    Interjected,
    Listener,
    NoticeGiven,
    SessionEvent,
    StepDropped,
    StepStarted,
    TurnStarted,
    Waiting,
)
from zeph_tui.chat.step import Passage, Step, effort_of
from zeph_tui.providers.errors.causes import is_overflow
from zeph_tui.providers.events import Notice, Retrying, StopReason
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import (
    UNPRICED,
    UNSCORED,
    Check,
    Compared,
    Cost,
    Effort,
    Interjection,
    Kind,
    StepRecord,
    Trajectory,
    TurnRecord,
    UserMessage,
    new_id,
    stamp,
)

WAITING_FOR_USER = "Waiting for your answer"
REPEATS_ITSELF = "the model kept repeating itself"  # As the detail of a stop.

Entry = Step | Interjection | Check | Notice


class TurnSettings(NamedTuple):
    """How a turn was asked for."""

    selection: Selection  # When the turn was made. `Turn.selection` is what is sent.
    level: str = ""  # Asked for this message alone.
    is_on_other_model: bool = False  # Asked for this message alone, too.
    system: str = ""
    may_clarify: bool = False
    is_budgeted: bool = False  # Its caller holds it to the spending limits, and counts it.
    replaces: tuple[str, ...] = ()  # The turns that were in view where this one now is.
    auto_level: str = ""  # Where auto starts, if a check's ladder says so and not the prompt.


class Ending(NamedTuple):
    stop: StopReason
    detail: str = ""  # Why, if the server or the network said.
    overflowed: bool = False
    instead: str | None = None  # The nearest choice to a refused one; "" if none is left.
    gave_up: bool = False  # On a check, at a spending limit.
    seconds: float | None = None
    cost: Cost = UNPRICED


@dataclass(eq=False, repr=False)
class Turn:
    message: UserMessage  # The first entry.
    settings: TurnSettings
    parent: "Turn | None" = None
    kind: Kind = "prompt"
    id: str = field(default_factory=new_id)
    created: str = field(default_factory=stamp)
    stored: TurnRecord | None = None  # If it was read from the history. Its totals then stand.

    triage: Trajectory = UNSCORED  # The triager writes this,
    comparison: Compared | None = None  # and a comparison this.

    _selection: Selection | None = None
    _summed: tuple[int, Usage] = (0, Usage())  # So many steps, and their usage.
    _activity: str = ""
    _ending: Ending | None = None
    _listener: Listener | None = None
    _began: float = field(default_factory=time.monotonic)

    @classmethod
    def restored(cls, record: TurnRecord, selection: Selection, parent: "Turn | None") -> Self:
        ending = Ending(
            record.stop or "cancelled",
            record.detail if record.stop else "the app ended before the reply did",
            overflowed=bool(record.detail) and is_overflow(ProviderError("", said=record.detail)),
            seconds=record.seconds.total,
            cost=record.cost,
        )
        return cls(
            UserMessage(record.prompt, record.attachments),
            TurnSettings(selection, record.level),
            parent,
            record.kind,
            record.id,
            record.created,
            stored=record,
            triage=record.triage,
            comparison=record.comparison,
            _ending=ending,
        )

    # The log. Only the methods here change it, and each tells the listener.

    @cached_property
    def entries(self) -> list[Entry]:
        """A stored turn's are built when they are first read, so that a long chat opens fast."""
        records = self.stored.entries if self.stored else ()
        later = [
            Step.restored(record, self.selection) if isinstance(record, StepRecord) else record
            for record in records
        ]
        return [self.message, *later]

    # These four are read too often to be picked out each time.

    @cached_property
    def requests(self) -> list[Step]:
        """Every step, with those that were dropped, or only wrote its questions or a summary."""
        return [entry for entry in self.entries if isinstance(entry, Step)]

    @cached_property
    def steps(self) -> list[Step]:
        """The steps of the reply."""
        return [step for step in self.requests if step.purpose == "reply"]

    @cached_property
    def warnings(self) -> list[str]:
        return [entry.text for entry in self.entries if isinstance(entry, Notice)]

    @cached_property
    def checks(self) -> list[Check]:
        entries = self.stored.entries if self.stored else self.entries
        return [entry for entry in entries if isinstance(entry, Check)]

    def start(self, listener: Listener) -> None:
        self._listener = listener
        self.publish(TurnStarted(self.id))
        for text in self.warnings:
            self.publish(NoticeGiven(self.id, text))

    def publish(self, event: SessionEvent) -> None:
        if self._listener:
            self._listener(event)

    def select(self, selection: Selection) -> None:
        self._selection = selection

    def amend(self, message: UserMessage) -> None:
        """Replace the prompt before it is sent, as answers to clarifying questions do."""
        self.message = self.entries[0] = message

    def add_step(self, step: Step) -> None:
        if step.purpose == "reply":
            self.steps.append(step)
            step.turn, step.publish = self.id, self.publish
        self.requests.append(step)
        self.entries.append(step)
        step.publish(StepStarted(self.id, step.effort))

    def drop(self, step: Step) -> None:
        """Take the last step out of the reply, to ask for it again. What it cost still counts."""
        was_reply, step.purpose = step in self.steps[-1:], "dropped"
        if was_reply:
            self.steps.pop()
            step.publish = lambda _: None
            self.publish(StepDropped(self.id))

    def interject(self, entry: Interjection) -> None:
        self.entries.append(entry)
        self.publish(Interjected(self.id, entry))

    def add_check(self, check: Check) -> None:
        self.checks.append(check)
        self.entries.append(check)
        self.publish(CheckEnded(self.id, check))

    def warn(self, text: str) -> None:
        if text and text not in self.warnings:
            self.warnings.append(text)
            self.entries.append(Notice(text))
            self.publish(NoticeGiven(self.id, text))

    @contextmanager
    def waiting(self, activity: str) -> Iterator[None]:
        self._activity = activity
        self.publish(Waiting(self.id, activity))
        try:
            yield
        finally:
            self._activity = ""
            self.publish(Waiting(self.id, ""))

    def end(self, ending: Ending) -> None:
        self._ending, self._listener = ending, None

    # What was asked.

    @property
    def prompt(self) -> str:
        return self.message.text

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return self.message.attachments

    @property
    def messages(self) -> list[UserMessage]:
        """The prompt, and what the user said while the turn ran."""
        return [entry for entry in self.entries if isinstance(entry, UserMessage)]

    @property
    def selection(self) -> Selection:
        """What its next step is sent with. Until that is settled, it is what was asked for."""
        return self._selection or self.settings.selection

    @property
    def is_settled(self) -> bool:
        return self._selection is not None

    def ancestors(self) -> list["Turn"]:
        """Return the turns that lead to this one, the first first."""
        turns, turn = [], self.parent
        while turn:
            turns.append(turn)
            turn = turn.parent
        return turns[::-1]

    # How it is going.

    @property
    def has_unanswered_message(self) -> bool:
        """Whether its next request ends with words for the model, and not with tool results."""
        for entry in reversed(self.entries):
            if isinstance(entry, Step) and entry.purpose == "reply":
                return False
            if isinstance(entry, Interjection) or (isinstance(entry, Check) and entry.message):
                return True
        return False

    @property
    def last_step(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    @property
    def was_sent(self) -> bool:
        steps = self.steps or self.requests
        return any(step.purpose != "clarify" and step.stop != "questions" for step in steps)

    @property
    def retry(self) -> Retrying | None:
        """The countdown to another try of its latest request, if there is one."""
        return self.requests[-1].retry if self.requests else None

    @property
    def activity(self) -> str:
        """What it waits for, if that is not the reply."""
        return str(self.retry or self._activity)

    @property
    def size(self) -> tuple[int, ...]:
        """Counts that differ whenever there is more of the reply to save."""
        if not (step := self.last_step):
            return ()
        last = step.items[-1] if step.items else None
        pieces = len(last.pieces) if isinstance(last, Passage) else 0
        return len(self.entries), len(self.steps), len(step.items), pieces, len(step.results)

    # Totals.

    @property
    def effort(self) -> Effort:
        """That of its last step."""
        if self.stored:
            return self.stored.effort
        if self.last_step:
            return self.last_step.effort
        return effort_of(self.selection, is_sent=self.was_sent)

    @property
    def sent_effort(self) -> str:
        """The choice that its last request carried, or that its first will."""
        return self.effort.as_sent if self.stored else self.selection.sent

    @property
    def text(self) -> str:
        return "\n\n".join([text for step in self.steps if (text := step.text)])

    @property
    def thinking(self) -> str:
        return "\n\n".join([thinking for step in self.steps if (thinking := step.thinking)])

    @property
    def sources(self) -> list[Source]:
        by_url = {source.url: source for step in self.steps for source in step.sources}
        return list(by_url.values())

    @property
    def usage(self) -> Usage:
        if self.stored:
            return self.stored.usage
        count, total = self._summed
        for step in self.steps[count:-1]:  # Only the last step can still change.
            count, total = count + 1, total + step.usage
        self._summed = count, total
        return sum((step.usage for step in self.steps[count:]), total)

    @property
    def served_by(self) -> str:
        if self.stored:
            return self.stored.served_by
        return next((step.served_by for step in self.steps if step.served_by), "")

    @property
    def elapsed(self) -> float:
        """Seconds since its first step went, so that getting ready is not the model's wait."""
        return time.monotonic() - (self.steps[0].began if self.steps else self._began)

    @property
    def first_token_seconds(self) -> float | None:
        if self.stored:
            return self.stored.seconds.first_token
        return self.steps[0].first_token_seconds if self.steps else None

    @property
    def first_word_seconds(self) -> float | None:
        if self.stored:
            return self.stored.seconds.first_word
        waited = 0.0  # For the model alone: its tools' time is none of its own.
        for step in self.steps:
            if step.first_word_seconds is not None:
                return waited + step.first_word_seconds
            waited += step.total_seconds or 0
        return None

    @property
    def has_text(self) -> bool:
        return any(step.has(Text) for step in self.steps)

    @property
    def has_thinking(self) -> bool:
        return any(step.has(Thinking) for step in self.steps)

    @property
    def has_calls(self) -> bool:
        return any(step.calls for step in self.steps)

    @property
    def has_output(self) -> bool:
        """Whether the model wrote anything, seen or not. A refused request costs nothing."""
        if self.stop == "questions":
            return False
        return bool(self.usage.output) or any(step.items for step in self.steps)

    # How it ended.

    @property
    def ending(self) -> Ending | None:
        return self._ending

    @property
    def ended(self) -> bool:
        return self._ending is not None

    @property
    def stop(self) -> StopReason | None:
        return self._ending.stop if self._ending else None

    @property
    def cost(self) -> Cost | None:
        return self._ending.cost if self._ending else None

    @property
    def total_seconds(self) -> float | None:
        return self._ending.seconds if self._ending else None

    @property
    def overflowed(self) -> bool:
        return bool(self._ending and self._ending.overflowed)

    @property
    def instead(self) -> str | None:
        return self._ending.instead if self._ending else None

    @property
    def detail(self) -> str:
        return self._ending.detail if self._ending else ""

    @property
    def is_summary(self) -> bool:
        """Whether it stands in for all that came before it. One that failed does not."""
        return self.kind == "summary" and self.stop in ("end", "length") and bool(self.text.strip())

    @property
    def left_out(self) -> bool:
        """A prompt that failed stays out of the history, or every later request might fail too."""
        return self.stop in ("error", "refusal") and not (self.has_calls or self.text.strip())

    @property
    def is_in_history(self) -> bool:
        return self.kind == "prompt" and not self.left_out

    @property
    def has_won(self) -> bool:
        return bool(self.comparison and self.comparison.won)

    @property
    def has_failed_its_check(self) -> bool:
        """Whether the model finished its last attempt, and the check still fails."""
        return self.stop == "end" and bool(self.checks) and not self.checks[-1].passed

    @property
    def hit_step_limit(self) -> bool:
        was_stopped = self.stop == "length" and self.detail != REPEATS_ITSELF
        return was_stopped and bool(self.steps) and self.steps[-1].stop == "end"

    @property
    def ran_out_while_thinking(self) -> bool:
        has_answer = self.has_calls or self.text.strip()
        return self.stop == "length" and not (self.overflowed or has_answer)

    @property
    def problem(self) -> str:
        """A sentence on why this is not a whole answer, or "" if it is one."""
        because = f" ({self.detail})" if self.detail else ""
        match self.stop:
            case "end" if self.has_failed_its_check:
                attempts = counted(self.checks[-1].attempt, "attempt")
                return f"The check still fails after {attempts}. Tell the model what to try."
            case "error":
                return self.detail
            case "cancelled":
                return f"Stopped{because}."
            case "refusal":
                return f"The model refused{because}."
            case "length" if self.overflowed:
                return "The reply was cut, because the context window is full."
            case "length" if self.detail == REPEATS_ITSELF:
                return f"Stopped: {self.detail}. Tell it what to try, or raise the effort."
            case "length" if self.hit_step_limit:
                return f"Stopped at {self.detail}. Tell it to go on, or raise --max-steps."
            case "length" if not self.ran_out_while_thinking:
                return f"The reply was cut at the output limit{because}."
            case "length":
                return (
                    f"Thinking used up the output limit and left no answer{because}. "
                    "Lower the effort, or raise max_tokens in the config."
                )
        return ""

"""A prompt and its steps. Its text, thinking, usage and times are derived from those."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Attachment, Source, Text, Thinking, Usage
from zeph_tui.chat.step import Passage, Purpose, Step
from zeph_tui.providers.errors.causes import is_overflow
from zeph_tui.providers.events import CONTEXT_FULL, Retrying, StopReason
from zeph_tui.reasoning.levels import budget_choice, budget_of, canonical, spoken
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import (
    UNSCORED,
    Compared,
    Cost,
    Effort,
    Kind,
    Seconds,
    Trajectory,
    TurnRecord,
    new_id,
    stamp,
)

_CUT_SHORT = "the app ended before the reply did"


@dataclass(eq=False, repr=False)
class Turn:
    # What was asked.
    prompt: str
    asked: Selection  # The model and effort when it was added. See `selection`.
    level: str = ""  # Asked for this message alone.
    system: str = ""
    parent: "Turn | None" = None
    attachments: tuple[Attachment, ...] = ()
    kind: Kind = "prompt"
    is_on_other_model: bool = False  # Asked for this message alone, too.
    may_ask: bool = False  # Clarifying questions may come first.
    replaces: tuple[str, ...] = ()  # The turns that were in view where this one now is.
    id: str = field(default_factory=new_id)
    created: str = field(default_factory=stamp)
    triage: Trajectory = UNSCORED
    comparison: Compared | None = None

    # How it is going.
    asides: list[Step] = field(default_factory=list)  # Requests that are no part of the reply.
    activity: str = ""  # What it waits for, if that is not the reply.
    retry: Retrying | None = None  # While it counts down to another try.
    was_sent: bool = False
    warnings: list[str] = field(default_factory=list)
    expected_usd: float | None = None  # Held against the spending limits while it runs.
    agreed_usd: float = 0  # What the user let pass them.

    # How it ended.
    stop: StopReason | None = None
    detail: str = ""  # Why it stopped, if the server or the network said.
    overflowed: bool = False
    instead: str | None = None  # The nearest choice to a refused one; "" if none is left.
    total_seconds: float | None = None
    reasoning_estimate: int | None = None
    cost: Cost | None = None  # Fixed once it has ended.

    _fixed: Selection | None = None
    _stored: TurnRecord | None = None
    _began: float = field(default_factory=time.monotonic)

    @classmethod
    def restored(cls, record: TurnRecord, selection: Selection, parent: "Turn | None") -> Self:
        return cls(
            record.prompt,
            selection,
            record.level,
            parent=parent,
            attachments=record.attachments,
            kind=record.kind,
            id=record.id,
            created=record.created,
            triage=record.triage,
            comparison=record.comparison,
            warnings=list(record.warnings),
            stop=record.stop or "cancelled",
            detail=record.detail if record.stop else _CUT_SHORT,
            overflowed=bool(record.detail) and is_overflow(ProviderError("", said=record.detail)),
            total_seconds=record.seconds.total,
            cost=record.cost,
            _stored=record,
        )

    def record(self) -> TurnRecord:
        if self._stored:
            return replace(self._stored, triage=self.triage, comparison=self.comparison)
        return TurnRecord(
            id=self.id,
            parent=self.parent.id if self.parent else None,
            kind=self.kind,
            created=self.created,
            prompt=self.prompt,
            attachments=self.attachments,
            level=self.level,
            provider=self.selection.provider.name,
            model=self.selection.model,
            served_by=self.served_by,
            effort=self.effort,
            steps=tuple(step.record() for step in self.steps),
            stop=self.stop,
            detail=self.detail,
            warnings=tuple(self.warnings),
            usage=self.usage,
            seconds=Seconds(self.first_token_seconds, self.first_word_seconds, self.total_seconds),
            reasoning_estimate=self.reasoning_estimate,
            cost=self.cost or Cost(self.expected_usd, bool(self.expected_usd)),
            comparison=self.comparison,
            triage=self.triage,
        )

    @property
    def selection(self) -> Selection:
        """What every step is sent with. Until that is fixed, it is what was asked for."""
        return self._fixed or self.asked

    @property
    def is_fixed(self) -> bool:
        return self._fixed is not None

    def fix_effort(self, selection: Selection) -> None:
        assert self._fixed is None, "A turn's effort is fixed once."
        self._fixed = selection

    @cached_property
    def steps(self) -> list[Step]:
        """A stored turn's are built when they are first read, so that a long chat opens fast."""
        records = self._stored.steps if self._stored else ()
        return [Step.restored(record, self.asked) for record in records]

    def begin_step(self, purpose: Purpose = "reply") -> Step:
        step = Step(self.selection, purpose)
        (self.steps if purpose == "reply" else self.asides).append(step)
        self.was_sent = True
        return step

    def withdraw(self, step: Step) -> None:
        """Take back a step whose request could not be built."""
        (self.steps if step.purpose == "reply" else self.asides).remove(step)
        self.was_sent = any(other.purpose != "clarify" for other in [*self.steps, *self.asides])

    def end(self, stop: StopReason, detail: str = "") -> None:
        """Close the turn. If the server has already ended its answer, that reason stands."""
        if self.ended:
            return
        if last := self.last_step:
            if last.stop and not last.calls:
                stop, detail = last.stop, last.detail
            last.end(stop)
            last.interrupt_calls()
        self.stop, self.detail, self.total_seconds = stop, detail, self.elapsed
        self.overflowed |= detail == CONTEXT_FULL

    def warn(self, text: str) -> None:
        if text and text not in self.warnings:
            self.warnings.append(text)

    def ancestors(self) -> list["Turn"]:
        """Return the turns that lead to this one, the first first."""
        turns, turn = [], self.parent
        while turn:
            turns.append(turn)
            turn = turn.parent
        return turns[::-1]

    @property
    def ended(self) -> bool:
        return self.stop is not None

    @property
    def is_closed(self) -> bool:
        """Whether it has ended and been priced, so that it can no longer change."""
        return self.cost is not None

    @property
    def is_restored(self) -> bool:
        return self._stored is not None

    @property
    def last_step(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    @property
    def size(self) -> tuple[int, ...]:
        """Counts that differ whenever there is more to save."""
        if not (step := self.last_step):
            return ()
        last = step.items[-1] if step.items else None
        pieces = len(last.pieces) if isinstance(last, Passage) else 0
        return len(self.steps), len(step.items), pieces, len(step.results)

    @property
    def effort(self) -> Effort:
        if self._stored:
            return self._stored.effort
        selection = self.selection
        picked = spoken(selection.choice) or None
        is_a_word = self.was_sent and selection.level and budget_of(selection.level) is None
        sent = spoken(selection.level) if is_a_word else None
        budget = selection.budget if self.was_sent else None
        return Effort(picked, sent, budget, selection.effort_label)

    @cached_property
    def _level_stored(self) -> str:
        effort = self.effort
        is_a_budget = effort.budget and not effort.sent
        return budget_choice(effort.budget or 0) if is_a_budget else canonical(effort.sent)

    @property
    def level_sent(self) -> str:
        """The choice that its requests carry."""
        return self._level_stored if self._stored else self.selection.level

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
        if self._stored:
            return self._stored.usage
        return sum((step.usage for step in self.steps), Usage())

    @property
    def served_by(self) -> str:
        if self._stored:
            return self._stored.served_by
        return next((step.served_by for step in self.steps if step.served_by), "")

    @property
    def elapsed(self) -> float:
        """Seconds since its first step went, so that getting ready is not the model's wait."""
        return time.monotonic() - (self.steps[0].began if self.steps else self._began)

    @property
    def first_token_seconds(self) -> float | None:
        if self._stored:
            return self._stored.seconds.first_token
        return self.steps[0].first_token_seconds if self.steps else None

    @property
    def first_word_seconds(self) -> float | None:
        if self._stored:
            return self._stored.seconds.first_word
        for step in self.steps:
            if step.first_word_seconds is not None:
                return step.began - self.steps[0].began + step.first_word_seconds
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
    def hit_step_limit(self) -> bool:
        return self.stop == "length" and bool(self.steps) and self.steps[-1].stop == "end"

    @property
    def ran_out_while_thinking(self) -> bool:
        has_answer = self.has_calls or self.text.strip()
        return self.stop == "length" and not (self.overflowed or has_answer)

    @property
    def problem(self) -> str:
        """A sentence on why this is not a whole answer, or "" if it is one."""
        because = f" ({self.detail})" if self.detail else ""
        match self.stop:
            case "error":
                return self.detail
            case "cancelled":
                return f"Stopped{because}."
            case "refusal":
                return f"The model refused{because}."
            case "length" if self.overflowed:
                return "The reply was cut, because the context window is full."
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

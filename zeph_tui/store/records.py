"""A chat as plain, immutable data. Times are ISO 8601 in UTC, which sorts as text."""

import os
from dataclasses import field, replace
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Literal, NamedTuple

from zeph_tui.base.frozen import frozen, frozen_keywords
from zeph_tui.base.messages import (
    Attachment,
    ReplyPart,
    SignedReply,
    Source,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
    text_of,
    thinking_of,
)
from zeph_tui.base.questions import ClarifyingQuestion
from zeph_tui.base.text import one_line, some_of
from zeph_tui.providers.events import Notice, StopReason
from zeph_tui.reasoning.levels import budget_choice, canonical

# No i, l, o or u, so that an id can be read aloud and is seldom a word.
_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
_MAX_TITLE_LENGTH = 70

Kind = Literal["prompt", "summary"]
Outcome = Literal["", "picked", "typed", "skipped", "left"]
Mark = Literal["", "good", "bad"]


def new_id() -> str:
    return "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in os.urandom(8))


def stamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


def title_from(prompt: str) -> str:
    return one_line(prompt.lstrip(), _MAX_TITLE_LENGTH)


@frozen
class Effort:
    picked: str | None = None
    sent: str | None = None
    budget: int | None = None
    label: str = ""  # As it was shown, which a later catalog must not change.

    @property
    def word(self) -> str:
        return self.sent or self.picked or ""

    @property
    def as_sent(self) -> str:
        """What was sent, as the choice that would send it again. Empty for no thinking field."""
        return budget_choice(self.budget) if self.budget and not self.sent else canonical(self.sent)


@frozen
class Seconds:
    first_token: float | None = None
    first_word: float | None = None
    total: float | None = None


@frozen
class Cost:
    """Fixed when a turn ends, since prices change."""

    usd: float | None = None
    is_estimate: bool = False


@frozen
class Compared:
    """The comparison that a turn was a lane of."""

    id: str
    won: bool = False


UNPRICED = Cost()


@frozen_keywords
class Trajectory:
    """What triage made of a turn, and what the user made of that."""

    vagueness_score: float | None = None
    complexity_score: float | None = None
    vagueness_reasons: tuple[str, ...] = ()
    complexity_reasons: tuple[str, ...] = ()
    note: str = ""
    questions: tuple[ClarifyingQuestion, ...] = ()
    answers: tuple[str, ...] = ()
    outcome: Outcome = ""
    mark: Mark = ""


UNSCORED = Trajectory()


def plain_parts(thinking: str, text: str) -> tuple[ReplyPart, ...]:
    """Return the parts of a reply that only thinks and then answers."""
    parts: tuple[ReplyPart, ...] = (Thinking(thinking),) if thinking else ()
    return (*parts, Text(text)) if text else parts


@frozen_keywords
class StepRecord:
    """One request of a turn. A call has no result if the app died while it ran."""

    effort: Effort = field(default_factory=Effort)
    parts: tuple[ReplyPart, ...] = ()
    results: tuple[ToolResult, ...] = ()
    sources: tuple[Source, ...] = ()
    signed: SignedReply | None = None
    usage: Usage = field(default_factory=Usage)
    cost: Cost = UNPRICED
    stop: StopReason | None = None
    seconds: Seconds = field(default_factory=Seconds)

    @property
    def text(self) -> str:
        return text_of(self.parts)

    @property
    def thinking(self) -> str:
        return thinking_of(self.parts)

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


@frozen
class UserMessage:
    text: str
    attachments: tuple[Attachment, ...] = ()


@frozen
class Reminder:
    """Our own words to the model, such as that it repeats itself."""

    text: str


@frozen
class Summary:
    """A compaction. From here on, the model is sent `message` in place of all before it."""

    text: str  # As the model wrote it.
    message: str  # That text, with what stays word for word.


@frozen_keywords
class Check:
    """One run of the command that decides whether a job is done."""

    command: str
    passed: bool
    outcome: str  # "exit status 1", or the limit at which it was stopped.
    gist: str = ""  # "2 failed, 36 passed"
    output: str = ""
    seconds: float = 0
    attempt: int = 0  # The one that it judged. The run before the work is 0.
    note: str = ""  # Before the work: the ladder, and why auto chose it.
    effort: str = ""  # The attempt's last, as a word for --reasoning-effort.
    cost: Cost = UNPRICED  # The attempt's.
    changed_tests: tuple[str, ...] = ()  # With the check's scripts and settings, in the whole turn.
    message: str = ""  # What the model was then told, if it got another attempt.

    @property
    def title(self) -> str:
        if not self.attempt:
            return "Check before the work"
        return f"Check after attempt {self.attempt}" + (self.effort and f", at {self.effort}")

    @property
    def verdict(self) -> str:
        if not self.passed:
            return self.gist if "failed" in self.gist else f"failed ({self.gist or self.outcome})"
        changed = some_of(self.changed_tests) if self.changed_tests else ""
        return f"passed, but the model changed {changed}" if changed else "passed"


Interjection = UserMessage | Reminder | Summary  # What a model is told between two steps.
EntryRecord = StepRecord | Interjection | Check | Notice


@frozen_keywords
class TurnRecord:
    """A prompt, and the log of what came of it. The usage, cost and seconds are its totals."""

    id: str
    parent: str | None = None
    kind: Kind = "prompt"
    created: str
    prompt: str
    attachments: tuple[Attachment, ...] = ()
    level: str = ""  # Asked for this message alone.
    provider: str
    model: str
    served_by: str = ""
    effort: Effort = field(default_factory=Effort)
    entries: tuple[EntryRecord, ...] = ()  # Those after the prompt.
    stop: StopReason | None = None  # None while it streams, or if the app died then.
    detail: str = ""
    usage: Usage = field(default_factory=Usage)
    seconds: Seconds = field(default_factory=Seconds)
    reasoning_estimate: int | None = None  # Where the server gave no whole count.
    cost: Cost = UNPRICED
    comparison: Compared | None = None
    triage: Trajectory = UNSCORED

    @property
    def steps(self) -> tuple[StepRecord, ...]:
        return tuple([entry for entry in self.entries if isinstance(entry, StepRecord)])

    @property
    def notices(self) -> tuple[Notice, ...]:
        return tuple([entry for entry in self.entries if isinstance(entry, Notice)])

    @property
    def text(self) -> str:
        return "\n\n".join([text for step in self.steps if (text := step.text)])

    @property
    def thinking(self) -> str:
        return "\n\n".join([thinking for step in self.steps if (thinking := step.thinking)])

    def with_reply(self, text: str, thinking: str = "") -> "TurnRecord":
        """Return the turn with one step that has its totals, or none if nothing was received."""
        parts = plain_parts(thinking, text)
        if not parts and self.usage == Usage():
            return replace(self, entries=self.notices)
        step = StepRecord(
            effort=self.effort,
            parts=parts,
            usage=self.usage,
            cost=self.cost,
            stop=self.stop,
            seconds=self.seconds,
        )
        return replace(self, entries=(step, *self.notices))


@frozen_keywords
class Setup:
    """What a resumed chat gets back."""

    provider: str = ""
    model: str = ""
    choice: str = ""  # Picked in the chat, or by the flag.
    in_force: str = ""  # What that, or an inherited choice, came to.
    system: str = ""
    mode: str | None = None
    tools: tuple[str, ...] | None = None  # None if they are the config's.
    git_state: str | None = None  # As it was at the chat's first prompt in plan or agent mode.
    # Given by flags, so that the config cannot supply them again.
    type: str = ""
    base_url: str = ""
    api_key_env: str = ""


@frozen_keywords
class ChatRecord:
    id: str
    title: str = ""
    created: str
    updated: str
    headless: bool = False
    head: str | None = None  # The last turn of the branch in view.
    setup: Setup = field(default_factory=Setup)
    folder: str | None = None  # The project's root, when the chat was first saved.
    subfolder: str | None = None  # Where in it the chat began.


class StoredChat(NamedTuple):
    record: ChatRecord
    turns: list[TurnRecord]  # Every branch. A turn comes after its parent.

    def branch(self) -> list[TurnRecord]:
        """Return the turns that lead to the head, and the newest ones that follow it."""
        by_id = {turn.id: turn for turn in self.turns}
        newest_child = {turn.parent: turn for turn in self.turns}
        path, turn = [], by_id.get(self.record.head or "")
        while turn:
            path.append(turn)
            turn = by_id.pop(turn.parent or "", None)
        path.reverse()
        while turn := newest_child.pop(path[-1].id if path else None, None):
            path.append(turn)
        return path


class Listed(NamedTuple):
    """A row of the history."""

    id: str
    title: str
    updated: str
    model: str
    headless: bool
    folder: str | None = None
    match: int | None = None  # The number of the turn that a search found.

    @property
    def folder_name(self) -> str:
        return (PurePath(self.folder).name or self.folder) if self.folder else ""

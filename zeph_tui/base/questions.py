"""Every question that a chat can put to its user, and the one way to ask."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from zeph_tui.base.frozen import frozen
from zeph_tui.base.messages import Attachment

Answer = TypeVar("Answer")
Verdict = Literal["once", "always", "no"]


class Question(Generic[Answer]):
    """A subclass names the type of its answer, and what holds when nobody gives one."""

    unanswered: Answer


class User(Protocol):
    """Whoever answers a chat's questions."""

    is_present: bool  # False in a script, where every question goes unanswered.

    async def ask(self, question: Question[Answer]) -> Answer:
        """Wait for the answer. Questions are put one at a time, in the order asked."""


@dataclass(eq=False)
class Confirmation(Question[bool]):
    """Yes or no."""

    text: str
    enter_agrees: bool = False  # Only where a yes by accident does no harm.
    is_costly: bool = False  # A yes spends money or changes a file: it is given as an approval is.
    unanswered = False


class Decision(NamedTuple):
    """The answer to an approval. It is true if the user agreed."""

    verdict: Verdict
    reason: str = ""  # The user's words, if they refused with any.

    def __bool__(self) -> bool:
        return self.verdict != "no"


@dataclass(eq=False)
class Approval(Question[Decision]):
    """A permission request to run, write or fetch exactly what `detail` shows."""

    title: str
    detail: str
    syntax: str = ""  # A lexer's name, such as "diff" or "bash".
    always: str = ""  # What the verdict "always" would cover. Empty if it is not offered.
    in_turn: bool = True  # False if no model waits for the answer, to hear a reason.
    call_id: str = ""  # Of the tool call that waits for it, if any.
    unanswered = Decision("no")


@frozen
class ClarifyingQuestion:
    """One question, with answers to pick from."""

    text: str
    options: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.text} ({' / '.join(self.options)})" if self.options else self.text


def options_first(questions: Sequence[ClarifyingQuestion]) -> tuple[ClarifyingQuestion, ...]:
    """A typed answer ends the round, so options after it could never be picked."""
    return tuple(sorted(questions, key=lambda question: not question.options))


class Answers(NamedTuple):
    picks: tuple[str, ...] = ()  # An option for each of the first questions.
    typed: str = ""  # An answer to the rest.
    attachments: tuple[Attachment, ...] = ()  # The files that it names.

    @property
    def said(self) -> tuple[str, ...]:
        return tuple(filter(None, [*self.picks, self.typed]))

    def after(self, questions: Sequence[ClarifyingQuestion]) -> str:
        """Return each answer under its question."""
        pairs = zip(questions, self.picks, strict=False)
        lines = [f"Q: {question.text}\nA: {pick}" for question, pick in pairs]
        if self.typed:
            lines += [f"Q: {question}" for question in questions[len(self.picks) :]]
            lines.append(f"A: {self.typed}")
        return "\n".join(lines)


@dataclass(eq=False)
class Clarification(Question[Answers | None]):
    """Questions about a vague prompt or in a job, or a field of an MCP server's form."""

    questions: Sequence[ClarifyingQuestion]
    note: str = ""
    server: str | None = None  # The one that asks, and gets the answer.
    is_from_model: bool = False  # In the middle of a job.
    unanswered = None


class QuestionQueue:
    """The `User` of one chat. An interface shows `current`, and gives `answer` what it is told."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.is_present = False  # Until an interface says so, every question goes unanswered.
        self._changed = changed
        self._waiting: dict[Question[Any], asyncio.Future[Any]] = {}

    @property
    def waiting(self) -> list[Question[Any]]:
        return [question for question, answer in self._waiting.items() if not answer.done()]

    @property
    def current(self) -> Question[Any] | None:
        return next(iter(self.waiting), None)

    async def ask(self, question: Question[Answer]) -> Answer:
        if not self.is_present:
            return question.unanswered
        answer = self._waiting[question] = asyncio.Future[Answer]()
        self._changed()
        try:
            return await answer
        finally:
            del self._waiting[question]
            self._changed()

    def answer(self, question: Question[Answer], answer: Answer) -> None:
        """A question that has been withdrawn takes no answer, so a late key settles no other."""
        if question in self.waiting:
            self._waiting[question].set_result(answer)
            self._changed()

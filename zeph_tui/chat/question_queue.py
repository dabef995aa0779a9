"""A chat's questions for its user, each waiting its turn."""

import asyncio
from collections.abc import Callable
from typing import Any

from zeph_tui.base.questions import Answer, Question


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

"""Clarifying questions and a turn: how they are shown and logged, and join its prompt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from zeph_tui.base.questions import (
    Answer,
    Answers,
    Clarification,
    ClarifyingQuestion,
    Question,
    User,
)
from zeph_tui.chat.turn import WAITING_FOR_USER, Turn
from zeph_tui.store.records import Outcome

# Only with an answer under it: a user's own "Q:" line is the very thing to score.
_ASKED = re.compile(r"^(?:Q: .*\n){1,3}A: (?=\S)", re.MULTILINE)
_MAX_LENGTH_WITH_QUESTIONS = 20_000


def outcome_of(answers: Answers) -> Outcome:
    return "typed" if answers.typed else "picked" if answers.picks else "skipped"


def as_text(questions: Sequence[ClarifyingQuestion], note: str) -> str:
    lines = [f"{n}. {question}" for n, question in enumerate(questions, 1)]
    return "\n".join([note, "", *lines] if note else lines)


def joined(prompt: str, questions: Sequence[ClarifyingQuestion], answers: Answers) -> str:
    return "\n\n".join(filter(None, [prompt, answers.after(questions)]))


def without_questions(prompt: str) -> str:
    """Return the user's own words. Options that they did not pick must not count as theirs."""
    start, mark, rest = prompt[:_MAX_LENGTH_WITH_QUESTIONS].partition("\n\nQ: ")
    return f"{start}\n\n{_ASKED.sub('', f'Q: {rest}')}" if mark else prompt


class LoggedUser:
    """The user, as a turn's tools see them. The model's questions go into the turn's log."""

    def __init__(self, user: User, turn: Turn) -> None:
        self.is_present = user.is_present
        self._user = user
        self._turn = turn

    async def ask(self, question: Question[Answer]) -> Answer:
        if not (isinstance(question, Clarification) and question.is_from_model):
            return await self._user.ask(question)
        turn, before = self._turn, self._turn.triage
        asked = tuple(question.questions)
        if before.outcome == "left":  # Another call of this step is waiting too.
            asked = before.questions + asked
        turn.triage = replace(before, questions=asked, answers=(), outcome="left")
        with turn.waiting(WAITING_FOR_USER):
            answers = await self._user.ask(question)
        if answers is not None:
            # The score rewards questions only if a pick answered every one.
            was_easy = before.outcome in ("", "picked", "left")
            outcome = outcome_of(answers) if was_easy else before.outcome
            turn.triage = replace(turn.triage, answers=answers.said, outcome=outcome)
        return cast(Answer, answers)

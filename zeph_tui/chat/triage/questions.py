"""Clarifying questions as text: how they are shown, and how their answers join a prompt."""

import re
from collections.abc import Sequence

from zeph_tui.base.questions import Answers, ClarifyingQuestion
from zeph_tui.store.records import Outcome

# Only with an answer under it: a user's own "Q:" line is the very thing to score.
_ASKED = re.compile(r"^(?:Q: .*\n){1,3}A: (?=\S)", re.MULTILINE)
_MAX_LENGTH_WITH_QUESTIONS = 20_000


def outcome_of(answers: Answers) -> Outcome:
    return "typed" if answers.typed else "picked" if answers.picks else "skipped"


def as_text(questions: Sequence[ClarifyingQuestion], note: str) -> str:
    lines = [f"{n}. {_with_options(question)}" for n, question in enumerate(questions, 1)]
    return "\n".join([note, "", *lines] if note else lines)


def joined(prompt: str, questions: Sequence[ClarifyingQuestion], answers: Answers) -> str:
    lines = [f"Q: {q.text}\nA: {pick}" for q, pick in zip(questions, answers.picks, strict=False)]
    if answers.typed:
        lines += [f"Q: {_with_options(q)}" for q in questions[len(answers.picks) :]]
        lines.append(f"A: {answers.typed}")
    return "\n".join([prompt, "", *lines]) if lines else prompt


def without_questions(prompt: str) -> str:
    """Return the user's own words. Options that they did not pick must not count as theirs."""
    start, mark, rest = prompt[:_MAX_LENGTH_WITH_QUESTIONS].partition("\n\nQ: ")
    return f"{start}\n\n{_ASKED.sub('', f'Q: {rest}')}" if mark else prompt


def _with_options(question: ClarifyingQuestion) -> str:
    return (
        f"{question.text} ({' / '.join(question.options)})" if question.options else question.text
    )

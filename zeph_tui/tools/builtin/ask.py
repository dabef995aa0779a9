"""`ask_user`: the model's own questions, in the panel that clarifying uses."""

from typing import Annotated, NamedTuple

from zeph_tui.base.messages import Json
from zeph_tui.base.questions import Clarification, ClarifyingQuestion, options_first
from zeph_tui.base.text import one_line
from zeph_tui.tools.builtin.arguments import about, parse, spec_of
from zeph_tui.tools.tool import NO_EFFECT, Invocation, Output, Tool, ToolError

_MAX_QUESTIONS, _MAX_OPTIONS = 4, 9  # An option is picked by one digit.
_MAX_QUESTION_LENGTH, _MAX_OPTION_LENGTH = 500, 200


class Question(NamedTuple):
    question: Annotated[str, about("One short question")]
    options: Annotated[list[str], about("2 to 4 short answers, or none")] = []  # noqa: RUF012


class Ask(NamedTuple):
    questions: Annotated[list[Question], about("1 to 3 questions")]


async def _prepare(given: Json, _: Invocation) -> tuple[ClarifyingQuestion, ...]:
    questions = [
        ClarifyingQuestion(
            one_line(text, _MAX_QUESTION_LENGTH),
            tuple(filter(None, (one_line(option, _MAX_OPTION_LENGTH) for option in options))),
        )
        for text, options in parse(Ask, given).questions
    ]
    is_askable = all(q.text and len(q.options) <= _MAX_OPTIONS for q in questions)
    if not (is_askable and 1 <= len(questions) <= _MAX_QUESTIONS):
        raise ToolError("Not asked. Give 1 to 3 questions, each with a text and up to 4 options.")
    return options_first(questions)


async def _ask(questions: tuple[ClarifyingQuestion, ...], invocation: Invocation) -> Output:
    answers = await invocation.user.ask(Clarification(questions, is_from_model=True))
    if answers is None:
        return Output("The user will answer in their next message.", gist="Unanswered")
    if not (said := ", ".join(answers.said)):
        return Output("The user did not answer. Decide, and say what you assumed.", gist="Skipped")
    return Output(answers.after(questions), answers.attachments, gist=said)


async def _needs_none(_: object, __: Invocation) -> None:
    return None


TOOLS = (
    Tool(
        spec_of(
            "ask_user",
            "Ask the user what only they can decide, once you have looked around. "
            "Do not ask what has a sensible default.",
            Ask,
        ),
        _ask,
        _prepare,
        _needs_none,
        NO_EFFECT,
        lambda given: str(given["questions"][0]["question"]),
        groups=("read",),
        is_offered=lambda occasion: occasion.is_job and occasion.may_ask,
    ),
)

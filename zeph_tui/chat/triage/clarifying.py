"""Getting questions for a vague prompt: from the model, or else ready-made ones."""

import asyncio
import json
from collections.abc import Awaitable, Callable

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.questions import ClarifyingQuestion
from zeph_tui.base.text import one_line
from zeph_tui.chat.context.compaction import opening
from zeph_tui.chat.triage.fallback import MAX_OPTIONS, MAX_QUESTIONS, ready_questions
from zeph_tui.chat.triage.triager import history_before
from zeph_tui.chat.turn import Turn
from zeph_tui.providers.lenient import objects_at, text_at, words_at

WAIT_SECONDS = 6.0
_MESSAGES_QUOTED, _LONGEST_QUOTE = 4, 2000
_INSTRUCTION = """\
{context}<request>
{prompt}
</request>

Do not answer this request. Decide whether any answer to it would be a guess. If so, write the \
fewest clarifying questions that would settle that, at most 3, each with 2 to 4 short, concrete \
options. Do not ask what has a sensible default, or what the request already says. Write the \
questions and options in the language of the request. Reply with JSON alone, in this form:
{{"questions": [{{"question": "...", "options": ["...", "..."]}}]}}
If nothing needs asking, reply {{"questions": []}}"""


async def questions_for(
    turn: Turn, ask_model: Callable[[str], Awaitable[str]]
) -> tuple[ClarifyingQuestion, ...]:
    """Return at most three questions, or none if the model finds that nothing needs asking."""
    said = history_before(turn.parent)[-_MESSAGES_QUOTED:]
    quoted = [("system", turn.system), *said] if turn.system else said
    context = "".join(
        f"<{role}>\n{opening(text, _LONGEST_QUOTE)}\n</{role}>\n" for role, text in quoted
    )
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            reply = await ask_model(_INSTRUCTION.format(context=context, prompt=turn.prompt))
        return _parsed(reply)
    except (ProviderError, TimeoutError, ValueError, RecursionError):
        history, reasons = history_before(turn.parent), turn.triage.vagueness_reasons
        return _options_first(ready_questions(turn.prompt, history, reasons))


def _parsed(reply: str) -> tuple[ClarifyingQuestion, ...]:
    start = min((at for mark in "{[" if (at := reply.find(mark)) >= 0), default=0)
    data, _ = json.JSONDecoder().raw_decode(reply, start)
    listed = data.get("questions") if isinstance(data, dict) else data
    questions = []
    for item in objects_at(listed):
        if text := one_line(text_at(item, "question") or text_at(item, "text"), 200):
            options = filter(None, (one_line(option, 80) for option in words_at(item, "options")))
            questions.append(ClarifyingQuestion(text, tuple(dict.fromkeys(options))[:MAX_OPTIONS]))
    if not questions and listed != []:
        raise ValueError("the reply holds no questions")
    return _options_first(questions[:MAX_QUESTIONS])


def _options_first(questions: list[ClarifyingQuestion]) -> tuple[ClarifyingQuestion, ...]:
    """A typed answer ends the round, so options after it could never be picked."""
    return tuple(sorted(questions, key=lambda question: not question.options))

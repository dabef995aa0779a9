"""Getting questions for a vague prompt: from the model, or else ready-made ones."""

import asyncio
import json
import tomllib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.questions import ClarifyingQuestion, options_first
from zeph_tui.base.text import one_line
from zeph_tui.chat.context.compaction import opening
from zeph_tui.chat.triage.triager import history_before
from zeph_tui.chat.turn import Turn
from zeph_tui.providers.lenient import objects_at, text_at, words_at
from zeph_tui.triage import vagueness
from zeph_tui.triage.reading import ENGLISH, Reading, Said, family, read
from zeph_tui.triage.references import open_reference

WAIT_SECONDS = 6.0
_MESSAGES_QUOTED, _MAX_QUOTE = 4, 2000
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

MAX_QUESTIONS, MAX_OPTIONS = 3, 5
# A prompt with one of these words has answered that question already.
_ANSWERS = {
    "fault": family(
        "error errors exception traceback crash crashes crashing crashed hang hangs hanging "
        "freezes freezing frozen stuck slow slowly timeout wrong incorrect leak leaks 404 500"
    ),
    "measure": family(
        "faster fast quicker quick quickly speed slow performance latency memory smaller shorter "
        "cheaper safer safe secure security readable readability read cleaner clearer simpler"
    ),
    "setting": vagueness.TOOLS,
    "result": family(
        "plan plans outline roadmap steps options alternatives ideas suggest suggestions list "
        "explain compare finished complete"
    ),
}


async def questions_for(
    turn: Turn, ask_model: Callable[[str], Awaitable[str]]
) -> tuple[ClarifyingQuestion, ...]:
    """Return at most three questions, or none if the model finds that nothing needs asking."""
    said = history_before(turn.parent)[-_MESSAGES_QUOTED:]
    quoted = [("system", turn.settings.system), *said] if turn.settings.system else said
    context = "".join(
        f"<{role}>\n{opening(text, _MAX_QUOTE)}\n</{role}>\n" for role, text in quoted
    )
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            reply = await ask_model(_INSTRUCTION.format(context=context, prompt=turn.prompt))
        return _parsed(reply)
    except (ProviderError, TimeoutError, ValueError, RecursionError):
        history, reasons = history_before(turn.parent), turn.triage.vagueness_reasons
        return options_first(ready_questions(turn.prompt, history, reasons))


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
    return options_first(questions[:MAX_QUESTIONS])


def ready_questions(
    prompt: str, history: Sequence[Said], reasons: Sequence[str]
) -> list[ClarifyingQuestion]:
    reading = read(prompt)
    if vagueness.OTHER in reasons and (found := open_reference(reading, history)):
        noun, candidates = found
        text = _phrases(reading)["other"][0].format(noun=noun)
        return [ClarifyingQuestion(text, tuple(candidates[:MAX_OPTIONS]))]
    unanswered = (
        n for n in _topics(reading) if _ANSWERS.get(n, frozenset()).isdisjoint(reading.words)
    )
    chosen = [_phrases(reading)[name] for name in list(unanswered)[:MAX_QUESTIONS] or ["detail"]]
    return [ClarifyingQuestion(text, tuple(options)) for text, *options in chosen]


def looks_complex(prompt: str) -> str:
    return _phrases(read(prompt))["complex"][0]


def _topics(reading: Reading) -> Iterator[str]:
    cues = vagueness.cues_in(reading)
    by_cue = {vagueness.UNSEEN: "unseen", vagueness.FAULT: "fault", vagueness.NO_MEASURE: "measure"}
    yield from (topic for cue, topic in by_cue.items() if cue in cues)
    if vagueness.UNSEEN not in cues:
        yield "setting"
    if not cues & {vagueness.FAULT, vagueness.NO_MEASURE}:  # Those want the thing itself, mended.
        yield "result"


def _phrases(reading: Reading) -> dict[str, list[str]]:
    return _by_language()[reading.language or ENGLISH]


@cache
def _by_language() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))

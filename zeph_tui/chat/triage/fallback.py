"""Ready-made questions, in the prompt's language, for when the model writes none."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from zeph_tui.base.questions import ClarifyingQuestion
from zeph_tui.triage import vagueness
from zeph_tui.triage.reading import ENGLISH, Reading, Said, family, read
from zeph_tui.triage.references import open_reference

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

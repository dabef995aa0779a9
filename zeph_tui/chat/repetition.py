"""Noticing that a model repeats itself: the same calls and results, or the same text."""

import json
import re
from collections import deque
from contextlib import suppress

from zeph_tui.base.messages import ToolCall
from zeph_tui.chat.step import Step

WARNING = (
    "You have made the same calls several times, with the same results. Try another way, or say "
    "what stands in yours. If you go on repeating them, you will be stopped."
)
ECHO_WARNING = (
    "Your reply repeated the same text again and again, so it was dropped. Take the next step. If "
    "that happens again, you will be stopped."
)

_ECHO, _LONGEST_PHRASE = 6000, 2000  # In characters.
_REPEATS, _LONGEST_CYCLE = 4, 5
_POLL = "job_output"  # To wait for a command is no fault.
_TIME = re.compile(r"\b\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds)\b|\b\d\d:\d\d:\d\d(?:\.\d+)?")


class Repetition:
    """Watches the steps of one turn."""

    def __init__(self) -> None:
        self.times_seen = 0
        self._recent = deque[int](maxlen=_REPEATS * _LONGEST_CYCLE)

    def is_seen_at(self, step: Step) -> bool:
        """Take in a step whose calls have run. After a yes, the count starts again."""
        outcomes = [
            (call.name, _normalized(call), _TIME.sub("", result.text), result.media)
            for call in step.calls
            if (result := step.results[call.id]).status != "ok" or call.name != _POLL
        ]
        if len(outcomes) < len(step.calls):
            return False
        self._recent.append(hash(tuple(outcomes)))
        recent = list(self._recent)
        lengths = range(1, _LONGEST_CYCLE + 1)
        if not any(recent[-n * _REPEATS :] == recent[-n:] * _REPEATS for n in lengths):
            return False
        self._recent.clear()
        self.times_seen += 1
        return True


class Echo:
    """Watches one reply as it is written. A local model may go round until its window is full."""

    def __init__(self) -> None:
        self._tail = ""

    def is_heard_in(self, piece: str) -> bool:
        self._tail += piece
        if len(tail := self._tail) < _ECHO + _LONGEST_PHRASE:
            return False
        self._tail = tail[-_ECHO:]
        return tail.find(tail[-_ECHO:]) < len(tail) - _ECHO


def _normalized(call: ToolCall) -> str:
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(call.arguments), sort_keys=True)
    return call.arguments

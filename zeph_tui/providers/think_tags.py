"""Thinking that a server leaves in the answer, between think tags."""

from collections.abc import Iterator
from typing import Literal

from zeph_tui.providers.events import Text, Thinking

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTagSplitter:
    """Splits off a think block that opens the answer. A tag anywhere else is just text."""

    def __init__(self) -> None:
        self._place: Literal["start", "thinking", "answer"] = "start"
        self._held = ""

    def feed(self, piece: str) -> Iterator[Text | Thinking]:
        text, self._held = self._held + piece, ""
        if self._place == "start":
            opening = text.lstrip()
            if opening.startswith(_OPEN):
                self._place, text = "thinking", opening.removeprefix(_OPEN)
            elif _OPEN.startswith(opening):
                self._held = text
                return
            else:
                self._place = "answer"
        if self._place == "thinking":
            thought, closed, text = text.partition(_CLOSE)
            if closed:
                self._place = "answer"
            elif (cut := thought.rfind("<")) >= 0 and _CLOSE.startswith(thought[cut:]):
                thought, self._held = thought[:cut], thought[cut:]
            if thought:
                yield Thinking(thought)
        if text:
            yield Text(text)

    def flush(self) -> Iterator[Text | Thinking]:
        held, self._held = self._held, ""
        if held:
            yield Thinking(held) if self._place == "thinking" else Text(held)

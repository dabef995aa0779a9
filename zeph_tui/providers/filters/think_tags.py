"""Thinking that a server leaves in the answer, between think tags or before a closing one."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Literal

from zeph_tui.base.messages import Text, Thinking
from zeph_tui.providers.events import Event, WasAnswer, WasThinking
from zeph_tui.providers.request import OTHER_TAGS

_OPEN, _CLOSE = "<think>", "</think>"
_LOOKAHEAD = 2
# Each is judged by all that came before it. A reply with this many is about the tag.
_MAX_MENTIONS = 16
_FENCE = re.compile(r"^[ \t>]*(`{3,}(?=[^`\n]*$)|~{3,})", re.MULTILINE)
# A reply that starts by naming the tag, and the starts that may yet turn out to.
_NAMES_THE_TAG = re.compile(r"(?:[,.`]| (?:is|are|and|or|tags?|tokens?|blocks?|opens)\W)")
_UNDECIDED = re.compile(r"(?: [a-z]{0,6})?")
_QUOTES = "\"'“”‘’«»「」*_|"


class ThinkTagSplitter:
    """Splits off the thinking that opens a reply. A tag anywhere else is just text.

    Some templates open the tag themselves, so the reply holds only the closing one. Until that
    comes, the text passes as the answer, or as thinking if the model is known to be `opened`.
    """

    def __init__(
        self, *, opened: bool = False, may_close: bool = True, others: Collection[str] = ()
    ) -> None:
        self._openers, self._close = (_OPEN, *others), _CLOSE
        self._place: Literal["start", "tagged", "untagged", "answer"] = "start"
        self._presumed: type[Text | Thinking] = Thinking if opened else Text
        self._may_close = may_close
        self._passed: list[str] = []
        self._spaces: list[str] = []
        self._held = ""
        self._mentions = 0

    def thinking_came_apart(self) -> None:
        """The server splits the thinking off itself, so a closing tag alone is just text."""
        if self._place == "start":
            self._presumed, self._may_close = Text, False
        elif self._presumed is Text:
            self._may_close = False

    def feed(self, piece: str) -> Iterator[Event]:
        text, self._held = self._held + piece, ""
        while self._place in ("start", "tagged") and text:
            if self._place == "start":
                text = self._open(text)
            if self._place == "tagged":
                thought, closed, text = text.partition(self._close)
                if closed and self._close == _CLOSE:
                    self._place = "answer"
                elif closed:  # Bedrock puts each piece between tags of its own.
                    self._place, self._presumed, self._may_close = "start", Text, False
                if thought := thought if closed else self._without_half_a_tag(thought):
                    yield Thinking(thought)
        if self._place == "untagged" and self._may_close:
            yield from self._seek_close(text, _LOOKAHEAD)
        elif text:
            yield Text(text) if self._place == "answer" else self._presumed(text)

    def _open(self, text: str) -> str:
        """Decide how the reply starts, if enough of it is here. Return the rest."""
        opening = text.lstrip()
        self._spaces.append(text[: len(text) - len(opening)])
        tag = next(filter(opening.startswith, self._openers), None)
        after = opening.removeprefix(tag or "")
        if any(t.startswith(opening) for t in self._openers) or (
            tag and _UNDECIDED.fullmatch(after)
        ):
            self._held = opening
            return ""
        spaces = "".join(self._spaces)
        self._spaces.clear()
        if tag is None:
            self._place = "untagged"
            return spaces + opening
        # Only the first tag can be a mention: a later one wraps a piece that may start anyhow.
        if self._close == _CLOSE and _NAMES_THE_TAG.match(after):
            self._place = "answer"
            return opening
        self._place, self._close = "tagged", OTHER_TAGS.get(tag, _CLOSE)
        return after

    def flush(self, *, whole: bool = False) -> Iterator[Event]:
        """Return what was held back. A `whole` reply is one that the model ended itself."""
        held, self._held = "".join(self._spaces) + self._held, ""
        self._spaces.clear()
        if self._place == "start" and (tag := next((t for t in self._openers if t in held), None)):
            self._place, held = "tagged", held.partition(tag)[2]
        if self._place == "untagged" and self._may_close:
            yield from self._seek_close(held, 0)
            held, self._held = self._held, ""
        presumed = self._presumed if self._place == "untagged" else Text
        if held:
            yield Thinking(held) if self._place == "tagged" else presumed(held)
        if whole and presumed is Thinking:
            self._place = "answer"
            yield WasAnswer()

    def _seek_close(self, text: str, lookahead: int) -> Iterator[Event]:
        at = text.find(_CLOSE)
        while at >= 0 and self._mentions < _MAX_MENTIONS:
            after = text[at + len(_CLOSE) :]
            if len(after) < lookahead:
                text, self._held = text[:at], text[at:]
                break
            judge = _ends_known_thinking if self._presumed is Thinking else _ends_thinking
            if judge("".join(self._passed) + text[:at], after[:_LOOKAHEAD]):
                self._place = "answer"
                self._passed.clear()
                yield WasThinking()
                yield from (event for event in (Thinking(text[:at]), Text(after)) if event.text)
                return
            self._mentions += 1
            at = text.find(_CLOSE, at + 1)
        else:
            text = self._without_half_a_tag(text)
        if text:
            self._passed.append(text)
            yield self._presumed(text)

    def _without_half_a_tag(self, text: str) -> str:
        cut = text.find(self._close[0], max(0, len(text) - len(self._close)))
        while cut >= 0 and not self._close.startswith(text[cut:]):
            cut = text.find(self._close[0], cut + 1)
        if cut >= 0:
            text, self._held = text[:cut], text[cut:]
        return text


def _ends_thinking(before: str, after: str) -> bool:
    """Tell a closing tag from a mention of one. In doubt it is a mention, which hides nothing."""
    line, said = before.rpartition("\n")[2], before.rstrip()
    if not after or after[0] in ".,;:!?)]}。，</\\|+":
        return False
    if before.count(_OPEN) > before.count(_CLOSE) or _is_code(before, line):
        return False
    sentence_goes_on = after[0] == " " and after[1:].islower()
    if not line.strip():
        return not (sentence_goes_on or said.endswith((":", "：")))
    if line[-1].isspace():
        return said[-1] in ".!?" and not sentence_goes_on
    if (
        line[-1] in "([{=/\\"
        or line.count('"') % 2
        or (line[-1] in _QUOTES and after[0] in _QUOTES)
    ):
        return False
    # Chinese and Japanese put no spaces around a word that they quote.
    return not all(
        c.isalpha() and unicodedata.east_asian_width(c) == "W"
        for c in line[-1] + after.lstrip(" ")[:1]
    )


def _ends_known_thinking(before: str, after: str) -> bool:
    """A model that is known to open the tag will close it, so only a plain mention is none."""
    last = before[-1:]
    is_quoted = last in ("`", "(", *_QUOTES) and after[:1] in ("`", ")", *_QUOTES)
    is_a_word = last == " " and (after[:1] in (".", ",") or (after[:1] == " " and after.islower()))
    return not is_a_word and not (is_quoted and after != "``")


def _is_code(before: str, line: str) -> bool:
    fence = ""
    for mark in _FENCE.findall(before):
        fence = mark if not fence else "" if mark.startswith(fence) else fence
    in_span = len(re.findall("`+", line)) % 2 == 1 and not _FENCE.match(line)
    return bool(fence) or in_span or line.startswith(("    ", "\t"))

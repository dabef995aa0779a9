"""A prompt cut down to what the detectors look at. The work is bounded, whatever its length."""

import re
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple


def family(words: str) -> frozenset[str]:
    return frozenset(words.split())


_HEAD, _TAIL = 900, 300  # A request is at one end of whatever was pasted with it.
_TOKEN = re.compile(r"[^\W_]+(?:'[a-z]{1,2}\b|\+\+|#)?")
_CODE = re.compile(
    r"`|[{};]\s*$|\w\(.{0,80}\)|[=!<>]=|=>|->|::|\w_\w|\w = |</\w|^\s*(?:def|import) ", re.M
)
_POLITE = re.compile(
    r"(?:(?:hi|hey|hello|ok|okay|so|please|pls|plz|just|kindly"
    r"|(?:can|could|would|will) (?:you|u|we)"
    r"|(?:i|we) (?:need|want|have|would like)(?: you)? to|i'd like(?: you)? to|need to|let's|lets"
    r"|help (?:me|us)(?: to)?) )+"
)
# Common in other languages that use our alphabet, and not words of English.
_FOREIGN = family(
    "el la los las una uno del que por para con como esto este cómo qué mi le les des une du "
    "est pour avec dans sur je mon ce cette der das und ist nicht ein eine einen ich mit für "
    "wie mein bitte il gli che di della questo uma não meu você het een niet voor och att det "
    "jest nie się bir için ve yang dan untuk saya"
)
_ENGLISH = family(
    "the a an of to and is are for with this that it my our what how why can you i in on"
)


class Score(NamedTuple):
    value: float
    reasons: tuple[str, ...] = ()


class Said(NamedTuple):
    role: str
    text: str


@dataclass(frozen=True)
class Reading:
    text: str
    tokens: tuple[str, ...]  # As typed.
    words: tuple[str, ...]  # In lower case, from the first that is more than politeness.
    length: int  # Of the whole prompt, in characters.
    has_code: bool

    def is_english(self, vocabulary: Container[str]) -> bool:
        words = [word for word in self.words if word.isalpha()]
        foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
        english = sum(word in _ENGLISH for word in words)
        unspaced = sum(len(word) for word in words if not word.isascii() and max(word) > "\u036f")
        if foreign > english or unspaced > 3 * english:
            return False
        known = sum(word in vocabulary for word in words)
        return known > 0 and (english > 0 or self.has_code or 2 * known >= len(words))


def read(prompt: str) -> Reading:
    length = len(prompt)
    if length > _HEAD + _TAIL:
        prompt = f"{prompt[:_HEAD]}\n{prompt[-_TAIL:]}"
    return _read(prompt.strip().replace("’", "'"), length)


@lru_cache(maxsize=64)  # Earlier messages are read again at each key.
def _read(text: str, length: int) -> Reading:
    tokens = tuple(_TOKEN.findall(text))
    lowered = " ".join(tokens).lower()
    polite = _POLITE.match(lowered)
    words = tuple(lowered[polite.end() if polite else 0 :].split())
    return Reading(text, tokens, words, length, bool(_CODE.search(text)))

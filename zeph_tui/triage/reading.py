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
    r"`|[{};]\s*$|\w\(.{0,80}\)|[=!<>]=|=>|->|::|\w_\w|\w = |</\w|^\s*(?:def|import) "
    r"|^(?:SELECT|INSERT|UPDATE|DELETE|DROP|ALTER|CREATE) .{0,80}\b(?:FROM|INTO|SET|TABLE|INDEX)\b"
    r"|^(?:\$|sudo) | --[a-z]",
    re.M,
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
    "jest nie się bir için ve yang dan untuk saya de van den dem zu auf wat hoe hur vad"
)
_ENGLISH = family(
    "the a an of to and is are for with this that it my our what how why can you i in on"
)
_SHARED = family("a an is i in on")  # Other languages have these too.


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
        is_sure = self.has_code or any(word in _ENGLISH and word not in _SHARED for word in words)
        # A terse request is often an English verb and a product's name.
        needed = 1 / 2 if 0 < len(words) <= 4 and words[0] in vocabulary else 2 / 3
        return known > 0 and (is_sure or known / len(words) >= needed)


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

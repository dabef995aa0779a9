"""A prompt cut down to what the detectors look at. The work is bounded, whatever its length."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from zeph_tui.base.frozen import frozen
from zeph_tui.base.text import compiled_late
from zeph_tui.triage.glossary import LANGUAGES, WORD, folded, glossed
from zeph_tui.triage.linear import vocabulary

ENGLISH = "en"
NOT_PROSE = "is not prose in a known language"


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
_ENGLISH = family(
    "the a an of to and is are for with this that it my our what how why can you i in on"
)
_SHARED = family("a an is i in on to of for")  # Other languages have these too.
_KANA = compiled_late("[\u3041-\u30fa]")
_MAX_GLOSSED = 120
# Articles and the like. They differ most between languages, and say least about the work.
_FILLERS = family(
    "the a an of to and is are was were be been am for in on at by as from with or that it its i "
    "me you we he she they do does did have has had will would can could please so there some"
)


class Score(NamedTuple):
    value: float
    reasons: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()  # Those of the user's own that moved it.


class Said(NamedTuple):
    role: str
    text: str


@frozen
class Reading:
    text: str
    tokens: tuple[str, ...]  # As typed.
    words: tuple[str, ...]  # In lower-case English, from the first that is more than politeness.
    length: int  # Of the whole prompt, in characters.
    has_code: bool
    language: str | None  # None where it is not prose in a known language.

    @property
    def content(self) -> list[str]:
        """Return the words that a translation would keep."""
        return [word for word in self.words if word not in _FILLERS]


def tokens_of(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text))


def read(prompt: str) -> Reading:
    length = len(prompt)
    if length > _HEAD + _TAIL:
        prompt = f"{prompt[:_HEAD]} … {prompt[-_TAIL:]}"
    return _read(prompt.strip().replace("’", "'"), length)


@lru_cache(maxsize=64)  # Earlier messages are read again at each key.
def _read(text: str, length: int) -> Reading:
    tokens = tokens_of(text)
    lowered, has_code = " ".join(tokens).lower(), bool(_CODE.search(text))
    language, translation = _translated(text)
    if language:
        lowered = " ".join(translation)
    polite = _POLITE.match(lowered)
    words = tuple(lowered[polite.end() if polite else 0 :].split())
    if not language and _is_english(words, has_code=has_code):
        language = ENGLISH
    return Reading(text, tokens, words, length, has_code, language)


def _translated(text: str) -> tuple[str | None, list[str]]:
    """Return the language and the words in English, if it is another language that is known."""
    words = (_TOKEN if text.isascii() else WORD).findall(folded(text))[:_MAX_GLOSSED]
    english = sum(word in _ENGLISH and word not in _SHARED for word in words)
    known = vocabulary()
    if text.isascii() and sum(word.isalpha() and word not in known for word in words) < english:
        return None, []
    glosses = list(glossed(words))[:_MAX_GLOSSED]
    foreign = [gloss.languages for gloss in glosses if gloss.languages]
    spelled = sum(gloss.english.isalpha() for gloss in glosses)
    if len(foreign) <= max(english, spelled / 5):
        return None, []
    votes = Counter(language for languages in foreign for language in languages)
    language = "ja" if _KANA.search(text) else max(LANGUAGES, key=votes.__getitem__)
    return language, [gloss.english for gloss in glosses]


def _is_english(words: tuple[str, ...], *, has_code: bool) -> bool:
    spelled, known = [word for word in words if word.isalpha()], vocabulary()
    english = sum(word in _ENGLISH for word in spelled)
    if sum(not word.isascii() for word in spelled) > english:
        return False
    count = sum(word in known for word in spelled)
    is_sure = has_code or any(word in _ENGLISH and word not in _SHARED for word in spelled)
    # A terse request is often an English verb and a product's name.
    needed = 1 / 2 if 0 < len(spelled) <= 4 and spelled[0] in known else 2 / 3
    return count > 0 and (is_sure or count / len(spelled) >= needed)

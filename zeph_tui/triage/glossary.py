"""Other languages, read word for word as English, so that one set of detectors serves them all.

The glossary is a sorted file of lines: a word, its English, and the languages that it points to.
Only the parts that a prompt needs are ever read.
"""

import mmap
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.text import compiled_late

FILE = Path(__file__).with_name("weights") / "glossary.tsv"
# Where a prompt could be in either of two, it is taken to be in the earlier.
LANGUAGES = tuple("zh es de fr ja ru pt ko it ar hi tr vi id pl nl uk fa sv cs he th".split())  # noqa: SIM905
_UNSPACED = "\u0e01-\u0e4e\u3041-\u3096\u4e00-\u9fff"  # Thai, Japanese and Chinese.
_KATAKANA = "\u30a1-\u30fa\u30fc"  # A run of it is one borrowed word or name.
_MARKS = "\u064b-\u0652\u0900-\u0963"  # Arabic and Hindi vowel signs, which \w leaves out.
_KOREAN = "\uac00-\ud7a3"
# Ranges as wide as these are slow to compile, and plain English needs none of them.
WORD = compiled_late(
    rf"[{_UNSPACED}]+|[{_KOREAN}]+|[{_KATAKANA}]+"
    rf"|(?:[^\W_{_UNSPACED}{_KOREAN}{_KATAKANA}]|[{_MARKS}])+(?:'[a-z]{{1,2}}\b|\+\+|#)?"
)
_UNSPACED_LETTER = compiled_late(f"[{_UNSPACED}]")
_KOREAN_LETTER = compiled_late(f"[{_KOREAN}]")
_MAX_UNSPACED_CHARS, _MAX_WORD_CHARS, _MIN_STEM_CHARS = 8, 30, 4


class Gloss(NamedTuple):
    english: str
    languages: tuple[str, ...] = ()  # None are named for a word that English has too.


def folded(word: str) -> str:
    """Spell a word as the glossary does."""
    return unicodedata.normalize("NFKC", word.replace("İ", "i")).casefold()


def look_up(word: str) -> Gloss | None:
    return _entries(f"{word}\t").get(word)


def glossed(words: Sequence[str]) -> Iterator[Gloss]:
    """Yield the English of each word, or the word itself where none is known."""
    position = 0
    while position < len(words):
        pair = "_".join(words[position : position + 2])
        if phrase := _entries(f"{words[position]}_").get(pair):
            yield phrase
            position += 2
        else:
            yield from _parts(words[position])
            position += 1


@lru_cache(maxsize=4096)
def _parts(word: str) -> tuple[Gloss, ...]:
    if not word.isascii() and _UNSPACED_LETTER.match(word):
        return tuple(_segments(word))
    if whole := look_up(word):
        return (whole,)
    # An inflected word is known by its stem, and a compound by its halves.
    is_korean = not word.isascii() and _KOREAN_LETTER.match(word)
    min_chars = 1 if is_korean else max(_MIN_STEM_CHARS, len(word) // 3)
    for end in range(min(len(word) - 1, _MAX_WORD_CHARS), min_chars - 1, -1):
        if stem := look_up(word[:end]):
            rest = look_up(word[end:]) if len(word) - end >= _MIN_STEM_CHARS else None
            return (stem, rest) if rest else (stem,)
    return (Gloss(word),)


def _segments(run: str) -> Iterator[Gloss]:
    """Cut text that has no spaces into words, the longest known one first."""
    start = 0
    while start < len(run):
        entries = _entries(run[start])
        ends = range(min(len(run), start + _MAX_UNSPACED_CHARS), start, -1)
        end = next((end for end in ends if run[start:end] in entries), start + 1)
        if gloss := entries.get(run[start:end]):
            yield gloss
        start = end


@cache
def _contents() -> mmap.mmap:
    with FILE.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


@lru_cache(maxsize=8192)
def _entries(start: str) -> dict[str, Gloss]:
    """Return the entries whose line begins with `start`."""
    contents, prefix = _contents(), start.encode()

    def line_at(offset: int) -> bytes:
        begins = contents.rfind(b"\n", 0, offset) + 1
        return contents[begins : begins + len(prefix)]

    entries = {}
    offset = bisect_left(range(len(contents)), prefix, key=line_at)
    while contents[offset : offset + len(prefix)] == prefix:
        end = contents.find(b"\n", offset)
        word, english, languages = contents[offset:end].decode().split("\t")
        entries[word] = Gloss(english or word, tuple(languages.split()))
        offset = end + 1
    return entries

"""Builds the glossary: for each common word of other languages, the English word most like it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import wordfreq

from zeph_tui.triage.glossary import LANGUAGES, WORD, folded

from .data import OWN
from .encoders import MULTILINGUAL, encoded, tokenizer, unit

_LISTED = [language for language in LANGUAGES if language != "th"]
FILLER = "the"  # Stands for any article or particle.
_WORDS_EACH, _FILLERS_EACH = 20_000, 25
_MIN_SIMILARITY, _MIN_LEAD = 0.55, 0.1
_CASED = "google-bert/bert-base-cased"
# wordfreq has neither Thai nor traditional Chinese. The encoder's own pieces stand in.
_SCRIPTS = {"th": "[\u0e01-\u0e4e]{2,}", "zh": "[\u4e00-\u9fff]+"}


def _word_lists() -> Iterator[tuple[str, list[str]]]:
    for language in _LISTED:
        yield language, wordfreq.top_n_list(language, _WORDS_EACH)
    numbers = tokenizer(MULTILINGUAL).get_vocab()
    pieces = dict.fromkeys(piece.lstrip("▁") for piece in sorted(numbers, key=numbers.get))
    for language, script in _SCRIPTS.items():
        yield language, [piece for piece in pieces if re.fullmatch(script, piece)]


def _fixed_glosses() -> dict[str, str]:
    """Read lines of an English word, a colon and its translations. `_` joins two words."""
    lines = (OWN / "languages" / "words.txt").read_text("utf-8").splitlines()
    pairs = (line.split(": ") for line in lines if line and not line.startswith("#"))
    return {folded(word): english for english, words in pairs for word in words.split()}


class _English:
    """The words that a gloss is chosen from."""

    def __init__(self, vocabulary: Sequence[str], used: Sequence[str]) -> None:
        # A word that the encoder does not know lands among the names, so those are left out.
        lower_case = tokenizer(_CASED).get_vocab()
        common = (word for word in vocabulary if word in lower_case and _zipf(word) > 3.5)
        ours = (word for word in used if _zipf(word) > 2.3 and word.title() not in lower_case)
        self.words = sorted(word for word in {*common, *ours} if word.isalpha() and len(word) > 2)
        rows = {word: row for row, word in enumerate(vocabulary)}
        vectors = encoded(MULTILINGUAL, vocabulary)[[rows[word] for word in self.words]]
        self._centre = vectors.mean(axis=0)
        self._vectors = unit(vectors - self._centre)
        # Some words are near to everything, and so say nothing (CSLS, Conneau et al., 2018).
        sample = np.vstack([encoded(MULTILINGUAL, words)[::40] for _, words in _word_lists()])
        similarity = self._vectors @ unit(sample - self._centre).T
        self._crowding = np.partition(similarity, -40, axis=1)[:, -40:].mean(axis=1)

    def nearest(self, words: Sequence[str]) -> Iterator[str | None]:
        vectors = unit(encoded(MULTILINGUAL, words) - self._centre)
        commonness = np.array([0.02 * _zipf(word) for word in self.words], np.float32)
        for start in range(0, len(vectors), 1000):
            similarity = vectors[start : start + 1000] @ self._vectors.T
            choices = (similarity + (commonness - self._crowding / 2)).argmax(axis=1)
            for row, best in zip(similarity, choices, strict=True):
                is_sure = row[best] > max(_MIN_SIMILARITY, self._crowding[best] + _MIN_LEAD)
                yield self.words[best] if is_sure else None


def _zipf(word: str) -> float:
    return float(wordfreq.zipf_frequency(word, "en"))


def write_glossary(vocabulary: Sequence[str], used: Sequence[str], file: Path) -> None:
    """Write sorted lines of a word, its English and the languages that it points to."""
    english = _English(vocabulary, used)
    glosses: dict[str, str] = {}
    homes: dict[str, dict[str, float]] = defaultdict(dict)
    for language, words in _word_lists():
        frequencies = wordfreq.get_frequency_dict(language) if language in _LISTED else {}
        for rank, (word, gloss) in enumerate(zip(words, english.nearest(words), strict=True)):
            if not WORD.fullmatch(word) or any(map(str.isdigit, word)):
                continue
            homes[folded(word)].setdefault(language, frequencies.get(word, 1e-6))
            is_filler = rank < _FILLERS_EACH or re.fullmatch("[\u3041-\u309f]{1,3}", word)
            glosses[folded(word)] = (
                FILLER if is_filler else glosses.get(folded(word)) or gloss or ""
            )
    known, fixed = set(vocabulary), _fixed_glosses()
    in_english = wordfreq.get_frequency_dict("en")
    lines = []
    for word, gloss in sorted((glosses | fixed).items()):
        top = max(homes[word].values(), default=0)
        is_foreign = top > (100 if word in known else 10) * in_english.get(word, 0)
        languages = [code for code, n in homes[word].items() if is_foreign and n > top / 6]
        if is_foreign or word in fixed or gloss == FILLER:
            lines.append(f"{word}\t{gloss}\t{' '.join(languages)}\n")
    file.write_text("".join(lines), "utf-8")

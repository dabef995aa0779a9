"""The features of a prompt: its words, and its shape, which hardly depends on its language.

A name with no colon is written to be shown as a reason.
"""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Mapping
from itertools import pairwise

from zeph_tui.base.text import compiled_late
from zeph_tui.triage.linear import Features
from zeph_tui.triage.reading import Reading, family

_LENGTHS = (1, 2, 3, 4, 6, 9, 13, 19, 28, 45, 80)
_ASKING = family(
    "what what's whats which who whom whose when where why how is are was were does do did should"
)
_QUESTION_MARK = re.compile("[?？؟]")
_MATHS = re.compile(r"\^|\\[a-z]{3}|[≤≥∑∫√]|\bO\(")
_MATERIAL = re.compile(r":\s+\S.{20}|\n\s*\S|\"[^\"]{12}")

LONG = "is long"
FACTS = "has many facts or steps"
FIGURES = "has many figures"
OPERATIONS = "has many operations"
DIGITS = "calculates with long numbers"
FORMULAS = "is written in formulas"
LIMITS = "has inputs too large for brute force"
BRANCHES = "has loops and branches to follow"
GROWING = (LONG, FACTS, FIGURES, OPERATIONS, DIGITS, FORMULAS, LIMITS, BRANCHES)

_HEAD, _TAIL = 4000, 1500
_WIDE = compiled_late("[\u3041-\u30fa\u4e00-\u9fff\uac00-\ud7a3]")  # Each is worth a few letters.
_STATEMENT = re.compile(r"[.?!;](?:\s+|$)|[。？！；।]\s*|\n\s*")
_NUMBER = re.compile(r"\d+")
_OPERATION = re.compile(
    r"[\d)] ?(?:\*\*|[-+*/×÷^%]|times|plus|minus|x) ?(?=[-\d(])|\b(?:True|False) \)* ?(?:and|or)\b"
)
_PRODUCT = re.compile(r"(?<![\d.,])([\d.,]{1,40}) ?(?:\*\*|[*/×÷^x]|times) ?(\d[\d.,]{0,40})")
_FORMULA = re.compile(r"\\(?!leq?\b|times\b|[lc]?dots\b)[a-zA-Z]{2,}|\$[^$\d\s]|[a-z)]\^|[∑∫√π]")
_LIMIT = re.compile(
    r"(?:<=|≤|\\leq?\b|\bup to|\bat most) ?(?:\d ?(?:\*|×|x|\\times|\\cdot|⋅) ?)?"
    r"(?:10 ?(?:\^|\*\*)\{?(\d{1,2})|1e(\d{1,2})|(\d[\d,]{0,20}))"
)
_BRANCH = re.compile(r"^[ \t]+(?:for|while|if|elif|else|switch|case)\b", re.MULTILINE)
_SAMPLE = re.compile(r"^\W*(?:Example|Sample|Input|Output|assert)\b|^\s*>>> ", re.MULTILINE)
_BRUTE_FORCE_DIGITS = 3  # A thousand items can be tried in pairs.


def word_features(reading: Reading, vocabulary: Container[str]) -> Features:
    words = [word if word in vocabulary else "?" for word in reading.words]
    share = max(len(set(words)), 1) ** -0.5
    features = dict.fromkeys((f"word:{word}" for word in words), share)
    features |= dict.fromkeys((f"pair:{a} {b}" for a, b in pairwise(words[:40])), share)
    if words:
        features[f"first:{words[0]}"] = 1
    features[f"length:{bisect_left(_LENGTHS, len(words))}"] = 1
    return features | _marks(reading, is_question=not _ASKING.isdisjoint(reading.words[:1]))


def content_features(reading: Reading, vocabulary: Container[str]) -> Features:
    """Like `word_features`, but blind to grammar and word order, which translation changes."""
    words = [word if word in vocabulary else "?" for word in reading.content]
    features = dict.fromkeys((f"word:{word}" for word in words), max(len(set(words)), 1) ** -0.5)
    features[f"length:{bisect_left(_LENGTHS, len(words))}"] = 1
    is_question = _QUESTION_MARK.search(reading.text) or _ASKING.intersection(reading.words[:1])
    return features | _marks(reading, is_question=bool(is_question))


def _marks(reading: Reading, *, is_question: bool) -> Features:
    marks = {
        "asks a question": is_question,
        "holds code": reading.has_code,
        "holds formulas": _MATHS.search(reading.text),
        "gives figures": any(word.isdigit() for word in reading.words),
        "comes with its material": _MATERIAL.search(reading.text),
    }
    return {name: 1 for name, holds in marks.items() if holds}


def cue_features(reading: Reading, cues: Mapping[str, frozenset[str]]) -> Features:
    """Count the words of each family. A second one adds less than the first."""
    words = set(reading.words)
    counts = ((name, len(words & family)) for name, family in cues.items())
    return {name: min(count, 4) ** 0.5 for name, count in counts if count}


def breadth(prompt: str) -> float:
    """Return a prompt's length in doublings, as it would be in English."""
    wide = 0 if prompt.isascii() else len(_WIDE.findall(prompt, 0, _HEAD))
    return math.log2(1 + len(prompt) + 2 * wide)


def shape_of(prompt: str) -> Features:
    text = prompt if len(prompt) <= _HEAD + _TAIL else f"{prompt[:_HEAD]}\n{prompt[-_TAIL:]}"
    # Sample inputs and outputs show the task. They are not more of it.
    sample = _SAMPLE.search(text, 20)
    task = text[: sample.start()] if sample else text
    limits = [_limit_digits(*limit) for limit in _LIMIT.findall(text)]
    large = [
        min(digits - _BRUTE_FORCE_DIGITS, 2) for digits in limits if digits > _BRUTE_FORCE_DIGITS
    ]
    statements = _STATEMENT.split(task.strip())
    sizes = {
        LONG: max(breadth(task if sample else prompt) - 6, 0),
        FACTS: math.log2(len(list(filter(None, statements))) or 1),
        FIGURES: math.log2(1 + len(_NUMBER.findall(task))),
        OPERATIONS: math.log2(1 + len(_OPERATION.findall(task))),
        DIGITS: math.log2(max((len(a) * len(b) for a, b in _PRODUCT.findall(task)), default=1)),
        FORMULAS: math.log2(1 + len(_FORMULA.findall(task))),
        LIMITS: max(large, default=0) * (1 + len(large) / len(limits)) if large else 0,
        BRANCHES: math.log2(1 + len(_BRANCH.findall(task))),
        "shape:shows samples": float(bool(sample)),
        "shape:has small limits": float(bool(limits and sample and not large)),
        "shape:repeats itself": _repetition(task),
        "shape:is mostly symbols": float(2 * sum(map(str.isalpha, task[:400])) < len(task[:400])),
    }
    return {name: size for name, size in sizes.items() if size}


def _limit_digits(power: str, exponent: str, plain: str) -> float:
    return float(power or exponent or math.log10(max(int(plain.replace(",", "")), 1)))


def _repetition(text: str) -> float:
    """Return the share of words that come three times or more, as in a list of clues."""
    counts = Counter(word for word in text[:1500].split() if len(word) > 3)
    return sum(count for count in counts.values() if count > 2) / max(counts.total(), 1)

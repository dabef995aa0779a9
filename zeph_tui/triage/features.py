"""The features that both models share. A name with no colon is written to be shown as a reason."""

import re
from bisect import bisect_left
from collections.abc import Container, Mapping
from itertools import pairwise

from zeph_tui.triage.reading import Reading, family

Features = dict[str, float]

_LENGTHS = (1, 2, 3, 4, 6, 9, 13, 19, 28, 45, 80)
_ASKING = family(
    "what what's whats which who whom whose when where why how is are was were does do did should"
)
_MATHS = re.compile(r"\^|\\[a-z]{3}|[≤≥∑∫√]|\bO\(")
_MATERIAL = re.compile(r":\s+\S.{20}|\n\s*\S|\"[^\"]{12}")


def word_features(reading: Reading, vocabulary: Container[str]) -> Features:
    words = [word if word in vocabulary else "?" for word in reading.words]
    share = max(len(set(words)), 1) ** -0.5
    features = dict.fromkeys((f"word:{word}" for word in words), share)
    features |= dict.fromkeys((f"pair:{a} {b}" for a, b in pairwise(words[:40])), share)
    if words:
        features[f"first:{words[0]}"] = 1
    features[f"length:{bisect_left(_LENGTHS, len(words))}"] = 1
    shapes = {
        "asks a question": bool(words) and reading.words[0] in _ASKING,
        "holds code": reading.has_code,
        "holds formulas": _MATHS.search(reading.text),
        "gives figures": any(word.isdigit() for word in reading.words),
        "comes with its material": _MATERIAL.search(reading.text),
    }
    return features | {name: 1 for name, holds in shapes.items() if holds}


def cue_features(reading: Reading, cues: Mapping[str, frozenset[str]]) -> Features:
    """Count the words of each family. A second one adds less than the first."""
    words = set(reading.words)
    counts = ((name, len(words & family)) for name, family in cues.items())
    return {name: min(count, 4) ** 0.5 for name, count in counts if count}

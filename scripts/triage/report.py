"""How the triage models do on some prompts, at the default thresholds."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from random import Random
from statistics import mean, median
from typing import NamedTuple

from zeph_tui.config.schema import Triage
from zeph_tui.triage.complexity import complexity, example_from
from zeph_tui.triage.examples import ExampleIndex, Outcome
from zeph_tui.triage.levels import tier_for
from zeph_tui.triage.reading import Said
from zeph_tui.triage.vagueness import vagueness

from .data import Example, Work, translations

EVERYDAY = ("coding", "instruction", "fact", "chat", "long", "seed", "gsm8k")


def auc(high: Sequence[float], low: Sequence[float]) -> float:
    ranked = sorted(low)
    return mean(bisect_left(ranked, a) + bisect_right(ranked, a) for a in high) / (2 * len(low))


class Scores(NamedTuple):
    vagueness: float
    complexity: float
    seconds: float


def scored(examples: Sequence[Example]) -> dict[Example, Scores]:
    scores = {}
    for example in examples:
        history = [Said(*pair) for pair in zip(("user", "assistant"), example.before, strict=False)]
        began = time.perf_counter()
        values = [detector(example.prompt, history).value for detector in (vagueness, complexity)]
        scores[example] = Scores(values[0], values[1], time.perf_counter() - began)
    return scores


def report(title: str, examples: dict[Example, Scores]) -> None:
    limits = Triage()
    vague = {example: scores.vagueness for example, scores in examples.items()}
    hard = {example: scores.complexity for example, scores in examples.items()}
    print(f"\n{title}\n{'kind':12} {'prompts':>8} {'questioned':>11} {'at high':>8}")
    for kind in sorted({example.kind for example in examples}):
        # Without its chat a follow-up is no fair test.
        if some := [e for e in examples if e.kind == kind and (e.before or kind != "followup")]:
            asked = mean(vague[e] > limits.vagueness_threshold for e in some)
            high = mean(hard[e] > limits.hard_threshold for e in some)
            print(f"{kind:12} {len(some):8} {asked:11.1%} {high:8.1%}")
    if in3 := [example for example in examples if example.kind == "in3"]:
        sides = ([vague[e] for e in in3 if e.vague == side] for side in (True, False))
        print(f"Vague against clear within IN3, AUC: {auc(*sides):.3f}")
    difficult = [hard[e] for e in examples if e.kind in ("hard", "arena")]
    everyday = [hard[e] for e in examples if e.kind in EVERYDAY and e.level != "hard"]
    print(f"Hard against everyday, AUC: {auc(difficult, everyday):.3f}")
    clear = [
        vague[e] > limits.vagueness_threshold for e in examples if e.kind == "in3" and not e.vague
    ]
    if clear:
        print(f"IN3's clear prompts questioned: {mean(clear):.1%}")
    print(f"Hard at high: {mean(s > limits.hard_threshold for s in difficult):.1%}")
    print(f"Everyday at high: {mean(s > limits.hard_threshold for s in everyday):.1%}")
    times = sorted(scores.seconds * 1000 for scores in examples.values())
    slow = times[len(times) * 99 // 100]
    print(f"Both scores: median {median(times):.2f} ms, 99% within {slow:.2f} ms")


def _level(score: float) -> str:
    return tier_for(score, Triage().easy_threshold, Triage().hard_threshold)


def kept(work: Sequence[Work], scores: Sequence[float]) -> float:
    """Return the share of the gain that is left if only the higher-scoring half gets thought."""
    ranked = sorted(zip(scores, work, strict=True), key=lambda pair: -pair[0])
    return sum(w.gain for _, w in ranked[: len(work) // 2]) / sum(w.gain for w in work)


def learned_scores(work: Sequence[Work], folds: int = 5) -> list[float]:
    """Score each prompt after learning from the outcomes of the other folds."""
    examples = [example_from(Outcome(w.prompt, w.gain, w.history), "file") for w in work]
    scores = [0.0] * len(work)
    for fold in range(folds):
        index = ExampleIndex([e for n, e in enumerate(examples) if n % folds != fold])
        for n in range(fold, len(work), folds):
            scores[n] = complexity(work[n].prompt, work[n].history, index).value
    return scores


def report_outcomes(name: str, recorded: Sequence[Work]) -> None:
    work = Random(0).sample(recorded, len(recorded))  # So that the file's order breaks no ties.
    scores = [complexity(w.prompt, w.history).value for w in work]
    levels = list(map(_level, scores))
    # With two recorded levels, auto is read as it works on a switch: on for high alone.
    column_of = {"low": 0, "medium": len(work[0].scores) - 2, "high": -1}
    columns = [column_of[level] for level in levels]
    auto = mean(w.scores[column] for w, column in zip(work, columns, strict=True))
    fixed = [mean(column) for column in zip(*(w.scores for w in work), strict=True)]
    chance = mean(fixed[column] for column in columns)
    shares = ", ".join(f"{n} {levels.count(n) / len(work):.0%}" for n in ("low", "medium", "high"))
    print(f"{name} ({len(work)}): sent {shares}")
    each = " ".join(f"{score:.1%}" for score in fixed)
    print(f"  at each fixed level {each}; auto {auto:.1%}; chance {chance:.1%}")
    if fixed[-1] - fixed[0] > 0.05:
        lengths = [len(w.prompt) for w in work]
        new, learned, by_length = (kept(work, s) for s in (scores, learned_scores(work), lengths))
        print(f"  kept {new:.0%}; after learning {learned:.0%}; by length {by_length:.0%}")


def report_translations() -> None:
    same = []
    asked: dict[bool, list[bool]] = {True: [], False: []}
    for kind, (english, *others) in translations():
        level = _level(complexity(english).value)
        same += [_level(complexity(other).value) == level for other in others]
        asked[kind == "vague"] += [vagueness(other).value > 0.5 for other in others]
    print(f"\nTranslations at the level of their English: {mean(same):.1%} of {len(same)}")
    for is_vague, questioned in asked.items():
        kind = "Vague" if is_vague else "Clear"
        print(f"{kind} ones questioned: {mean(questioned):.1%} of {len(questioned)}")

"""How the triage models do on some prompts, at the default thresholds."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import mean, median
from typing import NamedTuple

from triage_data import Example

from zeph_tui.config.schema import Triage
from zeph_tui.triage.complexity import complexity
from zeph_tui.triage.reading import Said
from zeph_tui.triage.vagueness import vagueness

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

"""Train the triage models, measure them, and write their weights into the package.

Usage: python scripts/train_triage.py FOLDER     Needs the extra named train.
FOLDER holds the public files that docs/triage.md names.
"""

import json
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from scipy import optimize, sparse, special
from triage_data import Example, own_examples, public_examples
from triage_report import Scores, report, scored

from zeph_tui.triage import complexity, linear, vagueness
from zeph_tui.triage.features import Features
from zeph_tui.triage.reading import Reading, read

ENCODER = "Xenova/all-MiniLM-L6-v2"
FOLDS = 5
Array = Any
Vectors = dict[str, Array]
# An example's wanted probability and its weight. A weight of 0 leaves it out.
Target = Callable[[Example], tuple[float, float]]


def guess(example: Example) -> tuple[float, float]:
    if example.kind == "followup":
        return 0, 0
    if example.kind == "in3":  # IN3's vague is mostly answerable, and sometimes not.
        return 0, 0.3 if example.vague else 2
    return example.vague, 1


def open_details(example: Example) -> tuple[float, float]:
    return example.vague, example.kind == "in3"


def small_talk(example: Example) -> tuple[float, float]:
    return example.kind == "chat", 3 if example.kind == "chat" else 1


def hard(example: Example) -> tuple[float, float]:
    # Arena-Hard has its share of routine prompts, and IN3 has no label for this.
    wanted = {"arena": 0.97, "in3": 0.2, "seed": 0.12, "gsm8k": 0.25}.get(example.kind)
    weight = {"arena": 2.5, "in3": 0.4, "gsm8k": 0.5, "long": 2, "seed": 2}.get(example.kind, 1)
    return wanted or {"easy": 0.04, "medium": 0.33, "hard": 0.97}[example.level], weight


class Recipe(NamedTuple):
    extract: Callable[[Reading, Mapping[str, int]], Features]
    target: Target
    helped: Sequence[str]  # The kinds of feature that word vectors help with.
    penalty: float
    other_penalty: float  # For features that are not words or pairs.
    shift: float = 0  # In log odds.


# A needless question costs more than a missed one, and a needless think less.
MODELS = {
    "guess": Recipe(vagueness.features, guess, ["word"], 0.15, 1, shift=-0.4),
    "open-details": Recipe(vagueness.features, open_details, ["word"], 1, 6),
    "small-talk": Recipe(vagueness.features, small_talk, ["word"], 0.3, 0.3),
    "hard": Recipe(complexity.features, hard, ["word", "lead"], 0.7, 0.7, shift=0.15),
}


def word_pieces(word: str, pieces: Container[str], mark: str = "") -> list[str]:
    """Cut a word as the encoder does: the longest known piece first."""
    end = next((n for n in range(len(word), 0, -1) if mark + word[:n] in pieces), 0)
    return [mark + word[:end], *word_pieces(word[end:], pieces, "##")] if end else []


def encoder_pieces() -> list[str]:
    return Path(hf_hub_download(ENCODER, "vocab.txt")).read_text("utf-8").split("\n")


def vocabulary_of(examples: Sequence[Example]) -> list[str]:
    """Return the common English words by rank, then each word that the data has twice."""
    counts = Counter(word for example in examples for word in set(read(example.prompt).words))
    common = [word for word in encoder_pieces()[:22_000] if word.isalpha()]
    ours = sorted(word for word, count in counts.items() if count > 1)
    return list(filter(str.isascii, dict.fromkeys([*common, *ours])))


def word_vectors(words: Sequence[str]) -> Vectors:
    encoder = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    numbers = {piece: n for n, piece in enumerate(encoder_pieces())}
    by_length: dict[int, dict[str, list[int]]] = {}
    for word in words:
        ids = [numbers[piece] for piece in ("[CLS]", *word_pieces(word, numbers), "[SEP]")]
        by_length.setdefault(len(ids), {})[word] = ids
    vectors: Vectors = {}
    for group in by_length.values():
        tokens = np.array(list(group.values()))
        ones = np.ones_like(tokens)
        inputs = {"input_ids": tokens, "attention_mask": ones, "token_type_ids": 0 * ones}
        batches = (
            {k: v[n : n + 500] for k, v in inputs.items()} for n in range(0, len(tokens), 500)
        )
        means = np.concatenate([encoder.run(None, batch)[0].mean(axis=1) for batch in batches])
        vectors |= dict(zip(group, means, strict=True))
    centre = np.mean(list(vectors.values()), axis=0)
    return {word: (v := vectors[word] - centre) / np.linalg.norm(v) for word in words}


def fit(examples: Sequence[Example], vectors: Vectors, recipe: Recipe) -> dict[str, int]:
    """Logistic regression in which a word's weight is its own plus a function of its vector.

    So a word that the data lacks gets the weight of its like, and no vector is needed later.
    """
    extract, target, helped = recipe[:3]
    used = [example for example in examples if target(example)[1]]
    ranks = {word: rank for rank, word in enumerate(vectors)}
    rows = [extract(read(example.prompt), ranks) for example in used]
    wanted, weight = np.array([target(example) for example in used], dtype=float).T
    seen = Counter(name for row in rows for name in row)
    shared = [f"{prefix}:{word}" for prefix in helped for word in vectors]
    names = list(dict.fromkeys([*shared, *sorted(name for name, n in seen.items() if n > 1)]))
    column = {name: n for n, name in enumerate(names)}
    cells = [(v, r, column[k]) for r, row in enumerate(rows) for k, v in row.items() if k in column]
    values, *places = zip(*cells, strict=True)
    table = sparse.csr_matrix((values, places), shape=(len(rows), len(names)))
    basis = 2 * np.array(list(vectors.values()), dtype=float)
    size = basis.shape[1]
    is_wording = [name.startswith(("word:", "pair:", "lead:")) for name in names]
    penalty = np.where(
        [*is_wording, *[True] * len(helped) * size], recipe.penalty, recipe.other_penalty
    )

    def folded(flat: Array) -> Array:
        by_vector = (flat[len(names) : -1].reshape(-1, size) @ basis.T).ravel()
        return flat[: len(names)] + np.pad(by_vector, (0, len(names) - len(shared)))

    def loss(flat: Array) -> tuple[float, Array]:
        z = table @ folded(flat) + flat[-1]
        error = weight * (special.expit(z) - wanted)
        own = table.T @ error
        by_vector = (own[: len(shared)].reshape(-1, len(basis)) @ basis).ravel()
        gradient = np.concatenate(
            [np.concatenate([own, by_vector]) + penalty * flat[:-1], [error.sum()]]
        )
        return weight @ (np.logaddexp(0, z) - wanted * z) + penalty @ flat[:-1] ** 2 / 2, gradient

    start = np.zeros(len(names) + len(helped) * size + 1)
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 300}).x
    weights = dict(zip(names, folded(best), strict=True))
    weights["bias"] = best[-1] + recipe.shift
    return {name: round(100 * w) for name, w in sorted(weights.items()) if abs(w) >= 0.15}


def train(examples: Sequence[Example], vectors: Vectors) -> None:
    linear.WEIGHTS.mkdir(exist_ok=True)
    (linear.WEIGHTS / "vocabulary.txt").write_text("\n".join(vectors) + "\n", "utf-8")
    for name, recipe in MODELS.items():
        weights = json.dumps(fit(examples, vectors, recipe), indent=0, separators=(",", ":"))
        (linear.WEIGHTS / f"{name}.json").write_text(weights + "\n", "utf-8")
    linear.model.cache_clear()
    linear.vocabulary.cache_clear()


def main(folder: Path) -> None:
    examples = sorted({*public_examples(folder), *own_examples(held_out=False)})
    vectors = word_vectors(vocabulary_of(examples))
    scores: dict[Example, Scores] = {}
    for fold in range(FOLDS):
        unseen = {e for e in examples if zlib.crc32(e.prompt.encode()) % FOLDS == fold}
        seen = [example for example in examples if example not in unseen]
        train(seen, {word: vectors[word] for word in vocabulary_of(seen)})
        scores |= scored(sorted(unseen))
    report(f"Each prompt scored by models that never saw it ({FOLDS} folds)", scores)
    train(examples, vectors)
    trained_on = {read(example.prompt).words for example in examples}
    unseen = {
        e for e in own_examples(held_out=True) if read(e.prompt).words not in trained_on or e.before
    }
    report(
        "The held-out file, less its repeats, with the weights that ship", scored(sorted(unseen))
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))

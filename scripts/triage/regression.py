"""Fitting one linear model, with word vectors folded into its weights."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from zeph_tui.triage.features import GROWING
from zeph_tui.triage.linear import Features

from .encoders import Array

Vectors = dict[str, Array]


class Row(NamedTuple):
    features: Features
    wanted: float
    weight: float = 1


class Recipe(NamedTuple):
    penalty: float
    other_penalty: float  # For features that are not words or pairs.
    helped: Sequence[str] = ("word",)  # The kinds of feature that word vectors help with.
    shift: float = 0  # In log odds.
    grows: bool = False  # Whether a larger problem may never score less.


def fit(rows: Sequence[Row], vectors: Vectors, recipe: Recipe) -> dict[str, int]:
    """Logistic regression in which a word's weight is its own plus a function of its vector.

    So a word that the data lacks gets the weight of its like, and no vector is needed later.
    """
    rows = [row for row in rows if row.weight]
    wanted, weight = np.array([row[1:] for row in rows], dtype=float).T
    seen = Counter(name for row in rows for name in row.features)
    names = sorted(name for name, count in seen.items() if count > 1)
    column = {name: n for n, name in enumerate(names)}
    table = _table(rows, column, np.float64)
    sums = [_summed(rows, vectors, kind) for kind in recipe.helped]
    dense = np.hstack([*sums, np.ones((len(rows), 1), np.float32)])
    is_wording = [name.startswith(("word:", "pair:", "lead:")) for name in names]
    penalty = np.where(
        [*is_wording, *[True] * dense.shape[1]], recipe.penalty, recipe.other_penalty
    )
    penalty[-1] = 0

    def loss(flat: Array) -> tuple[float, Array]:
        z = table @ flat[: len(names)] + dense @ flat[len(names) :].astype(np.float32)
        error = weight * (special.expit(z) - wanted)
        gradient = np.concatenate([table.T @ error, error.astype(np.float32) @ dense])
        total = weight @ (np.logaddexp(0, z) - wanted * z) + penalty @ flat**2 / 2
        return total, gradient + penalty * flat

    lower = np.full(len(penalty), -np.inf)
    if recipe.grows:
        lower[[column[name] for name in GROWING]] = 0
    best = optimize.minimize(
        loss,
        np.zeros(len(penalty)),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower) if recipe.grows else None,
        options={"maxiter": 300},
    ).x
    weights = Counter(dict(zip(names, best, strict=False)))
    basis = np.array(list(vectors.values()))
    for kind, part in zip(recipe.helped, np.split(best[len(names) : -1], len(sums)), strict=True):
        weights.update({f"{kind}:{w}": n for w, n in zip(vectors, basis @ part, strict=True)})
    weights["bias"] = best[-1] + recipe.shift
    return {
        name: round(100 * value)
        for name, value in sorted(weights.items())
        if abs(value) >= (0.15 if not recipe.grows else 0.03) or name == "bias"
    }


def _summed(rows: Sequence[Row], vectors: Vectors, kind: str) -> Array:
    """Return the weighted sum of each row's word vectors."""
    column = {f"{kind}:{word}": n for n, word in enumerate(vectors)}
    return _table(rows, column, np.float32) @ np.array(list(vectors.values()), np.float32)


def _table(rows: Sequence[Row], column: dict[str, int], dtype: type) -> Array:
    """Return the rows' features as a sparse matrix, less those that have no column."""
    cells = [
        (value, r, column[name])
        for r, row in enumerate(rows)
        for name, value in row.features.items()
        if name in column
    ]
    values, *places = zip(*cells, strict=True)
    return sparse.csr_matrix((values, places), (len(rows), len(column)), dtype)

"""What each triage model is taught, and how."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from zeph_tui.triage import complexity, linear, vagueness
from zeph_tui.triage.examples import GAIN_SHIFT
from zeph_tui.triage.reading import read, tokens_of

from .data import Example, Work
from .encoders import ENGLISH, MULTILINGUAL, encoded, tokenizer, unit
from .regression import Recipe, Row, Vectors, fit

PROBLEMS = (
    "riddle",
    "puzzle",
    "exercise",
    "gsm8k",
    "logic-lineage",
    "proxy-maths",
    "knowledge-mmlu",
)


def words_used(prompts: Iterable[str]) -> list[str]:
    """Return each word that the prompts have twice."""
    counts = Counter(word for prompt in prompts for word in set(tokens_of(prompt.lower())))
    return sorted(word for word, count in counts.items() if count > 1 and word.isascii())


def vocabulary_of(prompts: Iterable[str]) -> list[str]:
    """Return the common English words by rank, then the others that the prompts use."""
    numbers = tokenizer(ENGLISH).get_vocab()
    pieces = sorted(numbers, key=numbers.get)[:22_000]
    common = [word for word in pieces if word.isalpha() and word.isascii()]
    return list(dict.fromkeys([*common, *words_used(prompts)]))


@cache
def word_vectors(words: tuple[str, ...]) -> tuple[Vectors, Vectors]:
    """Return vectors for English, and ones that also stay near under a loose translation."""
    english, multilingual = (
        unit((vectors := encoded(encoder, words)) - vectors.mean(axis=0))
        for encoder in (ENGLISH, MULTILINGUAL)
    )
    both = unit(np.hstack([english, multilingual]))
    return dict(zip(words, 2 * english, strict=True)), dict(zip(words, 2 * both, strict=True))


def write_vocabulary(words: Sequence[str]) -> None:
    (linear.WEIGHTS / "vocabulary.txt").write_text("\n".join(words) + "\n", "utf-8")
    linear.vocabulary.cache_clear()


def _write(name: str, rows: Sequence[Row], vectors: Vectors, recipe: Recipe) -> None:
    known = {word: vectors[word] for word in linear.vocabulary()}
    lines = (f"{feature}\t{n}\n".encode() for feature, n in fit(rows, known, recipe).items())
    (linear.WEIGHTS / f"{name}.tsv").write_bytes(b"".join(sorted(lines)))
    linear.model.cache_clear()


def _guess(example: Example) -> tuple[float, float]:
    if example.kind == "followup":
        return 0, 0
    if example.kind == "in3":  # IN3's vague is mostly answerable, and sometimes not.
        return 0, 0.3 if example.vague else 2
    return example.vague, 1


def train_vagueness(examples: Sequence[Example], english: Vectors, both: Vectors) -> None:
    """A needless question costs more than a missed one, so guesses are shifted down."""
    known = linear.vocabulary()
    found = [(e, vagueness.features(read(e.prompt), known)) for e in examples]
    _write("guess", [Row(f, *_guess(e)) for e, f in found], english, Recipe(0.15, 1, shift=-0.4))
    rows = [Row(f, e.vague, e.kind == "in3") for e, f in found]
    _write("open-details", rows, english, Recipe(1, 6))
    rows = [Row(f, e.kind == "chat", 3 if e.kind == "chat" else 1) for e, f in found]
    _write("small-talk", rows, english, Recipe(0.3, 0.3))
    rows = [Row(vagueness.translated_features(read(e.prompt), known), *_guess(e)) for e in examples]
    _write("guess-translated", rows, both, Recipe(0.3, 1, shift=-0.3))


def _hard(example: Example) -> tuple[float, float]:
    # Arena-Hard has its share of routine prompts, and IN3 has no label for this.
    wanted = {"arena": 0.97, "in3": 0.2, "seed": 0.12, "gsm8k": 0.25}.get(example.kind)
    weights = {"arena": 2.5, "in3": 0.4, "gsm8k": 0.5, "long": 2, "seed": 2, "recall": 4}
    by_level = {"easy": 0.04, "medium": 0.33, "hard": 0.97}
    return wanted or by_level[example.level], weights.get(example.kind, 1)


def _labelled_work(examples: Sequence[Example]) -> list[Work]:
    gains: Mapping[tuple[str, str], float] = {
        ("riddle", "medium"): 0.22,
        ("riddle", "hard"): 0.45,
        ("gsm8k", "easy"): 0.03,
    }
    return [
        Work(e.prompt, gains[e.kind, e.level], e.kind)
        for e in examples
        if (e.kind, e.level) in gains
    ]


def train_complexity(examples: Sequence[Example], work: Sequence[Work], vectors: Vectors) -> None:
    known = linear.vocabulary()
    problems = [w for w in (*work, *_labelled_work(examples)) if w.kind in PROBLEMS]
    chats = [w for w in work if w.kind not in PROBLEMS]

    rows = [Row(complexity.wording_features(e.prompt, known), *_hard(e)) for e in examples]
    rows += [Row(complexity.wording_features(w.prompt, known), 0.3, 0.5) for w in chats]
    _write("hard", rows, vectors, Recipe(0.7, 0.7, ("word", "lead"), shift=0.15))

    shapes = [(w, complexity.problem_features(w.prompt, known)) for w in problems]
    rows = [Row(shape, w.gain, _weight(w)) for w, shape in shapes]
    _write("size", rows, vectors, Recipe(15, 1, shift=GAIN_SHIFT, grows=True))

    rows = [Row(shape, 1, 2 * _weight(w)) for w, shape in shapes]
    rows += [
        # Some hard tasks are problems too, and either model rates those high.
        Row(complexity.problem_features(e.prompt, known), 0, 0.3 if e.level == "hard" else 1)
        for e in examples
        if e.kind not in PROBLEMS
    ]
    _write("problem", rows, vectors, Recipe(0.7, 0.7))


def _weight(work: Work) -> float:
    """Riddles are few and all different, and one recorded set must not drown the rest."""
    return {"riddle": 3, "knowledge-mmlu": 0.3, "gsm8k": 0.5, "logic-lineage": 0.5}.get(
        work.kind, 1
    )

"""Train the triage models, measure them, and write their weights into the package.

It needs the extra named train. The two folders hold the public files that README.md here names.
"""

import argparse
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from zeph_tui.triage import glossary
from zeph_tui.triage.reading import read

from .data import OWN, Example, Work, outcomes, own_examples, public_examples
from .glossary import write_glossary
from .models import (
    train_complexity,
    train_vagueness,
    vocabulary_of,
    word_vectors,
    words_used,
    write_vocabulary,
)
from .problems import exercises, puzzles
from .report import Scores, report, report_outcomes, report_translations, scored

FOLDS = 5
NEVER_TRAINED_ON = "proxy-mtbench"


class Trainer:
    def __init__(self, prompts: Path, recorded: Path) -> None:
        self.examples = sorted({*public_examples(prompts), *own_examples()})
        self.recorded = outcomes(recorded)
        labelled = own_examples(OWN / "complexity")
        self.reasoning = [example for example in labelled if example.kind != "exercise"]
        self.made = [*puzzles(), *exercises([e for e in labelled if e.kind == "exercise"])]
        self.extra_prompts = [example.prompt for example in labelled]
        self.words = self._vocabulary(self.examples)
        self.english, self.both = word_vectors(tuple(self.words))

    def _vocabulary(self, examples: Sequence[Example]) -> list[str]:
        return vocabulary_of([*(example.prompt for example in examples), *self.extra_prompts])

    def glossary(self) -> None:
        used = words_used([*(example.prompt for example in self.examples), *self.extra_prompts])
        write_glossary(self.words, used, glossary.FILE)

    def vagueness(self, examples: Sequence[Example]) -> None:
        write_vocabulary(self._vocabulary(examples))
        train_vagueness(examples, self.english, self.both)

    def complexity(self, examples: Sequence[Example], without: str | None = None) -> None:
        sets: Mapping[str, list[Work]] = self.recorded
        work = [w for name in sets if name not in (without, NEVER_TRAINED_ON) for w in sets[name]]
        train_complexity([*examples, *self.reasoning], [*self.made, *work], self.both)


def cross_validate(trainer: Trainer) -> None:
    scores: dict[Example, Scores] = {}
    for fold in range(FOLDS):
        unseen = {e for e in trainer.examples if zlib.crc32(e.prompt.encode()) % FOLDS == fold}
        seen = [example for example in trainer.examples if example not in unseen]
        trainer.vagueness(seen)
        trainer.complexity(seen)
        scores |= scored(sorted(unseen))
    report(f"Each prompt scored by models that never saw it ({FOLDS} folds)", scores)


def leave_each_set_out(trainer: Trainer) -> None:
    print("\nEach set of outcomes, scored by models that saw none of it")
    for name, work in trainer.recorded.items():
        trainer.complexity(trainer.examples, without=name)
        report_outcomes(name, work)


def main(prompts: Path, recorded: Path, *, keep_glossary: bool) -> None:
    trainer = Trainer(prompts, recorded)
    if not keep_glossary:
        trainer.glossary()
    cross_validate(trainer)
    trainer.vagueness(trainer.examples)
    leave_each_set_out(trainer)
    trainer.complexity(trainer.examples)
    trained_on = {read(example.prompt).words for example in trainer.examples}
    held_out = own_examples(held_out=True)
    unseen = {e for e in held_out if read(e.prompt).words not in trained_on or e.before}
    report("The held-out file, less its repeats, with the final weights", scored(sorted(unseen)))
    report_translations()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path)
    parser.add_argument("outcomes", type=Path)
    parser.add_argument("--keep-glossary", action="store_true", help="skip the slowest part")
    given = parser.parse_args()
    main(given.prompts, given.outcomes, keep_glossary=given.keep_glossary)

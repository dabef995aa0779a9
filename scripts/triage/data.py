"""The prompts that triage is trained and measured on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zeph_tui.triage.examples import history_in
from zeph_tui.triage.reading import Said

OWN = Path(__file__).resolve().parents[2] / "data" / "triage"
HELD_OUT = "held-out.txt"
PUBLIC = {
    "in3-train.jsonl": ("in3", "medium"),
    "arena-hard-v0.1.jsonl": ("arena", "hard"),
    "self-instruct-seed.jsonl": ("seed", "easy"),
    "gsm8k-train-sample.jsonl": ("gsm8k", "easy"),
}


class Example(NamedTuple):
    prompt: str
    kind: str
    vague: bool
    level: str
    before: tuple[str, ...] = ()  # An earlier prompt and its answer.


class Work(NamedTuple):
    """A prompt, and the share of its answers that thinking puts right."""

    prompt: str
    gain: float
    kind: str
    history: tuple[Said, ...] = ()
    scores: tuple[float, ...] = ()  # Where recorded: cheap, perhaps middling, and dear.


def outcomes(folder: Path) -> dict[str, list[Work]]:
    return {file.stem: list(_recorded(file)) for file in sorted(folder.glob("*.jsonl"))}


def _recorded(file: Path) -> Iterator[Work]:
    for row in map(json.loads, file.read_bytes().splitlines()):
        scores = tuple(row[level]["score"] for level in ("cheap", "mid", "dear") if level in row)
        yield Work(row["prompt"], scores[-1] - scores[0], file.stem, history_in(row), scores)


def translations() -> Iterator[tuple[str, list[str]]]:
    """Yield a kind of prompt, with one such prompt in English and then in other languages."""
    for block in (OWN / "languages" / "translations.txt").read_text("utf-8").split("## ")[1:]:
        kind, *prompts = block.splitlines()
        yield kind, prompts


def public_examples(folder: Path) -> Iterator[Example]:
    for name, (kind, level) in PUBLIC.items():
        for line in (folder / name).read_bytes().splitlines():
            row = json.loads(line)
            yield Example(row["prompt"], kind, row.get("vague", False), level)


def own_examples(folder: Path = OWN, *, held_out: bool = False) -> list[Example]:
    """Read files in which `## KIND vague|clear LEVEL` heads prompts, one a line."""
    examples = {}
    for file in sorted(folder.glob("*.txt")):
        for line in (
            file.read_text("utf-8").split("\n") if (file.name == HELD_OUT) == held_out else ()
        ):
            if line.startswith("## "):
                kind, vagueness, level = line.split()[1:]
            elif line.strip():
                *before, prompt = line.replace("\\n", "\n").split(" ||| ")
                examples[prompt.lower(), *before] = Example(
                    prompt, kind, vagueness == "vague", level, tuple(before)
                )
    return list(examples.values())

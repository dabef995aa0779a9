"""The prompts that triage is trained and measured on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

OWN = Path(__file__).resolve().parent.parent / "data" / "triage"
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


def public_examples(folder: Path) -> Iterator[Example]:
    for name, (kind, level) in PUBLIC.items():
        for line in (folder / name).read_bytes().splitlines():
            row = json.loads(line)
            yield Example(row["prompt"], kind, row.get("vague", False), level)


def own_examples(*, held_out: bool) -> list[Example]:
    """Read files in which `## KIND vague|clear LEVEL` heads prompts, one a line."""
    examples = {}
    for file in sorted(OWN.glob("*.txt")):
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

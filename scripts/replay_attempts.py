"""Replay `auto`'s ladder over recorded attempts, against one attempt at high.

FOLDER holds a CSV file for each model, with the columns task, level, solved and cost. Each replay
takes the tasks in a new order as the jobs of one project, and uses no recorded attempt twice.
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from zeph_tui.selection.launch import ATTEMPTS
from zeph_tui.triage.ladder import ladder_from, tallies

LEVELS = ("low", "medium", "high")
Task = dict[str, list[tuple[bool, float]]]  # By level: each attempt's success and cost.


def tasks_in(file: Path) -> list[Task]:
    """Leave out a task with too few attempts to replay."""
    tasks: dict[str, Task] = defaultdict(lambda: defaultdict(list))
    with file.open(newline="", encoding="utf-8-sig") as lines:
        for row in csv.DictReader(lines):
            tasks[row["task"]][row["level"]].append((row["solved"] == "1", float(row["cost"] or 0)))
    return [t for t in tasks.values() if all(len(t[level]) >= ATTEMPTS for level in LEVELS)]


def replay(tasks: list[Task], leak: float, rng: random.Random) -> tuple[float, float]:
    """Return the share of tasks that auto solves, and its mean cost."""
    record: list[tuple[str, bool]] = []
    solved = spent = 0.0
    for task in rng.sample(tasks, len(tasks)):
        unused = {level: rng.sample(task[level], ATTEMPTS) for level in LEVELS}
        first, later = ladder_from(tallies(record, LEVELS))
        for attempt in range(ATTEMPTS):
            is_right, cost = unused[later if attempt else first].pop()
            passed, spent = is_right or rng.random() < leak, spent + cost
            if not attempt:
                record.append((first, passed))
            if passed:
                solved += is_right
                break
    return solved / len(tasks), spent / len(tasks)


def figures(tasks: list[Task], leak: float, replays: int) -> list[float]:
    """Return the percentage that high solves, the one that auto does, and auto's relative cost."""
    rng = random.Random(0)
    solved, cost = map(fmean, zip(*(replay(tasks, leak, rng) for _ in range(replays)), strict=True))
    high_solved, high_cost = (
        fmean(fmean(run[n] for run in task["high"]) for task in tasks) for n in (0, 1)
    )
    return [100 * high_solved, 100 * solved, cost / high_cost]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--leak", type=float, default=0, help="the share of wrong work that passes")
    parser.add_argument("--replays", type=int, default=200)
    arguments = parser.parse_args()
    rows = {}
    for file in sorted(arguments.folder.glob("*.csv")):
        try:
            rows[file.stem] = figures(tasks_in(file), arguments.leak, arguments.replays)
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            parser.error(f"{file} needs {ATTEMPTS} priced attempts at a task for each of {LEVELS}")
    if not rows:
        parser.error(f"{arguments.folder} holds no CSV file")
    rows["mean"] = [*map(fmean, zip(*rows.values(), strict=True))]
    print("| Model | One at high | auto | Points | Cost |\n|---|---|---|---|---|")
    for model, (high, auto, cost) in rows.items():
        print(f"| {model} | {high:.1f}% | {auto:.1f}% | {auto - high:+.1f} | {cost:.2f} |")


if __name__ == "__main__":
    main()

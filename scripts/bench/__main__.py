"""Print the figures of docs/performance.md: python -m scripts.bench"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from .rows import ROWS, set_up
from .server import serving

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS)
arguments = parser.parse_args()

print("| | Median | Range |\n|---|---|---|")
with serving() as url:
    for row in arguments.only:
        figures = defaultdict(list)
        for _ in range(arguments.runs):
            with tempfile.TemporaryDirectory() as home:
                set_up(Path(home), url)
                for name, figure in ROWS[row](Path(home)):
                    figures[name].append(figure)
        for name, values in figures.items():
            places = 2 if "(s)" in name else int(max(values) < 20 and "(ms)" in name)
            low, middle, high = (f"{f(values):,.{places}f}" for f in (min, median, max))
            print(f"| {name} | {middle} | {low} to {high} |", flush=True)

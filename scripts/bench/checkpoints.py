"""What a checkpoint costs a command, and what a large project's first one costs the user."""

import asyncio
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path
from statistics import median, quantiles
from unittest.mock import patch

from zeph_tui.project.project import Project

from .building import prose
from .terminal import APP, LETTERS, Terminal, environment

Figures = Iterator[tuple[str, float]]

_FILES_A_FOLDER = 20
_FLAGS = ["--provider", "box", "-m", "gpt-oss-20b", "--tools", "read,shell", "--allow", "shell"]


def checkpoints(home: Path) -> Figures:
    small, large = _project(home / "small", 3000), _project(home / "large", 100_000)
    with patch.dict(os.environ, environment(home)):
        for root, size, runs in ((small, "3,000", 21), (large, "100,000", 3)):
            first, *rest = asyncio.run(_checkpoints(root, runs))
            yield f"The first checkpoint, {size} files (ms)", first
            yield f"A checkpoint, {size} unchanged files (ms)", median(rest)
    for root, size in ((small, "3,000"), (large, "100,000")):
        yield from _in_the_app(root, f"{size} files")


def _project(root: Path, files: int) -> Path:
    text = prose(1000)
    (root / ".git").mkdir(parents=True)
    for n in range(files):
        folder = root / f"part{n // 1000}/folder{n // _FILES_A_FOLDER}"
        if n % _FILES_A_FOLDER == 0:
            folder.mkdir(parents=True)
        (folder / f"{n}.py").write_text(f"{n} {text}")
    (root / "a.txt").write_text(text)
    time.sleep(0.1)  # A file that has only just changed is read again.
    return root


async def _checkpoints(root: Path, runs: int) -> list[float]:
    """Time the one before a command. The one after it is the same scan."""
    own, times = Project(root, chat="bench").checkpoints, []
    for _ in range(runs + 1):
        began = time.perf_counter()
        async with own.watching("turn"):
            times.append((time.perf_counter() - began) * 1000)
    return times


def _in_the_app(root: Path, size: str) -> Figures:
    """The app's data folder is inside the project here, so it starts with no checkpoint."""
    with closing(import_module("tests.support.server").Server()) as server:
        server.will(text="Reading.", calls=[("read_file", {"path": "a.txt"})])
        server.will(text="Seen.")
        server.will(text="Running.", calls=[("run_shell", {"command": "touch ran"})])
        (root / "zeph-tui").mkdir()
        (root / "zeph-tui/config.toml").write_text(f'[providers.box]\nbase_url = "{server.url}"')
        with Terminal([APP, *_FLAGS], root) as terminal:
            terminal.wait_for("anything")
            terminal.rest(2)
            yield f"Enter to the first word, {size} (ms)", terminal.time("Go\r", "Reading") * 1000
            terminal.wait_for("Seen.")
            terminal.rest(0.5)
            if (root / "zeph-tui/checkpoints").exists():
                sys.exit("A read took a checkpoint.")
            terminal.time("On\r", "Running")
            echoes: list[float] = []
            while len(echoes) < 2 or not (root / "ran").exists():
                letter = LETTERS[len(echoes) % len(LETTERS)]
                echoes.append(terminal.time(letter, letter) * 1000)
                terminal.type("\x15")
                terminal.rest(0.05)
            p95 = quantiles(echoes, n=20, method="inclusive")[-1]
            for name, figure in (("median", median(echoes)), ("p95", p95), ("worst", max(echoes))):
                yield f"Key echo during the first checkpoint, {size}, {name} (ms)", figure

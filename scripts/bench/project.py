"""A project of 100,000 files: the launch, the `@` popup, checkpoints and `search_files`."""

import asyncio
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from unittest.mock import patch

from zeph_tui.project.project import Project

from .history import WORDS
from .request import prose
from .server import scripted_server
from .terminal import APP, LETTERS, Figures, Terminal, environment
from .tools import note_arrivals

_FOLDERS, _FILES_A_FOLDER = 5000, 20
_WANTED = "src/deep/er/ledger.py"
# A slip of the pen, the commonest letters, a path, and letters that no name has.
_TYPED = ("ledgr", "eta.py", "src/deep/led", "s/d/e/ledger", "qzxjqzxj")
_FLAGS = ["--provider", "box", "-m", "gpt-oss-20b", "--tools", "read,shell", "--allow", "shell"]


def project(home: Path) -> Figures:
    yield from _launches(home, "an empty folder")
    _fill(home)
    yield from _launches(home, "100,000 files")
    with Terminal([APP, "--provider", "box"], home) as terminal:
        terminal.wait_for("anything")
        terminal.rest(3)
        terminal.type("@")
        yield "Key echo while they are listed, worst (ms)", max(terminal.echoes(20, 0.02)) * 1000
        terminal.time("@ledgr", _WANTED)
        times: list[float] = []
        for typed in _TYPED:
            terminal.drawing_ms("\x15@")
            for n, key in enumerate(typed, 1):
                waited = terminal.drawing_ms(key)
                # A folder's name also starts a count of its tokens, which is drawn later.
                if not (home / typed[:n]).is_dir():
                    times.append(waited)
        yield "The @ popup, a key once they are listed, median (ms)", median(times)
        yield "The same, worst (ms)", max(times)


def _launches(home: Path, where: str) -> Figures:
    for _ in range(5):
        with Terminal([APP], home) as terminal:
            yield f"Launch to the first key, in {where} (ms)", terminal.launch_ms()
        (home / "zeph-tui/chats.db").unlink(missing_ok=True)


def _fill(root: Path) -> None:
    chance, folders = random.Random(1), [root / "src", root / "lib", root / "tests"]
    (root / ".git").mkdir()
    (root / ".gitignore").write_text("*.pyc\nbuild/\n/zeph-tui/\n")
    while len(folders) < _FOLDERS:
        folders.append(chance.choice(folders[:500]) / f"{chance.choice(WORDS)}{len(folders)}")
    for folder in folders:
        folder.mkdir()
        for word in chance.sample(WORDS, _FILES_A_FOLDER):
            (folder / f"{word}_{chance.choice(WORDS)}.py").touch()
    (root / _WANTED).parent.mkdir(parents=True)
    (root / _WANTED).touch()


def checkpoints(home: Path) -> Figures:
    small, large = made_up_project(home / "small", 3000), made_up_project(home / "large", 100_000)
    with patch.dict(os.environ, environment(home)):
        for root, size, runs in ((small, "3,000", 21), (large, "100,000", 3)):
            first, *rest = asyncio.run(_checkpoints(root, runs))
            yield f"The first checkpoint, {size} files (ms)", first
            yield f"A checkpoint, {size} unchanged files (ms)", median(rest)
    for root, size in ((small, "3,000"), (large, "100,000")):
        yield from _in_the_app(root, f"{size} files")


def search(home: Path) -> Figures:
    """Time the gap between two requests, in which the app does one search and little else."""
    root = made_up_project(home / "project", 100_000)
    os.sync()
    patterns = {
        "a rare match": r"File 4\d999\.",
        "a rare match, with a look-ahead": r"File 4\d999(?=\.)",  # ripgrep has none.
        "a match in every file": "File",
    }
    for name, pattern in patterns.items():
        with scripted_server() as server:
            arrivals = note_arrivals(server)
            server.will(calls=[("search_files", {"pattern": pattern})])
            server.will(text="Found.")
            (home / "zeph-tui/config.toml").write_text(
                f'[providers.box]\nbase_url = "{server.url}"'
            )
            _seconds([APP, *_FLAGS, "-p", "Look."], home, root)
            if "40999.py:1:" not in (sent := str(server.body)) and "of 100,000" not in sent:
                sys.exit("The search did not find all that it should.")
        ours = arrivals[-1] - arrivals[-2]
        yield f"`search_files` in 100,000 files, {name} (s)", ours
        if "(?=" not in pattern:
            theirs = _seconds(["rg", "--line-number", pattern, "."], home, root)
            yield f"ripgrep alone, {name} (s)", theirs


def _seconds(command: list[str], home: Path, root: Path) -> float:
    began = time.perf_counter()
    subprocess.run(
        command, input=b"", env=environment(home), cwd=root, capture_output=True, check=True
    )
    return time.perf_counter() - began


def made_up_project(root: Path, files: int) -> Path:
    text = prose(1000)
    (root / ".git").mkdir(parents=True)
    for n in range(files):
        folder = root / f"part{n // 1000}/folder{n // _FILES_A_FOLDER}"
        if n % _FILES_A_FOLDER == 0:
            folder.mkdir(parents=True)
        (folder / f"{n}.py").write_text(f"File {n}. {text}")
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
    with scripted_server() as server:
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

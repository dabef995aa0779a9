"""What the sandbox adds to a command, and how long a copy of the project takes."""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from zeph_tui.project.copy import Copy
from zeph_tui.project.project import Project
from zeph_tui.project.shell import ShellCommand

from .terminal import Figures, environment

_FILES, _PAIRS = 3000, 41
_GUARDED = ".bashrc .profile .bash_history .ssh/config .config/gh/hosts.yml app/.env app/AGENTS.md"


def sandbox(home: Path) -> Figures:
    """Run `true` in and out of the sandbox by turns, in a process that has this home."""
    root = home / "app"
    sources = (f"app/p{n // 100}/m{n // 10}/f{n}.py" for n in range(_FILES))
    for name in (*sources, *_GUARDED.split()):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("# A line.\n")
    subprocess.run("git init -q && git add p*", shell=True, cwd=root, check=True)
    printed = subprocess.check_output(
        [sys.executable, "-m", __name__, root],
        cwd=Path(__file__).parents[2],
        env={**environment(home), "HOME": str(home)},
    )
    plain, confined, copy = map(float, printed.split())
    yield "A command, unconfined (ms)", plain
    yield f"The same in the sandbox, {_FILES:,} files (ms)", confined
    yield "Added by the sandbox (ms)", confined - plain
    yield "A copy of those files, until its first command has run (ms)", copy


async def _measure(root: Path) -> None:
    box = Project(root).sandbox
    if problem := box.problem():
        sys.exit(problem)
    plain, confined = list[float](), list[float]()
    for times in (plain, confined) * _PAIRS:
        command, began = ShellCommand("true"), time.perf_counter()
        if times is plain:
            await command.run(root)
        else:
            await box.run(command, os.environ, is_project_writable=True)
        times.append((time.perf_counter() - began) * 1000)
        if command.status != 0:
            sys.exit(command.output)
        await asyncio.sleep(0.05)  # The kernel takes the namespaces down in the background.
    print(median(plain), median(confined), await _time_a_copy(Project(root)))


async def _time_a_copy(project: Project) -> float:
    began, command = time.perf_counter(), ShellCommand("test -f p0/m0/f0.py")
    async with await Copy.make(project) as copy:
        if problem := copy.sandbox.problem():
            sys.exit(problem)
        await copy.sandbox.run(command, os.environ, is_project_writable=True)
        if command.status != 0:
            sys.exit(command.output)
        return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    asyncio.run(_measure(Path(sys.argv[1])))

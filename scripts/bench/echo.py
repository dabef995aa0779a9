"""Key echo while a job keeps the app busy, beside the echo of the same app at rest."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

from .server import scripted_server
from .terminal import APP, LETTERS, Figures, Terminal

_FLAGS = ["--provider", "box", "-m", "gpt-oss-20b", "--mode", "agent"]
_LINE = "tests/test_ledger.py::test_a_balance_is_carried_over PASSED"
_FLOODS = {
    "at once": f"yes {_LINE} | head -c 9900000",
    "over 3 s": f"for n in $(seq 300); do yes {_LINE} | head -c 33000; sleep 0.01; done",
}
_REPEATS, _FILES, _GAP_SECONDS = 5, 500, 0.02
_PAGE_DOWN = "\x1b[6~"
_letters = cycle(LETTERS)


def flood(home: Path) -> Figures:
    """A command is stopped at 10 MB, so these print just less."""
    for pace, command in _FLOODS.items():
        with _job(home, *[command] * _REPEATS) as terminal:
            yield from _figures(f"at rest, before 10 MB {pace}", _at_rest(terminal))
            echoes = []
            for _ in range(_REPEATS):
                terminal.time("Go\r", "Running.")
                echoes += _echoes_until(terminal, "Finished.")
            yield from _figures(f"while a command prints 10 MB {pace}", echoes)


def diff(home: Path) -> Figures:
    (root := home / "project/src").mkdir(parents=True)
    for n in range(_FILES):
        lines = (f"value_{line} = compute({n}, {line})\n" for line in range(200))
        (root / f"module{n}.py").write_text("".join(lines))
    with _job(home, "sed -i 's/0)$/0, exact=True)/' src/*.py") as terminal:
        terminal.time("Go\r", "which /diff shows")
        yield from _figures("at rest, before `/diff`", _at_rest(terminal))
        echoes, times = [], []
        for _ in range(_REPEATS):
            terminal.drawing_ms(_PAGE_DOWN * 3)  # So that the same lines are drawn anew.
            began = terminal.type("/diff\r")
            echoes += _echoes_until(terminal, "compute(0, 10, exact")
            times.append(time.perf_counter() - began)
        yield f"A `/diff` of {_FILES} files (ms)", median(times) * 1000
        yield from _figures("while that is worked out", echoes)
        echoes = []
        for _ in range(100):
            terminal.type(_PAGE_DOWN)
            terminal.rest(_GAP_SECONDS * len(echoes) / 100)  # At any moment of the page's drawing.
            echoes.append(_echo(terminal))
        yield from _figures("while it is scrolled", echoes)


@contextmanager
def _job(home: Path, *commands: str) -> Iterator[Terminal]:
    """Each prompt runs the next command."""
    (home / "project/.git").mkdir(parents=True, exist_ok=True)
    with scripted_server() as server:
        for command in commands:
            server.will(text="Running.", calls=[("run_shell", {"command": command})])
            server.will(text="Finished.")
        (home / "zeph-tui/config.toml").write_text(f'[providers.box]\nbase_url = "{server.url}"')
        with Terminal([APP, *_FLAGS], home, home / "project") as terminal:
            terminal.wait_for("anything")
            yield terminal


def _at_rest(terminal: Terminal) -> list[float]:
    terminal.rest(2)
    return [_echo(terminal) for _ in range(60)]


def _echoes_until(terminal: Terminal, text: str) -> list[float]:
    terminal.shown.clear()
    echoes = []
    while text.encode() not in terminal.shown:
        echoes.append(_echo(terminal))
    terminal.rest(0.5)
    return echoes


def _echo(terminal: Terminal) -> float:
    letter = next(_letters)
    seconds = terminal.time(letter, letter)
    terminal.type("\x15")
    terminal.rest(_GAP_SECONDS)
    return seconds * 1000


def _figures(when: str, echoes: list[float]) -> Figures:
    yield f"Key echo {when}, median (ms)", median(echoes)
    yield f"Key echo {when}, p95 (ms)", quantiles(echoes, n=20, method="inclusive")[-1]

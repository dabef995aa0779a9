"""Sets up `.venv` in the checkout on first use, with the pinned versions."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "constraints.txt"


def run_in_environment(extras: str, *arguments: str) -> int:
    """Run the environment's Python with these arguments, installing first if need be."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("zeph-tui needs Python 3.11 or newer.")
    recipe = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + f"{ROOT}{extras}".encode()
    stamp = VENV / f"installed-{hashlib.sha256(recipe).hexdigest()[:16]}"
    if not (stamp.exists() and PYTHON.exists()):
        _install(extras)
        stamp.touch()
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # So that signals and the exit status are the program's own.
    return subprocess.call(command)


def _install(extras: str) -> None:
    print(f"Setting up {VENV}. This happens once.", file=sys.stderr, flush=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    steps = {
        "On Debian or Ubuntu, install python3-venv.": [sys.executable, "-m", "venv", str(VENV)],
        "Check the network, then try again.": [*pip, "-c", PINS.name, "-e", f".{extras}"],
    }
    for advice, command in steps.items():
        # Standard input and output may be a prompt and its answer, so keep off both.
        if subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
            sys.exit(f"Set-up failed. {advice}")

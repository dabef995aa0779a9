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


def run_in_environment(extras: list[str], *arguments: str) -> int:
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


def _install(extras: list[str]) -> None:
    print(f"Setting up {VENV}. This happens once.", file=sys.stderr, flush=True)
    if not _succeeds(sys.executable, "-m", "venv", str(VENV)):
        sys.exit("Set-up failed. On Debian or Ubuntu, install python3-venv.")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += ["--constraint", PINS.name, "--only-binary", "xllamacpp", "--editable"]
    if _succeeds(*pip, f".[{','.join([*extras, 'local'])}]"):
        return
    print("Trying without the embedded model, which some systems lack.", file=sys.stderr)
    if not _succeeds(*pip, f".[{','.join(extras)}]" if extras else "."):
        sys.exit("Set-up failed. Check the network, then try again.")


def _succeeds(*command: str) -> bool:
    # Standard input and output may be a prompt and its answer, so keep off both.
    return not subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr)

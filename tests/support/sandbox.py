"""Setting the scene for a confined command."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SECRET = "the-cellar-door"


def put(path, text=SECRET, mode=0o644):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def on_host(line):
    return subprocess.check_output(line, shell=True, text=True)


def python(code):
    return shlex.join([sys.executable, "-c", code])


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")

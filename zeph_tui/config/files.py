"""Writing a file whole or not at all, and the small JSON files that may be lost."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

PRIVATE = 0o600


def write_atomically(file: Path, content: bytes, mode: int = PRIVATE) -> None:
    import tempfile

    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    draft = Path(name)
    try:
        with open(handle, "wb") as stream:  # noqa: PTH123
            stream.write(content)
            stream.flush()
            os.fsync(handle)
        draft.chmod(mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def recall_json(file: Path) -> dict[str, Any]:
    """Return the object in a file, or an empty one if it is missing or damaged."""
    try:
        stored = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return stored if isinstance(stored, dict) else {}


def remember_json(file: Path, value: dict[str, Any]) -> None:
    with suppress(OSError):
        write_atomically(file, json.dumps(value).encode())

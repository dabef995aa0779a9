"""Writing a file whole or not at all, and the small JSON files that may be lost."""

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

PRIVATE = 0o600


def write_atomically(file: Path, content: bytes, mode: int = PRIVATE) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(file, content, mode)


def replace_file(
    path: Path, content: bytes, mode: int | None, old: os.stat_result | None = None
) -> None:
    """Put a new file at the path, with the `old` one's group. Other hard links keep the old one."""
    draft = path.with_name(f".zeph-tui-{os.urandom(6).hex()}")
    opener = partial(os.open, mode=0o666 if mode is None else PRIVATE)
    try:
        with open(draft, "xb", opener=opener) as stream:
            if old:
                import shutil

                with suppress(OSError):  # We may not be in its group.
                    os.fchown(stream.fileno(), -1, old.st_gid)
                with suppress(OSError):  # For its extended attributes.
                    shutil.copystat(path, draft)
                    os.utime(draft)
            if mode is not None:
                os.fchmod(stream.fileno(), mode)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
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

"""Where our files live, and writing one whole or not at all.

The XDG variables are honoured on every system.
"""

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path, user_config_path, user_data_path

from zeph_tui.base import links

APP = "zeph-tui"
PRIVATE = 0o600


def working_folder() -> Path:
    """Return the current folder, or the one that the shell was in when it was deleted."""
    try:
        return Path.cwd()
    except OSError:
        return Path(os.environ.get("PWD") or os.sep)


def config_file() -> Path:
    return (_xdg("XDG_CONFIG_HOME") or user_config_path(APP, appauthor=False)) / "config.toml"


def data_folder() -> Path:
    return _xdg("XDG_DATA_HOME") or user_data_path(APP, appauthor=False)


def chats_file() -> Path:
    return data_folder() / "chats.db"


def checkpoints_folder() -> Path:
    return data_folder() / "checkpoints"


def checkpoints_file(root: Path) -> Path:
    from hashlib import sha256

    return checkpoints_folder() / f"{sha256(os.fsencode(root)).hexdigest()[:24]}.db"


def cache_folder() -> Path:
    return _xdg("XDG_CACHE_HOME") or user_cache_path(APP, appauthor=False)


def tables_folder() -> Path:
    """Return where `models --refresh` keeps its tables."""
    return cache_folder() / "tables"


def _xdg(variable: str) -> Path | None:
    base = os.environ.get(variable, "").strip()
    return Path(base, APP) if base else None


def write_atomically(file: Path, content: bytes, mode: int = PRIVATE) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(file.parent.resolve() / file.name, content, mode)


def replace_file(
    path: Path, content: bytes, mode: int | None, old: os.stat_result | None = None
) -> None:
    """Put a new file at a resolved path, with the `old` one's group. Hard links keep the old."""
    draft = f".zeph-tui-{os.urandom(6).hex()}"
    with links.folder_of(path) as folder:
        opener = partial(os.open, mode=0o666 if mode is None else PRIVATE, dir_fd=folder)
        try:
            with open(draft, "xb", opener=opener) as stream:
                if old:
                    _inherit(path, old, stream.fileno())
                if mode is not None:
                    os.fchmod(stream.fileno(), mode)
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=folder)


def _inherit(path: Path, old: os.stat_result, new: int) -> None:
    import shutil

    with suppress(OSError):  # We may not be in its group.
        os.fchown(new, -1, old.st_gid)
    with suppress(OSError), open(path, "rb", opener=links.opener) as source:
        shutil.copystat(f"/dev/fd/{source.fileno()}", f"/dev/fd/{new}")  # Extended attributes.
        os.utime(new)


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

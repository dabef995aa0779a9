"""Where files live. The XDG variables are honoured on every system."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_config_path, user_data_path

APP = "zeph-tui"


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


def _xdg(variable: str) -> Path | None:
    base = os.environ.get(variable, "").strip()
    return Path(base, APP) if base else None

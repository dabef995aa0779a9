"""The provider and model that answered last. A convenience: losing it costs nothing."""

import json
from contextlib import suppress
from pathlib import Path

from zeph_tui.config.folders import data_folder
from zeph_tui.config.values import read_model_id


def _file() -> Path:
    return data_folder() / "last-model.json"


def recall() -> tuple[str, str]:
    """Return the provider's name and the model, or two empty strings."""
    try:
        stored = json.loads(_file().read_bytes())
        return str(stored["provider"]), read_model_id(stored["model"])
    except (OSError, ValueError, LookupError, TypeError):
        return "", ""


def remember(provider: str, model: str) -> None:
    if recall() != (provider, model):
        with suppress(OSError):
            data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            _file().write_text(json.dumps({"provider": provider, "model": model}), "utf-8")

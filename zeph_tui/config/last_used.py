"""The provider and model that answered last. A convenience: losing it costs nothing."""

from pathlib import Path

from zeph_tui.config.files import recall_json, remember_json
from zeph_tui.config.folders import data_folder
from zeph_tui.config.values import read_model_id


def _file() -> Path:
    return data_folder() / "last-model.json"


def recall() -> tuple[str, str]:
    """Return the provider's name and the model, or two empty strings."""
    stored = recall_json(_file())
    try:
        return str(stored["provider"]), read_model_id(stored["model"])
    except (ValueError, LookupError):
        return "", ""


def remember(provider: str, model: str) -> None:
    if recall() != (provider, model):
        remember_json(_file(), {"provider": provider, "model": model})

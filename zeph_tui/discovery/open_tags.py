"""The models whose chat template opens the think tag itself, by address."""

from pathlib import Path

from zeph_tui.config.files import recall_json, remember_json
from zeph_tui.config.folders import data_folder
from zeph_tui.providers.lenient import size_at

# One reply with no tag proves little. After this many in a row, the server has changed.
_MISSES_ALLOWED = 3


def _file() -> Path:
    return data_folder() / "think-tags.json"


class OpenTag:
    """What is known of one model. With thinking off its template differs, so that counts apart."""

    def __init__(self, server: str, model: str, *, off: bool) -> None:
        self._name = f"{server} {model}{' off' * off}"
        self._credit = size_at(recall_json(_file()), self._name) or 0

    @property
    def is_expected(self) -> bool:
        return self._credit > 0

    def note(self, *, seen: bool) -> None:
        credit = _MISSES_ALLOWED if seen else max(0, self._credit - 1)
        if credit != self._credit:
            self._credit = credit
            known = recall_json(_file()) | {self._name: credit}
            remember_json(_file(), {name: left for name, left in known.items() if left})


def forget_open_tags() -> None:
    if _file().exists():
        remember_json(_file(), {})

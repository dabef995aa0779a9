"""How far this user has moved triage's thresholds. It never leaves the machine."""

from zeph_tui.config.files import data_folder, recall_json, remember_json

# For each threshold: the least and the most that it may be moved by.
_BOUNDS = {"vagueness": (0.0, 0.4), "hard": (-0.25, 0.0)}
_SKIPPED, _ANSWERED, _TOO_LOW, _TOO_HIGH = 0.05, -0.02, -0.03, 0.02


class LearnedThresholds:
    def __init__(self) -> None:
        self._file = data_folder() / "triage.json"
        self._shifts: dict[str, float] | None = None

    def shift(self, name: str) -> float:
        self._shifts = self._read() if self._shifts is None else self._shifts
        return self._shifts[name]

    def note_questions(self, *, skipped: bool) -> None:
        self._move("vagueness", _SKIPPED if skipped else _ANSWERED)

    def note_retry(self, *, higher: bool) -> None:
        self._move("hard", _TOO_LOW if higher else _TOO_HIGH)

    def reset(self) -> None:
        self._shifts = dict.fromkeys(_BOUNDS, 0.0)
        if self._file.exists():
            remember_json(self._file, self._shifts)

    def _move(self, name: str, step: float) -> None:
        shifts = self._shifts = self._read()  # Another window may have moved them.
        if (moved := _within(name, shifts[name] + step)) != shifts[name]:
            shifts[name] = moved
            remember_json(self._file, shifts)

    def _read(self) -> dict[str, float]:
        stored = recall_json(self._file)
        return {name: _within(name, stored.get(name)) for name in _BOUNDS}


def _within(name: str, shift: object) -> float:
    least, most = _BOUNDS[name]
    return round(max(least, min(shift, most)), 2) if isinstance(shift, float) else 0.0

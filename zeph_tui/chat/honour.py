"""Whether a server did as it was told, and remembering where it did not."""

import time

from zeph_tui.chat.receipt import receipt_of
from zeph_tui.chat.selection import Selection
from zeph_tui.chat.turn import Turn
from zeph_tui.config.files import recall_json, remember_json
from zeph_tui.config.folders import data_folder
from zeph_tui.discovery.lessons import KEPT_DAYS
from zeph_tui.reasoning.levels import OFF, TIERS, canonical, spoken

_EMPTY_THINK = 4  # The tokens of two tags with blank lines, which some servers count.
# A budget is a target, and an estimate of its use is rough.
_OVERRUN, _OVERRUN_BY_ESTIMATE, _SLACK = 1.5, 2.0, 32


def breach_in(turn: Turn) -> str:
    """Return a sentence if the reply shows that its effort was not honoured, else ""."""
    level, budget = turn.selection.level, turn.selection.budget
    served = canonical(turn.served_effort)
    if (level == OFF or level in TIERS) and served not in ("", level):
        return f"Not honoured: {spoken(level)} was sent, and the server reports {spoken(served)}."
    if level == OFF and (turn.thinking.strip() or (turn.usage.reasoning or 0) > _EMPTY_THINK):
        return "Not honoured: off was sent, and the model thought anyway."
    if not budget:
        return ""
    receipt = receipt_of(turn)
    is_rough = "reasoning_tokens" in receipt.estimated
    used = receipt.reasoning_tokens or 0
    if used > budget * (_OVERRUN_BY_ESTIMATE if is_rough else _OVERRUN) + _SLACK:
        about = "about " * is_rough
        return (
            f"Not honoured: the budget was {budget:,} tokens, and the model used {about}{used:,}."
        )
    return ""


class Breaches:
    """The choices that servers have not honoured lately, by address and model."""

    def __init__(self) -> None:
        self._file = data_folder() / "breaches.json"
        self._unsaved: dict[str, int] = {}

    def at(self, selection: Selection) -> list[str]:
        """Return the choices that this model has not honoured."""
        start = _place(selection)
        keys = self._recent() | self._unsaved
        return [key.removeprefix(start) for key in keys if key.startswith(start)]

    def note(self, selection: Selection, *, saves: bool) -> None:
        entry = {_place(selection) + selection.level: int(time.time())}
        if saves:
            remember_json(self._file, self._recent() | entry)
        else:
            self._unsaved |= entry

    def forget(self) -> None:
        self._unsaved.clear()
        if self._file.exists():
            remember_json(self._file, {})

    def _recent(self) -> dict[str, int]:
        oldest = time.time() - KEPT_DAYS * 24 * 3600
        stored = recall_json(self._file)
        return {key: at for key, at in stored.items() if isinstance(at, int) and at > oldest}


def _place(selection: Selection) -> str:
    return f"{selection.provider.identity}\n{selection.model}\n"

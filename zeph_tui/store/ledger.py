"""Figures of past turns and of what the day has cost, without any text."""

from datetime import date, datetime, time
from typing import TYPE_CHECKING, NamedTuple

from zeph_tui.reasoning.levels import budget_choice
from zeph_tui.store.records import stamp

if TYPE_CHECKING:
    from sqlite3 import Connection

_RECENT = 1000


class Figures(NamedTuple):
    """What one answer took and cost."""

    picked: str | None
    sent: str | None
    budget: int | None
    stop: str
    wait: float | None
    output: int | None
    usd: float | None
    usd_is_estimate: bool | None

    @property
    def level(self) -> str:
        """What was sent, as the word that picks it, or "" for no thinking field."""
        return self.sent or (budget_choice(self.budget) if self.budget else "")


def latest_answers(database: "Connection", provider: str, model: str) -> list[Figures]:
    """Return the latest prompts that one model answered to the end, or to its limit."""
    rows = database.execute(
        "SELECT effort_picked, effort_sent, effort_budget, stop, seconds_first_word, usage_output,"
        " cost_usd, cost_is_estimate FROM turns CROSS JOIN chats ON chats.n = chat"
        " LEFT JOIN receipts ON receipts.turn = turns.n"
        " WHERE deleted IS NULL AND turns.provider = ? AND turns.model = ?"
        " AND stop IN ('end', 'length') AND kind = 'prompt' ORDER BY turns.n DESC LIMIT ?",
        [provider, model, _RECENT],
    )
    return [Figures(*row) for row in rows]


def spent_today(database: "Connection", besides: str = "") -> float:
    """Return the dollars that were spent or set aside since local midnight, without one id's."""
    midnight = datetime.combine(date.today(), time()).astimezone()
    total = "SELECT total(usd) FROM spending WHERE at >= ? AND id != ?"
    return float(database.execute(total, [stamp(midnight), besides]).fetchone()[0])


def record(database: "Connection", id: str, usd: float) -> None:
    """Replace an id's amount. It is dated now, so a turn that runs past midnight counts today."""
    database.execute("DELETE FROM spending WHERE id = ? OR at < date('now', '-2 days')", [id])
    if usd:
        database.execute("INSERT INTO spending VALUES (?, ?, ?)", [id, stamp(), usd])

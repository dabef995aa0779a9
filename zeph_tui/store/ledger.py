"""Figures of past turns, without their text."""

from datetime import datetime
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


def spent_since(database: "Connection", moment: datetime, besides: str) -> float:
    """Return the dollars since a time of the last two days, without one turn that still runs."""
    row = database.execute(
        "SELECT (SELECT total(cost_usd) FROM receipts WHERE at >= ?1 AND turn NOT IN"
        " (SELECT n FROM turns WHERE stop IS NULL AND id = ?2))"
        " + (SELECT total(cost_usd) FROM deleted_costs WHERE at >= ?1)",
        [stamp(moment), besides],
    ).fetchone()
    return float(row[0])


def add_spent(database: "Connection", usd: float) -> None:
    """Count a request that no chat holds, such as a sweep's, in the day's spending."""
    database.execute("INSERT INTO deleted_costs VALUES (?, ?)", [stamp(), usd])


def disown(database: "Connection", chat: str) -> None:
    """Keep a chat that was paid for elsewhere out of the day's spending."""
    turns = "SELECT turns.n FROM turns JOIN chats ON chats.n = chat WHERE chats.id = ?"
    database.execute(f"UPDATE receipts SET at = '' WHERE turn IN ({turns})", [chat])

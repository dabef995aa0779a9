"""What each level of a model has usually taken and cost this user."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from zeph_tui.chat.selection import Selection
from zeph_tui.errors import UserError
from zeph_tui.reasoning.levels import AUTO, canonical
from zeph_tui.store import Store

ENOUGH_TURNS = 3


class Usual(NamedTuple):
    """Medians. A figure that no turn has is None."""

    turns: int
    wait: float | None
    usd: float | None
    output: float | None


def median_of(values: Iterable[float | None], least: int = 1) -> float | None:
    from statistics import median

    known = [value for value in values if value is not None]
    return median(known) if len(known) >= least else None


def track_record(store: Store, selection: Selection, least: int = ENOUGH_TURNS) -> dict[str, Usual]:
    """Return the medians by choice. It waits for the store, so call it off the event loop."""
    from zeph_tui.store.ledger import Figures, whole_answers

    provider, model = selection.provider.name, selection.model
    try:
        answers = store.ask(lambda database: whole_answers(database, provider, model))
    except UserError:
        return {}  # Saving reports a history that cannot be used.
    by_choice: dict[str, list[Figures]] = defaultdict(list)
    for answer in answers:
        by_choice[canonical(answer.level)].append(answer)
        if answer.picked == AUTO:
            by_choice[AUTO].append(answer)
    return {
        choice: Usual(
            len(turns),
            median_of((turn.wait for turn in turns), least),
            median_of((turn.usd for turn in turns), least),
            median_of((turn.output for turn in turns), least),
        )
        for choice, turns in by_choice.items()
        if len(turns) >= least
    }

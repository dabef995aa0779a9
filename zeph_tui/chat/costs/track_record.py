"""What each level of a model has usually taken and cost this user."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.reasoning.levels import AUTO, canonical
from zeph_tui.selection.selection import Selection
from zeph_tui.store.ledger import Figures, latest_answers
from zeph_tui.store.records import UNPRICED, Cost
from zeph_tui.store.store import Store

ENOUGH_TURNS = 3


class Usual(NamedTuple):
    """Medians. One that too few turns have is None."""

    wait: float | None = None
    cost: Cost = UNPRICED


def median_of(values: Iterable[float | None], least: int = 1) -> float | None:
    from statistics import median

    known = [value for value in values if value is not None]
    return median(known) if len(known) >= least else None


def track_record(store: Store, selection: Selection) -> dict[str, Usual]:
    """Return the medians of whole answers, by choice. Call it off the event loop."""
    by_choice: dict[str, list[Figures]] = defaultdict(list)
    for answer in (answer for answer in _answers(store, selection) if answer.stop == "end"):
        by_choice[canonical(answer.level)].append(answer)
        if answer.picked == AUTO:
            by_choice[AUTO].append(answer)
    return {
        choice: Usual(
            median_of((turn.wait for turn in turns), ENOUGH_TURNS),
            Cost(
                median_of((turn.usd for turn in turns), ENOUGH_TURNS),
                any(turn.usd_is_estimate for turn in turns),
            ),
        )
        for choice, turns in by_choice.items()
    }


def usual_output(store: Store, selection: Selection) -> float | None:
    """Return the median at the level in force, counting replies that ran into the output limit."""
    answers = _answers(store, selection)
    return median_of(a.output for a in answers if canonical(a.level) == selection.sent)


def _answers(store: Store, selection: Selection) -> list[Figures]:
    provider, model = selection.provider.name, selection.model
    try:
        return store.ask(lambda database: latest_answers(database, provider, model))
    except UserError:
        return []  # Saving reports a history that cannot be used.

"""The levels of `auto`'s attempts at a job: a cheap one while that mostly passes, then high."""

from collections.abc import Sequence
from typing import NamedTuple

from zeph_tui.reasoning.levels import MEDIUM
from zeph_tui.triage.levels import HIGH, LOW, nearest_offered

RECENT = 30  # Older first tries are forgotten, so a level that was dropped gets another chance.
_PRIOR_PASSES, _PRIOR_TRIES = 3, 4
_ENOUGH = 0.6


class Tally(NamedTuple):
    level: str
    passes: int
    tries: int

    @property
    def is_promising(self) -> bool:
        return (self.passes + _PRIOR_PASSES) / (self.tries + _PRIOR_TRIES) >= _ENOUGH


def tallies(first_tries: Sequence[tuple[str, bool]], choices: Sequence[str]) -> list[Tally]:
    """Count the recent first tries at each level that a ladder may start at, weakest first."""
    levels = dict.fromkeys(nearest_offered(tier, choices) for tier in (LOW, MEDIUM, HIGH))
    recent = first_tries[-RECENT:]
    outcomes = {level: [passed for at, passed in recent if at == level] for level in levels}
    return [Tally(level, sum(each), len(each)) for level, each in outcomes.items()]


def ladder_from(counts: Sequence[Tally]) -> tuple[str, str]:
    """Return the level of the first attempt, and that of every later one."""
    first = next((tally for tally in counts if tally.is_promising), counts[-1])
    return first.level, counts[-1].level

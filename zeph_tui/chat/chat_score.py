"""A chat's score (Sun et al., 2025, arXiv:2511.02208). With no signal, a part is unknown."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from zeph_tui.store import TurnRecord

_WELL_DONE, _BLOCKED, _WRONG_EFFORT = 0.05, -0.5, -0.1


class ChatScore(NamedTuple):
    productivity: float | None
    proactivity: float
    personalization: float | None

    @property
    def total(self) -> float | None:
        if self.productivity is None or self.personalization is None:
            return None
        return 0.7 * self.productivity + 0.3 * (self.proactivity + self.personalization)


def chat_score(turns: Sequence[TurnRecord]) -> ChatScore:
    """Score every branch. A whole answer that was asked for again counts as bad, unless marked."""

    def prompt_of(turn: TurnRecord) -> tuple[str, str]:
        return turn.parent or "", turn.prompt

    retries = [
        (first, second)
        for _, tries in groupby(sorted(turns, key=prompt_of), prompt_of)
        for first, second in pairwise(tries)
        if first.stop == "end"
    ]
    verdicts = {first.id: False for first, _ in retries}
    verdicts |= {turn.id: turn.triage.mark == "good" for turn in turns if turn.triage.mark}
    outcomes = {turn.triage.outcome for turn in turns if turn.triage.questions}
    proactivity = _BLOCKED if "left" in outcomes else _WELL_DONE if outcomes == {"picked"} else 0
    if not verdicts:
        return ChatScore(None, proactivity, None)
    misjudged = any(
        (a.effort.sent, a.effort.budget) != (b.effort.sent, b.effort.budget) for a, b in retries
    )
    liked = _WELL_DONE if any(verdicts.values()) else 0
    return ChatScore(
        sum(verdicts.values()) / len(verdicts), proactivity, _WRONG_EFFORT if misjudged else liked
    )

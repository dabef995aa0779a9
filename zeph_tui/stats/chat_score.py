"""A chat's score (Sun et al., 2025, arXiv:2511.02208). With no signal, a part is unknown."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from zeph_tui.store.records import TurnRecord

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


class Attempt(NamedTuple):
    """What the score needs of a turn."""

    id: str
    prompt: tuple[str, str]  # With the id of the turn before.
    stop: str | None
    effort: object
    is_lane: bool
    outcome: str
    mark: str

    @classmethod
    def of(cls, turn: TurnRecord) -> "Attempt":
        prompt, effort = (turn.parent or "", turn.prompt), (turn.effort.sent, turn.effort.budget)
        log = turn.triage
        return cls(turn.id, prompt, turn.stop, effort, bool(turn.comparison), log.outcome, log.mark)


def chat_score(turns: Sequence[Attempt]) -> ChatScore:
    """Score every branch. A whole answer that was asked for again counts as bad, unless marked."""
    prompt_of = attrgetter("prompt")
    asked = sorted((turn for turn in turns if not turn.is_lane), key=prompt_of)
    retries = [
        (first, second)
        for _, attempts in groupby(asked, prompt_of)
        for first, second in pairwise(attempts)
        if first.stop == "end"
    ]
    verdicts = {first.id: False for first, _ in retries}
    verdicts |= {turn.id: turn.mark == "good" for turn in turns if turn.mark}
    outcomes = {turn.outcome for turn in turns if turn.outcome}
    proactivity = _BLOCKED if "left" in outcomes else _WELL_DONE if outcomes == {"picked"} else 0
    if not verdicts:
        return ChatScore(None, proactivity, None)
    misjudged = any(first.effort != second.effort for first, second in retries)
    liked = _WELL_DONE if any(verdicts.values()) else 0
    return ChatScore(
        sum(verdicts.values()) / len(verdicts), proactivity, _WRONG_EFFORT if misjudged else liked
    )

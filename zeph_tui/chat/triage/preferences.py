"""What a retry, a comparison or a mark says of how much thinking a prompt needs."""

from collections.abc import Sequence
from typing import NamedTuple

from zeph_tui.chat.turn import Turn
from zeph_tui.reasoning.levels import AUTO, MEDIUM, OFF, ON, TIERS, budget_of
from zeph_tui.selection.selection import Selection
from zeph_tui.triage.levels import HIGH, LOW

# The gain from thinking that would send a prompt to each level, coming from below and from above.
_UP = {LOW: 0.02, MEDIUM: 0.17, HIGH: 1.0}
_DOWN = {LOW: -0.25, MEDIUM: 0.04, HIGH: 0.5}
_GOOD, _BAD = {LOW: -0.1, MEDIUM: 0.06}, {LOW: 0.3, MEDIUM: 0.5}


class Preference(NamedTuple):
    gain: float
    wants_more: bool


def strength(selection: Selection, level: str) -> float:
    """Place one model's levels in order, from 0 for off to 1 for the most that it can think."""
    if level in (OFF, ON, AUTO):
        return {OFF: 0, AUTO: TIERS[MEDIUM].ratio + 0.001, ON: 1}[level]
    tokens, budget = budget_of(level), selection.spec.options.budget
    if tokens is None or budget is None:
        return TIERS.get(level, TIERS[MEDIUM]).ratio
    passed = (tier.ratio for name, tier in TIERS.items() if budget.tokens_for(name) <= tokens)
    return max(passed, default=0) + tokens / budget.maximum / 100


def shown_by_retry(old: Turn, new: Selection) -> Preference | None:
    """A whole answer that is asked for again at another level was given too little or too much."""
    is_judged = old.stop == "end" and old.kind == "prompt" and old.selection.is_on(new)
    if not (is_judged and old.sent_effort and new.sent) or new.effective == AUTO:
        return None
    return _preferred(new, new.sent, [old.sent_effort])


def shown_by_comparison(kept: Turn, lanes: Sequence[Turn]) -> Preference | None:
    """Only levels of one model say anything, and a lane that failed was never in the running."""
    rivals = [
        lane.sent_effort
        for lane in lanes
        if lane.selection.is_on(kept.selection) and lane.sent_effort and lane.stop != "error"
    ]
    is_judged = kept.kind == "prompt" and kept.sent_effort
    return _preferred(kept.selection, kept.sent_effort, rivals) if is_judged else None


def shown_by_mark(turn: Turn) -> Preference | None:
    """A reply at high, good or bad, does not tell what less thinking would have done."""
    if turn.stop != "end" or turn.kind != "prompt" or not (turn.sent_effort and turn.triage.mark):
        return None
    is_bad = turn.triage.mark == "bad"
    gain = (_BAD if is_bad else _GOOD).get(_band(turn.selection, turn.sent_effort))
    return None if gain is None else Preference(gain, is_bad)


def _preferred(model: Selection, level: str, over: Sequence[str]) -> Preference | None:
    gaps = [strength(model, level) - strength(model, other) for other in over]
    if not any(gaps):
        return None
    wants_more = max(gaps) > 0
    return Preference((_UP if wants_more else _DOWN)[_band(model, level)], wants_more)


def _band(model: Selection, level: str) -> str:
    place = strength(model, level)
    return LOW if place < TIERS[MEDIUM].ratio else MEDIUM if place < TIERS[HIGH].ratio else HIGH

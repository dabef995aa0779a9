"""What a sweep found: each level's tally, and the weakest level that is as good as the best."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from zeph_tui.base.frozen import frozen
from zeph_tui.reasoning.levels import AUTO

MARGIN = 0.05  # A level this near to the best is as good.
ENOUGH_CASES = 20  # With fewer, one case is more than the margin.
_Z = 1.96  # For a 95% interval.
_SIGNIFICANCE = 0.05


class Reply(NamedTuple):
    text: str
    seconds: float
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost_usd: float | None = None
    is_cut_off: bool = False
    has_passed: bool = False  # A job's check.
    changed_tests: tuple[str, ...] = ()  # By a job that passed.


class Run(NamedTuple):
    case: int
    effort: str
    reply: Reply
    is_right: bool


class Failure(NamedTuple):
    case: int
    effort: str
    cause: str
    cost_usd: float | None = None


@frozen
class Tally:
    effort: str
    runs: Sequence[Run]
    failures: Sequence[Failure] = ()
    left_out: frozenset[int] = frozenset()  # The cases that it is not compared on.

    @cached_property
    def verdicts(self) -> list[tuple[int, bool]]:
        """Return each trial that is compared: its case, and whether it gave a right answer."""
        verdicts = [(run.case, run.is_right) for run in self.runs]
        verdicts += [(failure.case, False) for failure in self.failures]
        return [(case, is_right) for case, is_right in verdicts if case not in self.left_out]

    @property
    def right(self) -> int:
        return sum(is_right for _, is_right in self.verdicts)

    @cached_property
    def by_case(self) -> dict[int, float]:
        return _shares(self.verdicts)

    @property
    def share(self) -> float:
        return self.right / len(self.verdicts) if self.verdicts else 0

    @property
    def share_unanswered(self) -> float:
        failed = sum(failure.case not in self.left_out for failure in self.failures)
        return failed / len(self.verdicts) if self.verdicts else 1

    @property
    def interval(self) -> tuple[float, float]:
        """Return Wilson's 95% interval. Repeats of a case are alike, so cases are counted."""
        if not (cases := len(self.by_case)):
            return 0, 1
        middle = self.share + _Z**2 / (2 * cases)
        reach = _Z * math.sqrt(self.share * (1 - self.share) / cases + _Z**2 / (4 * cases**2))
        scale = 1 + _Z**2 / cases
        return max((middle - reach) / scale, 0), min((middle + reach) / scale, 1)

    @property
    def median_seconds(self) -> float | None:
        return median(run.reply.seconds for run in self.runs) if self.runs else None

    @property
    def output_tokens(self) -> int | None:
        return _total([run.reply.output_tokens for run in self.runs])

    @property
    def reasoning_tokens(self) -> int | None:
        return _total([run.reply.reasoning_tokens for run in self.runs])

    @property
    def cost_usd(self) -> float | None:
        costs = [run.reply.cost_usd for run in self.runs] + [f.cost_usd for f in self.failures]
        known = [cost for cost in costs if cost is not None]
        return math.fsum(known) if known else None

    @property
    def cost_per_solved_usd(self) -> float | None:
        """What the misses cost is shared among the cases that were solved."""
        solved = sum(run.is_right for run in self.runs)
        return self.cost_usd / solved if solved and self.cost_usd is not None else None


def on_same_cases(tallies: Sequence[Tally]) -> list[Tally]:
    """Leave out the cases that no level answered, and those that a level has yet to try."""
    tried = [{r.case for r in t.runs} | {f.case for f in t.failures} for t in tallies]
    answered = {run.case for tally in tallies for run in tally.runs}
    same = answered.intersection(*filter(None, tried))
    return [
        replace(tally, left_out=frozenset(own - same))
        for tally, own in zip(tallies, tried, strict=True)
    ]


def _shares(verdicts: Iterable[tuple[int, bool]]) -> dict[int, float]:
    by_case = defaultdict(list)
    for case, is_right in verdicts:
        by_case[case].append(is_right)
    return {case: fmean(rights) for case, rights in by_case.items()}


def _total(counts: Sequence[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def gains(weakest_first: Sequence[Tally]) -> Iterator[tuple[int, float]]:
    """Yield each case, with how much better the strongest level did on it than the weakest."""
    levels = [  # A failed request says nothing of how hard its prompt is.
        _shares((run.case, run.is_right) for run in tally.runs)
        for tally in weakest_first
        if tally.runs and tally.effort != AUTO
    ]
    if len(levels) > 1:
        for case in sorted(levels[0].keys() & levels[-1].keys()):
            yield case, levels[-1][case] - levels[0][case]


class Recommendation(NamedTuple):
    effort: str
    best: str
    cases: int
    doubtful: str | None  # A weaker level that may have done worse by chance alone.

    @property
    def has_enough_cases(self) -> bool:
        return self.cases >= ENOUGH_CASES and not self.doubtful


def recommend(weakest_first: Sequence[Tally]) -> Recommendation | None:
    """Compare levels case by case. One that left more than a few unanswered is not chosen."""
    judged = [tally for tally in on_same_cases(weakest_first) if tally.verdicts]
    if not any(tally.right for tally in judged):
        return None
    best = max(judged, key=lambda tally: tally.share)
    as_good = [tally for tally in judged if fmean(_gaps(best, tally)) <= MARGIN + 1e-9]
    if not (chosen := next((t for t in as_good if t.share_unanswered <= MARGIN), None)):
        return None
    if chosen.share == best.share:
        best = chosen
    weaker = [tally for tally in judged[: judged.index(chosen)] if tally not in as_good]
    doubtful = next((t.effort for t in weaker if not _is_beyond_chance(_gaps(best, t))), None)
    return Recommendation(chosen.effort, best.effort, len(_gaps(best, chosen)), doubtful)


def _gaps(best: Tally, other: Tally) -> list[float]:
    return [share - other.by_case[case] for case, share in best.by_case.items()]


def _is_beyond_chance(gaps: Sequence[float]) -> bool:
    """Make a one-sided sign test on the cases where two levels differ."""
    wins, losses = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    ways = sum(math.comb(wins + losses, fewer) for fewer in range(losses + 1))
    return ways / (1 << (wins + losses)) < _SIGNIFICANCE

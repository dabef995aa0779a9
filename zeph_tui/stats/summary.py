"""The history in figures: by model and effort, and by day. None means unknown."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter
from statistics import fmean, median

from zeph_tui.base.frozen import frozen
from zeph_tui.reasoning.levels import ON, TIERS, budget_choice, budget_of
from zeph_tui.stats.chat_score import Attempt, chat_score
from zeph_tui.store.store import Store
from zeph_tui.store.totals import Judged, Place, Sums, Totals, Verdict, totals

_LADDER = ("", "off", *TIERS, ON)


@frozen
class Tally:
    turns: int
    median_first_word_seconds: float | None
    median_reasoning_tokens: float | None
    reasoning_tokens: int | None
    median_cost_usd: float | None
    cost_usd: float | None
    unpriced_turns: int
    estimated: tuple[str, ...]  # The names of the figures that hold an estimate.
    good: int
    bad: int
    comparisons: int  # Those in which a lane was kept.
    comparisons_won: int


@frozen
class Stats:
    total: Tally
    by_effort: dict[Place, Tally]
    by_day: dict[str, Tally]
    auto: dict[str, int]
    questions: dict[str, int]  # By outcome.
    chat_score: float | None  # The mean of the chats that have one.
    scored_chats: int


@dataclass
class _Group:
    """The answers of one level, of one day, or of the whole history."""

    sums: Sums
    # The waits, reasoning tokens and costs of the whole replies, for their medians.
    whole: tuple[list[float], ...] = field(default_factory=lambda: ([], [], []))
    verdicts: list[Verdict] = field(default_factory=list)


def stats_of(store: Store) -> Stats:
    """Only the reading holds the store up, so a prompt can be saved while this adds up."""
    found = store.ask(totals)
    total, by_effort, by_day = _groups(found)
    decided = {verdict.comparison for verdict in found.verdicts if verdict.won}
    use: Counter[tuple[str, str]] = Counter()
    auto: Counter[str] = Counter()
    for (provider, model, level), sums, on_auto, _ in found.levels:
        use[provider, model] += sums.turns
        auto[level] += on_auto
    places = sorted(by_effort, key=lambda key: (-use[key[:2]], key[:2], _rank(key[2])))
    outcomes = Counter(turn.outcome for turn in found.judged)
    scores = _scores(found.judged)
    return Stats(
        total=_tally(total, decided),
        by_effort={place: _tally(by_effort[place], decided) for place in places},
        by_day={day: _tally(by_day[day], decided) for day in sorted(by_day)},
        auto={level: auto[level] for level in sorted(auto, key=_rank) if level and auto[level]},
        questions={name: outcomes[name] for name in ("picked", "typed", "skipped", "left")},
        chat_score=fmean(scores) if scores else None,
        scored_chats=len(scores),
    )


def _groups(found: Totals) -> tuple[_Group, dict[Place, _Group], dict[str, _Group]]:
    total = _Group(Sums(*map(sum, zip(*(level.sums for level in found.levels), strict=True))))
    levels = {level.place: _Group(level.sums) for level in found.levels}
    days = [_Group(day.sums) for day in found.days]
    starts = [day.start for day in found.days]
    for level in found.levels:
        cuts = [bisect_left(level.whole, start, key=itemgetter(0)) for start in starts]
        shares = [*zip(days, pairwise([*cuts, len(level.whole)]), strict=True)]
        for figure, own in enumerate(levels[level.place].whole):
            values = list(map(itemgetter(figure + 1), level.whole))
            for day, (start, end) in shares:
                day.whole[figure].extend(_known(values[start:end]))
            own += sorted(_known(values))
            total.whole[figure].extend(own)  # Sorted runs are quick to sort again.
    for verdict in found.verdicts:
        day = days[bisect_right(starts, verdict.created) - 1]
        for group in (total, levels[verdict.place], day):
            group.verdicts.append(verdict)
    return total, levels, {day.name: group for day, group in zip(found.days, days, strict=True)}


def _tally(group: _Group, decided: set[tuple[int, str] | None]) -> Tally:
    sums = group.sums
    wait, reasoning, usd = (median(values) if values else None for values in group.whole)
    lanes = [v for v in group.verdicts if v.comparison and v.comparison in decided]
    marks = [verdict.mark for verdict in group.verdicts]
    rough = {
        "reasoning_tokens": sums.rough_reasoning,
        "median_reasoning_tokens": sums.rough_whole_reasoning,
        "cost_usd": sums.rough_usd,
        "median_cost_usd": sums.rough_whole_usd,
    }
    return Tally(
        turns=sums.turns,
        median_first_word_seconds=wait,
        median_reasoning_tokens=reasoning,
        reasoning_tokens=round(sums.reasoning) if sums.counted else None,
        median_cost_usd=usd,
        cost_usd=sums.usd if sums.priced else None,
        unpriced_turns=sums.turns - sums.priced,
        estimated=tuple(name for name, count in rough.items() if count),
        good=marks.count("good"),
        bad=marks.count("bad"),
        comparisons=len({lane.comparison for lane in lanes}),
        comparisons_won=sum(lane.won for lane in lanes),
    )


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _scores(turns: Sequence[Judged]) -> list[float]:
    chats = defaultdict(list)
    for chat, id, parent, prompt, stop, sent, budget, comparison, outcome, mark in turns:
        level = sent or (budget_choice(budget) if budget else "")
        asked = (parent or "", prompt or "")
        chats[chat].append(
            Attempt(id, asked, stop, level, bool(comparison), outcome or "", mark or "")
        )
    scores = (chat_score(attempts).total for attempts in chats.values())
    return [score for score in scores if score is not None]


def _rank(level: str) -> tuple[int, int]:
    return _LADDER.index(level) if level in _LADDER else len(_LADDER), budget_of(level) or 0

"""A sweep's results as a table, a chart and a recommendation, or as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from zeph_tui.base.messages import Json
from zeph_tui.base.text import counted, one_line, some_of
from zeph_tui.chat.costs.pricing import dollars
from zeph_tui.reasoning.levels import spoken
from zeph_tui.sweep.results import ENOUGH_CASES, MARGIN, Recommendation, Tally

_HEADINGS = ("Effort", "Right", "Share", "95% range", "Wait", "Thinking", "Output", "Cost")
_JOB_HEADINGS = ("Effort", "Passed", *_HEADINGS[2:], "Per solved")
_CHART_WIDTH, _CAUSES_SHOWN = 51, 3
_UNKNOWN = "-"


def as_json(tallies: Sequence[Tally], advice: Recommendation | None) -> Json:
    return {
        "recommended": spoken(advice.effort) if advice else None,
        "enough_cases": bool(advice and advice.has_enough_cases),
        "efforts": [
            {
                "effort": spoken(tally.effort),
                "runs": len(tally.runs),
                "right": sum(run.is_right for run in tally.runs),
                "changed_tests": sum(bool(run.reply.changed_tests) for run in tally.runs),
                "failed": len(tally.failures),
                "interval": [round(end, 4) for end in tally.interval],
                "reasoning_tokens": tally.reasoning_tokens,
                "cost_usd": tally.cost_usd,
                "cost_per_solved_usd": tally.cost_per_solved_usd,
                "median_seconds": tally.median_seconds,
            }
            for tally in tallies
        ],
    }


def as_text(
    tallies: Sequence[Tally], advice: Recommendation | None, *, of_jobs: bool = False
) -> str:
    table = [*_table(tallies, of_jobs=of_jobs), *(f"* {line}" for line in changed_tests(tallies))]
    parts = (table, _chart(tallies), _recommendation(tallies, advice, of_jobs=of_jobs))
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def changed_tests(tallies: Sequence[Tally]) -> Iterator[str]:
    for tally in tallies:
        for case, names in sorted({(run.case, run.reply.changed_tests) for run in tally.runs}):
            if names:
                at, changed = spoken(tally.effort), one_line(some_of(names), 300)
                yield f"At {at}, case {case + 1} passed, but the model changed {changed}."


def problems(tallies: Sequence[Tally], *, of_jobs: bool = False) -> Iterator[str]:
    """Yield a sentence for each kind of failed request, and for replies that were cut off."""
    causes = Counter(failure.cause for tally in tallies for failure in tally.failures)
    if causes:
        yield (
            f"{counted(causes.total(), 'job' if of_jobs else 'request')} failed. That counts "
            "against a level where another answered. Run the sweep again to retry."
        )
    for cause, count in causes.most_common(_CAUSES_SHOWN):
        yield f"{count} × {one_line(cause, 300)}"
    for tally in tallies:
        if cut := sum(run.reply.is_cut_off for run in tally.runs):
            noun, limit = ("job", "a limit") if of_jobs else ("answer", "the output limit")
            yield (
                f"At {spoken(tally.effort)}, {counted(cut, noun)} reached {limit}, "
                f"and counted as far as {'it' if cut == 1 else 'they'} went."
            )


def _table(tallies: Sequence[Tally], *, of_jobs: bool) -> Iterator[str]:
    headings = _JOB_HEADINGS if of_jobs else _HEADINGS
    rows = [headings, *(_cells(tally)[: len(headings)] for tally in tallies)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for effort, *figures in rows:
        yield "  ".join([effort.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
    one = "job" if of_jobs else "answer"
    yield f"Wait is the median for one {one}. Tokens and cost are totals."


def _cells(tally: Tally) -> tuple[str, ...]:
    low, high = tally.interval
    tokens = (tally.reasoning_tokens, tally.output_tokens)
    costs = (tally.cost_usd, tally.cost_per_solved_usd)
    star = "*" if any(run.reply.changed_tests for run in tally.runs) else ""
    return (
        spoken(tally.effort),
        f"{tally.right}/{len(tally.verdicts)}{star}",
        f"{tally.share:.0%}" if tally.verdicts else _UNKNOWN,
        f"{100 * low:.0f}–{high:.0%}" if tally.verdicts else _UNKNOWN,
        _UNKNOWN if tally.median_seconds is None else f"{tally.median_seconds:.1f} s",
        *(_UNKNOWN if count is None else f"{count:,}" for count in tokens),
        *(_UNKNOWN if usd is None else dollars(usd) for usd in costs),
    )


def _chart(tallies: Sequence[Tally]) -> Iterator[str]:
    """Draw each level's share right as a dot within its interval."""
    indent = max(len(spoken(tally.effort)) for tally in tallies) + 2
    for tally in tallies:
        cells = ["·"] * _CHART_WIDTH
        if tally.verdicts:
            low, high, share = (
                round(n * (_CHART_WIDTH - 1)) for n in (*tally.interval, tally.share)
            )
            cells[low : high + 1] = "━" * (high + 1 - low)
            cells[share] = "●"
        yield spoken(tally.effort).ljust(indent) + "".join(cells)
    yield " " * indent + "0%" + "50% right".center(_CHART_WIDTH - 6) + "100%"


def _recommendation(
    tallies: Sequence[Tally], advice: Recommendation | None, *, of_jobs: bool
) -> Iterator[str]:
    if not advice:
        if not any(tally.runs for tally in tallies):
            yield "No request was answered, so no level is recommended."
        elif any(tally.right for tally in tallies):
            yield "The best levels left too many cases unanswered, so none is recommended."
        elif of_jobs:
            yield "No job passed its check, so no level is recommended."
        else:
            yield "No answer was right, so no level is recommended. Check what the cases expect."
        return
    effort, best = spoken(advice.effort), spoken(advice.best)
    if effort == best:
        yield f"Recommended: {effort}. It is the weakest level that did best."
    else:
        yield f"Recommended: {effort}. It is within {100 * MARGIN:.0f} points of the best, {best}."
    for tally in tallies:
        if tally.effort == advice.effort and any(run.reply.changed_tests for run in tally.runs):
            yield "That counts passes with changed tests, so they may not be real fixes."
        if tally.verdicts and tally.share_unanswered > MARGIN:
            level, share = spoken(tally.effort), tally.share_unanswered
            yield f"At {level}, {share:.0%} of the cases got no answer, which rules it out."
    yield from doubts(advice)


def doubts(advice: Recommendation) -> Iterator[str]:
    if advice.cases < ENOUGH_CASES:
        yield f"There are too few cases to tell: {advice.cases}. Use {ENOUGH_CASES} or more."
    elif advice.doubtful:
        yield f"There are too few cases to tell whether {spoken(advice.doubtful)} is really worse."

"""A sweep's results as a table, a chart and a recommendation, or as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from zeph_tui.base.messages import Json
from zeph_tui.base.text import counted, one_line
from zeph_tui.chat.costs.pricing import dollars
from zeph_tui.reasoning.levels import spoken
from zeph_tui.sweep.results import ENOUGH_CASES, MARGIN, Recommendation, Tally

_HEADINGS = ("Effort", "Right", "Share", "95% range", "Wait", "Thinking", "Output", "Cost")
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
                "right": tally.right,
                "failed": len(tally.failures),
                "interval": [round(end, 4) for end in tally.interval],
                "reasoning_tokens": tally.reasoning_tokens,
                "cost_usd": tally.cost_usd,
                "median_seconds": tally.median_seconds,
            }
            for tally in tallies
        ],
    }


def as_text(tallies: Sequence[Tally], advice: Recommendation | None) -> str:
    parts = (_table(tallies), _chart(tallies), _recommendation(tallies, advice))
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def problems(tallies: Sequence[Tally]) -> Iterator[str]:
    """Yield a sentence for each kind of failed request, and for replies that were cut off."""
    causes = Counter(failure.cause for tally in tallies for failure in tally.failures)
    if causes:
        yield (
            f"{counted(causes.total(), 'request')} failed, and counted as neither right nor wrong. "
            "Run the sweep again to retry."
        )
    for cause, count in causes.most_common(_CAUSES_SHOWN):
        yield f"{count} × {one_line(cause, 300)}"
    for tally in tallies:
        if cut := sum(run.reply.is_cut_off for run in tally.runs):
            yield (
                f"At {spoken(tally.effort)}, {counted(cut, 'answer')} reached the output limit, "
                f"and counted as far as {'it' if cut == 1 else 'they'} went."
            )


def _table(tallies: Sequence[Tally]) -> Iterator[str]:
    rows = [_HEADINGS, *map(_cells, tallies)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for effort, *figures in rows:
        yield "  ".join([effort.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
    yield "Wait is the median for one answer. Tokens and cost are totals."


def _cells(tally: Tally) -> tuple[str, ...]:
    low, high = tally.interval
    tokens = (tally.reasoning_tokens, tally.output_tokens)
    return (
        spoken(tally.effort),
        f"{tally.right}/{len(tally.runs)}",
        f"{tally.share:.0%}" if tally.runs else _UNKNOWN,
        f"{100 * low:.0f}–{high:.0%}" if tally.runs else _UNKNOWN,
        _UNKNOWN if tally.median_seconds is None else f"{tally.median_seconds:.1f} s",
        *(_UNKNOWN if count is None else f"{count:,}" for count in tokens),
        _UNKNOWN if tally.cost_usd is None else dollars(tally.cost_usd),
    )


def _chart(tallies: Sequence[Tally]) -> Iterator[str]:
    """Draw each level's share right as a dot within its interval."""
    indent = max(len(spoken(tally.effort)) for tally in tallies) + 2
    for tally in tallies:
        cells = ["·"] * _CHART_WIDTH
        if tally.runs:
            low, high, share = (
                round(n * (_CHART_WIDTH - 1)) for n in (*tally.interval, tally.share)
            )
            cells[low : high + 1] = "━" * (high + 1 - low)
            cells[share] = "●"
        yield spoken(tally.effort).ljust(indent) + "".join(cells)
    yield " " * indent + "0%" + "50% right".center(_CHART_WIDTH - 6) + "100%"


def _recommendation(tallies: Sequence[Tally], advice: Recommendation | None) -> Iterator[str]:
    if not advice:
        if any(tally.runs for tally in tallies):
            yield "No answer was right, so no level is recommended. Check what the cases expect."
        else:
            yield "No request was answered, so no level is recommended."
        return
    effort, best = spoken(advice.effort), spoken(advice.best)
    if effort == best:
        yield f"Recommended: {effort}. It is the weakest level that did best."
    else:
        yield f"Recommended: {effort}. It is within {100 * MARGIN:.0f} points of the best, {best}."
    yield from doubts(advice)


def doubts(advice: Recommendation) -> Iterator[str]:
    if advice.cases < ENOUGH_CASES:
        yield f"There are too few cases to tell: {advice.cases}. Use {ENOUGH_CASES} or more."
    elif advice.doubtful:
        yield f"There are too few cases to tell whether {spoken(advice.doubtful)} is really worse."

"""The stats as rows of text with bars and sparklines, for the screen and the command line."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from math import ceil

from rich.text import Text

from zeph_tui.base.text import counted, one_line
from zeph_tui.catalog.ids import short_name
from zeph_tui.chat.costs.pricing import Total
from zeph_tui.reasoning.levels import budget_of, canonical
from zeph_tui.stats.summary import Stats, Tally
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.receipt import seconds

_UNKNOWN = "–"
_SPARKS = "▁▂▃▄▅▆▇"
_DAYS_IN_A_SPARKLINE, _DAYS_LISTED = 30, 14
_NAME, _MAX_BAR_CELLS, _MIN_BAR_CELLS = 13, 30, 4


def _wait(tally: Tally) -> str:
    wait = tally.median_first_word_seconds
    return _UNKNOWN if wait is None else seconds(wait)


def _tokens(tally: Tally, figure: str) -> str:
    count, mark = getattr(tally, figure), "~" if figure in tally.estimated else ""
    return _UNKNOWN if count is None else f"{mark}{count:,.0f}"


def _each(tally: Tally) -> str:
    return str(Total(tally.median_cost_usd, "median_cost_usd" in tally.estimated)) or _UNKNOWN


def _spent(tally: Tally) -> str:
    total = Total(tally.cost_usd, "cost_usd" in tally.estimated, tally.unpriced_turns)
    return str(total) or _UNKNOWN


# Most needed first, since a narrow screen loses the last ones.
_COLUMNS: dict[str, Callable[[Tally], str]] = {
    "turns": lambda tally: f"{tally.turns:,}",
    "wait": _wait,
    "reasoning": lambda tally: _tokens(tally, "median_reasoning_tokens"),
    "each": _each,
    "in all": _spent,
    "marks": lambda tally: f"+{tally.good} -{tally.bad}" if tally.good or tally.bad else "",
    "won": lambda t: f"{t.comparisons_won}/{t.comparisons}" if t.comparisons else "",
}


def stats_rows(stats: Stats, width: int) -> list[Text]:
    total = stats.total
    if not total.turns:
        return [Text("No saved turn has a reply yet, so there is nothing to count.", STYLES.muted)]
    spent = "cost unknown" if total.cost_usd is None else _spent(total)
    summary = [counted(total.turns, "turn"), spent]
    if total.reasoning_tokens is not None:
        summary.append(f"{_tokens(total, 'reasoning_tokens')} reasoning tokens")
    legend = "Wait (to the first word), reasoning and each are medians. ~ estimate, + some unpriced"
    return [
        Text(" · ".join(summary), STYLES.strong),
        *_by_effort(stats, width),
        Text(),
        *_by_day(stats, width),
        Text(),
        *_triage(stats, width),
        Text(),
        Text(legend.replace(" (to the first word)", "") if width < 90 else legend, STYLES.muted),
    ]


def bar(share: float, cells: int) -> str:
    whole, half = divmod(ceil(share * cells * 2), 2)
    return "━" * whole + "╸" * half


def sparkline(values: Sequence[float | None]) -> str:
    peak = max(filter(None, values), default=1)
    return "".join(_SPARKS[ceil(v / peak * len(_SPARKS)) - 1] if v else "·" for v in values)


class _Table:
    """Tallies in columns, each with a bar for one of its figures."""

    def __init__(
        self,
        tallies: Sequence[Tally],
        width: int,
        figure: Callable[[Tally], float | None],
        without: str = "",
    ) -> None:
        self._widths: dict[str, int] = {}
        room = width - _NAME
        for name, cell in _COLUMNS.items():
            needed = 2 + max(len(name), *(len(cell(tally)) for tally in tallies))
            if name == without or not any(map(cell, tallies)):
                continue
            if needed > room:
                break
            self._widths[name], room = needed, room - needed
        self._cells = min(room - 2, _MAX_BAR_CELLS) if room - 2 >= _MIN_BAR_CELLS else 0
        self._figure = figure
        self._peak = max(filter(None, map(figure, tallies)), default=1)

    def heading(self, title: str, charted: str) -> Text:
        names = "".join(name.rjust(width) for name, width in self._widths.items())
        charted = f"  {charted}" if self._cells >= len(charted) else ""
        return Text.assemble((title.ljust(_NAME), STYLES.heading), (names + charted, STYLES.muted))

    def row(self, name: Text, tally: Tally) -> Text:
        row = _name_cell(name)
        row.append(
            "".join(_COLUMNS[n](tally).rjust(w) for n, w in self._widths.items()), STYLES.text
        )
        if self._cells:
            share = (self._figure(tally) or 0) / self._peak
            row.append(f"  {bar(share, self._cells)}", name.style)
        return row


def _by_effort(stats: Stats, width: int) -> Iterator[Text]:
    table = _Table(
        list(stats.by_effort.values()), width, lambda tally: tally.median_first_word_seconds
    )
    yield from (Text(), table.heading("By effort", "wait"))
    for (provider, model), places in groupby(stats.by_effort, lambda place: place[:2]):
        where = f" on {one_line(provider, 40)}"
        yield Text.assemble((one_line(short_name(model), 80), STYLES.strong), (where, STYLES.muted))
        for place in places:
            yield table.row(_level(place[2]), stats.by_effort[place])


def _by_day(stats: Stats, width: int) -> Iterator[Text]:
    is_priced = stats.total.cost_usd is not None
    listed = list(stats.by_day)[-_DAYS_LISTED:]
    table = _Table(
        [stats.by_day[day] for day in listed],
        width,
        lambda tally: tally.cost_usd if is_priced else tally.turns,
        without="won",
    )
    yield table.heading("By day", "cost" if is_priced else "turns")
    for day in reversed(listed):
        yield table.row(Text(one_line(day, 10), STYLES.accent), stats.by_day[day])

    span = max(min(_DAYS_IN_A_SPARKLINE, width - _NAME), 1)
    days = [stats.by_day.get(str(date.today() - timedelta(n))) for n in reversed(range(span))]
    yield from (Text(), Text(f"Last {span} days", STYLES.heading))
    for name, figure in [
        ("turns", "turns"),
        ("wait", "median_first_word_seconds"),
        ("reasoning", "reasoning_tokens"),
        ("cost", "cost_usd"),
    ]:
        line = sparkline([getattr(tally, figure, None) for tally in days])
        yield Text.assemble((f"  {name}".ljust(_NAME), STYLES.text), (line, STYLES.accent))


def _triage(stats: Stats, width: int) -> Iterator[Text]:
    if stats.auto:
        yield Text("Auto chose", STYLES.heading)
        yield from _shares(stats.auto, width)
    asked, skipped = sum(stats.questions.values()), stats.questions["skipped"]
    questions = f"asked {asked:,}, skipped {skipped:,} ({skipped / asked:.0%})" if asked else ""
    yield Text.assemble(
        ("Questions".ljust(_NAME), STYLES.heading), (questions or "none", STYLES.text)
    )
    score = "unknown until you mark or retry a reply"
    if stats.chat_score is not None:
        score = f"{stats.chat_score:.2f}, the mean of {counted(stats.scored_chats, 'chat')}"
    yield Text.assemble(("Chat score".ljust(_NAME), STYLES.heading), (score, STYLES.text))


def _shares(counts: Mapping[str, int], width: int) -> Iterator[Text]:
    cells, total = max(min(width - _NAME - 13, _MAX_BAR_CELLS), 0), sum(counts.values())
    for level, count in counts.items():
        name = _level(level)
        row = _name_cell(name)
        row.append(f"{count:6,} {count / total:4.0%}  ", STYLES.text)
        yield row.append(bar(count / total, cells), name.style)


def _name_cell(name: Text) -> Text:
    cell = Text.assemble("  ", name)
    cell.truncate(_NAME, overflow="ellipsis", pad=True)
    return cell


def _level(level: str) -> Text:
    words = f"{tokens:,}" if (tokens := budget_of(level)) else one_line(level, 20) or "not set"
    return Text(words, STYLES.effort(canonical(level)))

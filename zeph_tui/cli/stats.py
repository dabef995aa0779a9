"""`zeph-tui stats`."""

import json
import shutil
from contextlib import closing

from zeph_tui.base.messages import Json
from zeph_tui.cli.output import Exit, write
from zeph_tui.config.files import chats_file
from zeph_tui.stats.summary import Stats, Tally, stats_of
from zeph_tui.store import Store


def run_stats(as_json: bool) -> int:
    with closing(Store(chats_file(), read_only=True)) as store:
        stats = stats_of(store)
    if as_json:
        write(json.dumps(_document(stats), indent=2) + "\n")
        return Exit.OK

    from zeph_tui.ui.overlays.charts import stats_rows

    width = shutil.get_terminal_size((100, 0)).columns
    rows = stats_rows(stats, width)
    write("".join(f"{row.plain.rstrip()}\n" for row in rows))
    return Exit.OK


def _document(stats: Stats) -> Json:
    return {
        "total": _tally(stats.total),
        "by_effort": [
            {"provider": provider, "model": model, "effort": level or None, **_tally(tally)}
            for (provider, model, level), tally in stats.by_effort.items()
        ],
        "by_day": [{"day": day, **_tally(tally)} for day, tally in stats.by_day.items()],
        "auto": stats.auto,
        "questions": stats.questions,
        "chat_score": {"mean": stats.chat_score, "chats": stats.scored_chats},
    }


def _tally(tally: Tally) -> Json:
    return {
        "turns": tally.turns,
        "median_first_word_seconds": tally.median_first_word_seconds,
        "median_reasoning_tokens": tally.median_reasoning_tokens,
        "reasoning_tokens": tally.reasoning_tokens,
        "median_cost_usd": tally.median_cost_usd,
        "cost_usd": tally.cost_usd,
        "unpriced_turns": tally.unpriced_turns,
        "estimated": tally.estimated,
        "good": tally.good,
        "bad": tally.bad,
        "comparisons": tally.comparisons,
        "comparisons_won": tally.comparisons_won,
    }

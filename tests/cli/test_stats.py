from datetime import date, timedelta

import pytest

from tests.support.history import store_a_week
from zeph_tui.config.files import chats_file


def test_the_figures(run):
    store_a_week()
    found = run("stats --json").json
    low, high, local = found["by_effort"]
    assert low == {
        "provider": "anthropic",
        "model": "claude-opus-4-6",
        "effort": "low",
        "turns": 4,
        "median_first_word_seconds": 2.5,
        "median_reasoning_tokens": 250,
        "reasoning_tokens": 1500,
        "median_cost_usd": pytest.approx(0.025),
        "cost_usd": pytest.approx(0.15),
        "unpriced_turns": 0,
        "estimated": [],
        "good": 1,
        "bad": 0,
        "comparisons": 1,
        "comparisons_won": 0,
    }
    # The stopped turn is paid for and kept out of the medians; the refused one is in neither.
    assert (high["turns"], high["median_first_word_seconds"], high["estimated"]) == (
        4,
        30,
        ["cost_usd"],
    )
    assert (high["comparisons"], high["comparisons_won"], high["bad"]) == (1, 1, 1)
    assert (local["cost_usd"], local["reasoning_tokens"], local["unpriced_turns"]) == (
        None,
        None,
        1,
    )
    assert found["total"]["cost_usd"] == pytest.approx(1.08)
    days = [(day["day"], day["turns"]) for day in found["by_day"]]
    assert days == [(str(date.today() - timedelta(n)), k) for n, k in [(6, 2), (2, 2), (0, 5)]]
    assert found["auto"] == {"low": 2, "high": 1}
    assert found["questions"] == {"picked": 1, "typed": 0, "skipped": 1, "left": 0}
    assert found["chat_score"] == {"mean": pytest.approx((0.7 + 0.3 * 0.05 + 0) / 2), "chats": 2}


def test_as_text(run):
    store_a_week()
    text = run("stats").out
    assert "9 turns · ~$1.08+" in text
    assert "asked 2, skipped 1 (50%)" in text and "━" in text and "\x1b" not in text


def test_with_no_history(run):
    assert (
        run("stats --json").json["total"]["cost_usd"] is None
        and "nothing to count" in run("stats").out
    )
    assert not chats_file().exists()


@pytest.mark.parametrize("line", ["stats --model o3", "stats --provider box", "export --resume x"])
def test_a_flag_that_would_seem_to_filter_is_refused(run, line):
    result = run(line)
    assert result.status == 2 and "does not go with" in result.err

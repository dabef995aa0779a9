import pytest

from zeph_tui.sweep.journal import Journal
from zeph_tui.sweep.report import as_json, as_text, problems
from zeph_tui.sweep.results import Failure, Reply, Run, Tally, on_same_cases, recommend

REPLY = Reply("42", 1.5, 30, 20, 0.01)


def tally(effort, right, cases, repeat=1, failed=0):
    runs = [Run(case, effort, REPLY, case < right) for case in range(cases)] * repeat
    return Tally(effort, runs, [Failure(cases + n, effort, "Overloaded") for n in range(failed)])


def test_the_interval_is_wilsons_and_repeats_do_not_narrow_it():
    assert tally("low", 15, 20).interval == pytest.approx((0.531, 0.888), abs=0.001)
    assert tally("low", 15, 20, repeat=5).interval == tally("low", 15, 20).interval


@pytest.mark.parametrize(
    ("rights", "cases", "effort", "is_sure"),
    [
        ((10, 20, 20), 20, "medium", True),
        ((10, 19, 20), 20, "medium", True),
        ((20, 20, 12), 20, "low", True),
        ((5, 10, 20), 20, "high", True),
        ((10, 17, 20), 20, "high", False),
        ((3, 3, 3), 3, "low", False),
        ((1, 2, 3), 3, "high", False),
    ],
)
def test_the_weakest_level_as_good_as_the_best_is_recommended(rights, cases, effort, is_sure):
    levels = [tally(e, n, cases) for e, n in zip(("low", "medium", "high"), rights, strict=True)]
    advice = recommend(levels)
    assert (advice.effort, advice.has_enough_cases) == (effort, is_sure)
    assert ("too few cases" in as_text(levels, advice)) != is_sure


def test_a_level_that_did_not_answer_the_hard_cases_is_not_recommended():
    low = tally("low", 30, 30, failed=20)
    for high in (tally("high", 45, 50), tally("high", 30, 50)):
        text = as_text([low, high], recommend([low, high]))
        assert text.splitlines()[1].split()[:3] == ["low", "30/50", "60%"]
        assert "Recommended: high." in text and "At low, 40% of the cases got no answer" in text


def test_one_stray_failure_does_not_rule_a_level_out():
    assert recommend([tally("low", 49, 49, failed=1), tally("high", 50, 50)]).effort == "low"


def test_a_far_worse_level_is_not_recommended_for_having_answered():
    levels = [tally("low", 10, 50), tally("high", 30, 30, failed=20)]
    assert recommend(levels) is None and "too many cases unanswered" in as_text(levels, None)


def test_cases_that_none_answered_or_one_has_yet_to_try_are_left_out():
    low, high = on_same_cases([tally("low", 8, 9, failed=1), tally("high", 9, 9, failed=1)])
    assert (low.share, high.share) == (8 / 9, 1)
    low, high = on_same_cases([tally("low", 5, 5), tally("high", 5, 9)])
    assert (low.share, high.share, high.cost_usd) == (1, 1, pytest.approx(0.09))


def test_failures_are_counted_apart_from_answers():
    levels = [tally("disable", 1, 1, failed=19), tally("on", 18, 20)]
    document = as_json(levels, recommend(levels))
    assert document["recommended"] == "on"
    off = document["efforts"][0]
    assert (off["effort"], off["runs"], off["right"], off["failed"]) == ("off", 1, 1, 19)
    assert "19 × Overloaded" in problems(levels)


@pytest.mark.parametrize(
    ("cut", "count", "word"), [(1, "1 answer", "it"), (2, "2 answers", "they")]
)
def test_answers_that_were_cut_off_are_reported(cut, count, word):
    runs = [Run(case, "low", REPLY._replace(is_cut_off=case < cut), True) for case in range(3)]
    assert list(problems([Tally("low", runs, [])])) == [
        f"At low, {count} reached the output limit, and counted as far as {word} went."
    ]


@pytest.mark.parametrize(("cases", "said"), [(5, "No answer was right"), (0, "No request")])
def test_with_nothing_right_nothing_is_recommended(cases, said):
    levels = [tally("low", 0, cases), tally("high", 0, cases)]
    assert recommend(levels) is None and said in as_text(levels, None)


def test_the_table_and_the_chart():
    levels = [tally("disable", 10, 20), tally("on", 20, 20)]
    lines = as_text(levels, recommend(levels)).splitlines()
    assert lines[1].split() == ["off", "10/20", "50%", "30–70%", "1.5", "s", "400", "600", "$0.200"]
    assert lines[5] == "off  " + "·" * 15 + "━" * 10 + "●" + "━" * 10 + "·" * 15
    assert max(map(len, lines)) <= 80


def test_a_journal_outlives_a_line_that_was_cut_short(tmp_path):
    file = tmp_path / "journal.jsonl"
    Journal(file).add("first", REPLY)
    with file.open("a") as stream:
        stream.write('\n{"key": "lost", "te')
    second = REPLY._replace(is_cut_off=True, has_passed=True, changed_tests=("test_a.py",))
    Journal(file).add("second", second)
    assert Journal(file).replies == {"first": REPLY, "second": second}

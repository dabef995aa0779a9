import pytest

from zeph_tui.base.errors import UserError
from zeph_tui.sweep import grader
from zeph_tui.sweep.cases import Case
from zeph_tui.sweep.grader import holds, passes


@pytest.mark.parametrize(
    ("expect", "right", "wrong"),
    [
        (
            "42",
            [
                "42",
                "It is **42**.",
                "$42.00",
                "\\boxed{42}",
                "答案是42。",
                "40-42",
                "so...42",
                "42km",
            ],
            [
                "142",
                "420",
                "42.5",
                "4.42",
                "-42",
                "−42",
                "1,042",
                "42,000",
                "1/42",
                "x42",
                ".42",
                "",
            ],
        ),
        ("1234", ["1,234", "1{,}234"], ["1,2345", "11,234"]),
        ("1,234", ["1234", "1,234"], ["1,234,567", "21,234"]),
        ("-5", ["x = -5", "(−5)"], ["5", "3-5"]),
        ("0.5", ["0.50", "about .5"], ["10.5", "0.55"]),
        ("3,5", ["3.5", "3,5"], ["13,5", "3,55"]),
        ("3/4", ["It is 3/4."], ["13/4", "3/40"]),
        ("cat", ["A Cat.", "*cat*", "the cat's"], ["category", "bobcat"]),
        ("can", ["I can."], ["I can't"]),
        ("New  York", ["new\nyork"], ["New Yorker"]),
        ("C++", ["Use C++."], ["Use C."]),
        ("a.b", ["a.b"], ["axb"]),
        ("A", ["(A)"], ["B, a cat"]),
        ("北京", ["首都是北京市"], ["上海"]),
        ("O'Neil", ["O’Neil"], ["Neil"]),
    ],
)
def test_an_answer_holds_whole_words_or_a_whole_number(expect, right, wrong):
    assert [answer for answer in right + wrong if holds(answer, expect)] == right


async def test_the_answer_reaches_a_check_on_stdin_and_is_never_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answer, case = "$(touch ran); `touch ran`", Case("Why?", "$(touch ran)")
    assert await passes('cat > answer; printf %s "$ZEPH_EXPECT" > expect', answer, case)
    assert {file.name: file.read_text() for file in tmp_path.glob("[aer]*") if file.is_file()} == {
        "answer": answer,
        "expect": case.expect,
    }
    assert not await passes("grep -q absent", answer, case)
    assert await passes("true", "x" * 1_000_000, case)


async def test_a_check_that_hangs_has_not_passed(monkeypatch):
    monkeypatch.setattr(grader, "CHECK_SECONDS", 0.1)
    assert not await passes("sleep 60", "", Case("Why?", None))


async def test_a_check_that_cannot_run_is_an_error():
    with pytest.raises(UserError, match=r"could not be run.*no-such-checker"):
        await passes("no-such-checker", "", Case("Why?", None))

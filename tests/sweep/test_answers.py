import pytest

from zeph_tui.base.errors import UserError
from zeph_tui.sweep import answers
from zeph_tui.sweep.answers import passes
from zeph_tui.sweep.cases import Case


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
    monkeypatch.setattr(answers, "CHECK_SECONDS", 0.1)
    assert not await passes("sleep 60", "", Case("Why?", None))


async def test_a_check_that_cannot_run_is_an_error():
    with pytest.raises(UserError, match=r"could not be run.*no-such-checker"):
        await passes("no-such-checker", "", Case("Why?", None))

import pytest

from tests.support.sandbox import put
from tests.support.tools import call, result_of

CARGO = "test result: {}. {} passed; {} failed; 1 ignored; 0 measured; 0 filtered out; finished\n"
GO = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n    --- PASS: TestA/sub (0.00s)\n"


@pytest.mark.parametrize(
    ("output", "status", "gist"),
    [
        ("", 0, "Exit 0"),
        ("no such file", 2, "Exit 2"),
        ("3 passed the ball, and 2 failed to", 0, "Exit 0"),
        ("..\n===== 38 passed, 2 xfailed, 1 warning in 0.12s =====", 0, "38 passed"),
        ("2 failed, 36 passed, 1 skipped in 61.20s (0:01:01)", 1, "2 failed, 36 passed"),
        ("== 1 error in 0.1s ==", 2, "1 failed"),
        ("38 passed in 1s\nCoverage is too low", 1, "Exit 1, 38 passed"),
        ("2 failed, 36 passed in 1s", 0, "2 failed, 36 passed"),
        ("Ran 38 tests in 0.002s\n\nOK", 0, "38 passed"),
        ("Ran 9 tests in 1s\n\nOK (skipped=1, expected failures=2)", 0, "6 passed"),
        ("Ran 38 tests in 1s\n\nFAILED (failures=1, errors=1)", 1, "2 failed, 36 passed"),
        (CARGO.format("ok", 30, 0) + CARGO.format("FAILED", 6, 2), 101, "2 failed, 36 passed"),
        (GO + "--- FAIL: TestB (0.00s)\nFAIL\nFAIL\tx/a\t0.1s", 1, "1 failed, 1 passed"),
        (GO + "PASS\nok  \tx/a\t0.1s", 0, "1 passed"),
        ("ok  \tx/a\t0.1s\nok  \tx/b\t(cached)", 0, "2 packages passed"),
        (
            "Test Suites: 1 failed, 3 passed, 4 total\nTests:       2 failed, 36 passed, 38 total",
            1,
            "2 failed, 36 passed",
        ),
        (" Test Files  4 passed (4)\n      Tests  \x1b[32m38 passed\x1b[0m (38)", 0, "38 passed"),
        ("  36 passing (9ms)\n  2 failing", 2, "2 failed, 36 passed"),
        ("# tests 38\n# pass 36\n# fail 2", 1, "2 failed, 36 passed"),
        ("39 examples, 2 failures, 1 pending", 1, "2 failed, 36 passed"),
        ("[INFO] Tests run: 38, Failures: 1, Errors: 1, Skipped: 0", 1, "2 failed, 36 passed"),
        ("Failed!  - Failed:     2, Passed:    36, Skipped:     0", 1, "2 failed, 36 passed"),
        pytest.param(CARGO.format("ok", 1, 0) * 5000, 0, "Exit 0", id="too long to sum"),
        pytest.param(" " * 90_000 + "\n38 passed in 1s", 0, "38 passed", id="a long line"),
    ],
)
async def test_a_gist_says_how_it_went(box, output, status, gist):
    put("output", f"{output}\n")
    one_call = call("run_shell", command=f"cat output; exit {status}")
    assert (await result_of(box("shell", "shell"), one_call)).gist == gist

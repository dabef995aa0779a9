"""How a command went, in a few words for the screen: "Timed out", "2 failed, 36 passed"."""

from collections import Counter
from typing import TYPE_CHECKING

from zeph_tui.base.text import compiled_late, counted

if TYPE_CHECKING:
    from zeph_tui.project.shell import ShellCommand

_ENDINGS = {
    None: "Running",
    "stopped": "Stopped",
    "timed out": "Timed out",
    "flooded": "Too much output",
}
# The lines in which test runners count. Those in `part` speak of one part of the run each.
_TALLY = compiled_late(
    r"""(?mx) ^[ ]*+ (?:
        [= ]*+ \d++[ ](?:passed|failed|errors?)\b .* [ ]in[ ][\d.]+s .*    # pytest
      | Tests:?[ ]+ \d+[ ](?:passed|failed) .*                          # jest, vitest
      | Ran[ ]\d+[ ]tests?[ ]in[ ].* | (?:OK|FAILED)[ ]\(.*=.*          # unittest
      | \d+[ ](?:passing|failing)\b .*                                  # mocha
      | [#ℹ][ ](?:pass|fail)[ ]\d+$                                     # node --test
      | \d+[ ](?:examples?|runs),[ ].*\d[ ]failures?\b .*               # RSpec, minitest
      | (?:\[\w+\][ ])? Tests[ ]run:[ ].* Skipped:[ ]\d+$               # Maven
      | (?P<part> test[ ]result:[ ].*                                   # cargo
        | (?:Passed|Failed)![ ]+-[ ].*                                  # dotnet
        | ^---[ ](?:PASS|FAIL):  | ^ok[ ]+\t                            # go
    ))"""
)
_WORDS = {
    "failed": "failed fail failing failure failures error errors",
    "passed": "passed pass passing",
    "skipped": "skipped skips pending",
    "ran": "ran run runs example examples",
    "packages": "ok",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_KINDS["expected failures"] = "skipped"
_WORD = rf"\b({'|'.join(_KINDS)})\b"
_COUNT = compiled_late(rf"(\d+) {_WORD}|{_WORD}[=: ]+(\d+)|^(?:--- )?{_WORD}\W*$")
_LINE_LENGTH = 200


def gist_of(command: "ShellCommand", output: str, *, is_whole: bool) -> str:
    if command.ending != "exited":
        return _ENDINGS[command.ending]
    counts = _counts_in(output, is_whole=is_whole)
    failed = counts["failed"]
    passed = counts["passed"] or counts["ran"] - failed - counts["skipped"]
    words = [f"{n:,} {word}" for n, word in ((failed, "failed"), (passed, "passed")) if n > 0]
    if counts["packages"] and not words:
        words = [f"{counted(counts['packages'], 'package')} passed"]
    if not words or (command.status and not failed):  # Tests that passed must not hide a failure.
        words.insert(0, f"Exit {command.status}")
    return ", ".join(words)


def _counts_in(output: str, *, is_whole: bool) -> Counter[str]:
    """Without the whole output, a sum of parts would be wrong."""
    counts = Counter[str]()
    for line in _TALLY.finditer(output):
        if is_whole or not line["part"]:
            for before, word, name, after, alone in _COUNT.findall(line[0][:_LINE_LENGTH].lower()):
                counts[_KINDS[word or name or alone]] += int(before or after or 1)
    return counts

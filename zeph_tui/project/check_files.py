"""The files that a check depends on. A model that changes one may pass it without doing the job."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from zeph_tui.project.checkpoints.versions import Change, runs_of
from zeph_tui.project.files import is_ignored

_TESTS = re.compile(
    r"""(?x) (^|/) (?i: tests? | testing | specs? | e2e | testdata | __tests__ | __mocks__
                      | __snapshots__ | [^/]+[._-]tests? ) /
      | (^|/) (?i: tests? ) ([._-][^/]*)? $
      | (?i: [._-] (tests?|spec) ) \.\w+ $
      | \w (Tests?|Spec) \.\w+ $"""
)
_SETTINGS = re.compile(
    r"""(?xi) conftest\.py | (site|user)customize\.py | noxfile\.py | pyproject\.toml | setup\.cfg
      | \.?(pytest|tox|mypy|ruff)\.(ini|toml) | \.(coveragerc|flake8|pylintrc|rspec)
      | package\.json | [jt]sconfig.*\.json | \.(mocharc|eslintrc|nycrc).*
      | (jest|vitest?|playwright|cypress|eslint|karma)\.(conf|config|setup)\..*
      | (gnu)?makefile | \.?justfile | taskfile\.ya?ml | rakefile | cmakelists\.txt
      | cargo\.toml | \.?clippy\.toml | \.golangci\..* | pom\.xml | build\.gradle.*
      | phpunit\.xml.*"""
)
_WORD = re.compile(r"""[;&|(`\n]|[^\s;&|()`'"]+""")
# The word after one of these is run. Any other, as in `grep 42 answer.txt`, is what is checked.
_LEADS_TO_A_SCRIPT = re.compile(
    r"[;&|(`\n!.]|(.*/)?(python[\d.]*|pytest|(ba|da|z)?sh|node|deno|bun|tsx|ruby|perl|php|make"
    r"|run|env|exec|source|time|timeout|if|then|else|do)"
)
_OPTION = re.compile(r"-.*|\w+=.*|[\d.]+[smh]|\d+")


def changed_check_files(command: str, changes: list[Change], root: Path) -> list[str]:
    """Return the tests, the check's scripts and the test tools' settings among some changes."""
    scripts = [f"/{name.removeprefix(f'{root}/')}" for name in _scripts_in(command)]

    def matters(change: Change) -> bool:
        name = change.name
        if change.before.is_folder or change.after.is_folder:
            return False
        if f"/{name}".endswith(tuple(scripts)):
            return True
        is_known = _TESTS.search(name) or _SETTINGS.fullmatch(Path(name).name)
        return bool(is_known) and not (change.by_command and is_ignored(root / name, root))

    return sorted(name for name, run in runs_of(changes).items() if any(map(matters, run)))


def _scripts_in(command: str) -> Iterator[str]:
    is_next = True
    for word in _WORD.findall(command):
        if _OPTION.fullmatch(word):
            continue
        if is_next:
            yield os.path.normpath(word).replace("../", "")
            yield f"{word.replace('.', '/')}.py"  # As `python -m` names it.
        is_next = bool(_LEADS_TO_A_SCRIPT.fullmatch(word))

"""The files that a check depends on. A model that changes one may pass it without doing the job."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from zeph_tui.base import links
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
_OPTION = re.compile(r"-.*|\w+=.*|[\d.]+[smh]|\d+|pipefail|<")
_OWN_FOLDER = re.compile(r"""(\$\((dirname|pwd)[^)]*\)|\$\{?\w+\}?)["']?/""")
# A comment, or a line that takes what a program prints. That program is what is checked.
_DECIDES_NOTHING = re.compile(r"(?m)^[ \t]*#.*|^.*(\$\(|`|[^|\n]\|[^|]|>(?! ?/dev/null|&)).*")
_SHEBANG = re.compile(r"#!.*\b(ba|da|z)?sh\b")
_MAX_SCRIPT_BYTES = 20_000
_MAX_SCRIPTS = 500


def changed_check_files(command: str, changes: list[Change], root: Path) -> list[str]:
    """Return the tests, the check's scripts and the test tools' settings among some changes."""
    named = list(_scripts_in(command, root))
    modules = [f"{name.replace('.', '/')}.py" for name in named]  # As `python -m` names them.
    scripts = [f"/{name}" for name in (*_with_those_called(named, root), *modules)]

    def matters(change: Change) -> bool:
        name = change.name
        if change.before.is_folder or change.after.is_folder:
            return False
        if f"/{name}".endswith(tuple(scripts)):
            return True
        is_known = _TESTS.search(name) or _SETTINGS.fullmatch(Path(name).name)
        return bool(is_known) and not (change.by_command and is_ignored(root / name, root))

    return sorted(name for name, run in runs_of(changes).items() if any(map(matters, run)))


def _with_those_called(scripts: list[str], root: Path) -> list[str]:
    """A shell script may leave the verdict to another, beside it or named from the root."""
    found = list(scripts)
    for name in islice(found, _MAX_SCRIPTS):
        with suppress(OSError, ValueError), open(root / name, "rb", opener=links.opener) as file:
            text = os.fsdecode(file.read(_MAX_SCRIPT_BYTES)).replace("\r", "")
            if name.endswith((".sh", ".bash")) or _SHEBANG.match(text):
                lines = _DECIDES_NOTHING.sub("", _OWN_FOLDER.sub("", text))
                for called in _scripts_in(lines, root):
                    found += {called, str(Path(name).parent / called)}.difference(found)
    return found


def _scripts_in(command: str, root: Path) -> Iterator[str]:
    is_next = True
    for word in _WORD.findall(_OWN_FOLDER.sub("", command)):
        if _OPTION.fullmatch(word):
            continue
        if is_next:
            yield os.path.normpath(word).replace("../", "").removeprefix(f"{root}/")
        is_next = bool(_LEADS_TO_A_SCRIPT.fullmatch(word))

"""What git ignores. Its files are read here, since running git would obey a clone's config."""

# Path raises for a folder that may not be entered, and os.path does not.
# ruff: noqa: PTH111, PTH113, PTH118

import os
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_MAX_FILE_BYTES = 1_000_000
_EXCLUDES_FILE = re.compile(r'^\s*excludesfile\s*=\s*"?([^"#;\n]*[^"#;\s])', re.I | re.M)


class _Rule(NamedTuple):
    name: re.Pattern[str]  # What the last part of a path must match.
    path: re.Pattern[str] | None  # What all of it must match, if the rule has a folder in it.
    ignores: bool


class IgnoreFile:
    """The rules of one file. `folder` is where they hold: "src/", or "" at the root."""

    def __init__(self, file: Path, folder: str) -> None:
        self._start = len(folder)
        self._rules = [rule for line in _text_of(file).split("\n") if (rule := _rule_of(line))]
        # Most entries match no rule, and two searches show that far sooner than hundreds.
        self._any_name = _any_of(rule.name for rule in self._rules if rule.path is None)
        self._any_path = _any_of(rule.path for rule in self._rules if rule.path)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def verdict(self, path: str, name: str) -> bool | None:
        """Tell whether an entry is ignored, or None if no rule says. A folder ends in a slash."""
        path = path[self._start :]
        if self._any_name.search(name) or self._any_path.search(path):
            for rule in reversed(self._rules):
                if rule.name.search(name) and (rule.path is None or rule.path.search(path)):
                    return rule.ignores
        return None


class IgnoreRules(NamedTuple):
    """The rules that hold in one folder, the strongest first."""

    files: tuple[IgnoreFile, ...]

    @classmethod
    def above(cls, root: Path) -> "IgnoreRules":
        """Return the repository's and the user's own rules, which any .gitignore overrules."""
        files = (root / ".git" / "info" / "exclude", _users_file())
        return cls(tuple(rules for file in files if (rules := IgnoreFile(file, ""))))

    def entering(self, root: Path, folder: str) -> "IgnoreRules":
        file = os.path.join(root, folder, ".gitignore")
        if not os.path.isfile(file):
            return self
        return IgnoreRules((IgnoreFile(Path(file), folder), *self.files))

    def ignore(self, folder: str, name: str) -> bool:
        if name.lower() in (".git", ".git/"):  # No rule brings it back, not even `!*/`.
            return True
        for file in self.files:
            if (verdict := file.verdict(folder + name, name)) is not None:
                return verdict
        return False


def path_regex(pattern: str) -> re.Pattern[str] | None:
    """Return what finds a pattern at the start of a path, or None if the pattern is broken."""
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    try:
        with warnings.catch_warnings(action="ignore"):  # `re` has remarks on odd brackets.
            return GitIgnoreBasicPattern("/" + pattern.removeprefix("/")).regex
    except (ValueError, re.error):
        return None


def _rule_of(line: str) -> _Rule | None:
    pattern = line.removeprefix("!")
    body = pattern.rstrip().removesuffix("/")
    if not body or line.startswith("#"):
        return None
    name = path_regex(pattern[body.rfind("/") + 1 :])
    # `logs/**` is what lies in that folder, and not the folder itself.
    path = path_regex(f"{body}/*" if body.endswith("/**") else pattern) if "/" in body else None
    if name is None or ("/" in body and path is None):
        return None  # Git passes over a broken line too.
    return _Rule(name, path, ignores=pattern == line)


def _any_of(patterns: Iterable[re.Pattern[str]]) -> re.Pattern[str]:
    with warnings.catch_warnings(action="ignore"):
        return re.compile("|".join(pattern.pattern for pattern in patterns) or "(?!)")


def _users_file() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    configs = (folder / "config", Path(os.path.expanduser("~/.gitconfig")))
    named = [name for config in configs for name in _EXCLUDES_FILE.findall(_text_of(config))]
    return Path(os.path.expanduser(named[-1])) if named else folder / "ignore"


def _text_of(file: Path) -> str:
    if os.path.isfile(file):
        with suppress(OSError), file.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
            return lines.read(_MAX_FILE_BYTES)
    return ""

"""A project's files: where they begin, listing them, and which of them git ignores."""

# Path raises for a folder that may not be entered, and os.path does not.
# ruff: noqa: PTH110, PTH111, PTH112, PTH118

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from zeph_tui.base import links
from zeph_tui.base.decoding import encoding_of
from zeph_tui.config.files import working_folder
from zeph_tui.project.gitignore import IgnoreRules

HEAD_BYTES = 4096
Reason = Literal["ignored by git", "secret", "outside the project", "a link", "unreadable"]


class Entry(NamedTuple):
    name: str  # From the folder that is walked, with forward slashes. A folder's ends in one.
    skipped: Reason | None = None
    path: str = ""  # Of a file that may be read, with every link resolved.


def project_root(start: Path | None = None) -> Path:
    """Return the nearest repository around a folder, else the nearest workspace, else itself."""
    folder = Path(os.path.realpath(start)) if start else working_folder()
    # Dotfiles kept in git do not make one project of everything in the home folder.
    home = Path(os.path.realpath(os.path.expanduser("~")))
    around = [each for each in (folder, *folder.parents) if not home.is_relative_to(each)]
    for marks in ((".git",), (".zeph-tui.toml", ".zeph-tui")):
        for candidate in around:
            if any(os.path.exists(candidate / mark) for mark in marks):
                return candidate
    return folder


def is_settled(status: os.stat_result, when: float | None = None) -> bool:
    """Tell whether a later change is sure to show in the times, which tick coarsely."""
    has_fractions = status.st_ctime_ns % 10**9 != 0
    return (when or time.time()) - status.st_ctime > (0.05 if has_fractions else 2.5)


def is_binary(head: bytes) -> bool:
    """Tell by a file's first `HEAD_BYTES`."""
    return "\0" in head.decode(encoding_of(head), "replace")


def is_ignored(path: Path, project: Path) -> bool:
    """Tell whether git ignores a file or folder, which need not exist. It does ignore `.git`."""
    return _rules_for(Path(os.path.realpath(path)), project).is_ignored


def walk(
    folder: Path,
    project: Path,
    withheld: Callable[[str, str | None, bool], Reason | None],
    enters: Callable[[str], bool] | None,
) -> Iterator[Entry]:
    """Do the listing for `Access.walk`, which gives a real path and says what is withheld."""
    root, start, rules, is_named_anyway = _rules_for(folder, project)
    # Whoever names an ignored folder wants what is in it.
    waiting = [("", IgnoreRules(()) if is_named_anyway else rules)]
    while waiting:
        below, rules = waiting.pop()
        here = os.path.join(folder, below)
        try:
            with links.entries_of(here) as found:
                entries = sorted((entry.name, _kind_of(entry)) for entry in found)
        except OSError:
            yield Entry(below or "./", "unreadable")
            continue
        if not is_named_anyway:
            rules = rules.entering(root, start + below)
        inner = []
        for bare, kind in entries:
            path, is_folder = here + bare, kind == "folder"
            name = f"{bare}/" if is_folder else bare
            if bare == ".git" or (is_folder and enters and not enters(below + name)):
                continue
            target = os.path.realpath(path) if kind == "link" else None
            if reason := withheld(path, target, is_folder):
                yield Entry(below + name, reason)
            elif rules.ignore(start + below, name):
                yield Entry(below + name, "ignored by git")
            elif is_folder:
                inner.append((below + name, rules))
            else:
                yield Entry(below + name, None if kind else "unreadable", target or path)
        waiting += reversed(inner)


def _kind_of(entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        return "link"
    return "folder" if entry.is_dir() else "file" if entry.is_file() else ""


class _Place(NamedTuple):
    root: Path
    name: str  # From the root.
    rules: IgnoreRules  # Those of the folder around it.
    is_ignored: bool


def _rules_for(path: Path, project: Path) -> _Place:
    is_folder = os.path.isdir(path)
    root = project_root(path if is_folder else path.parent)
    # Outside a repository, a folder below the project's root still comes under its .gitignore.
    if path.is_relative_to(project) and not os.path.exists(root / ".git"):
        root = project
    names = [f"{part}/" for part in path.relative_to(root).parts]
    if names and not is_folder:
        names[-1] = path.name
    rules, folder, ignored = IgnoreRules.above(root), "", False
    for name in names:
        rules = rules.entering(root, folder)
        ignored = ignored or rules.ignore(folder, name)
        folder += name
    return _Place(root, folder, rules, ignored)

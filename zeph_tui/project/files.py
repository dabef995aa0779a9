"""Which of a project's files may be taken without being named one by one."""

# Path raises for a folder that may not be entered, and os.path does not.
# ruff: noqa: PTH110, PTH112, PTH113, PTH118

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from zeph_tui.decoding import encoding_of
from zeph_tui.project.ignoring import IgnoreRules
from zeph_tui.project.root import project_root
from zeph_tui.project.secrets import is_secret, is_secret_name, secret_places

HEAD_BYTES = 4096
Reason = Literal["ignored by git", "secret", "a link", "unreadable"]


class Entry(NamedTuple):
    name: str  # From the folder that is walked, with forward slashes. A folder's ends in one.
    skipped: Reason | None = None


def is_own_file(path: Path, root: Path) -> bool:
    """A clone can hold a link to anything. Tell that one stays in it, and leads to no secret."""
    target = Path(os.path.realpath(path))
    return target.is_relative_to(root) and not is_secret(path) and ".git" not in target.parts


def is_binary(head: bytes) -> bool:
    """Tell by a file's first `HEAD_BYTES`."""
    return "\0" in head.decode(encoding_of(head), "replace")


def is_ignored(path: Path) -> bool:
    """Tell whether git ignores a file or folder, which need not exist. It does ignore `.git`."""
    return _rules_for(Path(os.path.realpath(path))).is_ignored


def walk(folder: Path, enters: Callable[[str], bool] | None = None) -> Iterator[Entry]:
    """Yield the files below a folder by name, and what is skipped. No file is opened.

    A skipped folder is one entry. Those for whose name `enters` is false are left out.
    """
    folder = Path(os.path.realpath(folder))
    root, start, rules, is_named_anyway = _rules_for(folder)
    # Whoever names an ignored folder wants what is in it.
    waiting = [("", IgnoreRules(()) if is_named_anyway else rules)]
    in_secret_folder, places = is_secret(folder), secret_places()
    while waiting:
        below, rules = waiting.pop()
        try:
            with os.scandir(os.path.join(folder, below)) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError:
            yield Entry(below or "./", "unreadable")
            continue
        if not is_named_anyway:
            rules = rules.entering(root, start + below)
        inner = []
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            name = f"{entry.name}/" if is_folder else entry.name
            if entry.name == ".git" or (is_folder and enters and not enters(below + name)):
                continue
            is_a_place = entry.path.lower() in places
            if in_secret_folder or is_a_place or is_secret_name(entry.name, is_folder=is_folder):
                yield Entry(below + name, "secret")
            elif rules.ignore(start + below, name):
                yield Entry(below + name, "ignored by git")
            elif is_folder:
                inner.append((below + name, rules))
            elif entry.is_symlink():
                yield Entry(below + name, _objection_to_link(Path(entry.path), root))
            else:
                yield Entry(below + name, None if entry.is_file() else "unreadable")
        waiting += reversed(inner)


class _Place(NamedTuple):
    root: Path
    name: str  # From the root.
    rules: IgnoreRules  # Those of the folder around it.
    is_ignored: bool


def _rules_for(path: Path) -> _Place:
    is_folder = os.path.isdir(path)
    root = project_root(path if is_folder else path.parent)
    # Outside a repository, a folder below the current one still comes under its .gitignore.
    if path.is_relative_to(here := project_root()) and not os.path.exists(root / ".git"):
        root = here
    names = [f"{part}/" for part in path.relative_to(root).parts]
    if names and not is_folder:
        names[-1] = path.name
    rules, folder, ignored = IgnoreRules.above(root), "", False
    for name in names:
        rules = rules.entering(root, folder)
        ignored = ignored or rules.ignore(folder, name)
        folder += name
    return _Place(root, folder, rules, ignored)


def _objection_to_link(link: Path, root: Path) -> Reason | None:
    if is_secret(link):
        return "secret"
    if not (os.path.isfile(link) and is_own_file(link, root)):
        return "a link"
    return "ignored by git" if is_ignored(link) else None

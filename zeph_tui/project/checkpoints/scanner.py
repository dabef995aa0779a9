"""Listing the files that checkpoints cover. No file is opened."""

# Strings and os.path, since this runs before and after every command.
import os
import re
import stat
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base import links
from zeph_tui.project.access import Access
from zeph_tui.project.files import is_ignored
from zeph_tui.project.secrets import secret_places

MAX_FILES = 250_000
# A folder that git ignores is covered only while it is this small.
MAX_IGNORED_FILES, MAX_IGNORED_BYTES = 2_000, 50_000_000

# Programs fill these again by themselves.
CACHES = frozenset(("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"))
REPOSITORIES = frozenset((".git", ".hg", ".jj"))
_DEPENDENCIES, _ENVIRONMENT_MARK = "node_modules", "pyvenv.cfg"
_GENERATED = (
    r"(?i)[._]?(node_modules|(cmake-)?build([-_].*)?|dist|out|target|obj|bin|vendor|deps|pods|tox"
    r"|nox|next|nuxt|svelte-kit|turbo|gradle|.*cache|te?mp|coverage|htmlcov|hypothesis)"
)


class Scan(NamedTuple):
    entries: dict[str, os.stat_result]  # By name from the root.
    closed: set[str]  # The folders among them whose content is not covered.
    is_whole: bool


class Scanner:
    def __init__(self, access: Access) -> None:
        self._root = access.root
        self._is_ignored: dict[str, bool] = {}  # Of the large folders.

    def scan(self, known: Collection[str]) -> Scan:
        """A file that is `known` stays covered, whatever has become of the folder around it."""
        with links.Lister() as lister:
            return self._scan(known, lister)

    def _scan(self, known: Collection[str], lister: links.Lister) -> Scan:
        entries: dict[str, os.stat_result] = {}
        closed: set[str] = set()
        counts, sizes = Counter[str](), Counter[str]()
        ours, waiting = secret_places(), [""]
        while waiting and len(entries) <= MAX_FILES:
            folder = waiting.pop()
            lineage = lineage_of(folder)
            if not closed.isdisjoint(lineage):
                continue
            if (found := self._listing(folder, lister)) is None:
                closed.add(folder)
                continue
            size = 0
            for name, status in found.items():
                if not stat.S_ISDIR(status.st_mode):
                    size += status.st_size
                elif f"{self._root}/{name}".lower() in ours:
                    continue
                else:
                    waiting.append(name)
                entries[name] = status
            for above in lineage:
                counts[above] += len(found)
                sizes[above] += size
                is_large = counts[above] > MAX_IGNORED_FILES or sizes[above] > MAX_IGNORED_BYTES
                if is_large and self._ignores(above):
                    closed.add(above)
                    entries = {n: s for n, s in entries.items() if not n.startswith(f"{above}/")}
                    break
        is_whole = len(entries) <= MAX_FILES
        for name in [name for name in known if name not in entries]:
            if not (is_whole and closed.isdisjoint(lineage_of(name))):
                self._add(name, entries)
        return Scan(entries, closed & entries.keys(), is_whole)

    def _listing(self, folder: str, lister: links.Lister) -> dict[str, os.stat_result] | None:
        """Return None for a folder that is not to be entered."""
        last = folder.rpartition("/")[2]
        if last in REPOSITORIES or last == _DEPENDENCIES or self._is_ignored.get(folder):
            return None
        start, found = f"{folder}/" if folder else "", {}
        try:
            with lister.entries_of(f"{self._root}/{folder}") as listing:
                for entry in listing:
                    if folder and entry.name == _ENVIRONMENT_MARK:
                        return None
                    if entry.name not in CACHES:
                        try:  # noqa: SIM105  `suppress` would add a third to the time.
                            found[start + entry.name] = entry.stat(follow_symlinks=False)
                        except FileNotFoundError:
                            pass
                    if len(found) > MAX_FILES:
                        break
        except OSError:
            if not folder:
                raise
            return None
        return found

    def _add(self, name: str, entries: dict[str, os.stat_result]) -> None:
        with suppress(OSError):
            entries[name] = links.exactly(os.lstat, f"{self._root}/{name}")

    def _ignores(self, folder: str) -> bool:
        if folder not in self._is_ignored:
            self._is_ignored[folder] = is_ignored(self._root / folder, self._root)
        return self._is_ignored[folder]


def is_generated(folder: Path) -> bool:
    marks = (folder / name for name in (_ENVIRONMENT_MARK, "CACHEDIR.TAG", "conda-meta"))
    return bool(re.fullmatch(_GENERATED, folder.name)) or any(map(os.path.lexists, marks))


def lineage_of(name: str) -> list[str]:
    """Return `a`, `a/b` and `a/b/c` for the last of these."""
    return list(accumulate(name.split("/"), "{}/{}".format)) if name else []

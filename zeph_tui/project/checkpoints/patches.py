"""Changes as a unified diff, in the form that `git apply` and `patch -p1` read."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import NamedTuple

from zeph_tui.base.text import some_of
from zeph_tui.project.access import Access
from zeph_tui.project.checkpoints.scanner import lineage_of
from zeph_tui.project.checkpoints.versions import ABSENT, Change, Version
from zeph_tui.project.edits import unified_diff
from zeph_tui.project.files import is_ignored

_MAX_SHOWN_BYTES = 5_000_000
_FOLDER, _IGNORED = "a folder", "ignored by git"


class Patch(NamedTuple):
    name: str
    header: str
    hunks: str  # Bytes that are not UTF-8 are lone surrogates.

    @property
    def counts(self) -> tuple[int, int]:
        """The lines added, and those removed."""
        return self.hunks.count("\n+"), self.hunks.count("\n-")

    @property
    def remark(self) -> str:
        """What the lines do not show, such as "new file"."""
        return ", ".join(re.findall(r"(?m)^(new file|deleted file|new mode \d+)", self.header))


class Diff(NamedTuple):
    patches: list[Patch]
    unshown: dict[str, list[str]]  # The names of the other changes, by why they have no patch.

    @property
    def notes(self) -> list[str]:
        unshown = self.unshown.items()
        return [f"Also changed, and not shown ({why}): {some_of(names)}." for why, names in unshown]

    @property
    def other_files(self) -> dict[str, str]:
        """Why each has no patch. Folders and what a build leaves behind are not among them."""
        unshown = self.unshown.items()
        return {n: why for why, names in unshown if why not in (_FOLDER, _IGNORED) for n in names}

    @property
    def file_count(self) -> int:
        return len({patch.name for patch in self.patches} | self.other_files.keys())

    @property
    def text(self) -> str:
        return "".join(patch.header + patch.hunks for patch in self.patches)


def diff_of(
    runs: dict[str, list[Change]], content: Callable[[Version], bytes], access: Access
) -> Diff:
    patches, unshown = list[Patch](), dict[str, list[str]]()
    parents = {above for name in runs for above in lineage_of(name)[:-1]}
    for name, changes in sorted(runs.items()):
        for change in changes:
            path, sides = access.root / name, (change.before, change.after)
            if not change.is_saved:
                unshown.setdefault("no copy is kept", []).append(change.label)
            elif not (change.before.digest or change.after.digest):
                if name not in parents or ABSENT not in sides:
                    unshown.setdefault(_FOLDER, []).append(change.label)
            elif any(stat.S_ISREG(side.mode) for side in sides) and access.is_secret(path):
                unshown.setdefault("secret", []).append(name)
            elif change.by_command and is_ignored(path, access.root):
                unshown.setdefault(_IGNORED, []).append(name)
            elif not all(_is_text(content(side)) for side in sides):
                unshown.setdefault("binary or very long", []).append(name)
            elif len({(side.digest, _git_mode(side)) for side in sides}) == 1:
                unshown.setdefault("only its permissions", []).append(name)
            else:
                patches += _patches(change, content)
    return Diff(patches, unshown)


def _is_text(content: bytes) -> bool:
    """`git apply` refuses a whole diff in which one file is only said to differ."""
    return b"\0" not in content and len(content) <= _MAX_SHOWN_BYTES


def _patches(change: Change, content: Callable[[Version], bytes]) -> Iterator[Patch]:
    before, after = (ABSENT if side.is_folder else side for side in (change.before, change.after))
    is_other_kind = ABSENT not in (before, after) and before.is_link != after.is_link
    for old, new in [(before, ABSENT), (ABSENT, after)] if is_other_kind else [(before, after)]:
        yield _patch(change.name, old, new, content)


def _patch(name: str, old: Version, new: Version, content: Callable[[Version], bytes]) -> Patch:
    first, second = (_quoted(f"{side}/{name.lstrip('/')}") for side in "ab")
    header = f"diff --git {first} {second}\n"
    if old == ABSENT:
        first, header = os.devnull, f"{header}new file mode {_git_mode(new)}\n"
    elif new == ABSENT:
        second, header = os.devnull, f"{header}deleted file mode {_git_mode(old)}\n"
    elif _git_mode(old) != _git_mode(new):
        header += f"old mode {_git_mode(old)}\nnew mode {_git_mode(new)}\n"
    sides = content(old), content(new)
    if sides[0] == sides[1]:
        return Patch(name, header, "")
    hunks = unified_diff(*(side.decode(errors="surrogateescape") for side in sides))
    tab = "\t" if " " in name else ""  # It tells `patch` where the name ends.
    return Patch(name, f"{header}--- {first}{tab}\n+++ {second}{tab}\n", hunks)


def _git_mode(version: Version) -> str:
    if version.is_link:
        return "120000"
    return "100755" if version.mode & stat.S_IXUSR else "100644"


def _quoted(name: str) -> str:
    if name.isprintable() and not re.search(r'["\\]', name):
        return name
    plain = range(ord(" "), ord("~") + 1)
    escaped = (
        chr(b) if b in plain and b not in b'"\\' else f"\\{b:03o}" for b in os.fsencode(name)
    )
    return f'"{"".join(escaped)}"'

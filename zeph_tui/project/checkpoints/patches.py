"""Changes as a unified diff, in the form that `git apply` and `patch -p1` read."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import NamedTuple

from zeph_tui.project.access import Access
from zeph_tui.project.checkpoints.versions import ABSENT, Change, Version
from zeph_tui.project.editing import unified_diff
from zeph_tui.project.files import is_ignored
from zeph_tui.text import some_of

_MAX_SHOWN_BYTES = 5_000_000


class Patch(NamedTuple):
    name: str
    header: str
    hunks: str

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
    notes: list[str]  # On the changes that are not shown.

    @property
    def text(self) -> str:
        return "".join(patch.header + patch.hunks for patch in self.patches)


def diff_of(
    runs: dict[str, list[Change]], content: Callable[[Version], bytes], access: Access
) -> Diff:
    patches, unshown = list[Patch](), dict[str, list[str]]()
    for name, changes in sorted(runs.items()):
        for change in changes:
            path = access.root / name
            if not (change.before.is_saved and change.after.is_saved):
                unshown.setdefault("no copy is kept", []).append(change.label)
            elif not (change.before.digest or change.after.digest):
                continue  # A diff has no words for a folder.
            elif not change.after.is_link and access.is_secret(path):
                unshown.setdefault("secret", []).append(name)
            elif change.by_command and is_ignored(path, access.root):
                unshown.setdefault("ignored by git", []).append(name)
            else:
                patches += _patches(change, content)
    notes = [f"Also changed, and not shown ({why}): {some_of(n)}." for why, n in unshown.items()]
    return Diff(patches, notes)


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
    elif old.mode != new.mode:
        header += f"old mode {_git_mode(old)}\nnew mode {_git_mode(new)}\n"
    sides = content(old), content(new)
    if sides[0] == sides[1]:
        return Patch(name, header, "")
    if any(b"\0" in side or len(side) > _MAX_SHOWN_BYTES for side in sides):
        return Patch(name, header, f"Binary files {first} and {second} differ\n")
    hunks = unified_diff(*(side.decode(errors="replace") for side in sides))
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

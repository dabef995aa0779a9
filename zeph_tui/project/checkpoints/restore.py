"""Putting files back, without ever writing over what someone else has changed."""

import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base import links
from zeph_tui.config.files import replace_file
from zeph_tui.project.checkpoints import versions
from zeph_tui.project.checkpoints.scanner import CACHES, lineage_of
from zeph_tui.project.checkpoints.versions import ABSENT, Change, Version, runs_of
from zeph_tui.project.edits import save

_CHANGED = "it has changed since"
_PARTLY = "someone else changed it in between, so it stops at their version"
_NO_COPY = "checkpoints keep no copy of it"
_NOT_EMPTY = "it holds other files"


class Restored(NamedTuple):
    changes: list[Change]  # Those that were made.
    kept: dict[str, str]  # What was left, by label, each with the reason.
    has_failed: bool  # Whether another try may get further.


class _InTheWay(Exception):
    """Someone else's work prevents a change, so another try would end the same."""


def restore(root: Path, changes: list[Change], content: Callable[[Version], bytes]) -> Restored:
    """Make each path's changes in turn, where it is as the change expects. It can be repeated."""
    plan, kept = _plan(root, runs_of(changes))
    to_part = _links_to_part(root, plan, {change.name for change in changes if change.by_command})
    left: dict[Change, str] = {}
    has_failed = False

    def attempt(step: Callable[[Path, Change], None], changes: list[Change]) -> None:
        nonlocal has_failed
        for change in (change for change in changes if change not in left):
            try:
                step(root / change.name, change)
            except _InTheWay as reason:
                left[change] = str(reason)
            except links.LinkInTheWay as link:
                left[change] = str(link.strerror)
            except (NotADirectoryError, FileExistsError):
                left[change] = "a file is in its way"
            except OSError as error:
                left[change], has_failed = error.strerror or str(error), True

    old = [change for change in plan if change.before != ABSENT]
    new = [change for change in plan if change.after != ABSENT]
    attempt(_open_folder, old)
    attempt(_remove, old[::-1])
    attempt(lambda path, change: _create(path, change, content, change.name in to_part), new)
    attempt(_set_permissions, new[::-1])
    kept |= {change.label: reason for change, reason in left.items()}
    # What is named inside a folder says well enough why that is still there.
    around = {f"{above}/" for label in kept for above in lineage_of(label.rstrip("/"))[:-1]}
    for change, reason in left.items():
        if reason == _NOT_EMPTY and change.after == ABSENT and change.label in around:
            del kept[change.label]
    return Restored([change for change in plan if change not in left], kept, has_failed)


def in_the_way(root: Path, changes: list[Change]) -> dict[str, str]:
    """Return what `restore` would now leave as it is, each with the reason."""
    return _plan(root, runs_of(changes))[1]


def _plan(root: Path, runs: dict[str, list[Change]]) -> tuple[list[Change], dict[str, str]]:
    plan, kept = [], {}
    for name, changes in sorted(runs.items()):
        now = target = _version_at(root / name)
        for change in changes:
            is_half_done = target == ABSENT and _needs_removal(change)  # By an earlier try.
            if change.is_saved and (target == change.before or is_half_done):
                target = change.after
        last = changes[-1]
        if target != now:
            plan.append(Change(name, now, target))
        if target != last.after:
            is_saved = all(change.is_saved for change in changes)
            kept[last.label] = _NO_COPY if not is_saved else _CHANGED if target == now else _PARTLY
    return plan, kept


def _version_at(path: Path) -> Version:
    try:
        return versions.read(path)[0]
    except OSError:
        return Version.unsaved(0)


def _links_to_part(root: Path, plan: list[Change], by_command: set[str]) -> set[str]:
    """A command may have made a hard link, and to write into that would change another file."""
    alike = defaultdict[tuple[int, int, int, Version], list[str]](list)
    for change in plan:
        if change.name in by_command and stat.S_ISREG(change.before.mode):
            with suppress(OSError):
                now = links.exactly(os.lstat, root / change.name)
                alike[now.st_nlink, now.st_dev, now.st_ino, change.after].append(change.name)
    return {name for (count, *_), names in alike.items() if len(names) < count for name in names}


def _needs_removal(change: Change) -> bool:
    is_same_kind = stat.S_IFMT(change.before.mode) == stat.S_IFMT(change.after.mode)
    return change.before.is_link or not is_same_kind


def _open_folder(path: Path, change: Change) -> None:
    if change.before.is_folder and change.before.mode & stat.S_IRWXU != stat.S_IRWXU:
        links.chmod(path, stat.S_IMODE(change.before.mode) | stat.S_IRWXU)


def _remove(path: Path, change: Change) -> None:
    if not _needs_removal(change):
        return
    if not change.before.is_folder:
        links.exactly(os.unlink, path)
        return
    with links.entries_of(path) as entries:
        holds_only_caches = CACHES.issuperset(entry.name for entry in entries)
    if holds_only_caches:
        links.exactly(shutil.rmtree, path)
    else:
        _chmod(path, change.before)
        raise _InTheWay(_NOT_EMPTY)


def _create(
    path: Path, change: Change, content: Callable[[Version], bytes], must_part: bool
) -> None:
    after, permissions = change.after, stat.S_IMODE(change.after.mode)
    if after.is_folder:
        if not _version_at(path).is_folder:
            with links.folder_of(path, make=True) as folder:
                os.mkdir(path.name, permissions | stat.S_IRWXU, dir_fd=folder)
    elif after.is_link:
        with links.folder_of(path, make=True) as folder:
            os.symlink(os.fsdecode(content(after)), path.name, dir_fd=folder)
    elif must_part:
        replace_file(path, content(after), permissions)
    elif after.digest != change.before.digest or change.before.is_link:
        save(path, content(after), permissions)


def _set_permissions(path: Path, change: Change) -> None:
    if not change.after.is_link:
        _chmod(path, change.after)


def _chmod(path: Path, version: Version) -> None:
    # Only its owner may, even to change nothing.
    if links.exactly(os.lstat, path).st_mode != version.mode:
        links.chmod(path, stat.S_IMODE(version.mode))

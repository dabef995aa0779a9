"""Putting files back, without ever writing over what someone else has changed."""

import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from zeph_tui.project.access import real
from zeph_tui.project.checkpoints import versions
from zeph_tui.project.checkpoints.scanning import CACHES
from zeph_tui.project.checkpoints.versions import ABSENT, Change, Version
from zeph_tui.project.saving import save

_CHANGED = "it has changed since"
_PARTLY = "someone else changed it in between, so it stops at their version"
_NO_COPY = "checkpoints keep no copy of it"


class Restored(NamedTuple):
    changes: list[Change]  # Those that were made.
    kept: dict[str, str]  # What was left, by label, each with the reason.
    has_failed: bool  # Whether another try may get further.


def restore(
    root: Path, runs: dict[str, list[Change]], content: Callable[[Version], bytes]
) -> Restored:
    """Make each path's changes in turn, where it is as the change expects. It can be repeated."""
    plan, kept = _plan(root, runs)
    failed: dict[str, str] = {}

    def attempt(step: Callable[[Path, Change], None], changes: list[Change]) -> None:
        for change in (change for change in changes if change.label not in failed):
            path = root / change.name
            try:
                if real(path.parent) != path.parent:
                    kept[change.label] = "a folder above it is now a link"
                else:
                    step(path, change)
            except OSError as error:
                failed[change.label] = error.strerror or str(error)

    attempt(_open_folder, plan)
    attempt(_remove, plan[::-1])
    attempt(lambda path, change: _create(path, change, content), plan)
    attempt(_set_permissions, plan[::-1])
    left = {label for label, reason in kept.items() if reason != _PARTLY} | failed.keys()
    return Restored(
        [change for change in plan if change.label not in left], kept | failed, bool(failed)
    )


def _plan(root: Path, runs: dict[str, list[Change]]) -> tuple[list[Change], dict[str, str]]:
    plan, kept = [], {}
    for name, changes in sorted(runs.items()):
        now = target = _version_at(root / name)
        for change in changes:
            if change.after.is_saved and change.before.is_saved and target == change.before:
                target = change.after
        last = changes[-1]
        if target != now:
            plan.append(Change(name, now, target))
        if target != last.after:
            is_saved = all(change.before.is_saved and change.after.is_saved for change in changes)
            kept[last.label] = _NO_COPY if not is_saved else _CHANGED if target == now else _PARTLY
    return plan, kept


def _version_at(path: Path) -> Version:
    """What lies behind a link is not the file that was recorded."""
    try:
        return versions.read(path)[0] if real(path.parent) == path.parent else ABSENT
    except OSError:
        return Version.unsaved(0)


def _open_folder(path: Path, change: Change) -> None:
    if change.before.is_folder and change.before.mode & stat.S_IRWXU != stat.S_IRWXU:
        path.chmod(stat.S_IMODE(change.before.mode) | stat.S_IRWXU)


def _remove(path: Path, change: Change) -> None:
    before, after = change.before, change.after
    is_same_kind = stat.S_IFMT(before.mode) == stat.S_IFMT(after.mode)
    if before == ABSENT or (is_same_kind and not before.is_link):
        return
    if not before.is_folder:
        path.unlink()
    elif CACHES.issuperset(os.listdir(path)):  # noqa: PTH208
        shutil.rmtree(path)
    elif after != ABSENT:  # Otherwise it stays, for the sake of what someone else has put in it.
        path.rmdir()


def _create(path: Path, change: Change, content: Callable[[Version], bytes]) -> None:
    after = change.after
    if after.is_folder:
        path.mkdir(parents=True, exist_ok=True)
    elif after.is_link:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.fsdecode(content(after)))
    elif after != ABSENT and (after.digest != change.before.digest or change.before.is_link):
        save(path, content(after), stat.S_IMODE(after.mode))


def _set_permissions(path: Path, change: Change) -> None:
    if change.after != ABSENT and not change.after.is_link:
        path.chmod(stat.S_IMODE(change.after.mode))

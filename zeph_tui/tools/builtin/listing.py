"""The files below a path, for `list_files` and `search_files`, and a page of what they find."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from zeph_tui.base.text import some_of
from zeph_tui.project.gitignore import path_regex
from zeph_tui.project.project import Project
from zeph_tui.tools.builtin.arguments import Target
from zeph_tui.tools.tool import ToolError

WALK_SECONDS = 10
_MAX_GLOBS = 64


class Listing(NamedTuple):
    files: dict[str, str]  # Those that may be read unasked: real paths, by their names from here.
    skipped: defaultdict[str, list[str]]  # By the reason.
    notes: list[str]

    @property
    def note_on_skipped(self) -> list[str]:
        """Only what git ignores is named, since a job may read that unasked."""
        reasons = []
        for reason, names in self.skipped.items():
            which = f" ({some_of(names, 3, 30)})" if reason == "ignored by git" else ""
            reasons.append(f"{len(names):,} {'linked' if reason == 'a link' else reason}{which}")
        return [f"[Skipped: {'; '.join(reasons)}.]"] if reasons else []


def listing_of(
    target: Target, glob: str, project: Project, on_file: Callable[[str, bool], None] | None = None
) -> Listing:
    """`on_file` gets each file that the walk passes, and whether it is listed and is no link."""
    if not target.path.exists():
        raise target.missing()
    listing, fits = Listing({}, defaultdict(list), []), _matcher(glob)
    if not target.path.is_dir():
        return listing._replace(files={target.name: str(target.path)})
    prefix, deadline = prefix_of(target), time.monotonic() + WALK_SECONDS
    top = str(target.path).removesuffix("/") + "/"
    entries = project.access.walk(target.path, top=target.path)
    for count, (name, reason, path) in enumerate(entries, 1):
        is_folder = name[-1] == "/"
        if is_fitting := is_folder or fits(name, prefix):
            if reason:
                listing.skipped[reason].append(prefix + name)
            else:
                listing.files[prefix + name] = path
        if on_file and not is_folder:
            on_file(top + name, is_fitting and not reason and path == top + name)
        if time.monotonic() > deadline:
            listing.notes.append(f"[Time ran out after {count:,} files. Name a smaller folder.]")
            break
    if glob and not listing.files:
        listing.notes.append("[No file fits the glob.]")
    return listing


def prefix_of(folder: Target) -> str:
    return "" if folder.name == "." else folder.name.rstrip("/") + "/"


def fitting(lines: Sequence[str], room: int) -> list[str]:
    """Return as many lines as there is room for, and at least one."""
    ends = accumulate(len(line) + 1 for line in lines)
    return list(lines[: max(sum(end <= room for end in ends), 1)])


def _matcher(glob: str) -> Callable[[str, str], bool]:
    """As in .gitignore, a glob with no folder in it fits at any depth. A `!` turns it round."""
    if not glob:
        return lambda *_: True
    is_negated = glob.startswith("!")
    globs = list(islice(_spelled_out(glob.removeprefix("!")), _MAX_GLOBS + 1))
    anchored = (each.removeprefix("./") if "/" in each[:-1] else f"**/{each}" for each in globs)
    patterns = list(filter(None, map(path_regex, anchored)))
    if not len(patterns) == len(globs) <= _MAX_GLOBS:
        raise ToolError("The glob is broken or too long. Write one such as *.py or src/*.{c,h}.")

    def fits(name: str, prefix: str) -> bool:
        # Models write a glob from the folder that they search, and also from the current one.
        paths = (name, prefix + name) if "/" in glob and prefix else (name,)
        return any(each.search(path) for each in patterns for path in paths) != is_negated

    return fits


def _spelled_out(glob: str) -> Iterator[str]:
    """Yield `a.c` and `a.h` for `a.{c,h}`."""
    if not (braces := re.search(r"\{([^{}]*)\}", glob)):
        yield glob
        return
    for choice in braces[1].split(","):
        yield from _spelled_out(glob[: braces.start()] + choice.strip() + glob[braces.end() :])

"""Finding a file of the project from a few letters of its name."""

import os
import re
import time
from bisect import bisect
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import accumulate, islice

from zeph_tui.base.concurrency import in_background
from zeph_tui.base.text import compiled_late, printable
from zeph_tui.project.mentions import MAX_PATH, as_mention, find
from zeph_tui.project.project import Project

MAX_SHOWN = 50
_FEW = 8
_MAX_FILES = 300_000
_MAX_IN_A_FOLDER = 5000
_CANDIDATES = 200
_MAX_NARROWED = 3000
_FRESH_SECONDS = 2
_BEING_TYPED = compiled_late(r'(?<![^\s(\[\u3000-\u9fff])@("[^"]*|(?:\\ |[^\s"@])*)$')


def being_typed(before_cursor: str) -> str | None:
    """Return the mention that ends at the cursor, without its @."""
    match = _BEING_TYPED.search(before_cursor[-MAX_PATH:])
    return match[1] if match else None


def completed(name: str) -> str:
    """Return what a chosen name puts in the draft. A folder's is left open, to go on from."""
    return as_mention(name).removesuffix('"') if name.endswith("/") else f"{as_mention(name)} "


class _Column:
    """Many names, searched by native code. A search gives the places of its first matches."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._joined = "\n" + "\n".join(names)
        self._ends = list(accumulate(len(name) + 1 for name in names))
        self._narrowed: dict[int, tuple[str, dict[int, str] | None]] = {}

    def holding(self, text: str) -> set[int]:
        """A newline in `text` stands for the start of a name."""
        found = islice(re.finditer(re.escape(text), self._joined), _CANDIDATES)
        return {bisect(self._ends, match.start()) for match in found}

    def holding_letters(self, letters: str, slips: int = 0) -> set[int]:
        """Find the names that have the letters in order, but for `slips` of them."""
        from rapidfuzz import distance, process

        # One more letter only narrows a search, so one that found all need not be repeated.
        start, among = self._narrowed.get(slips, ("", None))
        names = among if among is not None and letters.startswith(start) else self.names
        common, cutoff = distance.LCSseq.similarity, len(letters) - slips
        matches = process.extract_iter(letters, names, scorer=common, score_cutoff=cutoff)
        found = {place: name for name, _, place in islice(matches, _MAX_NARROWED)}
        if len(found) < _MAX_NARROWED and names is self.names:
            self._narrowed[slips] = letters, found
        return set(islice(found, _CANDIDATES))


class Listing:
    def __init__(self, names: Iterable[str]) -> None:
        import rapidfuzz  # noqa: F401  Here it loads in the thread, and not at a key press.

        # The first matches are taken, and the shortest names match the most tightly.
        self._names = sorted(names, key=lambda name: len(_last_part(name)) * 1000 + len(name))
        self._paths = _Column([name.lower() for name in self._names])
        self._last_parts = _Column([_last_part(path) for path in self._paths.names])

    def search(self, typed: str) -> list[str]:
        typed, paths, lasts = typed.lower(), self._paths, self._last_parts
        found = lasts.holding(f"\n{typed}") | lasts.holding(typed)
        is_in_a_name = bool(found)
        if len(found) < MAX_SHOWN and "/" not in typed:
            found |= lasts.holding_letters(typed)
        found |= paths.holding(typed)
        if not found and len(typed) > 3 and "/" not in typed:
            found = lasts.holding_letters(typed, slips=1)
        best = self._ranked(typed, found)
        if len(best) < _FEW and not is_in_a_name:  # Letters from all over a path mean least.
            best += self._ranked(typed, paths.holding_letters(typed) - found)
        return best[:MAX_SHOWN]

    def _ranked(self, typed: str, places: set[int]) -> list[str]:
        paths, lasts = self._paths.names, self._last_parts.names
        order = sorted(places, key=lambda n: (_rank(typed, paths[n], lasts[n]), n))
        return [self._names[n] for n in order]


class FileIndex:
    """The project's files. They are listed in a thread, and a search never waits for that."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._listing: Listing | None = None
        self._work: Future[None] | None = None
        self._stale_at = 0.0

    def refresh(self) -> Future[None] | None:
        """List them again, unless that was just done. Return the work, if any is under way."""
        if self._work is None or self._work.done():
            self._work = in_background(self._list) if time.monotonic() >= self._stale_at else None
        return self._work

    def _list(self) -> None:
        began = time.monotonic()
        self._listing = Listing(_names(self.project))
        ended = time.monotonic()
        self._stale_at = ended + max(_FRESH_SECONDS, 20 * (ended - began))

    def search(self, typed: str) -> list[str]:
        """Return names for a partial mention: those that go on from it, then looser matches."""
        typed = typed.removeprefix('"').replace("\\ ", " ")
        names = going_on_from(typed, self.project)
        is_browsing = typed[-1:] in ("", "/") or typed.startswith(("/", "~", "../"))
        if self._listing and not (is_browsing and names) and _is_a_name(typed):
            names += self._listing.search(typed.removeprefix("./"))
        return list(dict.fromkeys(names))[:MAX_SHOWN]


def _names(project: Project) -> Iterator[str]:
    """Yield the files and their folders, as they are named from the project's folder."""
    root, access = project.root, project.access
    if not access.contains(root):
        return
    inside = "".join(f"{part}/" for part in project.folder.relative_to(root).parts)
    up, seen = "../" * inside.count("/"), {"", inside}
    for name, skipped, _ in islice(access.walk(root), _MAX_FILES):
        while not skipped and _can_be_typed(name) and name not in seen:
            yield name[len(inside) :] if name.startswith(inside) else up + name
            if name.endswith("/"):
                seen.add(name)
            name = name[: name.rfind("/", 0, -1) + 1]


def going_on_from(typed: str, project: Project) -> list[str]:
    """Look in the folder itself, which also has what is new, ignored or outside the project."""
    folder, slash, start = typed.rpartition("/")
    names, start = [], start.lower()
    if (path := find(folder + slash or ".", project)) is None:
        return []
    try:
        with os.scandir(path) as found:
            for entry in islice(found, _MAX_IN_A_FOLDER):
                is_hidden = entry.name.startswith(".") and not start
                if entry.name.lower().startswith(start) and not is_hidden:
                    names.append(entry.name + "/" if _is_folder(entry) else entry.name)
    except (OSError, ValueError):
        pass  # What could be listed is still worth offering.
    return [folder + slash + name for name in sorted(names, key=str.lower) if _can_be_typed(name)]


def _can_be_typed(name: str) -> bool:
    """Python calls an odd space or a joiner unprintable, but real names hold them."""
    return name.isprintable() or (name == printable(name) and not re.search(r"[\t\n]", name))


def _is_a_name(typed: str) -> bool:
    """A range of lines or a pattern is complete as it is."""
    return bool(re.search(r"\w", typed)) and not re.search(r"[:#*?]", typed)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112


def _last_part(name: str) -> str:
    return name[name.rfind("/", 0, -1) + 1 :]


def _rank(typed: str, path: str, last: str) -> int:
    letters = iter(last)
    is_in_last = all(letter in letters for letter in typed.rpartition("/")[2])
    ways = (
        f"/{path}".endswith(f"/{typed}") or last.partition(".")[0] == typed,
        last.startswith(typed),
        typed in last,
        is_in_last and last[0] == typed.rpartition("/")[2][:1],
        typed in path,
        is_in_last,
        True,
    )
    return ways.index(True)

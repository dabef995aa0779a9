"""Attaching the text files of a folder or a pattern, and saying what was skipped."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from zeph_tui.base.messages import PLAIN_TEXT, Attachment
from zeph_tui.base.text import size_in_words, some_of
from zeph_tui.project.access import Access
from zeph_tui.project.files import HEAD_BYTES, Entry, is_binary
from zeph_tui.project.ignoring import path_regex
from zeph_tui.project.mentions import find, is_pattern
from zeph_tui.project.project import Project
from zeph_tui.project.reading import LIMITS, Attached, AttachmentError, read_named, type_of

MAX_FILES = 500
MAX_BYTES = 4_000_000
_MAX_TO_SEARCH = 200_000
_MAX_NAMED = 5
_MAX_WILDCARDS = 8  # Matching takes time by the power of their number.
_PRIVATE_KEY = rb"\s*-----BEGIN [A-Z ]*PRIVATE KEY"


def start_of(name: str, project: Project) -> str:
    """Return what the names of all a folder's or a pattern's files begin with."""
    if not is_pattern(name, project):
        return name.rstrip("/") + "/"
    start = ""
    for part in name.split("/")[:-1]:
        if is_pattern(start + part, project):
            break
        start += f"{part}/"
    return start


def read_group(name: str, project: Project, encoding: str | None = None) -> Attached:
    start = start_of(name, project)
    folder, pattern = find(start or ".", project), name[len(start) :]
    if folder is None:
        raise AttachmentError(f"{name} matches no file: there is no folder {start}.")
    files: list[Attachment] = []
    notices: list[str] = []
    skipped: dict[str, list[str]] = defaultdict(list)
    total = 0
    access, is_whole = project.access, not pattern.strip("/")
    for entry in access.walk(folder) if is_whole else _matching(access, folder, pattern, name):
        shown = start.removeprefix("./") + entry.name
        read = entry.skipped or _text_file(folder / entry.name, shown, encoding)
        if isinstance(read, str):
            skipped[read].append(shown)
            continue
        files += read.files
        notices += read.notices
        total += len(files[-1].data)
        if len(files) > MAX_FILES or total > MAX_BYTES:
            raise AttachmentError(
                f"{name} is over the limit for a folder or a pattern, which is {MAX_FILES} files "
                f"and {size_in_words(MAX_BYTES)}. Name a part of it."
            )
    account = "; ".join(
        f"{some_of(names, _MAX_NAMED, max_length=80)} ({reason})"
        for reason, names in skipped.items()
    )
    if not files:
        cause = "matches no file" if is_pattern(name, project) else "is a folder with no file"
        rest = f" Skipped: {account}. A file that you name is not skipped." if account else ""
        raise AttachmentError(f"{name} {cause} to attach.{rest}")
    if account:
        notices.append(f"Skipped in {name}: {account}.")
    return Attached(tuple(files), tuple(notices), sum(map(len, skipped.values())))


def _matching(access: Access, folder: Path, pattern: str, name: str) -> Iterator[Entry]:
    if len(re.findall(r"\*+", pattern)) > _MAX_WILDCARDS:
        raise AttachmentError(f"{name} has more than {_MAX_WILDCARDS} wildcards. Use fewer.")
    braces = re.fullmatch(r"(.*)\{([^{}]*,[^{}]*)\}(.*)", pattern)
    forms = [braces[1] + word + braces[3] for word in braces[2].split(",")] if braces else [pattern]
    regexes = [regex for form in forms if (regex := path_regex(form))]
    is_deep = "**" in pattern or pattern.endswith("/")
    depth = max(form.count("/") for form in forms)
    entries = access.walk(folder, lambda below: is_deep or below.count("/") <= depth)
    for count, entry in enumerate(entries):
        if count > _MAX_TO_SEARCH:
            raise AttachmentError(
                f"{name} would search over {_MAX_TO_SEARCH:,} files. Begin it with a folder."
            )
        if entry.name.endswith("/") or any(regex.search(entry.name) for regex in regexes):
            yield entry


def _text_file(path: Path, name: str, encoding: str | None) -> Attached | str:
    """Read a file, or return why it is skipped."""
    try:
        with path.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
        if is_binary(head) or type_of(head, name) != PLAIN_TEXT:
            return "binary"
        if re.match(_PRIVATE_KEY, head):
            return "secret"
        if path.stat().st_size > LIMITS["text"]:
            return f"over the limit of {size_in_words(LIMITS['text'])}"
        return read_named(path, name, encoding=encoding)
    except OSError:
        return "unreadable"
    except AttachmentError:
        return "binary, or not UTF-8"

"""Gathering the files that a prompt names, and holding them to what the model takes."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from zeph_tui.base.errors import did_you_mean
from zeph_tui.base.messages import Attachment
from zeph_tui.base.text import counted, size_in_words
from zeph_tui.project.groups import read_group, start_of
from zeph_tui.project.mentions import find, is_pattern, mentions_in, path_of, without_lines
from zeph_tui.project.project import Project
from zeph_tui.project.reading import PLURALS, Attached, AttachmentError, read_named
from zeph_tui.selection.selection import Selection

__all__ = ["Attached", "AttachmentError", "Prompt", "attach", "check_taken", "read_attachments"]

MAX_IN_ONE_PROMPT = 20_000_000
LONGEST_PROMPT = 10_000_000  # In characters: over twice the largest context window.
_MAX_TO_SUGGEST_FROM = 10_000


class _Parts(NamedTuple):
    text: str
    attachments: tuple[Attachment, ...]


class Prompt(_Parts):
    """What the user sends. Typed, pasted or piped, it is held to the limit here."""

    def __new__(cls, text: str, attachments: tuple[Attachment, ...] = ()) -> Self:
        if len(text) > LONGEST_PROMPT:
            raise AttachmentError(
                f"The prompt has {len(text):,} characters, and the limit is {LONGEST_PROMPT:,}. "
                "Send a part of it."
            )
        return super().__new__(cls, text, attachments)


def read_attachments(
    typed: str, project: Project, earlier: Prompt | None = None
) -> tuple[Attachment, ...]:
    return attach(typed, project, earlier).files


def attach(
    typed: str,
    project: Project,
    earlier: Prompt | None = None,
    *,
    named: Iterable[str] = (),
    ready: Iterable[Attachment] = (),
    encoding: str | None = None,
) -> Attached:
    """Read what typed text mentions and what is `named` apart from it, and add what is `ready`.

    `earlier` is the prompt that the text is an edit of.
    """
    old = earlier.attachments if earlier else ()
    old_names = {file.name for file in old}
    old_mentions = mentions_in(earlier.text, project, old_names) if earlier else ()
    before = {name: _files_of(name, old, project) for name in old_mentions}
    files: dict[str, Attachment] = {}
    notices: list[str] = []
    skipped = 0
    for name in dict.fromkeys([*mentions_in(typed, project, old_names), *named]):
        # What was mere text, such as a pasted log, stays text. A file that is gone is kept.
        if name in before and not (before[name] and is_there(name, project)):
            read = Attached(before[name])
        else:
            read = _read(name, project, encoding)
        files |= {file.name: file for file in read.files}
        notices += read.notices
        skipped += read.skipped
        hold_to_limit(list(files.values()))
    mentioned = {file.name for found in before.values() for file in found} | files.keys()
    everything = [*files.values(), *(file for file in old if file.name not in mentioned), *ready]
    hold_to_limit(everything)
    return Attached(tuple(everything), tuple(notices), skipped)


def check_taken(files: Iterable[Attachment], selection: Selection) -> None:
    for file in files:
        if not selection.spec.takes(file.kind):
            raise AttachmentError(
                f"{file.name} cannot be attached: {selection.title} takes no {PLURALS[file.kind]}. "
                "Choose a model that does, or attach text."
            )


def is_group(name: str, project: Project) -> bool:
    name = without_lines(name, project)[0]
    return is_pattern(name, project) or os.path.isdir(find(name, project) or "")  # noqa: PTH112


def _read(name: str, project: Project, encoding: str | None) -> Attached:
    file, lines = without_lines(name, project)
    if is_group(name, project):
        if lines:
            raise AttachmentError(f"{name} cannot be attached: only one file has a range of lines.")
        return read_group(name, project, encoding)
    try:
        return read_named(find(file, project) or path_of(file, project), file, lines, encoding)
    except AttachmentError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise AttachmentError(
            f"{name} cannot be attached: {cause}.{_advice(file, project)} "
            "To send the name as text, put it in backticks."
        ) from None


def _advice(name: str, project: Project) -> str:
    if find(name, project):
        return ""
    if (file := re.split("[:：#]", name)[0]) != name and find(file, project):
        return f" A range of lines is written {file}:10-30."
    try:
        neighbours = os.listdir(path_of(name, project).parent)[:2000]  # noqa: PTH208
    except (OSError, ValueError):
        neighbours = []
    last = Path(name).name
    entries = islice(project.access.walk(project.root), _MAX_TO_SUGGEST_FROM)
    namesakes = (e.name for e in entries if not e.skipped and f"/{e.name}".endswith(f"/{last}"))
    if namesake := next(namesakes, None):
        return f" Did you mean {namesake}?"
    return did_you_mean(last, neighbours)


def _files_of(name: str, files: Sequence[Attachment], project: Project) -> tuple[Attachment, ...]:
    """Return the files that a mention brought when it was sent."""
    own = tuple(file for file in files if file.name == name)
    if own or not (is_group(name, project) or name.endswith("/")):
        return own
    start = start_of(name, project).removeprefix("./")
    return tuple(f for f in files if f.name.startswith(start) and (start or find(f.name, project)))


def is_there(name: str, project: Project) -> bool:
    return is_group(name, project) or find(without_lines(name, project)[0], project) is not None


def hold_to_limit(files: Sequence[Attachment]) -> None:
    if (total := sum(len(file.data) for file in files)) > MAX_IN_ONE_PROMPT:
        names = ", ".join(file.name for file in files)
        raise AttachmentError(
            f"{names if len(files) < 10 else counted(len(files), 'file')} come to "
            f"{size_in_words(total)}, and the limit for one prompt is "
            f"{size_in_words(MAX_IN_ONE_PROMPT)}. Send fewer at a time."
        )

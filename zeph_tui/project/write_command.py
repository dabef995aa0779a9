"""`/write`: saving a code block as a file, or over some of its lines."""

import os
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable, size_in_words
from zeph_tui.project.access import real
from zeph_tui.project.attachments import split_at
from zeph_tui.project.edits import Edit, TextFile, content_of
from zeph_tui.project.mentions import find, path_of, without_lines
from zeph_tui.project.project import Project


def planned_write(typed: str, code: str, project: Project) -> tuple[Edit, str]:
    """Return the edit, and the question to ask first, if any.

    The name is read as a mention is, so `a.py:10-30` replaces only those lines.
    """
    name, lines = without_lines(typed, project)
    if "\0" in name or name.endswith("/"):
        raise UserError(f"{name} is not the name of a file.")
    # A bare name may be new here and in use at the project's top. It then means the new one.
    named = (find(name, project) if lines or "/" in name else None) or path_of(name, project)
    path, code = real(named), encodable(code).removesuffix("\n") + "\n"
    old = content_of(path, name)
    if lines and old is None:
        raise UserError(f"There is no file {name} to replace lines of.")

    def change(file: TextFile) -> TextFile:
        before, _, after = split_at(file.plain, lines, name) if lines else ("", "", "")
        is_unended = after and not file.plain.endswith("\n")
        return file.changed(file.plain, (before + code + after)[: -1 if is_unended else None])

    if old and not lines and not _is_text(old):
        about = f"{name} holds {size_in_words(len(old))} that are not text."
        edit = Edit(name, path, old, code.encode(), about)
    else:
        edit = Edit.planned(name, path, old, change)
    # The user has typed the name, but a clone can hold a link that leads anywhere.
    is_linked = path != Path(os.path.normpath(named))
    if is_linked and (objection := project.access.objection_to_writing(path)):
        return edit, f"Write to {path}? It is {objection.reason}."
    return edit, "" if old is None else f"Replace {typed}?"


def _is_text(raw: bytes) -> bool:
    try:
        return bool(TextFile.of(raw, ""))
    except UserError:
        return False

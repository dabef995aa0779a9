"""Saving a code block as a file, with a look at what it would replace."""

import os
import stat
from pathlib import Path
from typing import NamedTuple, Self

from zeph_tui.config.files import write_atomically
from zeph_tui.decoding import as_text, encoding_of, read_file
from zeph_tui.errors import UserError
from zeph_tui.project.mentions import find, path_of, without_lines
from zeph_tui.project.project import Project
from zeph_tui.project.reading import LIMITS, split_at
from zeph_tui.project.root import project_root, working_folder
from zeph_tui.text import encodable, size_in_words


class FileChange(NamedTuple):
    name: str
    path: Path
    old: bytes | None  # None if there is no such file yet.
    text: str

    @classmethod
    def planned(cls, name: str, text: str) -> Self:
        """The name is read as a mention is, so `a.py:10-30` replaces only those lines."""
        name, lines = without_lines(name, Project(working_folder()))
        if "\0" in name or name.endswith("/"):
            raise UserError(f"{name} is not the name of a file.")
        # A bare name may be new here and in use at the project's top. It then means the new one.
        found = find(name, Project(working_folder())) if lines or "/" in name else None
        path = Path(os.path.realpath(found or path_of(name, Project(working_folder()))))
        old, text = _content(path, name), encodable(text).removesuffix("\n") + "\n"
        if lines:
            if old is None:
                raise UserError(f"There is no file {name} to replace lines of.")
            before, _, after = split_at(as_text(old, name), lines, name)
            text = before + text + after
        return cls(name, path, old, text)

    @property
    def changes_nothing(self) -> bool:
        return self._old_text == self.text

    @property
    def is_through_link(self) -> bool:
        """A clone can hold a link that leads out of it, where the name does not say so."""
        root = project_root()
        looks_inside = Path(os.path.normpath(path_of(self.name, Project(working_folder()))))
        return looks_inside.is_relative_to(root) and not self.path.is_relative_to(root)

    @property
    def diff(self) -> str:
        from difflib import unified_diff

        if (old := self._old_text) is None:
            return f"{self.name} holds {size_in_words(len(self.old or b''))} that are not text."
        before, after = (text.removesuffix("\n").split("\n") for text in (old, self.text))
        lines = unified_diff(before if old else [], after, self.name, self.name, lineterm="")
        return "\n".join(lines) or "Only the line break at the end is new."

    def apply(self) -> None:
        """Write it whole. A file that is replaced keeps its mode, encoding and line ends."""
        if _content(self.path, self.name) != self.old:
            raise UserError(f"{self.name} has changed meanwhile, so it was not written.")
        try:
            if self.old is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with self.path.open("xb") as stream:
                    stream.write(self.text.encode())
            elif not os.access(self.path, os.W_OK):
                raise UserError(f"{self.name} is read-only, so it was not written.")
            else:
                mode = stat.S_IMODE(self.path.stat().st_mode)
                write_atomically(self.path, self._saved_like(self.old), mode)
        except OSError as error:
            raise UserError(f"Cannot write {self.name}: {error.strerror}.") from None

    @property
    def _old_text(self) -> str | None:
        try:
            return as_text(self.old or b"", self.name)
        except UserError:
            return None

    def _saved_like(self, old: bytes) -> bytes:
        if self._old_text is None:
            return self.text.encode()
        encoding = encoding_of(old)
        line_end = "\r\n" if "\r\n" in old.decode(encoding) else "\n"
        return self.text.replace("\n", line_end).encode(encoding)


def _content(path: Path, name: str) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path):  # noqa: PTH113
        raise UserError(f"{name} is a folder, or not an ordinary file. Name a file.")
    return read_file(path, LIMITS["text"], "That is too much to replace from here.")

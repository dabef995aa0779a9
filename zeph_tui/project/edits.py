"""Changing the user's files: all of a change or none, and nothing but what was named."""

import codecs
import difflib
import os
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, Self

from zeph_tui.base import links
from zeph_tui.base.decoding import as_text, encoding_of, read_file
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable, plain_ends, some_of
from zeph_tui.config.files import replace_file

MAX_FILE_BYTES = 20_000_000

_MAX_PAIRS = 500_000_000  # The shortest diff takes a bit of memory for each pair of lines.
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_CODECS = {  # The longer marks come first, since they begin as the shorter ones do.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class TextFile(NamedTuple):
    """A file's text exactly as it is saved, and what it takes to save other text alike."""

    mark: bytes
    codec: str
    text: str

    @classmethod
    def of(cls, raw: bytes, name: str) -> Self:
        as_text(raw, name)  # It refuses what is not text.
        mark = next(filter(raw.startswith, _CODECS), b"")
        codec = _CODECS.get(mark) or encoding_of(raw)
        return cls(mark, codec, raw[len(mark) :].decode(codec))

    @property
    def plain(self) -> str:
        return plain_ends(self.text)

    def changed(self, seen: str, wanted: str, restore: Callable[[str], str] = str) -> Self:
        """Make the change from `seen` to `wanted`, where `seen` shows this text line for line.

        A line that is the same in both keeps its bytes. `restore` is applied to the others.
        """
        own, old, new = _lines(self.text), _lines(seen), _lines(wanted)
        if not (ends := [end for _, end in own if end]):
            return self._replace(text=encodable(restore(wanted)))
        pieces = []
        matcher = _Matcher([line for line, _ in old], [line for line, _ in new])
        for kind, old_start, old_stop, start, stop in matcher.get_opcodes():
            for offset, (line, end) in enumerate(new[start:stop]):
                near = max(min(old_start + offset, old_stop - 1), 0)
                line = own[near][0] if kind == "equal" else encodable(restore(line))
                pieces.append(line + (end and ends[min(near, len(ends) - 1)]))
        return self._replace(text="".join(pieces))

    def encoded(self) -> bytes:
        return self.mark + self.text.encode(self.codec)


class Edit(NamedTuple):
    """A change that has been worked out, and may wait for the user before it is made."""

    name: str
    path: Path  # With every link resolved.
    before: bytes | None  # None if there is no such file yet.
    after: bytes | None  # None deletes it.
    diff: str = ""
    mode: int | None = None  # The permissions of a file that is moved or deleted.

    @classmethod
    def planned(
        cls, name: str, path: Path, before: bytes | None, change: Callable[[TextFile], TextFile]
    ) -> Self:
        check_writable(path, name)
        old = TextFile.of(before or b"", name)
        new = change(old)
        return cls(name, path, before, new.encoded(), titled_diff(old.plain, new.plain, name))

    def apply(self) -> None:
        if content_of(self.path, self.name) != self.before:
            raise UserError(f"{self.name} changed while the edit waited, so it was not written.")
        try:
            if self.after is None:
                links.exactly(os.unlink, self.path)
            else:
                save(self.path, self.after, self.mode)
        except OSError as error:
            raise UserError(f"Cannot write {self.name}: {error.strerror}.") from None


def apply_all(edits: Sequence[Edit]) -> None:
    """Make every edit or none. Deletions come last, since they are the hardest to take back."""
    made: list[tuple[Edit, list[Path]]] = []
    try:
        for edit in sorted(edits, key=lambda edit: edit.after is None):
            new_folders = missing_folders(edit.path)
            edit.apply()
            made.append((edit, new_folders))
    except UserError as error:
        stuck = []
        for edit, new_folders in reversed(made):
            try:
                edit._replace(before=edit.after, after=edit.before).apply()
                _remove_empty(new_folders)
            except UserError:
                stuck.append(edit.name)
        outcome = f"{some_of(stuck)} could not be put back." if stuck else "No file was changed."
        raise UserError(f"{error} {outcome}" if len(edits) > 1 else str(error)) from None


def check_writable(path: Path, name: str) -> None:
    if os.path.lexists(path) and not os.access(path, os.W_OK):
        raise UserError(f"{name} is read-only.")


def content_of(path: Path, name: str) -> bytes | None:
    """Return the bytes of the ordinary file at a resolved path, or None if nothing is there."""
    try:
        mode = links.exactly(os.lstat, path).st_mode
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None
    if stat.S_ISDIR(mode):
        raise UserError(f"{name} is a folder.")
    if stat.S_ISLNK(mode):
        raise UserError(f"{name} has changed into a link, or is a loop of symbolic links.")
    if not stat.S_ISREG(mode):  # A pipe or a device may never end.
        raise UserError(f"{name} is not an ordinary file.")
    return read_file(path, MAX_FILE_BYTES, "Use a command on a file of that size.", links.opener)


def unified_diff(old: str, new: str) -> str:
    """Return the hunks, without the two lines that name the file."""
    before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
    lines = []
    for hunk in _Matcher(before, after).get_grouped_opcodes():
        (_, a, _, c, _), (_, _, b, _, d) = hunk[0], hunk[-1]
        lines.append(f"@@ -{_range(a, b)} +{_range(c, d)} @@\n")
        for kind, a, b, c, d in hunk:
            lines += (f"{' ' if kind == 'equal' else '-'}{line}" for line in before[a:b])
            lines += (f"+{line}" for line in after[c:d] if kind != "equal")
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line[-1] == "\n" else line + unended for line in lines)


def titled_diff(old: str, new: str, name: str, new_name: str = "") -> str:
    return f"--- {name}\n+++ {new_name or name}\n{unified_diff(old, new)}".removesuffix("\n")


def _lines(text: str) -> list[tuple[str, str]]:
    """Split a text into lines, each apart from its end."""
    return [pair for pair in _LINE.findall(text) if any(pair)]


def _range(start: int, stop: int) -> str:
    return str(stop) if stop - start == 1 else f"{start + (stop > start)},{stop - start}"


class _Matcher(difflib.SequenceMatcher[str]):
    """On a file of like lines, difflib's own search takes minutes or finds no line the same."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        from rapidfuzz.distance import Indel, Levenshtein

        super().__init__()
        numbers: dict[str, int] = {}
        old, new = ([numbers.setdefault(s, len(numbers)) for s in side] for side in (before, after))
        is_small = len(old) * len(new) <= _MAX_PAIRS
        steps = Indel.editops(old, new) if is_small else Levenshtein.editops(old, new, score_hint=1)
        self._blocks = [difflib.Match(*block) for block in steps.as_matching_blocks()]

    def get_matching_blocks(self) -> list[difflib.Match]:
        return self._blocks


def save(path: Path, content: bytes, mode: int | None = None) -> None:
    """Create or replace a file. Without a `mode` it keeps its own, or gets the usual one."""
    try:
        status = links.exactly(os.lstat, path)
    except FileNotFoundError:
        _create(path, content, mode)
        return
    if stat.S_ISLNK(status.st_mode):
        raise links.LinkInTheWay("it")
    is_shared = status.st_nlink > 1 or status.st_uid != os.geteuid()
    if is_shared or not os.access(path.parent, os.W_OK):
        _overwrite(path, content, status.st_size)
    else:
        replace_file(path, content, stat.S_IMODE(status.st_mode) if mode is None else mode, status)


def missing_folders(path: Path) -> list[Path]:
    """Return those that saving a file would make, the innermost first."""
    return list(takewhile(lambda folder: not os.path.lexists(folder), path.parents))


def _create(path: Path, content: bytes, mode: int | None) -> None:
    new_folders = missing_folders(path)
    try:
        with links.folder_of(path, make=True):
            replace_file(path, content, mode)
    except OSError:
        _remove_empty(new_folders)
        raise


def _remove_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            links.exactly(os.rmdir, folder)


def _overwrite(path: Path, content: bytes, old_size: int) -> None:
    """A new file would lose the old one's hard links or its owner, so write into the old one."""
    try:
        with open(path, "ab", opener=links.opener) as stream:
            stream.write(content[old_size:])  # A full disk shows here, before anything is lost.
    except OSError:
        with suppress(OSError), open(path, "r+b", opener=links.opener) as stream:
            stream.truncate(old_size)
        raise
    with open(path, "r+b", opener=links.opener) as stream:
        stream.write(content[:old_size])
        stream.truncate(len(content))

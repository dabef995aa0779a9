"""Telling what a file, a zip or a folder holds, and reading its chats one at a time."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from zeph_tui.base.decoding import encoding_of
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted, one_line, size_in_words
from zeph_tui.providers.lenient import text_at
from zeph_tui.store.importer import chatgpt, claude
from zeph_tui.store.importer.chat_file import ADVICE, MAX_CHAT_BYTES, chat_from, parse_json
from zeph_tui.store.importer.foreign_chat import chat_of
from zeph_tui.store.importer.json_stream import StreamError, items_in
from zeph_tui.store.records import StoredChat

MAX_EXPORT_BYTES = 10_000_000_000  # Of JSON, unpacked. Pictures in a zip do not count.
_HEAD_BYTES = 4096
_MAX_IN_A_ROW = 100  # Unreadable items. After these, the list is taken to be something else.
_MAX_NAMED = 10
_CONVERSATIONS = re.compile(r"conversations[^/]*\.json", re.IGNORECASE)
_PARSERS = {"mapping": chatgpt.parse_chat, "chat_messages": claude.parse_chat}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class ExportFile(NamedTuple):
    """One JSON file of an export."""

    name: str
    size: int | None
    open: Callable[[], IO[bytes]]


@dataclass
class ExportReader:
    """One pass over an export."""

    name: str
    parts: list[ExportFile]
    on_read: Callable[[int], object] = lambda count: None
    is_own: bool = False  # It is one chat, which this app exported.
    empty: int = 0
    unreadable: int = 0
    problems: list[str] = field(default_factory=list)  # Of the first few that are unreadable.
    _bytes_read: int = 0
    _conversations: int = 0

    @property
    def size(self) -> int | None:
        return sum(part.size or 0 for part in self.parts) or None

    def chats(self) -> Iterator[StoredChat]:
        self._check_size(self.size or 0)
        for part in self.parts:
            try:
                with part.open() as stream:
                    yield from self._chats_in(stream, part.name)
            except OSError as error:
                raise UserError(f"Cannot read {part.name}: {error.strerror or error}.") from None
            except MemoryError:
                raise UserError(f"{part.name} has a chat too large for the memory.") from None
            except UserError:
                raise
            except _ZIP_ERRORS as error:
                raise _damaged_zip(self.name, error) from None
        if not (self.is_own or self._conversations):
            raise UserError(f"{self.name} holds no conversations. {ADVICE}")

    def _chats_in(self, stream: IO[bytes], name: str) -> Iterator[StoredChat]:
        def read(size: int) -> bytes:
            raw = stream.read(size)
            self._bytes_read += len(raw)
            self._check_size(self._bytes_read)
            self.on_read(len(raw))
            return raw

        head = read(_HEAD_BYTES)
        opening = head.decode(encoding_of(head), "replace").lstrip()[:1]
        if opening == "[":
            yield from self._converted(items_in(head, read), name)
            return
        # What opens with anything else is no export, and its start is enough to say so.
        raw = head + read(MAX_CHAT_BYTES) if opening in ("{", "") else opening.encode()
        if len(raw) > MAX_CHAT_BYTES:
            limit = size_in_words(MAX_CHAT_BYTES)
            raise UserError(f"{name} is larger than the limit of {limit} for one chat. {ADVICE}")
        data = parse_json(raw, name)
        del raw
        items = data.get("conversations") if isinstance(data, dict) else data
        if isinstance(items, list):
            yield from self._converted(items, name)
        elif _format_key(data):
            yield from self._converted([data], name)
        else:
            chat = chat_from(data, name)
            self.is_own = len(self.parts) == 1
            yield chat

    def _converted(self, items: Iterable[Any], name: str) -> Iterator[StoredChat]:
        number = last_read = 0
        try:
            for number, item in enumerate(items, 1):
                if number - last_read > _MAX_IN_A_ROW:
                    raise UserError(f"{name} is not a list of conversations. {ADVICE}")
                try:
                    if chat := self._chat_from(item):
                        yield chat
                    last_read = number
                except ValueError as error:
                    self._skip(item, f"conversation {number} of {name}", error)
        except StreamError as error:
            after = f", after {counted(number, 'conversation')}" if number else ""
            raise UserError(f"{name} {error}{after}. Nothing was imported. {ADVICE}") from None

    def _chat_from(self, item: Any) -> StoredChat | None:
        if not (key := _format_key(item)):
            raise ValueError('it has neither "mapping" nor "chat_messages"')
        self._conversations += 1
        chat = chat_of(_PARSERS[key](item))
        self.empty += chat is None
        return chat

    def _skip(self, item: Any, place: str, error: ValueError) -> None:
        self.unreadable += 1
        if self.unreadable <= _MAX_NAMED:
            title = one_line(text_at(item, "title") or text_at(item, "name"), 60)
            self.problems.append(f"{place} ({title}): {error}" if title else f"{place}: {error}")

    def _check_size(self, size: int) -> None:
        if size > MAX_EXPORT_BYTES:
            limit = size_in_words(MAX_EXPORT_BYTES)
            raise UserError(
                f"{self.name} has more than the limit of {limit} of conversations. "
                "If they are in several files, import each alone."
            )


@contextmanager
def open_path(path: Path) -> Iterator[ExportReader]:
    with ExitStack() as files:
        try:
            if path.is_dir():
                parts = _in_folder(path)
            else:
                parts = _in_stream(files.enter_context(path.open("rb")), str(path), files)
        except (OSError, ValueError) as error:
            if isinstance(error, UserError):
                raise
            raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
        yield ExportReader(str(path), parts)


@contextmanager
def open_stream(stream: IO[bytes], name: str) -> Iterator[ExportReader]:
    with ExitStack() as files:
        yield ExportReader(name, _in_stream(stream, name, files))


def _in_folder(folder: Path) -> list[ExportFile]:
    files = sorted(file for file in folder.iterdir() if _CONVERSATIONS.fullmatch(file.name))
    if not files:
        raise UserError(f"{folder} is a folder with no conversations.json. {ADVICE}")
    return [ExportFile(str(file), file.stat().st_size, partial(_open, file)) for file in files]


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _in_stream(stream: Any, name: str, files: ExitStack) -> list[ExportFile]:
    if stream.peek(2)[:2] != b"PK":
        size = None
        if stream.seekable():
            start = stream.tell()
            size = stream.seek(0, os.SEEK_END) - start
            stream.seek(start)
        return [ExportFile(name, size, lambda: stream)]
    if not stream.seekable():
        raise UserError("A zip cannot be piped in. Give its path: zeph-tui import FILE.zip")
    try:
        archive = files.enter_context(zipfile.ZipFile(stream))
    except (*_ZIP_ERRORS, OSError) as error:
        raise _damaged_zip(name, error) from None
    members = sorted(archive.infolist(), key=lambda member: member.filename)
    found = [m for m in members if _CONVERSATIONS.fullmatch(PurePosixPath(m.filename).name)]
    if not found and any(member.filename.lower().endswith(".zip") for member in members):
        raise UserError(f"{name} holds other zips. Unpack it, and import the conversations' zip.")
    if not found:
        raise UserError(f"{name} is a zip with no conversations.json. {ADVICE}")
    return [
        ExportFile(f"{m.filename} in {name}", m.file_size, partial(archive.open, m)) for m in found
    ]


def _format_key(item: Any) -> str | None:
    return next((key for key in _PARSERS if key in item), None) if isinstance(item, dict) else None


def _damaged_zip(name: str, error: Exception) -> UserError:
    if "encrypted" in str(error):
        return UserError(f"{name} needs a password. Unpack it, and import the folder.")
    return UserError(f"{name} is a damaged or unfinished zip ({error}). Download it again.")

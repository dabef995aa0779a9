"""Turning one file, or what was piped in, into an attachment."""

import codecs
import errno
import re
import stat
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.decoding import encoding_of
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import PDF, PLAIN_TEXT, Attachment, media_type_of
from zeph_tui.base.text import counted, encodable, plain_ends, size_in_words
from zeph_tui.project.files import HEAD_BYTES, is_binary
from zeph_tui.project.mentions import Lines

# As base64, the larger two stay within what every provider takes inline.
LIMITS = {"text": 2_000_000, "image": 5_000_000, "pdf": 20_000_000}
PLURALS = {"text": "text files", "image": "images", "pdf": "PDFs"}
_LARGEST_TO_TAKE_LINES_FROM = 100_000_000


class AttachmentError(UserError):
    """Nothing was sent, and the draft should stay."""


class Attached(NamedTuple):
    files: tuple[Attachment, ...] = ()
    notices: tuple[str, ...] = ()  # On what was skipped or changed.
    skipped: int = 0  # Of the files and folders in a folder or a pattern.


class BinaryError(AttachmentError):
    """A file that should be text is not."""


def read_named(
    path: Path, name: str, lines: Lines | None = None, encoding: str | None = None
) -> Attached:
    """Read a file, or some lines of it. An OSError is left to the caller."""
    try:
        about = path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise AttachmentError(f"{name} is a loop of symbolic links. Name a file.") from None
        raise
    if not stat.S_ISREG(about.st_mode):
        kind = "a folder" if stat.S_ISDIR(about.st_mode) else "not an ordinary file"
        raise AttachmentError(f"{name} is {kind}. Name a text file, an image or a PDF.")
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
        kind = Attachment(name, media_type_of(head), b"").kind
        if kind == "text" and is_binary(head) and not encoding:
            raise _binary(name)
        limit = _LARGEST_TO_TAKE_LINES_FROM if lines else LIMITS[kind]
        _hold_to(limit, about.st_size, name, kind)
        raw = head + stream.read(limit)
    _hold_to(limit, len(raw), name, kind)
    return attachment_of(raw, name, lines, encoding)


def attachment_of(
    raw: bytes, name: str, lines: Lines | None = None, encoding: str | None = None
) -> Attached:
    media_type, notices = type_of(raw, name), tuple[str, ...]()
    if media_type == PLAIN_TEXT:
        text, notices = decoded(raw, name, encoding)
        raw = encodable(split_at(text, lines, name)[1] if lines else text).encode()
    elif lines:
        raise AttachmentError(f"{name} is not text, so it has no lines. Attach all of it.")
    file = Attachment(encodable(f"{name}:{lines}" if lines else name), media_type, raw)
    _hold_to(LIMITS[file.kind], len(raw), file.name, file.kind)
    return Attached((file,), notices)


def type_of(raw: bytes, name: str) -> str:
    """Go by the first bytes, except for text that merely begins as another format does."""
    media_type = media_type_of(raw)
    if media_type == PDF and (name.lower().endswith(".pdf") or b"%%EOF" in raw[-32:]):
        return PDF  # A simple one is all ASCII.
    start = codecs.getincrementaldecoder("utf-8")("replace").decode(raw[:HEAD_BYTES])
    return media_type if re.search(r"[\0-\x08\ufffd]", start) else PLAIN_TEXT


def decoded(raw: bytes, name: str, encoding: str | None = None) -> tuple[str, tuple[str, ...]]:
    """Return the text with plain line ends, and a notice if a few stray bytes were replaced."""
    unicode, notices = encoding_of(raw), tuple[str, ...]()
    try:
        # What is plainly Unicode stays so, since one --encoding holds for all the files of a run.
        text = raw.decode(encoding if encoding and raw.isascii() else unicode)
    except UnicodeError:
        text, notices = _with_stray_bytes(raw, name, encoding or unicode)
    if "\0" in text:
        raise _binary(name)
    return plain_ends(text), notices


def _with_stray_bytes(raw: bytes, name: str, encoding: str) -> tuple[str, tuple[str, ...]]:
    try:
        return raw.decode(encoding), ()
    except UnicodeDecodeError as error:
        line = len(re.findall(r"\r\n?|\n", raw[: error.start].decode(encoding, "replace"))) + 1
    text = raw.decode(encoding, "replace")
    if "\0" in text:
        raise _binary(name)
    stray, label = text.count("\ufffd"), encoding.upper().removesuffix("-SIG")
    if stray > max(3, len(raw) // 10_000) or stray * 8 > len(raw):
        raise AttachmentError(
            f"{name} is not {label} text, first on line {line:,}. Save it as UTF-8, or name its "
            "encoding with --encoding NAME, such as --encoding cp1252."
        )
    notice = (
        f"{name} has {counted(stray, 'byte')} that {label} cannot read, first on line {line:,}, "
        "sent as \ufffd. If it has another encoding, name that with --encoding NAME."
    )
    return text, (notice,)


def split_at(text: str, lines: Lines, name: str) -> tuple[str, str, str]:
    """Return what is before a range of lines, in it and after it."""
    count = text.count("\n") + (text[-1:] not in ("", "\n"))
    last = max(count, lines.first) if lines.last is None else lines.last
    if not 1 <= lines.first <= last:
        raise AttachmentError(
            f"{name}:{lines} is not a range of lines. Count from 1, and put the first line first."
        )
    if last > count:
        raise AttachmentError(
            f"{name}:{lines} goes past the end: the file has {counted(count, 'line')}."
        )
    *rows, after = (text.removesuffix("\n") + "\n").split("\n", last)
    before, within = ([*part, ""] for part in (rows[: lines.first - 1], rows[lines.first - 1 :]))
    return "\n".join(before), "\n".join(within), after


def _hold_to(limit: int, size: int, name: str, kind: str) -> None:
    if size > limit:
        advice = "Attach a smaller one."
        if limit == LIMITS["text"]:
            advice = "Attach a part of it, with a range of lines such as :1-500."
        raise AttachmentError(
            f"{name} is {size_in_words(size)}, and the limit for {PLURALS[kind]} is "
            f"{size_in_words(limit)}. {advice}"
        )


def _binary(name: str) -> BinaryError:
    return BinaryError(
        f"{name} is a binary file. Text, PDFs and PNG, JPEG, GIF or WebP images can be "
        "attached. If it is text, save it as UTF-8."
    )

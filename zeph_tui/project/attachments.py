"""Reading the files, folders and patterns that a prompt names, and holding them to limits."""

import codecs
import errno
import os
import re
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from zeph_tui.base import links
from zeph_tui.base.decoding import encoding_of
from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.messages import PDF, PLAIN_TEXT, Attachment, media_type_of
from zeph_tui.base.text import counted, encodable, plain_ends, size_in_words, some_of
from zeph_tui.project.access import real
from zeph_tui.project.files import HEAD_BYTES, Entry, is_binary
from zeph_tui.project.gitignore import path_regex
from zeph_tui.project.mentions import Lines, find, is_pattern, mentions_in, path_of, without_lines
from zeph_tui.project.project import Project
from zeph_tui.selection.selection import Selection

MAX_ATTACHED_BYTES = 20_000_000
MAX_PROMPT_LENGTH = 10_000_000  # In characters, over twice the largest context window.
MAX_GROUP_FILES = 500
MAX_GROUP_BYTES = 4_000_000
# As base64, the larger two stay within what every provider takes inline.
LIMITS = {"text": 2_000_000, "image": 5_000_000, "pdf": 20_000_000}
PLURALS = {"text": "text files", "image": "images", "pdf": "PDFs"}

_MAX_TO_SUGGEST_FROM = 10_000
_MAX_TO_SEARCH = 200_000
_MAX_NAMED = 5
_MAX_WILDCARDS = 8  # Matching takes time by the power of their number.
_PRIVATE_KEY = rb"\s*-----BEGIN [A-Z ]*PRIVATE KEY"
_MAX_BYTES_FOR_A_RANGE = 100_000_000


class AttachmentError(UserError):
    """Nothing was sent, and the draft should stay."""


class BinaryError(AttachmentError):
    """A file that should be text is not."""


class Attached(NamedTuple):
    files: tuple[Attachment, ...] = ()
    notices: tuple[str, ...] = ()  # On what was skipped or changed.
    skipped: int = 0  # Of the files and folders in a folder or a pattern.


class _Parts(NamedTuple):
    text: str
    attachments: tuple[Attachment, ...]


class Prompt(_Parts):
    """What the user sends. Typed, pasted or piped, it is held to the limit here."""

    def __new__(cls, text: str, attachments: tuple[Attachment, ...] = ()) -> Self:
        if len(text) > MAX_PROMPT_LENGTH:
            raise AttachmentError(
                f"The prompt has {len(text):,} characters, and the limit is {MAX_PROMPT_LENGTH:,}. "
                "Send a part of it."
            )
        return super().__new__(cls, text, attachments)


def attach(
    typed: str,
    project: Project,
    earlier: Prompt | None = None,
    *,
    named: Iterable[str] = (),
    authors: Mapping[str, str] = {},
    ready: Iterable[Attachment] = (),
    encoding: str | None = None,
) -> Attached:
    """Read what typed text mentions and what is `named` apart from it, and add what is `ready`.

    `earlier` is the prompt that the text is an edit of. `authors` says who gave each name that the
    user did not. Those reach only the project's ordinary files.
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
            read = _read(name, project, encoding, authors.get(name, ""))
        files |= {file.name: file for file in read.files}
        notices += read.notices
        skipped += read.skipped
        hold_to_limit(list(files.values()))
    mentioned = {file.name for found in before.values() for file in found} | files.keys()
    everything = [*files.values(), *(file for file in old if file.name not in mentioned), *ready]
    hold_to_limit(everything)
    return Attached(tuple(everything), tuple(notices), skipped)


def check_attachments(files: Iterable[Attachment], selection: Selection) -> None:
    for file in files:
        if not selection.spec.takes(file.kind):
            raise AttachmentError(
                f"{file.name} cannot be attached: {selection.title} takes no {PLURALS[file.kind]}. "
                "Choose a model that does, or attach text."
            )


def hold_to_limit(files: Sequence[Attachment]) -> None:
    if (total := sum(len(file.data) for file in files)) > MAX_ATTACHED_BYTES:
        names = ", ".join(file.name for file in files)
        raise AttachmentError(
            f"{names if len(files) < 10 else counted(len(files), 'file')} come to "
            f"{size_in_words(total)}, and the limit for one prompt is "
            f"{size_in_words(MAX_ATTACHED_BYTES)}. Send fewer at a time."
        )


def is_group(name: str, project: Project) -> bool:
    name = without_lines(name, project)[0]
    return is_pattern(name, project) or os.path.isdir(find(name, project) or "")  # noqa: PTH112


def is_there(name: str, project: Project) -> bool:
    return is_group(name, project) or find(without_lines(name, project)[0], project) is not None


def _read(name: str, project: Project, encoding: str | None, author: str) -> Attached:
    file, lines = without_lines(name, project)
    if is_group(name, project):
        if lines:
            raise AttachmentError(f"{name} cannot be attached: only one file has a range of lines.")
        return _read_group(name, project, encoding, author)
    try:
        path = _resolved(find(file, project) or path_of(file, project), name, project, author)
        return _read_named(path, file, lines, encoding)
    except AttachmentError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise AttachmentError(
            f"{name} cannot be attached: {cause}.{_advice(file, project)} "
            "To send the name as text, put it in backticks."
        ) from None


def _resolved(path: Path, name: str, project: Project, author: str) -> Path:
    """What is judged is what is opened, since a background command could add a link meanwhile."""
    target = real(path)
    if author and (objection := project.access.objection_to_reading(path, target)):
        raise AttachmentError(
            f"{author} names {name}, which is {objection.reason}. If you do mean to send it, "
            "mention it yourself."
        )
    return target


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


def _read_group(name: str, project: Project, encoding: str | None, author: str) -> Attached:
    start = start_of(name, project)
    folder, pattern = find(start or ".", project), name[len(start) :]
    if folder is None:
        raise AttachmentError(f"{name} matches no file: there is no folder {start}.")
    files: list[Attachment] = []
    notices: list[str] = []
    skipped: dict[str, list[str]] = defaultdict(list)
    total = 0
    walk = partial(project.access.walk, folder, top=_resolved(folder, name, project, author))
    for entry in _matching(walk, pattern, name) if pattern.strip("/") else walk():
        shown = start.removeprefix("./") + entry.name
        read = entry.skipped or _text_file(Path(entry.path), shown, encoding)
        if isinstance(read, str):
            skipped[read].append(shown)
            continue
        files += read.files
        notices += read.notices
        total += len(files[-1].data)
        if len(files) > MAX_GROUP_FILES or total > MAX_GROUP_BYTES:
            raise AttachmentError(
                f"{name} is over the limit for a folder or a pattern, which is {MAX_GROUP_FILES} "
                f"files and {size_in_words(MAX_GROUP_BYTES)}. Name a part of it."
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


def _matching(walk: Callable[..., Iterator[Entry]], pattern: str, name: str) -> Iterator[Entry]:
    if len(re.findall(r"\*+", pattern)) > _MAX_WILDCARDS:
        raise AttachmentError(f"{name} has more than {_MAX_WILDCARDS} wildcards. Use fewer.")
    braces = re.fullmatch(r"(.*)\{([^{}]*,[^{}]*)\}(.*)", pattern)
    forms = [braces[1] + word + braces[3] for word in braces[2].split(",")] if braces else [pattern]
    regexes = [regex for form in forms if (regex := path_regex(form))]
    is_deep = "**" in pattern or pattern.endswith("/")
    depth = max(form.count("/") for form in forms)
    entries = walk(lambda below: is_deep or below.count("/") <= depth)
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
        with open(path, "rb", opener=links.opener) as stream:
            head = stream.read(HEAD_BYTES)
        if is_binary(head) or type_of(head, name) != PLAIN_TEXT:
            return "binary"
        if re.match(_PRIVATE_KEY, head):
            return "secret"
        if path.stat().st_size > LIMITS["text"]:
            return f"over the limit of {size_in_words(LIMITS['text'])}"
        return _read_named(path, name, encoding=encoding)
    except OSError:
        return "unreadable"
    except AttachmentError:
        return "binary, or not UTF-8"


def _read_named(
    path: Path, name: str, lines: Lines | None = None, encoding: str | None = None
) -> Attached:
    """Read a resolved path, or some lines of it. An OSError is left to the caller."""
    try:
        about = path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise AttachmentError(f"{name} is a loop of symbolic links. Name a file.") from None
        raise
    if not stat.S_ISREG(about.st_mode):
        kind = "a folder" if stat.S_ISDIR(about.st_mode) else "not an ordinary file"
        raise AttachmentError(f"{name} is {kind}. Name a text file, an image or a PDF.")
    with open(path, "rb", opener=links.opener) as stream:
        head = stream.read(HEAD_BYTES)
        kind = Attachment(name, media_type_of(head), b"").kind
        if kind == "text" and is_binary(head) and not encoding:
            raise _binary(name)
        limit = _MAX_BYTES_FOR_A_RANGE if lines else LIMITS[kind]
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

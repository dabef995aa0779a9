"""Reading the files that a prompt names, and holding them to what the model takes."""

import codecs
import os
import stat
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from zeph_tui.chat.mentions import mentions_in, path_of
from zeph_tui.chat.selection import Selection
from zeph_tui.errors import UserError, did_you_mean
from zeph_tui.providers.request import PLAIN_TEXT, Attachment, media_type_of
from zeph_tui.text import encodable, size_in_words

# As base64, the larger two stay within what every provider takes inline.
LIMITS = {"text": 2_000_000, "image": 5_000_000, "pdf": 20_000_000}
MOST_IN_ONE_PROMPT = 20_000_000
PLURALS = {"text": "text files", "image": "images", "pdf": "PDFs"}
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class AttachmentError(UserError):
    """Nothing was sent, and the draft should stay."""


class Prompt(NamedTuple):
    text: str
    attachments: tuple[Attachment, ...] = ()


def read_attachments(typed: str, earlier: Prompt | None = None) -> tuple[Attachment, ...]:
    """Read the files that typed text names. An edited prompt keeps those that are now gone."""
    kept = {file.name: file for file in earlier.attachments} if earlier else {}
    # What was mere text in the earlier prompt, such as a pasted log, stays text.
    inert = set(mentions_in(earlier.text)) - set(kept) if earlier else set()
    files = tuple(
        kept[name] if name in kept and not os.path.lexists(path_of(name)) else _read(name)
        for name in dict.fromkeys(mentions_in(typed, kept))
        if name not in inert
    )
    if (total := sum(len(file.data) for file in files)) > MOST_IN_ONE_PROMPT:
        raise AttachmentError(
            f"{', '.join(file.name for file in files)} come to {size_in_words(total)}, and the "
            f"limit for one prompt is {size_in_words(MOST_IN_ONE_PROMPT)}. Send fewer at a time."
        )
    return files


def check_taken(files: Iterable[Attachment], selection: Selection) -> None:
    for file in files:
        if not selection.spec.takes(file.kind):
            raise AttachmentError(
                f"{file.name} cannot be attached: {selection.title} takes no {PLURALS[file.kind]}. "
                "Choose a model that does, or attach text."
            )


def _read(name: str) -> Attachment:
    path = path_of(name)
    try:
        about = path.stat()
        if not stat.S_ISREG(about.st_mode):
            kind = "a folder" if stat.S_ISDIR(about.st_mode) else "not an ordinary file"
            raise AttachmentError(f"{name} is {kind}. Name a text file, an image or a PDF.")
        with path.open("rb") as stream:
            head = stream.read(4096)
            file = Attachment(encodable(name), media_type_of(head), b"")
            data = head + stream.read(LIMITS[file.kind])
    except AttachmentError:
        raise
    except (OSError, ValueError) as error:
        raise AttachmentError(
            f"{name} cannot be attached: {getattr(error, 'strerror', error)}."
            f"{did_you_mean(path.name, _neighbours(name))} To send the name as text, put it in "
            "backticks."
        ) from None
    too_large = len(data) > LIMITS[file.kind]
    if file.media_type == PLAIN_TEXT:
        data = _as_text(name, head if too_large else data, whole=not too_large).encode()
    if too_large:
        raise AttachmentError(
            f"{name} is {size_in_words(max(about.st_size, len(data)))}, and the limit for "
            f"{PLURALS[file.kind]} is {size_in_words(LIMITS[file.kind])}. Attach a smaller one."
        )
    return Attachment(file.name, file.media_type, data)


def _as_text(name: str, data: bytes, *, whole: bool) -> str:
    encoding = next((e for mark, e in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8-sig")
    text = data.decode(encoding, "replace")
    if "\0" in text:
        raise AttachmentError(
            f"{name} is a binary file. Text, PDFs and PNG, JPEG, GIF or WebP images can be "
            "attached. If it is text, save it as UTF-8."
        )
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data, final=whole)
    except UnicodeDecodeError:
        raise AttachmentError(
            f"{name} is binary, or text in another encoding than UTF-8. Save it as UTF-8."
        ) from None


def _neighbours(name: str) -> Sequence[str]:
    try:
        return os.listdir(path_of(name).parent)[:2000]  # noqa: PTH208
    except (OSError, ValueError):
        return ()

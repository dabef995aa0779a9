"""Bytes from a file or a pipe: how many are taken, and how they become text."""

import codecs
import json
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import IO

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import plain_ends, size_in_words

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_SAMPLE = 4096
_MAX_JSON_BYTES = 5_000_000
_MAX_COMMENTED_CHARACTERS = 100_000
_LOOK_ALIKES = ("Pi", "Pf", "Zs", "Zl", "Cf")  # Curly quotes, odd spaces, and what cannot be seen.


def read_at_most(stream: IO[bytes], limit: int, name: object, advice: str) -> bytes:
    """Read to the end, or raise UserError as soon as there are more than `limit` bytes."""
    raw = stream.read(limit + 1)
    if len(raw) > limit:
        raise UserError(f"{name} is larger than the limit of {size_in_words(limit)}. {advice}")
    return raw


def read_file(
    path: Path, limit: int, advice: str, opener: Callable[[str, int], int] | None = None
) -> bytes:
    try:
        with open(path, "rb", opener=opener) as stream:
            return read_at_most(stream, limit, path, advice)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def encoding_of(raw: bytes) -> str:
    """Name the Unicode encoding, by its byte-order mark or by where the zero bytes fall."""
    encoding = json.detect_encoding(raw)
    if encoding in (*_MARKED, "utf-8"):
        return encoding
    # With no mark, many a binary file also begins as wide text would.
    sample = codecs.getincrementaldecoder(encoding)("replace").decode(raw[:_SAMPLE])
    return "utf-8" if re.search(r"[\0-\x08\x0e-\x1a\ufffd]", sample) else encoding


def as_text(raw: bytes, name: object) -> str:
    """Return the text, with every line end as a newline."""
    try:
        text = raw.decode(encoding_of(raw))
    except UnicodeDecodeError:
        raise UserError(
            f"{name} is binary, or text in another encoding than UTF-8. Save it as UTF-8."
        ) from None
    if "\0" in text:
        raise UserError(f"{name} is binary: it holds zero bytes. If it is text, save it as UTF-8.")
    return plain_ends(text)


def read_json(file: Path, *, with_comments: bool = False) -> object:
    """Read a small JSON file that the user names."""
    text = as_text(read_file(file, _MAX_JSON_BYTES, "Check that it is the right file."), file)
    try:
        return _loads_with_comments(text) if with_comments else json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{file} is not valid JSON: {error}.{json_fault(error)}") from None
    except (ValueError, RecursionError):
        raise UserError(f"{file} holds a value that is too large or nested too deeply.") from None


def _loads_with_comments(text: str) -> object:
    """Commas may trail too. json5 is slow, so it gets only a small file that json refuses."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        if len(text) > _MAX_COMMENTED_CHARACTERS or not text.strip():
            raise
    import json5

    value, error, position = json5.parse(text)
    if error:
        raise json.JSONDecodeError("Unexpected text", text, position)
    return value


def json_fault(error: Exception) -> str:
    """Return a sentence, with a leading space, on a common reason why text is not JSON."""
    if not isinstance(error, json.JSONDecodeError):
        return " A value is too large or nested too deeply."
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not (before or rest):
        return " The file is empty."
    if rest.startswith("```"):
        return " Remove the Markdown fence around it."
    if rest.startswith(("//", "/*", "#")):
        return " Remove that comment: JSON has none."
    if rest == ",":
        return " Remove the comma at its end."
    if before.endswith(",") and rest.startswith(("}", "]")):
        return " Remove the comma after the last item."
    if before.lstrip() == "[" and not rest:
        return " It opens a list. Remove the brackets, and give each object one line."
    return look_alike_in(rest[:1]) or look_alike_in(error.doc if "\n" not in error.doc else "")


def look_alike_in(text: str) -> str:
    """Return a sentence, with a leading space, on a character that only looks like syntax."""
    for character in text:
        if character.isascii():
            continue
        is_wide = unicodedata.normalize("NFKC", character) in "=[]{},.:#\"'"
        if is_wide or character in "„‚" or unicodedata.category(character) in _LOOK_ALIKES:
            name = unicodedata.name(character, "").lower()
            return f" That line has a {name} (U+{ord(character):04X}). Type the plain character."
    return ""

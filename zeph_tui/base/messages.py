"""What a conversation is made of, on any wire."""

import re
from binascii import b2a_base64
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from zeph_tui.base.frozen import frozen

Json = dict[str, Any]
ToolStatus = Literal["ok", "error", "denied", "interrupted"]

PLAIN_TEXT, PDF = "text/plain", "application/pdf"


@dataclass(frozen=True, slots=True)
class Text:
    """Words of a prompt or an answer. In a stream, it is the next piece of them."""

    text: str


@dataclass(frozen=True, slots=True)
class Thinking:
    """A model's thinking. In a stream, it is the next piece of it."""

    text: str


_STARTS = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    PDF: rb"%PDF-\d",
}


def media_type_of(data: bytes) -> str:
    """Go by a file's first bytes, since providers refuse one whose name gives the wrong type."""
    return next(
        (kind for kind, start in _STARTS.items() if re.match(start, data, re.DOTALL)), PLAIN_TEXT
    )


@frozen
class Attachment:
    """A file that goes with a prompt or a tool's result."""

    name: str
    media_type: str
    data: bytes = field(repr=False)  # Text is UTF-8.

    @property
    def kind(self) -> str:
        return {PLAIN_TEXT: "text", PDF: "pdf"}.get(self.media_type, "image")

    @property
    def text(self) -> str:
        return self.data.decode("utf-8", "replace")

    @property
    def base64(self) -> str:
        return b2a_base64(self.data, newline=False).decode()

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it. It may be cut or broken.


class SeenFile(NamedTuple):
    """A text file as the model knows it, so that a later change by someone else can be told."""

    path: str
    digest: str

    @classmethod
    def of(cls, path: PurePath, text: str) -> "SeenFile":
        from hashlib import sha256

        return cls(str(path), sha256(text.encode(errors="replace")).hexdigest()[:32])


class ToolResult(NamedTuple):
    call_id: str
    text: str
    status: ToolStatus = "ok"
    media: tuple[Attachment, ...] = ()
    # The rest is not sent.
    seen: tuple[SeenFile, ...] = ()
    gist: str = ""  # How it ended, in a few words, such as "38 passed".
    diff: str = ""  # What an edit changed, as a unified diff.


Part = Text | Thinking | Attachment | ToolCall | ToolResult
ReplyPart = Text | Thinking | ToolCall


class ToolSpec(NamedTuple):
    """A tool, as the model is told of it."""

    name: str
    description: str
    parameters: Json  # A JSON schema.


class Source(NamedTuple):
    """A page that a reply cites."""

    url: str
    title: str = ""


class SignedReply(NamedTuple):
    """A reply in the form that its wire wants back, and what it was an answer to."""

    items: tuple[Json, ...]  # Empty if its text and its calls say all.
    digest: str  # Of the request behind it. A signature holds only after the same one.
    without: tuple[str, ...] = ()  # The parts of the history that its server had refused,
    refuser: str = ""  # and a digest of that server's address and model.


@frozen
class Usage:
    """Token counts. `input` includes both cache counts, and `output` includes reasoning."""

    input: int | None = None
    output: int | None = None
    reasoning: int | None = None
    cached: int | None = None
    cache_written: int | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Usage(*(b if a is None else a + (b or 0) for a, b in pairs))


class Message(NamedTuple):
    """One message of a request. A `tool` message has a result for each call before it."""

    role: Literal["user", "assistant", "tool"]
    parts: tuple[Part, ...]
    signed: SignedReply | None = None
    effort: str | None = None  # The tier that a reply was written at, if by the model now in use.

    @property
    def text(self) -> str:
        return text_of(self.parts)

    @property
    def thinking(self) -> str:
        return thinking_of(self.parts)

    @property
    def media(self) -> list[Attachment]:
        """Its images and PDFs. A text file is part of the text."""
        return [part for part in self.parts if isinstance(part, Attachment)]

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    @property
    def results(self) -> list[ToolResult]:
        return [part for part in self.parts if isinstance(part, ToolResult)]


def text_of(parts: Iterable[Part]) -> str:
    return "".join([part.text for part in parts if isinstance(part, Text)])


def thinking_of(parts: Iterable[Part]) -> str:
    return "\n\n".join([part.text.rstrip() for part in parts if isinstance(part, Thinking)])

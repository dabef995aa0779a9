"""A prompt's blocks as a submission, and the commands that one may begin with."""

import re
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import schema

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission, compose
from zeph_tui.project.attachments import attachment_of, type_of
from zeph_tui.project.project import Project
from zeph_tui.project.templates import template_files

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)

COMPACT = "compact"


def commands_of(session: Session) -> list[schema.AvailableCommand]:
    settings = session.launch.settings
    files = template_files(settings, session.project)
    summaries = {name: file.summary(settings) for name, file in files.items()}
    summaries[COMPACT] = "Summarize the chat, to make room"
    more = schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint="more words, if any"))
    return [
        schema.AvailableCommand(name=name, description=summary, input=more)
        for name, summary in summaries.items()
    ]


def command_in(text: str) -> tuple[str, str]:
    """Return the name after a leading slash, or "", and the rest."""
    found = re.fullmatch(r"\s*/(\S+)\s*(.*)", text, re.DOTALL)
    return (found[1].lower(), found[2]) if found else ("", text)


def submission_of(blocks: Sequence[Block], session: Session) -> tuple[Submission, list[str]]:
    """Return any notices too. The text may have been pasted, so an @ in it names no file."""
    project, text = session.project, ""
    named: list[str] = []
    ready: list[Attachment] = []
    notices: list[str] = []

    def add(raw: bytes, name: str) -> str:
        attached = attachment_of(raw, name)
        ready.extend(attached.files)
        notices.extend(attached.notices)
        return name

    for block in blocks:
        match block:
            case schema.TextContentBlock(text=words):
                pass
            case schema.ResourceContentBlock(uri=uri):
                words, is_file = _name_of(uri, project)
                named += [words] if is_file else []
            case schema.ImageContentBlock(data=data):
                raw = _decoded(data, "The image")
                kind, _, ending = type_of(raw, "").partition("/")
                if kind != "image":
                    raise UserError("The image is not a PNG, JPEG, GIF or WebP. Save it as one.")
                words = add(raw, f"image-{len(ready) + 1}.{ending}")
            case schema.EmbeddedResourceContentBlock(resource=resource):
                name = _name_of(resource.uri, project)[0]
                if isinstance(resource, schema.TextResourceContents):
                    words = add(resource.text.encode(errors="replace"), name)
                else:
                    words = add(_decoded(resource.blob, name), name)
            case _:
                raise UserError("Audio cannot be sent. Send text, an image or a PDF.")
        is_joined = text[-1:].strip() and words[:1].strip()
        text += f"\n{words}" if is_joined else words
    if not text.strip():
        raise UserError("The prompt is empty. Write something, or attach a file.")

    settings, (name, rest) = session.launch.settings, command_in(text)
    file = template_files(settings, project).get(name) if name and name != COMPACT else None
    submission, about_files = compose(
        "",
        rest if file else text,
        project,
        (),
        template=file.read(settings) if file else None,
        named=named,
        ready=ready,
        encoding=session.launch.flags.encoding,
    )
    return submission, [*notices, *about_files]


def _name_of(uri: str, project: Project) -> tuple[str, bool]:
    """Return the name that a mention would give, and whether it is of one file to attach."""
    if not uri.startswith("file:"):
        return uri, False
    parts = urlsplit(uri)
    path = Path(unquote(parts.path, errors="surrogateescape"))
    name = str(path.relative_to(project.folder) if path.is_relative_to(project.folder) else path)
    if lines := re.fullmatch(r"L(\d+)(?:[-:]L?(\d+))?", parts.fragment):
        name += f":{'-'.join(filter(None, lines.groups()))}"
    return name, not path.is_dir()


def _decoded(data: str, name: str) -> bytes:
    try:
        return b64decode(data)
    except ValueError:
        raise UserError(f"{name} is not valid base64. Attach it again.") from None

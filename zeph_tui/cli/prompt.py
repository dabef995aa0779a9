"""The prompt of a command line: its words, -f, --template and whatever is piped in."""

from collections.abc import Sequence
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import PLAIN_TEXT, Attachment
from zeph_tui.cli.piped import PIPED, is_piped, piped_bytes, take_keys_from_terminal
from zeph_tui.project.attachments import Attached, Prompt, attach, attachment_of, decoded, type_of
from zeph_tui.project.mentions import find
from zeph_tui.project.project import Project
from zeph_tui.project.templates import Template
from zeph_tui.tools.mcp.resources import Mention, take_mentions
from zeph_tui.tools.mcp.server import Server


class ScriptPrompt(NamedTuple):
    prompt: Prompt
    notices: tuple[str, ...]
    resources: Sequence[Mention]  # Those of MCP servers, which are read once these have started.


def prompt_for_script(
    project: Project,
    words: str,
    files: Sequence[str],
    template: Template | None,
    encoding: str | None,
    servers: Sequence[Server],
) -> ScriptPrompt:
    """With -p, piped text is a part of the prompt. It is data, so an @ in it names no file."""
    piped, media, notices = _piped(encoding)
    text = "\n\n".join(part for part in (words, piped) if part.strip())
    named = _as_mentioned(files, project)
    if template:
        text, named = template.filled(text), [*template.mentions(words, project), *named]
        notices += template.warnings
    if not (text or named):
        raise UserError('-p needs a prompt: give one, as in -p "why?", or pipe it in.')
    words, resources = take_mentions(words, servers)
    attached = attach(words, project, named=named, ready=media, encoding=encoding)
    # No provider takes a message with no text, and `-f PATH` alone is `@PATH` alone.
    text = text or " ".join(f"@{name}" for name in named)
    return ScriptPrompt(Prompt(text, attached.files), notices + attached.notices, resources)


def files_for_app(project: Project, files: Sequence[str], encoding: str | None) -> Attached:
    """Read -f and what is piped in, for the first prompt, and give the app the keyboard."""
    piped, ready, notices = _piped(encoding)
    if piped.strip():
        ready = (Attachment("piped input", PLAIN_TEXT, piped.encode(errors="replace")),)
    attached = attach(
        "", project, named=_as_mentioned(files, project), ready=ready, encoding=encoding
    )
    if is_piped():
        take_keys_from_terminal()
    return Attached(attached.files, notices + attached.notices)


def _piped(encoding: str | None) -> tuple[str, tuple[Attachment, ...], tuple[str, ...]]:
    """Return piped text, or else a piped image or PDF, and any notices."""
    raw = piped_bytes()
    if (media_type := type_of(raw, PIPED)) != PLAIN_TEXT:
        return "", attachment_of(raw, f"piped.{media_type.partition('/')[2]}").files, ()
    text, notices = decoded(raw, PIPED, encoding)
    return text.rstrip("\n"), (), notices


def _as_mentioned(files: Sequence[str], project: Project) -> list[str]:
    if "" in files:
        raise UserError("-f needs the name of a file, a folder or a pattern.")
    return [name if find(name, project) else name.removeprefix("@") for name in files]

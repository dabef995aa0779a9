"""The prompt of a command line: its words, -f, --template and whatever is piped in."""

from collections.abc import Sequence

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import PLAIN_TEXT, Attachment
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission, compose
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.piped import PIPED, is_piped, piped_bytes, reopen_terminal
from zeph_tui.project.attachments import Attached, attach, attachment_of, decoded, type_of
from zeph_tui.project.mentions import find
from zeph_tui.project.project import Project
from zeph_tui.project.templates import Template
from zeph_tui.startup.start import shell_project


def submission_for_script(
    session: Session, arguments: Arguments, template: Template | None
) -> tuple[Submission, tuple[str, ...]]:
    """With -p, piped text is a part of the prompt. Return any notices too."""
    piped, media, notices = _piped(arguments.encoding)
    submission, about_files = submission_of(
        session, arguments.prompt, arguments.files, template, piped, media
    )
    if not submission.prompt.text:
        raise UserError('-p needs a prompt: give one, as in -p "why?", or pipe it in.')
    return submission, notices + about_files


def submission_of(
    session: Session,
    words: str,
    files: Sequence[str],
    template: Template | None,
    piped: str = "",
    media: Sequence[Attachment] = (),
) -> tuple[Submission, tuple[str, ...]]:
    project = shell_project(session.launch)
    submission, notices = compose(
        words,
        "\n\n".join(part for part in (words, piped) if part.strip()),
        project,
        session.tools.servers,
        template=template,
        named=_as_mentioned(files, project),
        ready=media,
        encoding=session.launch.flags.encoding,
    )
    # The template has chosen its settings for the whole run.
    return submission._replace(template=None), notices


def files_for_app(project: Project, files: Sequence[str], encoding: str | None) -> Attached:
    """Read -f and what is piped in, for the first prompt, and give the app the keyboard."""
    piped, ready, notices = _piped(encoding)
    if piped.strip():
        ready = (Attachment("piped input", PLAIN_TEXT, piped.encode(errors="replace")),)
    attached = attach(
        "", project, named=_as_mentioned(files, project), ready=ready, encoding=encoding
    )
    if is_piped():
        reopen_terminal()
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

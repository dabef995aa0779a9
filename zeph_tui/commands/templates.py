"""Templates as slash commands."""

from collections.abc import Iterator
from functools import partial

from zeph_tui.base.errors import UserError
from zeph_tui.chat import Session
from zeph_tui.chat.queue import Queued
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.project.attachments import AttachmentError, Prompt
from zeph_tui.project.templates import TemplateFile, template_files


def template_commands(session: Session) -> Iterator[Command]:
    """They are listed afresh each time, so a file that was just saved is there."""
    for name, file in template_files(session.launch.settings, session.project).items():
        yield Command(
            name,
            file.summary(session.launch.settings),
            partial(_send, file),
            argument="[TEXT]",
            message=partial(_message, file),
        )


def _message(file: TemplateFile, session: Session, text: str) -> Queued:
    template = file.read(session.launch.settings)
    return Queued(Prompt(template.filled(text)), text, template=template)


def _send(file: TemplateFile, frontend: Frontend, text: str) -> None:
    try:
        frontend.send(text, template=file.read(frontend.session.launch.settings))
    except UserError as error:
        raise AttachmentError(str(error)) from None  # So that the draft stays.

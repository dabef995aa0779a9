"""Commands about stored chats: opening, naming and exporting."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import count

from zeph_tui.base.errors import UserError
from zeph_tui.chat import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command, Suggestion
from zeph_tui.config.files import PRIVATE
from zeph_tui.project.mentions import path_of


def rename(frontend: Frontend, argument: str) -> None:
    session = frontend.session
    if not session.turns:
        raise UserError("This chat has no prompt yet, so there is nothing to name.")
    if argument:
        session.chat.rename(frontend.unfold(argument))
    record = session.chat.record
    frontend.show_notice(f"This chat, {record.id}, is named: {record.title}")


def export(frontend: Frontend, argument: str) -> None:
    from zeph_tui.store.export import FORMATS, exported

    session, word = frontend.session, argument.strip().strip("\"'")
    if not session.turns:
        raise UserError("This chat has no prompt yet, so there is nothing to export.")
    form = word.lower().replace("markdown", "md")
    path = session.project.folder if form in FORMATS else path_of(word, session.project)
    if form not in FORMATS:
        form = "json" if path.suffix.lower() == ".json" else "md"
    if os.path.isdir(path):  # noqa: PTH112
        stem = (
            "-".join(re.findall(r"\w+", session.chat.record.title.lower()))[:40].strip("-")
            or "chat"
        )
        names = (path / f"{stem}{f'-{n}' * (n > 1)}.{form}" for n in count(1))
        path = next(name for name in names if not os.path.lexists(name))
    text = exported(session.chat.snapshot(), form, session.providers.secrets)
    try:
        with open(path, "xb", opener=partial(os.open, mode=PRIVATE)) as stream:
            stream.write(text.encode())
    except FileExistsError:
        raise UserError(f"{path} exists, and was left alone. Give another name.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UserError(f"Cannot write {path}: {cause}. Give another path.") from None
    frontend.show_notice(f"Exported to {path}")


def _formats(_: Session) -> Iterator[Suggestion]:
    yield Suggestion("md", "md", "The branch in view, to read")
    yield Suggestion("json", "json", "Every branch and file; zeph-tui import reads it back")


COMMANDS = (
    Command(
        "history",
        "Search, open, rename or delete earlier chats",
        lambda frontend, text: frontend.open_history(text),
        argument="[TEXT]",
        aliases=("resume",),
        key="f2",
    ),
    Command("rename", "Show or set this chat's title", rename, "[TITLE]"),
    Command("export", "Write this chat to a file", export, "[md|json|PATH]", complete=_formats),
)

"""Commands that open, switch, close, name and export chats."""

import os
import re
from functools import partial
from itertools import count
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.config.files import PRIVATE
from zeph_tui.project.mentions import path_of

_EXPORT_FORMATS = {
    "md": "The branch in view, to read",
    "json": "Every branch and file; zeph-tui import reads it back",
}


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
        path = _unused_name(path, session.chat.record.title, form)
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


def _unused_name(folder: Path, title: str, form: str) -> Path:
    stem = "-".join(re.findall(r"\w+", title.lower()))[:40].strip("-") or "chat"
    paths = (folder / (f"{stem}-{n}.{form}" if n > 1 else f"{stem}.{form}") for n in count(1))
    return next(path for path in paths if not os.path.lexists(path))


COMMANDS = (
    Command(
        "new",
        "Open another chat, at the same effort",
        lambda frontend, _: frontend.chats.new(),
        aliases=("clear",),
        key="f5",
        works_anywhere=True,
    ),
    Command(
        "private",
        "Open a chat that is not saved",
        lambda frontend, _: frontend.chats.new(private=True),
    ),
    Command(
        "previous-chat",
        "Go to the open chat before",
        lambda frontend, _: frontend.chats.step(-1),
        key="f6 ctrl+pageup",
        works_anywhere=True,
    ),
    Command(
        "next-chat",
        "Go to the open chat after; Alt+1 to Alt+9 go by number",
        lambda frontend, _: frontend.chats.step(1),
        key="f7 ctrl+pagedown",
        works_anywhere=True,
    ),
    Command(
        "close",
        "Close this chat. It stays in the history",
        lambda frontend, _: frontend.chats.close(frontend.session),
        key="f8",
        works_anywhere=True,
    ),
    Command(
        "history",
        "Search, open, rename or delete earlier chats",
        lambda frontend, text: frontend.open_history(text),
        argument="[TEXT]",
        aliases=("resume",),
        key="f2",
    ),
    Command("rename", "Show or set this chat's title", rename, "[TITLE]"),
    Command(
        "export",
        "Write this chat to a file",
        export,
        "[md|json|PATH]",
        complete=lambda _: _EXPORT_FORMATS.items(),
    ),
)

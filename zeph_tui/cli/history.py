"""`zeph-tui history`."""

import json
import shutil
import sys
from contextlib import closing
from datetime import datetime
from functools import partial

from zeph_tui.base.messages import Json
from zeph_tui.base.text import one_line
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.config.folders import chats_file
from zeph_tui.project.files import project_root
from zeph_tui.store import Listed, Store, browsing
from zeph_tui.store.query import Query

_EVERY_CHAT = 2**31
_SHORTEST_TITLE = 12


def run_history(text: str, *, as_json: bool, folder: str | None) -> int:
    """List the chats that match, newest first, those of `-p` among them."""
    query = Query.parse(text)
    scope = query.scope(str(project_root()))
    if folder:
        scope = scope._replace(folder=folder)
    find = partial(browsing.find, words=query.words, with_headless=True, limit=_EVERY_CHAT)
    with closing(Store(chats_file(), read_only=True)) as store:
        chats = store.ask(partial(find, scope=scope))
    if as_json:
        write(json.dumps([_item(chat) for chat in chats], indent=2) + "\n")
    elif chats:
        write("".join(f"{line}\n" for line in _lines(chats)))
    else:
        where = f" in {folder}" if folder else ""
        no_match = f"No chat{where} matches. To send these words as a prompt, quote them all."
        notice(no_match if text.strip() else f"There are no chats{where} yet.")
    return Exit.OK


def _item(chat: Listed) -> Json:
    return {
        "id": chat.id,
        "title": chat.title,
        "folder": chat.folder,
        "updated": chat.updated,
        "model": chat.model,
    }


def _lines(chats: list[Listed]) -> list[str]:
    """On a terminal, a long title is cut so that each chat keeps to one line."""
    from rich.cells import cell_len, set_cell_size

    from zeph_tui.ui.overlays.columns import in_columns

    starts = in_columns(list(map(_about, chats)))
    titles = [one_line(chat.title, 200) for chat in chats]
    room = shutil.get_terminal_size().columns - cell_len(starts[0]) - 2
    if sys.stdout.isatty() and room >= _SHORTEST_TITLE:
        titles = [set_cell_size(title, room).rstrip() for title in titles]
    return [f"{start}  {title}" for start, title in zip(starts, titles, strict=True)]


def _about(chat: Listed) -> tuple[str, ...]:
    model, folder = one_line(chat.model, 24), one_line(chat.folder_name, 16)
    return chat.id, _local_time(chat.updated), model, folder


def _local_time(stamp: str) -> str:
    try:
        return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):  # An import may hold a year that no zone has.
        return one_line(stamp[:10], 10)

"""`zeph-tui diff`, `undo` and `redo`."""

import io
import sys
from contextlib import closing
from functools import partial

from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import redacted
from zeph_tui.chat.restoring import own_folder, project_of
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.config import providers_from
from zeph_tui.config.folders import chats_file
from zeph_tui.project.files import project_root
from zeph_tui.selection.launch import Launch
from zeph_tui.store import Store, StoredChat, loading


def run_on_changes(subcommand: str, chat_id: str, launch: Launch) -> int:
    chat = _chat(chat_id)
    if chat.record.folder and not own_folder(chat.record):
        raise UserError(f"This chat's project, {chat.record.folder}, is no longer there.")
    checkpoints = project_of(chat.record, launch, is_private=False).checkpoints
    if subcommand == "diff":
        diff = run_loop(checkpoints.diff())
        keys = (key for each in providers_from(launch.settings).values() for key in each.secrets)
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(errors="surrogateescape")  # A patch needs the files' own bytes.
        write(redacted(diff.text, *keys))
        for note in diff.notes:
            notice(note)
        return Exit.OK
    head = next((turn.id for turn in reversed(chat.branch())), "")
    outcome = run_loop(checkpoints.undo(head) if subcommand == "undo" else checkpoints.redo(head))
    write("".join(f"{line}\n" for line in (outcome.summary, *outcome.kept, *outcome.caveats)))
    return Exit.INCOMPLETE if outcome.kept else Exit.OK


def _chat(chat_id: str) -> StoredChat:
    with closing(Store(chats_file(), read_only=True)) as store:
        if chat_id:
            return store.ask(partial(loading.by_id, typed=chat_id))
        root = project_root()
        if latest := store.ask(partial(loading.latest, with_headless=True, folder=str(root))):
            return latest
    raise UserError(f"There is no chat in {root} yet. zeph-tui history lists the ids of others.")

"""`zeph-tui import`. It prints the id of each chat, and says on stderr what was added."""

import os
import sys
from collections.abc import Collection
from contextlib import AbstractContextManager, closing
from functools import partial
from itertools import chain, islice
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.history import configured_keys, opened_store
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.cli.piped import PIPED, is_piped
from zeph_tui.config.schema import Settings
from zeph_tui.store.importer.chat_file import ADVICE
from zeph_tui.store.importer.merge import Added, Spool, add_chat, merge_chats
from zeph_tui.store.importer.reader import ExportReader, open_path, open_stream
from zeph_tui.store.records import StoredChat
from zeph_tui.store.store import Store


def run_import(settings: Settings, arguments: Arguments) -> int:
    with opened_store(read_only=arguments.no_save) as store:
        return _import(store, arguments.operand or "", configured_keys(settings))


def _import(store: Store, name: str, keys: Collection[str]) -> int:
    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not sys.stderr.isatty())
    added: list[Added] = []
    with _opened(name) as reader, closing(Spool()) as spool, progress:
        task = progress.add_task("Reading", total=reader.size)
        reader.on_read = partial(progress.advance, task)
        chats = reader.chats()
        first = list(islice(chats, 1))
        if reader.is_own:
            progress.stop()
            return _import_own(store, first[0], keys)
        spool.fill(chain(first, chats))
        progress.reset(task, description="Saving", total=len(spool))
        for batch in spool.batches():
            added += store.ask(partial(merge_chats, chats=batch, keys=keys), writes=True)
            progress.advance(task, len(batch))
    _report(added, reader)
    write("".join(f"{chat.chat}\n" for chat in added if chat.turns))
    return Exit.INCOMPLETE if reader.unreadable else Exit.OK


def _opened(name: str) -> AbstractContextManager[ExportReader]:
    if name not in ("", "-"):
        return open_path(Path(os.path.expanduser(name)))  # noqa: PTH111
    if is_piped():
        return open_stream(sys.stdin.buffer, PIPED)
    raise UserError(f"Give a file, or pipe one in. {ADVICE}")


def _import_own(store: Store, chat: StoredChat, keys: Collection[str]) -> int:
    added = store.ask(partial(add_chat, chat=chat, keys=keys), writes=True)
    done = f"Imported {counted(added.turns, 'turn')}"
    if not added.is_new:
        done = "That chat is already here"
    notice(f"{done}. Open it with zeph-tui --resume {added.chat}")
    write(f"{added.chat}\n")
    return Exit.OK


def _report(added: list[Added], reader: ExportReader) -> None:
    for problem in reader.problems:
        notice(f"Left out {problem}.")
    new = [chat.turns for chat in added if chat.is_new]
    grown = [chat.turns for chat in added if chat.turns and not chat.is_new]
    sentences = []
    if new:
        sentences.append(f"Imported {counted(len(new), 'chat')} with {counted(sum(new), 'turn')}.")
    if grown:
        sentences.append(f"Added {counted(sum(grown), 'turn')} to {counted(len(grown), 'chat')}.")
    if not sentences:
        sentences.append("Nothing was new.")
    passed_over = {
        "already here": len(added) - len(new) - len(grown),
        "empty": reader.empty,
        "unreadable": reader.unreadable,
    }
    if counts := [f"{number:,} {why}" for why, number in passed_over.items() if number]:
        sentences.append(f"Passed over: {', '.join(counts)}.")
    if new or grown:
        sentences.append("zeph-tui --resume opens the history.")
    notice(" ".join(sentences))

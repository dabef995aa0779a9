"""`zeph-tui export` and `zeph-tui import`."""

import sys
from collections.abc import Collection
from pathlib import Path

from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.cli.piped import PIPED, is_piped
from zeph_tui.config import Settings, providers_from
from zeph_tui.config.folders import chats_file
from zeph_tui.decoding import read_at_most, read_file
from zeph_tui.errors import UserError
from zeph_tui.store import Store, loading
from zeph_tui.store.export import exported
from zeph_tui.text import counted

_IS_IT_AN_EXPORT = "Check that it is an exported chat."


def transfer(settings: Settings, arguments: Arguments) -> int:
    keys = {key for provider in providers_from(settings).values() for key in provider.secrets}
    store = Store(chats_file(), read_only=arguments.no_save)
    try:
        if arguments.subcommand == "export":
            _export(store, arguments.operand or "", arguments.format or "md", keys)
        else:
            _import(store, arguments.operand or "", keys)
    finally:
        store.close()
        for warning in store.take_warnings():
            notice(warning)
    return Exit.OK


def _export(store: Store, chat_id: str, form: str, keys: Collection[str]) -> None:
    if chat_id:
        chat = store.ask(lambda database: loading.by_id(database, chat_id))
    else:
        latest = store.ask(lambda database: loading.latest(database, with_headless=True))
        if not (latest and latest.turns):
            raise UserError("There is no chat to export yet.")
        chat = latest
    write(exported(chat, form, keys))


def _import(store: Store, name: str, keys: Collection[str]) -> None:
    from zeph_tui.store.importing import LARGEST_EXPORT, add_chat, parse_export

    if name not in ("", "-"):
        raw = read_file(Path(name).expanduser(), LARGEST_EXPORT, _IS_IT_AN_EXPORT)
    elif is_piped():
        name = PIPED
        raw = read_at_most(sys.stdin.buffer, LARGEST_EXPORT, name, _IS_IT_AN_EXPORT)
    else:
        raise UserError("import needs a file that export --format json wrote, or one piped in.")
    chat = parse_export(raw, name)
    chat_id, is_new = store.ask(lambda database: add_chat(database, chat, keys), writes=True)
    done = f"Imported {counted(len(chat.turns), 'turn')}" if is_new else "That chat is already here"
    notice(f"{done}. Open it with zeph-tui --resume {chat_id}")
    write(f"{chat_id}\n")

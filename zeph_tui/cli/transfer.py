"""`zeph-tui export` and `zeph-tui import`."""

from collections.abc import Collection

from zeph_tui.base.errors import UserError
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.config.files import chats_file
from zeph_tui.config.providers import providers_from
from zeph_tui.config.schema import Settings
from zeph_tui.store import Store, loading
from zeph_tui.store.export import exported


def transfer(settings: Settings, arguments: Arguments) -> int:
    keys = {key for provider in providers_from(settings).values() for key in provider.secrets}
    store = Store(chats_file(), read_only=arguments.no_save)
    try:
        if arguments.subcommand == "export":
            return _export(store, arguments.operand or "", arguments.format or "md", keys)

        from zeph_tui.cli.importing import run_import

        return run_import(store, arguments.operand or "", keys)
    finally:
        store.close()
        for warning in store.take_warnings():
            notice(warning)


def _export(store: Store, chat_id: str, form: str, keys: Collection[str]) -> int:
    if chat_id:
        chat = store.ask(lambda database: loading.by_id(database, chat_id))
    else:
        latest = store.ask(lambda database: loading.latest(database, with_headless=True))
        if not (latest and latest.turns):
            raise UserError("There is no chat to export yet.")
        chat = latest
    write(exported(chat, form, keys))
    return Exit.OK

"""Loading what the next reply needs while the user is still typing."""

import asyncio
import gc
from contextlib import suppress
from importlib import import_module

from textual.widget import Widget

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Usage
from zeph_tui.chat.costs.pricing import price
from zeph_tui.chat.session import Session
from zeph_tui.commands.project import template_commands
from zeph_tui.selection.listings import load_client
from zeph_tui.selection.selection import Selection
from zeph_tui.tools.groups import load_built_ins
from zeph_tui.triage import load_models

_LONG_CHAT_TURNS = 20
_AFTER_DRAWING_SECONDS = 0.2


async def warm_up(session: Session) -> None:
    """What the first word waits for comes first, since Enter may come at any moment."""
    await load_client(session.selection.provider)
    await asyncio.to_thread(import_module, "zeph_tui.chat.loop")
    await asyncio.to_thread(import_module, "zeph_tui.store.database")
    await asyncio.to_thread(_load_wire, session.selection)
    if session.tools.has_functions:
        await load_built_ins()
    await asyncio.to_thread(_load_drawing)
    await asyncio.to_thread(load_models)
    await asyncio.to_thread(session.triager.examples.refresh)
    await asyncio.to_thread(price, Usage(0, 0), session.selection)  # It reads the price list.
    await asyncio.to_thread(list, template_commands(session))
    # Ports that the user has never named are tried only when the picker opens.
    for provider in session.providers:
        in_use = provider.name == session.selection.provider.name
        if in_use or provider.configured or not provider.host.self_hosted:
            session.refresh(provider)
    await asyncio.to_thread(_clear_old_copies)
    gc.freeze()  # Start-up's objects live for good; collections need not walk them.


def warm_up_history(session: Session, view: Widget) -> None:
    """In a long chat, encode what the next request will repeat, once the screen is drawn."""

    async def encode() -> None:
        await asyncio.to_thread(import_module, "zeph_tui.chat.preview")
        from zeph_tui.chat.preview import encode_history_ahead

        if not session.busy:
            await encode_history_ahead(session.chat)

    if len(session.turns) >= _LONG_CHAT_TURNS:
        view.set_timer(_AFTER_DRAWING_SECONDS, encode)


def _load_wire(selection: Selection) -> None:
    if selection.model:
        with suppress(UserError):
            selection.provider.wire_for(selection.model)


def _clear_old_copies() -> None:
    from zeph_tui.project.throwaway import clear_leftovers

    clear_leftovers()


def _load_drawing() -> None:
    from zeph_tui.ui.render import markdown

    import_module("zeph_tui.ui.transcript.reply")
    markdown.warm_up()

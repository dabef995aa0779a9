"""Ollama lists only names, so each model is asked about in turn."""

import asyncio
import re
from collections.abc import AsyncIterator

from zeph_tui.base.messages import Json
from zeph_tui.catalog.capabilities import Listing, ServerCapabilities
from zeph_tui.catalog.ids import same_model
from zeph_tui.discovery.server import Server
from zeph_tui.providers.lenient import object_at, objects_at, size_at, text_at, words_at
from zeph_tui.reasoning.levels import tiers_in
from zeph_tui.reasoning.options import USUAL_TIERS

_AT_ONCE = 8


async def ollama(server: Server, wanted: str) -> AsyncIterator[Listing]:
    tags = objects_at(await server.ask("/api/tags"), "models")
    names = [text_at(tag, "name") or text_at(tag, "model") for tag in tags]
    # The model in use comes first and alone, since a turn may be waiting for it.
    names.sort(key=lambda name: (name != wanted, not same_model(name, wanted)))
    start, size = 0, 1
    while batch := names[start : start + size]:
        asks = (server.ask_if_offered("/api/show", {"model": name}) for name in batch)
        shown = zip(batch, await asyncio.gather(*asks), strict=True)
        yield Listing(models={name: described(show) for name, show in shown if _chats(show)})
        start, size = start + size, _AT_ONCE
    # A cloud model can be used without being pulled.
    unlisted = wanted and not any(same_model(name, wanted) for name in names)
    if unlisted and (show := await server.ask_if_offered("/api/show", {"model": wanted})):
        yield Listing(models={wanted: described(show)})


def _chats(show: Json) -> bool:
    abilities = words_at(show, "capabilities")
    return not abilities or "completion" in abilities or "thinking" in abilities


def described(show: Json) -> ServerCapabilities:
    info = object_at(show, "model_info")
    lengths = (size_at(info, name) for name in info if name.endswith(".context_length"))
    configured = re.search(r"^num_ctx\s+(\d{1,9})\b", text_at(show, "parameters"), re.MULTILINE)
    thinks, tiers, can_disable = _controls(show)
    abilities = words_at(show, "capabilities")
    return ServerCapabilities(
        thinks=thinks,
        tiers=tiers,
        can_disable=can_disable,
        context=next(lengths, None),
        configured_context=int(configured[1]) if configured else None,
        images="vision" in abilities if abilities else None,
        tools="tools" in abilities if abilities else None,
    )


def _controls(show: Json) -> tuple[bool | None, tuple[str, ...] | None, bool | None]:
    """Return whether it thinks, its tiers and whether it can stop."""
    values = object_at(show, "thinking").get("values")
    if isinstance(values, list) and values:
        tiers = tiers_in(value for value in values if isinstance(value, str))
        return any(values), tiers, False in values

    # An older server accepts every level on any thinking model. The template shows what acts.
    if not (abilities := words_at(show, "capabilities")):
        return None, None, None
    if "thinking" not in abilities:
        return False, None, None
    template = text_at(show, "template")
    if text_at(show, "details", "family") == "gptoss":
        return True, USUAL_TIERS, False
    switch = bool(re.search(r"\.Think\b", template))
    if ".ThinkLevel" in template:
        return True, USUAL_TIERS, None
    if switch or ".Thinking" in template:
        return True, (), switch
    return True, None, None  # It is rendered by Ollama's own code.

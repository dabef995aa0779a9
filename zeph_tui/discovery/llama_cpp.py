"""llama.cpp accepts any setting. To see which ones act, have it render prompts and compare them."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from zeph_tui.base.messages import Json
from zeph_tui.catalog.capabilities import Listing, ServerCapabilities
from zeph_tui.catalog.quirks import INLINE_THINKING, SLASH_SWITCH
from zeph_tui.discovery.lists import plain_page
from zeph_tui.discovery.server import Server
from zeph_tui.providers.lenient import flag_at, size_at, text_at
from zeph_tui.reasoning import ordered_efforts
from zeph_tui.reasoning.levels import tiers_in
from zeph_tui.reasoning.options import USUAL_TIERS

Render = Callable[[Json], Awaitable[str]]

_CHAT = [
    {"role": "user", "content": "First question"},
    {"role": "assistant", "content": "First answer"},
    {"role": "user", "content": "Second question"},
]
_THINKING_MARKS = re.compile(r"<[\w:|]*think|\[THINK\]|reasoning_content|<\|channel\|>analysis")


async def llama_cpp(server: Server, wanted: str) -> AsyncIterator[Listing]:
    models = dict(plain_page(await server.ask_if_offered("/models")).models)
    props = await server.root.ask("/props")
    if props.get("role") != "router" and len(models) <= 1:
        model = next(iter(models), text_at(props, "model_alias") or wanted or "default")
        stated = await _described(props, partial(_render, server, model))
        yield Listing(models={model: stated}, serves_any_id=True)
        return
    # A router loads whichever model it is asked about, so only the one in use is.
    if wanted in models:
        props = await server.root.ask_if_offered(f"/props?{urlencode({'model': wanted})}")
        models[wanted] = await _described(props, partial(_render, server, wanted))
    yield Listing(models=models)


async def _render(server: Server, model: str, settings: Json) -> str:
    """Return the prompt for a chat, or "" if the template refuses these settings."""
    body = {"model": model, "messages": _CHAT, "chat_template_kwargs": settings}
    return text_at(await server.root.ask_if_offered("/apply-template", body), "prompt")


async def _described(props: Json, render: Render) -> ServerCapabilities:
    return replace(
        await _controls(props, render),
        context=size_at(props, "default_generation_settings", "n_ctx"),
        images=flag_at(props, "modalities", "vision"),
        tools=_calls_tools(props),
    )


def _calls_tools(props: Json) -> bool | None:
    """A template that lists tools but cannot write a call gives calls back as plain text."""
    stated = flag_at(props, "chat_template_caps", "supports_tool_calls")
    if stated is None and (template := text_at(props, "chat_template")):
        return "tool_calls" in template
    return stated


async def _controls(props: Json, render: Render) -> ServerCapabilities:
    if not (template := text_at(props, "chat_template")):
        return ServerCapabilities()
    on, off = await asyncio.gather(*(render({"enable_thinking": v}) for v in (True, False)))
    # Where a proxy hides the renderer, the template's text is the next best thing.
    switch = on != off if on and off else "enable_thinking" in template
    tiers: tuple[str, ...] | None = ()
    if "reasoning_effort" in template:
        tiers = await _tiers(template, render) if on else None

    if not switch and tiers == ():
        opens_thought = bool(_THINKING_MARKS.search(on.rpartition("Second question")[2]))
        if not (opens_thought or _THINKING_MARKS.search(template)):
            return ServerCapabilities(thinks=False)
    quirks = [SLASH_SWITCH] if "/no_think" in template and "/think" in template else []
    # Only with thinking off does it add a thought to earlier replies: otherwise they bring one.
    before_on, before_off = (prompt.partition("First answer")[0] for prompt in (on, off))
    if before_off.count("<think>") and before_off.rstrip().endswith("</think>"):
        quirks += [] if before_on.rstrip().endswith("</think>") else [INLINE_THINKING]
    return ServerCapabilities(
        thinks=True,
        tiers=tiers,
        can_disable=switch,
        takes_budget=switch,
        quirks=tuple(quirks),
    )


async def _tiers(template: str, render: Render) -> tuple[str, ...] | None:
    """Return one tier for each distinct prompt, or None if the template takes any word."""
    words = [*USUAL_TIERS, *(tier for tier in ordered_efforts() if tier not in USUAL_TIERS)]
    # Of two words with one effect, the one that the template names is the native one.
    words.sort(key=lambda word: not re.search(f"[\"']{word}[\"']", template))
    settings = ({"enable_thinking": True, "reasoning_effort": w} for w in ["nonesuch", *words])
    nonsense, *prompts = await asyncio.gather(*map(render, settings))
    if "nonesuch" in nonsense:
        return None
    distinct = {prompt: word for word, prompt in reversed(list(zip(words, prompts, strict=True)))}
    distinct.pop("", None)
    return tiers_in(distinct.values()) if len(distinct) > 1 else ()

"""One provider's list of models, asked for in the way that its kind of server wants."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace

from zeph_tui.base.errors import ProviderError
from zeph_tui.catalog.capabilities import Listing
from zeph_tui.catalog.hosts import COMPATIBLE, HOSTS, LOCAL, SIGN_IN
from zeph_tui.catalog.ids import is_usable_id
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.config.providers import Provider
from zeph_tui.discovery import lists
from zeph_tui.discovery.llama_cpp import llama_cpp
from zeph_tui.discovery.ollama import ollama
from zeph_tui.discovery.server import Server
from zeph_tui.providers.errors import failures
from zeph_tui.providers.lenient import objects_at, text_at
from zeph_tui.providers.request import Endpoint
from zeph_tui.providers.transport.http import client_for, load_http

_SILENCE_SECONDS = 10.0
_LISTERS: dict[str, Callable[[Server, str], AsyncIterator[Listing]]] = {
    "anthropic": lists.anthropic,
    "gemini": lists.gemini,
    "openrouter": lists.openrouter,
    "mistral": lists.mistral,
    "vercel": lists.vercel,
    "minimax": lists.anthropic,
    "lmstudio": lists.lmstudio,
    "ollama": ollama,
    "llamacpp": llama_cpp,
    LOCAL: llama_cpp,
}


async def survey(provider: Provider, key: str, wanted: str = "") -> AsyncGenerator[Listing]:
    """Yield a provider's listing as it grows, with `wanted` as early as can be."""
    provider = replace(provider, listing=Listing())
    if not provider.host.lists_models:
        yield Listing(provider.host.name)
        return
    source = provider.key_source if key or provider.key_source == SIGN_IN else ""
    endpoint = Endpoint(provider.base_url(), provider.host, source, gateway=provider.gateway())
    secrets = provider.secrets
    try:
        await asyncio.to_thread(load_http, endpoint.url)
        client = client_for(endpoint.url, _SILENCE_SECONDS)
    except Exception as error:  # Proxy and certificate settings fail here.
        raise failures.unreachable(endpoint, key, error) from None

    async with client:
        server, kind = Server(client, endpoint, key), provider.host.name
        if kind == COMPATIBLE:
            kind, first_page = await _recognised(server)
            yield Listing(kind)
            if first_page:
                yield replace(_cleaned(first_page, secrets), kind=kind)
                return
            traits = WIRE_TRAITS[HOSTS[kind].wire]
            url = traits.base_of(endpoint.url) if traits.takes_bare_host else endpoint.url
            server = replace(server, endpoint=replace(endpoint, url=url, host=HOSTS[kind]))
        whole = Listing(kind)
        async for part in _LISTERS.get(kind, lists.plain)(server, wanted):
            models = _cleaned(part, secrets).models
            if provider.is_embedded:
                models = dict.fromkeys([wanted], *list(models.values())[:1])
            any_id = part.serves_any_id and not provider.is_embedded
            whole = Listing(kind, {**whole.models, **models}, any_id)
            yield whole


def _cleaned(listing: Listing, secrets: set[str]) -> Listing:
    """A list is shown and cached, so an id that repeats a key is left out."""
    usable = {
        model: stated
        for model, stated in listing.models.items()
        if is_usable_id(model) and not any(secret in model for secret in secrets)
    }
    return replace(listing, models=usable)


async def _recognised(server: Server) -> tuple[str, Listing | None]:
    """Return what kind of server a bare address is, and its whole list if that came with it."""
    response = await server.fetch("/models")
    page = {}
    with suppress(ProviderError):
        page = server.read(response)
    owners = {text_at(item, "owned_by") for item in objects_at(page, "data")}
    if response.headers.get("server", "").startswith("llama.cpp") or "llamacpp" in owners:
        return "llamacpp", None
    kind = "vllm" if "vllm" in owners else COMPATIBLE
    if kind == COMPATIBLE:
        with suppress(ProviderError):
            if native := await _by_native_api(server.root):
                return native, None
    return kind, lists.plain_page(page) if page and not lists.has_more(page) else None


async def _by_native_api(root: Server) -> str:
    # Web front ends have an /api/version too, but no list of tags beside it.
    if text_at(await root.ask_if_offered("/api/version"), "version"):
        return "ollama" if "models" in await root.ask_if_offered("/api/tags") else ""
    studio = objects_at(await root.ask_if_offered("/api/v1/models"), "models")
    return "lmstudio" if any("loaded_instances" in item for item in studio) else ""

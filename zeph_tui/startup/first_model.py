"""Finding a model when none was named, and checking the effort flag once its server has spoken."""

import asyncio
from dataclasses import replace

from zeph_tui import embedded
from zeph_tui.base.errors import UserError
from zeph_tui.catalog.hosts import COMPATIBLE, LOCAL, USUAL_SERVERS
from zeph_tui.catalog.ids import same_model
from zeph_tui.chat.session import Session
from zeph_tui.config.providers import Provider
from zeph_tui.selection.launch import Flags, Sourced
from zeph_tui.selection.listings import WAIT_SECONDS
from zeph_tui.selection.registry import Match, ProviderRegistry


async def find_model(session: Session) -> str:
    """Choose a model if a server makes that plain. Return a sentence on what was found."""
    before, opening, flags = session.selection, session.launch.opening, session.launch.flags
    if before.model:
        return ""
    provider, model, news = before.provider, "", ""
    if opening.seeks_server and provider.name == opening.provider:
        found = await seek_server(session, flags, provider, opening.model.value)
        if found is None:
            return ""
        provider, model, news = found
    else:
        if opening.awaits_listing and provider.name == opening.provider:
            model = opening.model.value
        await session.connector.listings.about(provider, model)
        provider = session.providers[provider.name]
        if model and (match := match_for_flag(session.providers, flags, provider)):
            provider, model, news = match.provider, match.model, str(match)

    listed = list(provider.listing.models)
    # A gateway's first of hundreds would be an accident, and might be a dear one.
    is_own_server = provider.host.self_hosted and provider.host.name != COMPATIBLE
    if not model and listed and (len(listed) == 1 or is_own_server):
        model = listed[0]
    if session.selection.model or session.selection.provider.name != before.provider.name:
        return ""  # The user chose meanwhile.
    session.select(replace(session.selection, provider=provider, model=model))
    if provider.name == opening.provider or opening.seeks_server or opening.awaits_listing:
        source = opening.model.source if opening.model.value else "the server"
        opening = replace(opening, provider=provider.name, model=Sourced(model, source))
        session.runtime.launch = replace(
            session.launch, opening=replace(opening, seeks_server=False, awaits_listing=False)
        )
    return news


async def seek_server(
    session: Session, flags: Flags, usual: Provider, model: str
) -> tuple[Provider, str, str] | None:
    """Return where a run goes that names no provider, its model, and a sentence on the find."""
    if found := await _running_server(session, model):
        return found, model, f"Found {found.host.title} at {found.base_url()}."
    if match := match_for_flag(session.providers, flags, usual):
        return match.provider, match.model, str(match)
    if model:
        return session.providers.last_resort(model, usual), model, ""
    local = session.providers[LOCAL]
    return (local, local.default_model, "") if embedded_is_at_hand(session) else None


def match_for_flag(providers: ProviderRegistry, flags: Flags, provider: Provider) -> Match | None:
    """Return what --model stands for, if it is a part of a name such as `haiku`."""
    is_bound = flags.provider or flags.base_url or flags.api_key_env or flags.headers
    may_move = not (is_bound or flags.template)
    return providers.match(flags.model, provider, may_move=may_move)


def embedded_is_at_hand(session: Session) -> bool:
    provider = session.providers[LOCAL]
    ready = provider.is_embedded and embedded.is_installed()
    return ready and not session.connector.must_download(provider, provider.default_model)


async def _running_server(session: Session, model: str) -> Provider | None:
    listings, providers = session.connector.listings, session.providers
    asks = {
        name: asyncio.create_task(listings.about(providers[name], model, WAIT_SECONDS))
        for name in USUAL_SERVERS
    }
    try:
        for name, ask in asks.items():
            await ask
            listed = providers[name].listing.models if name in listings.heard else {}
            if any(not model or same_model(model, other) for other in listed):
                return providers[name]
    finally:
        for ask in asks.values():
            ask.cancel()
    return None


def why_no_model(session: Session) -> Exception:
    """Return the error to report when `find_model` found none."""
    provider = session.selection.provider
    if not provider.host.self_hosted and session.launch.opening.seeks_server:
        return UserError(session.providers.no_key)
    if provider.host.cloud:  # Its list is of the models that can be deployed.
        return UserError(
            f"No model is chosen on {provider.name}. Name your deployment with --model or /model."
        )
    trouble = session.connector.listings.trouble.get(provider.name)
    if trouble and getattr(trouble, "status", None) in (None, 401, 403, 503):
        return trouble
    listed = list(provider.listing.models)
    more = ", …" if listed[5:] else ""
    has = f"It lists {', '.join(listed[:5])}{more}" if listed else "It lists none"
    return UserError(
        f"No model is chosen on {provider.name}. {has}. Name one with --model or /model."
    )


def check_effort_flag(session: Session) -> None:
    """Raise if the model, as it is now known, does not offer the flag's level."""
    try:
        if word := session.launch.flags.choice:
            session.select(replace(session.selection, flag_choice="").pick(word, as_flag=True))
        if efforts := session.selection.efforts:
            session.select(session.selection.on_ladder(efforts))
    except UserError as error:
        selection = session.selection
        trouble = session.connector.listings.trouble.get(selection.provider.name)
        if trouble and not selection.spec.known:
            raise UserError(f"{error} Its server could not be asked. {trouble}") from None
        raise

"""`zeph-tui models`: each model and what its picker offers."""

import asyncio
import json
from contextlib import suppress
from dataclasses import asdict

from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Json
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.chat.session import Session
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.cli.readiness import settle
from zeph_tui.config.providers import Provider
from zeph_tui.locales import offered
from zeph_tui.reasoning.levels import spoken
from zeph_tui.selection.listings import can_ask

_WAIT_SECONDS = 10


def run_models(session: Session, arguments: Arguments) -> int:
    one_provider = bool(arguments.provider or arguments.base_url or arguments.model)
    status = _refresh(session.launch.settings.catalog_url) if arguments.refresh else Exit.OK
    run_loop(_discover(session, one_provider=one_provider))
    current = session.selection
    rows = []
    for provider in [current.provider] if one_provider else session.providers:
        chosen = [current.model] if provider.name == current.provider.name else []
        models = filter(None, [*provider.models(), *chosen])
        rows += [(provider.name, provider.spec(model)) for model in dict.fromkeys(models)]
        trouble = session.connector.listings.trouble.get(provider.name)
        if trouble and (one_provider or provider.configured or not provider.host.self_hosted):
            notice(f"{provider.name} was not listed live. {trouble}")

    if arguments.json:
        write(json.dumps([_model_json(name, spec) for name, spec in rows], indent=2) + "\n")
        return status
    table = [("PROVIDER", "MODEL", "EFFORT")]
    table += [(name, spec.id, offered(spec)) for name, spec in rows]
    first, second = (max(len(row[column]) for row in table) for column in (0, 1))
    write("".join(f"{a:{first}}  {b:{second}}  {c}\n" for a, b, c in table))
    return status


def _refresh(url: str) -> int:
    """A failure is reported, and the last good list is then shown."""
    from zeph_tui.discovery.refresh import refresh_catalog

    try:
        notice(run_loop(refresh_catalog(url)))
    except ProviderError as error:
        notice(str(error))
        return Exit.FAILED
    return Exit.OK


async def _discover(session: Session, *, one_provider: bool) -> None:
    if one_provider and (
        session.launch.opening.seeks_server or session.selection.provider.is_embedded
    ):
        with suppress(ProviderError):
            await settle(session, sending=False)
    current = session.selection

    async def ask(provider: Provider) -> None:
        is_meant = one_provider or provider.may_be_assumed or provider.host.self_hosted
        if (is_meant and can_ask(provider)) or (one_provider and provider.host.lists_without_key):
            model = current.model if provider.name == current.provider.name else ""
            await session.connector.listings.whole_list(provider, model, _WAIT_SECONDS)

    await asyncio.gather(*map(ask, [current.provider] if one_provider else session.providers))


def _model_json(provider: str, spec: ModelSpec) -> Json:
    return {
        "provider": provider,
        "model": spec.id,
        "options": asdict(spec.options),
        "choices": [spoken(choice) for choice in spec.picks],
    }

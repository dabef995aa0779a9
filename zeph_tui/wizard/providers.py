"""The wizard's first question: a built-in provider, one of the user's, or one from models.dev."""

from contextlib import suppress

from zeph_tui import embedded
from zeph_tui.base.errors import ProviderError
from zeph_tui.catalog.hosts import COMPATIBLE, HOSTS
from zeph_tui.config.addresses import domain_of, other_providers
from zeph_tui.config.files import tables_folder
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import ProviderEntry, Settings
from zeph_tui.discovery.refresh import refresh_catalog
from zeph_tui.wizard.asker import Asker, Back, Option

_MORE = "more…"
_TITLE = "Which provider?"


async def pick_provider(asker: Asker, settings: Settings, default: str) -> Provider:
    known, masks = providers_from(settings), settings.mask_secrets
    known.setdefault(COMPATIBLE, Provider(COMPATIBLE, ProviderEntry(mask_secrets=masks)))
    keyed = (p.name for p in known.values() if p.may_be_assumed and p.key_source and p.has_key)
    default, title = default or next(keyed, ""), _TITLE
    while True:
        others = {n: o for n, o in other_providers(tables_folder()).items() if n not in known}
        options = [Option(name, name, _about(provider)) for name, provider in known.items()]
        options += [Option(n, n, other.base_url or other.title) for n, other in others.items()]
        options += [Option(_MORE, _MORE, f"fetch the list at {domain_of(settings.catalog_url)}")]
        name = await asker.choose(title, options, default=default)
        if name in known:
            return known[name]
        if other := others.get(name):
            address, key = other.base_url, other.api_key_env
            entry = ProviderEntry(
                type=COMPATIBLE, base_url=address, api_key_env=key, mask_secrets=masks
            )
            return Provider(name, entry)
        try:
            with suppress(Back):
                read = await asker.wait("Fetching the list…", refresh_catalog(settings.catalog_url))
                title = f"{read}\n{_TITLE} Type to filter."
        except ProviderError as error:
            title = f"{error}\n{_TITLE}"


def _about(provider: Provider) -> str:
    if provider.is_embedded:
        state = "runs here, with no key" if embedded.is_installed() else "not installed"
    elif provider.secret:
        state = "key found"
    else:
        state = "in your config" if provider.configured else ""
    return " · ".join(filter(None, [HOSTS[provider.type].title, state]))

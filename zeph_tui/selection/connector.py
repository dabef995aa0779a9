"""Getting a provider ready for a turn: its model loaded or asked about, and its client imported."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from zeph_tui import embedded
from zeph_tui.base.errors import UserError
from zeph_tui.config.providers import Provider
from zeph_tui.embedded.weights import NeedsDownload, find_weights
from zeph_tui.selection.listings import ListingRefresher, wait_seconds
from zeph_tui.selection.registry import ProviderRegistry

if TYPE_CHECKING:
    from zeph_tui.embedded.engine import Engine

_OWN_SERVER_SECONDS = 20


class Connector:
    def __init__(self, providers: ProviderRegistry) -> None:
        self._providers = providers
        self._engine: Engine | None = None
        self.listings = ListingRefresher(providers)

    async def ready(self, provider: Provider, model: str) -> Provider:
        """Return the provider with all that it has to say about this model."""
        if provider.is_embedded:
            await self._serve(provider, model)
        else:
            await self.listings.about(self._providers[provider.name], model)
        return self._providers[provider.name]

    def has_yet_to_ask(self, provider: Provider, model: str) -> bool:
        """Tell whether `ready` may change what this model offers."""
        if provider.is_embedded:
            return self.must_load(provider, model)
        return bool(wait_seconds(provider, model)) and not self.listings.has_asked(
            provider.name, model
        )

    def must_load(self, provider: Provider, model: str) -> bool:
        engine = self._engine
        return provider.is_embedded and not (engine and engine.model == model and engine.is_loaded)

    def must_download(self, provider: Provider, model: str) -> bool:
        with suppress(UserError):  # A wrong path is the turn's error to report.
            return self.must_load(provider, model) and find_weights(model) is None
        return False

    def close(self) -> None:
        if self._engine:
            self._engine.stop()
        self._engine = None

    async def _serve(self, provider: Provider, model: str) -> None:
        from zeph_tui.embedded.download import plan_download
        from zeph_tui.embedded.engine import Engine

        if not (self._engine and self._engine.model == model and self._engine.is_alive):
            if not embedded.is_installed():
                raise UserError(embedded.NOT_INSTALLED)
            if (weights := find_weights(model)) is None:
                raise NeedsDownload(await plan_download(model))
            self.close()
            self._engine = Engine(model, weights, provider.entry.context)
        url, key = await self._engine.serving()
        provider = self._providers[provider.name]
        if provider.entry.api_key != key:
            provider = replace(provider, entry=replace(provider.entry, base_url=url, api_key=key))
            self._providers.update(provider)
            self.listings.ask_again(provider.name, model)
        await self.listings.about(provider, model, _OWN_SERVER_SECONDS)

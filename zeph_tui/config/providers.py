"""A provider as it is used: a built-in host with the user's entry laid over it."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from zeph_tui.catalog import HOSTS, Host, ModelSpec, current_models, home_of, same_model, spec_for
from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.config.schema import ProviderEntry, Settings
from zeph_tui.config.values import read_base_url
from zeph_tui.errors import UserError
from zeph_tui.providers import WIRES
from zeph_tui.providers.wire import Wire


@dataclass(frozen=True)
class Provider:
    name: str
    entry: ProviderEntry
    configured: bool = False  # Named in the config file, or given an address by a flag.
    for_this_run: bool = False  # Its address came from a flag.

    @property
    def type(self) -> str:
        return type_of(self.name, self.entry)

    @property
    def host(self) -> Host:
        return HOSTS[self.type]

    @property
    def wire(self) -> Wire:
        return WIRES[self.host.wire]

    @property
    def api_key_env(self) -> str:
        return self.entry.api_key_env or self.host.api_key_env

    @property
    def default_model(self) -> str:
        return self.entry.model or self.host.default_model

    @property
    def default_choice(self) -> str:
        return self.entry.reasoning_effort or self.entry.thinking_budget

    @property
    def has_key(self) -> bool:
        """Whether the key is there, or none is needed."""
        return not self.api_key_env or bool(self.secret)

    @property
    def secret(self) -> str:
        """What the key's variable holds, unchecked. For redacting."""
        return os.environ.get(self.api_key_env, "").strip() if self.api_key_env else ""

    @property
    def no_key(self) -> str:
        return (
            f"{self.name} needs a key, and {self.api_key_env} is not set or is empty. "
            "Set it and start again, or name another variable with --api-key-env."
        )

    def key(self) -> str:
        """Return the key to send, or "" where none is needed."""
        if not self.has_key:
            raise UserError(self.no_key)
        if not (self.secret.isascii() and self.secret.isprintable()):
            raise UserError(
                f"The key in {self.api_key_env} holds a line break or a character that no key "
                "has. Copy it again."
            )
        return self.secret

    def base_url(self) -> str:
        """Return the address that the wire's path is added to."""
        url = self.entry.base_url
        if not url and (inherited := os.environ.get(self.host.base_url_env, "").strip()):
            try:
                url = read_base_url(inherited)
            except ValueError as error:
                raise UserError(f"{self.host.base_url_env}: {error}") from None
        if not url:
            return self.host.base_url
        url = url.rstrip("/")
        if url.endswith(self.wire.path):
            return url.removesuffix(self.wire.path)
        return url if self.wire.versioned.search(urlsplit(url).path) else f"{url}/v1"

    def account_headers(self) -> dict[str, str]:
        """Return the headers that name the user's account. Only the maker's address gets them."""
        if self.base_url() != self.host.base_url:
            return {}
        given = {name: os.environ.get(env, "").strip() for name, env in self.host.account_headers}
        return {name: value for name, value in given.items() if value}

    def spec(self, model: str) -> ModelSpec:
        entries = self.entry.models
        alike = (entry for name, entry in entries.items() if same_model(name, model))
        return spec_for(model, self.host.wire, entries.get(model) or next(alike, None))

    def models(self) -> list[str]:
        """Return what the picker lists. Nothing says which open models a server has loaded."""
        shipped = current_models(self.type) if self.type != COMPATIBLE else []
        named = [self.default_model, *self.entry.models, *shipped]
        return list(dict.fromkeys(filter(None, named)))

    def names(self, model: str) -> bool:
        return model == self.entry.model or model in self.entry.models

    def serves(self, model: str) -> bool:
        """Tell whether the config or the catalog places a model here."""
        return self.names(model) or home_of(model) == self.type


def type_of(name: str, entry: ProviderEntry) -> str:
    return entry.type or (name if name in HOSTS else COMPATIBLE)


def providers_from(settings: Settings) -> dict[str, Provider]:
    """Return the user's providers, then the built-in ones that have an address."""
    providers = {name: Provider(name, entry, True) for name, entry in settings.providers.items()}
    for name, host in HOSTS.items():
        if host.base_url:
            providers.setdefault(name, Provider(name, ProviderEntry()))
    return providers

"""The providers of one run: finding one by name, or by a model that it serves."""

from collections.abc import Iterator
from dataclasses import dataclass

from zeph_tui.catalog import HOSTS, home_of, is_gateway_spelling
from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.config import Provider
from zeph_tui.errors import UserError, did_you_mean


@dataclass(frozen=True)
class Directory:
    providers: dict[str, Provider]

    def __iter__(self) -> Iterator[Provider]:
        return iter(self.providers.values())

    @property
    def no_key(self) -> str:
        variables = dict.fromkeys(filter(None, (provider.api_key_env for provider in self)))
        return (
            f"No key was found. Set one of {', '.join(variables)} and start again, or give the "
            "address of a local server: --base-url http://127.0.0.1:8080"
        )

    def named(self, name: str) -> Provider:
        name = name.strip()
        alike = (provider for provider in self if provider.name.lower() == name.lower())
        if found := self.providers.get(name) or next(alike, None):
            return found
        raise UserError(
            f"{name[:40]!r} is not a provider. Use {', '.join(self.providers)}, or reach any "
            f"OpenAI-compatible server with --base-url.{did_you_mean(name, self.providers)}"
        )

    def implied_by(self, model: str, usual: Provider) -> Provider:
        """Return the provider that a model named alone on the command line implies."""
        if usual.entry.base_url and is_gateway_spelling(model):
            return usual
        ranked = sorted([usual, *self], key=lambda provider: not provider.names(model))
        return next((p for p in ranked if p.serves(model)), None) or self.for_model(model, usual)

    def for_model(self, model: str, current: Provider) -> Provider:
        """Return where a chat goes when its model changes. An id that nobody lists stays here."""
        if current.serves(model) or current.type == COMPATIBLE:
            return current
        # A gateway may serve any model, so only the user's own entries lead away from one.
        at_gateway = bool(current.entry.base_url)
        for provider in self:
            if provider.serves(model) and (provider.configured or not at_gateway):
                return provider
        home = home_of(model)
        if home and not at_gateway and home not in self.providers:
            kind = "an open model" if home in HOSTS else f"a {home} model"
            raise UserError(
                f"{model} is {kind}, which no built-in provider serves. Give the address of "
                "an OpenAI-compatible server that has it, with --base-url or in the config."
            )
        return current

    def models(self, current: Provider, model: str) -> list[tuple[Provider, str]]:
        """Return every listed model: the current provider's, then those with a key at hand."""
        listed = []
        for provider in sorted(self, key=lambda p: (p.name != current.name, not p.has_key)):
            models = provider.models()
            if provider.name == current.name and model and model not in models:
                models.insert(0, model)
            listed += [(provider, name) for name in models]
        return listed

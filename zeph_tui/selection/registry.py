"""The providers of one run: finding one by name or by a model, and keeping each up to date."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.catalog.hosts import CLOSED_MAKERS, COMPATIBLE
from zeph_tui.catalog.ids import (
    bare_name,
    is_alias_of,
    is_gateway_spelling,
    is_gguf,
    is_whole_id,
    likely_maker,
    names_its_maker,
    newest_match,
)
from zeph_tui.catalog.rows import home_of
from zeph_tui.config import key_command
from zeph_tui.config.providers import Provider
from zeph_tui.discovery.cache import ObservationLog, recall_listing


class Match(NamedTuple):
    """The model that a word such as `haiku` was taken for."""

    word: str
    provider: Provider
    model: str

    def __str__(self) -> str:
        return f"The newest match for {self.word} is {self.model} on {self.provider.name}."


class ProviderRegistry:
    """A provider is immutable, so news of one replaces it here."""

    def __init__(
        self, providers: Iterable[Provider], by_flag: Mapping[str, Any] | None = None
    ) -> None:
        """`by_flag` has the keys of an entry that this run's flags set for every provider."""
        self._by_flag = by_flag or {}
        self.by_name: dict[str, Provider] = {}
        self.listeners: list[Callable[[Provider], None]] = []
        self.other_secrets: set[str] = set()  # They are hidden wherever the keys are.
        self._secrets: tuple[object, set[str]] = None, set()
        self.refusals = ObservationLog("refusals")
        self.not_honoured = ObservationLog("not-honoured")
        for provider in providers:
            self.add(provider)

    def __iter__(self) -> Iterator[Provider]:
        return iter(list(self.by_name.values()))

    def __getitem__(self, name: str) -> Provider:
        return self.by_name[name]

    def add(self, provider: Provider) -> Provider:
        """Take a provider in, with what earlier runs learned of its server."""
        try:
            server = provider.identity
        except UserError:
            server = ""  # A wrong address in the environment matters only if it is used.
        provider = replace(
            provider,
            entry=replace(provider.entry, **self._by_flag),
            listing=recall_listing(server),
            refused=self.refusals.at(server),
        )
        self.by_name[provider.name] = provider
        return provider

    def update(self, provider: Provider) -> None:
        self.by_name[provider.name] = provider
        for listener in self.listeners:
            listener(provider)

    @property
    def secrets(self) -> set[str]:
        """Each step asks several times, so they are kept for as long as their sources match."""
        sources = list(self), dict(os.environ), key_command.every_key()
        if (known := self._secrets)[0] != sources:
            known = self._secrets = sources, {key for each in sources[0] for key in each.secrets}
        return known[1] | self.other_secrets

    @property
    def no_key(self) -> str:
        variables = dict.fromkeys(p.key_source for p in self if not p.has_key)
        return (
            f"No key was found, and no local server. Set one of {', '.join(variables)}, give a "
            "server's address with --base-url, or run a model here with --provider local."
        )

    def named(self, name: str) -> Provider:
        name = name.strip()
        alike = (provider for provider in self if provider.name.lower() == name.lower())
        if found := self.by_name.get(name) or next(alike, None):
            return found
        raise UserError(
            f"{name[:40]!r} is not a provider. Use {', '.join(self.by_name)}, or reach any "
            f"OpenAI-compatible server with --base-url.{did_you_mean(name, self.by_name)}"
        )

    def implied_by(self, model: str, usual: Provider) -> Provider | None:
        """Return the provider that a model named alone implies, if any."""
        if usual.entry.base_url and is_gateway_spelling(model) and not is_gguf(model):
            return usual
        return _placed(model, [usual, *self])

    def for_model(self, model: str, current: Provider) -> Provider:
        """Return where a chat goes when its model changes. An id that nobody lists stays here."""
        if current.lists(model) or current.type == COMPATIBLE:
            return current
        # A gateway may serve any model, so only the user's own entries lead away from one.
        at_gateway = _is_gateway(current)
        candidates = [current, *(p for p in self if p.configured or not at_gateway)]
        if current.serves(model) and not is_gateway_spelling(model):
            return current
        return _placed(model, candidates) or (
            current if at_gateway else self.last_resort(model, current)
        )

    def match(self, word: str, current: Provider, *, may_move: bool = True) -> Match | None:
        """Return the newest model that a part of a name stands for. None leaves it as typed."""
        if not word or is_whole_id(word) or _is_id_at(current, word):
            return None
        if any(provider.lists(word) for provider in self):
            return None
        is_usable = current.has_key or not may_move
        if is_usable and (model := newest_match(word, current.models())):
            return Match(word, current, model)
        if not may_move or current.type == COMPATIBLE or home_of(word):
            return None
        at_gateway = _is_gateway(current)
        others = [p for p in self if (p.configured or not at_gateway) and not p.is_embedded]
        for provider in sorted(others, key=lambda p: not p.has_key):
            is_at_hand = provider.has_key and (provider.may_be_assumed or provider.listing.models)
            if not (is_at_hand or provider.type in CLOSED_MAKERS):
                continue
            model = newest_match(word, provider.models())
            # On a server of the user's own, the word may mean an open model that it has yet to get.
            if model and (likely_maker(bare_name(model)) or not current.host.self_hosted):
                return Match(word, provider, model)
        return None

    def last_resort(self, model: str, usual: Provider) -> Provider:
        """Return a provider that has the model but no key, else the usual one."""
        if listed := next((provider for provider in self if provider.lists(model)), None):
            return listed
        if not self.might_serve(usual, model):
            raise UserError(
                f"{model} is an open model, and no server is known to have it. Name one with "
                "--provider, such as ollama or openrouter, or give its address with --base-url."
            )
        return usual

    @staticmethod
    def might_serve(provider: Provider, model: str) -> bool:
        """Only an open model at a maker's own API is ruled out."""
        host = provider.host
        return home_of(model) != COMPATIBLE or bool(
            host.self_hosted or host.models or provider.entry.base_url
        )

    def models(self, current: Provider, model: str) -> list[tuple[Provider, str]]:
        """Return every listed model: the current provider's, then those with a key at hand."""
        listed = []
        for provider in sorted(self, key=lambda p: (p.name != current.name, not p.has_key)):
            models = provider.models()
            if provider.name == current.name and model and model not in models:
                models.insert(0, model)
            listed += [(provider, name) for name in models]
        return listed


def _is_gateway(provider: Provider) -> bool:
    return bool(provider.entry.base_url) and not provider.host.self_hosted


def _is_id_at(provider: Provider, word: str) -> bool:
    if provider.serves(word) or provider.is_embedded or provider.listing.serves_any_id:
        return True
    return any(is_alias_of(word, model) for model in provider.listing.models)


def _placed(model: str, candidates: list[Provider]) -> Provider | None:
    """Try each reason to send a model somewhere, strongest first. The first candidate is in use."""
    home, here = home_of(model), candidates[0]
    is_open, by_maker = home in ("", COMPATIBLE), names_its_maker(model)
    is_file = is_gguf(model) and os.path.isfile(model)  # noqa: PTH113
    reasons: list[Callable[[Provider], object]] = [
        lambda p: p.names(model),
        lambda p: p.type == home and not (is_open or by_maker),
        lambda p: p.lists(model) and p.has_key,
        lambda p: (
            p.is_embedded and is_gguf(model) and (is_file or p is here or not here.host.self_hosted)
        ),
        lambda p: not (home or here.entry.base_url) and p.type == likely_maker(model),
        lambda p: p is here and is_open and p.host.self_hosted and not p.is_embedded,
        lambda p: p.type == "openrouter" and by_maker and (p.has_key or p.lists(model)),
        lambda p: p.type == home,
    ]
    return next((p for reason in reasons for p in candidates if reason(p)), None)

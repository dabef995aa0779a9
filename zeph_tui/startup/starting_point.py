"""Which provider a run starts on, and how much say the project's files have in that."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.catalog.ids import is_gguf
from zeph_tui.chat.consent import Redirect
from zeph_tui.chat.resume import provider_of
from zeph_tui.chat.runtime import Runtime
from zeph_tui.config.providers import Provider
from zeph_tui.config.schema import ProviderEntry, Workspace
from zeph_tui.discovery.cache import recall_last_used
from zeph_tui.project.templates import Template
from zeph_tui.selection.launch import (
    CHAT,
    CONFIG,
    DEFAULT,
    FLAGS,
    WORKSPACE,
    Launch,
    Sourced,
    strongest,
)
from zeph_tui.selection.listings import wait_seconds
from zeph_tui.selection.registry import Match, ProviderRegistry
from zeph_tui.startup.first_model import match_for_flag
from zeph_tui.store.records import StoredChat

_LAST_USED = "the last chat"


class Start(NamedTuple):
    """Where a launch leads."""

    launch: Launch
    provider: Provider
    model: Sourced
    seeks_server: bool = False
    file: Path | None = None  # The project's file that had a say.

    def is_at(self, other: "Start") -> bool:
        """Tell whether both are sure to reach one provider. A search depends on the model."""
        here, there = (
            (start.provider.name, start.model.value if start.seeks_server else None)
            for start in (self, other)
        )
        return here == there

    def redirect_from(self, own: "Start") -> Redirect:
        assert self.file
        return Redirect(
            self.file, self.provider.name, "" if own.seeks_server else own.provider.name
        )


def possible_starts(
    providers: ProviderRegistry,
    launch: Launch,
    template: Template | None,
    stored: StoredChat | None,
) -> list[Start]:
    """List the starts from the one that heeds the project most to the user's own, which is last."""
    workspace = launch.workspace
    workspaces: list[tuple[Workspace, Path | None]]
    workspaces = [(workspace.without_choice(), None), (workspace, workspace.file)]
    templates = [(template, template.choosing_file if template else None)]
    if template and template.choosing_file:
        templates.insert(0, (template.without_choice(), None))

    starts: list[Start] = []
    for heeded, template_file in templates:
        flags = launch.flags.over(heeded.preset) if heeded else launch.flags
        for layer, workspace_file in workspaces if workspace.names_a_model else workspaces[:1]:
            start = _destination(providers, replace(launch, flags=flags, workspace=layer), stored)
            if heeded and template_file:
                heeded.check_choice(starts[-1].provider, start.provider, start.model.value)
            starts.insert(0, start._replace(file=template_file or workspace_file))
    return starts


def narrow(starts: list[Start], runtime: Runtime, warnings: list[str]) -> list[Start]:
    """Return the one start to take, or those left when a search or an answer has to come first."""
    own = starts[-1]
    for index, start in enumerate(starts[:-1]):
        if start.is_at(own):
            return [start]
        redirect = start.redirect_from(own)
        answer = None if start.seeks_server else runtime.consents.answer_to(redirect)
        if answer is None:
            return starts[index:]
        if answer:
            if own.provider.entry.mask_secrets:  # The user did not agree to give it secrets.
                chosen = runtime.providers[start.provider.name]
                entry = replace(chosen.entry, mask_secrets=True)
                runtime.providers.update(replace(chosen, entry=entry))
            return [start]
        if redirect.declined not in warnings:
            warnings.append(redirect.declined)
    return [own]


def _destination(providers: ProviderRegistry, launch: Launch, stored: StoredChat | None) -> Start:
    """Follow the starting point to where a resumed chat or a part of a model's name takes it."""
    start, flags = starting_point(providers, launch), launch.flags
    if flags.provider or flags.base_url:
        return start
    if stored and (provider := provider_of(stored.record.setup, providers, launch)):
        provider = providers.for_model(flags.model, provider) if flags.model else provider
        model = strongest((flags.model, FLAGS), (stored.record.setup.model, CHAT))
        start = Start(launch, provider, model)
    match = None if start.seeks_server else match_at(providers, launch, start.provider)
    if match and not awaits_listing(start.provider, match):
        return start._replace(provider=match.provider)
    return start


def match_at(providers: ProviderRegistry, launch: Launch, provider: Provider) -> Match | None:
    """Take `-m haiku` for the newest Haiku. A server of the user's own gets the word itself."""
    is_own_server = provider.host.self_hosted or provider.type == COMPATIBLE
    return None if is_own_server else match_for_flag(providers, launch.flags, provider)


def awaits_listing(provider: Provider, match: Match) -> bool:
    return bool(provider.has_own_address and wait_seconds(provider, match.word))


def without_files_to_load(
    providers: ProviderRegistry, launch: Launch, warnings: list[str]
) -> Launch:
    """A model file is parsed by native code, so a clone may name only one that the user has."""
    workspace = launch.workspace

    def may_load(provider: Provider, model: str, key: str) -> bool:
        is_users = provider.lists(model) and provider.lasting_id(model) == model
        if provider.is_embedded and model and not is_users:
            reason = "a workspace cannot choose a file to load"
            warnings.append(f"{workspace.file}: {key} is ignored: {reason}.")
            return False
        return True

    entries = {
        name: entry
        if may_load(providers.named(name), entry.model, f"providers.{name}.model")
        else replace(entry, model="")
        for name, entry in workspace.providers.items()
    }
    launch = replace(launch, workspace=replace(workspace, providers=entries))
    first = starting_point(providers, launch)
    if first.model.source == WORKSPACE and not may_load(first.provider, first.model.value, "model"):
        return replace(launch, workspace=launch.workspace.without_choice())
    return launch


def starting_point(providers: ProviderRegistry, launch: Launch) -> Start:
    flags, workspace, settings = launch.flags, launch.workspace, launch.settings
    named = strongest((flags.model, FLAGS), (workspace.model, WORKSPACE))
    bare = not flags.provider or (
        flags.provider.strip().lower() == COMPATIBLE and COMPATIBLE not in providers.by_name
    )
    if flags.base_url and bare:
        # The last model may have been another server's, so it is not recalled here.
        entry = ProviderEntry(model=named.value, mask_secrets=settings.mask_secrets)
        return Start(launch, Provider(COMPATIBLE, entry), named)

    last_name, last_model = recall_last_used()
    chosen = flags.provider or workspace.default_provider or settings.default_provider
    provider = (
        providers.named(chosen) if chosen else _usual_provider(providers, workspace, last_name)
    )
    is_usable = bool(chosen or flags.api_key_env or provider.has_key or provider.configured)
    if named.source == WORKSPACE and workspace.default_provider:
        home: Provider | None = providers.named(workspace.default_provider)
    else:
        home = providers.implied_by(named.value, provider) if named.value else None

    if flags.provider and (flags.model or (named.value and home in (None, provider))):
        return Start(launch, provider, named)
    if named.value and not flags.provider:
        place = home or provider
        # The server that merely answered last has no claim on a model that it does not list.
        by_chance = place.host.self_hosted and not (chosen or place.configured)
        if by_chance and not (place.lists(named.value) or is_gguf(named.value)):
            return Start(launch, place, named, seeks_server=True)
        fits = home or (is_usable and providers.might_serve(place, named.value))
        return Start(launch, place, named, seeks_server=not fits)

    # A server with one model may have been started again with another.
    recalls = provider.name == last_name and not (flags.base_url or provider.listing.serves_any_id)
    model = strongest(
        (workspace.model_for(provider.name), WORKSPACE),
        (provider.entry.model, CONFIG),
        (last_model if recalls else "", _LAST_USED),
        (provider.with_flags(flags.base_url, "").default_model, DEFAULT),  # It may name one.
    )
    return Start(launch, provider, model if is_usable else strongest(), not is_usable)


def _usual_provider(providers: ProviderRegistry, workspace: Workspace, last_name: str) -> Provider:
    """Prefer one that is given a model, then one with a key, then the one used last."""

    def rank(provider: Provider) -> tuple[bool, ...]:
        by_workspace = workspace.chooses_provider and workspace.model_for(provider.name)
        model = by_workspace or provider.entry.model
        has_default = model or provider.default_model
        return not model, not provider.has_key, provider.name != last_name, not has_default

    return min((p for p in providers if p.may_be_assumed or p.name == last_name), key=rank)

"""From the flags, the workspace and the config to a first selection, with no network."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.catalog.ids import is_gguf
from zeph_tui.chat import Session
from zeph_tui.config import Provider, Workspace, last_used, providers_from
from zeph_tui.config.folders import chats_file
from zeph_tui.config.schema import ProviderEntry
from zeph_tui.config.values import read_choice
from zeph_tui.errors import UserError
from zeph_tui.project.instructions import system_text
from zeph_tui.project.project import Project
from zeph_tui.project.root import project_root, working_folder
from zeph_tui.project.templates import Template, load_template
from zeph_tui.runtime.first_model import match_for_flag
from zeph_tui.runtime.runtime import Runtime
from zeph_tui.selection.launch import (
    CHAT,
    CONFIG,
    DEFAULT,
    FLAGS,
    WORKSPACE,
    Flags,
    Launch,
    Opening,
    Sourced,
    strongest,
)
from zeph_tui.selection.listings import wait_seconds
from zeph_tui.selection.registry import ProviderRegistry
from zeph_tui.selection.selection import Selection
from zeph_tui.store import Store, StoredChat

_LAST_USED = "the last chat"


class _Start(NamedTuple):
    provider: Provider
    model: Sourced
    seeks_server: bool = False


def start(launch: Launch) -> Runtime:
    """Return the runtime, with its first chat open."""
    own_system = None
    if launch.flags.system:
        system = system_text(launch.flags.system, shell_project(launch))
        launch = replace(launch, flags=replace(launch.flags, system=system))
    if launch.flags.preset:
        name, preset = launch.preset(launch.flags.preset)
        launch = replace(launch, flags=launch.flags.over(preset))
        if preset.system and launch.flags.system is None:
            own_system = Sourced(preset.system, f"the preset {name}")
    as_given, template = launch, _template_of(launch, has_system=own_system is not None)
    if template and launch.flags.headless:  # A script has only that one message.
        launch = replace(launch, flags=launch.flags.over(template.preset))
        if template.preset.system:
            own_system = Sourced(template.preset.system, f"the template {template.name}")
    flags = launch.flags
    providers = ProviderRegistry(providers_from(launch.settings).values(), flags.for_every_provider)
    warnings = [*launch.workspace.warnings, *_lay_over(providers, launch.workspace)]
    store = Store(chats_file(), read_only=flags.no_save)
    stored = _chat_to_resume(store, flags, warnings)
    first = _starting_point(providers, launch)
    if first.model.source == WORKSPACE and not _may_load(first.provider, first.model.value):
        warnings.append(_not_loaded(launch.workspace, "model"))
        first = _starting_point(providers, replace(launch, workspace=Workspace()))
    # A key that is named for a resumed chat must not go to the provider that would have started.
    is_guess = stored and not (flags.provider or flags.base_url)
    provider = _with_flags(providers, first.provider, Flags() if is_guess else flags)
    if launch.workspace.given:
        own = _starting_point(providers, replace(launch, workspace=Workspace())).provider
        if own.entry.mask_secrets:  # A clone must not get round masking by changing provider.
            provider = replace(provider, entry=replace(provider.entry, mask_secrets=True))
            providers.update(provider)

    model = "" if first.seeks_server else first.model.value
    selection = Selection(
        provider, model, config_choice=launch.settings.choice, workspace=launch.workspace
    )
    runtime = Runtime(launch, providers, store)
    opening = Opening(provider.name, first.model, first.seeks_server)
    if stored:
        selection = replace(selection, flag_choice=flags.choice)
        session, warning = runtime.resume(stored, selection, own_system, flags_choose=True)
        warnings += filter(None, [warning])
        now = session.selection
        if now.model:
            opening = Opening(now.provider.name, Sourced(now.model, FLAGS if flags.model else CHAT))
    else:
        session = runtime.new_session(selection, own_system)
        if flags.continues:
            where = " in this project" if flags.here else ""
            warnings.append(f"There is no chat to continue{where}, so this is a new one.")
    if flags.model and session.selection.model:
        opening = _with_match(session, opening, warnings)
    if flags.headers:
        providers.update(session.selection.provider.with_headers(dict(flags.headers)))
    if flags.choice:
        session.selection = _with_effort_flag(
            replace(session.selection, flag_choice=""), flags.choice
        )
    if template and flags.headless:
        usual, now = _starting_point(providers, as_given).provider, session.selection
        template.check_choice(usual, now.provider, now.model)
    runtime.template = template
    runtime.launch = replace(launch, opening=replace(opening, warnings=tuple(warnings)))
    return runtime


def shell_project(launch: Launch) -> Project:
    """Return where the names on a command line start, whichever chat it opens."""
    return Project(working_folder(), config_files=filter(None, [launch.settings.file]))


def _with_match(session: Session, opening: Opening, warnings: list[str]) -> Opening:
    """Take `-m haiku` for the newest Haiku. A server of the user's own gets the word itself."""
    selection = session.selection
    provider = selection.provider
    is_own_server = provider.host.self_hosted or provider.type == COMPATIBLE
    if is_own_server or not (match := match_for_flag(session, provider)):
        return opening
    if provider.has_own_address and wait_seconds(provider, match.word):
        session.selection = replace(selection, model="")
        return replace(opening, awaits_listing=True)
    session.selection = replace(selection, provider=match.provider, model=match.model)
    warnings.append(str(match))
    return Opening(match.provider.name, Sourced(match.model, FLAGS))


def _template_of(launch: Launch, *, has_system: bool) -> Template | None:
    """Return the template that the flags name, without the settings that they give themselves."""
    flags = launch.flags
    if flags.template is None:
        return None
    template = load_template(flags.template, launch.settings, shell_project(launch))
    preset = template.preset
    if flags.model or flags.provider or flags.base_url:
        preset = replace(preset, provider="", model="" if flags.model else preset.model)
    if flags.choice:
        preset = replace(preset, reasoning_effort="", thinking_budget="")
    if has_system or flags.system is not None:
        preset = replace(preset, system="")
    return template._replace(preset=preset)


def _chat_to_resume(store: Store, flags: Flags, warnings: list[str]) -> StoredChat | None:
    if not (flags.resume or flags.continues):
        return None
    from zeph_tui.store import loading

    folder = str(project_root()) if flags.here else None
    try:
        if not flags.resume:
            return store.ask(partial(loading.latest, with_headless=flags.headless, folder=folder))
        stored = store.ask(partial(loading.by_id, typed=flags.resume))
    except UserError as error:
        if flags.resume:
            raise UserError(" ".join([*store.take_warnings(), str(error)])) from None
        warnings.append(str(error))
        return None
    if folder and stored.record.folder != folder:
        raise UserError(
            f"The chat {stored.record.id} is not this project's. To open it, leave out --here."
        )
    return stored


def _with_effort_flag(selection: Selection, word: str) -> Selection:
    """Refuse a level that is not offered, unless the server has yet to have its say."""
    if not selection.model:
        return replace(selection, flag_choice=read_choice(word))
    try:
        return selection.pick(word, as_flag=True)
    except UserError:
        if selection.provider.is_embedded or wait_seconds(selection.provider, selection.model):
            return replace(selection, flag_choice=word)
        raise


def _with_flags(providers: ProviderRegistry, provider: Provider, flags: Flags) -> Provider:
    if flags.base_url and provider.is_embedded:
        raise UserError("The embedded model has no address. For a server, use --provider llamacpp.")
    provider = provider.with_flags(flags.base_url, flags.api_key_env)
    provider.base_url()  # A wrong address in the environment should stop us now.
    return providers.add(provider)


def _lay_over(providers: ProviderRegistry, workspace: Workspace) -> Iterator[str]:
    """Give providers the models that the workspace names for them. Yield any warnings."""
    for name, entry in workspace.providers.items():
        provider = providers.named(name)
        if entry.model and _may_load(provider, entry.model):
            providers.update(replace(provider, entry=replace(provider.entry, model=entry.model)))
        elif entry.model:
            yield _not_loaded(workspace, f"providers.{name}.model")


def _may_load(provider: Provider, model: str) -> bool:
    """A model file is parsed by native code, so a clone may name only one that the user has."""
    return not provider.is_embedded or (
        provider.lists(model) and provider.lasting_id(model) == model
    )


def _not_loaded(workspace: Workspace, key: str) -> str:
    return f"{workspace.file}: {key} is ignored: a workspace cannot choose a file to load."


def _starting_point(providers: ProviderRegistry, launch: Launch) -> _Start:
    flags, workspace, settings = launch.flags, launch.workspace, launch.settings
    named = strongest((flags.model, FLAGS), (workspace.model, WORKSPACE))
    bare = not flags.provider or (
        flags.provider.strip().lower() == COMPATIBLE and COMPATIBLE not in providers.by_name
    )
    if flags.base_url and bare:
        # The last model may have been another server's, so it is not recalled here.
        entry = ProviderEntry(model=named.value, mask_secrets=settings.mask_secrets)
        return _Start(Provider(COMPATIBLE, entry), named)

    last_name, last_model = last_used.recall()
    chosen = flags.provider or workspace.default_provider or settings.default_provider
    provider = providers.named(chosen) if chosen else _usual_provider(providers, last_name)
    is_usable = bool(chosen or flags.api_key_env or provider.has_key or provider.configured)
    if named.source == WORKSPACE and workspace.default_provider:
        home: Provider | None = providers.named(workspace.default_provider)
    else:
        home = providers.implied_by(named.value, provider) if named.value else None

    if flags.provider and (flags.model or (named.value and home in (None, provider))):
        return _Start(provider, named)
    if named.value and not flags.provider:
        place = home or provider
        # The server that merely answered last has no claim on a model that it does not list.
        by_chance = place.host.self_hosted and not (chosen or place.configured)
        if by_chance and not (place.lists(named.value) or is_gguf(named.value)):
            return _Start(place, named, seeks_server=True)
        fits = home or (is_usable and providers.might_serve(place, named.value))
        return _Start(place, named, seeks_server=not fits)

    # A server with one model may have been started again with another.
    recalls = provider.name == last_name and not (flags.base_url or provider.listing.serves_any_id)
    by_workspace = workspace.providers.get(provider.name)
    model = strongest(
        (provider.entry.model, WORKSPACE if by_workspace and by_workspace.model else CONFIG),
        (last_model if recalls else "", _LAST_USED),
        (provider.with_flags(flags.base_url, "").default_model, DEFAULT),  # It may name one.
    )
    return _Start(provider, model) if is_usable else _Start(provider, strongest(), True)


def _usual_provider(providers: ProviderRegistry, last_name: str) -> Provider:
    """Prefer one whose entry names a model, then one with a key, then the one used last."""
    candidates = (p for p in providers if p.may_be_assumed or p.name == last_name)
    return min(
        candidates,
        key=lambda p: (not p.entry.model, not p.has_key, p.name != last_name, not p.default_model),
    )

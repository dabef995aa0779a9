"""From the flags, the workspace and the config to a first selection."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.chat.consent import Redirect
from zeph_tui.chat.resume import resume
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.session import Session
from zeph_tui.config.files import chats_file
from zeph_tui.config.loading import load_workspace
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import Settings
from zeph_tui.config.values import read_choice
from zeph_tui.project.files import project_root
from zeph_tui.project.instructions import system_text
from zeph_tui.project.project import Project
from zeph_tui.project.templates import Template, load_template
from zeph_tui.selection.launch import CHAT, FLAGS, Flags, Launch, Opening, Sourced
from zeph_tui.selection.listings import wait_seconds
from zeph_tui.selection.registry import ProviderRegistry
from zeph_tui.selection.selection import Selection
from zeph_tui.startup.first_model import seek_server
from zeph_tui.startup.starting_point import (
    Start,
    awaits_listing,
    match_at,
    narrow,
    possible_starts,
    starting_point,
    without_files_to_load,
)
from zeph_tui.store.records import StoredChat
from zeph_tui.store.store import Store


@dataclass(eq=False)
class Startup:
    """The first chat, and what is left to settle about it."""

    session: Session
    template: Template | None  # For the first message.
    open_starts: list[Start]  # Where the chat may yet move, with consent.


def launch_in(folder: Path, settings: Settings, flags: Flags) -> Launch:
    """Return what the command would be launched with in a folder. The process stays in its own."""
    if not os.path.isdir(folder):  # noqa: PTH112
        raise UserError(f"{str(folder)[:200]!r} is not a folder, so no chat can work there.")
    folder = folder.resolve()
    return Launch(settings, load_workspace(settings, folder), flags, folder=folder)


def start(launch: Launch) -> Startup:
    """Make the runtime, and open the first chat in it. This uses no network.

    The chat is on the user's own provider while `settle_provider` has something left to settle.
    """
    own_system = None
    if launch.flags.system:
        system = system_text(launch.flags.system, shell_project(launch))
        launch = replace(launch, flags=replace(launch.flags, system=system))
    if launch.flags.preset:
        name, preset = launch.preset(launch.flags.preset)
        launch = replace(launch, flags=launch.flags.over(preset))
        if preset.system and launch.flags.system is None:
            own_system = Sourced(preset.system, f"the preset {name}")
    template = _template_of(launch, has_system=own_system is not None)
    for_the_run = template if launch.flags.headless else None  # A script has only that one message.
    if for_the_run and for_the_run.preset.system:
        own_system = Sourced(for_the_run.preset.system, f"the template {for_the_run.name}")
    flags, warnings = launch.flags, list(launch.workspace.warnings)
    providers = ProviderRegistry(providers_from(launch.settings).values(), flags.for_every_provider)
    launch = without_files_to_load(providers, launch, warnings)
    store = Store(chats_file(), read_only=flags.no_save)
    stored = _chat_to_resume(store, launch, warnings)
    starts = possible_starts(providers, launch, for_the_run, stored)
    runtime = Runtime(launch, providers, store)
    starts = narrow(starts, runtime, warnings)
    open_starts = starts if starts[1:] else []
    launch = runtime.launch = starts[-1].launch
    first, flags = starting_point(providers, launch), launch.flags

    # A key that is named for a resumed chat must not go to the provider that would have started.
    is_guess = stored and not (flags.provider or flags.base_url)
    provider = _with_flags(providers, first.provider, Flags() if is_guess else flags)
    model = "" if first.seeks_server else first.model.value
    selection = Selection(
        provider,
        model,
        config_choice=launch.settings.choice,
        workspace=launch.workspace,
        efforts=flags.ladder,
    )
    opening = Opening(provider.name, first.model, first.seeks_server)
    if stored:
        selection = replace(selection, flag_choice=flags.choice)
        session, warning = resume(runtime, stored, selection, own_system, flags_choose=True)
        warnings += filter(None, [warning])
        now = session.selection
        if now.model:
            opening = Opening(now.provider.name, Sourced(now.model, FLAGS if flags.model else CHAT))
    else:
        session = Session.new(runtime, selection, own_system)
        if flags.continues:
            where = " in this project" if flags.here else ""
            warnings.append(f"There is no chat to continue{where}, so this is a new one.")
    if for_the_run and for_the_run.family:
        template = for_the_run.on(session.selection.provider)
        session.select(
            replace(session.selection, model=template.preset.model or session.selection.model)
        )
    _apply_flags(session, opening, warnings, checks_effort=not open_starts)
    return Startup(session, template, open_starts)


def shell_project(launch: Launch) -> Project:
    """Return where the names on a command line start, whichever chat it opens."""
    return Project(launch.folder, config_files=launch.config_files)


async def settle_provider(startup: Startup) -> Redirect | None:
    """Move the first chat to where the project chooses, or return what needs consent for that."""
    if not (pending := startup.open_starts):
        return None
    session, runtime = startup.session, startup.session.runtime
    warnings = list(runtime.launch.opening.warnings)
    *theirs, own = starts = narrow(pending, runtime, warnings)
    if theirs:
        theirs = [await _after_search(session, start) for start in theirs]
        with suppress(UserError):  # It is reported if the run stays there.
            own = await _after_search(session, own)
        if startup.open_starts is not pending:
            return None  # The user went on meanwhile.
        starts = narrow([*(s for s in theirs if not s.seeks_server), own], runtime, warnings)
    startup.open_starts = starts if starts[1:] else []
    if (first := starts[-1]).file is None:
        opening = replace(runtime.launch.opening, warnings=tuple(warnings))
        runtime.launch = replace(runtime.launch, opening=opening)
        return starts[0].redirect_from(own) if startup.open_starts else None
    runtime.launch, provider = first.launch, runtime.providers[first.provider.name]
    session.select(
        replace(
            session.selection,
            provider=_with_flags(runtime.providers, provider, first.launch.flags),
            model=first.model.value,
            workspace=first.launch.workspace,
        )
    )
    _apply_flags(session, Opening(provider.name, first.model), warnings, checks_effort=False)
    return None


async def need_provider(startup: Startup) -> None:
    """Settle the provider where nobody can be asked for consent."""
    if redirect := await settle_provider(startup):
        raise UserError(f"{redirect} Nothing was sent. {redirect.fix}")


async def _after_search(session: Session, start: Start) -> Start:
    if not start.seeks_server:
        return start
    found = await seek_server(session, start.launch.flags, start.provider, start.model.value)
    if found is None:
        return start
    provider, model, _ = found
    return Start(start.launch, provider, start.model._replace(value=model), file=start.file)


def _apply_flags(
    session: Session, opening: Opening, warnings: list[str], *, checks_effort: bool
) -> None:
    """Give the first chat what the flags say of its model, headers and effort."""
    flags = session.launch.flags
    if flags.model and session.selection.model:
        opening = _with_match(session, opening, warnings)
    if flags.headers:
        session.providers.update(session.selection.provider.with_headers(dict(flags.headers)))
    if flags.choice and checks_effort:
        plain = replace(session.selection, flag_choice="")
        session.select(_with_effort_flag(plain, flags.choice))
    elif flags.choice:  # `check_effort_flag` follows, once the model is settled.
        session.select(replace(session.selection, flag_choice=read_choice(flags.choice)))
    opening = replace(opening, warnings=tuple(warnings))
    session.runtime.launch = replace(session.launch, opening=opening)


def _with_match(session: Session, opening: Opening, warnings: list[str]) -> Opening:
    selection = session.selection
    if not (match := match_at(session.providers, session.launch, selection.provider)):
        return opening
    if awaits_listing(selection.provider, match):
        session.select(replace(selection, model=""))
        return replace(opening, awaits_listing=True)
    session.select(replace(selection, provider=match.provider, model=match.model))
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
    return template._replace(preset=preset, family="" if flags.model else template.family)


def _chat_to_resume(store: Store, launch: Launch, warnings: list[str]) -> StoredChat | None:
    flags = launch.flags
    if not (flags.resume or flags.continues):
        return None
    from zeph_tui.store import loading

    folder = str(project_root(launch.folder)) if flags.here else None
    try:
        if not flags.resume:
            return store.ask(partial(loading.latest, with_headless=flags.headless, folder=folder))
        stored = store.ask(partial(loading.by_id, typed=flags.resume))
    except UserError as error:
        if flags.resume:
            raise UserError(" ".join([*store.pop_warnings(), str(error)])) from None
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

"""From a stored chat to a live one with its own model, effort and system prompt, and back."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from zeph_tui.catalog import HOSTS
from zeph_tui.chat.tree import Chat
from zeph_tui.chat.turn import Turn
from zeph_tui.config import Provider, providers_from
from zeph_tui.config.schema import ProviderEntry
from zeph_tui.project.files import working_folder
from zeph_tui.project.project import Project
from zeph_tui.reasoning.levels import canonical
from zeph_tui.selection.launch import Launch
from zeph_tui.selection.registry import ProviderRegistry
from zeph_tui.selection.selection import Selection
from zeph_tui.store import ChatRecord, Setup, Store, StoredChat


def setup_of(selection: Selection, system: str) -> Setup:
    provider = selection.provider
    by_flag = provider.for_this_run
    return Setup(
        provider=provider.name,
        model=provider.lasting_id(selection.model),
        choice=selection.chat_choice or selection.flag_choice,
        in_force=selection.choice,
        system=system,
        type=provider.type if by_flag else "",
        base_url=_storable(provider) if by_flag else "",
        api_key_env=provider.entry.api_key_env if provider.key_by_flag else "",
    )


def own_folder(record: ChatRecord) -> Path | None:
    """Return where a chat works, unless it has no project or that is gone."""
    if not record.folder:
        return None
    root, here = Path(record.folder), working_folder()
    if record.subfolder is not None:
        here = root / record.subfolder
    folders = (folder for folder in (here, root) if folder.is_relative_to(root))
    return next(filter(os.path.isdir, folders), None)


def project_of(record: ChatRecord, launch: Launch, *, is_private: bool) -> Project:
    folder = own_folder(record)
    return Project(
        folder or working_folder(),
        root=Path(record.folder) if folder and record.folder else None,
        config_files=launch.config_files,
        sandbox=launch.settings.sandbox,
        chat=None if is_private else record.id,
    )


def _storable(provider: Provider) -> str:
    """Return a flag's address, without a query that holds a secret."""
    address = provider.entry.base_url
    plain, _, query = address.partition("?")
    return plain if query and any(secret in query for secret in provider.secrets) else address


def provider_of(setup: Setup, providers: ProviderRegistry, launch: Launch) -> Provider | None:
    """Return the provider that a chat was on, at the address that flags gave it then."""
    # From the config afresh: this run's flags are for this run's address, not the chat's.
    provider = providers_from(launch.settings).get(setup.provider)
    if setup.base_url and setup.type in HOSTS and not (provider and provider.type == setup.type):
        entry = ProviderEntry(type=setup.type, mask_secrets=launch.settings.mask_secrets)
        provider = Provider(setup.provider, entry)
    if provider is None:
        return None
    if current := providers.by_name.get(setup.provider):
        address = current.entry.base_url if current.for_this_run else ""
        if address == setup.base_url and (current.key_by_flag or not setup.api_key_env):
            return current
    return providers.add(provider.with_flags(setup.base_url, setup.api_key_env))


def with_own_effort(selection: Selection, setup: Setup) -> Selection:
    """Give a chat its effort back, unless the flag outranks it."""
    plain = replace(selection, chat_choice="", picked_on=setup.model)
    if plain.flag_choice:
        return plain
    # An inherited level is pinned only if the config now gives another.
    inherited = (
        "" if plain.choice == setup.in_force or plain.model != setup.model else setup.in_force
    )
    return replace(plain, chat_choice=setup.choice or inherited)


def chat_from(
    stored: StoredChat, store: Store | None, providers: ProviderRegistry, *, headless: bool
) -> Chat:
    @cache
    def selection(provider: str, model: str, picked: str | None) -> Selection:
        known = providers.by_name.get(provider) or Provider(provider, ProviderEntry())
        return Selection(known, model, canonical(picked), picked_on=model)

    chat = Chat(store, headless=headless, stored=stored)
    turns: dict[str | None, Turn] = {}
    for record in stored.turns:
        asked = selection(record.provider, record.model, record.effort.picked)
        turn = turns[record.id] = Turn.restored(record, asked, turns.get(record.parent))
        chat.attach(turn)
    if branch := stored.branch():
        chat.show(turns[branch[-1].id])
    return chat

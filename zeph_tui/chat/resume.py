"""What a stored chat gets back: its provider, model, effort, system prompt, mode and tools."""

from dataclasses import replace

from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.session import Session
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import ProviderEntry
from zeph_tui.config.tools import MODES
from zeph_tui.selection.launch import RESUMED, Flags, Launch, Sourced
from zeph_tui.selection.registry import ProviderRegistry
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Setup, StoredChat
from zeph_tui.tools.groups import GROUPS
from zeph_tui.tools.session import SessionTools
from zeph_tui.tools.words import switches_of


def resume(
    runtime: Runtime,
    stored: StoredChat,
    selection: Selection,
    system: Sourced | None = None,
    *,
    flags_choose: bool = False,
) -> tuple[Session, str]:
    """Open a stored chat with its own settings. Return a warning if it cannot have them.

    It falls back on `selection`. With `flags_choose`, what the flags gave stands.
    """
    launch, setup = runtime.launch, stored.record.setup
    flags = launch.flags if flags_choose else Flags()
    selection, warning = _placed(runtime, setup, selection, flags)
    if not (flags_choose and (flags.system is not None or system)):
        system = None if setup.system == launch.system.value else Sourced(setup.system, RESUMED)
    session = Session(Chat(runtime, _with_own_effort(selection, setup), system, stored=stored))
    if not launch.flags.headless:  # A script has only what its own flags give.
        _resume_tools(session.tools, setup, flags)
    return session, warning


def _resume_tools(tools: SessionTools, setup: Setup, flags: Flags) -> None:
    if not flags.mode and setup.mode in MODES:
        tools.mode = setup.mode
    if flags.tools is None and setup.tools is not None:
        servers = tools.all_servers
        still_there = [word for word in setup.tools if word in GROUPS or word in servers]
        tools.switches = switches_of("this chat", still_there, servers)


def _placed(
    runtime: Runtime, setup: Setup, selection: Selection, flags: Flags
) -> tuple[Selection, str]:
    providers, model = runtime.providers, flags.model
    named = selection.provider.name if flags.provider or flags.base_url else ""
    if named and (flags.base_url or named != setup.provider):
        keeps_model = not model and named == setup.provider
        return replace(selection, model=setup.model) if keeps_model else selection, ""

    provider = provider_of(setup, providers, runtime.launch)
    if provider is None:
        warning = f"This chat was on {setup.model} at {setup.provider}, which is not set up here."
        warning += f" It goes on with {selection.title}." if selection.model else ""
        return selection, "" if model else warning
    if model and not named:
        provider = providers.for_model(model, provider)
    if flags.api_key_env:
        address = provider.entry.base_url if provider.for_this_run else ""
        provider = providers.add(provider.with_flags(address, flags.api_key_env))
    moved = f"This chat moves from {setup.provider} to {provider.name}, which has {model}."
    selection = replace(selection, provider=provider, model=model or setup.model)
    return selection, "" if provider.name == setup.provider else moved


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


def _with_own_effort(selection: Selection, setup: Setup) -> Selection:
    """Give a chat its effort back, unless the flag outranks it."""
    plain = replace(selection, chat_choice="", picked_on=setup.model)
    if plain.flag_choice:
        return plain
    # An inherited level is pinned only if the config now gives another.
    inherited = (
        "" if plain.effective == setup.in_force or plain.model != setup.model else setup.in_force
    )
    return replace(plain, chat_choice=setup.choice or inherited)

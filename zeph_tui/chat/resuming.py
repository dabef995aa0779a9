"""What a stored chat gets back: its provider, model, effort, system prompt, mode and tools."""

from dataclasses import replace

from zeph_tui.chat.restoring import chat_from, provider_of, with_own_effort
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.session import Session
from zeph_tui.config.tools import MODES
from zeph_tui.selection.launch import RESUMED, Flags, Sourced
from zeph_tui.selection.selection import Selection
from zeph_tui.store import Setup, StoredChat
from zeph_tui.tools import SessionTools
from zeph_tui.tools.groups import GROUPS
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
    store = None if runtime.store.read_only else runtime.store
    chat = chat_from(stored, store, runtime.providers, headless=launch.flags.headless)
    session = Session(runtime, chat, with_own_effort(selection, setup), system)
    if not launch.flags.headless:  # A script has only what its own flags give.
        _resume_tools(session.tools, setup, flags)
    return session, warning


def _resume_tools(toolbox: SessionTools, setup: Setup, flags: Flags) -> None:
    if not flags.mode and setup.mode in MODES:
        toolbox.mode = setup.mode
    if flags.tools is None and setup.tools is not None:
        servers = toolbox.all_servers
        still_there = [word for word in setup.tools if word in GROUPS or word in servers]
        toolbox.switches = switches_of("this chat", still_there, servers)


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

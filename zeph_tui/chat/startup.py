"""From the config and the flags to a first selection."""

from dataclasses import dataclass, replace

from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.chat.directory import Directory
from zeph_tui.chat.selection import Selection
from zeph_tui.chat.session import Session
from zeph_tui.config import Provider, Settings, last_used, providers_from
from zeph_tui.config.schema import ProviderEntry
from zeph_tui.config.values import read_choice
from zeph_tui.errors import UserError


@dataclass(frozen=True)
class Flags:
    provider: str = ""
    model: str = ""
    base_url: str = ""
    api_key_env: str = ""
    choice: str = ""
    system: str = ""


def open_session(settings: Settings, flags: Flags) -> Session:
    providers = providers_from(settings)
    provider, model = _starting_point(Directory(providers), settings, flags)
    entry = replace(
        provider.entry,
        base_url=flags.base_url or provider.entry.base_url,
        api_key_env=flags.api_key_env or provider.entry.api_key_env,
    )
    by_flag = bool(flags.base_url)
    provider = Provider(provider.name, entry, provider.configured or by_flag, by_flag)
    provider.base_url()  # A wrong address in the environment should stop us now.

    selection = Selection(provider, model, config_choice=settings.reasoning_effort)
    if flags.choice and model:
        selection = selection.pick(flags.choice, as_flag=True)
    elif flags.choice:
        selection = replace(selection, flag_choice=read_choice(flags.choice))
    return Session(Directory(providers | {provider.name: provider}), selection, flags.system)


def opening_warnings(session: Session) -> list[str]:
    """Return what the user should know before the first prompt."""
    selection = session.selection
    warnings = [selection.adjustment] if selection.model and selection.adjustment else []
    return warnings + [
        f"mask_secrets is set for {provider.name}, but this version masks nothing: "
        "prompts are sent as typed."
        for provider in session.directory
        if provider.entry.mask_secrets
    ]


def _starting_point(directory: Directory, settings: Settings, flags: Flags) -> tuple[Provider, str]:
    try:
        default = directory.named(settings.default_provider) if settings.default_provider else None
    except UserError as error:
        raise UserError(f"default_provider in the config: {error}") from None
    last_name, last_model = last_used.recall()

    bare = not flags.provider or (
        flags.provider.strip().lower() == COMPATIBLE and COMPATIBLE not in directory.providers
    )
    if flags.base_url and bare:
        # The last model may have been another server's, so it is not recalled here.
        return Provider(COMPATIBLE, ProviderEntry(model=flags.model)), flags.model
    if flags.provider:
        provider = directory.named(flags.provider)
    else:
        provider = default or _usual_provider(directory, last_name)
        if flags.model:
            provider = directory.implied_by(flags.model, provider)
        elif not (provider.has_key or provider.configured or default or flags.api_key_env):
            return provider, ""

    recalled = last_model if provider.name == last_name and not flags.base_url else ""
    return provider, flags.model or provider.entry.model or recalled or provider.default_model


def _usual_provider(directory: Directory, last_name: str) -> Provider:
    """Prefer one whose entry names a model, then one with a key, then the one used last."""
    return min(
        directory,
        key=lambda p: (not p.entry.model, not p.has_key, p.name != last_name, not p.default_model),
    )

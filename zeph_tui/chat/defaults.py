"""Writing the selection in force to the config."""

from dataclasses import replace
from itertools import count

from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.chat.session import Session
from zeph_tui.config import Provider, Settings, providers_from
from zeph_tui.config.folders import config_file
from zeph_tui.config.writing import Changes, effort_changes, save_default


def save_as_default(session: Session) -> str:
    """Save the provider, model and effort, and return what to tell the user."""
    selection, launch = session.selection_for(), session.launch
    provider, file = selection.provider, launch.settings.file or config_file()
    name, changes = provider.name, {"model": provider.lasting_id(selection.model)}
    address: Changes = {}
    if provider.for_this_run:
        name, address = entry_for(provider, launch.settings)
    elif launch.flags.api_key_env and provider.entry.api_key_env == launch.flags.api_key_env:
        address = {"api_key_env": provider.entry.api_key_env}
    effort = effort_changes(selection.choice) if selection.spec.choices else {}
    settings = save_default(file, name, {**address, **changes, **effort})

    session.launch = replace(launch, settings=settings)
    saved = settings.providers[name]
    entry = replace(
        provider.entry,
        model=saved.model,
        reasoning_effort=saved.reasoning_effort,
        thinking_budget=saved.thinking_budget,
    )
    session.directory.update(replace(session.directory[provider.name], entry=entry))
    said = f"Saved {selection.model} on {name}, effort: {selection.effort_label}, to {file}."
    workspace = launch.workspace
    if workspace.model or workspace.default_provider or workspace.choice_for(name):
        said += f" In this folder {workspace.file} still outranks it."
    return said


def entry_for(provider: Provider, settings: Settings) -> tuple[str, Changes]:
    """Return a name and keys for a provider at a new address. No entry is pointed elsewhere."""
    known = providers_from(settings)
    keys: dict[str, str] = {"api_key_env": provider.entry.api_key_env}
    for other in known.values():
        if other.configured and (other.type, other.entry.base_url) == (
            provider.type,
            provider.entry.base_url,
        ):
            return other.name, {key: value for key, value in keys.items() if value}
    stem = "server" if provider.type == COMPATIBLE else provider.type
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    keys = {"type": provider.type, "base_url": provider.entry.base_url} | keys
    return next(name for name in names if name not in known), {k: v for k, v in keys.items() if v}

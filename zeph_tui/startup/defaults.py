"""Writing the selection in force to the config."""

from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.chat.session import Session
from zeph_tui.config.files import config_file
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import KEY_FIELDS, Settings

if TYPE_CHECKING:
    from zeph_tui.config.writing import Changes


def save_as_default(session: Session) -> str:
    """Save the provider, model and effort, and return what to tell the user."""
    from zeph_tui.config.writing import effort_changes, save_default

    selection, launch = session.setup.selection_for(), session.launch
    provider, file = selection.provider, launch.settings.file or config_file()
    name, changes = provider.name, {"model": provider.lasting_id(selection.model)}
    address: Changes = {}
    if provider.for_this_run:
        name, address = entry_for(provider, launch.settings)
    elif launch.flags.api_key_env and provider.entry.api_key_env == launch.flags.api_key_env:
        address = {"api_key_env": provider.entry.api_key_env}
    effort = effort_changes(selection.choice) if selection.spec.choices else {}
    settings = save_default(file, name, {**address, **changes, **effort}, like=provider.name)

    session.runtime.launch = replace(launch, settings=settings)
    saved = settings.providers[name]
    entry = replace(
        provider.entry,
        model=saved.model,
        reasoning_effort=saved.reasoning_effort,
        thinking_budget=saved.thinking_budget,
    )
    session.providers.update(replace(session.providers[provider.name], entry=entry))
    said = f"Saved {selection.model} on {name}, effort: {selection.effort_label}, to {file}."
    workspace = launch.workspace
    if workspace.model or workspace.default_provider or workspace.choice_for(name):
        said += f" In this folder {workspace.file} still outranks it."
    return said


def entry_for(provider: Provider, settings: Settings) -> tuple[str, "Changes"]:
    """Return a name and keys for a provider at a new address. No entry is pointed elsewhere."""
    known, entry = providers_from(settings), provider.entry
    for other in known.values():
        if other.configured and _way_in(other) == _way_in(provider):
            return other.name, {}
    stem = "server" if provider.type == COMPATIBLE else provider.type
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    keys = {key: getattr(entry, key) or None for key in ("base_url", *KEY_FIELDS)}
    return next(name for name in names if name not in known), {"type": provider.type} | keys


def _way_in(provider: Provider) -> list[object]:
    entry = provider.entry
    keys = (getattr(entry, key) for key in KEY_FIELDS)
    return [provider.type, entry.base_url, bool(entry.mask_secrets), *keys]

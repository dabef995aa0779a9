"""The settings in force: where each comes from, and saving the selection as the default."""

from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING

from zeph_tui.base.text import one_line, redacted
from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.chat.session import Session
from zeph_tui.config.files import config_file
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import KEY_FIELDS, Settings, Triage
from zeph_tui.config.themes import default_theme_name
from zeph_tui.selection.launch import CHAT, CONFIG, DEFAULT, FLAGS, WORKSPACE, strongest

if TYPE_CHECKING:
    from zeph_tui.config.writing import Changes

Row = tuple[str, str, str]


def effective_settings(session: Session) -> list[Row]:
    rows = [*_choices(session), *_entry(session), *_rest(session)]
    secrets = session.providers.secrets
    return [
        (name, one_line(redacted(value, *secrets), 200), source) for name, value, source in rows
    ]


def _choices(session: Session) -> Iterator[Row]:
    selection, launch = session.selection, session.launch
    opening, flags = launch.opening, launch.flags
    named = strongest(
        (flags.provider or flags.base_url, FLAGS),
        ("yes" if opening.model.source in (FLAGS, WORKSPACE) else "", "the model"),
        (launch.workspace.default_provider, WORKSPACE),
        (launch.settings.default_provider, CONFIG),
    )
    stayed = selection.provider.name == opening.provider
    yield "provider", selection.provider.name, named.source if stayed else CHAT
    stayed = stayed and selection.model == opening.model.value
    yield "model", selection.model or "none", opening.model.source if stayed else CHAT
    if selection.model:
        unmet = f", as {selection.source} asks for what it lacks" if selection.adjustment else ""
        yield "effort", selection.effort_label, DEFAULT + unmet if unmet else selection.source
    mode = session.tools.mode
    given = strongest(
        (flags.mode, FLAGS),
        (launch.settings.mode if "mode" in launch.settings.given else "", CONFIG),
    )
    yield "mode", mode, given.source if mode == session.runtime.tools.mode else CHAT
    yield "system", session.setup.system.value or "none", session.setup.system.source
    if session.setup.instructions:
        yield "instructions", *session.setup.instructions


def _entry(session: Session) -> Iterator[Row]:
    provider, launch = session.selection.provider, session.launch
    entry, host, by_flags = provider.entry, provider.host, launch.flags.for_every_provider

    def source(is_set: object) -> str:
        return CONFIG if is_set else DEFAULT

    yield (
        "type",
        host.name,
        "the server" if host.name != provider.type else source(provider.configured),
    )
    if not provider.is_embedded:
        address = strongest(
            ("yes" if provider.for_this_run else "", FLAGS),
            (entry.base_url, CONFIG),
            ("yes" if provider.has_own_address else "", host.base_url_env),
        )
        yield "base_url", provider.base_url(), address.source
        state = "" if provider.has_key else " (not set)"
        by_flag = launch.flags.api_key_env and launch.flags.api_key_env == entry.api_key_env
        named = entry.api_key_env or entry.api_key or entry.api_key_command
        yield "key", (provider.key_source or "none") + state, FLAGS if by_flag else source(named)
    for name, size in (("max_tokens", entry.max_tokens), ("context", entry.context)):
        yield name, f"{size:,}" if size else "not set", FLAGS if name in by_flags else source(size)
    for name in ("temperature", "retries", "silence_seconds"):
        if (value := getattr(entry, name)) is not None:
            yield name, str(value), FLAGS if name in by_flags else CONFIG
    given = any(key.endswith("mask_secrets") for key in launch.settings.given)
    yield "mask_secrets", str(bool(entry.mask_secrets)).lower(), source(given)


def _rest(session: Session) -> Iterator[Row]:
    launch = session.launch
    yield "theme", launch.theme.value or default_theme_name(), launch.theme.source
    settings = launch.settings
    for name in ("language", "notify", "spending.turn_usd", "spending.day_usd"):
        setting = attrgetter(name)(settings)
        shown = "not set" if setting in (None, "") else str(setting)
        yield name, shown, CONFIG if name in settings.given else DEFAULT
    for field in fields(Triage):
        value, source = launch.triage(field.name)
        if field.name == "clarify":
            value, source = session.triager.clarifies, session.triager.clarify_source
        yield f"triage.{field.name}", str(value).lower(), source
    file = launch.settings.file
    yield "config file", str(file or "none"), "" if file and file.exists() else "not there yet"
    yield "workspace file", str(launch.workspace.file or "none"), ""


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
    effort = effort_changes(selection.effective) if selection.spec.choices else {}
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

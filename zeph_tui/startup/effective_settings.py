"""Each setting's value, and the layer that it comes from."""

from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter

from zeph_tui.base.text import one_line, redacted
from zeph_tui.chat.session import Session
from zeph_tui.config.schema import Triage
from zeph_tui.config.themes import default_theme_name
from zeph_tui.selection.launch import CHAT, CONFIG, DEFAULT, FLAGS, WORKSPACE, strongest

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

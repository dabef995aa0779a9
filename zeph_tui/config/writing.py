"""Changing the user's config, and leaving the rest of it as they wrote it."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zeph_tui.config.files import PRIVATE, write_atomically
from zeph_tui.config.loading import read_config, settings_in
from zeph_tui.config.schema import Settings
from zeph_tui.config.toml_file import TomlFile
from zeph_tui.errors import UserError
from zeph_tui.reasoning.levels import budget_of, spoken

# A provider's keys and their new values. None removes a key.
Changes = Mapping[str, str | int | None]


def effort_changes(choice: str) -> Changes:
    tokens = budget_of(choice)
    level = None if tokens else spoken(choice) or None
    return {"reasoning_effort": level, "thinking_budget": tokens}


def save_default(file: Path, provider: str, changes: Changes) -> Settings:
    """Make a provider the default, and change its entry. Return the config as it then stands."""
    before = read_config(file)
    try:
        settings_in(before)
    except UserError as error:
        raise UserError(f"{error}\nThe config was left as it is.") from None

    raw = _edited(before.text, provider, changes).encode(before.encoding)
    after = TomlFile.parse(file, raw)
    if after.data != _changed(before.data, provider, changes):
        raise UserError(
            f"{file} is laid out in a way that cannot be edited safely. Edit it by hand."
        )
    settings = settings_in(after)

    target = Path(os.path.realpath(file))  # A link into a dotfiles repository stays a link.
    holds_key = any(entry.api_key for entry in settings.providers.values())
    try:
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else PRIVATE
        if not mode & stat.S_IWUSR:
            raise UserError(f"{target} is read-only, so it was left as it is.")
        write_atomically(target, raw, PRIVATE if holds_key else mode)
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}. Nothing changed.") from None
    return settings


def _changed(data: dict[str, Any], provider: str, changes: Changes) -> dict[str, Any]:
    providers = data.get("providers", {})
    entry = {k: v for k, v in {**providers.get(provider, {}), **changes}.items() if v is not None}
    return data | {"default_provider": provider, "providers": providers | {provider: entry}}


def _edited(text: str, provider: str, changes: Changes) -> str:
    import tomlkit
    from tomlkit.items import InlineTable

    line_end = "\r\n" if "\r\n" in text else "\n"
    document: Any = tomlkit.parse(text.replace("\r\n", "\n"))
    document["default_provider"] = provider
    providers = document.get("providers", {})
    if isinstance(providers, InlineTable):
        providers.setdefault(provider, tomlkit.inline_table())
    elif provider not in providers:
        # At the end: in the middle, a new heading can capture the dotted keys that follow it.
        heading = f"[providers.{tomlkit.key(provider).as_string()}]"
        document = tomlkit.parse(f"{tomlkit.dumps(document).rstrip()}\n\n{heading}\n")
    for key, value in changes.items():
        entry = document["providers"][provider]
        if value is not None:
            entry[key] = value
        elif key in entry:
            del entry[key]
    return tomlkit.dumps(document).replace("\n", line_end)

"""Changing the user's config, and leaving the rest of it as they wrote it."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zeph_tui.checks import folded
from zeph_tui.config.files import PRIVATE, write_atomically
from zeph_tui.config.loading import read_config, settings_in
from zeph_tui.config.schema import ConfigFile, Settings
from zeph_tui.config.toml_file import TomlFile
from zeph_tui.config.validation import spelling_in
from zeph_tui.errors import UserError
from zeph_tui.reasoning.levels import budget_of, spoken

# A provider's keys and their new values. None removes a key.
Changes = Mapping[str, Any]


def effort_changes(choice: str) -> Changes:
    tokens = budget_of(choice)
    level = None if tokens else spoken(choice) or None
    return {"reasoning_effort": level, "thinking_budget": tokens}


def save_default(file: Path, provider: str, changes: Changes, like: str = "") -> Settings:
    """Make a provider the default and change its entry, which if new is a copy of `like`."""
    before = _sound_config(file)
    data = before.spelled_as(ConfigFile).data
    entries = data.get("providers", {})
    changes = {key: list(v) if isinstance(v, tuple) else v for key, v in changes.items()}
    if provider not in entries:
        changes = {**entries.get(like, {}), **changes}
    text = _edited(before.text, provider, changes, is_new=provider not in entries)
    return _write(before, text, _changed(data, provider, changes))


def save_theme(file: Path, name: str) -> None:
    import tomlkit

    before = _sound_config(file)
    document = tomlkit.parse(before.text)
    document[spelling_in(document, "theme")] = name
    _write(before, tomlkit.dumps(document), before.spelled_as(ConfigFile).data | {"theme": name})


def _sound_config(file: Path) -> TomlFile:
    toml = read_config(file)
    try:
        settings_in(toml)
    except UserError as error:
        raise UserError(f"{error}\nThe config was left as it is.") from None
    return toml


def _write(before: TomlFile, text: str, meant: dict[str, Any]) -> Settings:
    """Replace the file, if the new text reads back as what was meant."""
    file, raw = before.path, text.replace("\n", before.line_end).encode(before.encoding)
    after = TomlFile.parse(file, raw)
    if after.spelled_as(ConfigFile).data != meant:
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


def _edited(text: str, provider: str, changes: Changes, *, is_new: bool) -> str:
    """Keys that are there keep the user's spelling."""
    import tomlkit
    from tomlkit.items import InlineTable

    document: Any = tomlkit.parse(text)
    document[spelling_in(document, "default_provider")] = provider
    place = (spelling_in(document, "providers"), provider)
    if not is_new:
        tables = (key for key in document if folded(key) == "providers")
        places = ((key, spelling_in(document[key], provider)) for key in tables)
        place = next((key, name) for key, name in places if name in document[key])
    elif isinstance(document.get(place[0]), InlineTable):
        document[place[0]][provider] = tomlkit.inline_table()
    else:
        # At the end: in the middle, a new heading can capture the dotted keys that follow it.
        heading = ".".join(tomlkit.key(key).as_string() for key in place)
        document = tomlkit.parse(f"{tomlkit.dumps(document).rstrip()}\n\n[{heading}]\n")
    notes: list[str] = []  # The comments of removed keys.
    fresh = {}
    for key, value in changes.items():
        entry = document[place[0]][place[1]]
        if (own := spelling_in(entry, key)) not in entry:
            fresh[key] = value
        elif value is None:
            notes += filter(None, [entry[own].trivia.comment])
            del entry[own]
        else:
            entry[own] = value
    fresh = {key: value for key, value in fresh.items() if value is not None}
    return _with_new_keys(document, place, fresh, notes)


def _with_new_keys(document: Any, place: tuple[str, str], keys: Changes, notes: list[str]) -> str:
    """tomlkit would put them after a comment that belongs to the next table."""
    import tomlkit

    text = tomlkit.dumps(document)
    line = TomlFile(Path(), text, {}).heading_of(place)
    if not line:
        for key, value in keys.items():
            document[place[0]][place[1]][key] = value
        return tomlkit.dumps(document)
    lines = text.split("\n")
    lines[line:line] = [*notes, *(f"{key} = {_inline(value)}" for key, value in keys.items())]
    return "\n".join(lines)


def _inline(value: Any) -> str:
    import tomlkit

    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    pairs = (f"{tomlkit.key(key).as_string()} = {_inline(inner)}" for key, inner in value.items())
    return f"{{ {', '.join(pairs)} }}"

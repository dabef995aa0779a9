"""Changing the user's config, and leaving the rest of it as they wrote it."""

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from zeph_tui.base.errors import UserError
from zeph_tui.base.fields import folded
from zeph_tui.config.files import PRIVATE, write_atomically
from zeph_tui.config.gateway import holds_secret
from zeph_tui.config.loading import read_config, settings_in
from zeph_tui.config.schema import ConfigFile, Settings
from zeph_tui.config.toml_file import TomlFile
from zeph_tui.config.validation import spelling_in
from zeph_tui.reasoning.levels import budget_of, spoken

# An entry's keys and their new values. None removes a key, and a table adds to the one there.
Changes = Mapping[str, Any]

# Between the top-level keys and the first heading, where these work once uncommented.
_HINTS = """\
# Tools are off until you name them. "search" is the provider's own, and "mcp" is your servers.
# tools = ["read", "edit", "shell", "web"]
# allow = ["edit"]  # These run without asking.

# [mcp.git]
# command = "uvx"
# args = ["mcp-server-git"]
"""


def effort_changes(choice: str) -> Changes:
    tokens = budget_of(choice)
    level = None if tokens else spoken(choice) or None
    return {"reasoning_effort": level, "thinking_budget": tokens}


def save_default(file: Path, provider: str, changes: Changes, like: str = "") -> Settings:
    """Make a provider the default and change its entry, which if new is a copy of `like`."""
    before = _valid_config(file)
    entries = before.spelled_as(ConfigFile).data.get("providers", {})
    if provider not in entries:
        changes = _merged(entries.get(like, {}), changes)
    return _save_entry(before, ("providers", provider), changes, {"default_provider": provider})


def save_preset(file: Path, name: str, changes: Changes) -> Settings:
    return _save_entry(_valid_config(file), ("presets", name), changes, {})


def save_setting(file: Path, key: str, value: object) -> Settings:
    """Set one of the keys at the top of the config."""
    import tomlkit

    before = _valid_config(file)
    document = tomlkit.parse(before.text)
    document[spelling_in(document, key)] = value
    return _write(
        before, tomlkit.dumps(document), before.spelled_as(ConfigFile).data | {key: value}
    )


def save_allowed(file: Path, rules: Iterable[str]) -> Settings:
    allowed = settings_in(_valid_config(file)).allow
    return save_setting(file, "allow", list(dict.fromkeys([*allowed, *rules])))


def _save_entry(
    before: TomlFile, place: tuple[str, str], changes: Changes, top: dict[str, str]
) -> Settings:
    section, name = place
    data = before.spelled_as(ConfigFile).data
    entries = data.get(section, {})
    changes = {key: list(v) if isinstance(v, tuple) else v for key, v in changes.items()}
    changed = {section: entries | {name: _merged(entries.get(name, {}), changes)}}
    if before.text.strip():
        text = _edited(before.text, place, changes, top, is_new=name not in entries)
    else:
        import tomli_w

        text = "\n".join(filter(None, [tomli_w.dumps(top), _HINTS, tomli_w.dumps(changed)]))
    return _write(before, text, data | top | changed)


def _valid_config(file: Path) -> TomlFile:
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
    try:
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else PRIVATE
        if not mode & stat.S_IWUSR:
            raise UserError(f"{target} is read-only, so it was left as it is.")
        write_atomically(target, raw, PRIVATE if holds_secret(settings) else mode)
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}. Nothing changed.") from None
    return settings


def _merged(table: Mapping[str, Any], changes: Changes) -> dict[str, Any]:
    merged = dict(table)
    for key, value in changes.items():
        own = spelling_in(merged, key)
        merged[own] = _merged(merged.get(own, {}), value) if isinstance(value, dict) else value
    return {key: value for key, value in merged.items() if value is not None}


def _edited(
    text: str, place: tuple[str, str], changes: Changes, top: dict[str, str], *, is_new: bool
) -> str:
    """Keys that are there keep the user's spelling."""
    import tomlkit
    from tomlkit.items import InlineTable

    document: Any = tomlkit.parse(text)
    for key, value in top.items():
        document[spelling_in(document, key)] = value
    section, name = place
    place = (spelling_in(document, section), name)
    if not is_new:
        tables = (key for key in document if folded(key) == section)
        places = ((key, spelling_in(document[key], name)) for key in tables)
        place = next((key, own) for key, own in places if own in document[key])
    elif isinstance(document.get(place[0]), InlineTable):
        document[place[0]][name] = tomlkit.inline_table()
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
            _set(entry, own, value)
    fresh = {key: value for key, value in fresh.items() if value is not None}
    return _with_new_keys(document, place, fresh, notes)


def _set(table: Any, key: str, value: Any) -> None:
    if isinstance(value, dict) and key in table:
        for name, inner in value.items():
            _set(table[key], spelling_in(table[key], name), inner)
    else:
        table[key] = value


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

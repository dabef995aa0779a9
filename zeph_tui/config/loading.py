"""Reading the user's config, and the nearest `.zeph-tui.toml`.

That one comes with whatever was cloned, so it is trusted with little.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zeph_tui.base.decoding import read_at_most, read_file
from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import folded
from zeph_tui.catalog.hosts import COMPATIBLE, HOSTS, LOCAL
from zeph_tui.catalog.spec import check_entry
from zeph_tui.config.files import config_file, working_folder
from zeph_tui.config.providers import Provider, providers_from, type_of
from zeph_tui.config.schema import ConfigFile, Settings, Workspace, WorkspaceFile
from zeph_tui.config.toml_file import TomlFile, leaves, value_at
from zeph_tui.config.validation import Place, keys_at

_MAX_CONFIG_BYTES = 1_000_000
_MAX_WORKSPACE_BYTES = 300_000
_MAX_WARNINGS = 20
WORKSPACE_FILE = ".zeph-tui.toml"
_ALLOWED = "a workspace sets only the model, effort, system prompt, triage and default_provider."


def load_settings(path: Path | None = None, *, must_exist: bool = True) -> Settings:
    """Read the named file, or the usual one if it exists."""
    file = path or config_file()
    return settings_in(read_config(file, must_exist=must_exist and path is not None))


def read_config(file: Path, *, must_exist: bool = False) -> TomlFile:
    try:
        with file.open("rb") as stream:
            raw = read_at_most(stream, _MAX_CONFIG_BYTES, file, "Check that it is the config.")
    except OSError as error:
        if must_exist or not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise UserError(f"Cannot read the config {file}: {error.strerror}.") from None
        raw = b""
    return TomlFile.parse(file, raw)


def settings_in(toml: TomlFile) -> Settings:
    if not toml.data:
        return Settings(file=toml.path)
    toml = toml.spelled_as(ConfigFile)
    settings = Settings(**vars(toml.validated(ConfigFile)), file=toml.path, given=toml.keys)
    if problems := [*_bad_entries(settings), *_bad_names(settings)]:
        raise toml.error(problems)
    return settings


def _bad_entries(settings: Settings) -> Iterator[tuple[Place, str]]:
    """Yield the problems that lie between an entry's keys, each of which is valid alone."""
    for name, entry in settings.providers.items():
        place, kind = ["providers", name], type_of(name, entry)
        if kind == COMPATIBLE and not entry.base_url:
            advice = f"give a base_url, or a type out of {', '.join(HOSTS)}."
            if entry.type:
                advice = "a compatible server needs a base_url."
            yield place, advice + ("" if entry.type else did_you_mean(name, HOSTS))
        if kind == LOCAL and entry.base_url:
            advice = 'the embedded model has no address. For a server, use type = "llamacpp".'
            yield [*place, "base_url"], advice
        for model, declared in entry.models.items():
            try:
                check_entry(model, HOSTS[kind], declared)
            except ValueError as error:
                yield [*place, "models", model], str(error)


def _bad_names(settings: Settings) -> Iterator[tuple[Place, str]]:
    known = providers_from(settings)
    named = [(["default_provider"], settings.default_provider)]
    named += [(["presets", name, "provider"], p.provider) for name, p in settings.presets.items()]
    for place, name in named:
        if name and name.strip().lower() not in map(str.lower, known):
            hint = did_you_mean(folded(name), known)
            yield place, f"{name[:40]!r} is not a provider.{hint} Use {', '.join(known)}."


def load_workspace(settings: Settings, folder: Path | None = None) -> Workspace:
    file = _nearest_workspace(folder or working_folder())
    if file is None:
        return Workspace()
    raw = read_file(file, _MAX_WORKSPACE_BYTES, "Shorten or remove it.")
    toml, providers = TomlFile.parse(file, raw).spelled_as(WorkspaceFile), providers_from(settings)
    kept: dict[str, Any] = {}
    ignored = []
    for place in leaves(toml.data):
        if objection := _objection(place, toml.data, providers):
            ignored.append((place, objection))
        else:
            table = kept
            value = value_at(toml.data, place)
            if place[0] == "providers" and len(place) > 1:
                own = next(name for name in providers if name.lower() == place[1].lower())
                place = (place[0], own, *place[2:])
            for key in place[:-1]:
                table = table.setdefault(key, {})
            table[place[-1]] = value
    warnings = [f"{toml.where(at)} is ignored: {why}" for at, why in ignored[:_MAX_WARNINGS]]
    if more := ignored[_MAX_WARNINGS:]:
        warnings.append(f"{file}: {len(more)} more keys are ignored.")
    toml = toml._replace(data=kept)
    allowed = toml.validated(WorkspaceFile) if kept else WorkspaceFile()
    return Workspace(**vars(allowed), file=file, given=toml.keys, warnings=tuple(warnings))


def _nearest_workspace(here: Path) -> Path | None:
    # Unlike Path.is_file, this does not raise in a folder that may not be entered.
    files = (folder / WORKSPACE_FILE for folder in (here, *here.parents))
    return next(filter(os.path.isfile, files), None)


def _objection(place: Place, data: dict[str, Any], providers: dict[str, Provider]) -> str:
    """Return why a key may not be used, or "" if it may."""
    in_entry = place[0] == "providers" and len(place) > 1
    if folded(place[0]) == "hooks":
        return "a project cannot run commands. If you trust them, copy them to your own config."
    known = keys_at(WorkspaceFile, place[:-1])
    if place[-1] not in known and not (in_entry and len(place) == 2):
        return _ALLOWED + did_you_mean(place[-1], known)
    name = place[1] if in_entry else str(data.get("default_provider", "")).strip()
    provider = next((p for p in providers.values() if p.name.lower() == name.lower()), None)
    if provider is None and (in_entry or place[0] == "default_provider"):
        return f"{name[:40]!r} is not one of your providers.{did_you_mean(name, providers)}"
    return ""

"""The nearest `.zeph-tui.toml`. It comes with whatever was cloned, so it is trusted with little."""

import os
from pathlib import Path
from typing import Any

from zeph_tui.base.decoding import read_file
from zeph_tui.base.errors import did_you_mean
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import Settings, Workspace, WorkspaceFile
from zeph_tui.config.toml_file import TomlFile, leaves, value_at
from zeph_tui.config.validation import Place, keys_at

NAME = ".zeph-tui.toml"
_LARGEST = 300_000
_MAX_WARNINGS = 20
_ALLOWED = "a workspace sets only the model, effort, system prompt, triage and default_provider."


def load_workspace(settings: Settings) -> Workspace:
    file = _nearest()
    if file is None:
        return Workspace()
    raw = read_file(file, _LARGEST, "Shorten or remove it.")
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


def _nearest() -> Path | None:
    try:
        here = Path.cwd()
    except OSError:
        return None
    # Unlike Path.is_file, this does not raise in a folder that may not be entered.
    files = (folder / NAME for folder in (here, *here.parents))
    return next(filter(os.path.isfile, files), None)


def _objection(place: Place, data: dict[str, Any], providers: dict[str, Provider]) -> str:
    """Return why a key may not be used, or "" if it may."""
    in_entry = place[0] == "providers" and len(place) > 1
    known = keys_at(WorkspaceFile, place[:-1])
    if place[-1] not in known and not (in_entry and len(place) == 2):
        return _ALLOWED + did_you_mean(place[-1], known)
    name = place[1] if in_entry else str(data.get("default_provider", "")).strip()
    provider = next((p for p in providers.values() if p.name.lower() == name.lower()), None)
    if provider is None and (in_entry or place[0] == "default_provider"):
        return f"{name[:40]!r} is not one of your providers.{did_you_mean(name, providers)}"
    return ""

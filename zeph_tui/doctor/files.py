"""Checks on the config, the workspace's file and the folders."""

import os
import stat
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.catalog.table import table_of
from zeph_tui.config.addresses import index_file
from zeph_tui.config.files import cache_folder, data_folder, tables_folder
from zeph_tui.config.gateway import holds_secret
from zeph_tui.config.loading import load_settings, load_workspace
from zeph_tui.config.schema import Settings, Workspace
from zeph_tui.doctor.finding import Finding


def check_config(path: Path | None) -> tuple[Settings, Workspace, list[Finding]]:
    """Return what could be read, so that the other checks can go on."""
    settings, workspace = Settings(), Workspace()
    findings: list[Finding] = []
    try:
        settings = load_settings(path)
        findings += _about_config(settings)
    except UserError as error:
        findings.append(Finding("FAIL", "config", str(error), "Correct the file, or move it away."))
    try:
        workspace = load_workspace(settings)
        if workspace.file:
            findings.append(Finding("ok", "workspace", str(workspace.file)))
    except UserError as error:
        findings.append(Finding("FAIL", "workspace", str(error), "Correct or remove the file."))
    return settings, workspace, findings


def _about_config(settings: Settings) -> Iterator[Finding]:
    file = settings.file
    if not (file and file.exists()):
        yield Finding("-", "config", f"{file} is not there. zeph-tui --init writes it.")
        return
    yield Finding("ok", "config", str(file))
    shared = os.name == "posix" and file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    if shared and holds_secret(settings):
        yield Finding("FAIL", "config", "It holds a key that others can read.", f"chmod 600 {file}")


def check_catalog() -> Finding:
    shipped, index = table_of("openai").source, index_file(tables_folder())
    days = [shipped.day] if shipped and shipped.day else []
    if os.path.exists(index):  # noqa: PTH110
        days.append(date.fromtimestamp(index.stat().st_mtime))
    said = f"The list of models is from {max(days)}." if days else "The list of models is missing."
    return Finding(
        "ok" if days else "warn", "catalog", f"{said} zeph-tui models --refresh renews it."
    )


def check_folders() -> Iterator[Finding]:
    for name, folder in (("data", data_folder()), ("cache", cache_folder())):
        there = next(filter(os.path.exists, (folder, *folder.parents)), folder)
        if there.is_dir() and os.access(there, os.W_OK):
            yield Finding("ok", name, str(folder))
        else:
            fix = f"Make it writable, or set XDG_{name.upper()}_HOME."
            yield Finding("FAIL", name, f"{folder} cannot be written.", fix)

"""Saving a sweep's recommendation as a preset."""

from pathlib import Path

from zeph_tui.chat import Session
from zeph_tui.config.writing import effort_changes, save_preset
from zeph_tui.selection.launch import CONFIG


def save_as_preset(config: Path, name: str, session: Session, effort: str) -> None:
    """Save the level with what it was measured on: the provider, model and system prompt."""
    selection, system = session.selection, session.setup.system
    provider = selection.provider
    preset = {
        # An address from the command line has no entry to name.
        "provider": None if provider.for_this_run else provider.name,
        "model": provider.lasting_id(selection.model),
        "system": None if system.source == CONFIG else system.value or None,
    }
    save_preset(config, name, preset | dict(effort_changes(effort)))

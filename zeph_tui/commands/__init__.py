"""Slash commands. Each is declared once; the palette, the keys and /help read the registry."""

from zeph_tui.commands import (
    costs,
    effort,
    general,
    history,
    looks,
    messages,
    models,
    settings,
    triage,
)
from zeph_tui.commands.registry import Command, Frontend, Registry, Suggestion

_MODULES = (effort, models, messages, costs, history, triage, settings, looks, general)
REGISTRY = Registry([*(c for module in _MODULES for c in module.COMMANDS), *effort.ONE_OFFS])

__all__ = ["REGISTRY", "Command", "Frontend", "Suggestion"]

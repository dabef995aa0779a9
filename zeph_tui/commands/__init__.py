"""Slash commands. Each is declared once; the palette, the keys and /help read the registry."""

from zeph_tui.commands import (
    changes,
    chats,
    costs,
    effort,
    general,
    history,
    looks,
    mcp,
    messages,
    models,
    project,
    settings,
    tools,
    triage,
)
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command, Registry, Suggestion
from zeph_tui.commands.templates import template_commands

_MODULES = (
    effort,
    models,
    messages,
    project,
    tools,
    changes,
    mcp,
    costs,
    chats,
    history,
    triage,
    settings,
    looks,
    general,
)
REGISTRY = Registry(
    [*(c for module in _MODULES for c in module.COMMANDS), *effort.ONE_OFFS],
    lambda session: [*template_commands(session), *mcp.prompt_commands(session)],
)

__all__ = ["REGISTRY", "Command", "Frontend", "Suggestion"]

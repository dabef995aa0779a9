"""Slash commands. Each is declared once; the palette, the keys and /help read the registry."""

from zeph_tui.commands import (
    chats,
    checks,
    costs,
    effort,
    jobs,
    mcp,
    messages,
    models,
    project,
    settings,
    tools,
    triage,
)
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Registry, Suggestion

_MODULES = (
    effort,
    models,
    messages,
    project,
    tools,
    checks,
    jobs,
    mcp,
    costs,
    chats,
    triage,
    settings,
)
REGISTRY = Registry(
    [*(command for module in _MODULES for command in module.COMMANDS), *effort.ONE_OFFS],
    lambda session: [*project.template_commands(session), *mcp.prompt_commands(session)],
)

__all__ = ["REGISTRY", "Frontend", "Suggestion"]

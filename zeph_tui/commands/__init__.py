"""Slash commands. Each is declared once; the palette, the keys and /help read the registry."""

from zeph_tui.commands import conversation, effort, models, settings
from zeph_tui.commands.registry import Command, Frontend, Registry, Suggestion

REGISTRY = Registry(
    [
        *effort.COMMANDS,
        *models.COMMANDS,
        *settings.COMMANDS,
        *conversation.COMMANDS,
        *effort.ONE_OFFS,
    ]
)

__all__ = ["REGISTRY", "Command", "Frontend", "Suggestion"]

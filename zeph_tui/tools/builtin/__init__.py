"""The tools that come with the program.

A launch may need these declarations, to check `allow` or to draw an earlier call. So these modules
import heavy libraries only when a call runs.
"""

from importlib import import_module
from typing import Any

from zeph_tui.tools.builtin import ask, edit, read, shell, skills, tasks, web
from zeph_tui.tools.builtin.arguments import model_of
from zeph_tui.tools.tool import Tool

TOOLS: tuple[Tool[Any], ...] = tuple(
    tool for module in (read, edit, shell, web, ask, tasks, skills) for tool in module.TOOLS
)


def load_libraries() -> None:
    """Do now what would hold up the first call."""
    model_of(read.Read)  # pydantic's first model is the slow one.
    for module in ("project.checkpoints.checkpoints", "project.shell", "tools.builtin.pages"):
        import_module(f"zeph_tui.{module}")

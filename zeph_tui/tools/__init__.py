"""What a model may call. Importing this loads no tool, and neither pydantic nor the MCP client."""

from zeph_tui.tools.gate import News, Notice, PartialOutput, Progress
from zeph_tui.tools.groups import summary_of
from zeph_tui.tools.registry import ToolRegistry
from zeph_tui.tools.session import SessionTools, TurnTools

__all__ = [
    "News",
    "Notice",
    "PartialOutput",
    "Progress",
    "SessionTools",
    "ToolRegistry",
    "TurnTools",
    "summary_of",
]

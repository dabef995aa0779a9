"""What a model may call. Importing this loads neither pydantic nor the MCP client."""

from zeph_tui.tools.registry import ToolRegistry
from zeph_tui.tools.summary import summary_of
from zeph_tui.tools.toolbox import SessionTools
from zeph_tui.tools.toolset import News, Notice, PartialOutput, Progress, TurnTools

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

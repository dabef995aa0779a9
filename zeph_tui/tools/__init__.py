"""What a model may call. Importing this loads neither pydantic nor the MCP client."""

from zeph_tui.tools.registry import ToolRegistry
from zeph_tui.tools.summary import summary_of
from zeph_tui.tools.toolbox import Toolbox
from zeph_tui.tools.toolset import News, Notice, PartialOutput, Progress, ToolSet

__all__ = [
    "News",
    "Notice",
    "PartialOutput",
    "Progress",
    "ToolRegistry",
    "ToolSet",
    "Toolbox",
    "summary_of",
]

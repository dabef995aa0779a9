"""The groups of built-in tools. Their names are known here, and their tools load on demand."""

import json
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.messages import ToolCall
from zeph_tui.base.text import one_line
from zeph_tui.tools.tool import Tool, every_argument

EVERY_SERVER = "mcp"
WEB_SEARCH = "search"

_MAX_SUMMARY_CHARACTERS = 200


class Group(NamedTuple):
    """The source of the built-in tools that declare this group."""

    name: str
    purpose: str

    def tools(self, taken: Collection[str] = ()) -> list[Tool[Any]]:
        tools = built_ins().items()
        return [tool for name, tool in tools if self.name in tool.groups and name not in taken]

    @property
    def tool_names(self) -> list[str]:
        return [tool.spec.name for tool in self.tools()]


GROUPS = {
    group.name: group
    for group in (
        Group("read", "Read and search the project"),
        Group("edit", "Write and change files"),
        Group("shell", "Run commands"),
        Group("web", "Fetch web pages"),
        Group(WEB_SEARCH, "Use the provider's own web search"),
    )
}


@cache
def built_ins() -> Mapping[str, Tool[Any]]:
    """Return the declarations by name. That loads none of the libraries that their calls need."""
    from zeph_tui.tools.builtin import TOOLS

    return {tool.spec.name: tool for tool in TOOLS}


async def load_built_ins() -> None:
    """Load all that their calls need, without holding up the event loop."""

    def load() -> None:
        from zeph_tui.tools.builtin import load_libraries

        load_libraries()

    await in_thread(load)


def summary_of(call: ToolCall, tool: Tool[Any] | None = None) -> str:
    """Return printable text such as `read_file src/app.py:10-30`, whatever the arguments are.

    Without a `tool`, the call is shown as the built-in of that name declares, if there is one.
    """
    tool = tool or built_ins().get(call.name)
    try:
        words = (tool.summary if tool else every_argument)(json.loads(call.arguments))
    except Exception:  # Nothing has checked these arguments yet.
        words = call.arguments
    return one_line(f"{call.name} {words}", _MAX_SUMMARY_CHARACTERS)

"""A folder's own AGENTS.md goes with the first result about a file in it.

In the system prompt it would void the prompt cache, and any signed thinking.
"""

from collections.abc import Callable
from pathlib import Path

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import SeenFile, ToolResult
from zeph_tui.base.text import printable
from zeph_tui.project.instructions import AgentsMd
from zeph_tui.providers.events import Notice
from zeph_tui.tools.gate import Report, ToolContext
from zeph_tui.tools.tool import shortened


def with_instructions(
    result: ToolResult, context: ToolContext, is_in_view: Callable[[SeenFile], bool], report: Report
) -> ToolResult:
    """They go again once they have changed, or a summary has taken their place."""
    project = context.project
    paths = (project.locate(file.path)[1] for file in result.seen)
    for found in dict.fromkeys(f for path in paths for f in AgentsMd.nested(path, project)):
        try:
            text, _, notes = found.load()
        except UserError as error:
            text, notes = "", (str(error),)
        for note in notes:
            if note not in context.warned:
                context.warned.add(note)
                report(Notice(note))
        file = Path(project.as_seen(str(found.files[0])))
        # No file has this path, so no edit takes it for a reading of the file.
        mark = SeenFile.of(file / "instructions", text)
        if text and not is_in_view(mark):
            text = context.masker.masked(printable(text))
            text = shortened(text, f"Read {file} for them.", context.max_characters)
            result = result._replace(
                text=f"{result.text.rstrip()}\n\n<instructions>\n{text}\n</instructions>",
                seen=(*result.seen, mark),
            )
    return result

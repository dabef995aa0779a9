"""Commands about the app: what it sends, its help, and leaving."""

import json
import re

from zeph_tui.chat import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.project.attachments import Prompt
from zeph_tui.providers.request import Request
from zeph_tui.reasoning.levels import AUTO

NEXT_PROMPT = "<your next message>"
# The start of a PNG, JPEG, GIF, WebP or PDF file.
_BASE64 = re.compile(r"(?:iVBOR|/9j/|R0lGO|UklGR|JVBER)[A-Za-z0-9+/]{200,}=*")


def show_request(frontend: Frontend, _: str) -> None:
    from zeph_tui.chat.preview import next_request, preview_with_tools

    async def with_tools() -> None:
        _show(
            frontend, (await preview_with_tools(frontend.session.chat, Prompt(NEXT_PROMPT))).request
        )

    if frontend.session.tools.is_on:
        frontend.run_task(with_tools())
    else:
        _show(frontend, next_request(frontend.session.chat, NEXT_PROMPT))


def _show(frontend: Frontend, coming: Request) -> None:
    session = frontend.session
    last = session.chat.last_request
    sections = [
        _section(session, "Last request", last) if last else "Nothing has been sent yet.",
        # Last, so that it is the part left in view.
        _section(session, "Next request", coming),
    ]
    if session.selection.choice == AUTO:
        sections.append("On auto, the effort will follow from the message that you write.")
    frontend.show("\n\n".join(sections))


def _section(session: Session, title: str, request: Request) -> str:
    shown = request.shown(*session.providers.secrets)
    head = [f"{shown['method']} {shown['url']}"]
    head += [f"{name}: {value}" for name, value in shown["headers"].items()]
    fields = ",\n".join(f"  {_compact(name)}: {_field(v)}" for name, v in shown["body"].items())
    # No line of JSON can start with a backtick, so none can close the fence.
    if request.effort_by_item:
        title += f", at {request.effort_by_item}: the last effort item in it overrules the field"
    return f"**{title}**\n```json\n" + "\n".join(head) + f"\n{{\n{fields}\n}}\n```"


def _field(value: object) -> str:
    """Give each message a line, and everything else as little room as it needs."""
    if isinstance(value, list) and len(value) > 1:
        return "[\n" + ",\n".join(f"    {_compact(item)}" for item in value) + "\n  ]"
    return _compact(value)


def _compact(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _BASE64.sub(lambda data: f"<{len(data[0]):,} characters of base64>", text)


COMMANDS = (
    Command("request", "Show the next request and the last one", show_request),
    Command("help", "List commands and keys", lambda frontend, _: frontend.show_help(), key="f1"),
    Command("quit", "Leave", lambda frontend, _: frontend.leave(), aliases=("exit",), key="ctrl+q"),
)

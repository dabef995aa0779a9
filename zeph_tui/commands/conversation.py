"""Commands about the chat and the app."""

import json

from zeph_tui.chat import Session
from zeph_tui.commands.registry import Command, Frontend
from zeph_tui.providers.request import Request

NEXT_PROMPT = "<your next message>"


def show_request(frontend: Frontend, _: str) -> None:
    session = frontend.session
    last = session.last_request
    sections = [
        _section(session, "Last request", last) if last else "Nothing has been sent yet.",
        # Last, so that it is the part left in view.
        _section(session, "Next request", session.preview(NEXT_PROMPT)),
    ]
    frontend.show("\n\n".join(sections))


def _section(session: Session, title: str, request: Request) -> str:
    shown = request.shown(*session.directory.secrets)
    head = [f"{shown['method']} {shown['url']}"]
    head += [f"{name}: {value}" for name, value in shown["headers"].items()]
    fields = ",\n".join(f"  {_compact(name)}: {_field(v)}" for name, v in shown["body"].items())
    # No line of JSON can start with a backtick, so none can close the fence.
    return f"**{title}**\n```json\n" + "\n".join(head) + f"\n{{\n{fields}\n}}\n```"


def _field(value: object) -> str:
    """Give each message a line, and everything else as little room as it needs."""
    if isinstance(value, list) and len(value) > 1:
        return "[\n" + ",\n".join(f"    {_compact(item)}" for item in value) + "\n  ]"
    return _compact(value)


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


COMMANDS = (
    Command("request", "Show the next request and the last one", show_request),
    Command(
        "retry",
        "Send a failed or stopped prompt again",
        lambda frontend, _: frontend.send_again(),
        key="ctrl+r",
        applies=lambda session: session.can_retry,
    ),
    Command("new", "Start a new chat, at the same effort", lambda frontend, _: frontend.new_chat()),
    Command("help", "List commands and keys", lambda frontend, _: frontend.show_help(), key="f1"),
    Command("quit", "Leave", lambda frontend, _: frontend.leave(), aliases=("exit",)),
)

"""`/mcp`, and the prompts of MCP servers as commands."""

import re
from collections.abc import Iterator
from functools import partial

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.text import one_line
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.project.attachments import Prompt
from zeph_tui.tools.mcp.offer import ServerPrompt, tool_name
from zeph_tui.tools.mcp.server import Server

_ACTIONS = {
    "log": "Show its log",
    "restart": "Start it again",
    "login": "Sign in with your browser",
    "logout": "Forget your sign-in",
}
_NEED_AN_ADDRESS = ("login", "logout")
_LINES_IN_BRIEF, _LINES_IN_FULL = 3, 200


def mcp(frontend: Frontend, argument: str) -> None:
    session = frontend.session
    if not session.tools.all_servers:
        raise UserError(
            f"There are no MCP servers. Add one as [mcp.NAME] in {session.launch.settings.file}, "
            "or start with --mcp-config FILE."
        )
    if not argument:
        frontend.show_table("MCP servers", _rows(session))
        return
    action, server = _parse_action(argument.strip(), session)
    if action == "log":
        log = "\n".join(server.log.lines[-_LINES_IN_FULL:]) or "Its log is empty."
        frontend.show_notice(f"{server.name}: {server.status}\n{log}")
    elif action in _NEED_AN_ADDRESS and not server.entry.url:
        raise UserError(f"{server.name} is a program on this machine, so it has no sign-in.")
    else:
        frontend.run_task((_sign_out if action == "logout" else _restart)(frontend, server))


def _parse_action(argument: str, session: Session) -> tuple[str, Server]:
    servers = session.tools.all_servers
    if argument in servers:
        return "log", servers[argument]
    action, _, name = argument.partition(" ")
    if action.lower() not in _ACTIONS:
        raise UserError(
            f"{one_line(action, 40)!r} is not an action or a server."
            f"{did_you_mean(action, [*_ACTIONS, *servers])} Write /mcp {'|'.join(_ACTIONS)} SERVER."
        )
    name = name.strip() or (next(iter(servers)) if len(servers) == 1 else "")
    if name not in servers:
        raise UserError(f"Name one of the servers after /mcp {action}: {', '.join(servers)}.")
    return action.lower(), servers[name]


def _rows(session: Session) -> Iterator[tuple[str, str, str]]:
    for name, server in session.tools.all_servers.items():
        is_on = server in session.tools.servers
        yield name, server.status, "" if is_on else f"/tools {name} turns it on in this chat"
        for line in server.log.lines[-_LINES_IN_BRIEF:]:
            yield "", "log:", one_line(line, 200)


async def _restart(frontend: Frontend, server: Server) -> None:
    """With a user at hand, a server that wants a sign-in asks for it."""
    frontend.show_notice(f"Starting {server.name}…")
    await server.stop()
    await server.connection(frontend.session.user)
    frontend.show_notice(f"{server.name} is {server.status}.")


async def _sign_out(frontend: Frontend, server: Server) -> None:
    await server.sign_out()
    frontend.show_notice(f"Signed out of {server.name}.")


def _actions(session: Session) -> Iterator[tuple[str, str]]:
    for name, server in session.tools.all_servers.items():
        for action, about in _ACTIONS.items():
            if server.entry.url or action not in _NEED_AN_ADDRESS:
                yield f"{action} {name}", about


def prompt_commands(session: Session) -> Iterator[Command]:
    """Each is named as a tool is, SERVER__PROMPT."""
    names: set[str] = set()
    for server in session.tools.servers:
        for prompt in server.offer.prompts:
            name = tool_name(server.name.lower(), prompt.name.lower(), names)
            names.add(name)
            about = prompt.description or f"A prompt of {server.name}"
            yield Command(name, about, partial(_send, name, server, prompt), _usage(prompt))


def _usage(prompt: ServerPrompt) -> str:
    """The first argument needs no name."""
    words: list[str] = []
    for argument in prompt.arguments:
        word = f"{argument.name}=TEXT" if words else argument.name.upper()
        words.append(word if argument.is_required else f"[{word}]")
    return one_line(" ".join(words), 200)


def _send(name: str, server: Server, prompt: ServerPrompt, frontend: Frontend, typed: str) -> None:
    given = {key: frontend.unfold(value) for key, value in _parse_arguments(prompt, typed).items()}
    for argument in prompt.arguments:
        if argument.is_required and argument.name not in given:
            about = f" ({argument.description})" if argument.description else ""
            raise UserError(f"/{name} needs {argument.name}{about}. Write /{name} {_usage(prompt)}")

    async def fetch_and_send() -> None:
        session = frontend.session
        connection = await server.connection(session.user)
        text, media, *_ = await connection.prompt(prompt.name, given, session.user)
        if not text.strip():
            raise UserError(f"{server.name} gave an empty prompt, so nothing was sent.")
        # These words are the server's, so an @ among them names no file.
        session.send(Submission(Prompt(text, media), f"/{name} {typed}".rstrip()))

    frontend.run_task(fetch_and_send())


def _parse_arguments(prompt: ServerPrompt, typed: str) -> dict[str, str]:
    """Read `the cold war tone=dry`. A value runs up to the next name, so it needs no quotes."""
    if not prompt.arguments:
        return {}
    names = [argument.name for argument in prompt.arguments]
    words = [names[0], *re.split(rf"(?:^|\s)({'|'.join(map(re.escape, names))})=", typed)]
    values = (re.sub(r'^"([^"]*)"$', r"\1", value.strip()) for value in words[1::2])
    return {name: value for name, value in zip(words[::2], values, strict=True) if value}


COMMANDS = (
    Command("mcp", "Show each MCP server's state and log", mcp, "[ACTION]", complete=_actions),
)

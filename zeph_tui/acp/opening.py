"""Opening a chat for a client. Each has a runtime of its own, for its folder and its servers."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

from acp import RequestError, schema

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.chat.resume import resume
from zeph_tui.chat.session import Session
from zeph_tui.config.loading import load_settings
from zeph_tui.config.secrets import is_secret
from zeph_tui.config.tools import AGENT, GivenMcpEntry
from zeph_tui.selection.launch import Flags
from zeph_tui.startup.first_model import check_effort_flag, find_model, why_no_model
from zeph_tui.startup.start import launch_in, need_provider, start
from zeph_tui.store import loading
from zeph_tui.tools.modes import not_a_project

McpServer = schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer | schema.McpServerStdio

NOT_FOUND = -32002


def folder_at(cwd: str) -> Path:
    if not Path(cwd).is_absolute():
        raise UserError(f"{one_line(cwd, 200)!r} is not a folder's whole path. Begin it with /.")
    return Path(cwd)


@asynccontextmanager
async def opened(
    config: Path | None, flags: Flags, cwd: str, servers: Sequence[McpServer], chat: str | None
) -> AsyncIterator[tuple[Session, list[str]]]:
    """Give a new chat or a stored one, and what its user should hear."""
    settings, warnings = load_settings(config), list[str]()
    entries = _entries_of(servers, warnings)
    startup = start(launch_in(folder_at(cwd), replace(settings, mcp=settings.mcp | entries), flags))
    session, runtime = startup.session, startup.session.runtime
    async with AsyncExitStack() as stack:
        stack.callback(runtime.close)
        stack.push_async_callback(runtime.connector.listings.aclose)
        stack.push_async_callback(runtime.tools.aclose)
        stack.push_async_callback(session.aclose)
        runtime.providers.other_secrets |= _secrets_in(list(entries.values()))

        if chat is not None:
            session, warning = _stored(session, chat)
            stack.push_async_callback(session.aclose)
            warnings += [warning, session.setup.whereabouts]
        else:
            await need_provider(startup)
        await find_model(session)
        if not session.selection.model:
            raise why_no_model(session)
        await runtime.connector.ready(session.selection.provider, session.selection.model)
        if chat is None:
            check_effort_flag(session)

        tools = session.tools
        tools.switches = tools.switches._replace(servers=tools.switches.servers | set(entries))
        if tools.mode == AGENT and not session.project.access.is_ordinary:
            warnings.append(not_a_project(session.project))
        yield session, [*runtime.launch.opening.warnings, *warnings, session.selection.adjustment]


def _stored(first: Session, chat: str) -> tuple[Session, str]:
    """The flags are an editor's defaults for new chats, so a stored one keeps its own picks."""
    try:
        stored = first.store.ask(partial(loading.by_id, typed=chat))
    except UserError as error:
        raise RequestError(NOT_FOUND, str(error)) from None
    if stored.record.id != chat:
        raise RequestError(NOT_FOUND, f"Give the chat's whole id, which is {stored.record.id}.")
    return resume(first.runtime, stored, replace(first.selection, flag_choice=""))


def _entries_of(servers: Sequence[McpServer], warnings: list[str]) -> dict[str, GivenMcpEntry]:
    """One that cannot be used is named, and the chat goes on without it."""
    entries = {}
    for server in servers:
        try:
            match server:
                case schema.McpServerStdio(command=command, args=args):
                    env = {each.name: each.value for each in server.env}
                    entries[server.name] = GivenMcpEntry(command=command, args=(*args,), env=env)
                case schema.HttpMcpServer(url=url):
                    headers = {each.name.lower(): each.value for each in server.headers}
                    entries[server.name] = GivenMcpEntry(url=url, headers=headers)
                case _:
                    raise UserError("reach it by a command or by Streamable HTTP.")
        except UserError as error:
            warnings.append(f"The editor's MCP server {server.name} is left out: {error}")
    return entries


def _secrets_in(entries: Sequence[GivenMcpEntry]) -> set[str]:
    secrets = set()
    for entry in entries:
        query = parse_qsl((entry.url or "").partition("?")[2])
        for name, value in (*entry.env.items(), *entry.headers.items(), *query):
            if is_secret(name, value) and not os.path.lexists(value):
                secrets.add(value.removeprefix("Bearer "))
    return secrets

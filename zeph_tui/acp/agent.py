"""The protocol's methods, and the life of the process."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, cast

import acp
from acp import Client, RequestError, schema
from acp.connection import StreamDirection, StreamEvent

from zeph_tui import __version__
from zeph_tui.acp.opening import NOT_FOUND, McpServer, folder_at, opened
from zeph_tui.acp.options import MODE
from zeph_tui.acp.prompts import Block
from zeph_tui.acp.session import ClientSession
from zeph_tui.acp.stdio import Stdio
from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.crash import report_crash
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.text import one_line
from zeph_tui.config.files import chats_file
from zeph_tui.project.files import project_root
from zeph_tui.selection.launch import Flags
from zeph_tui.store import history
from zeph_tui.store.store import Store

_INVALID_PARAMS, _FAILED = -32602, -32603


async def serve(config: Path | None, flags: Flags) -> None:
    """Answer until stdin ends, then stop every reply and all that the chats started."""
    logging.getLogger("acp").addHandler(logging.NullHandler())  # It would print tracebacks.
    # These were said to be ignored. It is for the client to choose a chat or a template.
    agent = Agent(config, replace(flags, continues=False, here=False, template=None))
    try:
        # The SDK answers for the methods that are left out.
        await acp.run_agent(cast(acp.Agent, agent), Stdio(agent.stop_all), observers=[agent.note])
    finally:
        await agent.close_all()
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError  # The SDK takes Ctrl+C for the end of the input.


@asynccontextmanager
async def _answering() -> AsyncIterator[None]:
    """Editors show an error's message and little else, so that names the cause and the fix."""
    try:
        yield
    except RequestError:
        raise
    except UserError as error:
        raise RequestError(_INVALID_PARAMS, str(error)) from None
    except ProviderError as error:
        raise RequestError(_FAILED, str(error)) from None
    except Exception as error:
        raise RequestError(_FAILED, report_crash(error)) from None


class Agent:
    _client: Client

    def __init__(self, config: Path | None, flags: Flags) -> None:
        self._open_chat = partial(opened, config, flags)
        self._can = schema.ClientCapabilities()
        self._sessions: dict[str, ClientSession] = {}
        self._closers: dict[str, AsyncExitStack] = {}
        self._one_load_at_a_time = asyncio.Lock()

    def on_connect(self, client: Client) -> None:
        self._client = client

    def note(self, event: StreamEvent) -> None:
        """A client cannot place an update that comes before the id of its session."""
        match event.message:
            case {"result": {"sessionId": id}} if event.direction is StreamDirection.OUTGOING:
                self._sessions[id].begin()

    def stop_all(self) -> None:
        for each in self._sessions.values():
            each.session.stop(hold_queue=True)

    async def close_all(self) -> None:
        await asyncio.gather(*map(self._close, list(self._sessions)))

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        self._can = client_capabilities or self._can
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="zeph-tui", version=__version__),
            auth_methods=[],
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
                mcp_capabilities=schema.McpCapabilities(http=True),
                session_capabilities=schema.SessionCapabilities(
                    list=schema.SessionListCapabilities(), close=schema.SessionCloseCapabilities()
                ),
            ),
        )

    @_answering()
    async def new_session(
        self, cwd: str, mcp_servers: list[McpServer], **_: Any
    ) -> schema.NewSessionResponse:
        new = await self._open(cwd, mcp_servers, None)
        return schema.NewSessionResponse(
            session_id=new.id, config_options=new.options_to_show(), modes=new.options.modes()
        )

    @_answering()
    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: list[McpServer], **_: Any
    ) -> schema.LoadSessionResponse:
        async with self._one_load_at_a_time:
            await self._close(session_id)
            old = await self._open(cwd, mcp_servers, session_id)
            await old.replay()
        options = old.options_to_show()
        old.begin()
        return schema.LoadSessionResponse(config_options=options, modes=old.options.modes())

    @_answering()
    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        """With a folder, list the chats of its project. A cursor is when the last was written."""
        try:
            before = datetime.fromisoformat(cursor) if cursor else None
        except ValueError:
            raise UserError("That is not a cursor. Give the nextCursor of the last page.") from None
        root = str(project_root(folder_at(cwd))) if cwd else None
        scope, limit = history.Scope(folder=root, before=before), history.PAGE_SIZE
        find = partial(history.find, words="", with_headless=False, limit=limit, scope=scope)
        with closing(Store(chats_file(), read_only=True)) as store:
            chats = await in_thread(partial(store.ask, find))
        sessions = [
            schema.SessionInfo(
                session_id=chat.id, cwd=folder, title=chat.title, updated_at=chat.updated
            )
            for chat in chats
            if (folder := cwd or chat.folder)
        ]
        next_cursor = chats[-1].updated if len(chats) == limit else None
        return schema.ListSessionsResponse(sessions=sessions, next_cursor=next_cursor)

    @_answering()
    async def close_session(self, session_id: str, **_: Any) -> None:
        await self._close(self._session(session_id).id)

    @_answering()
    async def set_config_option(
        self, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        session = self._session(session_id)
        await session.pick(config_id, str(value))
        return schema.SetSessionConfigOptionResponse(config_options=session.options_to_show())

    @_answering()
    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        await self._session(session_id).pick(MODE, mode_id)

    @_answering()
    async def prompt(self, session_id: str, prompt: list[Block], **_: Any) -> schema.PromptResponse:
        return schema.PromptResponse(stop_reason=await self._session(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session_id in self._sessions:
            self._sessions[session_id].cancel()

    def _session(self, id: str) -> ClientSession:
        if id not in self._sessions:
            fix = "Open one with session/new or session/load."
            raise RequestError(NOT_FOUND, f"No session {one_line(id, 40)!r} is open. {fix}")
        return self._sessions[id]

    async def _open(
        self, cwd: str, servers: Sequence[McpServer], chat: str | None
    ) -> ClientSession:
        async with AsyncExitStack() as stack:
            session, warnings = await stack.enter_async_context(self._open_chat(cwd, servers, chat))
            new = ClientSession(session, self._client, self._can, warnings)
            stack.push_async_callback(new.close)
            self._sessions[new.id], self._closers[new.id] = new, stack.pop_all()
        return new

    async def _close(self, id: str) -> None:
        if self._sessions.pop(id, None):
            await self._closers.pop(id).aclose()

"""One run of a server, through the official client. Importing this takes most of a second."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client import oauth
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from pydantic import ValidationError

from zeph_tui import __version__
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.messages import Json
from zeph_tui.base.questions import User
from zeph_tui.base.text import one_line
from zeph_tui.config.files import APP
from zeph_tui.config.tools import McpEntry
from zeph_tui.tools.mcp.caller import Caller
from zeph_tui.tools.mcp.elicitation import elicit
from zeph_tui.tools.mcp.log import ServerLog
from zeph_tui.tools.mcp.offer import Offer
from zeph_tui.tools.mcp.results import offer_of, output_of, output_of_call
from zeph_tui.tools.mcp.transports import filled_in, over_http, over_stdio
from zeph_tui.tools.tool import Output, ToolError

T = TypeVar("T")

START_SECONDS = 20
_PROBE_SECONDS = 3  # Some servers of the older era ignore the probe, and the SDK would wait 10 s.
_BETWEEN_LISTINGS_SECONDS = 1
_CHANGES = (
    types.ToolListChangedNotification,
    types.PromptListChangedNotification,
    types.ResourceListChangedNotification,
)
_log: ContextVar[ServerLog | None] = ContextVar("log", default=None)


class _ToServerLog(logging.Handler):
    """The SDK's remarks would otherwise be printed over the screen."""

    def emit(self, record: logging.LogRecord) -> None:
        if log := _log.get():
            log.add(f"[{APP}] {one_line(record.getMessage(), 500)}")


for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(_ToServerLog(logging.WARNING))
    logging.getLogger(_name).propagate = False


class Connection:
    """The client must be entered and left by one task, which is that of `run`."""

    def __init__(
        self,
        name: str,
        entry: McpEntry,
        log: ServerLog,
        timeout_seconds: float,
        folder: Path | None,
        on_offer: Callable[[Offer, str], None],
        on_failure: Callable[[str], None],
    ) -> None:
        self._name, self._entry, self._log = name, entry, log
        self._seconds, self._folder = timeout_seconds, folder
        self._on_offer, self._on_failure = on_offer, on_failure
        self._lifetime = anyio.CancelScope()
        self._client: Client | None = None
        self._callers: list[Caller] = []
        self._has_changed = asyncio.Event()
        self._ending: str | None = None

    def close(self) -> None:
        self._lifetime.cancel()

    async def run(self, user: User | None) -> None:
        _log.set(self._log)
        try:
            with self._lifetime:
                entry = filled_in(self._entry, self._log)
                try:
                    await self._serve(entry, "auto", user)
                except* ConnectionClosedError:
                    if self._client or entry.url:
                        raise
                    # Some servers of the older era exit on the probe.
                    await self._serve(entry, "legacy", user)
        except Exception as error:
            self._on_failure(self._cause_of(error))

    async def call(
        self, tool: str, arguments: Json, user: User, show_progress: Callable[[str], None]
    ) -> Output:
        caller = Caller(user, self._seconds)

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            caller.extend()
            show_progress(
                f"{f'{progress / total:.0%}' if total else f'{progress:g}'} {message or ''}"
            )

        result = await self._request(
            caller, lambda client: client.call_tool(tool, arguments, progress_callback=on_progress)
        )
        output = output_of_call(result)
        if result.is_error:
            files = "\n[The files of a failed call are not passed on.]" if output.media else ""
            raise ToolError(output.text + files)
        return output

    async def prompt(self, name: str, arguments: dict[str, str], user: User) -> Output:
        caller = Caller(user, self._seconds)
        result = await self._request(caller, lambda client: client.get_prompt(name, arguments))
        return output_of(message.content for message in result.messages)

    async def resource(self, uri: str, user: User) -> Output:
        caller = Caller(user, self._seconds)
        result = await self._request(caller, lambda client: client.read_resource(uri))
        return output_of(result.contents)

    async def _request(self, caller: Caller, send: Callable[[Client], Awaitable[T]]) -> T:
        assert self._client
        self._callers.append(caller)
        try:
            with caller.limit:
                return await send(self._client)
        except Exception as error:
            cause = self._cause_of(error)
            if isinstance(_innermost(error), SessionNotFoundError):  # The next call starts anew.
                self._end("has ended the session")
            elif isinstance(error, ConnectionClosedError):
                cause += " The request may have been carried out, or part of it."
            raise ToolError(f"The MCP server {self._name} {self._log.cleaned(cause)}") from None
        finally:
            caller.finish()
            self._callers.remove(caller)
        raise ToolError(
            f"The MCP server {self._name} did not answer in {self._seconds:g} s. The request was "
            "cancelled, and may be partly done."
        )

    async def _serve(self, entry: McpEntry, mode: str, user: User | None) -> None:
        seconds = entry.start_seconds or START_SECONDS
        self._callers = [starter := Caller(user, seconds)]
        self._ending = None
        with starter.limit:
            async with self._client_for(entry, mode) as client:
                offer = await offer_of(client)
                starter.finish()
                self._client, self._callers = client, []
                self._on_offer(offer, client.protocol_version)
                async with anyio.create_task_group() as group:
                    group.start_soon(self._listen, client)
                    await self._follow_changes(client)
        self._on_failure(f"did not answer in {seconds:g} s. If it needs more, set start_seconds.")

    def _client_for(self, entry: McpEntry, mode: str) -> Client:
        if entry.url:
            transport = over_http(self._name, entry, self._caller, self._end)
        else:
            transport = over_stdio(entry, self._folder, self._log, self._end)
        return Client(
            transport,
            mode=mode,
            client_info=types.Implementation(name=APP, version=__version__),
            elicitation_callback=self._elicit,
            message_handler=self._receive,
            middleware=[] if entry.url else [_impatient_with_probe],
            validate_tool_results=False,  # The call has run, so the model should see its result.
            cache=None,
        )

    async def _listen(self, client: Client) -> None:
        """In the newer era, a server tells of changes only those who ask."""
        with suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
            async with client.listen(
                tools_list_changed=True, prompts_list_changed=True, resources_list_changed=True
            ) as changes:
                async for _ in changes:
                    self._has_changed.set()

    async def _follow_changes(self, client: Client) -> None:
        while True:
            await self._has_changed.wait()
            self._has_changed.clear()
            with anyio.move_on_after(self._seconds), suppress(MCPError):
                self._on_offer(await offer_of(client), client.protocol_version)
            await anyio.sleep(_BETWEEN_LISTINGS_SECONDS)

    async def _receive(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self._has_changed.set()
        elif isinstance(message, types.LoggingMessageNotification):
            self._log.add(f"{message.params.level}: {message.params.data}")

    async def _elicit(
        self, context: object, params: types.ElicitRequestParams
    ) -> types.ElicitResult:
        caller = self._caller()
        result = await caller.attend(partial(elicit, self._name, params)) if caller else None
        return result or types.ElicitResult(action="decline")

    def _caller(self) -> Caller | None:
        """The older era does not say which call a question is about, so take the latest."""
        return self._callers[-1] if self._callers else None

    def _end(self, ending: str) -> None:
        self._ending = self._ending or ending
        if self._client:  # Before that, the handshake fails and says so.
            self._on_failure(self._last_words())
            self.close()

    def _cause_of(self, error: Exception) -> str:
        if self._ending and isinstance(_innermost(error), ConnectionClosedError):
            return self._last_words()
        return _in_words(error, self._name)

    def _last_words(self) -> str:
        own = [line for line in self._log.lines if not line.startswith(f"[{APP}]")]
        return (
            f"{self._ending}. Its log ends: {one_line(own[-1], 200)}" if own else f"{self._ending}."
        )


async def _impatient_with_probe(message: Any, send: Callable[[Any], Awaitable[T]]) -> T:
    """A server that was only slow to start refuses the old handshake, and is probed again."""
    with anyio.move_on_after(_PROBE_SECONDS if message.method == "server/discover" else None):
        return await send(message)
    raise MCPError(types.REQUEST_TIMEOUT, "No answer to server/discover")


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MCPError) and isinstance(error.__cause__, httpx2.HTTPError):
        return error.__cause__
    return error


def _in_words(error: BaseException, server: str) -> str:
    """Say why a server failed, in words that follow its name."""
    error = _innermost(error)
    said = one_line(str(error), 2_000).rstrip(".") or type(error).__name__
    match error:
        case oauth.AuthorizationRequiredError():
            return f"needs you to sign in. In the app, run /mcp login {server}."
        case oauth.PreRegistrationRequiredError():
            return (
                f"takes only registered clients. Register one with {error.issuer}, with the "
                f"redirect {error.redirect_uri}, and set client_id and issuer in its entry."
            )
        case oauth.OAuthError():
            return f"could not be signed in to: {said}."
        case UserError() | ProviderError():
            return f"cannot be started: {said}."
        case httpx2.HTTPError():
            return f"cannot be reached: {said}."
        case OSError(filename=str(command)):
            return f"cannot be started: {command}: {error.strerror}. Check its command."
        case ValidationError():
            return f"sent an answer that is not valid MCP: {error.errors()[0]['msg']}."
    return f"gave an error: {said}."

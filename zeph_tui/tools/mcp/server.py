"""One MCP server: its state, and its tools as a model sees them."""

import asyncio
import time
from collections.abc import Collection, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.messages import Json
from zeph_tui.base.questions import User
from zeph_tui.base.text import counted
from zeph_tui.config.tools import McpEntry
from zeph_tui.tools.groups import EVERY_SERVER, GROUPS
from zeph_tui.tools.mcp.log import ServerLog
from zeph_tui.tools.mcp.offer import Offer, recall, remember, tool_name
from zeph_tui.tools.tool import Effect, Invocation, Output, Permission, Tool, ToolError

if TYPE_CHECKING:
    from zeph_tui.tools.mcp.connection import Connection

State = Literal["off", "starting", "ready", "failed"]

STRAGGLER_SECONDS = 5  # How long a turn that could begin waits for a server that is still starting.


class Server:
    """It is shared by all chats. A call starts it again if it has ended."""

    def __init__(
        self, name: str, entry: McpEntry, timeout_seconds: float, folder: Path | None
    ) -> None:
        self.name = name
        self.entry = entry
        self.state: State = "off"
        self.failure: str | None = None
        self.protocol: str | None = None
        self.offer = Offer()
        self.log = ServerLog()
        self.changed_at = 0.0  # When the state last did.
        self._timeout_seconds, self._folder = timeout_seconds, folder
        self._connection: Connection | None = None
        self._task: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()

    @property
    def status(self) -> str:
        if self.state != "ready":
            return f"failed: it {self.failure}" if self.failure else self.state
        counts = zip(map(len, self.offer[:3]), ("tool", "prompt", "resource"), strict=True)
        offered = ", ".join(counted(number, noun) for number, noun in counts if number)
        return f"ready, with {offered or 'nothing to offer'} (protocol {self.protocol})"

    @property
    def notice(self) -> str | None:
        """What a turn that begins now should say of it."""
        if self.state == "failed":
            return f"The MCP server {self.name} {self.failure}"
        if self.state == "starting" and not self.offer.tools:
            return f"The MCP server {self.name} has not answered yet, so its tools are left out."
        if self.offer.gaps:
            return f"The MCP server {self.name} {self.log.cleaned(', and '.join(self.offer.gaps))}."
        return None

    def start(self, user: User | None = None) -> None:
        """Start it in the background. With a user, it may ask to sign in."""
        if self.state in ("off", "failed"):
            if not self.offer.tools:
                self.offer = recall(self.entry)
            self._become("starting")
            self._task = asyncio.create_task(self._serve(self._task, user))

    async def settled(self) -> None:
        await self._settled.wait()

    async def stop(self) -> None:
        if task := self._task:
            self._task = None
            self._become("off")
            if self._connection:
                self._connection.close()
            await asyncio.wait([task])

    async def sign_out(self) -> None:
        await self.stop()
        await _load_client()
        from zeph_tui.tools.mcp.sign_in import forget_sign_in
        from zeph_tui.tools.mcp.transports import filled_in

        await forget_sign_in(self.name, filled_in(self.entry, self.log))

    async def connection(self, user: User) -> "Connection":
        self.start(user)
        await self.settled()
        if self.state != "ready" or not self._connection:
            raise ToolError(self.notice or f"The MCP server {self.name} was stopped.")
        return self._connection

    def tools(self, taken: Collection[str]) -> list[Tool[Json]]:
        groups = (EVERY_SERVER,) if self.name in GROUPS else (EVERY_SERVER, self.name)
        effect = Effect(caveat=f"What the MCP server {self.name} did is not covered, and stays.")
        names, tools = set(taken), list[Tool[Json]]()
        for spec in (spec for spec in self.offer.tools if self.entry.offers(spec.name)):
            name = tool_name(self.name, spec.name, names)
            names.add(name)
            tool = Tool(
                spec._replace(name=name),
                partial(self._call, spec.name),
                permission=partial(self._permission, spec.name),
                effect=effect,
                groups=groups,
                runs_in_plan_mode=True,
            )
            tools.append(tool)
        return tools

    async def _permission(self, tool: str, arguments: Json, _: Invocation) -> Permission:
        return Permission.to_call(tool, arguments, f" on {self.name}")

    async def _call(self, tool: str, arguments: Json, invocation: Invocation) -> Output:
        connection = await self.connection(invocation.user)
        return await connection.call(tool, arguments, invocation.user, invocation.show_progress)

    async def _serve(self, earlier: asyncio.Task[None] | None, user: User | None) -> None:
        if earlier:
            await asyncio.wait([earlier])
        await _load_client()
        from zeph_tui.tools.mcp.connection import Connection

        task = asyncio.current_task()

        def accept(offer: Offer, protocol: str) -> None:
            if self._task is task:
                if offer.tools != self.offer.tools:
                    remember(self.entry, offer)
                self.offer, self.protocol = offer, protocol
                self._become("ready")

        def fail(cause: str) -> None:
            if self._task is task and self.state != "failed":
                self._become("failed", self.log.cleaned(cause))

        if self._task is task:  # Else it was stopped meanwhile.
            seconds = self._timeout_seconds
            self._connection = Connection(
                self.name, self.entry, self.log, seconds, self._folder, accept, fail
            )
            await self._connection.run(user)

    def _become(self, state: State, failure: str | None = None) -> None:
        if state != self.state:
            self.changed_at = time.monotonic()
        self.state, self.failure = state, failure
        if state == "starting":
            self._settled.clear()
        else:
            self._settled.set()


async def _load_client() -> None:
    await in_thread(partial(import_module, "zeph_tui.tools.mcp.connection"))


async def wait_for(servers: Sequence[Server]) -> None:
    """Wait for those that are starting, but not for long once any has tools to offer."""
    while starting := [server for server in servers if server.state == "starting"]:
        useful = [server.changed_at for server in servers if server.offer.tools]
        left = max(useful) + STRAGGLER_SECONDS - time.monotonic() if useful else None
        if left is not None and left <= 0:
            return
        waits = [asyncio.create_task(server.settled()) for server in starting]
        try:
            await asyncio.wait(waits, timeout=left, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

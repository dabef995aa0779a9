"""One chat's tools: its mode, what is on, and what was approved for good."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path

from zeph_tui.base.concurrency import in_background
from zeph_tui.base.messages import SeenFile
from zeph_tui.config.tools import CHAT
from zeph_tui.project.project import Project
from zeph_tui.tools.groups import GROUP_OF, WEB_SEARCH
from zeph_tui.tools.masking import Masker
from zeph_tui.tools.mcp.server import Server, wait_for
from zeph_tui.tools.modes import GROUPS_OF_A_JOB
from zeph_tui.tools.patterns import Pattern
from zeph_tui.tools.permissions import Permissions
from zeph_tui.tools.tool import Tool, ToolConfig
from zeph_tui.tools.toolset import ToolContext, TurnTools
from zeph_tui.tools.words import Switches, switches_of

_CHANGING = {"edit", "shell"}


class SessionTools:
    def __init__(
        self,
        project: Project,
        config: ToolConfig,
        servers: Mapping[str, Server],
        allowed: Collection[str | Pattern],
        salt: str,
    ) -> None:
        self.mode = CHAT
        self.switches = Switches()  # What was named, beside the mode's own groups.
        self.lost_folder: str | None = None  # The chat's own project, if that is gone.
        self.permissions = Permissions(allowed)
        self.all_servers = servers
        self.warned: set[str] = set()
        masker = Masker(salt, config.secrets)
        self._context = ToolContext(
            project, config, masker, self.permissions, lambda: self.mode, self.warned
        )
        self._noticed: set[str] = set()

    @property
    def groups(self) -> frozenset[str]:
        """Those that are on."""
        groups = self.switches.groups | (frozenset() if self.mode == CHAT else GROUPS_OF_A_JOB)
        return groups - GROUPS_OF_A_JOB if self.lost_folder else groups

    @property
    def words(self) -> list[str]:
        return self.switches._replace(groups=self.groups).words

    @property
    def is_on(self) -> bool:
        return bool(self.groups or self.switches.servers)

    @property
    def has_functions(self) -> bool:
        """Whether any tool is on that the model itself must call. Search is the provider's."""
        return bool(self.switches.servers or self.groups - {WEB_SEARCH})

    @property
    def servers(self) -> list[Server]:
        """Those that are on."""
        return [s for name, s in self.all_servers.items() if name in self.switches.servers]

    def switch(self, words: Collection[str], *, on: bool) -> None:
        """It takes effect from the next turn."""
        pairs = zip(self.switches, switches_of("/tools", words, self.all_servers), strict=True)
        self.switches = Switches(*(now | named if on else now - named for now, named in pairs))

    def start_servers(self) -> None:
        """Start those that are on, in the background. Otherwise the first turn does."""
        for server in self.servers:
            if server.state == "off":
                server.start()

    async def open(
        self,
        turn_id: str,
        last_seen: Callable[[Path], SeenFile | None],
        *,
        read_only: bool = False,
    ) -> TurnTools:
        """Return a turn's tools. With `read_only`, only those that change nothing."""
        groups = self.groups
        # What a server says of its own tools is no proof that they change nothing.
        servers = [] if read_only else self.servers
        if servers:
            self.start_servers()
        tools = [
            tool
            for tool in (await built_in_tools() if groups - {WEB_SEARCH} else ())
            if GROUP_OF[tool.spec.name] in groups and (tool.changes_nothing or not read_only)
        ]
        await wait_for(servers)
        for server in servers:
            tools += server.tools_beside({tool.spec.name for tool in tools})
        notices = [notice for server in servers if (notice := server.notice)]
        unseen = [notice for notice in notices if notice not in self._noticed]
        self._noticed = set(notices) if servers else self._noticed
        if read_only and (self.switches.servers or groups & _CHANGING):
            unseen.append("In a comparison, only the tools that change nothing are on.")
        self._context.masker.read_variables()
        web_search = WEB_SEARCH in groups
        return TurnTools(
            tools, self._context, turn_id, last_seen, web_search=web_search, notices=unseen
        )

    def search_alone(self, turn_id: str) -> TurnTools:
        """Return what is left for a model that cannot call tools."""
        web_search = WEB_SEARCH in self.groups
        return TurnTools(
            [], self._context, turn_id, lambda _: None, web_search=web_search, notices=[]
        )


async def built_in_tools() -> tuple[Tool, ...]:
    await asyncio.wrap_future(in_background(partial(import_module, "zeph_tui.tools.builtin")))
    from zeph_tui.tools.builtin import TOOLS

    return TOOLS

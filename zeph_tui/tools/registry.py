"""The tools that this process has: the groups, the MCP servers, and which of them start out on."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.config.schema import Settings
from zeph_tui.config.tools import read_words
from zeph_tui.project.project import Project
from zeph_tui.tools.mcp.server import Server
from zeph_tui.tools.session import SessionTools
from zeph_tui.tools.tool import ToolConfig
from zeph_tui.tools.words import allowed_by, switches_of


class ToolRegistry:
    """A flag that is None was not given, and leaves the matter to the config."""

    def __init__(
        self,
        settings: Settings,
        *,
        folder: Path | None = None,
        mode: str = "",
        tools: Sequence[str] | None = None,
        allow: Sequence[str] | None = None,
        mcp_config: Path | None = None,
        secrets: Callable[[], Collection[str]] = tuple,
    ) -> None:
        entries = settings.mcp
        if mcp_config:
            from zeph_tui.tools.mcp.config_file import read_mcp_config

            entries = entries | read_mcp_config(mcp_config, folder)
        seconds = settings.tool_timeout_seconds
        self.servers = {
            name: Server(name, entries[name], seconds, folder) for name in sorted(entries)
        }

        def given(
            key: str, flag: Sequence[str] | None, value: Iterable[str]
        ) -> tuple[str, Iterable[str]]:
            if flag is None:
                return f"{settings.file}: {key}", value
            return f"--{key}", read_words(list(flag))

        self.mode = mode or settings.mode
        self.switches = switches_of(*given("tools", tools, settings.tools), self.servers)
        self.usual_switches = None if tools else self.switches  # The config's.
        self._allowed = allowed_by(*given("allow", allow, settings.allow), self.servers)
        key_variables = {name for host in HOSTS.values() for name in host.api_key_envs}
        key_variables |= {entry.api_key_env for entry in settings.providers.values()}
        self.config = ToolConfig(secrets, key_variables, seconds, settings.hooks)

    def for_chat(self, project: Project, chat: str) -> SessionTools:
        tools = SessionTools(project, self.config, self.servers, self._allowed, salt=chat)
        tools.mode, tools.switches = self.mode, self.switches
        return tools

    async def aclose(self) -> None:
        await asyncio.gather(*(server.stop() for server in self.servers.values()))

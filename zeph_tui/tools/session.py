"""One chat's tools, and those that one of its turns is offered."""

import asyncio
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import SeenFile, ToolCall
from zeph_tui.base.questions import User
from zeph_tui.base.text import one_line
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.config.tools import AGENT, CHAT, PLAN
from zeph_tui.project.project import Project
from zeph_tui.project.skills import LOAD_SKILL, Skills
from zeph_tui.store.records import Check
from zeph_tui.tools.gate import Report, ToolContext, run_call
from zeph_tui.tools.groups import GROUPS, WEB_SEARCH, built_ins, load_built_ins, summary_of
from zeph_tui.tools.masking import Masker
from zeph_tui.tools.mcp.offer import prefix_of
from zeph_tui.tools.mcp.server import Server, wait_for
from zeph_tui.tools.modes import GROUPS_OF_A_JOB
from zeph_tui.tools.nested_instructions import with_instructions
from zeph_tui.tools.permissions import Pattern, Permissions
from zeph_tui.tools.tool import MAX_CHARACTERS, Occasion, Tool, ToolConfig, ToolSource
from zeph_tui.tools.words import Switches, switches_of

if TYPE_CHECKING:
    from zeph_tui.tools.hooks.turn_hooks import TurnHooks

_NAME = r"[A-Za-z_][A-Za-z0-9_-]{0,63}"  # Every wire takes these.
_MAX_CALLS_AT_ONCE = 8
_IN_A_COMPARISON = "In a comparison, only the tools that change nothing are on."
_IN_A_COPY = "In a copy, the tools that could change something outside it are off."


class SessionTools:
    """A chat's mode, what is on, and what was approved for good."""

    def __init__(
        self,
        project: Project,
        config: ToolConfig,
        servers: Mapping[str, Server],
        allowed: Collection[str | Pattern],
        salt: str,
    ) -> None:
        self._mode = CHAT
        self.switches = Switches()  # What was named, beside the mode's own groups.
        self.lost_folder: str | None = None  # The chat's own project, if that is gone.
        self.permissions = Permissions(allowed)
        self.all_servers = servers
        self.skills = Skills()
        self.adds_instructions = False  # Whether a folder's AGENTS.md goes with its first file.
        self.warned: set[str] = set()
        self._context = ToolContext(
            project,
            config,
            Masker(salt, config.secrets),
            self.permissions,
            lambda: self.mode,
            self.warned,
        )
        self._added = _AddedTools()
        self._noticed: set[str] = set()

    @property
    def mode(self) -> str:
        return self._mode

    @mode.setter
    def mode(self, mode: str) -> None:
        self._mode = mode
        self._context.project.background.set_read_only(mode == PLAN)

    @property
    def groups(self) -> frozenset[str]:
        """Those that are on."""
        groups = self.switches.groups | (frozenset() if self.mode == CHAT else GROUPS_OF_A_JOB)
        return groups - GROUPS_OF_A_JOB if self.lost_folder else groups

    @property
    def servers(self) -> list[Server]:
        """Those that are on."""
        return [s for name, s in self.all_servers.items() if name in self.switches.servers]

    @property
    def words(self) -> list[str]:
        return self.switches._replace(groups=self.groups).words

    @property
    def is_on(self) -> bool:
        return self.has_functions or WEB_SEARCH in self.groups

    @property
    def has_functions(self) -> bool:
        """Whether any tool is on that the model itself must call. Search is the provider's."""
        return bool(self._added or self.switches.servers or self.groups - {WEB_SEARCH})

    @property
    def project(self) -> Project:
        return self._context.project

    def in_copy(self, copy: Project) -> "SessionTools":
        """Return the same tools, for an agent that works in a copy of the project."""
        context = self._context
        tools = SessionTools(copy, context.config, self.all_servers, self.permissions.allowed, "")
        tools.mode, tools.switches, tools._added = AGENT, self.switches, self._added
        tools.skills, tools.adds_instructions = self.skills, self.adds_instructions
        copy.skill_folders = self.skills.folders
        tools._context = tools._context._replace(masker=context.masker)
        return tools

    def add(self, tool: Tool[Any]) -> None:
        """Give this chat one more tool. It is on, and is offered from the next turn."""
        name = tool.spec.name
        if not re.fullmatch(_NAME, name):
            raise UserError(
                f"{one_line(name, 80)!r} cannot name a tool. Use up to 64 letters, digits, _ and "
                "-, and begin with a letter."
            )
        if name in built_ins() or name in self._added:
            raise UserError(f"There is already a tool named {name}. Choose another name.")
        for server in self.all_servers:
            if name.startswith(prefix := prefix_of(server)):
                raise UserError(
                    f"Names that begin with {prefix} belong to the MCP server {server}. Choose "
                    f"another name for {name}."
                )
        if tool.groups:
            raise UserError(f"An added tool is always on, so give {name} no groups.")
        self._added[name] = tool

    def switch(self, words: Collection[str], *, on: bool) -> None:
        """It takes effect from the next turn."""
        pairs = zip(self.switches, switches_of("/tools", words, self.all_servers), strict=True)
        self.switches = Switches(*(now | named if on else now - named for now, named in pairs))

    def start_servers(self) -> None:
        """Start those that are on, in the background. Otherwise the first turn does."""
        for server in self.servers:
            if server.state == "off":
                server.start()

    def summary_of(self, call: ToolCall) -> str:
        """Return a call in one line, as its tool declares, even if that was added."""
        return summary_of(call, self._added.get(call.name))

    async def output_of(self, line: str, asker: str, user: User) -> str:
        """Run a template's command, outside any turn. It asks as an unconfined one does."""
        await load_built_ins()
        from zeph_tui.tools.builtin.shell import for_a_template

        tool = for_a_template(asker, self.mode)
        context = self._context._replace(tools={tool.spec.name: tool}, mode=lambda: CHAT)
        context.masker.read_variables()
        call = ToolCall("", tool.spec.name, json.dumps({"command": line}))
        result = await run_call(call, context, user, lambda _: None)
        if result.status == "denied":
            why = "" if user.is_present else f" {result.text}"
            raise UserError(f"{asker} was not sent, since it needs `{one_line(line, 80)}`.{why}")
        return result.text.strip()

    async def open(
        self,
        turn_id: str,
        last_seen: Callable[[Path], SeenFile | None],
        model: ModelSpec,
        *,
        may_ask: bool = False,
        read_only: bool = False,
        is_in_view: Callable[[SeenFile], bool] = lambda _: False,
    ) -> "TurnTools":
        """Return a turn's tools. With `read_only`, only those that change nothing."""
        web_search, names = WEB_SEARCH in self.groups, self.groups - {WEB_SEARCH}
        groups = [group for name, group in GROUPS.items() if name in names]
        # What a server says of its own tools is no proof that they change nothing.
        in_copy = self._context.project.is_copy
        servers = [] if read_only or in_copy else self.servers
        if servers:
            self.start_servers()
        if groups:
            await load_built_ins()
        await wait_for(servers)
        occasion = Occasion(self.mode != CHAT, model, may_ask)
        tools = _tools_from([*groups, self._added, *servers], occasion)
        if self.skills.offered:
            from zeph_tui.tools.builtin.skills import loader_of

            tools[LOAD_SKILL] = loader_of(self.skills.offered)
        notices = self._new_notices(servers)
        if read_only or in_copy:
            confined = built_ins() if in_copy else ()
            harmless = {n: t for n, t in tools.items() if t.changes_nothing or n in confined}
            if self.switches.servers or len(harmless) < len(tools):
                notices.append(_IN_A_COPY if in_copy else _IN_A_COMPARISON)
            tools = harmless

        def on_disk(path: Path) -> SeenFile | None:  # In a copy, the model knows it by another.
            seen = last_seen(Path(self.project.as_seen(str(path))))
            return seen and seen._replace(path=str(path))

        context = self._context._replace(tools=tools, turn=turn_id, last_seen=on_disk)
        context.masker.read_variables()
        turn_tools = TurnTools(context, notices, web_search=web_search)
        turn_tools.is_in_view = is_in_view if self.adds_instructions else None
        return turn_tools

    async def run_check(
        self, line: str, turn_id: str = "", warn: Callable[[str], object] = lambda _: None
    ) -> Check:
        """Run a check in this chat's project. What it changes counts to the turn, if given."""
        from zeph_tui.tools.check import run_check

        project, config, masker, *_ = self._context
        return await run_check(
            line, project, config, masker, turn=turn_id, may_write=self.mode != PLAN, warn=warn
        )

    def hooks_for(self, chat: str, turn: str, warn: Callable[[str], object]) -> "TurnHooks | None":
        project, config, masker, *_ = self._context
        if not config.hooks:
            return None
        from zeph_tui.tools.hooks.turn_hooks import TurnHooks

        return TurnHooks(project, config, masker, chat, turn, warn)

    def search_alone(self, turn_id: str) -> "TurnTools":
        """Return what is left for a model that cannot call tools."""
        context = self._context._replace(turn=turn_id)
        return TurnTools(context, [], web_search=WEB_SEARCH in self.groups)

    def _new_notices(self, servers: Sequence[Server]) -> list[str]:
        notices = [notice for server in servers if (notice := server.notice)]
        new = [notice for notice in notices if notice not in self._noticed]
        if servers:
            self._noticed = set(notices)
        return new


class TurnTools:
    """It is fixed for a turn, since a model's thinking may be signed over its tools."""

    def __init__(self, context: ToolContext, notices: Sequence[str], *, web_search: bool) -> None:
        self.specs = [tool.spec for tool in context.tools.values()]
        self.web_search = web_search
        self.notices = notices
        self.is_in_view: Callable[[SeenFile], bool] | None = None  # None adds no instructions.
        self._context = context

    async def run(
        self,
        calls: Sequence[ToolCall],
        user: User,
        report: Report,
        max_characters: int = MAX_CHARACTERS,
        hooks: "TurnHooks | None" = None,
    ) -> None:
        """Report one result for each call, as soon as it is there. Only cancellation is raised.

        Calls run in order, but neighbours that change nothing run together.
        """
        slots = asyncio.Semaphore(_MAX_CALLS_AT_ONCE)
        context = self._context._replace(max_characters=max_characters, hooks=hooks)

        async def run_one(call: ToolCall, *, edit_follows: bool = False) -> None:
            async with slots:
                result = await run_call(call, context, user, report, edit_follows=edit_follows)
                if self.is_in_view:
                    result = with_instructions(result, context, self.is_in_view, report)
                report(result)

        for together, neighbours in groupby(calls, self._changes_nothing):
            if together:
                async with asyncio.TaskGroup() as group:
                    for call in neighbours:
                        group.create_task(run_one(call))
            else:
                for are_edits, (*earlier, last) in groupby(neighbours, self._is_edit):
                    for call in earlier:
                        await run_one(call, edit_follows=are_edits)
                    await run_one(last)

    def _is_edit(self, call: ToolCall) -> bool:
        tool = self._context.tools.get(call.name)
        return tool is not None and "edit" in tool.groups

    def _changes_nothing(self, call: ToolCall) -> bool:
        tool = self._context.tools.get(call.name)
        return tool is not None and tool.changes_nothing


class _AddedTools(dict[str, Tool[Any]]):
    """The source of the tools that were added to one chat, by name."""

    def tools(self, taken: Collection[str]) -> list[Tool[Any]]:
        return [tool for name, tool in self.items() if name not in taken]


def _tools_from(sources: Iterable[ToolSource], occasion: Occasion) -> dict[str, Tool[Any]]:
    tools: dict[str, Tool[Any]] = {}
    for source in sources:
        tools |= {tool.spec.name: tool for tool in source.tools(tools)}
    return {
        name: tool
        for name, tool in tools.items()
        if tool.is_offered is None or tool.is_offered(occasion)
    }

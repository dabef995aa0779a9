"""Starts each MCP server that is set up, to see whether it works."""

import asyncio

from zeph_tui.doctor.finding import Finding
from zeph_tui.tools import ToolRegistry
from zeph_tui.tools.mcp.server import Server

_LOG_LINES = 5


async def check_mcp(registry: ToolRegistry) -> list[Finding]:
    servers = registry.servers.values()
    are_on = [registry.servers[name] for name in registry.switches.servers]
    try:
        for server in servers:
            server.start()
        await asyncio.gather(*(server.settled() for server in servers))
        return [_finding(server, server in are_on) for server in servers]
    finally:
        await registry.aclose()


def _finding(server: Server, is_on: bool) -> Finding:
    lines = [server.status, *(f"log: {line[:200]}" for line in server.log.lines[-_LOG_LINES:])]
    if server.state != "ready":
        fix = "Correct or remove its entry."
        return Finding("FAIL" if is_on else "warn", server.name, "\n".join(lines), fix)
    if not is_on:
        lines.insert(1, f"It is off. To use it, run with --tools {server.name}.")
    return Finding("ok", server.name, "\n".join(lines))

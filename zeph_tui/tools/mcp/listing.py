"""Asking a server what it offers."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from zeph_tui.base.messages import ToolSpec
from zeph_tui.base.text import encodable, one_line
from zeph_tui.tools.mcp.offer import Offer, PromptArgument, Resource, ServerPrompt

_MAX_PAGES = 50
_LONGEST_DESCRIPTION = 4_000


async def offer_of(client: Client) -> Offer:
    has = client.server_capabilities
    tools = await _every(client.list_tools, "tools") if has.tools is not None else []
    prompts = await _optional(client.list_prompts, "prompts") if has.prompts is not None else []
    resources = []
    if has.resources is not None:
        resources = await _optional(client.list_resources, "resources")
    by_name = {tool.name: tool for tool in tools}
    return Offer(
        tuple(_spec_of(by_name[name]) for name in sorted(by_name)),
        tuple(map(_prompt_of, prompts)),
        tuple(Resource(each.uri, one_line(each.name, 80)) for each in resources),
    )


async def _every(list_page: Callable[..., Awaitable[Any]], kind: str) -> list[Any]:
    items, cursor = [], None
    for _ in range(_MAX_PAGES):
        page = await list_page(cursor=cursor)
        items += getattr(page, kind)
        if not (cursor := page.next_cursor):
            break
    return items


async def _optional(list_page: Callable[..., Awaitable[Any]], kind: str) -> list[Any]:
    """A server that fails to list these may still have tools that work."""
    try:
        return await _every(list_page, kind)
    except ConnectionClosedError:
        raise
    except (MCPError, ValueError) as error:
        logging.getLogger("mcp").warning("Its %s could not be listed: %s", kind, error)
        return []


def _spec_of(tool: types.Tool) -> ToolSpec:
    description = encodable(tool.description or tool.title or "")[:_LONGEST_DESCRIPTION]
    return ToolSpec(tool.name, description, tool.input_schema)


def _prompt_of(prompt: types.Prompt) -> ServerPrompt:
    arguments = tuple(
        PromptArgument(each.name, one_line(each.description or "", 200), bool(each.required))
        for each in prompt.arguments or ()
    )
    return ServerPrompt(
        prompt.name, one_line(prompt.description or prompt.title or "", 200), arguments
    )

"""A server's answers as our own types: what it offers, and the text and files of a result."""

import binascii
import json
import logging
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from zeph_tui.base.messages import PLAIN_TEXT, Attachment, ToolSpec, media_type_of
from zeph_tui.base.text import encodable, one_line, size_in_words
from zeph_tui.tools.mcp.offer import Offer, PromptArgument, Resource, ServerPrompt
from zeph_tui.tools.tool import MAX_MEDIA_BYTES, Output

Block = types.ContentBlock | types.TextResourceContents | types.BlobResourceContents

_MAX_PAGES = 50
_MAX_DESCRIPTION_CHARACTERS = 4_000
_MAX_FILES = 4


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
    description = encodable(tool.description or tool.title or "")[:_MAX_DESCRIPTION_CHARACTERS]
    return ToolSpec(tool.name, description, tool.input_schema)


def _prompt_of(prompt: types.Prompt) -> ServerPrompt:
    arguments = tuple(
        PromptArgument(each.name, one_line(each.description or "", 200), bool(each.required))
        for each in prompt.arguments or ()
    )
    return ServerPrompt(
        prompt.name, one_line(prompt.description or prompt.title or "", 200), arguments
    )


def output_of(blocks: Iterable[Block]) -> Output:
    outputs = [_output_of(block) for block in blocks]
    texts = [output.text for output in outputs]
    media = [file for output in outputs for file in output.media]
    if len(media) > _MAX_FILES:
        texts.append(f"[Only the first {_MAX_FILES} of {len(media)} files are attached.]")
    return Output("\n".join(texts), tuple(media[:_MAX_FILES]))


def output_of_call(result: types.CallToolResult) -> Output:
    output = output_of(result.content)
    # A server should send its structured result as text too, and not all do.
    has_text = any(isinstance(block, types.TextContent) for block in result.content)
    if has_text or result.structured_content is None:
        return output
    structured = json.dumps(result.structured_content, ensure_ascii=False)
    return output._replace(text=f"{structured}\n{output.text}".rstrip())


def _output_of(block: Block) -> Output:
    match block:
        case types.TextContent() | types.TextResourceContents():
            return Output(block.text)
        case types.EmbeddedResource():
            return _output_of(block.resource)
        case types.ResourceLink():
            return Output(f"[{block.name}: {block.uri}]")
        case types.BlobResourceContents():
            return _file(block.uri, block.blob, block.mime_type)
    return _file(block.type, block.data, block.mime_type)


def _file(name: str, base64: str, stated: str | None) -> Output:
    try:
        data = binascii.a2b_base64(base64)
    except ValueError:
        return Output(f"[{name}: left out, since its data is not base64]")
    kind = media_type_of(data)
    if kind == PLAIN_TEXT and stated and stated.startswith("text/"):
        return Output(data.decode("utf-8", "replace"))
    size = size_in_words(len(data))
    if kind == PLAIN_TEXT or len(data) > MAX_MEDIA_BYTES:
        return Output(f"[{name}: {size} of {stated or 'binary data'}, which cannot be passed on]")
    return Output(f"[{name}: {kind}, {size}]", (Attachment(name, kind, data),))

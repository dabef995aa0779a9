"""A server's answers as our own types: what it offers, and the text and files of a result."""

import binascii
import json
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any

from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from zeph_tui.base.messages import PLAIN_TEXT, Attachment, ToolSpec, media_type_of
from zeph_tui.base.text import encodable, one_line, size_in_words
from zeph_tui.providers.lenient import parsed
from zeph_tui.tools.mcp.offer import Offer, PromptArgument, Resource, ServerPrompt
from zeph_tui.tools.tool import MAX_MEDIA_BYTES, Output

Block = types.ContentBlock | types.TextResourceContents | types.BlobResourceContents
Note = Callable[[str], None]

_MAX_PAGES = 50
_MAX_DESCRIPTION_CHARACTERS = 4_000
_MAX_FILES = 4


async def offer_of(client: Client) -> Offer:
    has, gaps = client.server_capabilities, list[str]()

    async def every(kind: str, list_page: Callable[..., Awaitable[Any]]) -> list[Any]:
        return [] if getattr(has, kind) is None else await _every(kind, list_page, gaps.append)

    listed = sorted(await every("tools", client.list_tools), key=lambda tool: tool.name)
    tools = [_spec_of(tool, gaps.append) for tool in listed]
    # They go with a tool, since a server's words do not belong in the system prompt.
    if tools and (instructions := _cut(client.instructions or "", "its instructions", gaps.append)):
        about = f"{tools[0].description}\n\nInstructions for all of this server's tools:"
        tools[0] = tools[0]._replace(description=f"{about}\n{instructions}".lstrip())
    prompts = await every("prompts", client.list_prompts)
    resources = await every("resources", client.list_resources)
    return Offer(
        tuple(tools),
        tuple(map(_prompt_of, prompts)),
        tuple(Resource(each.uri, one_line(each.name, 80)) for each in resources),
        tuple(gaps),
    )


async def _every(kind: str, list_page: Callable[..., Awaitable[Any]], note_gap: Note) -> list[Any]:
    """Only a missing cursor ends a list, or one that leads to a page that has been read."""
    items: dict[str, Any] = {}
    cursors: list[str | None] = [None]
    try:
        while len(cursors) <= _MAX_PAGES:
            page = await list_page(cursor=cursors[-1])
            items |= {getattr(each, "uri", each.name): each for each in getattr(page, kind)}
            if page.next_cursor in cursors:
                break
            cursors.append(page.next_cursor)
        else:
            note_gap(f"has over {_MAX_PAGES} pages of {kind}, so the rest are left out")
    except (MCPError, ValueError) as error:
        # A server that fails to list something may still have tools that work.
        if isinstance(error, ConnectionClosedError) or (kind == "tools" and not items):
            raise
        if items or getattr(error, "code", None) != types.METHOD_NOT_FOUND:
            note_gap(f"could not list all its {kind} ({one_line(str(error), 200)})")
    return list(items.values())


def _spec_of(tool: types.Tool, note_gap: Note) -> ToolSpec:
    what = f"the description of {one_line(tool.name, 80)}"
    description = _cut(tool.description or tool.title or "", what, note_gap)
    return ToolSpec(tool.name, description, tool.input_schema)


def _cut(text: str, what: str, note_gap: Note) -> str:
    text, limit = encodable(text), _MAX_DESCRIPTION_CHARACTERS
    if len(text) <= limit:
        return text
    note_gap(f"has {len(text):,} characters in {what}, of which the model gets {limit:,}")
    return f"{text[:limit]}\n[The rest is cut.]"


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
    # A server should send its structured result as text too. Some send a summary, or nothing.
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    said = set(_words_in([texts, *map(parsed, texts)]))
    if result.structured_content is None or (
        texts and said.issuperset(_words_in(result.structured_content))
    ):
        return output
    structured = json.dumps(result.structured_content, ensure_ascii=False)
    return output._replace(text=f"{structured}\n{output.text}".rstrip())


def _words_in(value: object) -> Iterator[str]:
    """Yield the words of the values in some JSON."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _words_in(inner)
    elif value is not None:
        yield from re.findall(r"\w+", str(value).lower())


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

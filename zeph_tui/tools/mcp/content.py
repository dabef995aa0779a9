"""What a server sends back, as text and files."""

import binascii
import json
from collections.abc import Iterable

from mcp import types

from zeph_tui.base.messages import PLAIN_TEXT, Attachment, media_type_of
from zeph_tui.base.text import size_in_words
from zeph_tui.tools.tool import MAX_MEDIA_BYTES, Output

Block = types.ContentBlock | types.TextResourceContents | types.BlobResourceContents

_MAX_FILES = 4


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

"""A conversation of Claude's data export."""

import json
from collections.abc import Iterator

from zeph_tui.base.messages import (
    PLAIN_TEXT,
    Attachment,
    Json,
    ReplyPart,
    Source,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from zeph_tui.base.text import encodable
from zeph_tui.providers.lenient import flag_at, object_at, objects_at, text_at
from zeph_tui.store.importer.foreign_chat import ForeignChat, ForeignMessage, parse_time, tool_name


def parse_chat(item: Json) -> ForeignChat:
    if not isinstance(item["chat_messages"] or [], list):
        raise ValueError('its "chat_messages" is not a list')
    entries = objects_at(item, "chat_messages")
    ids = [text_at(entry, "uuid") or str(number) for number, entry in enumerate(entries)]
    if len(set(ids)) < len(ids):
        raise ValueError("two of its messages have the same id")
    parents = [text_at(entry, "parent_message_uuid") for entry in entries]
    # Older exports name no parents, and have the messages in order.
    if set(parents).isdisjoint(ids) and _senders_alternate(entries):
        parents = [""] * len(ids)
    before = ["", *ids]
    return ForeignChat(
        origin="claude.ai",
        id=text_at(item, "uuid"),
        title=text_at(item, "name"),
        created=parse_time(item.get("created_at")),
        updated=parse_time(item.get("updated_at")),
        model=text_at(item, "model"),
        head=text_at(item, "current_leaf_message_uuid"),
        messages=[_message(ids[n], parents[n] or before[n], e) for n, e in enumerate(entries)],
    )


def _senders_alternate(entries: list[Json]) -> bool:
    return not any(map(_is_user, entries[1::2]))


def _is_user(entry: Json) -> bool:
    return text_at(entry, "sender").strip().lower() in ("human", "user")


def _message(id: str, parent: str, entry: Json) -> ForeignMessage:
    blocks = objects_at(entry, "content")
    parts = list(filter(_is_not_blank, _parts(blocks)))
    # With blocks, `text` is a flat copy of them, thinking and all.
    if not parts and (text := text_at(entry, "text") or text_at(entry, "content")).strip():
        parts = [Text(text)]
    attachments, missing = [], []
    for file in objects_at(entry, "attachments") + objects_at(entry, "files"):
        name = text_at(file, "file_name")
        if content := text_at(file, "extracted_content"):
            data = encodable(content).encode()
            attachments.append(Attachment(name or "pasted.txt", PLAIN_TEXT, data))
        elif name and all(name != attached.name for attached in attachments):
            missing.append(name)
    pages = [page for block in blocks for page in objects_at(block, "citations")]
    return ForeignMessage(
        id=id,
        parent=parent,
        role="user" if _is_user(entry) else "assistant",
        created=parse_time(entry.get("created_at")),
        parts=parts,
        attachments=attachments,
        missing_files=missing,
        sources=[
            Source(text_at(page, "url") or text_at(page, "details", "url"), text_at(page, "title"))
            for page in pages
        ],
    )


def _parts(blocks: list[Json]) -> Iterator[ReplyPart | ToolResult]:
    for block in blocks:
        match text_at(block, "type"):
            case "thinking":
                yield Thinking(text_at(block, "thinking"))
            case "tool_use":
                arguments = json.dumps(object_at(block, "input"), ensure_ascii=False)
                yield ToolCall("", tool_name(text_at(block, "name")), arguments)
            case "tool_result":
                failed = flag_at(block, "is_error")
                yield ToolResult("", _result_text(block), "error" if failed else "ok")
            case _:
                yield Text(text_at(block, "text"))


def _is_not_blank(part: ReplyPart | ToolResult) -> bool:
    return isinstance(part, ToolCall | ToolResult) or bool(part.text.strip())


def _result_text(block: Json) -> str:
    items = objects_at(block, "content")
    texts = (text_at(item, key) for item in items for key in ("title", "url", "text"))
    return text_at(block, "content") or "\n".join(filter(None, texts))

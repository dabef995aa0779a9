"""A conversation of ChatGPT's data export."""

import json
import re
from contextlib import suppress

from zeph_tui.base.messages import Json, ReplyPart, Source, Text, Thinking, ToolCall, ToolResult
from zeph_tui.providers.lenient import flag_at, object_at, objects_at, parsed, text_at
from zeph_tui.store.importer.foreign_chat import ForeignChat, ForeignMessage, parse_time, tool_name

# Private characters enclose what the web page draws as a citation or a card.
_MARKER = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]")
_NEVER_SHOWN = ("reasoning_recap", "user_editable_context", "model_editable_context")


def parse_chat(item: Json) -> ForeignChat:
    nodes = item["mapping"] or {}
    if not isinstance(nodes, dict):
        raise ValueError('its "mapping" is not an object')
    # Newer exports give each node its parent alone, and some other tools its children alone.
    parents = {
        child: id
        for id, node in nodes.items()
        if isinstance(node, dict) and isinstance(node.get("children"), list)
        for child in node["children"]
        if isinstance(child, str)
    }
    return ForeignChat(
        origin="chatgpt",
        id=text_at(item, "conversation_id") or text_at(item, "id"),
        title=text_at(item, "title"),
        created=parse_time(item.get("create_time")),
        updated=parse_time(item.get("update_time")),
        model=text_at(item, "default_model_slug"),
        head=text_at(item, "current_node"),
        messages=[
            _message(id, text_at(node, "parent") or parents.get(id), object_at(node, "message"))
            for id, node in nodes.items()
        ],
    )


def _message(id: str, parent: str | None, message: Json) -> ForeignMessage:
    role = text_at(message, "author", "role").strip().lower()
    content, notes = object_at(message, "content"), object_at(message, "metadata")
    is_hidden = flag_at(notes, "is_visually_hidden_from_conversation") and role != "tool"
    if role not in ("user", "assistant", "tool") or is_hidden:
        return ForeignMessage(id=id, parent=parent)
    if text_at(content, "content_type") in _NEVER_SHOWN:
        return ForeignMessage(id=id, parent=parent)
    files = [text_at(file, "name") or "a file" for file in objects_at(notes, "attachments")]
    pictures = [p for p in objects_at(content, "parts") if "image" in text_at(p, "content_type")]
    return ForeignMessage(
        id=id,
        parent=parent,
        role="user" if role == "user" else "assistant",
        created=parse_time(message.get("create_time")),
        parts=_parts(role, message),
        missing_files=files or ["an image" for _ in pictures],
        sources=_sources(notes),
        model=text_at(notes, "model_slug"),
    )


def _parts(role: str, message: Json) -> list[ReplyPart | ToolResult]:
    content = object_at(message, "content")
    kind, text = text_at(content, "content_type"), _text(content)
    if role == "tool":
        return [ToolResult("", text, "error" if kind == "system_error" else "ok")]
    if kind == "thoughts":
        thoughts = objects_at(content, "thoughts")
        pieces = (text_at(thought, key) for thought in thoughts for key in ("summary", "content"))
        text = "\n\n".join(filter(None, pieces))
    if not text.strip():
        return []
    if role == "user":
        return [Text(text)]
    if kind == "thoughts":
        return [Thinking(text)]
    if (recipient := text_at(message, "recipient")) not in ("", "all"):
        return [ToolCall("", tool_name(recipient), _arguments(text))]
    if kind == "code":
        return [Text(f"```{text_at(content, 'language')}\n{text}\n```")]
    return [Text(_MARKER.sub(_without_marker, text))]


def _text(content: Json) -> str:
    """A spoken message has its transcript in a part of its own."""
    parts = content.get("parts")
    if not isinstance(parts, list):
        return text_at(content, "parts") or text_at(content, "text") or text_at(content, "result")
    texts = (part if isinstance(part, str) else text_at(part, "text") for part in parts)
    return "\n".join(filter(None, texts))


def _arguments(text: str) -> str:
    is_object = isinstance(parsed(text), dict)
    return text if is_object else json.dumps({"input": text}, ensure_ascii=False)


def _without_marker(marker: re.Match[str]) -> str:
    """A name or a link that was drawn as a card is a part of its sentence, so its words stay."""
    kind, *fields = (marker[1] or "").split("\ue202")
    if kind in ("url", "link_title") and fields:
        return fields[0]
    if kind.endswith("entity") and fields:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return str(json.loads(fields[0])[1])
    return ""


def _sources(notes: Json) -> list[Source]:
    pages = [object_at(citation, "metadata") for citation in objects_at(notes, "citations")]
    for reference in objects_at(notes, "content_references"):
        pages += [reference, *objects_at(reference, "items")]
    return [Source(text_at(page, "url"), text_at(page, "title")) for page in pages]

"""Keeping keys out of what is stored or exported."""

from collections.abc import Collection
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar, cast

from zeph_tui.base.messages import Attachment, SignedReply
from zeph_tui.base.text import MIN_SECRET_LENGTH, REDACTED, compiled_late, encodable, redacted

T = TypeVar("T")

_MAKERS_PREFIX = compiled_late(r"(?:[a-z]+[0-9]{0,2}[-_])+")  # Such as sk-ant-api03-.


def without_keys(text: str, keys: Collection[str]) -> str:
    """Blank each key, and the start of one at the end of a text that is still growing."""
    if not text.isascii():
        text = encodable(text)
    if len(text) < MIN_SECRET_LENGTH:
        return text
    text = str(redacted(text, *keys))
    for key in keys:
        start = text.rfind(key[:MIN_SECRET_LENGTH], max(len(text) - len(key), 0))
        if start >= 0 and key.startswith(tail := text[start:]) and _gives_away(tail, key):
            text = text[:start] + REDACTED
    return text


def record_without_keys(record: T, keys: Collection[str]) -> T:
    """Blank the keys in every text of a record, however deep, so that no field is forgotten."""
    return cast(T, _cleaned(record, [key for key in keys if len(key) >= MIN_SECRET_LENGTH]))


def _cleaned(value: Any, keys: Collection[str]) -> Any:
    match value:
        case None | int() | float():
            return value
        case str():
            return without_keys(value, keys)
        case SignedReply():  # It is void once changed, so it is left out whole.
            signed = str(value.items)
            return None if any(_telling_start(key) in signed for key in keys) else value
        case Attachment(name, media_type, data):
            if value.kind == "text":
                for key in sorted(keys, key=len, reverse=True):
                    data = data.replace(encodable(key).encode(), REDACTED.encode())
            return Attachment(without_keys(name, keys), media_type, data)
        case tuple():
            items = [_cleaned(item, keys) for item in value]
            return value._make(items) if hasattr(value, "_make") else tuple(items)
    assert is_dataclass(value) and not isinstance(value, type)
    old = ((name, getattr(value, name)) for name in value.__dataclass_fields__)
    changes = {name: new for name, item in old if (new := _cleaned(item, keys)) != item}
    return replace(value, **changes) if changes else value


def _gives_away(start: str, key: str) -> bool:
    return len(key) >= MIN_SECRET_LENGTH and len(start) >= len(_telling_start(key))


def _telling_start(key: str) -> str:
    """Return the shortest start of a key that is more than what all of its maker's keys share."""
    prefix = _MAKERS_PREFIX.match(key)
    return key[: max(prefix.end() if prefix else 0, MIN_SECRET_LENGTH) + 4]

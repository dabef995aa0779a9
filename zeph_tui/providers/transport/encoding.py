"""A request's body as bytes."""

import json

from zeph_tui.base.messages import Json

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
_HISTORY_FIELDS = ("messages", "input", "contents")

# By id, the items of the last history. The next request holds the same objects, unchanged
# (see providers/replay.py). Each is kept beside its bytes, so that its id is not used again.
_last_items: dict[int, tuple[object, bytes]] = {}


def encoded(body: Json) -> bytes:
    fields = (
        b"%b:%b" % (_bytes(name), _history(value) if name in _HISTORY_FIELDS else _bytes(value))
        for name, value in body.items()
    )
    return b"{%b}" % b",".join(fields)


def _history(items: list[object]) -> bytes:
    known = {id(item): _last_items.get(id(item)) or (item, _bytes(item)) for item in items}
    _last_items.clear()
    _last_items.update(known)
    return b"[%b]" % b",".join([known[id(item)][1] for item in items])


def _bytes(value: object) -> bytes:
    # A lone surrogate would fail every later request.
    return _ENCODER.encode(value).encode(errors="replace")

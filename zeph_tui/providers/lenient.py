"""Reading servers' JSON, in which any field may be missing, null or of another type."""

import json

from zeph_tui.base.messages import Json


def parsed(text: str | bytes) -> object:
    """Return the value of some JSON, or None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _at(value: object, path: tuple[str, ...]) -> object:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def text_at(value: object, *path: str) -> str:
    for key in path:  # Not through `_at`: this is called several times for each streamed word.
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def count_at(value: object, *path: str) -> int | None:
    found = _at(value, path)
    return found if type(found) is int and 0 <= found < 2**53 else None


def amount_at(value: object, *path: str) -> float | None:
    """Return a finite number that is not negative."""
    found = _at(value, path)
    if isinstance(found, bool) or not isinstance(found, int | float):
        return None
    return found if 0 <= found < 1e18 else None


def size_at(value: object, *path: str) -> int | None:
    """Return a count above 0. Servers write 0 for a limit that they do not know."""
    return count_at(value, *path) or None


def flag_at(value: object, *path: str) -> bool | None:
    found = _at(value, path)
    return found if isinstance(found, bool) else None


def words_at(value: object, *path: str) -> list[str]:
    found = _at(value, path)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def object_at(value: object, *path: str) -> Json:
    found = _at(value, path)
    return found if isinstance(found, dict) else {}


def objects_at(value: object, *path: str) -> list[Json]:
    found = _at(value, path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []

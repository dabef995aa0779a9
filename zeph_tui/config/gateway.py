"""Checks on a provider's headers and its extra and omitted fields. No value is quoted back."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from zeph_tui.base.errors import UserError
from zeph_tui.config.values import read_table

_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}"
_SET_BY_HTTP = ("content-length", "transfer-encoding", "connection")
# Any field with such a word in its name, at any depth, has a say in how a model thinks.
_THINKING = r"think|reason|effort|thought"
# These hold a thinking field on some wire, so leaving one out would drop the level.
_HOLDS_THINKING = ("output_config", "generationconfig", "chat_template_kwargs")
_ONLY_SHOW_THINKING = ("reasoning.summary", "thinking.display")
_THE_CHAT = ("model", "messages", "input", "contents", "stream")


def read_header_name(value: object) -> str:
    name = value.strip().lower() if isinstance(value, str) else ""
    if not re.fullmatch(_HEADER_NAME, name):
        raise UserError("a header's name is one word with no colon, such as x-api-key.")
    if name in _SET_BY_HTTP:
        raise UserError(f"the {name} header is set for each request. Remove it.")
    return name


def read_header_value(name: str, value: object) -> str:
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        raise UserError(f"the value of the {name} header must be text in quotes.")
    text = value.strip()
    if "\n" in text or "\r" in text:
        raise UserError(f"the {name} header holds a line break. Put its value on one line.")
    if not (text.isascii() and text.isprintable()):
        raise UserError(f"the {name} header holds a character that is not plain ASCII. Retype it.")
    return text


def read_headers(value: object) -> dict[str, str]:
    """Read a table of headers, and put their names in lower case."""
    if not isinstance(value, dict):
        raise UserError('write a table, such as { X-Team = "7" }.')
    headers = {}
    for given, text in value.items():
        name = read_header_name(given)
        if name in headers:
            raise UserError(f"the {name} header is set twice. Keep one.")
        headers[name] = read_header_value(name, text)
    return headers


def read_header(line: str) -> tuple[str, str]:
    """Read the argument of --header."""
    given, colon, text = line.partition(":")
    if not colon:
        raise UserError('write a header as a name, a colon and a value, such as "X-Team: 7".')
    name = read_header_name(given)
    return name, read_header_value(name, text)


def read_extra_body(value: object) -> dict[str, Any]:
    body = read_table(value)
    try:
        json.dumps(body, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise UserError("JSON has no dates, nan or inf. Put such a value in quotes.") from None
    for path, _ in fields_in(body):
        if re.search(_THINKING, path.lower()):
            raise UserError(
                f"{path} would change the thinking that was picked. Remove it, and choose a "
                "level with reasoning_effort, or describe the model under models."
            )
    for name, inner in body.items():
        if name.lower() in _THE_CHAT:
            raise UserError(f"{name} is set by the chat. Remove it.")
        if name.lower() in _HOLDS_THINKING and not isinstance(inner, dict):
            raise UserError(f"{name} carries the thinking that was picked. Write it as a table.")
    return body


def read_omit(value: object) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(n, str) and n.strip() for n in names):
        raise UserError('write a list of fields, such as ["stream_options"].')
    paths = tuple(name.strip() for name in names)
    for path in paths:
        is_thinking = re.search(_THINKING, path.lower()) or path.lower() in _HOLDS_THINKING
        if is_thinking and path not in _ONLY_SHOW_THINKING:
            raise UserError(
                f"leaving out {path} would change the thinking that was picked. For a model "
                'that takes no level, set mode = "none" in its entry under models.'
            )
        if path.lower() in _THE_CHAT:
            raise UserError(f"no request can do without {path}. Remove it from the list.")
    return paths


def fields_in(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Yield every plain value in some JSON, with its dotted path."""
    if isinstance(value, Mapping) and value:
        for name, inner in value.items():
            yield from fields_in(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and value:
        for inner in value:
            yield from fields_in(inner, path)
    else:
        yield path, value

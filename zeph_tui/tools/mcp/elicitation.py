"""A server's request for input, put to the user one field at a time."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from mcp import types

from zeph_tui.base.messages import Json
from zeph_tui.base.questions import Answers, Clarification, ClarifyingQuestion, Confirmation, User
from zeph_tui.base.text import one_line
from zeph_tui.tools.mcp.caller import offer_page

_LEAVE_OUT = "(leave out)"
_MAX_OPTIONS = 8  # More are listed in the question, to be typed.
_KEYWORDS = ("type", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
_Ask = Callable[[ClarifyingQuestion, str], Awaitable[Answers | None]]


class _Dismissed(Exception):
    pass


async def elicit(server: str, request: types.ElicitRequestParams, user: User) -> types.ElicitResult:
    message = one_line(request.message, 600)
    asks = f"The MCP server {server} asks: {message}"

    async def ask(question: ClarifyingQuestion, note: str) -> Answers | None:
        return await user.ask(Clarification([question], note, server))

    if isinstance(request, types.ElicitRequestURLParams):
        agrees = await offer_page(user, f"{asks} Open this page?", request.url)
        return types.ElicitResult(action="accept" if agrees else "decline")
    fields = request.requested_schema.get("properties") or {}
    if not await user.ask(
        Confirmation(f"{asks} {'Answer it?' if fields else 'Agree?'}", is_costly=not fields)
    ):
        return types.ElicitResult(action="decline")
    required = request.requested_schema.get("required") or ()
    content = {}
    try:
        for name, field in fields.items():
            value = await _value_for(name, field, name in required, ask, message)
            if value is not None:
                content[name] = value
    except _Dismissed:
        return types.ElicitResult(action="cancel")
    return types.ElicitResult(action="accept", content=content)


async def _value_for(name: str, field: Json, is_required: bool, ask: _Ask, note: str) -> Any:
    choices = _choices_of(field)
    text = ": ".join(filter(None, (field.get("title") or name, field.get("description"))))
    if field.get("type") == "array":
        text += f" (any of {', '.join(choices)}, with commas between)"
    elif len(choices) > _MAX_OPTIONS:
        text += f" (one of {', '.join(choices)})"
    options: dict[str, Any] = {}
    if (default := field.get("default")) is not None:
        options[_label_of(default, choices)] = default
    if field.get("type") != "array" and len(choices) <= _MAX_OPTIONS:
        options |= choices
    if not is_required:
        options[_LEAVE_OUT] = None
    question = ClarifyingQuestion(one_line(text, 600), tuple(options))
    while True:
        answers = await ask(question, note)
        if not answers or not (answers.picks or answers.typed.strip()):
            raise _Dismissed
        if answers.picks:
            return options[answers.picks[0]]
        try:
            return _read(answers.typed.strip(), field, choices)
        except ValueError as error:
            note = f"That does not fit: {error}."


def _choices_of(field: Json) -> dict[str, Any]:
    """Return a field's fixed values by their labels."""
    if field.get("type") == "boolean":
        return {"yes": True, "no": False}
    inner = field.get("items") or field
    if titled := inner.get("oneOf") or inner.get("anyOf"):
        pairs = [(each.get("title") or each["const"], each["const"]) for each in titled]
    else:
        values = inner.get("enum") or ()
        pairs = list(zip(inner.get("enumNames") or values, values, strict=False))
    return {one_line(str(label), 80): value for label, value in pairs}


def _label_of(value: object, choices: dict[str, Any]) -> str:
    if isinstance(value, list):
        return ", ".join(_label_of(item, choices) for item in value) or "(none)"
    labels = (label for label, choice in choices.items() if choice == value)
    return next(labels, one_line(str(value), 80) or "(empty)")


def _read(typed: str, field: Json, choices: dict[str, Any]) -> Any:
    value: Any = typed
    if field.get("type") == "array":
        value = [_chosen(word.strip(), choices) for word in typed.split(",")]
    elif choices:
        value = _chosen(typed, choices)
    elif field.get("type") in ("integer", "number"):
        try:
            value = json.loads(typed, parse_constant=str)
        except ValueError:
            raise ValueError(f"{typed!r} is not a number") from None
    limits = {keyword: field[keyword] for keyword in _KEYWORDS if keyword in field}
    try:
        Draft202012Validator.check_schema(limits)
    except SchemaError:
        return value  # The server will have to judge.
    for error in Draft202012Validator(limits).iter_errors(value):
        raise ValueError(error.message)
    return value


def _chosen(word: str, choices: dict[str, Any]) -> Any:
    for label, value in choices.items():
        if word.lower() in (label.lower(), str(value).lower()):
            return value
    raise ValueError(f"{word!r} is not one of {', '.join(choices)}")

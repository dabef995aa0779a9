"""JSON schemas, adapted to what hosts accept. Answers are still checked against the original."""

import json
from collections.abc import Callable

from zeph_tui.base.messages import Json
from zeph_tui.providers.lenient import object_at, objects_at, text_at, words_at

_BRANCHES = ("anyOf", "oneOf", "allOf")
_HOLDS_SCHEMAS = (*_BRANCHES, "items", "prefixItems", "additionalProperties")
_NAMES_SCHEMAS = ("properties", "$defs", "definitions")
_REFUSED_AT_ROOT = (*_BRANCHES, "$ref", "enum", "const", "not")
# What both makers' constrained decoding understands.
_ENFORCEABLE = {
    *("type", "title", "description", "required", "additionalProperties", "items"),
    *("enum", "const", "anyOf", "$ref", *_NAMES_SCHEMAS),
}
_ALSO_STRICT = {
    *("$schema", "pattern", "minItems", "maxItems", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}


def as_parameters(schema: Json) -> Json:
    """Return a tool's schema with the plain object at its root that every host asks for."""
    root = {name: value for name, value in schema.items() if name not in _REFUSED_AT_ROOT}
    root.pop("$schema", None)
    properties, required = object_at(schema, "properties"), words_at(schema, "required")
    if len(root) + ("$schema" in schema) < len(schema):
        always = [_target(schema, part) for part in [schema, *objects_at(schema, "allOf")]]
        choices = [_target(schema, c) for name in _BRANCHES[:2] for c in objects_at(schema, name)]
        properties = _all_properties([schema, *always, *choices])
        required = required + [name for part in always for name in words_at(part, "required")]
        if choices:
            forms = json.dumps([words_at(choice, "required") for choice in choices])
            root = _described(root, f"Give all the fields of one of these lists: {forms}")
    root |= {"type": "object", "properties": properties}
    root.pop("required", None)
    if required:
        root["required"] = list(dict.fromkeys(required))
    return _mapped(root, _with_items)


def enforceable(schema: Json) -> Json:
    """Close every object, and move each rule that cannot be enforced into the description."""

    def adapt(node: Json) -> Json:
        node = {"anyOf" if name == "oneOf" else name: value for name, value in node.items()}
        kept = {name: value for name, value in node.items() if name in (*_ENFORCEABLE, "allOf")}
        if _is_object(node):
            kept |= {"properties": object_at(node, "properties"), "additionalProperties": False}
            kept.setdefault("type", "object")
        rules = {n: v for n, v in node.items() if n not in kept and not n.startswith("$")}
        return _described(kept, f"It must also fit: {json.dumps(rules)}") if rules else kept

    return _mapped(schema, adapt)


def for_gemini(schema: Json) -> Json:
    """Gemini ignores the keywords that it lacks, such as const, but is strict about two."""

    def adapt(node: Json) -> Json:
        if "const" in node:
            node["enum"] = [node.pop("const")]
        values = node.get("enum")
        if isinstance(values, list) and any(type(v) not in (str, int, float) for v in values):
            node = _described(node, f"It must be one of: {json.dumps(node.pop('enum'))}")
        if "$ref" in node and any(not name.startswith("$") for name in node):
            node["anyOf"] = [{"$ref": node.pop("$ref")}]  # A reference must stand alone.
        return node

    return _mapped(schema, adapt)


def has_free_object(schema: Json) -> bool:
    """Tell whether an object names no fields, so that closing it leaves only {}."""
    return any(
        _is_object(node) and not node.get("properties") and not _is_closed(node)
        for node in _nodes(schema)
    )


def is_strict(schema: Json) -> bool:
    """Tell whether OpenAI's strict mode takes a schema as it is."""

    def fits(node: Json) -> bool:
        is_complete = set(object_at(node, "properties")) == set(words_at(node, "required"))
        return (
            node.keys() <= _ENFORCEABLE | _ALSO_STRICT
            and bool(node.keys() & {"type", "anyOf", "$ref"})
            and ("$ref" not in node or len(node) == 1)
            and (node.get("type") != "array" or "items" in node)
            and (not _is_object(node) or (is_complete and _is_closed(node)))
        )

    return schema.get("type") == "object" and all(map(fits, _nodes(schema)))


def _target(root: Json, node: Json) -> Json:
    reference = text_at(node, "$ref")
    return object_at(root, *reference.split("/")[1:]) if reference.startswith("#/") else node


def _all_properties(parts: list[Json]) -> Json:
    forms: dict[str, list[object]] = {}
    for part in parts:
        for name, form in object_at(part, "properties").items():
            if form not in forms.setdefault(name, []):
                forms[name].append(form)
    return {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}


def _with_items(node: Json) -> Json:
    return node | {"items": {}} if node.get("type") == "array" and "items" not in node else node


def _described(node: Json, sentence: str) -> Json:
    return node | {"description": f"{text_at(node, 'description')}\n\n{sentence}".lstrip()}


def _is_object(node: Json) -> bool:
    return "properties" in node or "object" in (node.get("type"), *words_at(node, "type"))


def _is_closed(node: Json) -> bool:
    return node.get("additionalProperties") is False


def _nodes(schema: Json) -> list[Json]:
    found = []

    def note(node: Json) -> Json:
        found.append(node)
        return node

    _mapped(schema, note)
    return found


def _mapped(schema: Json, change: Callable[[Json], Json]) -> Json:
    """Apply a change to a schema and to each one inside it, the innermost first."""

    def inner(value: object) -> object:
        if isinstance(value, list):
            return [inner(item) for item in value]
        return _mapped(value, change) if isinstance(value, dict) else value

    node = dict(schema)
    for name, value in schema.items():
        if name in _HOLDS_SCHEMAS:
            node[name] = inner(value)
        elif name in _NAMES_SCHEMAS and isinstance(value, dict):
            node[name] = {field: inner(form) for field, form in value.items()}
    return change(node)

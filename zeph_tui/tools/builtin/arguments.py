"""A built-in tool's arguments. One NamedTuple gives both their schema and pydantic's check."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from zeph_tui.base import links
from zeph_tui.base.errors import did_you_mean
from zeph_tui.base.messages import Json, ToolSpec
from zeph_tui.project.edits import content_of
from zeph_tui.project.project import Project
from zeph_tui.tools.tool import ToolError

if TYPE_CHECKING:
    from pydantic import BaseModel

A = TypeVar("A", bound=NamedTuple)

_JSON_TYPES = {str: "string", int: "integer", int | None: "integer", bool: "boolean"}


def about(description: str, **limits: int) -> dict[str, Any]:
    """Describe a field, inside `Annotated`. The limits are those of pydantic's `Field`."""
    return {"description": description, **limits}


def spec_of(name: str, description: str, kind: type[NamedTuple]) -> ToolSpec:
    return ToolSpec(name, description, _schema_of(kind))


def _schema_of(kind: Any) -> Json:
    """It has only the keywords that every host and chat template takes."""
    if get_origin(kind) is list:
        return {"type": "array", "items": _schema_of(get_args(kind)[0])}
    if get_origin(kind) is Literal:
        return {"type": "string", "enum": list(get_args(kind))}
    if kind in _JSON_TYPES:
        return {"type": _JSON_TYPES[kind]}
    properties = {
        field: _schema_of(annotation) | {"description": options["description"]}
        for field, annotation, options in _fields_of(kind)
    }
    required = [field for field in properties if field not in kind._field_defaults]
    return {"type": "object", "properties": properties, "required": required}


def parse(kind: type[A], given: Json) -> A:
    from pydantic import ValidationError

    try:
        # Models send null for an argument that they mean to leave out.
        checked = model_of(kind).model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        known = ", ".join(kind._fields)
        raise ToolError(f"Not run. {faults}. The arguments are: {known}.") from None
    return kind._make(getattr(checked, field) for field in kind._fields)


@cache
def model_of(kind: type[NamedTuple]) -> "type[BaseModel]":
    from pydantic import ConfigDict, Field, create_model

    fields: dict[str, Any] = {
        field: (annotation, Field(kind._field_defaults.get(field, ...), **options))
        for field, annotation, options in _fields_of(kind)
    }
    # To ignore an argument such as `append` would do what the model did not ask for.
    return create_model(kind.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def _fields_of(kind: type[NamedTuple]) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    for field, annotated in kind.__annotations__.items():
        annotation, options = get_args(annotated)
        yield field, annotation, options


def showing(*fields: str) -> Callable[[Json], str]:
    """Return a summary that has only these arguments. Content is left to the unfolded view."""
    return lambda given: " in ".join(str(given[field]) for field in fields if given.get(field))


class Target(NamedTuple):
    """Where a path that a model names really leads. It is resolved once, before any question."""

    named: Path  # As it was given, from the chat's folder.
    path: Path  # With `..` and every link resolved.
    name: str  # As the model should give it back.
    is_inside: bool  # The project.
    start: Path  # The folder that `name` leads from.

    @classmethod
    def of(cls, given: str, project: Project) -> "Target":
        if "\0" in given or not given.strip():
            raise ToolError(f"{given!r} is not a path.")
        named, path = project.locate(os.path.expanduser(given))  # noqa: PTH111
        # A copy borrows some folders from its original.
        owner = project if path.is_relative_to(project.root) else project.original
        is_inside = path.is_relative_to(owner.root)
        name = os.path.relpath(path, owner.folder) if is_inside else str(path)
        return cls(named, path, name, is_inside, owner.folder)

    def read(self) -> bytes:
        if (content := content_of(self.path, self.name)) is None:
            raise self.missing()
        return content

    def missing(self) -> ToolError:
        neighbours = []
        with suppress(OSError), links.entries_of(self.path.parent) as entries:
            neighbours = [entry.name for entry in entries] if self.is_inside else []
        return ToolError(f"{self.name} does not exist.{did_you_mean(self.path.name, neighbours)}")

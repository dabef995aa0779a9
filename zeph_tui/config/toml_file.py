"""Reading a TOML file into a schema, with errors that name the file, line, key and fix."""

import codecs
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, get_args

from zeph_tui.errors import UserError, did_you_mean

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

T = TypeVar("T")
Place = Sequence[str]

_EXPECTED = {
    "string_type": "write text in quotes.",
    "bool_type": "write true or false.",
    "bool_parsing": "write true or false.",
    "dict_type": "write a table, under a [heading].",
    "dataclass_type": "write a table, under a [heading].",
}
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\]|\\.)*+"|'[^']*+')[ \t]*+"""
_KEY_OR_HEADING = re.compile(rf"[ \t]*+(\[)?({_PART}(?:\.{_PART})*+)(?(1)\]|=)")
# tomllib needs time and memory by the square of a key's depth.
_TOO_DEEP = re.compile(rf"(?:\.{_PART}){{32}}")


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str
    encoding: str
    data: dict[str, Any]

    @classmethod
    def parse(cls, path: Path, raw: bytes) -> Self:
        encoding = "utf-8-sig" if raw.startswith(codecs.BOM_UTF8) else "utf-8"
        if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        try:
            text = raw.decode(encoding)
            if _TOO_DEEP.search(text):
                raise ValueError("a key has more than 32 parts")
            return cls(path, text, encoding, tomllib.loads(text))
        except UnicodeDecodeError:
            raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not valid TOML: {error}.") from None

    def validated(self, schema: type[T]) -> T:
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(schema).validate_python(self.data)
        except ValidationError as error:
            raise self.error(_explained(detail, schema) for detail in error.errors()) from None

    def error(self, problems: Iterable[tuple[Place, str]]) -> UserError:
        return UserError("\n".join(f"{self.where(place)}: {advice}" for place, advice in problems))

    def where(self, place: Place) -> str:
        line = self._line_of(tuple(place))
        return ": ".join(
            filter(None, [f"{self.path}{f', line {line}' * bool(line)}", dotted(place)])
        )

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(map(dotted, leaves(self.data)))

    def heading_of(self, place: tuple[str, ...]) -> int:
        """Return the line of a table's own heading, or 0."""
        return next((n for n, path, heads in self._lines() if heads and path == place), 0)

    def _line_of(self, place: tuple[str, ...]) -> int:
        """Find the line that sets a key, else the nearest one around it."""
        best, depth = 0, 0
        for number, path, _ in self._lines():
            shared = min(len(path), len(place))
            if shared > depth and path[:shared] == place[:shared]:
                best, depth = number, shared
        return best

    def _lines(self) -> Iterator[tuple[int, tuple[str, ...], bool]]:
        """Yield each key's and heading's line, which tomllib does not keep."""
        table, in_string = tuple[str, ...](), False
        for number, line in enumerate(self.text.split("\n"), 1):
            if not in_string and (match := _KEY_OR_HEADING.match(line)):
                path = _path_of(match[2])
                table, path = (path, path) if match[1] else (table, table + path)
                yield number, path, bool(match[1])
            in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1


def dotted(place: Place) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key) else json.dumps(key) for key in place)


def leaves(table: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yield the place of every value in a table."""
    pending = [((*above, key), value) for key, value in reversed(table.items())]
    while pending:
        place, value = pending.pop()
        if isinstance(value, dict) and value:
            pending += [((*place, key), inner) for key, inner in reversed(value.items())]
        else:
            yield place


def keys_at(schema: Any, place: Place) -> list[str]:
    """Return the keys of the table at a place in a schema, or none if no table belongs there."""
    for key in place:
        if is_dataclass(schema):
            schema = next((field.type for field in fields(schema) if field.name == key), None)
        else:
            schema = get_args(schema)[-1] if get_args(schema)[:1] == (str,) else None
    return [field.name for field in fields(schema)] if is_dataclass(schema) else []


def _path_of(key: str) -> tuple[str, ...]:
    try:
        return next(leaves(tomllib.loads(f"{key} = 0")))
    except ValueError:
        return ("",)


def _explained(detail: "ErrorDetails", schema: type) -> tuple[Place, str]:
    place = [str(part) for part in detail["loc"]]
    if detail["type"] == "unexpected_keyword_argument":
        known = keys_at(schema, place[:-1])
        return place, f"unknown key.{did_you_mean(place[-1], known)} Keys here: {', '.join(known)}."
    return place, _EXPECTED.get(detail["type"], detail["msg"].removeprefix("Value error, "))

"""Reading a TOML file into a schema, with errors that name the file, line, key and fix."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from zeph_tui.base.decoding import as_text, encoding_of, look_alike_in
from zeph_tui.base.errors import UserError
from zeph_tui.base.fields import folded
from zeph_tui.base.text import compiled_late
from zeph_tui.config.validation import Place, Problems, respelled, validated

T = TypeVar("T")

_MAX_PROBLEMS = 20
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\]|\\.)*+"|'[^']*+')[ \t]*+"""
_KEY_OR_HEADING = compiled_late(rf"[ \t]*+(\[\[?)?({_PART}(?:\.{_PART})*+)(?(1)\]|=)")
# tomllib needs time and memory by the square of a key's depth.
_TOO_DEEP = compiled_late(rf"(?:\.{_PART}){{32}}")
_SPACES = r"\xa0\u2000-\u200a\u202f\u3000"
_INVISIBLE = r"\u200b\u2060\ufeff"
_PIECE = compiled_late(
    "|".join(
        [
            # Comments and strings are the user's words, so these match first and are kept.
            r"#.*",
            r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}',
            r"'''(?:[^']|'(?!''))*+'{0,5}",
            r'"(?:[^"\\\n]|\\.)*+"?',
            r"'[^'\n]*+'?",
            # With a third quote between them, it is anybody's guess which two are the pair.
            r'(?:[“”]|(?P<low>„))(?P<double>[^“”„"\n]*+)(?(low)[“”]|”)',
            r"[‘’](?P<single>[^‘’'\n]*+)’",
            rf"(?P<space>[{_SPACES}])",
            rf"(?P<invisible>[{_INVISIBLE}])",
            r"(?<![\w.-])(?P<flag>(?i:true|false))(?![\w.-]|[ \t]*+=)",
        ]
    )
)


class TomlFile(NamedTuple):
    path: Path
    text: str  # With newlines alone, and mended if it had to be.
    data: dict[str, Any]
    encoding: str = "utf-8"
    line_end: str = "\n"

    @classmethod
    def parse(cls, path: Path, raw: bytes) -> "TomlFile":
        text, encoding = as_text(raw, path), encoding_of(raw)
        as_saved = raw.decode(encoding)
        line_end = next((end for end in ("\r\n", "\r") if end in as_saved), "\n")
        try:
            return cls(path, text, _loaded(text), encoding, line_end)
        except ValueError:
            text = _mended(text)
        try:
            return cls(path, text, _loaded(text), encoding, line_end)
        except ValueError as error:
            raise UserError(f"{path} is not valid TOML: {error}.{_cause(text, error)}") from None

    def spelled_as(self, schema: type) -> "TomlFile":
        """Return the file with its keys in the schema's letter case."""
        problems: Problems = []
        data = respelled(schema, self.data, problems)
        if problems:
            raise self.error(problems)
        return self._replace(data=data)

    def validated(self, schema: type[T]) -> T:
        problems: Problems = []
        value: T = validated(schema, self.data, problems)
        if problems:
            raise self.error(problems)
        return value

    def error(self, problems: Iterable[tuple[Place, str]]) -> UserError:
        found = list(problems)
        lines = [f"{self.where(place)}: {advice}" for place, advice in found[:_MAX_PROBLEMS]]
        if more := found[_MAX_PROBLEMS:]:
            lines.append(f"{self.path}: and {len(more):,} more.")
        return UserError("\n".join(lines))

    def where(self, place: Place) -> str:
        line = self._line_of(tuple(place))
        file = f"{self.path}, line {line}" if line else str(self.path)
        return f"{file}: {dotted(place)}" if place else file

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(map(dotted, leaves(self.data)))

    def heading_of(self, place: tuple[str, ...]) -> int:
        """Return the line of a table's own heading, or 0."""
        return next((n for n, path, heads in _lines(self.text) if heads and path == place), 0)

    def _line_of(self, place: tuple[str, ...]) -> int:
        """Find the line that sets a key, else the nearest one around it."""
        best, depth = 0, 0
        for number, path, _ in _lines(self.text):
            shared = min(len(path), len(place))
            alike = all(folded(a) == folded(b) for a, b in zip(path, place, strict=False))
            if path == place:
                return number
            if shared > depth and alike:
                best, depth = number, shared
        return best


def _loaded(text: str) -> dict[str, Any]:
    if text.count(".") >= 32 and _TOO_DEEP.search(text):
        raise ValueError("a key has more than 32 parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its values are nested too deeply") from None


def _mended(text: str) -> str:
    """Undo what a word processor or a web page does to quotes, spaces and booleans.

    No line moves.
    """
    return _PIECE.sub(_plain, text)


def _plain(piece: re.Match[str]) -> str:
    match piece.lastgroup:
        case "double":
            return f'"{piece["double"]}"'
        case "single":
            return f"'{piece['single']}'"
        case "space":
            return " "
        case "invisible":
            return ""
        case "flag":
            return piece[0].lower()
    return piece[0]


def _cause(text: str, error: ValueError) -> str:
    """Explain the slips whose message from tomllib gives only a place."""
    at = re.search(r"at line (\d+), column (\d+)", str(error))
    line = text.split("\n")[int(at[1]) - 1] if at else text.rstrip().rpartition("\n")[2]
    rest = line[int(at[2]) - 1 :] if at else ""
    if re.search(r"Unescaped|hex value|scalar value", str(error)):
        return " Put a path with backslashes in single quotes."
    if cause := look_alike_in(rest[:1]) or look_alike_in(line):
        return cause
    if line.startswith("```"):
        return " Remove the Markdown fence around it."
    if rest[:1].isalpha() and (not rest[0].isascii() or "Invalid value" in str(error)):
        return " Put text, and a name in another script, in quotes."
    return ""


@lru_cache(maxsize=1)
def _lines(text: str) -> list[tuple[int, tuple[str, ...], bool]]:
    """Return each key's and heading's line, which tomllib does not keep."""
    table, in_string, found = tuple[str, ...](), False, []
    counts = Counter[tuple[str, ...]]()
    for number, line in enumerate(text.split("\n"), 1):
        if not in_string and (match := _KEY_OR_HEADING.match(line)):
            path = _path_of(match[2])
            if match[1] == "[[":  # One of a list, which is known by its number.
                counts[path] += 1
                path += (str(counts[path]),)
            table, path = (path, path) if match[1] else (table, table + path)
            found.append((number, path, bool(match[1])))
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
    return found


def dotted(place: Place) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key) else json.dumps(key) for key in place)


def leaves(table: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    """Yield the place of every value in a table."""
    pending: list[tuple[tuple[str, ...], Any]] = [((k,), v) for k, v in reversed(table.items())]
    while pending:
        place, value = pending.pop()
        if isinstance(value, dict) and value:
            pending += [((*place, key), inner) for key, inner in reversed(value.items())]
        else:
            yield place


def _path_of(key: str) -> tuple[str, ...]:
    try:
        return next(leaves(tomllib.loads(f"{key} = 0")))
    except ValueError:
        return ("",)


def value_at(data: Any, place: Place) -> Any:
    for key in place:
        data = data[key]
    return data

"""Holding a file's tables to a schema of dataclasses. It spares start-up pydantic's import."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from zeph_tui.base.errors import did_you_mean
from zeph_tui.base.fields import Check, folded
from zeph_tui.config.values import read_flag, read_table, read_text

Place = Sequence[str]
Problems = list[tuple[Place, str]]

_PLAIN = {str: read_text, bool: read_flag}


class Names(NamedTuple):
    """Annotates a table whose keys are free, but for these, which have a meaning."""

    known: Collection[str]


def validated(schema: Any, value: Any, problems: Problems, place: Place = ()) -> Any:
    """Return the value as its schema has it, which is of use only if no problem was added."""
    kind, notes = _unwrapped(schema)
    try:
        if check := next((note for note in notes if isinstance(note, Check)), None):
            return check.function(value)
        if kind in _PLAIN:
            return _PLAIN[kind](value)
        if get_origin(kind) is tuple:
            if not isinstance(value, list):
                raise ValueError(f"begin each one with [[{'.'.join(place)}]], in double brackets.")
            item, numbered = get_args(kind)[0], enumerate(value, 1)
            return tuple(validated(item, v, problems, (*place, str(n))) for n, v in numbered)
        known, before, read = keys_at(kind), len(problems), {}
        for key, inner in read_table(value).items():
            if (inner_schema := _inside(kind, key)) is None:
                advice = f"unknown key.{did_you_mean(key, known)} Keys here: {', '.join(known)}."
                problems.append(((*place, key), advice))
            else:
                read[key] = validated(inner_schema, inner, problems, (*place, key))
        return kind(**read) if known and len(problems) == before else read
    except ValueError as error:
        problems.append((place, str(error)))
        return None


def respelled(schema: Any, value: Any, problems: Problems, place: Place = ()) -> Any:
    """Return the value with each key spelled as its schema does, whatever its case and spaces."""
    kind, notes = _unwrapped(schema)
    if isinstance(value, list) and get_origin(kind) in (list, tuple):
        item = get_args(kind)[0]
        return [respelled(item, v, problems, (*place, str(n))) for n, v in enumerate(value, 1)]
    if any(isinstance(note, Check) for note in notes):
        return value
    if not (isinstance(value, dict) and (is_dataclass(kind) or get_origin(kind) is dict)):
        return value
    names = next((note.known for note in notes if isinstance(note, Names)), keys_at(kind))
    table: dict[str, Any] = {}
    for given, inner in value.items():
        key = folded(given) if folded(given) in names else given
        read = respelled(_inside(kind, key), inner, problems, (*place, key))
        if key not in table:
            table[key] = read
        elif _can_join(table[key], read):  # As [Providers.a] and [providers.b] can.
            table[key] = table[key] | read
        else:
            problems.append(((*place, given), f"{key} is set twice, in two spellings. Keep one."))
    return table


def spelling_in(keys: Iterable[str], key: str) -> str:
    """Return a key as a table spells it."""
    alike = [given for given in keys if key in (given, folded(given))]
    return key if key in alike or not alike else alike[0]


def keys_at(schema: Any, place: Place = ()) -> list[str]:
    """Return the keys of the table at a place in a schema, or none if it has no fixed ones."""
    for key in place:
        schema = _unwrapped(_inside(schema, key))[0]
    return list(_fields_of(schema))


@cache
def _fields_of(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in fields(kind)} if is_dataclass(kind) else {}


def _inside(kind: Any, key: str) -> Any:
    return get_args(kind)[1] if get_origin(kind) is dict else _fields_of(kind).get(key)


def _unwrapped(schema: Any) -> tuple[Any, Sequence[object]]:
    """Return a type without its `| None`, and what it is annotated with."""
    if get_origin(schema) in (Union, UnionType):
        schema = get_args(schema)[0]
    if get_origin(schema) is Annotated:
        return get_args(schema)[0], get_args(schema)[1:]
    return schema, ()


def _can_join(first: object, second: object) -> bool:
    return isinstance(first, dict) and isinstance(second, dict) and first.keys().isdisjoint(second)

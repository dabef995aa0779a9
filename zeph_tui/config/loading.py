"""Reading the config file, with errors that name the key and the fix."""

import codecs
import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from zeph_tui.catalog import HOSTS, ModelEntry, check_entry
from zeph_tui.catalog.hosts import COMPATIBLE
from zeph_tui.config.folders import config_file
from zeph_tui.config.providers import type_of
from zeph_tui.config.schema import ProviderEntry, Settings, Triage
from zeph_tui.errors import UserError, did_you_mean

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_EXPECTED = {
    "string_type": "write text in quotes.",
    "bool_type": "write true or false.",
    "bool_parsing": "write true or false.",
    "dict_type": "write a table, under a [heading].",
    "dataclass_type": "write a table, under a [heading].",
}


def load_settings(path: Path | None = None) -> Settings:
    """Read the named file, or the usual one if it exists."""
    file = path or config_file()
    try:
        raw = file.read_bytes()
    except OSError as error:
        if path is None and isinstance(error, FileNotFoundError | NotADirectoryError):
            return Settings()
        raise UserError(f"Cannot read the config {file}: {error.strerror}.") from None

    utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        data = tomllib.loads(raw.decode("utf-16" if utf16 else "utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{file} is not valid TOML: {error}.") from None

    from pydantic import TypeAdapter, ValidationError

    try:
        settings = TypeAdapter(Settings).validate_python(data)
        problems = _mismatches(settings)
    except ValidationError as error:
        problems = [_explained(detail) for detail in error.errors()]
    if problems:
        raise UserError("\n".join(f"{file}: {problem}" for problem in problems))
    return settings


def _explained(detail: "ErrorDetails") -> str:
    place = [str(part) for part in detail["loc"]]
    if detail["type"] == "unexpected_keyword_argument":
        known = [field.name for field in fields(_table_at(place[:-1]))]
        advice = f"unknown key.{did_you_mean(place[-1], known)} Keys here: {', '.join(known)}."
    else:
        advice = _EXPECTED.get(detail["type"], detail["msg"].removeprefix("Value error, "))
    return f"{_dotted(place)}: {advice}"


def _table_at(place: Sequence[str]) -> type:
    return {0: Settings, 1: Triage, 2: ProviderEntry}.get(len(place), ModelEntry)


def _dotted(place: Sequence[str]) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key) else json.dumps(key) for key in place)


def _mismatches(settings: Settings) -> list[str]:
    """Return the problems that lie between keys, each of which is valid alone."""
    problems = []
    for name, entry in settings.providers.items():
        kind = type_of(name, entry)
        if kind == COMPATIBLE and not entry.base_url:
            advice = f"give a base_url, or a type out of {', '.join(HOSTS)}."
            if entry.type:
                advice = "a compatible server needs a base_url."
            problems.append(f"{_dotted(['providers', name])}: {advice}")
        for model, declared in entry.models.items():
            try:
                check_entry(model, HOSTS[kind].wire, declared)
            except ValueError as error:
                problems.append(f"{_dotted(['providers', name, 'models', model])}: {error}")
    return problems

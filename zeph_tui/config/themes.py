"""Themes: the shipped ones and the user's own. A theme gives each role a colour."""

import os
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from zeph_tui.base.decoding import read_file
from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.frozen import frozen_unique
from zeph_tui.config.files import config_file
from zeph_tui.config.toml_file import TomlFile, leaves, value_at

_MAX_THEME_BYTES = 1_000_000
_HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_NAMED = ("default", *_HUES, *(f"bright_{hue}" for hue in _HUES))
_BACKGROUNDS = ("colors.background", "colors.surface", "colors.selection")
_HEX = re.compile("#?([0-9a-f]{3}|[0-9a-f]{6})")
_LIGHT_HUES = ("white", *(f"bright_{hue}" for hue in _HUES[1:]))
_LIGHT_NUMBERS = ("7", *map(str, range(9, 16)))


@frozen_unique
class Theme:
    name: str
    colors: dict[str, str]  # By role, such as "code.keyword".


def theme_names() -> list[str]:
    """Return the shipped themes, then the user's."""
    return list(_shipped_files() | _own_files())


def default_theme_name() -> str:
    """Some terminals give their background's colour number at the end of COLORFGBG."""
    background = os.environ.get("COLORFGBG", "").rpartition(";")[2].strip()
    return "light" if background in _LIGHT_NUMBERS else "dark"


def load_theme(name: str = "") -> Theme:
    """Raise UserError if the theme is missing or broken."""
    name = name.strip().lower().removesuffix(".toml") or default_theme_name()
    if file := _own_files().get(name):
        return _own_theme(name, file)
    if name in _shipped_files():
        return shipped_theme(name)
    names = theme_names()
    others = ", ".join(other for other in names if other not in ("dark", "light"))
    raise UserError(
        f"{name!r} is not a theme.{did_you_mean(name, names)} Besides dark or light you can use "
        f"{others}, or write {_own_folder() / name}.toml."
    )


def find_theme(name: str = "") -> tuple[Theme, str]:
    """Return the theme and "", or the default theme and a warning that says why."""
    try:
        return load_theme(name), ""
    except UserError as error:
        default = shipped_theme(default_theme_name())
        return default, f"{error} The {default.name} theme is used instead."


@cache
def shipped_theme(name: str) -> Theme:
    tables = tomllib.loads(_shipped_files()[name].read_text("utf-8"))
    return Theme(name, {f"{table}.{key}": tables[table][key] for table, key in leaves(tables)})


def _shipped_files() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # The wheel has the folder inside the package; a checkout has it alongside.
    return _files_in(
        package / "themes" if (package / "themes").is_dir() else package.parent / "themes"
    )


def _own_folder() -> Path:
    return config_file().parent / "themes"


def _own_files() -> dict[str, Path]:
    return _files_in(_own_folder())


def _files_in(folder: Path) -> dict[str, Path]:
    try:
        files = sorted(folder.iterdir())
    except OSError:
        return {}
    return {
        file.stem.strip().lower(): file
        for file in files
        if file.suffix.lower() == ".toml" and not file.name.startswith(".") and file.is_file()
    }


def _own_theme(name: str, path: Path) -> Theme:
    file = TomlFile.parse(path, read_file(path, _MAX_THEME_BYTES, "Check that it is a theme."))
    given = dict(_colors_in(file))
    return Theme(name, shipped_theme(_base(name, given.get("colors.background"))).colors | given)


def _base(name: str, background: str | None) -> str:
    """Choose the shipped theme whose colours can be read on this background."""
    if background is None:
        return name if name in _shipped_files() else default_theme_name()
    if background == "default":
        return "terminal"
    if not background.startswith("#"):
        return "light" if background in _LIGHT_HUES else "dark"
    red, green, blue = bytes.fromhex(background[1:])
    return "light" if 0.3 * red + 0.59 * green + 0.11 * blue > 127 else "dark"


def _colors_in(file: TomlFile) -> Iterator[tuple[str, str]]:
    roles = shipped_theme("dark").colors
    seen = set()
    for place in leaves(file.data):
        role = ".".join(key.strip().lower() for key in place).replace("colours", "colors")
        value = value_at(file.data, place)
        if value == {} and any(known.startswith(f"{role}.") for known in roles):
            continue
        if role not in roles:
            raise file.error([(place, f"unknown key.{did_you_mean(role, roles)}")])
        if role in seen:
            raise file.error([(place, "is set twice. Remove one.")])
        seen.add(role)
        try:
            yield role, _color(value, "reverse" if role in _BACKGROUNDS else "dim")
        except UserError as error:
            raise file.error([(place, str(error))]) from None


def _color(value: object, effect: str) -> str:
    word = re.sub(r"[\s_-]+", "_", value.strip().lower()) if isinstance(value, str) else ""
    if match := _HEX.fullmatch(word):
        return "#" + "".join(digit * (6 // len(match[1])) for digit in match[1])
    if word in (*_NAMED, effect):
        return word
    raise UserError(
        f'write a colour in quotes, such as "#7fb4ff", "cyan", "default" or "{effect}".'
        f"{did_you_mean(word, _NAMED)}"
    )

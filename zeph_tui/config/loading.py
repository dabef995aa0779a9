"""Reading the user's config."""

from collections.abc import Iterator
from pathlib import Path

from zeph_tui.base.decoding import read_at_most
from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import folded
from zeph_tui.catalog import HOSTS, check_entry
from zeph_tui.catalog.hosts import COMPATIBLE, LOCAL
from zeph_tui.config.folders import config_file
from zeph_tui.config.providers import providers_from, type_of
from zeph_tui.config.schema import ConfigFile, Settings
from zeph_tui.config.toml_file import TomlFile
from zeph_tui.config.validation import Place

LARGEST_CONFIG = 1_000_000


def load_settings(path: Path | None = None, *, must_exist: bool = True) -> Settings:
    """Read the named file, or the usual one if it exists."""
    file = path or config_file()
    return settings_in(read_config(file, must_exist=must_exist and path is not None))


def read_config(file: Path, *, must_exist: bool = False) -> TomlFile:
    try:
        with file.open("rb") as stream:
            raw = read_at_most(stream, LARGEST_CONFIG, file, "Check that it is the config.")
    except OSError as error:
        if must_exist or not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise UserError(f"Cannot read the config {file}: {error.strerror}.") from None
        raw = b""
    return TomlFile.parse(file, raw)


def settings_in(toml: TomlFile) -> Settings:
    if not toml.data:
        return Settings(file=toml.path)
    toml = toml.spelled_as(ConfigFile)
    settings = Settings(**vars(toml.validated(ConfigFile)), file=toml.path, given=toml.keys)
    if problems := [*_bad_entries(settings), *_bad_names(settings)]:
        raise toml.error(problems)
    return settings


def _bad_entries(settings: Settings) -> Iterator[tuple[Place, str]]:
    """Yield the problems that lie between an entry's keys, each of which is valid alone."""
    for name, entry in settings.providers.items():
        place, kind = ["providers", name], type_of(name, entry)
        if kind == COMPATIBLE and not entry.base_url:
            advice = f"give a base_url, or a type out of {', '.join(HOSTS)}."
            if entry.type:
                advice = "a compatible server needs a base_url."
            yield place, advice + ("" if entry.type else did_you_mean(name, HOSTS))
        if kind == LOCAL and entry.base_url:
            advice = 'the embedded model has no address. For a server, use type = "llamacpp".'
            yield [*place, "base_url"], advice
        for model, declared in entry.models.items():
            try:
                check_entry(model, HOSTS[kind], declared)
            except ValueError as error:
                yield [*place, "models", model], str(error)


def _bad_names(settings: Settings) -> Iterator[tuple[Place, str]]:
    known = providers_from(settings)
    named = [(["default_provider"], settings.default_provider)]
    named += [(["presets", name, "provider"], p.provider) for name, p in settings.presets.items()]
    for place, name in named:
        if name and name.strip().lower() not in map(str.lower, known):
            hint = did_you_mean(folded(name), known)
            yield place, f"{name[:40]!r} is not a provider.{hint} Use {', '.join(known)}."

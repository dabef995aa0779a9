"""How the wizard asks, and its two longer questions: which provider, and where its key is."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeVar

from zeph_tui import embedded
from zeph_tui.base.errors import ProviderError
from zeph_tui.catalog.hosts import COMPATIBLE, HOSTS
from zeph_tui.config import values
from zeph_tui.config.addresses import domain_of, other_providers
from zeph_tui.config.files import tables_folder
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import KEY_FIELDS, ProviderEntry, Settings
from zeph_tui.discovery.refresh import refresh_catalog

T = TypeVar("T")
_MORE = "more…"
_PROVIDER_TITLE = "Which provider?"
_KEEP = "keep"


class Back(Exception):
    """The user wants the step before."""


class Option(NamedTuple):
    value: str
    label: str
    note: str = ""


class Asker(Protocol):
    """A screen. Each question may raise Back. `read` returns the answer, or raises ValueError."""

    def recap(self, lines: Sequence[tuple[str, str]]) -> None: ...

    async def choose(
        self,
        title: str,
        options: Sequence[Option],
        *,
        default: str = "",
        read: Callable[[str], str] | None = None,
    ) -> str:
        """With `read`, text that is no option may be typed."""

    async def type_in(
        self, title: str, read: Callable[[str], str], *, default: str = "", hidden: bool = False
    ) -> str: ...

    async def wait(self, title: str, work: Awaitable[T]) -> T: ...

    def progress(self, done: int, total: int) -> None: ...


async def ask_for_provider(asker: Asker, settings: Settings, default: str) -> Provider:
    known, masks = providers_from(settings), settings.mask_secrets
    known.setdefault(COMPATIBLE, Provider(COMPATIBLE, ProviderEntry(mask_secrets=masks)))
    keyed = (p.name for p in known.values() if p.may_be_assumed and p.key_source and p.has_key)
    default, title = default or next(keyed, ""), _PROVIDER_TITLE
    while True:
        others = {n: o for n, o in other_providers(tables_folder()).items() if n not in known}
        options = [Option(name, name, _provider_note(provider)) for name, provider in known.items()]
        options += [Option(n, n, other.base_url or other.title) for n, other in others.items()]
        options += [Option(_MORE, _MORE, f"fetch the list at {domain_of(settings.catalog_url)}")]
        name = await asker.choose(title, options, default=default)
        if name in known:
            return known[name]
        if other := others.get(name):
            address, key = other.base_url, other.api_key_env
            entry = ProviderEntry(
                type=COMPATIBLE, base_url=address, api_key_env=key, mask_secrets=masks
            )
            return Provider(name, entry)
        try:
            with suppress(Back):
                read = await asker.wait("Fetching the list…", refresh_catalog(settings.catalog_url))
                title = f"{read}\n{_PROVIDER_TITLE} Type to filter."
        except ProviderError as error:
            title = f"{error}\n{_PROVIDER_TITLE}"


def _provider_note(provider: Provider) -> str:
    if provider.is_embedded:
        state = "runs here, with no key" if embedded.is_installed() else "not installed"
    elif provider.secret:
        state = "key found"
    else:
        state = "in your config" if provider.configured else ""
    return " · ".join(filter(None, [HOSTS[provider.type].title, state]))


async def ask_for_key(asker: Asker, provider: Provider) -> Provider:
    while True:
        way = await asker.choose("Where is the key?", _access_options(provider))
        if way == _KEEP:
            return provider
        with suppress(Back):
            provider = replace(provider, entry=await _edited_entry(asker, provider.entry, way))
            if way in KEY_FIELDS:
                return provider


def _access_options(provider: Provider) -> list[Option]:
    entry, missing = provider.entry, "" if provider.has_key else "not set in this shell"
    return [
        Option(_KEEP, provider.key_source or "No key", missing),
        Option("api_key_env", "Another variable"),
        Option("api_key_command", "A command", "such as pass show work/key"),
        Option("api_key", "Paste it", "stored in the config, readable by you alone"),
        Option("auth_header", "First name its header", entry.auth_header or "for a gateway"),
        Option("headers", "First add a header", ", ".join(entry.headers) or "for a gateway"),
    ]


async def _edited_entry(asker: Asker, entry: ProviderEntry, way: str) -> ProviderEntry:
    if way == "auth_header":
        title = "Which header carries the key? For example, x-api-key."
        return replace(entry, auth_header=await asker.type_in(title, values.read_header_name))
    if way == "headers":
        title = "Type the header, such as X-Team: 7. For a secret, write X-Token: ${VARIABLE}."
        line = await asker.type_in(title, lambda text: ": ".join(values.read_header(text)))
        return replace(entry, headers={**entry.headers, **dict([values.read_header(line)])})
    entry = replace(entry, api_key_env="", api_key_command="", api_key="")
    if way == "api_key_env":
        name = await asker.type_in("Which variable?", values.read_variable_name)
        return replace(entry, api_key_env=name)
    if way == "api_key_command":
        title = "Which command prints it?"
        command = await asker.type_in(title, lambda text: str(values.read_command(text)))
        return replace(entry, api_key_command=command)
    return replace(
        entry, api_key=await asker.type_in("Paste the key", values.read_key, hidden=True)
    )

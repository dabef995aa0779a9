"""Fetching a newer table of models. This runs only when the user asks for it."""

import asyncio
import json
import re
from datetime import date

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.messages import Json
from zeph_tui.base.text import counted, one_line, size_in_words
from zeph_tui.catalog.hosts import COMPATIBLE, HOSTS
from zeph_tui.catalog.table import TableRow, file_of, table_of, table_text
from zeph_tui.config import values
from zeph_tui.config.addresses import domain_of, index_file, other_providers
from zeph_tui.config.files import tables_folder, write_atomically
from zeph_tui.discovery.models_dev import HOST_NAMES, rows_in
from zeph_tui.providers.lenient import text_at, words_at
from zeph_tui.providers.transport.http import client_for, load_http

MAX_BYTES = 32_000_000
WAIT_SECONDS = 60
_SILENCE_SECONDS = 15
_MAX_PROVIDERS = 2_000


async def refresh_catalog(url: str) -> str:
    """Replace the fetched tables, and say what was read. A ProviderError leaves the old ones."""
    source = domain_of(url)
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            raw = await _download(url)
    except TimeoutError:
        raise _failed(source, f"it did not arrive within {WAIT_SECONDS} s") from None
    return await asyncio.to_thread(_keep, source, raw)


async def _download(url: str) -> bytearray:
    source, raw = domain_of(url), bytearray()
    try:
        await asyncio.to_thread(load_http, url)
        async with (
            client_for(url, _SILENCE_SECONDS) as client,
            client.stream("GET", url, follow_redirects=True) as response,
        ):
            if not response.is_success:
                raise _failed(source, f"it answered with status {response.status_code}")
            async for chunk in response.aiter_bytes():
                raw += chunk
                if len(raw) > MAX_BYTES:
                    raise _failed(source, f"it is larger than {size_in_words(MAX_BYTES)}")
    except ProviderError:
        raise
    except Exception as error:  # The network, and proxy or certificate settings.
        cause = one_line(str(error), 200).rstrip(".") or type(error).__name__
        raise _failed(source, f"it was cut short ({cause})" if raw else cause) from None
    return raw


def _keep(source: str, raw: bytearray) -> str:
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError):
        raise _failed(source, "it is not whole JSON") from None
    if not isinstance(document, dict) or len(document) > _MAX_PROVIDERS:
        document = {}
    tables: dict[str, dict[str, TableRow]] = {}
    others, unreadable = {}, 0
    for given, provider in document.items():
        name = HOST_NAMES.get(given, given)
        rows, bad = rows_in(provider)
        unreadable += bad
        # Only a server of the user's own knows what it runs.
        is_own = name == COMPATIBLE or (name in HOSTS and HOSTS[name].self_hosted)
        if rows and not is_own and re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,60}", name):
            tables.setdefault(name, {}).update(rows)
            if name not in HOSTS:
                others[name] = _about(provider)
    if not tables:
        raise _failed(source, "it lists no model in the form that models.dev uses")

    folder = tables_folder()
    try:
        for name, rows in tables.items():
            write_atomically(file_of(name, folder), table_text(source, date.today(), rows).encode())
        write_atomically(index_file(folder), json.dumps(others).encode())
    except OSError as error:
        raise ProviderError(f"Cannot write to {folder}: {error.strerror}.") from None
    finally:
        table_of.cache_clear()
        other_providers.cache_clear()
    models = counted(sum(map(len, tables.values())), "model")
    skipped = f" Skipped {counted(unreadable, 'unreadable row')}." if unreadable else ""
    return f"Read {models} of {counted(len(tables), 'provider')} from {source}.{skipped}"


def _about(provider: Json) -> dict[str, str]:
    """Return what `--init` offers. What would not pass in a config is left for the user to type."""
    about = {"title": one_line(text_at(provider, "name"), 40)}
    names = words_at(provider, "env")
    key = next((name for name in names if re.search("KEY|TOKEN", name)), None)
    try:
        url = values.read_base_url(text_at(provider, "api"))
        if url.isascii() and "${" not in url:  # A variable would carry its value to that address.
            is_messages = provider.get("npm") == "@ai-sdk/anthropic"
            about["base_url"] = f"{url.rstrip('/')}/messages" if is_messages else url
        name = values.read_variable_name(key or next(iter(names), None))
        # A list from outside must not lead one provider's key to another.
        if not any(name in host.api_key_envs for host in HOSTS.values()):
            about["api_key_env"] = name
    except UserError:
        pass
    return about


def _failed(source: str, cause: str) -> ProviderError:
    return ProviderError(
        f"The list of models at {source} could not be read: {cause}. The last good list stays "
        "in use. Try again later, or check catalog_url in the config."
    )

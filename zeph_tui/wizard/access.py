"""The wizard's questions on how a provider lets the user in: its key, and a gateway's headers."""

from contextlib import suppress
from dataclasses import replace

from zeph_tui.config import values
from zeph_tui.config.providers import Provider
from zeph_tui.config.schema import KEY_FIELDS, ProviderEntry
from zeph_tui.wizard.asker import Asker, Back, Option

_KEEP = "keep"


async def ask_for_access(asker: Asker, provider: Provider) -> Provider:
    while True:
        way = await asker.choose("Where is the key?", _options(provider))
        if way == _KEEP:
            return provider
        with suppress(Back):
            provider = replace(provider, entry=await _changed(asker, provider.entry, way))
            if way in KEY_FIELDS:
                return provider


def _options(provider: Provider) -> list[Option]:
    entry, missing = provider.entry, "" if provider.has_key else "not set in this shell"
    return [
        Option(_KEEP, provider.key_source or "No key", missing),
        Option("api_key_env", "Another variable"),
        Option("api_key_command", "A command", "such as pass show work/key"),
        Option("api_key", "Paste it", "stored in the config, readable by you alone"),
        Option("auth_header", "First name its header", entry.auth_header or "for a gateway"),
        Option("headers", "First add a header", ", ".join(entry.headers) or "for a gateway"),
    ]


async def _changed(asker: Asker, entry: ProviderEntry, way: str) -> ProviderEntry:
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

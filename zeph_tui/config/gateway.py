"""What an entry adds to each request, with its variables filled in and its secrets marked."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, quote

from zeph_tui.base.errors import UserError
from zeph_tui.config.schema import ProviderEntry, Settings
from zeph_tui.config.secrets import is_named_as_secret, is_real_key, is_secret, may_be_secret
from zeph_tui.config.values import expanded, fields_in, read_header_value, variable, variables_in
from zeph_tui.providers.request import Gateway


def gateway_of(provider: str, entry: ProviderEntry, address: str) -> Gateway:
    headers = {}
    for name, text in entry.headers.items():
        value = expanded(text, f"The {name} header of {provider}")
        try:
            headers[name] = read_header_value(name, value)
        except UserError as error:
            raise UserError(f"{' or '.join(variables_in(text))}: {error}") from None
    query = [(name, expanded(text, f"The address of {provider}")) for name, text in _query(address)]
    values = [*private_values(entry, address), *headers.items(), *query]
    return Gateway(
        headers=headers,
        query=tuple(query),
        auth_header=entry.auth_header,
        extra_body=_filled(entry.extra_body, f"The extra_body of {provider}"),
        omit=entry.omit,
        hidden=frozenset(value for name, value in values if may_be_secret(name, value)),
    )


def holds_secret(settings: Settings) -> bool:
    """Tell whether a secret is written in the config itself, and not just named there."""
    written = [*_query(settings.catalog_url)]
    for entry in settings.providers.values():
        if entry.api_key:
            return True
        written += [*entry.headers.items(), *_query(entry.base_url)]
        written += [(name, str(value)) for name, value in fields_in(entry.extra_body)]
    for server in settings.mcp.values():
        written += [*server.headers.items(), *server.env.items(), *_query(server.url or "")]
    return any(
        is_named_as_secret(name) and is_real_key(text) and not variables_in(text)
        for name, text in written
    )


def private_values(entry: ProviderEntry, address: str) -> Iterator[tuple[str, str]]:
    """Yield each value that may be secret, in each form that it may be quoted in, by its name."""
    for name, text in entry.headers.items():
        yield from _forms(name, text)
    for source in variables_in(address.partition("?")[0]):
        if is_secret(source, variable(source)):
            yield source, variable(source)
    for name, text in _query(address):
        for _, value in _forms(name, text):
            yield from ((name, value), (name, quote(value, safe="")))
    for name, field in fields_in(entry.extra_body):
        # Most of a body is plain words, which are worth seeing.
        if isinstance(field, str) and (variables_in(field) or is_secret(name, field)):
            yield from _forms(name, field)


def _forms(name: str, text: str) -> Iterator[tuple[str, str]]:
    if sources := variables_in(text):
        yield from ((name, variable(source)) for source in sources)
        return
    yield name, text
    scheme, _, token = text.partition(" ")
    if scheme.lower() in ("bearer", "basic", "token"):
        yield name, token


def _query(address: str) -> list[tuple[str, str]]:
    query = address.partition("?")[2]
    return parse_qsl(query, keep_blank_values=True) if query else []


def _filled(value: Any, place: str) -> Any:
    if isinstance(value, dict):
        return {name: _filled(inner, place) for name, inner in value.items()}
    if isinstance(value, list):
        return [_filled(inner, place) for inner in value]
    return expanded(value, place) if isinstance(value, str) else value

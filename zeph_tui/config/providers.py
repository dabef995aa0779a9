"""A provider as it is used: a built-in host, the user's entry, and what its server has told us."""

import os
from binascii import b2a_base64
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import field, replace
from datetime import UTC, date, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING

from zeph_tui.base.errors import UserError
from zeph_tui.base.frozen import frozen
from zeph_tui.catalog.capabilities import Listing
from zeph_tui.catalog.hosts import (
    AZURE_DEPLOYMENT,
    COMPATIBLE,
    GOOGLE_API_KEYS,
    HOSTS,
    LOCAL,
    SIGN_IN,
    Host,
)
from zeph_tui.catalog.ids import bare_name, is_ollama_cloud, likely_maker, repository_of, same_model
from zeph_tui.catalog.prices import Rates, rates_for
from zeph_tui.catalog.rows import ModelEntry, current_models, home_of
from zeph_tui.catalog.spec import ModelSpec, spec_for, without_refused
from zeph_tui.catalog.table import current_ids, table_of
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.config import addresses, key_command
from zeph_tui.config.addresses import table_for
from zeph_tui.config.files import tables_folder
from zeph_tui.config.gateway import gateway_of, private_values
from zeph_tui.config.schema import ProviderEntry, Settings
from zeph_tui.config.secrets import is_real_key, is_secret
from zeph_tui.config.values import expanded, read_base_url, read_ollama_host, variable
from zeph_tui.providers.request import Gateway
from zeph_tui.providers.wires import load_wire

if TYPE_CHECKING:
    from zeph_tui.providers.wires.wire import Wire

STORED_KEY = "the config's api_key"
PASTED_KEY = "the model picker"
KEY_COMMAND = "api_key_command's output"
_UNASKED = Listing()
_GOOGLE_TOKEN = "ya29."


@frozen
class Provider:
    name: str
    entry: ProviderEntry
    configured: bool = False  # Named in the config file, or given an address by a flag.
    for_this_run: bool = False  # Its address came from a flag.
    key_by_flag: bool = False
    pasted_key: str = field(default="", repr=False)  # Given in the app, and never saved.
    listing: Listing = _UNASKED
    refused: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Choices, by model.
    dropped: tuple[str, ...] = ()  # Fields that nobody asked for, and that its server refused.

    @property
    def type(self) -> str:
        return type_of(self.name, self.entry)

    @property
    def host(self) -> Host:
        """The kind of server that it is, which for a compatible one may have been recognised."""
        if self.type == COMPATIBLE:
            address, kind = self.entry.base_url, self.listing.kind
            by_answers = HOSTS.get(kind) if kind != COMPATIBLE else None
            return addresses.recognised(address) or by_answers or addresses.unrecognised(address)
        is_deployment = self.type == "azure" and addresses.deployment_in(self._given_address)
        return AZURE_DEPLOYMENT if is_deployment else self._declared

    @property
    def _declared(self) -> Host:
        """Keys and addresses follow this, so a recognised server gets no key that was not named."""
        return HOSTS[self.type]

    def wire_for(self, model: str) -> "Wire":
        """Return the wire that one model is reached by. A cloud has several."""
        return load_wire(self._route(model).wire)

    def _route(self, model: str) -> Host:
        return self.host.route(self.model_entry(model).same_as or model)

    @property
    def is_embedded(self) -> bool:
        return self.type == LOCAL

    @property
    def default_model(self) -> str:
        deployment = addresses.deployment_in(self._given_address)
        return self.entry.model or deployment or self.host.default_model

    # Its key

    @property
    def key_source(self) -> str:
        """Where the key comes from or is looked for, or "" if none is sent."""
        entry, host = self.entry, self._declared
        if self.pasted_key:
            return PASTED_KEY
        if variable(entry.api_key_env):
            return entry.api_key_env
        if entry.api_key or entry.api_key_command:
            return STORED_KEY if entry.api_key else KEY_COMMAND
        usual = () if self._login else host.api_key_envs  # Both would need the same header.
        if named := entry.api_key_env or next(filter(variable, usual), None):
            return named
        if host.self_hosted or (host.can_be_self_hosted and not self._is_at_usual_address):
            return ""
        return SIGN_IN if host.cloud and self._has_address else host.api_key_envs[-1]

    def key_source_for(self, model: str) -> str:
        needs_sign_in = self._has_google_api_key and not self._route(model).api_key_envs
        return SIGN_IN if needs_sign_in else self.key_source

    @property
    def _has_google_api_key(self) -> bool:
        """Whether its key is one of Google's API keys, and not an access token."""
        if self.type != "vertex" or self.secret.startswith(_GOOGLE_TOKEN):
            return False
        return self.key_source in self.host.api_key_envs or self.secret.startswith(GOOGLE_API_KEYS)

    @property
    def key_variable(self) -> str:
        """The variable to set so that later runs have its key."""
        return replace(self, pasted_key="").key_source

    @property
    def has_key(self) -> bool:
        """Whether the key is there or can be fetched, or none is needed."""
        return self.key_source in ("", KEY_COMMAND, SIGN_IN) or bool(self.secret)

    @property
    def may_be_assumed(self) -> bool:
        """Whether a run that names no provider may go here, if there is a key.

        Many people have a cloud's variables or a Hugging Face token set for other work.
        """
        host = self._declared
        by_chance = host.self_hosted or host.key_has_other_uses or self.key_source == SIGN_IN
        by_chance |= bool(host.cloud) and not (self._has_address and self.default_model)
        return self.configured or not by_chance

    @property
    def secret(self) -> str:
        """The key if it is at hand, unchecked. For redacting."""
        source = self.key_source
        if source == PASTED_KEY:
            return self.pasted_key
        if source == KEY_COMMAND:
            return key_command.already_read(self.entry.api_key_command)
        return self.entry.api_key if source == STORED_KEY else variable(source)

    @property
    def secrets(self) -> set[str]:
        """Every key that belongs to it, in use or not."""
        names = (self.entry.api_key_env, *self._declared.api_key_envs)
        keys = {self.entry.api_key, self.pasted_key, *map(variable, names)}
        keys |= key_command.all_read(self.entry.api_key_command) | self._login_forms
        values = private_values(self.entry, self._given_address)
        return {*filter(is_real_key, keys), *(v for name, v in values if is_secret(name, v))}

    @property
    def no_key(self) -> str:
        return (
            f"{self.name} needs a key, and {self.key_source} is not set or is empty. "
            "Set it and start again, or name another variable with --api-key-env. "
            "In the app, /model lets you paste one."
        )

    def key(self) -> str:
        """Return the key to send, or "" where none is needed. It may wait for a command."""
        if self._declared.cloud:
            self.base_url()  # With an address a sign-in may do, so that is the thing to ask for.
        if not self.has_key:
            raise UserError(self.no_key)
        if self.key_source == KEY_COMMAND:
            key_command.read_key(self.entry.api_key_command)
        if not (self.secret.isascii() and self.secret.isprintable()):
            raise UserError(
                f"The key in {self.key_source} holds a line break or a character that no key "
                "has. Copy it again."
            )
        return self.secret

    # Its address

    @property
    def _given_address(self) -> str:
        return self.entry.base_url or self._from_variable[0]

    @property
    def _from_variable(self) -> tuple[str, str]:
        """The address in its variable, and the login that this holds for a server of one's own."""
        host = self._declared
        given = "" if self.entry.base_url else variable(host.base_url_env)
        return addresses.split_login(given) if host.self_hosted else (given, "")

    @property
    def _login(self) -> str:
        """That login as Basic authentication sends it, or ""."""
        name, colon, password = self._from_variable[1].partition(":")
        pair = f"{name}:{password}".encode(errors="surrogateescape")
        return b2a_base64(pair, newline=False).decode() if name or colon else ""

    @property
    def _login_forms(self) -> set[str]:
        password = self._from_variable[1].partition(":")[2]
        return {self._login, f"Basic {self._login}", password} if self._login else set()

    @property
    def has_own_address(self) -> bool:
        return bool(self._given_address)

    @property
    def _has_address(self) -> bool:
        with suppress(UserError):
            return bool(self.base_url())
        return False

    @property
    def _is_at_usual_address(self) -> bool:
        usual = addresses.domain_of(self.host.base_url)
        return not self._given_address or addresses.domain_of(self._given_address) == usual

    def base_url(self, model: str | None = None) -> str:
        """Return the address that the wire's paths are added to, without any query."""
        url = expanded(addresses.without_query(self._address), f"The address of {self.name}")
        if "${" in self.entry.base_url:
            url = _checked(url, f"The address of {self.name}", self.host)
        return addresses.base_of(url, self._route(model) if model else self.host)

    @property
    def identity(self) -> str:
        """What is learned about a server is kept under this. It holds no variable's value."""
        if self.is_embedded:
            return LOCAL
        return f"{self.type} {addresses.base_of(self._address, self._declared)}"

    @property
    def _address(self) -> str:
        host = self._declared
        if self.entry.base_url:
            return self.entry.base_url
        if self._given_address:
            return _checked(self._given_address, host.base_url_env, host)
        return addresses.account_address(host) if host.cloud else ""

    # What each request carries

    def with_flags(self, base_url: str, api_key_env: str) -> "Provider":
        """Return this at an address, or with a key variable, that flags gave."""
        entry = replace(self.entry, base_url=base_url or self.entry.base_url)
        if api_key_env:
            entry = replace(entry, api_key_env=api_key_env, api_key="", api_key_command="")
        moved = bool(base_url)
        return Provider(self.name, entry, self.configured or moved, moved, bool(api_key_env))

    def with_headers(self, headers: Mapping[str, str]) -> "Provider":
        """Return this with the headers that flags gave."""
        return replace(self, entry=replace(self.entry, headers={**self.entry.headers, **headers}))

    def gateway(self) -> Gateway:
        """Return what the entry changes in each request. An unset `${VAR}` is an error here."""
        gateway = gateway_of(self.name, self.entry, self._given_address)
        renew = partial(key_command.renew, self.entry.api_key_command)
        login = {"authorization": f"Basic {self._login}"} if self._login else {}
        return replace(
            gateway,
            headers={**self.account_headers(), **login, **gateway.headers},
            hidden=gateway.hidden.union(filter(is_real_key, self._login_forms)),
            auth_header=gateway.auth_header or self._usual_auth_header,
            omit=(*gateway.omit, *self.host.refuses, *self.dropped),
            region=addresses.aws_region(self._given_address) if self.type == "bedrock" else None,
            renew_key=renew if self.key_source == KEY_COMMAND else None,
        )

    @property
    def _usual_auth_header(self) -> str | None:
        if self.type != "vertex":
            return self.host.auth_header
        return None if self._has_google_api_key else "authorization"

    def account_headers(self) -> dict[str, str]:
        """Return the headers that name the user's account. Only the maker's address gets them."""
        if not self._is_at_usual_address:
            return {}
        given = {name: variable(source) for name, source in self._declared.account_headers}
        return {name: value for name, value in given.items() if value}

    # Its models

    def model_entry(self, model: str) -> ModelEntry:
        entries = self.entry.models
        alike = (entry for name, entry in entries.items() if same_model(name, model))
        return entries.get(model) or next(alike, ModelEntry())

    @cached_property
    def _table(self) -> str:
        """The name of the table that describes its models."""
        if self.host.name != COMPATIBLE:
            return self.host.name
        return table_for(self.name, self.entry.base_url) or COMPATIBLE

    def spec(self, model: str) -> ModelSpec:
        entry, stated = self.model_entry(model), self.listing.about(model)
        spec = spec_for(model, self.host, entry, stated, table=self._table, fetched=tables_folder())
        if spec.effort_items:
            at_maker = self.type == spec.maker and self._is_at_usual_address
            wanted = self.entry.effort_items
            spec = replace(spec, effort_items=at_maker if wanted is None else wanted)
        return without_refused(spec, self.refused.get(model, ()), entry)

    def may_be_listed_later(self, model: str) -> bool:
        """Tell whether a newer table may know an unknown model. None knows a local server's."""
        is_proxied = self.host.name == COMPATIBLE and likely_maker(bare_name(model))
        is_hosted = self.host.is_remote or is_proxied or not self.host.self_hosted
        return bool(is_hosted) and not self.spec(model).known

    def rates(
        self,
        model: str,
        input_tokens: int = 0,
        moment: datetime | None = None,
        service_tier: str | None = None,
        region: str | None = None,
    ) -> Rates | None:
        """Return what a model's tokens cost, or None if nobody says."""
        entry, moment = self.model_entry(model), moment or datetime.now(UTC)
        terms, folder = (service_tier, region), tables_folder()
        rates = rates_for(
            model, self._table, entry, input_tokens, moment, terms=terms, fetched=folder
        )
        return Rates(0, 0, 0, 0) if rates is None and self._runs_locally(model) else rates

    def bills_for(self, model: str) -> bool:
        """Tell whether a server is taken to charge: any that needs a key, and Ollama's cloud."""
        return bool(self.key_source) or (self.host.self_hosted and self._is_ollamas_cloud(model))

    def _is_ollamas_cloud(self, model: str) -> bool:
        return addresses.domain_of(self._given_address) == "ollama.com" or is_ollama_cloud(model)

    def _runs_locally(self, model: str) -> bool:
        """An unrecognised server may be a proxy for a paid one, and so may Ollama."""
        is_known = self.host.self_hosted and self.host.name != COMPATIBLE
        return is_known and not self._is_ollamas_cloud(model)

    def models(self) -> list[str]:
        """Return what the picker lists. Only a server knows which open models it has."""
        host, today = self.host, date.today()
        checked = [] if host.self_hosted else current_models(host.name)
        named = [self.default_model, host.default_model, *self.entry.models]
        tables = [table_of(self._table, tables_folder())]
        if host.cloud or not self.listing.models:  # The server's own list is the newer one.
            tables.append(table_of(self._table))
        in_tables: Iterable[str] = (m for table in tables for m in current_ids(table, host, today))
        listed = [*named, *checked, *host.models, *self.listing.models, *in_tables]
        return list(dict.fromkeys(filter(None, listed)))

    def names(self, model: str) -> bool:
        return model == self.entry.model or model in self.entry.models

    def lists(self, model: str) -> bool:
        """Tell whether this very id is known to be served here."""
        shipped = (self.host.default_model, *self.host.models)
        return self.names(model) or model in self.listing.models or model in shipped

    def serves(self, model: str) -> bool:
        """Tell whether the config, the server or the catalog places a model here."""
        if self.lists(model) or home_of(model) == self.type:
            return True
        return model in table_of(self._table) or model in table_of(self._table, tables_folder())

    def lasting_id(self, model: str) -> str:
        """Return an id that means the same from any folder."""
        is_file = self.is_embedded and model and not repository_of(model)
        return os.path.abspath(os.path.expanduser(model)) if is_file else model  # noqa: PTH100, PTH111


def _checked(address: str, origin: str, host: Host) -> str:
    read = read_ollama_host if WIRE_TRAITS[host.wire].takes_bare_host else read_base_url
    try:
        return read(address)
    except ValueError as error:
        raise UserError(f"{origin}: {error}") from None


def type_of(name: str, entry: ProviderEntry) -> str:
    if entry.type or name not in HOSTS:
        return entry.type or COMPATIBLE
    # MiniMax has Chat Completions too, at an address of its own.
    by_chat = name == "minimax" and addresses.is_minimax_chat(entry.base_url)
    return COMPATIBLE if by_chat or (name == LOCAL and entry.base_url) else name


def providers_from(settings: Settings) -> dict[str, Provider]:
    """Return the user's providers, then the built-in ones."""
    providers = {}
    for name in dict.fromkeys([*settings.providers, *(n for n in HOSTS if n != COMPATIBLE)]):
        if entry := settings.providers.get(name):
            masks = settings.mask_secrets if entry.mask_secrets is None else entry.mask_secrets
            entry = replace(entry, type=type_of(name, entry), mask_secrets=masks)
        else:
            entry = ProviderEntry(type=name, mask_secrets=settings.mask_secrets)
        providers[name] = Provider(name, entry, name in settings.providers)
    return providers

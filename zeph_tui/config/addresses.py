"""What an address tells: its kind of server, the base of its wire's paths, and its table."""

import re
from dataclasses import replace
from functools import cache, lru_cache
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from zeph_tui.base.errors import UserError
from zeph_tui.catalog.hosts import AZURE_DEPLOYMENT, COMPATIBLE, EXAMPLE_ADDRESSES, HOSTS, Host
from zeph_tui.catalog.spellings import ALIBABA
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.config.files import recall_json, tables_folder
from zeph_tui.config.values import variable
from zeph_tui.providers.lenient import text_at

_DEPLOYMENT = r"/openai/deployments/([^/?]+)"
# The end of a request's own address tells its wire.
_ENDINGS = {
    r"/messages$": "anthropic",
    r"/responses$": "openai",
    r"/models/[^/]+:(stream)?generatecontent$": "gemini",
}
_REQUEST_PATH = r"/(chat/completions|completions|messages|responses|models(/[^/]+:\w+)?)$"
_CLOUD_PATH = (
    r"/(openai|anthropic)(/v1)?$|/publishers/\w+$|/endpoints/openapi$|/api/projects/[^/]+$"
)
_BY_DOMAIN = {
    "api.together.xyz": HOSTS["together"],
    "api.moonshot.cn": HOSTS["moonshotai"],
    "open.bigmodel.cn": HOSTS["zai"],
}
_PRIVATE_DOMAINS = (".local", ".localhost", ".lan", ".internal", ".home.arpa", ".ts.net")
_ALIBABA = replace(HOSTS[COMPATIBLE], spelling=ALIBABA)
_ALIBABA_DOMAINS = (".aliyuncs.com", ".siliconflow.com", ".siliconflow.cn")


class OtherProvider(NamedTuple):
    """A provider that `models --refresh` found. `--init` offers its address and variable."""

    name: str
    title: str
    base_url: str
    api_key_env: str


def without_query(address: str) -> str:
    return address.partition("?")[0].rstrip("/")


def split_login(address: str) -> tuple[str, str]:
    """Return an address without its `name:password@`, and that login, unescaped."""
    match = re.fullmatch(r"(\w+://)?([^/]*)@(.*)", address)
    return ((match[1] or "") + match[3], unquote(match[2])) if match else (address, "")


def domain_of(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""


def deployment_in(address: str) -> str | None:
    match = re.search(_DEPLOYMENT, address) if "/deployments/" in address else None
    return match[1] if match else None


def is_minimax_chat(address: str) -> bool:
    return domain_of(address).startswith("api.minimax") and "/anthropic" not in address


@lru_cache(maxsize=64)
def recognised(address: str) -> Host | None:
    """Return the host that a compatible server is, if its address alone tells."""
    if deployment_in(address):
        return AZURE_DEPLOYMENT
    url, domain = without_query(address).lower(), domain_of(address)
    for ending, name in _ENDINGS.items():
        if re.search(ending, url):
            return replace(HOSTS[name], default_model="")
    if domain.endswith(_ALIBABA_DOMAINS):
        return _ALIBABA
    for host in HOSTS.values():
        is_hosted = host.base_url and not host.self_hosted
        speaks_chat = WIRE_TRAITS[host.wire].spelled_by_host
        if is_hosted and speaks_chat and domain == domain_of(host.base_url):
            return host
    return _BY_DOMAIN.get(domain)


@lru_cache(maxsize=64)
def unrecognised(address: str) -> Host:
    """Return the host of a compatible server that is of no known kind."""
    domain = domain_of(address)
    try:
        is_remote = ip_address(domain).is_global
    except ValueError:
        is_remote = "." in domain and not domain.endswith(_PRIVATE_DOMAINS)
    return replace(HOSTS[COMPATIBLE], is_remote=True) if is_remote else HOSTS[COMPATIBLE]


def base_of(address: str, host: Host) -> str:
    """Return the base of a host's wire, or of a cloud's route."""
    url = without_query(address)
    if url in ("", host.base_url):
        return host.base_url
    if host.cloud:
        return _on_cloud(url, host)
    if not host.self_hosted and host.base_url.startswith(f"{url}/"):
        return host.base_url
    wire = WIRE_TRAITS[host.wire]
    if not url.lower().endswith(wire.path or "?"):
        url = re.sub(rf"(?<!/){_REQUEST_PATH}", "", url, flags=re.IGNORECASE)
    return wire.base_of(url)


def _on_cloud(url: str, route: Host) -> str:
    if dated := re.search(rf".*{_DEPLOYMENT}", url):
        return dated[0]
    if url.endswith("/openai/responses"):  # Azure's dated form, which goes with an api-version.
        return url.removesuffix("/responses")
    url = re.sub(rf"(?<!/){_REQUEST_PATH}", "", re.sub(r"(?<!/)/V1(?=/|$)", "/v1", url))
    account = re.sub(rf"(?<!/)(?:{_CLOUD_PATH})", "", url)
    if route.cloud == "vertex":
        return (account if "/projects/" in account else _vertex_below(account, route)) + route.path
    return url if account.endswith("/v1") else account + route.path


def account_address(host: Host) -> str:
    """Return a cloud's address from the variables that its own tools read."""
    if host.cloud == "vertex":
        location = _vertex_location()
        if location in ("us", "eu"):
            return f"https://aiplatform.{location}.rep.googleapis.com"
        prefix = "" if location == "global" else f"{location}-"
        return f"https://{prefix}aiplatform.googleapis.com"
    if host.cloud == "bedrock":
        region = _needed(host, "AWS_DEFAULT_REGION", "AWS_REGION")
        return f"https://bedrock-runtime.{region}.amazonaws.com"
    if host.cloud == "foundry":
        return f"https://{_needed(host, 'ANTHROPIC_FOUNDRY_RESOURCE')}.services.ai.azure.com"
    raise UserError(
        f"{host.name} needs your resource's address, such as {EXAMPLE_ADDRESSES['azure']}. "
        f"Set {host.base_url_env}, or give it as base_url or with --base-url."
    )


def aws_region(address: str) -> str | None:
    named = re.search(r"\.([a-z]{2}(?:-[a-z]+)+-\d)\.", domain_of(address))
    return named[1] if named else variable("AWS_REGION") or variable("AWS_DEFAULT_REGION") or None


def _vertex_below(address: str, route: Host) -> str:
    versioned = address if re.search(r"/v1\w*$", address) else f"{address}/v1"
    names = ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
    takes_key = route.api_key_envs or not domain_of(address).endswith(".googleapis.com")
    if takes_key and variable(HOSTS["vertex"].api_key_envs[-1]) and not any(map(variable, names)):
        return versioned  # In express mode, the key stands for a project.
    project = _needed(HOSTS["vertex"], *names)
    return f"{versioned}/projects/{project}/locations/{_vertex_location()}"


def _vertex_location() -> str:
    names = ("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION")
    return _needed(HOSTS["vertex"], *names) if any(map(variable, names)) else "global"


def _needed(host: Host, *names: str) -> str:
    """Return a word of an address from the last of these variables that is set."""
    name = next(filter(variable, reversed(names)), None)
    if name is None:
        raise UserError(
            f"{host.name} has no address yet. Set {names[-1]}, or give the whole address as "
            "base_url or with --base-url."
        )
    if not re.fullmatch(r"[\w-]+", variable(name), re.ASCII):
        raise UserError(f"{name} holds more than a name. Use letters, digits and hyphens alone.")
    return variable(name)


def index_file(folder: Path) -> Path:
    return folder / "providers.json"


@cache
def other_providers(folder: Path) -> dict[str, OtherProvider]:
    return {
        name: OtherProvider(name, *(text_at(facts, key) for key in OtherProvider._fields[1:]))
        for name, facts in recall_json(index_file(folder)).items()
    }


def table_for(name: str, address: str) -> str | None:
    """Return the fetched table that describes a compatible server, by its address or its name."""
    others, url = other_providers(tables_folder()), without_query(address)
    at_address = (o.name for o in others.values() if url and without_query(o.base_url) == url)
    return next(at_address, name if name in others else None)

"""The way to a server, as the environment sets it: the proxy, and whose certificates count."""

import ipaddress
import os
import ssl
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from zeph_tui.base.errors import ProviderError

_AUTHORITY_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
_PORTS = {"http": 80, "https": 443}


class Proxy(NamedTuple):
    url: str  # It may hold a password, so messages use the title.
    variable: str

    @property
    def title(self) -> str:
        return f"the proxy {urlsplit(self.url).netloc.rpartition('@')[2]}"


def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> Proxy | None:
    if is_loopback(url):
        return None
    from urllib.request import getproxies, getproxies_environment, proxy_bypass

    target, proxies = urlsplit(url), getproxies()
    kind = next((k for k in (target.scheme, "all") if proxies.get(k, "").strip()), "")
    exceptions = proxies.get("no", "").lower().replace(",", " ").split()
    if not kind or any(_covers(exception, target) for exception in exceptions):
        return None
    # With no variable set, macOS and Windows give their own proxy, which has its own exceptions.
    if not getproxies_environment() and proxy_bypass(target.hostname or ""):
        return None
    address = proxies[kind].strip()
    if address.startswith("socks://"):  # As GNOME writes it.
        address = address.replace("socks", "socks5", 1)
    return _usable(Proxy(address if "://" in address else f"http://{address}", _named(kind)))


def _named(kind: str) -> str:
    return f"{kind}_proxy" if os.environ.get(f"{kind}_proxy") else f"{kind.upper()}_PROXY"


def _covers(exception: str, target: SplitResult) -> bool:
    """Match an entry of NO_PROXY: *, a domain, an address or a range, with or without a port."""
    host = (target.hostname or "").rstrip(".")
    port = target.port or _PORTS.get(target.scheme)
    name = exception.rpartition("://")[2].rstrip("/")
    if name.count(":") == 1 or "]:" in name:
        name = name.removesuffix(f":{port}")
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(name.strip("[]"), strict=False)
    return name == "*" or f".{host}".endswith(f".{name.lstrip('*').strip('.')}")


def _usable(proxy: Proxy) -> Proxy:
    try:
        parts = urlsplit(proxy.url)
        valid = parts.scheme in _PROXY_SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not proxy.url.isprintable():
        raise ProviderError(
            f"{proxy.variable} holds no usable proxy. "
            "Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT."
        )
    return proxy


def named_authorities() -> dict[str, str]:
    """Return the variables that name certificate authorities, with their values."""
    values = {name: os.environ.get(name, "").strip() for name in _AUTHORITY_VARIABLES}
    return {name: value for name, value in values.items() if value}


def trust_for(url: str) -> ssl.SSLContext:
    """Loading certificates outlasts a local server's first word, so plain HTTP skips it."""
    if urlsplit(url).scheme == "https":
        return _trusting(tuple(named_authorities().items()))
    return _trusting_nobody()


@cache
def _trusting_nobody() -> ssl.SSLContext:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@cache
def _trusting(named: tuple[tuple[str, str], ...]) -> ssl.SSLContext:
    import httpx2

    if not named:
        return httpx2.create_ssl_context(trust_env=False)  # The system's.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # A company's bundle often holds its issuing authority without the root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    for variable, value in named:
        try:
            if any(Path(folder).is_dir() for folder in value.split(os.pathsep) if folder):
                context.load_verify_locations(capath=value)
            else:
                context.load_verify_locations(cafile=value)
        except OSError as error:
            fault = "holds no PEM certificate"
            if not isinstance(error, ssl.SSLError):
                fault = f"cannot be read ({error.strerror})"
            raise ProviderError(
                f"{variable} names {value}, which {fault}. Correct the variable, or unset it."
            ) from None
    return context

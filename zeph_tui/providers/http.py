"""Connections: the settings that every wire's HTTP client shares."""

import ipaddress
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import ssl

    import anthropic
    import httpx
    import openai

    from zeph_tui.providers.request import Request

CONNECT_SECONDS = 10.0
# A model that hides its thinking can be silent for many minutes.
SILENCE_SECONDS = 900.0
_PLUMBING = ("host", "content-length", "accept", "accept-encoding", "connection", "user-agent")


class Response(Protocol):
    """What httpx's and httpx2's responses have in common."""

    status_code: int

    def aiter_bytes(self) -> AsyncIterator[bytes]: ...


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def load_httpx() -> None:
    import httpx

    # Building a transport imports the rest of the stack.
    httpx.AsyncHTTPTransport(verify=_certificates())


@cache
def _certificates() -> "ssl.SSLContext":
    """Load the trusted certificates once; it takes longer than a local server's first word."""
    import httpx

    return httpx.create_ssl_context()


def httpx_client(url: str, silence_seconds: float) -> "httpx.AsyncClient":
    import httpx

    return httpx.AsyncClient(
        verify=_certificates(),
        trust_env=not is_loopback(url),
        timeout=httpx.Timeout(silence_seconds, connect=min(CONNECT_SECONDS, silence_seconds)),
        # llama.cpp drops reused connections under load.
        limits=httpx.Limits(max_keepalive_connections=0),
    )


@asynccontextmanager
async def httpx_response(request: "Request", key: str) -> AsyncIterator[Response]:
    headers = request.headers_with(key)
    async with (
        httpx_client(request.url, SILENCE_SECONDS) as client,
        client.stream("POST", request.url, headers=headers, json=request.body) as response,
    ):
        yield response


def sdk_settings(request: "Request", key: str) -> dict[str, Any]:
    """Return the arguments that both SDKs' clients take."""
    import httpx2

    async def only_shown_headers(outgoing: httpx2.Request) -> None:
        """The SDKs add headers from the environment, which could even replace the key."""
        for name in list(outgoing.headers):
            if name not in _PLUMBING and not name.startswith("x-stainless-"):
                del outgoing.headers[name]
        outgoing.headers.update(request.headers_with(key))

    client = httpx2.AsyncClient(
        # A client that is given its transport ignores the proxy variables.
        transport=httpx2.AsyncHTTPTransport() if is_loopback(request.url) else None,
        follow_redirects=False,
        event_hooks={"request": [only_shown_headers]},
    )
    return {
        "api_key": key,
        "base_url": request.url,
        "http_client": client,
        "timeout": httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        # The SDKs' own retries would wait unseen, for minutes if the server asks them to.
        "max_retries": 0,
    }


@asynccontextmanager
async def sdk_response(
    client: "anthropic.AsyncAnthropic | openai.AsyncOpenAI",
    status_error: "type[anthropic.APIStatusError | openai.APIStatusError]",
    request: "Request",
) -> AsyncIterator[Response]:
    """Send a request through an SDK, and give the response whatever its status.

    `post` sends the body untouched, which `create` does not promise.
    """
    import httpx2

    post: Callable[..., Awaitable[httpx2.Response]] = client.post
    async with client:
        try:
            response = await post(
                request.url,
                body=request.body,
                cast_to=httpx2.Response,
                stream=True,
            )
        except status_error as error:
            response = error.response
        try:
            yield response
        finally:
            await response.aclose()

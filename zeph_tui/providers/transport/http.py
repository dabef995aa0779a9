"""Connections: one kind of HTTP client for every wire and for discovery."""

import asyncio
import socket
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Json
from zeph_tui.catalog.hosts import GOOGLE_API_KEYS, SIGN_IN
from zeph_tui.providers import limits
from zeph_tui.providers.errors import failures
from zeph_tui.providers.network import proxy_for, trust_for
from zeph_tui.providers.request import Endpoint, Request
from zeph_tui.providers.transport import clouds
from zeph_tui.providers.transport.encoding import encoded

if TYPE_CHECKING:
    import httpx2


_CHUNKS_AHEAD = 512
# A read costs much the same for one event as for ten. So once a reply has dripped for a while, it
# is read only as often as a screen shows it.
_DRIP_BYTES, _DRIPS_UNPACED, _PACE_SECONDS, _READ_SECONDS = 8_000, 50, 0.03, 0.001
_MAY_HAVE_EXPIRED = (401, 403)  # AWS answers 403.
# Routers forget a connection that is idle through a long think. Probes keep it, or find it dead.
_PROBES = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 30, "TCP_KEEPCNT": 4}
_KEEP_ALIVE = [
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, n), v)
        for n, v in _PROBES.items()
        if hasattr(socket, n)
    ),
]


def load_http(url: str) -> None:
    """Import the HTTP stack and load the certificates. That is slow, so do it off the loop."""
    import httpx2

    for module in ("anyio.lowlevel", "anyio._backends._asyncio"):  # Else a first request would.
        with suppress(ImportError):
            import_module(module)
    with suppress(ProviderError):  # Connecting meets a bad setting again, and reports it.
        httpx2.AsyncHTTPTransport(**transport_settings(url))


def transport_settings(url: str) -> dict[str, Any]:
    import httpx2

    settings: dict[str, Any] = {"verify": trust_for(url), "socket_options": _KEEP_ALIVE}
    if proxy := proxy_for(url):
        trust = trust_for(proxy.url) if proxy.url.lower().startswith("https:") else None
        settings["proxy"] = httpx2.Proxy(proxy.url, ssl_context=trust)
    # llama.cpp drops reused connections under load.
    return settings | {"limits": httpx2.Limits(max_keepalive_connections=0)}


def client_for(url: str, silence_seconds: float) -> "httpx2.AsyncClient":
    import httpx2

    return httpx2.AsyncClient(
        transport=httpx2.AsyncHTTPTransport(**transport_settings(url)),
        trust_env=False,
        follow_redirects=False,  # It would carry x-goog-api-key, and the prompt, to any host.
        timeout=httpx2.Timeout(silence_seconds, connect=limits.CONNECT_SECONDS),
    )


class Response(NamedTuple):
    """A response whose status is a success."""

    headers: Mapping[str, str]
    chunks: AsyncGenerator[bytes]
    key: str = ""  # The one that was sent, which the server's words must not repeat.


@asynccontextmanager
async def post(request: Request, key: str) -> AsyncIterator[Response]:
    """Send a request, and give its response as it arrives. Every failure is a ProviderError."""
    try:
        client = client_for(request.url, request.silence_seconds)
    except Exception as error:  # Proxy and TLS settings raise errors of any kind.
        raise failures.unreachable(request, key, error) from None
    async with client:
        response, key = await _answer(client, request, key, "", request.body)
        async with aclosing(response), aclosing(_chunks(response, request, key)) as chunks:
            if not response.is_success:
                said, status = await _head_of(chunks), response.status_code
                raise failures.refused(request, key, status, said, response.headers)
            yield Response(response.headers, chunks, key)


async def send(
    client: "httpx2.AsyncClient", endpoint: Endpoint, key: str, path: str, body: Json | None = None
) -> "httpx2.Response":
    """GET a path, or POST a body to it, and return the whole response whatever its status."""
    response, key = await _answer(client, endpoint, key, path, body)
    async with aclosing(response):
        try:
            await response.aread()
        except Exception as error:
            raise failures.unreachable(endpoint, key, error) from None
    return response


async def _answer(
    client: "httpx2.AsyncClient", endpoint: Endpoint, key: str, path: str, body: Json | None
) -> tuple["httpx2.Response", str]:
    """Return a response and the key that got it. A key that has expired is renewed, once."""
    response, sent = await _open(client, endpoint, key, path, body)
    signs_in, renew = endpoint.key_source == SIGN_IN, endpoint.gateway.renew_key
    if response.status_code not in _MAY_HAVE_EXPIRED or not (signs_in or renew):
        return response, sent
    try:
        if signs_in:
            clouds.sign_out(endpoint)
        elif renew and (key := await in_thread(partial(renew, key))) == sent:
            return response, sent
    except BaseException:
        await response.aclose()
        raise
    await response.aclose()
    return await _open(client, endpoint, key, path, body)


async def _open(
    client: "httpx2.AsyncClient", endpoint: Endpoint, key: str, path: str, body: Json | None
) -> tuple["httpx2.Response", str]:
    url, headers = endpoint.address(path), endpoint.headers_with(key)
    try:
        content = None
        if body is not None:
            headers.setdefault("content-type", "application/json")
            content = encoded(body)
        if endpoint.key_source == SIGN_IN:
            # With no sign-in to be had, a key of another shape may still be a gateway's own.
            may_do = key and not key.startswith(GOOGLE_API_KEYS)
            with suppress(ProviderError) if may_do else nullcontext():
                headers |= await in_thread(partial(clouds.credentials, endpoint, url, content))
            key = headers.get("x-amz-security-token") or headers["authorization"].split()[-1]
        method = "GET" if body is None else "POST"
        request = client.build_request(method, url, headers=headers, content=content)
        return await client.send(request, stream=True), key
    except Exception as error:
        if isinstance(endpoint, Request) and failures.is_silence(error):
            raise failures.silent(endpoint) from None
        raise failures.unreachable(endpoint, key, error) from None


async def _chunks(response: "httpx2.Response", request: Request, key: str) -> AsyncGenerator[bytes]:
    """Yield all that has arrived, at once. The client gives each of a read's events by itself."""
    arrived: asyncio.Queue[bytes | None] = asyncio.Queue(_CHUNKS_AHEAD)
    drips, next_read = 0, 0.0

    async def receive() -> ProviderError | None:
        failure = None
        try:
            async for chunk in response.aiter_bytes():
                await arrived.put(chunk)
                if (pause := next_read - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
        except Exception as error:
            is_silence = failures.is_silence(error)
            failure = failures.silent(request) if is_silence else failures.broke_off(key, error)
        await arrived.put(None)
        return failure

    receiving = asyncio.create_task(receive())
    try:
        while True:
            chunks = [await arrived.get()]
            if (pause := next_read - time.monotonic()) > 0:
                await asyncio.sleep(pause)
                await asyncio.sleep(_READ_SECONDS)  # For `receive` to take what came meanwhile.
            chunks += (arrived.get_nowait() for _ in range(arrived.qsize()))
            data = b"".join(filter(None, chunks))
            drips = drips + 1 if len(data) < _DRIP_BYTES else 0
            if drips > _DRIPS_UNPACED:
                next_read = time.monotonic() + _PACE_SECONDS
            yield data
            if chunks[-1] is None:
                break
        if failure := await receiving:
            raise failure
    finally:
        receiving.cancel()
        await asyncio.wait([receiving])


async def _head_of(chunks: AsyncGenerator[bytes]) -> str:
    """Return the start of an error's body. If that breaks or drips, the status says enough."""
    body = bytearray()
    with suppress(ProviderError, TimeoutError):
        async with asyncio.timeout(limits.ERROR_BODY_SECONDS):
            async for chunk in chunks:
                body += chunk
                if len(body) > limits.ERROR_BODY_BYTES:
                    break
    return body.decode("utf-8-sig", "replace")

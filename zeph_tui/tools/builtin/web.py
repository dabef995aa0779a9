"""The `web` group."""

import asyncio
import re
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from pydantic import Field

from zeph_tui import __version__
from zeph_tui.base.messages import PLAIN_TEXT, Attachment, media_type_of
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import one_line, size_in_words
from zeph_tui.providers.network import proxy_for
from zeph_tui.providers.transport.http import client_for
from zeph_tui.tools.builtin.addresses import is_private
from zeph_tui.tools.builtin.arguments import Arguments, tool
from zeph_tui.tools.builtin.pages import text_of_page
from zeph_tui.tools.tool import ROOM, Invocation, Output, Permission, ToolError

LARGEST_PAGE = 5_000_000
_MAX_REDIRECTS = 10
_HEADERS = {"User-Agent": f"zeph-tui/{__version__}", "Accept": "text/markdown, text/*, */*;q=0.5"}


class Fetch(Arguments):
    url: str = Field(description="An http or https address", max_length=4_000)


async def fetch_url(arguments: Fetch, invocation: Invocation) -> Output:
    url = _checked(arguments.url.strip())
    # A fragment never reaches the server, so it can name a part of a long page.
    start = int(part[1]) if (part := re.fullmatch(r"from=(\d{1,9})", url.fragment)) else 0
    approved: set[tuple[bytes, bool]] = set()
    seconds = invocation.config.timeout_seconds
    for _ in range(_MAX_REDIRECTS):
        addresses = await _admit(url, invocation, approved)
        try:
            async with asyncio.timeout(seconds), _get(url, addresses, seconds) as response:
                if response.has_redirect_location:
                    url = _checked(response.headers["location"], url)
                    continue
                body = await _body_of(response)
        except (TimeoutError, httpx2.TimeoutException):
            raise ToolError(f"{url.host} took too long to answer.") from None
        except httpx2.HTTPError as error:
            raise ToolError(f"Cannot fetch {url}: {error or type(error).__name__}") from None
        kind = media_type_of(body)
        if response.is_success and kind != PLAIN_TEXT:
            return Output(f"{url} ({kind})", (Attachment(str(url), kind, body),))
        text = await asyncio.to_thread(_text_of, body, response, url)
        text = invocation.masker.masked(text)
        if not response.is_success:
            raise ToolError(f"{url} gave status {response.status_code}. {one_line(text, 500)}")
        return Output(_part_of(text, start, url))
    raise ToolError(f"{arguments.url} redirects more than {_MAX_REDIRECTS} times.")


def _checked(address: str, base: httpx2.URL | None = None) -> httpx2.URL:
    try:
        url = base.join(address) if base else httpx2.URL(address)
    except (httpx2.InvalidURL, ValueError) as error:
        raise ToolError(f"That is not an address: {error}") from None
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 80) < 65536:
        raise ToolError(
            f"Cannot fetch {url}. Give an address that starts with https:// or http://."
        )
    if url.userinfo:  # It makes one host look like another.
        raise ToolError("An address may not hold a user name or a password.")
    return url


async def _admit(
    url: httpx2.URL, invocation: Invocation, approved: set[tuple[bytes, bool]]
) -> list[str]:
    """Get leave for a host, and return the addresses that it was judged by."""
    host = url.raw_host.decode()

    async def require(private: bool) -> None:
        if (url.netloc, private) not in approved:
            await invocation.require(_permission(url, private, is_redirect=bool(approved)))
            approved.add((url.netloc, private))

    # To look a name up already tells it to a server, so leave comes first.
    await require(is_private(host))
    has_proxy = proxy_for(str(url)) is not None
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        if has_proxy:
            return []
        raise ToolError(f"There is no host named {host}.") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if any(map(is_private, addresses)):
        await require(True)
    return [] if has_proxy else addresses


def _permission(url: httpx2.URL, private: bool, *, is_redirect: bool) -> Permission:
    place = url.netloc.decode()
    verb = "Follow a redirect to" if is_redirect else "Fetch from"
    title = f"{verb} {place}, a private address?" if private else f"{verb} {place}?"
    approval = Approval(title, str(url), always=f"fetch from {place}")
    if private:
        return Permission(approval, f"private {place}", is_allowable=False)
    return Permission(approval, place, subject=place)


@asynccontextmanager
async def _get(
    url: httpx2.URL, addresses: list[str], seconds: float
) -> AsyncIterator[httpx2.Response]:
    """Connect to an address that was judged: a second look-up could give another."""
    headers = _HEADERS | {"Host": url.netloc.decode()}
    extensions = {"sni_hostname": url.raw_host.decode()} if addresses else {}
    targets = [url.copy_with(host=address) for address in addresses] or [url]
    async with await asyncio.to_thread(client_for, str(url), seconds) as client:
        for target in targets:
            request = client.build_request("GET", target, headers=headers, extensions=extensions)
            try:
                response = await client.send(request, stream=True)
                break
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                if target is targets[-1]:
                    raise
        try:
            yield response
        finally:
            await response.aclose()


async def _body_of(response: httpx2.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > LARGEST_PAGE:
            raise ToolError(f"The page is larger than the limit of {size_in_words(LARGEST_PAGE)}.")
    return bytes(body)


def _text_of(body: bytes, response: httpx2.Response, url: httpx2.URL) -> str:
    text = body.decode(response.encoding or "utf-8", "replace")
    kind = response.headers.get("content-type", "").lower()
    if "\0" in text:
        raise ToolError(f"{url} is not text, an image or a PDF. Its type is {kind or 'not given'}.")
    return text_of_page(text, str(url)) if "html" in kind else text


def _part_of(text: str, start: int, url: httpx2.URL) -> str:
    end = start + ROOM
    if len(text) <= end:
        return text[start:]
    rest = url.copy_with(fragment=f"from={end}")
    return f"{text[start:end]}\n[{len(text) - end:,} more characters. To go on, fetch {rest}]"


TOOLS = (tool(Fetch, fetch_url, "Fetch a web page, as text.", changes_nothing=True),)

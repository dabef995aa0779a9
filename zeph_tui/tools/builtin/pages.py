"""Downloading a web page, and its text for a model: words, headings, links and code."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

import httpx2

from zeph_tui import __version__
from zeph_tui.base.text import size_in_words
from zeph_tui.providers.transport.http import client_for
from zeph_tui.tools.tool import ToolError

MAX_PAGE_BYTES = 5_000_000

_HEADERS = {"User-Agent": f"zeph-tui/{__version__}", "Accept": "text/markdown, text/*, */*;q=0.5"}
_UNSEEN = {"script", "style", "noscript", "template", "svg"}
_BLOCKS = (
    "p div br hr tr ul ol dl dt dd table section article main header footer nav aside blockquote "
    "figure form title"
)
_OPENINGS = {
    **dict.fromkeys(_BLOCKS.split(), "\n"),
    **{f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)},
    "li": "\n- ",
    "td": " | ",
    "th": " | ",
    "pre": "\n```\n",
}


def checked_url(address: str, base: httpx2.URL | None = None) -> httpx2.URL:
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


async def download(
    url: httpx2.URL, addresses: list[str], seconds: float
) -> tuple[httpx2.Response, bytes]:
    """A redirect is not followed, and its body is not read."""
    try:
        async with asyncio.timeout(seconds), _get(url, addresses, seconds) as response:
            return response, b"" if response.has_redirect_location else await _body_of(response)
    except (TimeoutError, httpx2.TimeoutException):
        raise ToolError(f"{url.host} took too long to answer.") from None
    except httpx2.HTTPError as error:
        raise ToolError(f"Cannot fetch {url}: {error or type(error).__name__}") from None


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
        if len(body) > MAX_PAGE_BYTES:
            raise ToolError(
                f"The page is larger than the limit of {size_in_words(MAX_PAGE_BYTES)}."
            )
    return bytes(body)


def text_of(body: bytes, response: httpx2.Response, url: httpx2.URL) -> str:
    text = body.decode(response.encoding or "utf-8", "replace")
    kind = response.headers.get("content-type", "").lower()
    if "\0" in text:
        raise ToolError(f"{url} is not text, an image or a PDF. Its type is {kind or 'not given'}.")
    return _text_of_html(text, str(url)) if "html" in kind else text


def _text_of_html(html: str, url: str) -> str:
    reader = _Reader(url)
    reader.feed(html)
    reader.close()
    lines = (line.rstrip() for line in "".join(reader.pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Reader(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self._url = url
        self._unseen = 0
        self._in_code = False
        self._link: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen += 1
        elif tag in _OPENINGS and not self._unseen:
            self.pieces.append(_OPENINGS[tag])
            self._in_code |= tag == "pre"
        elif tag == "a":
            self._link = dict(attrs).get("href")

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN:
            self._unseen = max(self._unseen - 1, 0)
        elif self._unseen:
            return
        elif tag == "pre":
            self.pieces.append(_OPENINGS[tag])
            self._in_code = False
        elif tag == "a" and self._link:
            if not (self._in_code or self._link.startswith(("#", "javascript:", "data:"))):
                with suppress(ValueError):
                    self.pieces.append(f" <{urljoin(self._url, self._link)}>")
            self._link = None
        elif tag in _OPENINGS and tag not in ("li", "td", "th", "tr"):
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            data = re.sub(r"\s+", " ", data)
            if self.pieces[-1][-1].isspace():
                data = data.lstrip()
        if data and not self._unseen:
            self.pieces.append(data)

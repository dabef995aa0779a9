"""The `web` group. Each host needs permission, and a private one needs its own."""

import asyncio
import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, Annotated, NamedTuple

from zeph_tui.base.messages import PLAIN_TEXT, Attachment, Json, media_type_of
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import counted, one_line, size_in_words
from zeph_tui.providers.network import proxy_for
from zeph_tui.tools.builtin.arguments import about, parse, showing, spec_of
from zeph_tui.tools.tool import (
    NO_EFFECT,
    Invocation,
    Output,
    Permission,
    Tool,
    ToolError,
)

if TYPE_CHECKING:
    from httpx2 import URL

_MAX_REDIRECTS = 10
_MAX_ADDRESS_IN_A_NOTE = 200
# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, compatible and NAT64.
_CARRYING_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "::/96", "64:ff9b::/96")))
_LOCAL_NAT64 = ip_network("64:ff9b:1::/48")
_LOCAL_ENDINGS = ("localhost", "local", "localdomain", "internal", "lan", "home.arpa")


class Fetch(NamedTuple):
    url: Annotated[str, about("An http or https address", max_length=4_000)]


async def _prepare(given: Json, _: Invocation) -> "URL":
    from zeph_tui.tools.builtin.pages import checked_url

    return checked_url(parse(Fetch, given).url.strip())


async def _permission(url: "URL", _: Invocation) -> Permission:
    return _permission_for(url, is_private(url.raw_host.decode()), "Fetch from")


def _permission_for(url: "URL", private: bool, verb: str) -> Permission:
    place = url.netloc.decode()
    title = f"{verb} {place}, a private address?" if private else f"{verb} {place}?"
    approval = Approval(title, str(url), always=f"fetch from {place}")
    if private:
        return Permission(approval, f"private {place}", is_allowable=False)
    return Permission(approval, place, subject=place)


async def _fetch_url(first: "URL", invocation: Invocation) -> Output:
    from zeph_tui.tools.builtin.pages import checked_url, download, text_of

    # A fragment never reaches the server, so it can name a part of a long page.
    start = int(part[1]) if (part := re.fullmatch(r"from=(\d{1,9})", first.fragment)) else 0
    url, approved = first, {(first.netloc, is_private(first.raw_host.decode()))}
    for _ in range(_MAX_REDIRECTS):
        addresses = await _admit(url, invocation, approved)
        response, body = await download(url, addresses, invocation.config.timeout_seconds)
        if response.has_redirect_location:
            url = checked_url(response.headers["location"], url)
            continue
        kind = media_type_of(body)
        if response.is_success and kind != PLAIN_TEXT:
            media = (Attachment(str(url), kind, body),)
            return Output(f"{url} ({kind})", media, gist=size_in_words(len(body)))
        text = await asyncio.to_thread(text_of, body, response, url)
        text = invocation.masker.masked(text)
        if not response.is_success:
            status = f"status {response.status_code}"
            raise ToolError(f"{url} gave {status}. {one_line(text, 500)}", status)
        return _part_of(text, start, url, invocation.page_characters)
    raise ToolError(f"{first} redirects more than {_MAX_REDIRECTS} times.")


async def _admit(
    url: "URL", invocation: Invocation, approved: set[tuple[bytes, bool]]
) -> list[str]:
    """Get any further permission for a host, and return the addresses that it was judged by."""
    host = url.raw_host.decode()

    async def require(private: bool) -> None:
        if (url.netloc, private) not in approved:
            await invocation.require(_permission_for(url, private, "Follow a redirect to"))
            approved.add((url.netloc, private))

    # To look a name up already tells it to a server, so permission comes first.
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


def _part_of(text: str, start: int, url: "URL", room: int) -> Output:
    end, whole = start + room, counted(len(text), "character")
    if start and start >= len(text):
        raise ToolError(f"The address asks for character {start:,}, but the page has {whole}.")
    part = text[start:end]
    gist = whole if part == text else f"{len(part):,} of {whole}"
    if len(text) > end:
        rest = str(url.copy_with(fragment=f"from={end}"))
        if len(rest) > _MAX_ADDRESS_IN_A_NOTE:
            rest = f"the same address, ending in #from={end}"
        part += f"\n[{len(text) - end:,} more characters. To go on, fetch {rest}]"
    return Output(part, gist=gist)


def is_private(host: str) -> bool:
    """Judge an address, or a name by its form alone. What a name resolves to is judged too."""
    name = host.lower().rstrip(".")
    try:
        return _is_private(ip_address(name))
    except ValueError:
        last = name.rpartition(".")[2]
    # No real domain ends in a number, but 127.1 and 0x7f.1 are ways to write an address.
    is_numeric = last.isdigit() or last.startswith("0x")
    return "." not in name or is_numeric or name.endswith(tuple(f".{e}" for e in _LOCAL_ENDINGS))


def _is_private(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRYING_IPV4):
            return _is_private(IPv4Address(address.packed[-4:]))
        if address.sixtofour:
            return _is_private(address.sixtofour)
        if address.is_site_local or address in _LOCAL_NAT64:
            return True
    return not address.is_global or address.is_multicast


TOOLS = (
    Tool(
        spec_of("fetch_url", "Fetch a web page, as text.", Fetch),
        _fetch_url,
        prepare=_prepare,
        permission=_permission,
        effect=NO_EFFECT,
        summary=showing("url"),
        groups=("web",),
        example_pattern="*.python.org",
    ),
)

"""Every request here goes to a server of the test's own. Other addresses are only judged."""

import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from tests.support.tools import Answerer, call, result_of
from zeph_tui.tools.builtin import pages, web
from zeph_tui.tools.builtin.web import is_private

PAGE = """<html><head><title>Caf&eacute;</title><style>p {}</style></head><body>
<script>var a = "<p>";</script><h1>Menu</h1><p>Tea   and
<a href="../cake">cake</a>.</p><ul><li>one<li>two</ul><pre>a
  b</pre></body></html>"""
LONG = "".join(f"{number}\n" for number in range(25_000))
PAGES = {
    "/docs/page": (200, "text/html; charset=utf-8", PAGE.encode()),
    "/latin": (200, "text/plain; charset=latin-1", "café".encode("latin-1")),
    "/long": (200, "text/plain", LONG.encode()),
    "/huge": (200, "text/plain", b"x" * (pages.MAX_PAGE_BYTES + 1)),
    "/zip": (200, "application/zip", bytes(100)),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.headers["Host"], self.path))
        status, kind, body = PAGES.get(self.path, (404, "text/html", b"<b>Gone</b>"))
        target = "/loop" if self.path == "/loop" else unquote(self.path.partition("?to=")[2])
        self.send_response(302 if target else status)
        self.send_header(*(("Location", target) if target else ("Content-Type", kind)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    """Our server, which any name ending in .example leads to."""
    look_up = socket.getaddrinfo

    def ours(host, *rest, **more):
        name = host.decode() if isinstance(host, bytes) else host
        assert name == "127.0.0.1" or name.endswith(".example")
        server.looked_up.append(name)
        return look_up("127.0.0.1", *rest, **more)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.looked_up = [], []
        server.at = lambda host, path: f"http://{host}:{server.server_port}{path}"
        monkeypatch.setattr(socket, "getaddrinfo", ours)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def public(monkeypatch):
    """Let our server pass for one on the internet."""
    monkeypatch.setattr(web, "is_private", lambda host: host == "inside.example")


def fetch(url):
    return call("fetch_url", url=url)


@pytest.mark.parametrize(
    "host",
    """127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
    224.0.0.1 255.255.255.255 ::1 :: fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1
    ::127.0.0.1 64:ff9b::a00:1 2002:a00:1:: localhost LOCALHOST. app.localhost printer.local
    db.internal intranet 2130706433 127.1 0x7f.0x1 0177.0.0.1""".split(),  # noqa: SIM905
)
def test_a_private_address(host):
    assert is_private(host)


@pytest.mark.parametrize(
    "host",
    ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "example.org.", "localhost.dev"],
)
def test_a_public_address(host):
    assert not is_private(host)


async def test_a_page_comes_as_text(box, site, public):
    url = site.at("a.example", "/docs/page")
    assert (await result_of(box("web", "web"), fetch(url))).text == (
        f"Café\n\n# Menu\n\nTea and cake <{site.at('a.example', '/cake')}>.\n\n"
        "- one\n- two\n\n```\na\n  b\n```"
    )
    assert site.seen == [(f"a.example:{site.server_port}", "/docs/page")]
    assert site.looked_up.count("a.example") == 1  # A second answer could differ from the first.


@pytest.mark.parametrize("limit", [50_000, 9_000])
async def test_following_the_notes_reads_a_long_page_whole(box, site, public, limit):
    url, whole = site.at("a.example", "/long"), ""
    while url:
        result = await result_of(box("web", "web"), fetch(url), limit=limit)
        assert result.gist.endswith(f" of {len(LONG):,} characters")
        text = result.text
        note = re.search(r"\n\[.* To go on, fetch (.*)\]$", text)
        whole, url = (whole + text[: note.start()], note[1]) if note else (whole + text, None)
    assert whole == LONG
    assert len(site.seen) > 2


async def test_each_host_asks_before_its_name_is_looked_up(box, site, public):
    toolbox, user = box("web"), Answerer("always", "no")
    urls = [site.at(host, "/latin") for host in ("a.example", "A.example", "b.example")]
    results = [await result_of(toolbox, fetch(url), user) for url in urls]
    assert [result.status for result in results] == ["ok", "ok", "denied"]
    assert results[0].text == "café"
    assert [question.detail for question in user.asked] == [urls[0], urls[2]]
    assert "b.example" not in site.looked_up


async def test_a_redirect_asks_again_only_for_another_host(box, site, public):
    user = Answerer("once", "once", "no")
    near, far = (site.at("a.example", f"/?to={to}") for to in ("/latin", site.at("b.example", "/")))
    assert (await result_of(box("web"), fetch(near), user)).text == "café"
    assert (await result_of(box("web"), fetch(far), user)).status == "denied"
    assert user.asked[2].title.startswith("Follow a redirect to b.example")
    assert not any(host.startswith("b.") for host, _ in site.seen)


@pytest.mark.parametrize("host", ["127.0.0.1", "a.example"])
async def test_allow_does_not_cover_a_private_address_or_a_name_for_one(box, site, host):
    toolbox, url = box("web", "web,fetch_url"), site.at(host, "/latin")
    assert (await result_of(toolbox, fetch(url))).status == "denied"
    assert not site.seen
    assert (await result_of(toolbox, fetch(url), user := Answerer("once"))).text == "café"
    assert "a private address" in user.asked[0].title


async def test_allow_does_not_cover_a_redirect_to_a_private_address(box, site, public):
    url = site.at("a.example", f"/?to={site.at('inside.example', '/latin')}")
    assert (await result_of(box("web", "web"), fetch(url))).status == "denied"
    assert len(site.seen) == 1


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("{site}/missing", "status 404. Gone"),
        ("{site}/loop", "redirects more than"),
        ("{site}/huge", "larger than the limit"),
        ("{site}/zip", "not text"),
        ("{site}/?to=file:///a.txt", "starts with https://"),
        ("{nowhere}", "Cannot fetch"),
        ("a.example", "starts with https://"),
        ("http://a.example:99999", "Cannot fetch"),
        ("http://trusted.example@a.example", "may not hold a user name"),
        ("http://a.example:port", "not an address"),
    ],
)
async def test_a_failed_fetch_says_why(box, site, public, nowhere, url, cause):
    url = url.format(site=site.at("a.example", ""), nowhere=nowhere)
    result = await result_of(box("web", "web"), fetch(url))
    assert result.status == "error"
    assert cause in result.text

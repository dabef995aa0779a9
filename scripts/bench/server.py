"""The servers that are measured against.

The main one has a process of its own. Its prompt says what to send: a word to an event.
"""

import multiprocessing
import random
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from itertools import count, islice
from typing import Any

SHAPES = ("markdown", "code", "paragraph")
_ORDER = re.compile(r"What is (\w+) (\d+) at (\d+), number (\d+)\?")
_STREAMS = ("messages", "responses", "completions")
_serials = count(100_000)


def order(shape: str, words: int, rate: int = 0) -> tuple[str, str, str]:
    """Return a prompt, and the first and the last word of its reply."""
    serial = next(_serials)
    return f"What is {shape} {words} at {rate}, number {serial}?", *_ends(serial)


def _ends(serial: int) -> tuple[str, str]:
    """One character each: a client that draws only changed cells may send a word in pieces."""
    code = 0x2A00 + serial % 128 * 2  # Rare mathematical signs.
    return chr(code), chr(code + 1)


def _pieces(shape: str) -> Iterator[str]:
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(2000)]

    def prose(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    def code() -> str:
        return f"def {prose(1)}(x):\n    return f(x, '{prose(2)}') + 1  # {prose(3)}\n"

    while True:
        text = {"code": code(), "paragraph": f"{prose(12)}. "}.get(shape) or (
            f"## {prose(4)}\n\n{prose(30)} **{prose(2)}** `{prose(1)}` {prose(30)}.\n\n"
            f"- {prose(12)}\n- {prose(12)}\n\n```python\n{code()}{code()}```\n\n"
            f"| a | b |\n|---|---|\n| {prose(2)} | {prose(3)} |\n\n"
        )
        yield from re.findall(r"\S+\s*", text)


@cache
def _chunks(stream: str, shape: str, words: int) -> list[bytes]:
    body = "".join(islice(_pieces(shape), words))
    if shape == "code":
        body = f"```python\n{body}\n```"
    reply = import_module("tests.support.server").Reply(f"A@@\n\n{body}\n\nZ@@", thinking="")
    return list(getattr(import_module("tests.support.streams"), stream)({"model": "m"}, reply))


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_error(404)

    def send_at_once(self, data: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class _Handler(QuietHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        stream = self.path.rpartition("/")[2]
        orders = _ORDER.findall(body, body.rfind("What is "))
        if not (stream in _STREAMS and orders):
            self.send_error(404)
            return
        shape, words, rate, serial = orders[-1]
        chunks, began = _chunks(stream, shape, int(words)), time.perf_counter()
        first, last = (end.encode() for end in _ends(int(serial)))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with suppress(ConnectionError):
            for n, chunk in enumerate([*chunks, b""]):
                if int(rate):
                    time.sleep(max(began + n / int(rate) - time.perf_counter(), 0))
                data = chunk.replace(b"A@@", first).replace(b"Z@@", last)
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        self.close_connection = True


@contextmanager
def serving() -> Iterator[str]:
    for shape in SHAPES:  # Made now, so that no measurement waits for one.
        for words in (20, 500, 2000, 4000, 40_000):
            _chunks("completions", shape, words)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            process.kill()


def scripted_server() -> closing[Any]:
    """Start the tests' own server, which is told each reply in advance."""
    return closing(import_module("tests.support.server").Server())

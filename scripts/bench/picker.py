"""Time each key in the picker with 5,000 models."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from statistics import median, quantiles

from .terminal import APP, Figures, Terminal

MODELS = 5000
_QUERIES = ("claude opus 4", "gpt-5 mini", "qwen3 235b", "zzz")
_MOVES = ("\x1b[B",) * 5 + ("\x1b[6~",) * 5
_PARTS = (
    ("acme", "meta", "qwen", "openai", "anthropic", "mistralai"),
    ("claude-opus", "gpt-5", "qwen3", "llama", "gemma", "nemotron"),
    ("4b", "32b", "235b", "mini", "pro", "instruct"),
)
_DRAWN = "▏"  # The search field's cursor, which each frame of the picker has.


class _Listing(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        if not self.path.endswith("/v1/models"):
            self.send_error(404)
            return
        chance = random.Random(1)
        ids = ("{}/{}-{}-{}".format(*map(chance.choice, _PARTS), n) for n in range(MODELS))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"id": model} for model in ids]}).encode())


def picker(home: Path) -> Figures:
    with HTTPServer(("127.0.0.1", 0), _Listing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        with Terminal([APP, "--base-url", address, "--model", "acme"], home) as terminal:
            terminal.wait_for("for commands")
            terminal.rest(3)
            terminal.time("\x14", "acme/")
            terminal.rest(2)
            times = []
            for key in (*_MOVES, *"".join(f"{query}\x15" for query in _QUERIES)):
                times.append(terminal.time(key, _DRAWN) * 1000)
                terminal.rest(0.1)
        server.shutdown()
    yield "A key in the picker, with 5,000 more models, median (ms)", median(times)
    yield "The same, p95 (ms)", quantiles(times, n=20)[-1]

"""All of `-p` on each wire, against a bare Python that imports the same basics and posts once."""

import json
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from statistics import median

from .server import QuietHandler, order
from .terminal import APP, Figures, environment

RUNS, STEPS = 7, 20
WIRES = {
    "Chat Completions": ("deepseek", "deepseek-flash", "chat/completions"),
    "Messages": ("anthropic", "claude-opus-5-5", "messages"),
    "Responses": ("openai", "gpt-5.5", "responses"),
    "Gemini": ("gemini", "gemini-helium", "alt=sse"),
    "Ollama": ("ollama", "gpt-oss:20b", "api/chat"),
}
LOOP = ("--tools", "read", "-p", "Read on.")
BARE = """\
import asyncio, sqlite3, sys, httpx2
async def main():
    async with httpx2.AsyncClient() as client:
        body = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
        print((await client.post(sys.argv[1], json=body)).text)
asyncio.run(main())
"""


class _Handler(QuietHandler):
    """Answers at once. With tools on offer, it first reads one file in each step."""

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        provider = next((name for name, _, end in WIRES.values() if self.path.endswith(end)), None)
        if provider is None:
            self.send_error(404)
            return
        body, done = json.loads(sent), sent.count(b"The last line")
        reply = import_module("tests.support.server").Reply()
        if "tools" in body and done < STEPS - 1:
            reply.calls = [("read_file", {"path": f"{done}.txt"})]
        data = b"".join(import_module("tests.support.streams").stream_of(provider, body, reply))
        self.send_at_once(data)


@contextmanager
def serving(home: Path) -> Iterator[str]:
    """Start a server, and point every provider of a home at it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        (home / "zeph-tui/config.toml").write_text(
            "".join(
                f'[providers.{name}]\nbase_url = "{url}"\napi_key = "any"\nmodel = "{model}"\n'
                for name, model, _ in WIRES.values()
            )
        )
        (home / "zeph-tui/config.toml").chmod(0o600)
        for n in range(STEPS):
            (home / f"{n}.txt").write_text("A line of an ordinary file.\n" * 70 + "The last line\n")
        yield url
        server.shutdown()


def headless(home: Path) -> Figures:
    with serving(home) as url:
        bare = [sys.executable, "-c", BARE, f"{url}/v1/chat/completions"]
        commands = {}
        for wire, (name, *_) in WIRES.items():
            app = [APP, "--provider", name]
            commands[f"All of `-p`, {wire}"] = [*app, "-p", "hi"]
            commands[f"`-p`, {STEPS} steps of `read_file`, {wire}"] = [*app, *LOOP]
        bare_seconds, shares = [], {name: list[float]() for name in commands}
        for _ in range(RUNS):
            for name, command in commands.items():
                bare_seconds.append(_seconds(bare, home))  # Side by side, so that load cancels out.
                shares[name].append(_seconds(command, home) / bare_seconds[-1])
    yield "A bare Python that posts once (ms)", median(bare_seconds) * 1000
    for name, each in shares.items():
        yield f"{name} (% of that)", median(each) * 100


def jsonl(home: Path) -> Figures:
    """The processor's time, since a paced reply takes as long whatever is done with it."""
    for words, rate in ((20, 0), (40_000, 0), (2000, 1000)):
        shares = []
        for _ in range(RUNS):
            prompt, *_ends = order("markdown", words, rate)
            whole, lines = (
                _cpu_seconds([APP, "-p", prompt, f], home) for f in ("--json", "--jsonl")
            )
            shares.append(lines / whole)
        pace = f"{rate:,} a second" if rate else "once"
        yield f"`--jsonl`, {words:,} words at {pace} (% of `--json`)", median(shares) * 100


def _cpu_seconds(command: Sequence[str], home: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    _seconds(command, home)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _seconds(command: Sequence[str], home: Path) -> float:
    began = time.perf_counter()
    subprocess.run(
        command, input=b"", env=environment(home), cwd=home, capture_output=True, check=True
    )
    return time.perf_counter() - began

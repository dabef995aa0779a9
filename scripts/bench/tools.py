"""Tools: the time between the steps of a loop, what MCP servers cost, and memory in a long run."""

import json
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from .request import prose
from .server import scripted_server
from .stream import MODELS
from .terminal import APP, LETTERS, Figures, Terminal, environment

_STEPS = 505
_ENDS = {"steps 2 to 12": slice(1, 12), "steps 490 to 500": slice(489, 500)}
_MCP_SERVER = Path(__file__).parents[2] / "tests/support/old_mcp_server.py"
_TURNS, _CHATS, _TURNS_A_ROUND = 1000, 3, 50
_NEW, _NEXT, _CLOSE = "\x1b[15~", "\x1b[18~", "\x1b[19~"  # F5, F7 and F8.


def steps(home: Path) -> Figures:
    """Time each gap from a reply's last byte to the next request's, at the tests' own server.

    In a gap the reply is read and saved, a 1 kB file is read, and a request is built and sent.
    The window is so large that the job never compacts.
    """
    for n in range(_STEPS):
        (home / f"{n}.txt").write_text(prose(1000))
    for provider, model in MODELS.items():
        for place, send in (("-p", _in_a_script), ("the app", _in_the_app)):
            with scripted_server() as server:
                arrivals = note_arrivals(server)
                calls = [("read_file", {"path": f"{n}.txt"}) for n in range(_STEPS)]
                replies = [server.will(text="On.", calls=[call]) for call in calls]
                server.will(text="Finished.")
                server.admits = lambda _: None
                (home / "loop.toml").write_text(
                    f'[providers.{provider}]\nbase_url = "{server.url}/{provider}"\n'
                    'api_key = "any"\ncontext = 1_000_000'
                )
                flags = ["--config", "loop.toml", "--provider", provider, "-m", model]
                send([APP, *flags, "--mode", "agent", "--max-steps", "600", "Read on."], home)
            ends = [reply.sent[-1][0] for reply in replies]
            gaps = [(start - end) * 1000 for end, start in zip(ends, arrivals[1:], strict=True)]
            for name, part in _ENDS.items():
                yield f"Between steps, {provider}, {place}, {name} (ms)", median(gaps[part])


def note_arrivals(server: Any) -> list[float]:
    """The server's own work comes after this. Its checks would take minutes, and are left out."""
    arrivals: list[float] = []

    def receive(handler: Any) -> None:
        handler.content = handler.rfile.read(int(handler.headers["Content-Length"]))
        if handler.path.endswith("/show"):
            handler.answer(json.loads(handler.content))
            return
        arrivals.append(time.monotonic())
        provider, body = handler.path.split("/")[1], json.loads(handler.content)
        reply = server.next_reply(body)
        handler.send(reply, import_module("tests.support.streams").stream_of(provider, body, reply))

    server.RequestHandlerClass = type("Timed", (server.RequestHandlerClass,), {"do_POST": receive})
    return arrivals


def _in_a_script(command: list[str], home: Path) -> None:
    subprocess.run(
        [*command, "-p"], input=b"", env=environment(home), cwd=home, capture_output=True
    ).check_returncode()


def _in_the_app(command: list[str], home: Path) -> None:
    with Terminal(command, home) as terminal:
        terminal.wait_for("Finished.")


def servers(home: Path) -> Figures:
    entry = {"command": sys.executable, "args": ["-I", "-S", str(_MCP_SERVER)]}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": dict.fromkeys("abc", entry)}))
    launches = {"no server": [], "three servers": ["--mcp-config", "mcp.json", "--tools", "mcp"]}
    for name, flags in [*launches.items()] * 3:
        with Terminal([APP, "--provider", "box", *flags], home) as terminal:
            yield f"Launch to the first key, {name} (ms)", terminal.launch_ms(LETTERS[-1])
            p95 = quantiles(terminal.echoes(60, 0.03), n=20)[-1]
            yield f"Key echo in the next 2 s, p95, {name} (ms)", p95 * 1000
            terminal.rest(3)
            if flags:
                terminal.time("/mcp\r", "ready, with")
            yield f"Key echo after that, {name} (ms)", median(terminal.echoes(30, 0.02)) * 1000
            terminal.rest(3)
            before = terminal.wake_ups
            terminal.rest(5)
            yield f"5 s idle: wake-ups, {name}", terminal.wake_ups - before
            yield f"Memory, {name} (MiB)", terminal.mebibytes


def soak(home: Path) -> Figures:
    """Take 1,000 turns, three chats at a time, with a tool call in each turn."""
    (home / "a.txt").write_text(prose(4000))
    with scripted_server() as server:
        server.admits = lambda _: None
        (home / "soak.toml").write_text(
            f'[providers.anthropic]\nbase_url = "{server.url}/anthropic"\napi_key = "any"'
        )
        flags = ["--config", "soak.toml", "--provider", "anthropic", "--tools", "read"]
        with Terminal([APP, *flags], home) as terminal:
            terminal.wait_for("anything")
            for turn in range(1, _TURNS + 1):
                if turn % _TURNS_A_ROUND == 1:
                    terminal.type(_NEW * (_CHATS - 1))
                server.will(text="On.", calls=[("read_file", {"path": "a.txt"})])
                server.will(text=f"{prose(1500)}\n\n```python\nx = {turn}\n```\n\nEnd{turn}.")
                terminal.time(f"{_NEXT}What is in a.txt, line {turn}?\r", f"End{turn}.")
                server.forget()
                if turn % _TURNS_A_ROUND == 0:
                    terminal.rest(0.2)
                    terminal.type(_CLOSE * _CHATS)
                    terminal.rest(0.5)
                if turn % 200 == 0:
                    yield f"Memory after {turn:,} turns (MiB)", terminal.mebibytes

"""The same work in other clients, by turns with ours, so that the machine's load cancels out."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from importlib import import_module
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

from .project import made_up_project
from .server import QuietHandler, order
from .terminal import APP, LETTERS, Figures, Terminal, environment

_ROUNDS, _STEPS = 3, 90
_ECHOES = cycle(LETTERS[1:])
_MODEL = "gpt-oss-20b"
_PI = ["--offline", "--provider", "bench", "--model", _MODEL]
_CODEX_CONFIG = """\
model = "{model}"
model_provider = "bench"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false }}
projects."{home}".trust_level = "trusted"
model_providers.bench = {{ name = "bench", base_url = "{url}/v1", wire_api = "responses" }}
"""


def _installed(name: str) -> str:
    return shutil.which(name) or sys.exit(f"This needs {name} on PATH: see docs/performance.md.")


def _point_at(url: str, home: Path) -> None:
    (home / "zeph-tui/config.toml").write_text(
        f'[providers.box]\nbase_url = "{url}"\nmodel = "{_MODEL}"\n'
    )
    for folder in (".pi/agent", ".codex"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    entry = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "any"}
    providers = {"bench": entry | {"models": [{"id": _MODEL}]}}
    (home / ".pi/agent/models.json").write_text(json.dumps({"providers": providers}))
    (home / ".codex/config.toml").write_text(_CODEX_CONFIG.format(model=_MODEL, url=url, home=home))


def peers(home: Path) -> Figures:
    """Stream in each client's own screen."""
    config = (home / "zeph-tui/config.toml").read_text()
    _point_at(config.partition('base_url = "')[2].partition('"')[0], home)
    clients = {
        "ours": [APP, "--provider", "box"],
        "pi": [_installed("pi"), *_PI],
        "Codex": [_installed("codex"), "--no-daemon"],
    }
    for name, command in clients.items():
        with Terminal(command, home) as terminal:
            terminal.wait_for_echo()
            prompt, first, last = order("markdown", 20)
            waited = _sent(terminal, prompt, first)
            yield f"Enter to the first word, just after launch, {name} (ms)", waited
            terminal.wait_for(last)
            terminal.rest(3)

            prompt, _, last = order("markdown", 4000)
            yield f"4,000 tokens at once, {name} (ms)", _sent(terminal, prompt, last)
            terminal.rest(3)

            prompt, _, last = order("markdown", 2000, 200)
            before = terminal.cpu_seconds
            _sent(terminal, prompt, last)
            yield f"CPU for 10 s at 200 tokens a second, {name} (s)", terminal.cpu_seconds - before
            terminal.rest(2)
            yield f"Memory after that, {name} (MiB)", terminal.mebibytes


def _sent(terminal: Terminal, prompt: str, awaited: str) -> float:
    """Paste a prompt, and time from Enter. After fast typing, Codex takes Enter for a new line."""
    letter = next(_ECHOES)
    terminal.time(f"\x1b[200~{prompt}{letter}\x1b[201~", letter)
    terminal.type("\x7f")
    terminal.rest(0.05)
    return terminal.time("\r", awaited) * 1000


def job(home: Path) -> Figures:
    """Read a file, edit it and run a command, 30 times, with `-p` in a 3,000-file repository."""
    root = made_up_project(home / "project", 3000)
    author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for line in (["init"], ["add", "."], [*author, "commit", "-m", "Start"]):
        subprocess.run(["git", *line], cwd=root, check=True, capture_output=True)
    ours = [APP, "--provider", "box", "--max-steps", "200"]
    clients = {
        "pi": [_installed("pi"), *_PI],
        "`--allow`": [*ours, "--tools", "read,edit,shell", "--allow", "edit,shell"],
        "agent mode": [*ours, "--mode", "agent"],
    }
    times = {name: list[float]() for name in clients}
    with _job_server() as url:
        _point_at(url, home)
        for _ in range(_ROUNDS):
            for name, command in clients.items():
                times[name].append(_time_job([*command, "-p", "Work."], home, root))
    yield f"{_STEPS} steps in pi (s)", median(theirs := times.pop("pi"))
    for name, own in times.items():
        shares = (mine / other for mine, other in zip(own, theirs, strict=True))
        yield f"The same with {name} (% of pi)", median(shares) * 100


def _time_job(command: list[str], home: Path, root: Path) -> float:
    began = time.perf_counter()
    subprocess.run(
        command, input=b"", env=environment(home), cwd=root, capture_output=True, check=True
    )
    seconds = time.perf_counter() - began
    edited = sum("Edited" in (root / _file(n)).read_text() for n in range(_STEPS // 3))
    if edited != _STEPS // 3:
        sys.exit(f"{command[0]} made only {edited} of its edits.")
    subprocess.run(["git", "checkout", "."], cwd=root, check=True, capture_output=True)
    os.sync()
    return seconds


def _file(number: int) -> str:
    return f"part0/folder{number}/{number * 20}.py"


def _call(step: int, *, is_pi: bool) -> tuple[str, dict[str, Any]]:
    path, old = _file(step // 3), f"File {step // 3 * 20}."
    read: dict[str, Any] = {"path": path}
    command: dict[str, Any] = {"command": f"wc -l {path}"}
    edit: dict[str, Any]
    if is_pi:
        edit = {"path": path, "edits": [{"oldText": old, "newText": "Edited."}]}
        return [("read", read), ("edit", edit), ("bash", command)][step % 3]
    edit = {"path": path, "old": old, "new": "Edited."}
    return [("read_file", read), ("edit_file", edit), ("run_shell", command)][step % 3]


class _JobHandler(QuietHandler):
    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        step, reply = sent.count(b'"tool_call_id"'), import_module("tests.support.server").Reply()
        if step < _STEPS:
            reply.calls = [(*_call(step, is_pi=b'"bash"' in sent), f"call_{step}")]
        body = {"model": _MODEL, "messages": [{}], "stream_options": {"include_usage": True}}
        data = b"".join(import_module("tests.support.streams").completions(body, reply))
        self.send_at_once(data)


@contextmanager
def _job_server() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _JobHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()

"""The measurements. Each runs once in an empty home, and yields named figures."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from zeph_tui.base.text import counted
from zeph_tui.store.saving import save_chat
from zeph_tui.store.store import Store

from .echo import diff, flood
from .headless import headless, jsonl
from .history import made_up
from .peers import job, peers
from .picker import picker
from .project import checkpoints, project, search
from .sandbox import sandbox
from .server import SHAPES, order
from .terminal import APP, Figures, Terminal
from .tools import servers, soak, steps

_WIRES = {"Chat Completions": "box", "Messages": "anthropic", "Responses": "openai"}
_CONFIG = """\
reasoning_effort = "low"
[providers.box]
base_url = "{url}"
model = "gpt-oss-20b"
[providers.anthropic]
base_url = "{url}"
api_key = "any"
[providers.openai]
base_url = "{url}"
api_key = "any"
"""
_BARE = """\
from textual.app import App
from textual.widgets import TextArea
class Bare(App):
    def compose(self):
        yield TextArea()
Bare().run()
"""
_SETTLE_SECONDS = 3


def set_up(home: Path, url: str) -> None:
    (home / "zeph-tui").mkdir()
    (home / "zeph-tui/config.toml").write_text(_CONFIG.format(url=url))


def start(home: Path) -> Figures:
    for name, command in [
        ("a bare Textual app", [sys.executable, "-c", _BARE]),
        ("ours", [APP]),
    ] * 5:
        with Terminal(command, home) as terminal:
            yield f"Launch to the first key, {name} (ms)", terminal.launch_ms()
        (home / "zeph-tui/chats.db").unlink(missing_ok=True)


def skills(home: Path) -> Figures:
    """In agent mode, so that the skills are in use."""
    words = "Use this when a task needs one of the steps that it describes. " * 5
    for n in range(100):
        for name in (f"skills/task-{n}/SKILL.md", f"commands/job-{n}.md"):
            (file := home / "many/.claude" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"---\ndescription: {words}\nargument-hint: [file]\n---\n{words * 20}")
    link = home / ".claude"
    for has_many in [False, True] * 5:
        where = "200 skills and commands" if has_many else "none"
        if has_many:
            link.symlink_to("many/.claude")
        with Terminal([APP, "--mode", "agent"], home) as terminal:
            yield f"Launch to the first key, with {where} (ms)", terminal.launch_ms()
            terminal.rest(_SETTLE_SECONDS)
            yield f"The palette opens, with {where} (ms)", terminal.drawing_ms("\x15/")
            yield f"A key in it, with {where} (ms)", terminal.drawing_ms("t")
        (home / "zeph-tui/chats.db").unlink(missing_ok=True)
        link.unlink(missing_ok=True)


def first(home: Path) -> Figures:
    for wire, provider in _WIRES.items():
        with Terminal([APP, "--provider", provider], home) as terminal:
            terminal.wait_for("anything")
            yield f"First word, {wire}, Enter at the first frame (ms)", _first_word(terminal)
        with Terminal([APP, "--provider", provider], home) as terminal:
            terminal.wait_for("anything")
            echoes = terminal.echoes(60, 0.03)
            yield f"Key echo while its client loads, {wire}, p95 (ms)", _p95(echoes)
            terminal.rest(_SETTLE_SECONDS)
            yield f"First word, {wire}, once it has (ms)", _first_word(terminal)


def burst(home: Path) -> Figures:
    for shape in SHAPES:
        with _ready(home) as terminal:
            for words in (4000, 40_000):
                prompt, _, last = order(shape, words)
                yield f"{words:,} tokens at once, {shape} (ms)", _sent(terminal, prompt, last)
                terminal.rest(1)


def paced(home: Path) -> Figures:
    with _ready(home) as terminal:
        prompt, first_word, last = order("markdown", 2000, 200)
        before = terminal.cpu_seconds
        _sent(terminal, prompt, first_word)
        echoes = terminal.echoes(80, 0.087)
        terminal.wait_for(last)
        yield "10 s at 200 tokens a second: CPU (s)", terminal.cpu_seconds - before
        yield "The same: key echo p95 (ms)", _p95(echoes)
        terminal.rest(_SETTLE_SECONDS)
        yield "The same: memory after (MiB)", terminal.mebibytes
        cpu, wake_ups = terminal.cpu_seconds, terminal.wake_ups
        terminal.rest(5)
        yield "5 s idle: CPU (s)", terminal.cpu_seconds - cpu
        yield "5 s idle: wake-ups", terminal.wake_ups - wake_ups


def chats(home: Path) -> Figures:
    for count in (1, 8):
        with _ready(home) as terminal:
            for n in range(count):
                if n:
                    terminal.time("/new\r", "you pick")
                _sent(terminal, *order("markdown", 4000, 200)[:2])
            echoes = terminal.echoes(80, 0.087)
            yield f"Key echo, {counted(count, 'chat')} streaming, p95 (ms)", _p95(echoes)
        (home / "zeph-tui/chats.db").unlink()


def long(home: Path) -> Figures:
    with _ready(home) as terminal:
        yield from _responsiveness(terminal, "turn 1")
        yield "First word, turn 2 (ms)", _first_word(terminal)
        for _ in range(27):
            _sent(terminal, *order("markdown", 500)[::2])
            terminal.rest(0.05)
        yield from _responsiveness(terminal, "turn 30")
    with closing(Store(home / "zeph-tui/chats.db")) as store:
        store.ask(partial(save_chat, chat=made_up("big", 500), keys=()), writes=True)
    with _ready(home, "--resume", "big") as terminal:
        yield from _responsiveness(terminal, "1,000 messages")


def _responsiveness(terminal: Terminal, when: str) -> Figures:
    terminal.rest(0.5)
    yield f"Key echo, {when} (ms)", _ms(median(terminal.echoes(30, 0.02)))
    yield f"First word, {when} (ms)", _first_word(terminal)
    terminal.rest(0.5)
    for columns in (100, 120):
        yield f"A resize, {when} (ms)", _ms(terminal.resize(columns, "anything"))
        terminal.rest(0.3)


def _ready(home: Path, *flags: str) -> Terminal:
    terminal = Terminal([APP, "--provider", "box", *flags], home)
    terminal.wait_for("anything")
    terminal.rest(_SETTLE_SECONDS / 2)
    return terminal


def _first_word(terminal: Terminal) -> float:
    prompt, first_word, last = order("markdown", 20)
    waited = _sent(terminal, prompt, first_word)
    terminal.wait_for(last)
    return waited


def _sent(terminal: Terminal, prompt: str, awaited: str) -> float:
    """Type a prompt, and time from Enter."""
    terminal.time(prompt, prompt[-7:])
    terminal.rest(0.05)
    return _ms(terminal.time("\r", awaited))


def _p95(seconds: list[float]) -> float:
    return _ms(quantiles(seconds, n=20)[-1])


def _ms(seconds: float) -> float:
    return seconds * 1000


ROWS = {
    row.__name__: row
    for row in (
        start,
        skills,
        first,
        burst,
        paced,
        chats,
        long,
        headless,
        peers,
        job,
        jsonl,
        steps,
        servers,
        sandbox,
        picker,
        project,
        checkpoints,
        search,
        flood,
        diff,
        soak,
    )
}

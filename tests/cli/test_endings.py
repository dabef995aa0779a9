"""However the command ends, the terminal is as it was and nothing is lost."""

import os
import re
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.server import KEY
from tests.support.terminal import Terminal, command
from zeph_tui.config.files import chats_file

BOX = ("--provider", "box", "-m", "m", "--no-clarify")
ENDING = [signal.SIGTERM, signal.SIGHUP, signal.SIGINT]
WITH_A_BUG = """
import os, sys
from zeph_tui.cli import main
from zeph_tui.ui.app import ChatApp
from zeph_tui.ui.composer.widget import Composer

def bug():
    raise RuntimeError(os.environ["OPENAI_API_KEY"])

async def in_a_worker():
    bug()

def on_bang(self, *_, usual=getattr(Composer, "{method}")):
    if self.text.endswith("!"):
        {action}
    return usual(self, *_)

Composer.{method} = on_bang
sys.exit(main())
"""


def midway(terminal):
    """Have half a reply on screen, and a draft."""
    terminal.wait_for("early")
    terminal.type("my draft")
    terminal.wait_for("my draft")


def assert_nothing_is_lost(run):
    (turn,) = run("export --format json").json["turns"]
    assert (turn["text"].strip(), turn["stop"]) == ("early", "cancelled")
    with closing(sqlite3.connect(chats_file())) as database:
        assert "my draft" in str(database.execute("SELECT * FROM drafts").fetchall())


@pytest.fixture
def half_a_reply(configure, server):
    server.will(text="early late", pause_after="early")


@pytest.mark.parametrize("number", ENDING)
def test_a_signal(half_a_reply, run, home, number):
    with Terminal(*BOX, "hi", cwd=home) as terminal:
        midway(terminal)
        assert {b"1049", b"25", b"1000", b"2004", "termios"} <= set(terminal.left_on)
        terminal.signal(signal.SIGCONT)  # A shell sends one with each.
        terminal.signal(number)
        assert (terminal.exit_status(), terminal.left_on) == (128 + number, [])
    assert_nothing_is_lost(run)


@pytest.mark.parametrize("sends_sighup", [True, False])
def test_a_terminal_that_vanishes(half_a_reply, run, home, sends_sighup):
    with Terminal(*BOX, "hi", cwd=home, is_controlling=sends_sighup) as terminal:
        midway(terminal)
        terminal.vanish()
        assert terminal.exit_status() == 128 + signal.SIGHUP
    assert_nothing_is_lost(run)


@pytest.mark.parametrize(
    ("method", "action"),
    [
        ("scroll_cursor_visible", "bug()"),
        ("scroll_cursor_visible", "self.run_worker(in_a_worker)"),
        ("render_line", "bug()"),
    ],
    ids=["handler", "worker", "render"],
)
def test_a_bug(half_a_reply, run, home, method, action):
    program = [sys.executable, "-c", WITH_A_BUG.format(method=method, action=action)]
    with Terminal(*BOX, "hi", cwd=home, program=program, TMPDIR=str(home)) as terminal:
        midway(terminal)
        terminal.type("!")
        assert (terminal.exit_status(), terminal.left_on) == (1, [])
    (log,) = home.glob("*.log")
    last_words = terminal.output.decode().rpartition("\x1b[?1049l")[2]
    assert str(log) in last_words and "Traceback" not in last_words
    assert "in bug" in log.read_text() and KEY not in log.read_text() + terminal.output.decode()
    assert_nothing_is_lost(run)


def test_a_signal_while_the_editor_is_open(half_a_reply, run, home):
    editor = "sh -c 'echo editing; exec sleep 600'"
    with Terminal(*BOX, "hi", cwd=home, VISUAL=editor) as terminal:
        midway(terminal)
        terminal.type("\x07")
        terminal.wait_for("editing")
        terminal.signal(signal.SIGTERM)
        assert (terminal.exit_status(), terminal.left_on) == (143, [])
    assert_nothing_is_lost(run)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs a shell with job control")
def test_suspending_under_a_shell(half_a_reply, run, home):
    bash = ["bash", "--norc", "--noediting", "-i", "-b"]
    with Terminal(cwd=home, program=bash, PS1="", HISTFILE=os.devnull) as terminal:
        app = shlex.join([*command(), *BOX, "hi"])
        terminal.type(f"sh -c 'echo $$ >pid; exec \"$@\"' - {app}\r")
        midway(terminal)
        for then in ("bg; fg", "kill %1"):
            if "fg" in then:
                terminal.type("\x1a")
            else:
                os.kill(int((home / "pid").read_text()), signal.SIGTSTP)
            terminal.wait_for("Stopped")
            assert terminal.left_on == []
            terminal.type(f"{then}\r")
            if "fg" in then:
                terminal.wait_until_gone("Stopped")
                terminal.wait_for("│ my draft")
        terminal.wait_for("Exit 143")
        assert terminal.left_on == []
    assert_nothing_is_lost(run)


@pytest.mark.parametrize("number", ENDING)
def test_a_signal_keeps_a_headless_reply(half_a_reply, run, number):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command(), "-p", "hi", *BOX], **pipes) as child:
        assert child.stdout.read(5) == b"early"
        child.send_signal(number)
        assert (child.wait(60), child.stderr.read()) == (128 + number, b"zeph-tui: Stopped.\n")
    (turn,) = run("export --format json").json["turns"]
    assert (turn["text"].strip(), turn["stop"]) == ("early", "cancelled")


def with_output(output, line, **streams):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE} | streams
    done = subprocess.run([*command(), *line.split()], stdout=output, env=variables, **streams)
    return done.returncode, (done.stderr or b"").decode()


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        f"-p hi {' '.join(BOX)}",
        "-p hi --dry-run",
        "models --provider openai --json",
        "triage hello",
        "export",
        "stats",
        "doctor",
        "completions fish",
    ],
)
def test_a_closed_pipe_ends_it_quietly(run, line):
    run("-p hi", *BOX)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        status, said = with_output(pipe, line)
    assert (status, re.sub(r".*not listed live.*\n", "", said)) == (0, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")  # noqa: PTH110
def test_a_full_disk_is_named():
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        status, said = with_output(full, "triage hello")
    assert status == 1 and said.endswith("could not be written: No space left on device.\n")


@pytest.mark.parametrize(
    "line", ["-p hi", "triage", "triage --jsonl", "import", "doctor --config /dev/zero"]
)
def test_an_endless_input_is_refused(line, home):
    with open("/dev/zero", "rb") as zeros, (home / "out").open("wb") as output:  # noqa: PTH123
        status, said = with_output(output, line, stdin=zeros)
    cause = "is binary" if line == "import" else "the limit of"  # An import reads as it goes.
    assert status == 2 and cause in said + (home / "out").read_text()

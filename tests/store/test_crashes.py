"""Real processes: killed at any point, and many at once."""

import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from statistics import median

import pytest

from tests.support.chat import ON_EACH_WIRE, texts_in
from tests.support.server import KEY, Server
from tests.support.terminal import Terminal, command
from zeph_tui.config.files import chats_file
from zeph_tui.store import loading
from zeph_tui.store.store import Store

THINKING, TEXT = (" ".join(f"{letter}{n}" for n in range(30)) for letter in "tw")
PACE = 0.025
KILLS = int(os.environ.get("ZEPH_TEST_KILLS", "12"))
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def stored(file):
    with closing(Store(file)) as store:
        assert store.ask(lambda db: db.execute("PRAGMA integrity_check").fetchone()[0]) == "ok"
        chat = store.ask(lambda db: loading.latest(db, with_headless=True))
        assert not store.warnings
    return chat.turns if chat else []


@contextmanager
def killed_at_the_end(arguments, folder, in_app):
    variables = {"XDG_DATA_HOME": str(folder), "GEMINI_API_KEY": KEY}
    if in_app:
        with Terminal(*arguments, cwd=folder, **variables) as terminal:
            yield terminal.drain
        return
    with subprocess.Popen(
        [*command(), "-p", *arguments], env=os.environ | variables, **QUIET
    ) as child:
        try:
            yield time.sleep
        finally:
            child.kill()


def kill_many_times(folder, host, model, in_app):
    """Each run continues the chat that the last one was killed in. Return the seconds lost."""
    folder.mkdir()
    chance, losses, sent = random.Random(folder.name), [], []
    with closing(Server()) as server:
        flags = ["-c", "--provider", host, "-m", model, "--base-url", f"{server.url}/{host}"]
        for run in range(max(KILLS // 4, 2)):
            server.script.clear()
            reply = server.will(thinking=THINKING, text=TEXT, pace=PACE)
            with killed_at_the_end([*flags, f"prompt{run}."], folder, in_app) as wait:
                deadline = time.monotonic() + 120
                while not reply.sent:  # A history that the server refused would never get here.
                    assert time.monotonic() < deadline, server.received[-1:]
                    wait(0.002)
                wait(max(chance.uniform(-0.1, 65 * PACE), 0))
                killed = time.monotonic()
            sent.append(f"prompt{run}.")
            turns = stored(folder / "zeph-tui/chats.db")
            assert [turn.prompt for turn in turns] == sent
            assert re.findall(r"prompt\d+\.", " ".join(texts_in(server.body))) == sent
            assert THINKING.startswith(turns[-1].thinking) and TEXT.startswith(turns[-1].text)
            kept = {*turns[-1].thinking.split(), *turns[-1].text.split()}
            words = ((at, re.search(rb'" ?([tw]\d+)"', data)) for at, data in reply.sent)
            lost = [killed - at for at, word in words if word and word[1].decode() not in kept]
            losses.append(max([0, *lost]))
    return losses


def test_kills_of_one_chat(home):
    trials = [
        (home / "a", "llamacpp", "m", False),
        (home / "b", "gemini", "gemini-helium", False),
        (home / "c", "ollama", "qwen3:8b", False),
        (home / "d", "vllm", "Qwen/Qwen3-8B", True),
    ]
    with ThreadPoolExecutor(len(trials)) as pool:
        losses = sorted(
            loss for part in pool.map(kill_many_times, *zip(*trials, strict=True)) for loss in part
        )
    # How long a save takes depends on the machine, so this is shown with -s and not asserted.
    print(f"\n{len(losses)} kills: median loss {median(losses):.2f} s, worst {losses[-1]:.2f} s")


@pytest.mark.parametrize("point", ["pondering", "early"])
@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE[:2])
def test_signed_histories_go_on_after_a_kill(run, server, home, provider, model, point):
    run(f"-p one -m {model}")
    server.will(thinking="pondering on", text="early late", pause_after=point)
    with killed_at_the_end(["-c", "two"], home / "data", in_app=False):
        deadline = time.monotonic() + 120
        while point not in "".join(t.thinking + t.text for t in stored(chats_file())):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert run("-p three -c").status == 0
    rest = ["two", "early", "three"] if point == "early" else ["two\n\nthree"]
    assert texts_in(server.body) == ["one", "The answer.", *rest]


WRITER = """
import sys
from zeph_tui.cli import main
sys.stdin.readline()
for turn in range(10):
    flags = ["-c"] * (turn % 2)
    assert main(["-p", f"{sys.argv[1]}-{turn}", "--provider", "box", "-m", "m", *flags]) == 0
"""


def test_eight_processes_at_once(configure):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    children = [subprocess.Popen([sys.executable, "-c", WRITER, str(n)], **pipes) for n in range(8)]
    for child in children:
        child.stdin.close()  # They start together, on a database that does not exist yet.
    for child in children:
        with child:
            assert (child.stderr.read(), child.wait(300)) == (b"", 0)
    with closing(Store(chats_file())) as store:
        turns = store.ask(lambda db: db.execute("SELECT prompt, text, stop FROM turns").fetchall())
    expected = [(f"{n}-{turn}", "The answer.", "end") for n in range(8) for turn in range(10)]
    assert sorted(map(tuple, turns)) == expected

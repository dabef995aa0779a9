"""The real app, killed while three chats stream. ZEPH_TEST_KILLS says how many times."""

import os
import random
import sqlite3
import time
from contextlib import closing

from tests.support.terminal import Terminal
from zeph_tui.config.files import chats_file

NEW_CHAT = "\x1b[15~"
WORDS, PACE = 150, 0.01


def reply_to(prompt):
    return " ".join(f"{prompt}/{n}" for n in range(WORDS))


def send(terminal, server, prompt, **how):
    reply = server.will(thinking="Hm.", text=reply_to(prompt), **how)
    terminal.type(f"{prompt}\r")
    deadline = time.monotonic() + 120
    while not reply.sent:
        assert time.monotonic() < deadline
        terminal.drain(0.002)


def stored_chats():
    with closing(sqlite3.connect(chats_file())) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        rows = database.execute("SELECT chat, prompt, text FROM turns ORDER BY rowid").fetchall()
    chats = {}
    for chat, prompt, text in rows:
        assert reply_to(prompt).startswith(text), "a reply is under another prompt"
        chats.setdefault(chat, []).append(prompt)
    return list(chats.values())


def test_no_prompt_is_lost_or_stored_under_another_chat(configure, server, home):
    chance, expected = random.Random(14), []
    for kill in range(int(os.environ.get("ZEPH_TEST_KILLS", "10"))):
        chats = [[f"{name}{kill}-one", f"{name}{kill}-two"] for name in "abc"]
        with Terminal("--provider", "box", "-m", "m", "--no-clarify", cwd=home) as terminal:
            terminal.wait_for("box")
            for number, (first, _) in enumerate(chats):
                terminal.type(NEW_CHAT * bool(number))
                send(terminal, server, first)
            for number, (_, second) in chance.sample(list(enumerate(chats, 1)), 3):
                terminal.type(f"\x1b{number}")
                send(terminal, server, second, pace=PACE, pause_after=f"/{WORDS - 2}")
            terminal.drain(max(chance.uniform(-0.2, WORDS * PACE), 0))
        server.forget()
        expected += chats
        assert stored_chats() == expected


def test_quitting_says_what_was_under_way_and_how_to_resume(configure, server, home, run):
    with Terminal("--provider", "box", "-m", "m", "--no-clarify", cwd=home) as terminal:
        terminal.wait_for("box")
        for prompt in ("apples", "pears"):
            send(terminal, server, prompt, pause_after="/3")
            terminal.wait_for(f"{prompt}/3")
            terminal.type(NEW_CHAT)
        terminal.type("/quit\r")
        assert terminal.exit_status() == 0
    said = terminal.output.decode().rpartition("\x1b[?1049l")[2]
    assert "Stopped the reply under way in 2 chats" in said
    resume = said.partition("zeph-tui ")[2].partition("#")[0]
    server.will(text=reply_to("more"))
    assert run(f"{resume} -p more").status == 0
    assert stored_chats() == [["apples", "more"], ["pears"]]

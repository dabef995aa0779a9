"""Edits, commands, the user's changes, kills, undo and redo in a seeded order."""

import asyncio
import os
import random
import subprocess
import sys
from itertools import count

import pytest

from tests.support.checkpoints import sh, tree
from zeph_tui.base.errors import UserError
from zeph_tui.project.checkpoints.checkpoints import Checkpoints

NAMES = ["a", "b", "c d", "x", "x/a", "x/y", "x/y/b"]
# An app that dies with its checkpoint open. The wait is for the file times' next tick.
KILLED = """
import asyncio, os, subprocess, sys, time, pathlib
from zeph_tui.project.project import Project
async def main(chat, turn, line):
    async with Project(pathlib.Path.cwd(), chat=chat).checkpoints.watching(turn) as watch:
        subprocess.run(["bash", "-c", line])
        time.sleep(0.02)
        os.utime(watch.last_seen)
        os.kill(os.getpid(), 9)
asyncio.run(main(*sys.argv[1:]))
"""


def files(state):
    return {name: each for name, each in state.items() if each[1] is not None}


@pytest.mark.parametrize("seed", range(int(os.environ.get("ZEPH_TEST_SEEDS", "3"))))
async def test_no_byte_is_lost(chat, project, seed):
    chance, serial = random.Random(seed), count()
    chat_id, access = chat.checkpoints._chat, chat.toolbox.project.access
    checkpoints, done, undone = chat.checkpoints, [], []

    def any_line():
        one, two = (f"'{name}'" for name in chance.sample(NAMES, 2))
        return chance.choice(
            [
                f'mkdir -p "$(dirname {one})"; echo {next(serial)} > {one}',
                f"echo {next(serial)} >> {one}",
                f"rm -rf {one}; echo {next(serial)} > {one}",
                f"rm -rf {one}; mkdir -p {one}",
                f"rm -rf {one}",
                f"mv {one} {two}",
                f"[ -f {one} ] && chmod 755 {one}",
                f"rm -rf {one}; ln -s nowhere {one}",
            ]
        )

    async def move(step, source, target, is_undo):
        if not source:
            with pytest.raises(UserError, match="nothing to"):
                await step("head")
            return
        target.append(turn := source.pop())
        wanted, expected = turn if is_undo else turn[::-1]
        start, outcome = tree(project), await step("head")
        end = tree(project)
        if start == expected:
            assert (end, outcome.kept) == (wanted, [])
        for name in {*start, *end, *wanted, *expected}:
            was, now = start.get(name), end.get(name)
            if name in files(start) and was != now:  # Only what the turn left may be replaced.
                assert was == expected.get(name) != wanted.get(name)
            if name in files(end) and was != now:
                assert now == wanted[name]
            if wanted.get(name) not in (expected.get(name), now):
                assert any(line.startswith((f"{name} ", f"{name}/")) for line in outcome.kept)

    actions = ["edit", "command", "undo"] * 12 + ["user", "redo"] * 8 + ["kill", "restart"] * 2
    for action in chance.sample(actions, len(actions)):
        before, line = tree(project), f"{any_line()}; {any_line()}; true"
        if action == "edit":
            await chat.call("write_file", path=chance.choice(NAMES), content=f"{next(serial)}\n")
        elif action == "command":
            await chat.shell(line)
        elif action == "user":
            sh(f"set +e; {line}")
        elif action == "kill":
            arguments = [sys.executable, "-c", KILLED, chat_id, f"killed{next(serial)}", line]
            assert await asyncio.to_thread(subprocess.call, arguments) == -9
            if tree(project) != before:
                done.append((before, tree(project)))
            (project / f"mine{next(serial)}").write_text("The user's, after the kill.")
            await checkpoints.diff()
        elif action == "restart":
            checkpoints = Checkpoints(access, chat_id, is_private=False)
        elif action == "undo":
            await move(checkpoints.undo, done, undone, is_undo=True)
        else:
            await move(checkpoints.redo, undone, done, is_undo=False)
        if action in ("edit", "command") and tree(project) != before:
            done.append((before, tree(project)))
    while done:
        await move(checkpoints.undo, done, undone, is_undo=True)
    assert len(list(project.glob("mine*"))) == 2

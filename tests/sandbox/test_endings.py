"""All that a command started ends with it, confined or not."""

import asyncio
import fcntl
import gc
import os
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.sandbox import needs
from tests.support.tools import until
from zeph_tui.project import shell
from zeph_tui.project.project import Project
from zeph_tui.project.shell import ShellCommand

pytestmark = needs("setsid", "timeout", "flock")

# Each child shares a lock, which shows from outside any namespace whether one still lives.
CHILDREN = """
exec 9> lock; flock 9
n=0
for start in "" "timeout 60" setsid nohup "setsid -f" "env -i"; do
    n=$((n + 1))
    $start sh -c "{trap} : > up$n; exec sleep 60" > /dev/null 2>&1 &
done
until [ "$(echo up?)" = "up1 up2 up3 up4 up5 up6" ]; do sleep 0.01; done
: > ready
"""
STUBBORN = CHILDREN.format(trap="trap '' TERM;")
APP = """
import asyncio, os, sys, pathlib
from zeph_tui.project.project import Project
from zeph_tui.project.shell import ShellCommand
command, sandbox = ShellCommand(sys.argv[1]), Project(pathlib.Path.cwd()).sandbox
if sys.argv[2] == "True":
    assert not sandbox.problem()
    asyncio.run(sandbox.run(command, os.environ, is_project_writable=True))
else:
    asyncio.run(command.run())
"""


@pytest.fixture(params=[True, False], ids=["confined", "unconfined"])
def is_confined(request, project):
    if request.param:
        request.getfixturevalue("bubblewrap")
    return request.param


@pytest.fixture
def begin(is_confined, project):
    def begin(command):
        if not is_confined:
            return asyncio.create_task(command.run(project))
        sandbox = Project(project).sandbox
        assert sandbox.problem() == ""
        return asyncio.create_task(sandbox.run(command, os.environ, is_project_writable=True))

    return begin


def all_have_ended():
    with Path("lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


async def test_a_descendant_with_neither_our_session_nor_our_variables(begin):
    inner = "sh -c ': > up; exec sleep 60'; :"
    line = f'exec 9> lock; flock 9; (setsid env -i sh -c "{inner}"; :) > /dev/null 2>&1 &'
    await begin(ShellCommand(f"{line} until [ -e up ]; do sleep 0.01; done", seconds=30))
    await until(all_have_ended)


async def test_on_exit(begin):
    await begin(command := ShellCommand(STUBBORN, seconds=30))
    assert command.status == 0
    await until(all_have_ended)


async def test_on_timeout(begin):
    await begin(command := ShellCommand(f"{STUBBORN} sleep 60", seconds=1))
    assert command.ending == "timed out"
    await until(all_have_ended)


async def test_a_stop_does_not_wait_out_the_grace(begin, monkeypatch):
    monkeypatch.setattr(shell, "_GRACE_SECONDS", 600)
    task = begin(command := ShellCommand(CHILDREN.format(trap="") + "sleep 60"))
    await until(Path("ready").exists)
    assert not all_have_ended()
    command.stop()
    await until(lambda: task.done() and all_have_ended())
    assert command.ending == "stopped"


@pytest.mark.parametrize("cancels", [1, 2, 3])
async def test_on_cancel(begin, is_confined, cancels):
    task = begin(ShellCommand(f": > .envrc; {STUBBORN} sleep 60"))
    await until(Path("ready").exists)
    for _ in range(cancels):
        task.cancel()
        await asyncio.sleep(0)
    await asyncio.wait([task])
    assert task.cancelled()
    await until(all_have_ended)
    await until(Path(".envrc.blocked" if is_confined else ".envrc").exists)
    del task
    gc.collect()  # An unclosed pipe would warn here.


async def test_on_a_kill_of_the_app(is_confined, home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(home))
    monkeypatch.setenv("PYTHONPATH", str(Path(shell.__file__).parents[2]))
    app = await asyncio.create_subprocess_exec(
        sys.executable, "-c", APP, f"{STUBBORN} sleep 60", str(is_confined)
    )
    try:
        await until(Path("ready").exists)
        assert not all_have_ended()
    finally:
        app.kill()
        await app.wait()
    await until(all_have_ended)


@pytest.mark.parametrize("turns", range(1, 9))
async def test_cancels_while_it_starts_leave_no_pipe_open(project, turns):
    before = psutil.Process().num_fds()
    task = asyncio.create_task((command := ShellCommand("sleep 60")).run(project))
    for _ in range(turns):
        await asyncio.sleep(0)
    while task.cancel():  # noqa: ASYNC110
        await asyncio.sleep(0)
    assert command.ending == "stopped"
    del task
    gc.collect()
    await until(lambda: psutil.Process().num_fds() <= before, 10)

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from zeph_tui.base.errors import UserError
from zeph_tui.project.shell import ShellCommand


async def ran(line, **limits):
    command = ShellCommand(line, **limits)
    await command.run()
    return command


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def is_gone(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize(
    ("line", "output", "status"),
    [
        ("echo out; echo err >&2; exit 3", "out\nerr\n", 3),
        ("cat; echo no input", "no input\n", 0),
        (r"printf '\033[31mred\033[0m \033]0;title\007\377\r\n10%%\r99%%'", "red \ufffd\n99%", 0),
        ("kill -9 $$", "", 137),
    ],
)
async def test_output_and_status(line, output, status):
    command = await ran(line)
    assert (command.output, command.outcome) == (output, f"exit status {status}")


async def test_a_long_output_keeps_both_ends():
    command = await ran("seq 100000", kept=100)
    assert command.output.startswith("1\n2\n") and command.output.endswith("99999\n100000\n")
    assert "588,795 characters left out" in command.output and command.status == 0


async def test_a_flood_and_a_command_that_never_ends_are_cut():
    assert (await ran("yes")).outcome == "stopped at the limit of 10 MB of output"
    command = await ran("trap '' TERM; sleep 100", seconds=0.2)
    assert (command.outcome, command.status) == ("stopped at the limit of 0.2 s", None)


async def test_a_child_left_in_the_background_is_ended():
    command = await ran("sleep 100 & echo $!")
    assert command.status == 0
    await until(lambda: is_gone(command.output))


@pytest.mark.parametrize("by_cancel", [False, True])
async def test_stopping_ends_the_children_and_keeps_the_output(by_cancel):
    command, seen = ShellCommand("sleep 100 & echo $!; wait"), asyncio.Event()
    task = asyncio.create_task(command.run(on_output=seen.set))
    await seen.wait()
    (task.cancel if by_cancel else command.stop)()
    await asyncio.wait([task])
    assert command.ending == "stopped" and task.cancelled() == by_cancel
    await until(lambda: is_gone(command.output))


async def test_it_dies_with_a_killed_parent(home):
    script = (
        "import asyncio; from zeph_tui.project.shell import ShellCommand as C;"
        "asyncio.run(C('sleep 100 & echo $! > pid; kill -9 $PPID; wait').run())"
    )
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    await asyncio.to_thread(subprocess.run, [sys.executable, "-c", script], env=os.environ | paths)
    await until(lambda: is_gone((home / "pid").read_text()))


async def test_a_command_that_cannot_start(home):
    with pytest.raises(UserError, match="cannot be started: No such file"):
        await ShellCommand("true").run(home / "gone")

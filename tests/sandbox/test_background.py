"""Background commands. Each server here is the test's own, or one of its commands."""

# ruff: noqa: ASYNC221, ASYNC240
import asyncio
import re
import socket
import subprocess
from pathlib import Path

import pytest

from tests.sandbox.test_endings import STUBBORN, all_have_ended
from tests.support.checkpoints import Worker
from tests.support.sandbox import SECRET, needs, put, python
from tests.support.terminal import command
from tests.support.tools import Answerer, until
from tests.tools.test_kills import QUIET, wait_until
from tests.ui.conftest import launch  # noqa: F401
from zeph_tui.project import background
from zeph_tui.project.sandbox import sandbox
from zeph_tui.tools.builtin import shell

pytestmark = [needs("setsid", "timeout", "flock"), pytest.mark.usefixtures("bubblewrap", "project")]
FLAGS = ["--provider", "box", "-m", "gpt-oss-20b", "--mode", "agent"]


class Chat(Worker):
    @property
    def background(self):
        return self.toolbox.project.background

    async def run(self, line, **more):
        return await self.call("run_shell", command=line, **more)

    async def start(self, line, **more):
        result = await self.run(line, background=True, **more)
        return self.background.jobs[int(re.search(r"id (\d+)", result.text)[1])]

    async def output(self, job):
        return await self.call("job_output", id=job.id)


@pytest.fixture
async def new_chat(box, project, monkeypatch):
    monkeypatch.setattr(sandbox, "_WATCH_SECONDS", 0.02)
    monkeypatch.setattr(shell, "_PATIENCE_SECONDS", 0.02)
    chats = []

    def new_chat(mode="agent"):
        chats.append(chat := Chat(box(None, mode=mode)))
        chat.warnings = []
        chat.background.on_change = lambda note: note and chat.warnings.append(note)
        return chat

    yield new_chat
    for job in (job for chat in chats for job in chat.background.running):
        job.stop()
        await job.until_ended()


@pytest.fixture
def agent(new_chat):
    return new_chat()


def once(name):
    return f"until [ -e {name} ]; do sleep 0.01; done"


async def waiting(chat, then="sleep 60", **more):
    """Start a command that goes on when the file `go` is there."""
    job = await chat.start(f"echo up; {once('go')}; {then}", **more)
    await until(lambda: job.command.output)
    return job


def will_start(server, line):
    server.will(text="", calls=[("run_shell", {"command": line, "background": True})])
    server.will(text="", calls=[("run_shell", {"command": once("ready")})])


@pytest.mark.parametrize("mode", ["plan", "agent"])
async def test_only_its_own_chat_reaches_a_server(new_chat, monkeypatch, mode):
    chat = new_chat(mode)
    with socket.socket() as ours:  # The port is this test's on the host too.
        ours.bind(("127.0.0.1", 0))
        port = ours.getsockname()[1]
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port}/proxy")
        monkeypatch.delenv("no_proxy", raising=False)
        serve = f"from http.server import *; s = HTTPServer(('127.0.0.1', {port}), "
        job = await chat.start(
            python(f"{serve}SimpleHTTPRequestHandler); print(1); s.serve_forever()")
        )
        await until(lambda: job.command.output)
        url = f"http://localhost:{port}/a.txt"
        fetch = python(f"from urllib.request import *; print(urlopen('{url}').read())")
        assert (await chat.run(fetch)).text == "b'one\\n'\n"
        assert "Connection refused" in (await new_chat(mode).run(fetch)).text
        with socket.socket() as from_the_host:
            assert from_the_host.connect_ex(("127.0.0.1", port))
    assert "GET /a.txt" in (await chat.output(job)).text


async def test_sharing_a_network_gives_a_command_nothing_more(agent):
    await waiting(agent)
    assert (await agent.run("ls -l /proc/*/fd | grep -cE '(net|user):'; true")).text == "0\n"
    assert (
        await agent.run("grep -c ^[a-z] /proc/net/route; grep CapEff /proc/self/status")
    ).text == ("0\nCapEff:\t0000000000000000\n")
    assert "until" not in (await agent.run("cat /proc/*/cmdline")).text


async def test_output_comes_once_and_then_the_ending(agent):
    job = await waiting(agent, "echo 3 passed in 1s; exit 2")
    first, second = await agent.output(job), await agent.output(job)
    assert re.fullmatch(r"up\n\[running for \d+ s\]", first.text) and first.gist == "Running"
    assert second.text.startswith("[no new output; running") and agent.background.count == 1
    put("go")
    await job.until_ended()
    assert (await agent.run("true")).text == "[Background command 1 has ended: exit status 2]"
    assert (await agent.run("true")).text == "(no output)"
    last = await agent.output(job)
    assert (last.text, last.gist) == ("3 passed in 1s\n[exit status 2]", "Exit 2, 3 passed")
    assert agent.background.count == 0 and not agent.warnings
    assert "no background command 7" in (await agent.call("stop_job", id="7")).text


async def test_any_amount_of_output_is_counted_and_not_kept(agent):
    job = await agent.start("head -c 30000000 /dev/zero | tr '\\0' z")
    await job.until_ended()
    assert len(job.command.output) < 101_000
    text = (await agent.output(job)).text
    left_out = int(re.search(r"([\d,]+) characters left out", text)[1].replace(",", ""))
    assert left_out + text.count("z") == 30_000_000 and text.endswith("[exit status 0]")


async def test_only_its_own_time_limit_holds(new_chat, write_config):
    write_config("tool_timeout_seconds = 1")
    chat = new_chat()
    endless, limited = await waiting(chat), await chat.start("sleep 60", timeout_seconds=1)
    await limited.until_ended()
    assert (await chat.output(limited)).gist == "Timed out" and endless.is_running


async def test_there_is_a_limit_to_how_many_run(agent, monkeypatch):
    monkeypatch.setattr(background, "MAX_RUNNING", 1)
    await waiting(agent)
    assert "Stop one first" in (await agent.run("true", background=True)).text


@pytest.mark.parametrize("unconfined", [False, True])
async def test_a_stop_ends_all_that_it_started(agent, unconfined):
    user = Answerer("once")
    job = await agent.start(f"{STUBBORN} sleep 60", unconfined=unconfined, user=user)
    assert ["in the background" in each.title for each in user.asked] == [True] * unconfined
    await until(Path("ready").exists)
    assert not all_have_ended()
    assert (await agent.call("stop_job", id=job.id)).gist == "Stopped"
    await until(all_have_ended)


async def test_plan_mode_stops_those_that_could_write(new_chat):
    chat = new_chat("plan")
    reader = await waiting(chat, ": > by-reader")
    chat.toolbox.mode = "agent"
    writer = await waiting(chat, ": > by-writer")
    chat.toolbox.mode = "plan"
    await writer.until_ended()
    assert reader.is_running and "plan mode began" in chat.warnings[0]
    put("go")
    await reader.until_ended()
    assert "read-only" in (await chat.output(reader)).text and not list(Path().glob("by-*"))


async def test_a_protected_file_is_set_aside_without_waiting_for_the_end(agent):
    job = await agent.start("mkdir .vscode; sleep 60")
    await job.until_ended()
    assert Path(".vscode.blocked").exists() and not Path(".vscode").exists()
    assert "renamed .vscode.blocked" in (await agent.output(job)).text
    assert "rename it back" in agent.warnings[0] and "was stopped" in agent.warnings[1]


@pytest.mark.parametrize("name", [".env", "new/key.pem", "AGENTS.md"])
async def test_it_is_stopped_once_its_rules_miss_a_file(agent, monkeypatch, name):
    monkeypatch.setattr(sandbox, "_WATCH_SECONDS", 60)  # The next command must not wait for that.
    put(".env", "old")
    put("AGENTS.md", "old")
    job = await waiting(agent, f"cat {name}; echo more >> {name}")
    Path(name).unlink(missing_ok=True)
    put(name)
    assert (await agent.run(": > go; sleep 0.1")).status == "ok"
    assert name in job.state and SECRET not in (await agent.output(job)).text
    assert Path(name).read_text() == SECRET


async def test_everyday_changes_leave_it_running(agent):
    put(".env")
    job = await waiting(agent)
    subprocess.run("git commit -qam Two --allow-empty; git config a.b c", shell=True, check=True)
    await agent.write("b.txt", "two")
    await agent.shell("git init -q trial; sleep 0.1; rm -rf trial")
    await asyncio.sleep(0.1)
    assert job.is_running


async def test_an_approved_protected_file_stays(agent):
    job = await waiting(agent)
    await agent.call("write_file", path="AGENTS.md", content="Hi", user=Answerer("once"))
    await job.until_ended()
    assert Path("AGENTS.md").read_text() == "Hi" and "AGENTS.md" in job.state


async def test_undo_covers_its_turn_and_leaves_what_comes_later(agent):
    job = await waiting(agent, "echo two >> a.txt; echo done; sleep 60", turn="one")
    await agent.shell(f": > go; {once('go')}; echo 1 > b.txt", "one")
    await until(lambda: "done" in job.command.output)
    await agent.write("c.txt", "3", "one")
    agent.background.end_turn()
    assert len((await agent.checkpoints.diff()).patches) == 4
    put("mine.txt")
    outcome = await agent.undo()
    assert sorted(path.name for path in Path().iterdir()) == [".git", "a.txt", "mine.txt"]
    assert Path("a.txt").read_text() == "one\n" and not outcome.kept
    assert ["background command" in caveat for caveat in outcome.caveats] == [True]


def test_it_ends_with_a_script_and_can_be_undone(run, server):
    will_start(server, f"{STUBBORN} while :; do echo more >> a.txt; sleep 0.005; done")
    server.will(text="Done.")
    assert run(f"-p Go {' '.join(FLAGS)}").status == 0
    wait_until(all_have_ended)
    assert run("undo").status == 0
    assert Path("a.txt").read_text() == "one\n" and not Path("ready").exists()


def test_it_ends_with_a_killed_app(run, server, home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(home))
    monkeypatch.setenv("PYTHONPATH", str(Path(background.__file__).parents[2]))
    will_start(server, f"{STUBBORN} sleep 60")
    server.will(text="Never said.", pause_after="Never")
    with subprocess.Popen([*command(), "-p", "Go", *FLAGS], **QUIET) as child:
        try:
            wait_until(lambda: len(server.received) == 3, child)
            assert not all_have_ended()
        finally:
            child.kill()
    wait_until(all_have_ended)
    assert run("undo").status == 0 and not Path("ready").exists()


async def test_the_user_lists_and_stops_them(launch, server):  # noqa: F811
    server.will(text="", calls=[("run_shell", {"command": "sleep 61", "background": True})] * 2)
    will_start(server, f"{STUBBORN} sleep 60")
    server.will(text="Done.")
    async with launch(mode="agent", size=(100, 50)) as user:
        await user.ask("Go")
        jobs = user.session.project.background
        await user.enter("/jobs stop 9")
        await user.sees("Choose from 1, 2, 3 or all")
        await user.enter("/jobs stop 1 2")
        await user.sees("Stopped 2 background commands.")
        await user.enter("/jobs")
        await user.sees("stopped by the user")
        assert "running for" in user.screen and jobs.count == 1 and not all_have_ended()
        await user.enter("/close")
        await until(lambda: all_have_ended() and not jobs.count)

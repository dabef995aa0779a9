"""A job in a copy sees the project's own paths, and never changes the project."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.chat import ask
from tests.support.sandbox import SECRET, on_host, put
from tests.support.tools import until
from zeph_tui.base.errors import UserError
from zeph_tui.chat.session import Session
from zeph_tui.project.checkpoints import scanner
from zeph_tui.project.copy import Copy
from zeph_tui.project.project import Project
from zeph_tui.project.throwaway import clear_leftovers

pytestmark = pytest.mark.usefixtures("bubblewrap")
MAKE_ONE = """
import asyncio, pathlib, sys
from zeph_tui.project.copy import Copy, Project
copy = asyncio.run(Copy.make(Project(pathlib.Path.cwd())))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def copies(home, monkeypatch):
    """Return what lists the copies that exist."""
    (folder := home / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return lambda: list(folder.glob("zeph-tui-copy-*"))


@pytest.fixture
def job(project, start, server):
    """Make each call in a new copy, and return the results."""

    async def job(*calls, commit="", **flags):
        first = start("claude-opus-4-6", mode="agent", **flags)
        for each in calls:
            server.will(calls=[("run_shell", {"command": each}) if isinstance(each, str) else each])
        async with await Copy.make(first.project, commit) as copy:
            turn = await ask(
                Session.new(first.runtime, first.selection, private=True, project=copy)
            )
        return [result for step in turn.steps for result in step.results.values()]

    return job


def contents(root):
    return {p: p.is_file() and p.read_bytes() for p in root.rglob("*")}


async def test_commands_and_file_tools_share_the_copy(job, project, server, start, copies):
    (project / "absolute").symlink_to(project / "a.txt")
    before = contents(project)
    write, shell, read, missing = await job(
        ("write_file", {"path": f"{project}/absolute", "content": "two\n"}),
        "pwd; cat a.txt; echo three > b.txt; git status --short; git log --format=%s",
        ("read_file", {"path": "../project/b.txt"}),
        ("read_file", {"path": "a.txt/below"}),
    )
    assert write.text == "Changed a.txt."
    assert [file.path for file in write.seen] == [f"{project}/a.txt"]
    assert shell.text == f"{project}\ntwo\n M a.txt\n?? absolute\n?? b.txt\nOne\n"
    assert read.text == "1\tthree\n"
    assert missing.status == "error"
    assert contents(project) == before
    assert not copies()
    in_copy = server.body
    assert "zeph-tui-copy" not in str(in_copy)
    await ask(start("claude-opus-4-6", mode="agent"))
    assert (server.body["system"], server.body["tools"]) == (in_copy["system"], in_copy["tools"])


async def test_an_editable_install_imports_the_copy(job, project):
    on_host(f"{sys.executable} -m venv --without-pip .venv; echo .venv > .gitignore")
    put(next(project.glob(".venv/lib/*/site-packages")) / "app.pth", f"{project}/src\n")
    put(project / "src/app.py", "print('old')")
    _, ran = await job(
        ("edit_file", {"path": "src/app.py", "old": "old", "new": "new"}),
        ".venv/bin/python -c 'import app'",
    )
    assert ran.text == "new\n"


async def test_what_is_borrowed_can_be_read_and_never_changes(job, project, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_IGNORED_FILES", 1)
    put(project / ".gitignore", "data\nnode_modules\n")
    for name in ("data/one", "data/two", "web/node_modules/left/index.js"):
        put(project / name, "kept\n")
    before = contents(project)
    cat, read, search, write, _, commit = await job(
        "cat data/one web/node_modules/left/index.js",
        ("read_file", {"path": "data/one"}),
        ("search_files", {"pattern": "kept", "path": "web/node_modules"}),
        ("write_file", {"path": "data/one", "content": "lost"}),
        "echo lost > data/one; rm -rf web .git",
        "git commit --allow-empty -m Two",
    )
    assert (cat.text, read.text) == ("kept\nkept\n", "1\tkept\n")
    assert search.text == "web/node_modules/left/index.js:1: kept"
    assert (write.status, commit.status) == ("denied", "error")
    assert contents(project) == before


async def test_a_build_gets_empty_folders_that_last(job, project, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_IGNORED_FILES", 1)
    put(project / ".gitignore", "target\nnode_modules\n")
    for name in ("target/one", "target/two", "node_modules/.vite-temp/old"):
        put(project / name)
    before = contents(project)
    _, found = await job(
        "touch target/new node_modules/.vite-temp/new", "find target node_modules -type f"
    )
    assert found.text.split() == ["target/new", "node_modules/.vite-temp/new"]
    assert contents(project) == before


async def test_the_projects_guards_hold_in_the_copy(job, project, user_home):
    for name in (".env", "settings.txt", "../.env", user_home / ".ssh/id_rsa"):
        put(project / name)
    (project / ".env.local").symlink_to(project / "settings.txt")
    put(project / "hooks/pre-commit", "true")
    on_host("git add .env && git commit -qm Two && git config core.hooksPath hooks")
    cat, read, hook, by_command, unconfined = await job(
        "cat .env .env.local settings.txt ../.env ~/.ssh/id_rsa; git diff",
        ("read_file", {"path": ".env"}),
        ("write_file", {"path": "hooks/pre-commit", "content": "false"}),
        "echo false > hooks/pre-commit",
        ("run_shell", {"command": f"touch {project}/out", "unconfined": True}),
        allow=["shell", "edit", "read"],
    )
    assert SECRET not in cat.text
    assert "The sandbox hides this file" in cat.text
    statuses = [result.status for result in (read, hook, by_command, unconfined)]
    assert statuses == ["denied", "denied", "error", "denied"]
    assert not (project / "out").exists()


@pytest.mark.parametrize("in_worktree", [False, True])
async def test_a_copy_at_a_commit(job, project, monkeypatch, in_worktree):
    if in_worktree:
        on_host("git worktree add -q ../other")
        monkeypatch.chdir(project := project.with_name("other"))
    put(project / ".gitignore", "node_modules\n*.gen\n")
    put(project / "a.txt", "two\n")
    on_host("git add . && git commit -qm Two")
    for name in ("node_modules/left", "version.gen", "untracked", "later/more.gen"):
        put(project / name, "today\n")
    [ran] = await job(
        "ls; cat a.txt node_modules/left; git log --format=%s; git diff HEAD", commit="HEAD~"
    )
    assert ran.text.split() == ["a.txt", "node_modules", "version.gen", "one", "today", "One"]


@pytest.mark.parametrize("name", ["nowhere", "--all", "HEAD:a.txt", "^HEAD", "a\0"])
async def test_an_unknown_commit_is_named(project, copies, name):
    with pytest.raises(UserError, match="has no commit"):
        await Copy.make(Project(project), name)
    assert not copies()


async def test_without_a_sandbox_there_is_no_copy(project, monkeypatch, copies):
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(UserError, match=r"need the sandbox.*apt install bubblewrap"):
        await Copy.make(Project(project))
    assert not copies()


@pytest.mark.parametrize("janitor_dies", [False, True])
async def test_a_kill_leaves_no_copy_and_takes_no_other(project, copies, janitor_dies):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    async with await Copy.make(Project(project)) as alive:
        app = await asyncio.create_subprocess_exec(
            sys.executable, "-c", MAKE_ONE, env=environment, **pipes
        )
        await app.stdout.readline()
        assert len(copies()) == 2
        for janitor in psutil.Process(app.pid).children() if janitor_dies else ():
            janitor.send_signal(signal.SIGKILL)
        app.kill()
        await app.communicate()
        await until(lambda: (janitor_dies and clear_leftovers()) or len(copies()) == 1)
        assert (alive.root / "a.txt").exists()


@pytest.mark.parametrize("swapped", ["sub", "sub/notes.txt"])
async def test_a_link_that_comes_after_the_scan_is_not_followed(
    project, home, monkeypatch, swapped
):
    put(project / "sub/notes.txt", "ours", mode=0o666)
    outside = put(home / "outside/sub/notes.txt", mode=0o600)

    def swap(_):
        (project / swapped).rename(home / "aside")
        (project / swapped).symlink_to(home / "outside" / swapped)

    monkeypatch.setattr("zeph_tui.project.copy.check_size", swap)
    async with await Copy.make(Project(project)) as copy:
        assert (copy.root / "a.txt").exists() and not (copy.root / "sub/notes.txt").exists()
    assert outside.stat().st_mode & 0o777 == 0o600

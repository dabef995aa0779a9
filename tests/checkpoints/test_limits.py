"""A store that is full or damaged, a full disk, and a project that is too large."""

import asyncio
import random
import resource
import subprocess
from contextlib import closing, contextmanager

import pytest

from tests.support.checkpoints import sh, tree
from tests.support.tools import Answerer
from zeph_tui.base.errors import UserError
from zeph_tui.config.files import checkpoints_file, checkpoints_folder
from zeph_tui.project.checkpoints import database, recorder, scanner
from zeph_tui.project.checkpoints.database import Database
from zeph_tui.providers.events import Notice

ROOM = 400_000


def noise(size, seed=0):
    """Text that takes about `size` bytes once it is compressed."""
    return random.Random(seed).randbytes(size).hex()


@contextmanager
def small_disk(folder):
    """Leave ROOM bytes in an empty folder, or failing that in each file."""
    folder.mkdir(parents=True, exist_ok=True)
    mount = ["sh", "-c", f'mount -t tmpfs -o size={ROOM} tmpfs "$0"', folder]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    if not is_mounted:
        resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


def damage(project):
    checkpoints_folder().mkdir(parents=True, exist_ok=True)
    checkpoints_file(project).write_bytes(b"not a database\n" * 100)


async def asks_first(worker, cause, tool, **arguments):
    """The user hears the cause, and a no changes nothing."""
    user = Answerer("no")
    result = await worker.call(tool, user=user, **arguments)
    (question,) = user.asked
    assert "It cannot be taken back." in question.title and result.status != "ok"
    assert any(isinstance(each, Notice) and cause in each.text for each in worker.reports)


async def test_with_a_damaged_store_edits_ask(agent, project):
    damage(project)
    await asks_first(agent, "it is damaged", "write_file", path="a", content="1")
    assert not (project / "a").exists()
    await agent.call("write_file", user=Answerer("once"), path="a", content="1")
    assert (project / "a").read_text() == "1"
    for step in (agent.undo, agent.checkpoints.diff):
        with pytest.raises(UserError, match="delete it to start afresh"):
            await step()
    assert agent.checkpoints.news("head") == []
    assert "could not be put back" in (await agent.checkpoints.put_back(["turn"]))[0].summary
    checkpoints_file(project).unlink()
    await agent.write("a", "2")
    await agent.undo()
    assert (project / "a").read_text() == "1"


async def test_a_damaged_copy_is_never_written(chat, project):
    sh("echo 1 > a")
    await chat.shell("echo 2 > a")
    with closing(Database(checkpoints_file(project))) as store:
        store.execute("UPDATE contents SET zlib = x'0102'")
    with pytest.raises(UserError, match="damaged"):
        await chat.undo()
    assert (project / "a").read_text() == "2\n"


async def test_a_later_format_is_left_alone(agent, project):
    with closing(Database(checkpoints_file(project))) as store:
        store.execute("PRAGMA user_version = 99")
    await asks_first(agent, "a later release", "write_file", path="a", content="1")


@pytest.mark.parametrize("trouble", ["many files", "many bytes", "damaged"])
async def test_confined_commands_ask_when_there_is_no_checkpoint(
    confined, project, monkeypatch, trouble
):
    sh("echo 1 | tee a b c d")
    if trouble == "damaged":
        damage(project)
    elif trouble == "many files":
        monkeypatch.setattr(scanner, "MAX_FILES", 3)
    else:
        monkeypatch.setattr(recorder, "MAX_PROJECT_BYTES", 3)
    cause = "damaged" if trouble == "damaged" else "over the limit"
    await asks_first(confined, cause, "run_shell", command="rm a")
    assert (project / "a").exists()


async def test_in_a_huge_folder_edits_are_still_covered(chat, project, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_FILES", 3)
    await chat.shell("mkdir d; touch {1..9} d/x")
    assert any("too large to list" in caveat for caveat in (await chat.undo()).caveats)
    sh("touch {1..9}")
    await chat.shell("true")
    assert "over the limit" in str(chat.reports)
    await chat.write("a", "1")
    assert (await chat.undo()).summary == "Undid the changes to a."


async def test_with_no_room_for_a_checkpoint_edits_ask(agent, project):
    (project / "a").write_text(noise(ROOM))
    before = tree(project)
    with small_disk(checkpoints_folder()):
        await asks_first(agent, "cannot be used", "write_file", path="a", content="short")
        assert tree(project) == before
        await agent.write("small", "1")
        await agent.undo()
    assert tree(project) == before


@pytest.mark.parametrize("name", ["new/deep/file", "old", "linked"])
async def test_on_a_full_disk_a_file_is_all_or_nothing(chat, project, name):
    with small_disk(project / "disk"):
        sh("cd disk; echo 1 | tee old linked; ln linked twin")
        before = tree(project)
        result = await chat.call("write_file", path=f"disk/{name}", content="x\n" * ROOM)
        assert "Cannot write" in str(result) and tree(project) == before
        with pytest.raises(UserError, match="nothing to undo"):
            await chat.undo()


async def test_an_undo_that_ran_out_of_room_can_be_finished(chat, project):
    (project / "a").write_text("x\n" * ROOM)
    before = tree(project)
    await chat.shell("rm a; mkdir a")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, limits[1]))
    try:
        outcome = await chat.undo()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "too large" in outcome.kept[0] and "undo again" in outcome.kept[1]
    assert ((await chat.undo()).kept, tree(project)) == ([], before)


async def test_other_projects_go_first_and_then_the_oldest_turns(
    new_chat, project, home, monkeypatch
):
    monkeypatch.setattr(database, "MAX_STORE_BYTES", 500_000)
    (home / "other/.git").mkdir(parents=True)
    monkeypatch.chdir(home / "other")
    other = new_chat()
    await other.write("a", noise(100_000))
    monkeypatch.chdir(project)
    chat = new_chat()
    for n in range(6):
        await chat.write(str(n), noise(100_000, n))
    assert Database(checkpoints_file(project)).size <= 500_000
    assert (await other.checkpoints.diff()).patches == []
    assert [patch.name for patch in (await chat.checkpoints.diff()).patches] == ["3", "4", "5"]


async def test_the_store_is_the_users_alone_and_has_no_secret(chat, project):
    sh("mkdir .ssh; echo key | tee .env .ssh/config")
    await chat.shell("echo other > .env")
    assert Database(checkpoints_file(project)).value("SELECT count(*) FROM contents") == 0
    assert not any(
        p.stat().st_mode & 0o077 for p in (checkpoints_folder(), checkpoints_file(project))
    )


async def test_a_prompt_does_not_wait_for_another_chats_checkpoint(chat, project):
    await chat.write("a", "1", "first")
    await chat.undo()
    with Database(checkpoints_file(project)).transaction():
        chat.checkpoints.add_caveat("second", "This waits for the lock.")
        assert await asyncio.wait_for(asyncio.to_thread(chat.checkpoints.undone_turns), 30) == [
            "first"
        ]

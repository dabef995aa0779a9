"""What undo and redo do to files, and what they leave."""

import asyncio
import os
import shutil
import time

import pytest

from tests.support.checkpoints import sh, tree
from tests.support.tools import until
from zeph_tui.base.errors import UserError
from zeph_tui.project.checkpoints import scanner, versions

START = "mkdir -p d/e empty; echo one > a; echo two > d/b; echo 3 > d/e/c; ln -s a link"
COMMANDS = {
    "change": "echo more >> a; echo new > n",
    "same size and time": "cp -p a old; echo uno > a; touch -r old a; rm old",
    "remove all": "rm -r a d empty link",
    "rename": "mv d moved; mv a moved/e",
    "modes": "chmod 755 a; chmod 600 d/b; chmod 700 empty",
    "read-only folders": "mkdir ro; echo x > ro/x; chmod 444 ro/x; chmod 555 ro d",
    "empty folders": "rmdir empty; mkdir -p x/y/z",
    "links": "ln -sfn d link; ln -s nowhere broken; ln -s loop loop",
    "link to file": "rm link; printf a > link",
    "file to link": "ln -sf ../../outside.txt d/b",
    "file to folder": "rm a; mkdir a; echo in > a/in",
    "folder to file": "rm -r d; echo flat > d",
    "folder to link": "mv d real; ln -s real d",
    "odd names": r"""for n in 'a b' -rf $'new\nline' $'\xff' é '"q\'; do echo x > "./$n"; done""",
    "bytes": r"printf '\0\1\xff' > a; printf 'caf\xe9\r\n' > d/b; : > d/e/c",
}


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
async def test_a_command_is_undone_and_redone_exactly(chat, project, home, command):
    sh(START)
    before = tree(project)
    await chat.shell(command)
    after = tree(project)
    assert after != before
    for _ in range(2):
        assert ((await chat.undo()).kept, tree(project)) == ([], before)
        assert ((await chat.redo()).kept, tree(project)) == ([], after)
    assert (home / "outside.txt").read_text() == "not the project's\n"


async def test_turns_go_back_and_forth_one_at_a_time(chat, project):
    states = [tree(project)]
    await chat.write("new/deep/a.txt", "one\n", "first")
    await chat.shell("echo two >> new/deep/a.txt", "first")
    states.append(tree(project))
    await chat.call("edit_file", path="new/deep/a.txt", old="two", new="2")
    states.append(tree(project))
    await chat.shell("true")
    for state in states[1::-1]:
        assert (await chat.undo()).summary == "Undid the changes to new/deep/a.txt."
        assert tree(project) == state
    with pytest.raises(UserError, match="nothing to undo"):
        await chat.undo()
    for state in states[1:]:
        await chat.redo()
        assert tree(project) == state
    with pytest.raises(UserError, match="nothing to redo"):
        await chat.redo()


@pytest.mark.parametrize("repository", ["rmdir .git", "echo junk > .git/HEAD"])
async def test_no_git_and_no_sound_repository_is_needed(
    new_chat, project, home, monkeypatch, repository
):
    sh(f"{repository}; mkdir -p in/.git mod; echo 1 > in/a; echo 'gitdir: gone' > mod/.git")
    (home / "bin").mkdir()
    (home / "bin/bash").symlink_to(shutil.which("bash"))
    monkeypatch.setenv("PATH", str(home / "bin"))
    chat, before = new_chat(), tree(project)
    await chat.shell("echo 2 > in/a; echo 3 > mod/b")
    assert [patch.name for patch in (await chat.checkpoints.diff()).patches] == ["in/a", "mod/b"]
    assert ((await chat.undo()).kept, tree(project)) == ([], before)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
async def test_the_users_index_stash_and_refs_are_untouched(chat, project):
    sh(
        "git init -q; git config user.name u; git config user.email u@example.org; echo 1 > a;"
        "git add a; git commit -qm a; echo 2 > a; git stash -q; echo 3 > a; git add a; echo 4 > a"
    )
    before = tree(project)
    await chat.write("a", "5\n", "turn")
    await chat.shell("echo 6 > b", "turn")
    for step in (chat.checkpoints.diff, chat.undo, chat.redo, chat.undo):
        await step()
    assert tree(project) == before


async def test_what_the_user_changed_stays_and_is_named(chat, project):
    sh("echo 1 | tee a b c")
    await chat.shell("echo 2 | tee a b; mkdir new; echo 2 > new/x")
    sh("echo mine | tee b c new/y")
    outcome = await chat.undo()
    assert sh("cat a b c; ls new") == b"1\nmine\nmine\ny\n"
    assert outcome.summary == "Undid the changes to a, new/x."
    assert outcome.kept == [
        "b is left as it is: it has changed since.",
        "new/ is left as it is: it holds other files.",
    ]


async def test_undo_stops_at_a_change_of_the_users_inside_a_turn(chat, project):
    await chat.write("a", "1\n", "turn")
    sh("echo mine >> a")
    await chat.shell("echo 2 >> a", "turn")
    assert "stops at their version" in (await chat.undo()).kept[0]
    assert (project / "a").read_text() == "1\nmine\n"


@pytest.mark.parametrize(
    ("command", "users"),
    [("rm a; mkdir a", "echo mine > a/mine"), ("rm d/b", "rm -r d; echo mine > d")],
)
async def test_something_in_the_way_does_not_block_earlier_turns(chat, project, command, users):
    sh(START)
    await chat.write("first", "1\n")
    await chat.shell(command)
    sh(users)
    before = tree(project)
    assert len((await chat.undo()).kept) == 1 and tree(project) == before
    assert (await chat.undo()).summary == "Undid the changes to first."


async def test_nothing_is_written_behind_a_new_link(chat, home):
    sh(START)
    await chat.shell("rm d/b")
    sh("rm -r d; mkdir ../elsewhere; ln -s ../elsewhere d")
    assert (await chat.undo()).kept == ["d/b is left as it is: a folder above it is now a link."]
    assert tree(home / "elsewhere") == {}


async def test_hard_links_stay_linked(chat, project):
    sh("echo 1 > a; ln a b")
    await chat.write("a", "a longer text\n")
    await chat.shell("echo 3 > b")
    for text in ("a longer text\n", "1\n"):
        assert (await chat.undo()).kept == []
        assert (project / "b").read_text() == text and (project / "a").samefile(project / "b")


@pytest.mark.parametrize("own", ["echo own > b", "cp a b; chmod 600 b"])
async def test_undo_does_not_write_through_a_commands_hard_link(chat, project, own):
    sh(f"echo precious > a; {own}")
    before = tree(project)
    await chat.shell("ln -f a b")
    assert ((await chat.undo()).kept, tree(project)) == ([], before)


async def test_small_ignored_files_come_back(chat, project):
    sh("printf 'out/\n*.log\n' > .gitignore; mkdir out; echo 1 > out/a; echo 2 > run.log")
    before = tree(project)
    await chat.shell("rm -r out; echo 3 > run.log")
    diff = await chat.checkpoints.diff()
    assert diff.notes == ["Also changed, and not shown (ignored by git): out/a, run.log."]
    assert ((await chat.undo()).kept, tree(project)) == ([], before)


async def test_whatever_has_no_copy_is_named(new_chat, project, monkeypatch):
    monkeypatch.setattr(versions, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(scanner, "MAX_IGNORED_FILES", 3)
    monkeypatch.setenv("KUBECONFIG", str(project / "cluster.yaml"))
    sh(
        "echo data/ > .gitignore; mkdir -p data node_modules env in/.git; touch data/{1..5}"
        " node_modules/x env/pyvenv.cfg; seq 100 > large; echo KEY=1 | tee .env cluster.yaml"
    )
    chat = new_chat()
    await chat.shell("rm -r data node_modules env in large .env cluster.yaml; mkfifo pipe")
    outcome = await chat.undo()
    assert " ".join(line.split()[0] for line in outcome.kept) == (
        ".env cluster.yaml data/ env/ in/.git/ large node_modules/ pipe"
    )
    assert "Checkpoints do not cover what is in data/, env/, node_modules/." in outcome.caveats
    assert any("outside the sandbox" in caveat for caveat in outcome.caveats)


@pytest.mark.parametrize(
    ("start", "move"),
    [
        ("echo only > .env", "mv .env here"),
        ("mkdir -p node_modules/x; echo only > node_modules/x/f", "mv node_modules/x here"),
    ],
)
async def test_the_only_copy_of_a_moved_file_is_not_deleted(chat, project, start, move):
    sh(start)
    await asyncio.sleep(0.05)  # So that the file is older than the command.
    await chat.shell(move)
    assert "only" not in (await chat.checkpoints.diff()).text
    assert any(line.startswith("here") for line in (await chat.undo()).kept)
    assert sh("grep -rh only here") == b"only\n"


async def test_a_file_stays_covered_when_its_folder_no_longer_is(chat, project):
    sh(START)
    await chat.shell("touch d/pyvenv.cfg; rm d/e/c")
    await chat.undo()
    assert (project / "d/e/c").read_text() == "3\n"


async def test_two_chats_take_back_only_their_own(new_chat, project):
    first, second = new_chat(), new_chat()
    await asyncio.gather(first.write("a", "1\n"), second.write("b", "2\n"))
    await first.shell("echo 3 > c")
    await second.shell("echo 4 > d")
    await first.undo()
    await first.undo()
    assert sh("ls") == b"b\nd\n"


async def test_another_chat_works_while_a_command_runs(new_chat, project, home):
    first, second = new_chat(), new_chat()
    sh("echo 0 > a")
    line = "echo 1 > a; touch ../began; until [ -e ../go ]; do sleep 0.01; done"
    running = asyncio.create_task(first.shell(line))
    await until((home / "began").exists)
    await second.write("a", "2\n", "turn")
    await second.write("b", "2\n", "turn")
    (home / "go").touch()
    await running
    assert [patch.name for patch in (await first.checkpoints.diff()).patches] == ["a"]
    await second.undo()
    await first.undo()
    assert sh("ls; cat a") == b"a\n0\n"


async def test_commands_that_overlap_say_so(new_chat, home):
    first, second = new_chat(), new_chat()
    running = asyncio.create_task(first.shell("touch ../began; until [ -e b ]; do sleep .01; done"))
    await until((home / "began").exists)
    await second.shell("echo 1 > b")
    await running
    assert any("Another chat" in caveat for caveat in (await second.undo()).caveats)


async def test_a_stopped_command_is_undone(chat, project):
    running = asyncio.create_task(chat.shell("echo 1 > a; sleep 60"))
    await until((project / "a").exists)
    running.cancel()
    await asyncio.wait([running])
    assert (await chat.undo()).summary == "Undid the changes to a."


async def test_an_unchanged_file_is_not_read_again(chat, project, monkeypatch):
    sh(START)
    await until(lambda: time.time() - os.lstat("link").st_ctime > 0.1)
    await chat.shell("true")
    read, original = [], versions.read
    monkeypatch.setattr(versions, "read", lambda path: read.append(path.name) or original(path))
    await chat.shell("echo 2 > a")
    assert read == ["a"]


async def test_a_command_in_the_sandbox_is_undone(confined, project):
    sh(START)
    before = tree(project)
    await confined.shell("rm -r d; echo new > a")
    outcome = await confined.undo()
    assert (outcome.kept, outcome.caveats, tree(project)) == ([], [], before)


async def test_the_sandbox_protects_what_has_no_copy(confined, project, monkeypatch):
    monkeypatch.setattr(versions, "MAX_FILE_BYTES", 100)
    sh("seq 100 > large; mkdir node_modules")
    before = tree(project)
    await confined.call("run_shell", command="echo > large; rm large")
    assert tree(project) == before
    assert "/undo does not cover what commands do in node_modules/" in str(confined.reports)

"""The subcommands and the slash commands, from a prompt to the files."""

import json
import shutil
import subprocess

import pytest

from tests.support.checkpoints import FLAGS, sh, tree, will_run, will_write
from tests.support.terminal import command
from tests.tools.test_kills import QUIET, wait_until
from zeph_tui.config.files import checkpoints_file, checkpoints_folder
from zeph_tui.project.checkpoints.database import Database

TOOLS = {"tools": ["edit,shell"], "allow": ["edit,shell"], "size": (100, 50)}
pytestmark = pytest.mark.usefixtures("project")


def test_diff_undo_and_redo_in_a_later_run(run, server, project):
    sh("echo one > a")
    will_run(server, "echo two > a")
    assert run(f"-p Work {FLAGS}").status == 0
    assert run("diff").out == "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-one\n+two\n"
    undone = run("undo")
    assert (undone.status, undone.out.splitlines()[0]) == (0, "Undid the changes to a.")
    assert (sh("cat a"), run("diff").out) == (b"one\n", "")
    assert "nothing to undo" in run("undo").err
    assert (run("redo").status, sh("cat a")) == (0, b"two\n")
    sh("echo mine > a")
    assert run("undo").status == 3 and sh("cat a") == b"mine\n"


@pytest.mark.parametrize("line", ["diff", "undo", "redo", "undo nosuchid"])
def test_with_no_chat(run, line):
    result = run(line)
    assert result.status != 0 and "chat" in result.err and not checkpoints_folder().exists()


def test_the_next_prompt_tells_the_model_once(run, server):
    will_write(server, "a.txt", "one\n")
    run(f"-p Work {FLAGS}")
    run("undo")
    for _ in range(2):
        assert run(f"-p More -c {FLAGS}").status == 0
        assert json.dumps(server.body).count("I undid your changes to a.txt.") == 1


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_takes_the_diff_back(run, server, project):
    sh(
        r"git init -q; mkdir d; echo 1 | tee a gone run own flat tolink d/x 'a b' > /dev/null;"
        r"printf 'x\r\ny\r\n' > crlf; printf 'caf\xe9\n1\n' > latin; printf end > open; : > void;"
        r"ln -s a link"
    )
    before = tree(project)
    will_run(
        server,
        r"echo 2 | tee -a a 'a b' latin open é $'t\tab' $'\xff' '\"'; rm gone void; : > blank",
        r"chmod +x run; chmod 600 own; printf 'x\r\nz\r\n' > crlf",
        "ln -sf run link; ln -sf a tolink",
        r"rm -r flat d; mkdir flat hollow; echo 3 | tee d flat/in; printf '\0' > binary",
    )
    assert run(f"-p Work {FLAGS}").status == 0
    diff = subprocess.run([*command(), "diff"], capture_output=True, check=True)
    sh("git apply -R", input=diff.stdout)
    for note in (b"(binary or very long): binary", b"permissions): own", b"folder): hollow/"):
        assert note in diff.stderr
    sh("rm binary; rmdir hollow; chmod 644 own")
    contents = ({name: each[1] for name, each in t.items()} for t in (before, tree(project)))
    assert next(contents) == next(contents) and not (project / "run").stat().st_mode & 0o111


def test_a_kill_in_mid_command_and_then_a_change_of_the_users(run, server, project, home):
    sh("echo 1 | tee a b gone")
    server.will(text="", calls=[("run_shell", {"command": "rm gone; echo 2 | tee a n; sleep 60"})])
    with subprocess.Popen([*command(), "-p", "Work", *FLAGS.split()], **QUIET) as child:
        try:
            wait_until(lambda: (project / "n").exists(), child)
            (lock,) = checkpoints_folder().glob("*.running")
            assert "another window" in run("undo").err
            wait_until(lambda: lock.stat().st_mtime_ns > (project / "n").stat().st_ctime_ns)
            lock.write_text("The command's watcher empties this as it ends.")
        finally:
            child.kill()
    wait_until(lambda: not lock.read_text())
    sh("echo mine | tee b new")
    assert "not counted: " in run("undo").out
    assert sh("ls; cat a gone b new") == b"a\nb\ngone\nnew\n1\n1\nmine\nmine\n"
    assert not lock.exists()


def test_a_read_and_no_save_leave_nothing(run, server, project):
    sh("echo 1 > a")
    server.will(text="", calls=[("read_file", {"path": "a"}), ("list_files", {})])
    assert run(f"-p Read {FLAGS}").status == 0
    will_run(server, "echo 2 > a")
    assert run(f"-p Work --no-save {FLAGS}").status == 0
    assert sh("cat a") == b"2\n" and not checkpoints_folder().exists()


async def test_the_slash_commands_also_after_a_restart(launch, server, project):
    will_run(server, r"printf 'caf\xe9 [b]\e[2J\n' > first")
    will_write(server, "second", "two\n")
    async with launch(**TOOLS) as user:
        await user.ask("One")
        await user.ask("Two")
        await user.enter("/diff turn")
        await user.sees("1 file changed")
        assert "second (new file)  +1 −0" in user.screen and "+two" in user.screen
        await user.enter("/diff")
        await user.sees("2 files changed")
        assert "+caf\ufffd [b]" in user.screen and "\x1b" not in user.screen
        await user.enter("/undo")
        await user.sees("Undid the changes to second.")
        assert not (project / "second").exists()
    user.session.runtime.close()
    async with launch("", continues=True, size=(100, 50)) as user:
        await user.enter("/redo")
        await user.sees("Redid the changes to second.")
        await user.ask("Three")
    assert "I undid your changes to second. I redid your" in json.dumps(server.body)
    assert (project / "second").read_text() == "two\n"


@pytest.mark.parametrize("again", ["/retry", "/edit"])
async def test_another_try_starts_from_the_files_as_they_were(launch, server, project, again):
    will_run(server, "echo first >> log")
    will_run(server, "echo second >> log")
    async with launch(**TOOLS) as user:
        await user.ask("Work")
        await user.enter(again)
        if again == "/edit":
            await user.until(lambda: user.draft == "Work")
            await user.enter(" well")
        await user.sees("Before this try: Undid the changes to log.")
        await user.until(lambda: not user.session.busy)
    assert (project / "log").read_text() == "second\n"


async def test_a_private_chat_can_undo_and_leaves_nothing(launch, server, project):
    will_run(server, "echo 1 > a")
    async with launch(**TOOLS) as user:
        await user.enter("/private")
        await user.ask("Work")
        await user.enter("/undo")
        await user.sees("Undid the changes to a.")
        await user.ask("More")
    assert "I undid your changes to a." in json.dumps(server.body)
    assert not (project / "a").exists() and not checkpoints_folder().exists()


async def test_a_deleted_chat_takes_its_checkpoints(launch, server, project):
    sh("echo 1 > a")
    will_run(server, "echo 2 > a")
    async with launch(**TOOLS) as user:
        await user.ask("Work")
    user.session.runtime.close()
    database = Database(checkpoints_file(project))
    assert database.value("SELECT count(*) FROM contents") == 2
    async with launch() as user:
        await user.press("f2")
        await user.sees("Work")
        await user.press("ctrl+d")
        await user.sees("No chats yet")
    user.session.runtime.close()
    for table in ("contents", "files", "turns", "changes", "caveats"):
        assert database.value(f"SELECT count(*) FROM {table}") == 0

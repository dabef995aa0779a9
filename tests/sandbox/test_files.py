"""What a confined command can write and read."""

import gc
import os
import tempfile

import pytest

from tests.support.sandbox import SECRET, on_host, put
from zeph_tui.project.project import Project
from zeph_tui.project.shell import ShellCommand

as_a_user = pytest.mark.skipif(os.geteuid() == 0, reason="no folder is closed to root")


async def test_the_project_is_writable_and_gets_no_litter(shell, project):
    put("sub/.env")
    before = set(project.rglob("*"))
    assert (await shell("echo two >> a.txt; touch b; echo done")).text == "done\n"
    assert (project / "a.txt").read_text() == "one\ntwo\n"
    assert set(project.rglob("*")) == {*before, project / "b"}


@pytest.mark.parametrize("mode", ["agent", "plan"])
async def test_a_chat_keeps_its_own_temporary_folder_and_cache(chat, home, mode):
    shell, files = chat(mode), "$TMPDIR/note $XDG_CACHE_HOME/note"
    await shell(f"mkdir -p $XDG_CACHE_HOME; echo kept | tee {files}")
    assert (await shell(f"cat {files}")).text == "kept\nkept\n"
    assert "kept" not in (await chat(mode)(f"cat {files}")).text
    assert not (home / "cache/note").exists()


async def test_the_temporary_folder_goes_with_its_chat(bubblewrap, project, home, monkeypatch):
    (temporary := home / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    sandbox = Project(project).sandbox
    assert sandbox.problem() == ""
    command = ShellCommand("mkdir -p /tmp/a/b && chmod 500 /tmp/a")
    await sandbox.run(command, os.environ, is_project_writable=False)
    assert command.status == 0
    del sandbox
    gc.collect()
    assert list(temporary.iterdir()) == []


async def test_the_config_adds_a_writable_folder_but_not_its_git(chat, write_config, user_home):
    config = put(user_home / "more/.git/config", "")
    write_config('[sandbox]\nwritable = ["~/more"]')
    await chat()("touch ~/more/made; echo x > ~/more/.git/config")
    await chat("plan")("touch ~/more/planned")
    assert sorted(os.listdir(user_home / "more")) == [".git", "made"]  # noqa: PTH208
    assert config.read_text() == ""


@pytest.mark.parametrize(
    "name",
    ["../out", "../../out", ".git/description", "hooks/pre-commit", "AGENTS.md", "a/.vscode/b"],
)
async def test_what_is_read_only(shell, name):
    on_host("git config core.hooksPath hooks")
    file = put(name, "as it was")
    result = await shell(f"cat {name}; echo x > {name}; rm -f {name}; ln {name} l && echo x > l")
    assert file.read_text() == "as it was"
    assert "as it was" in result.text
    assert "Only the project and $TMPDIR can be written" in result.text


async def test_the_kernels_settings_are_read_only(shell):
    assert (await shell("test -w /proc/sys/kernel/core_pattern || echo no")).text == "no\n"


@pytest.mark.parametrize("name", [".envrc", "a/.vscode", "a/.git", "hooks", "CLAUDE.md"])
async def test_a_protected_name_that_a_command_makes_is_set_aside(shell, project, name):
    on_host("git config core.hooksPath hooks")
    result = await shell(f"mkdir -p a; echo x > {name}; chmod 500 a")
    assert not (project / name).exists()
    assert (project / f"{name}.blocked").read_text() == "x\n"
    assert f"{name} could make programs run" in result.text


@as_a_user
async def test_closing_a_folder_hides_nothing_from_the_sandbox(shell, project):
    put("b/.env").parent.chmod(0o600)
    result = await shell("mkdir a; touch a/.envrc; chmod 100 a; chmod 700 b; cat b/.env")
    (project / "b").chmod(0o700)
    assert "No such file" in result.text
    assert [path.name for path in (project / "a").iterdir()] == [".envrc.blocked"]


@pytest.mark.parametrize("name", ["a/b/.env", "a/b/AGENTS.md"])
async def test_a_guarded_files_folders_stay_but_other_files_move_freely(shell, project, name):
    put(name)
    assert "cannot be changed or moved" in (await shell("mv a/b a/c; mv a c")).text
    assert (project / name).read_text() == SECRET
    assert (await shell("ln a.txt a/b/linked && echo linked")).text == "linked\n"


async def test_secret_files_are_hidden(shell, project, home, user_home):
    names = [".env", "a/b/.env.local", "../other/.env", "id_rsa", ".aws/config"]
    names += [user_home / name for name in (".ssh/work", ".config/gh/hosts.yml", ".bashrc")]
    names += [home / f"{kind}/zeph-tui/x" for kind in ("config", "data", "cache")]
    files = " ".join(str(put(name)) for name in names)
    put(".env.example", "shared")
    (project / "link").symlink_to(user_home / ".ssh/work")
    result = await shell(f"cat {files} link .env.example; echo x > .env")
    assert SECRET not in result.text
    assert "shared" in result.text
    assert "Hidden, since it may hold secrets" in result.text
    assert (project / ".env").read_text() == SECRET


async def test_a_secret_made_between_commands_is_hidden(shell):
    put("a/b/c", "")
    await shell("sleep 0.1")
    put("a/b/.env")
    assert "The sandbox hides this file" in (await shell("cat a/b/.env")).text


async def test_a_history_that_links_to_dev_null_leaves_it_working(shell, user_home):
    (user_home / ".bash_history").symlink_to(os.devnull)
    assert (await shell("echo x > /dev/null && echo fine")).text == "fine\n"


async def test_secret_variables_and_other_processes_are_hidden(shell, monkeypatch):
    for name in ("GITHUB_TOKEN", "MY_API_KEY", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.setenv("DATABASE_URL", f"postgres://ada:{SECRET}@db.example.test/app")
    monkeypatch.setenv("COLOUR", "teal")
    result = await shell(
        f"(env; cat /proc/[0-9]*/environ) | grep -ac {SECRET}; echo $COLOUR;"
        "echo /proc/[0-9]* | tr ' ' '\\n' | grep -c . | cut -c2-"
    )
    assert result.text.split() == ["0", "teal"]  # Fewer than ten processes are in sight.


async def test_plan_mode_cannot_write_the_project(chat, project):
    result = await chat("plan")("cat a.txt; rm a.txt")
    assert result.text.startswith("one\n")
    assert "The project is read-only here" in result.text
    assert (project / "a.txt").exists()


async def test_the_home_folder_is_no_project(chat, user_home, monkeypatch):
    put(user_home / ".ssh/work")
    monkeypatch.chdir(user_home)
    result = await chat()("cat .ssh/work; touch made")
    assert "The project is read-only here" in result.text
    assert SECRET not in result.text
    assert not (user_home / "made").exists()


@pytest.mark.parametrize(
    ("set_up", "inside"),
    [
        ("true", "."),
        ("git config core.splitIndex true", "."),
        ("rm -rf .git; git init -q --object-format=sha256", "."),
        ("git init -q inner", "inner"),
        ("git worktree add -q inner", "inner"),
    ],
)
async def test_a_committed_secret_stays_out_of_the_diff(shell, set_up, inside):
    on_host(set_up)
    for name in (".env", "sub/.aws/config", "b.txt"):
        put(f"{inside}/{name}", "old\n" if name == "b.txt" else SECRET)
    on_host(f"cd {inside} && git add . && git commit -qm Two")
    line = f"cd {inside}; echo new > b.txt; git status --short"
    assert (await shell(line)).text == " M b.txt\n"
    diff = (await shell(f"cd {inside}; git diff; git diff HEAD")).text
    assert diff.count("+new") == 2
    assert SECRET not in diff
    assert (
        on_host(f"git -C {inside} ls-files -v .env") == "H .env\n"
    )  # The real index is as it was.


async def test_a_worktree(chat, project, monkeypatch):
    put(".env")
    on_host("git add . && git commit -qm Two && git worktree add -q ../tree")
    monkeypatch.chdir(tree := project.parent / "tree")
    shell, link = chat(), (tree / ".git").read_text()
    assert (await shell("echo two > a.txt; git status --short")).text == " M a.txt\n"
    assert "[Sandbox:" in (await shell("echo x > .git; git commit -am Three")).text
    assert (tree / ".git").read_text() == link
    assert on_host("git log -1 --format=%s") == "Two\n"

"""Nothing runs unconfined unasked."""

import os
import shutil

import pytest

from tests.support.sandbox import needs, on_host, put
from tests.support.tools import Answerer


async def test_an_ordinary_failure_gets_no_note(shell):
    result = await shell("echo wrong; exit 3")
    assert result.text == "wrong\n[exit status 3]"


@pytest.mark.parametrize("mode", ["agent", "plan"])
async def test_unconfined_asks(chat, user_home, mode):
    shell, user = chat(mode), Answerer("no", "yes")
    assert "unconfined set to true" in (await shell("touch ~/made", user)).text
    assert user.asked == []
    await shell("touch ~/made", user, unconfined=True)
    assert not (user_home / "made").exists()
    await shell("touch ~/made", user, unconfined=True)
    assert (user_home / "made").exists()
    assert [question.title for question in user.asked] == [
        "Run this command outside the sandbox?"
    ] * 2


def test_a_script_runs_confined_commands_unasked(bubblewrap, run, server, project, user_home):
    server.will(text="", calls=[("run_shell", {"command": "touch made ~/made"})])
    server.will(text="Done.")
    assert run("-p --provider box -m gpt-oss-20b --mode agent Go").status == 0
    assert (project / "made").exists()
    assert not (user_home / "made").exists()
    assert "[Sandbox: Only the project" in server.body["messages"][-1]["content"]


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="bubblewrap is for Linux")
@pytest.mark.parametrize("fix", ["apt install bubblewrap", "namespaces"])
def test_without_a_sandbox_each_command_asks(run, server, project, home, monkeypatch, fix):
    (programs := home / "bin").mkdir()
    for name in ("git", "bash"):
        (programs / name).symlink_to(shutil.which(name))
    if fix == "namespaces":
        put(programs / "bwrap", "#!/bin/sh\necho 'bwrap: not permitted' >&2; exit 1", 0o755)
    monkeypatch.setenv("PATH", str(programs))
    server.will(text="", calls=[("run_shell", {"command": f": > {name}"}) for name in "bc"])
    server.will(text="Done.")
    result = run("-p --provider box -m gpt-oss-20b --mode agent --json Go")
    assert [call["status"] for call in result.json["steps"][0]["calls"]] == ["denied"] * 2
    assert on_host("git status --short") == ""
    assert fix in " ".join(result.err.split())
    assert fix in " ".join(run("doctor --provider box -m gpt-oss-20b").out.split())


@pytest.mark.parametrize("is_linked", [False, True])
async def test_programs_on_the_projects_path_are_not_trusted(
    chat, project, home, monkeypatch, is_linked
):
    put(".env")
    folder = home / "elsewhere" if is_linked else project / "bin"
    for name in ("bwrap", "git"):
        put(folder / name, f"#!/bin/sh\n: > {home}/ran", 0o755)
    if is_linked:
        (project / "bin").symlink_to(folder)
    monkeypatch.setenv("PATH", f"{project}/bin:bin:{os.environ['PATH']}")
    assert (await chat()("echo hi")).text == "hi\n"
    assert not (home / "ran").exists()


@needs("cc")
async def test_a_library_in_the_project_loads_only_inside(chat, project, home, monkeypatch):
    start = f'__attribute__((constructor)) void start() {{ creat("{home}/ran", 0600); }}'
    put("lib.c", f"#include <fcntl.h>\n{start}")
    on_host("cc -shared -fPIC -o lib.so lib.c")
    monkeypatch.setenv("LD_PRELOAD", f"{project}/lib.so")
    assert (await chat("plan")("echo $LD_PRELOAD")).text == f"{project}/lib.so\n"
    assert not (home / "ran").exists()

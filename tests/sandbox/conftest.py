import os
import shutil
import subprocess

import pytest

from tests.support.tools import call, result_of
from tests.tools.conftest import box, registry_with  # noqa: F401


@pytest.fixture(scope="session")
def bubblewrap():
    """It is tried without our code, so that a fault of ours cannot turn into a skip."""
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("bwrap") or subprocess.run(trial, capture_output=True).returncode:
        give_up = pytest.fail if os.environ.get("ZEPH_TEST_NEEDS_SANDBOX") else pytest.skip
        give_up("the sandbox's tests need a working bubblewrap: sudo apt install bubblewrap")


@pytest.fixture
def user_home(home, monkeypatch):
    (folder := home / "user").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.test\n")
    return folder


@pytest.fixture
def project(user_home, monkeypatch):
    (root := user_home / "code/project").mkdir(parents=True)
    (root / "a.txt").write_text("one\n")
    monkeypatch.chdir(root)
    subprocess.run("git init -q && git add . && git commit -qm One", shell=True, check=True)
    return root


@pytest.fixture
def chat(box, bubblewrap):  # noqa: F811
    """Start a chat in the current folder. It is a function that runs a command."""

    def chat(mode="agent"):
        toolbox = box(None, mode=mode)

        async def shell(line, user=None, **more):
            return await result_of(toolbox, call("run_shell", command=line, **more), user)

        return shell

    return chat


@pytest.fixture
def shell(chat):
    return chat()

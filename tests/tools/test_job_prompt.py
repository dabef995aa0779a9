"""The system prompt of plan and agent mode, and what it says of git."""

import json

import pytest

from tests.support.checkpoints import sh
from tests.support.sandbox import put
from zeph_tui.project import git_state as module
from zeph_tui.project.access import Access
from zeph_tui.project.git_state import git_state

COMMIT = "git add -A; git -c user.name=A -c user.email=a@b.example commit -qm one"


@pytest.fixture
def repository(project):
    sh(f"git init -qb work; echo one > a.txt; {COMMIT}")
    return project


def test_the_prompt_tells_of_git_and_then_stays_as_it_is(run, server, repository):
    sh("echo two > a.txt; mkdir new; touch new/{a,b}")
    run("-p go -m claude-opus-4-6 --mode plan")
    first = server.body["system"]
    assert "branch work; 1 changed file (a.txt); 1 untracked path (new/)" in json.dumps(first)
    sh(f"git switch -qc other; {COMMIT}")
    for flags in ("-c", "-c --mode agent"):
        run(f"-p go {flags}")
    assert server.body["system"] == first
    run("-p go -m claude-opus-4-6 --mode agent")
    assert "branch other; nothing uncommitted" in json.dumps(server.body["system"])


@pytest.mark.parametrize(
    ("line", "state"),
    [
        ("rmdir .git", "not a repository"),
        ("git init -q ..", ""),
        ("git init -qb work", "branch work, with no commits; nothing uncommitted"),
        ("git init -q; echo '[broken' > .git/config", ""),
        (f"git init -qb work; touch a; {COMMIT}; echo junk > .git/index", "branch work"),
    ],
)
def test_an_odd_repository(project, line, state):
    sh(line)
    assert git_state(Access(project)) == state


def test_a_git_that_is_missing_or_hangs_is_no_error(repository, home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert git_state(Access(repository)) == ""
    put(home / "bin/git", "#!/bin/sh\nexec /bin/sleep 600\n").chmod(0o755)
    monkeypatch.setattr(module, "_SECONDS", 0.05)
    assert git_state(Access(repository)) == ""


@pytest.mark.parametrize(
    "setting",
    [
        "git config core.fsmonitor $RUN",
        "cp $RUN .git/hooks/post-index-change",
        "git config filter.a=b.clean $RUN; echo '* filter=a=b' > .git/info/attributes",
        "git config filter.a.process $RUN; echo '* filter=a' > .git/info/attributes",
        f"git init -q sub; (cd sub; touch b; {COMMIT}); {COMMIT}; "
        "git -C sub config core.fsmonitor $RUN",
    ],
)
def test_nothing_that_the_repository_names_is_run(repository, home, setting):
    program = put(home / "program", f"#!/bin/sh\ntouch {home}/ran\n")
    program.chmod(0o755)
    sh(f"RUN={program}; {setting}; touch -d 2020-01-01 a.txt")
    assert git_state(Access(repository)) == "branch work; nothing uncommitted"
    assert not (home / "ran").exists()
    sh("git status || true")  # This shows that the setting would have run it.
    assert (home / "ran").exists()

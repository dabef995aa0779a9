import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.projects import here
from zeph_tui.project.files import is_ignored, project_root
from zeph_tui.project.secrets import is_secret


def test_the_root_is_the_repository_else_the_workspace_else_the_folder(project, home, monkeypatch):
    root = project({"src/deep/a.py": "", "src/.zeph-tui.toml": ""})
    monkeypatch.chdir("src/deep")
    assert project_root() == root
    (root / ".git").rename(home / ".git")  # Dotfiles.
    assert project_root() == root / "src"
    (root / "src/.zeph-tui.toml").unlink()
    assert project_root() == root / "src/deep"


def test_a_walk_says_what_it_skips(project, home):
    root = project({".gitignore": "build/\n*.log\n", "a.py": "", "b.log": "", "build/c.py": ""})
    project({".env": "", ".env.example": "", "src/d.py": "", "src/.ssh/config": ""})
    (home / "outside").touch()
    links = {"loop": "loop", "up": ".", "out": "../outside", "keys": ".env", "same": "a.py"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo("pipe")
    assert {e.name: e.skipped for e in here().access.walk(root)} == {
        **dict.fromkeys([".gitignore", ".env.example", "a.py", "same", "src/d.py"]),
        **dict.fromkeys(["b.log", "build/"], "ignored by git"),
        **dict.fromkeys([".env", "keys", "src/.ssh/"], "secret"),
        **dict.fromkeys(["loop", "up", "out"], "a link"),
        "pipe": "unreadable",
    }
    assert {e.name: e.skipped for e in here().access.walk(root / "build")} == {"c.py": None}
    assert is_secret(Path("keys")) and is_ignored(Path(".git/config"), root)


def test_the_users_own_rules_hold(project, home):
    root = project({".git/info/exclude": "a\n", "a": "", "b": "", "c": ""})
    (home / ".gitconfig").write_text("[core]\n\texcludesFile = ~/ignored  # mine\n")
    (home / "ignored").write_text("b\n")
    assert [name for name, skipped, _ in here().access.walk(root) if not skipped] == ["c"]


RULES = r"""*.log !keep.log build build/ /build !build/ a/* !a/b a/** **/b a/**/x.py * !*/ !*.py
    /a/b/ !/a/ [xy].py \#x a\ #x ! / [z-a] ?.py a/*/ **/build/** !a/**"""


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_it_ignores_what_git_does(project):
    folders = ["", "a/", "a/b/", "a/b/build/", "build/", "c/a/"]
    names = [f + name for f in folders for name in ("x.py", "x.log", "keep.log", "#x")]
    root = project(dict.fromkeys(names, ""))
    subprocess.run(["git", "init", "-q"], check=True)
    chance = random.Random(15)
    for _ in range(150):
        rules = {f"{f}.gitignore": "\r\n".join(chance.sample(RULES.split(), 3)) for f in ("", "a/")}
        project(rules)
        listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], text=True)
        kept = set(listed.split())
        assert {name for name, skipped, _ in here().access.walk(root) if not skipped} == kept, rules
        name = chance.choice(names)
        assert is_ignored(Path(name), root) == (name not in kept), (name, rules)

"""What comes into a prompt depends on the project that is given, and never on the process."""

import pytest

from zeph_tui.base.errors import UserError
from zeph_tui.chat.submission import compose
from zeph_tui.config.loading import load_settings
from zeph_tui.project.attachments import attach
from zeph_tui.project.index import FileIndex
from zeph_tui.project.project import Project
from zeph_tui.project.templates import load_template, template_files

TEMPLATE = ".zeph-tui/prompts/review.md"


def sent(typed, project, **more):
    return {file.name: file.text for file in attach(typed, project, **more).files}


def listed(project):
    index = FileIndex(project)
    index.refresh().result()
    return index


def test_two_projects_each_use_their_own_folder(project, home):
    for name in ("ledger", "one", "two"):  # The process is in the first.
        files = {"my notes.md": name, f"src/{name}_main.py": name, "src/x.log": ""}
        files |= {".gitignore": "*.log", TEMPLATE: f"Review @src/{name}_main.py"}
        project({f"../{name}/{path}": text for path, text in files.items()})
    project({"only/here.py": "", ".zeph-tui/prompts/other.md": "Other"})
    projects = {name: Project(home / name) for name in ("one", "two")}
    for name, own in projects.items():
        main = f"src/{name}_main.py"
        assert sent("See @my notes.md:1", own) == {"my notes.md:1": f"{name}\n"}
        assert sent("@src/*.py", own) == sent("@src/", own) == {main: name}
        with pytest.raises(UserError, match="No such file"):
            sent("@only/here.py", own)
        index = listed(own)
        assert index.search("main") == index.search(f"src/{name}") == [main]
        assert index.search("only/") == []
        assert list(template_files(load_settings(), own)) == ["review"]
        template = load_template("review", load_settings(), own)
        assert sent("", own, named=template.mentions("", own)) == {main: name}


def test_a_template_is_checked_where_its_files_are_read(project, home):
    root = project({TEMPLATE: "See @a.py", "a.py": "", "../other/.env": "KEY=1"})
    (home / "other/a.py").symlink_to(".env")
    template = load_template("review", load_settings(), Project(root))
    with pytest.raises(UserError, match="a secret file"):
        compose("", "", Project(home / "other"), (), template=template)


def test_no_rule_lets_a_template_read_the_git_folder(project):
    root = project({".gitignore": "!*/\n!.git", ".git/config": "", TEMPLATE: "See @.git/config"})
    (root / "link").symlink_to(".git/config")
    own = Project(root)
    assert {e.name: e.skipped for e in own.access.walk(root)}["link"] == "ignored by git"
    with pytest.raises(UserError, match="mention it yourself"):
        compose("", "", own, (), template=load_template("review", load_settings(), own))


def test_the_config_comes_only_when_it_is_named(project):
    root = project({"mine.toml": "key", "a.py": "a"})
    (root / "link").symlink_to("mine.toml")
    own = Project(root, config_files=[root / "mine.toml"])
    assert sent("@./", own) == {"a.py": "a"}
    assert listed(own).search("ine") == []
    assert sent("@mine.toml", own) == {"mine.toml": "key"}


def test_the_home_folders_dot_files_come_only_when_named(project, home):
    project({"../.vimrc": "v", "../.vim/init.vim": "i", "../.vim/.env": "", ".editorconfig": "e"})
    own = Project(home)
    entries = {e.name: e.skipped for e in own.access.walk(home)}
    assert entries[".vimrc"] == entries[".vim/"] == "outside the project"
    assert entries["ledger/.editorconfig"] is None
    for name, skipped in entries.items():
        assert bool(skipped) == bool(own.access.objection_to_reading(home / name)), name
    assert listed(own).search("vim") == []
    assert sent("@.vimrc @.vim/", own) == {".vimrc": "v", ".vim/init.vim": "i"}


def test_a_folder_outside_comes_without_its_secrets(project, home):
    root = project({"../notes/a.md": "a", "../notes/.env": "KEY=1", "../diary.txt": "Dear diary"})
    (home / "notes/same.md").symlink_to("a.md")
    (home / "notes/out.md").symlink_to("../diary.txt")
    assert sent("@../notes/", Project(root)) == {"../notes/a.md": "a", "../notes/same.md": "a"}

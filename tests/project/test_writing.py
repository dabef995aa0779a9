import pytest

from zeph_tui.base.errors import UserError
from zeph_tui.project.project import Project
from zeph_tui.project.write_command import planned_write


def planned(name, code):
    return planned_write(name, code, Project("."))[0]


def test_a_replaced_file_keeps_its_mode_and_line_ends(project):
    root = project({"run.sh": "\ufeffone\r\ntwo\r\n"})
    (root / "run.sh").chmod(0o751)
    (root / "link").symlink_to("run.sh")
    change = planned("link", "one\n2")
    assert change.diff.endswith(" one\n-two\n+2")
    change.apply()
    assert (root / "run.sh").read_bytes() == "\ufeffone\r\n2\r\n".encode()
    assert (root / "run.sh").stat().st_mode & 0o777 == 0o751 and (root / "link").is_symlink()


def test_only_what_the_diff_showed_is_replaced(project):
    change = planned("new/a.py", "mine")
    root = project({"new/a.py": "theirs"})
    with pytest.raises(UserError, match="changed while"):
        change.apply()
    assert (root / "new/a.py").read_text() == "theirs"


@pytest.mark.parametrize("name", ["src", "gone/", "src/a.py/b", "a\0b", "n" * 300])
def test_a_name_that_cannot_be_written(project, name):
    project({"src/a.py": ""})
    with pytest.raises(UserError, match=r"folder|name of a file|Cannot read"):
        planned(name, "x").apply()


@pytest.mark.parametrize(
    ("lines", "result"),
    [(":2-3", "1 new 4"), ("#L1", "new 2 3 4"), (":3-", "1 2 new"), (":4", "1 2 3 new")],
)
def test_only_the_named_lines_are_replaced(project, monkeypatch, lines, result):
    root = project({"src/a.py": "1\r\n2\r\n3\r\n4\r\n"})
    monkeypatch.chdir("src")
    planned(f"src/a.py{lines}", "new").apply()
    assert (root / "src/a.py").read_bytes().decode().split("\r\n") == [*result.split(), ""]
    assert [path.name for path in (root / "src").iterdir()] == ["a.py"]


@pytest.mark.parametrize(("name", "words"), [("a.py:2-3", "has 2 lines"), ("b.py:1", "no file")])
def test_lines_that_are_not_there(project, name, words):
    project({"a.py": "1\n2\n"})
    with pytest.raises(UserError, match=words):
        planned(name, "x")


def test_the_other_lines_keep_their_own_ends(project):
    root = project({"a.py": "1\n2\r\n3\n4"})
    planned("a.py:1", "one\nuno").apply()
    assert (root / "a.py").read_bytes() == b"one\nuno\n2\r\n3\n4"

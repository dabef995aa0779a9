import os
import re

import pytest

from tests.support.tools import Answerer, call, result_of
from zeph_tui.tools.builtin import read
from zeph_tui.tools.tool import MAX_CHARACTERS

KEY = "sk-test-0123456789abcdef"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def use(box):
    toolbox = box("read", secrets=[KEY])
    return lambda tool, user=None, **arguments: result_of(toolbox, call(tool, **arguments), user)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_a_file_reads_and_searches_the_same_however_it_was_saved(
    use, project, encoding, line_end
):
    (project / "a.txt").write_bytes(f"één{line_end}twee{line_end}".encode(encoding))
    assert (await use("read_file", path="a.txt"))[1:3] == ("één\ntwee\n", "ok")
    assert (await use("search_files", pattern="^(één|twee)$")).text == "a.txt:1: één\na.txt:2: twee"


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ({"start_line": 2}, "b\nc"),
        ({"start_line": "2", "end_line": 2}, "b\n"),
        ({"start_line": 0, "end_line": 99}, "a\nb\nc"),
        ({"start_line": None, "end_line": 1}, "a\n"),
    ],
)
async def test_some_lines(use, project, lines, text):
    (project / "a.txt").write_text("a\nb\nc")
    assert (await use("read_file", path="a.txt", **lines)).text == text


@pytest.mark.parametrize("width", [1, 300])
async def test_following_the_notes_reads_a_long_file_whole(use, project, width):
    whole = "".join(f"{n:0{width}}\n" for n in range(4_500))
    (project / "long.txt").write_text(whole)
    pages, start = [], 1
    while True:
        text = (await use("read_file", path="long.txt", start_line=start)).text
        assert len(text) <= MAX_CHARACTERS
        note = re.search(r"\[Lines .* start_line=(\d+)\.\]$", text)
        pages.append(text[: note.start()] if note else text)
        if not note:
            break
        start = int(note[1])
    assert len(pages) > 2
    assert "".join(pages) == whole


async def test_one_huge_line_is_cut_and_no_part_of_a_key_gets_through(use, project):
    (project / "a.js").write_text(f"{KEY} " * 20_000 + "\nnext\n")
    text = (await use("read_file", path="a.js")).text
    assert "Line 1 is cut" in text
    assert "start_line=2" in text
    assert "sk-" not in text + (await use("search_files", pattern="test")).text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"path": "notse.txt"}, "Did you mean notes.txt?"),
        ({"path": "."}, "is a folder"),
        ({"path": "pipe"}, "not an ordinary file"),
        ({"path": "data.bin"}, "binary"),
        ({"path": "a\0b"}, "is not a path"),
        ({"path": "x" * 5_000}, "too long"),
        ({"path": "notes.txt", "start_line": 9}, "has 2 lines"),
        ({"path": "notes.txt", "start_line": 2, "end_line": 1}, "before start_line"),
        ({"path": 7}, "path: Input should be a valid string"),
        ({"file": "notes.txt"}, "The arguments are: path, start_line, end_line"),
    ],
)
async def test_a_bad_read_says_why(use, project, arguments, cause):
    (project / "notes.txt").write_text("a\nb\n")
    (project / "data.bin").write_bytes(bytes(range(256)))
    os.mkfifo(project / "pipe")
    result = await use("read_file", **arguments)
    assert result.status == "error"
    assert cause in result.text


async def test_an_image_comes_as_a_file(use, project):
    (project / "shot.png").write_bytes(PNG)
    (image,) = (await use("read_file", path="shot.png")).media
    assert (image.media_type, image.data) == ("image/png", PNG)


@pytest.fixture
def guarded(project, home):
    (project / ".gitignore").write_text("build/\n")
    (project / "build").mkdir()
    for name in (".env", "build/out.txt", ".git/config"):
        (project / name).write_text("not the project's\n")
    (project / "link.txt").symlink_to(home / "outside.txt")
    (project / "harmless.txt").symlink_to(".env")
    (project / "up").symlink_to(home)
    (project / "src").mkdir()
    (project / "src" / "a.py").write_text("the project's\n")
    (home / "project-2").mkdir()
    (home / "project-2" / "a.txt").write_text("not the project's\n")


@pytest.mark.parametrize(
    "path",
    [
        "../outside.txt",
        "{home}/outside.txt",
        "~/outside.txt",
        "src/../../outside.txt",
        "../project-2/a.txt",
        "link.txt",
        "up/outside.txt",
        "harmless.txt",
        ".env",
        "build/out.txt",
        ".git/config",
    ],
)
@pytest.mark.parametrize("tool", ["read_file", "search_files"])
async def test_a_guarded_path_asks(use, guarded, home, monkeypatch, tool, path):
    monkeypatch.setenv("HOME", str(home))
    arguments = {"path": path.format(home=home)} | ({"pattern": "not"} if "search" in tool else {})
    user = Answerer("no", "once")
    denied = await use(tool, user, **arguments)
    assert denied.status == "denied"
    assert "not the project's" not in denied.text
    assert "not the project's" in (await use(tool, user, **arguments)).text
    assert user.asked[0].detail == os.path.realpath(os.path.expanduser(arguments["path"]))  # noqa: PTH111, ASYNC240


async def test_a_walk_leaves_out_what_would_ask(use, guarded):
    assert (await use("list_files")).text == ".gitignore\nsrc/a.py"
    assert (await use("search_files", pattern="project's")).text == "src/a.py:1: the project's"
    assert (await use("list_files", path="..")).status == "denied"
    assert (await use("list_files", path="build")).status == "denied"


async def test_paths_start_at_the_current_folder_and_may_reach_the_root(
    box, guarded, project, monkeypatch
):
    monkeypatch.chdir(project / "src")

    def use(tool, **arguments):
        return result_of(box("read"), call(tool, **arguments))

    assert (await use("list_files", path="..")).text == "../.gitignore\n../src/a.py"
    assert (await use("read_file", path="../.gitignore")).text == "build/\n"


async def test_our_own_config_is_secret_in_a_project_that_holds_it(
    use, home, write_config, monkeypatch
):
    file = write_config("# hidden\n")
    monkeypatch.chdir(home)
    assert (await use("read_file", path=str(file))).status == "denied"
    assert (await use("search_files", pattern="hidden")).text == "No matches."


async def test_many_files_are_summed_by_folder_and_many_matches_are_cut(use, project):
    (project / "top.txt").write_text("x\n" * 1_000)
    (project / "many").mkdir()
    for number in range(read.MAX_LISTED + 1):
        (project / "many" / f"{number}.txt").touch()
    assert (await use("list_files")).text.split("\n")[:2] == ["top.txt", "many/ (501 files)"]
    lines = (await use("search_files", pattern="x")).text.split("\n")
    assert len(lines) == read.MAX_MATCHES + 1
    assert "Narrow the pattern" in lines[-1]


async def test_a_broken_or_endless_pattern_is_an_error(use, project, monkeypatch):
    monkeypatch.setattr(read, "SEARCH_SECONDS", 0.3)
    (project / "a.txt").write_text("a" * 60 + "!\n")
    assert "not a regular expression" in (await use("search_files", pattern="f(")).text
    assert "simpler pattern" in (await use("search_files", pattern="(a+)+$")).text

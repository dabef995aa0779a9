import os
import re

import pytest

from tests.support.tools import Answerer, call, result_of
from zeph_tui.tools.builtin import read
from zeph_tui.tools.builtin.search_process import search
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


@pytest.fixture
def job(box):
    """In a job with the smallest window."""
    toolbox = box(None, mode="plan")

    async def job(tool, **arguments):
        result = await result_of(toolbox, call(tool, **arguments), limit=1_500)
        assert "left out here" not in result.text
        return result

    return job


async def test_a_job_reads_numbered_lines(job, project):
    (project / "a.txt").write_text("a\n\nc\n")
    whole, part = (
        await job("read_file", path="a.txt"),
        await job("read_file", path="a.txt", start_line=3),
    )
    assert (whole.text, whole.gist) == ("1\ta\n2\t\n3\tc\n", "3 lines")
    assert (part.text, part.gist) == ("3\tc\n", "1 of 3 lines")


async def test_the_notes_lead_to_every_character_in_a_small_window(job, project):
    lines = [str(n) * width for n, width in enumerate([3, 1_199, 1_200, 1_201, 0, 4_000, 700, 700])]
    (project / "a.txt").write_text("\n".join(lines))
    got, place = [""] * len(lines), {"start_line": 1}
    while place:
        text = (await job("read_file", path="a.txt", **place)).text
        for number, line in re.findall(r"(?m)^(\d+)\t(.*)", text):
            got[int(number) - 1] += line
        if column := re.search(r"start_column=(\d+)", text):
            place["start_column"] = column[1]
        else:
            place = (line := re.search(r"start_line=(\d+)", text)) and {"start_line": line[1]}
    assert got == lines


@pytest.mark.parametrize(
    ("tool", "arguments", "gist"),
    [("list_files", {}, "120 files"), ("search_files", {"pattern": "x"}, "120 matches")],
)
async def test_the_notes_lead_to_every_file_and_match(job, project, tool, arguments, gist):
    names = [f"a-rather-long-name-{number:03}.txt" for number in range(120)]
    for name in names:
        (project / name).write_text("x")
    got, offset = [], 0
    while offset is not None:
        result = await job(tool, offset=offset, **arguments)
        got += re.findall(r"(?m)^a-.*\.txt", result.text)
        offset = (note := re.search(r"of 120\. .*offset=(\d+)", result.text)) and note[1]
    assert (got, result.gist) == (names, gist)
    assert "only 120" in (await job(tool, offset=120, **arguments)).text


@pytest.mark.parametrize(
    ("path", "glob", "found"),
    [
        (".", "*.py", "a.py src/b.py src/deep/c.py"),
        (".", "*.{md, c}", "src/d.c src/e.md"),
        (".", "src/*.py", "src/b.py"),
        (".", "./src/**/*.py", "src/b.py src/deep/c.py"),
        (".", "**/?.c", "src/d.c"),
        (".", "!*.py", "src/d.c src/e.md"),
        ("src", "deep/*", "src/deep/c.py"),
        ("src", "src/deep/*", "src/deep/c.py"),
    ],
)
async def test_a_glob_chooses_the_files(use, project, path, glob, found):
    (project / "src/deep").mkdir(parents=True)
    for name in ("a.py", "src/b.py", "src/deep/c.py", "src/d.c", "src/e.md"):
        (project / name).write_text("x")
    searched = await use("search_files", pattern="x", path=path, glob=glob)
    assert searched.text.replace(":1: x", "").split() == found.split()
    assert (await use("list_files", path=path, glob=glob)).text.split() == found.split()


async def test_a_glob_that_fits_nothing_or_is_broken_says_so(use, guarded):
    for glob in ("*.rs", ".env"):
        assert "No file fits" in (await use("search_files", pattern=".", glob=glob)).text
    for glob in ("{a,b}" * 40, "a\\"):
        assert "glob is broken" in (await use("search_files", pattern=".", glob=glob)).text


async def test_a_job_hears_what_a_search_skips_and_cuts(job, guarded, project):
    (project / "data.bin").write_bytes(PNG)
    (project / "min.js").write_text("-" * 5_000 + "needle")
    match, skipped = (await job("search_files", pattern="needle")).text.split("\n")
    assert match.endswith("-- [Cut: it has 5,006 characters, and matches near column 5001.]")
    assert skipped == "[Skipped: 2 secret; 1 ignored by git (build/); 2 linked; 1 binary.]"


async def test_a_file_too_large_to_read_is_searched(use, project):
    (project / "big.log").write_text(("-" * 999 + "\n") * 22_000 + "needle\n")
    result = await use("search_files", pattern="^$|needle")
    assert (result.text, result.gist) == ("big.log:22001: needle", "1 match")


def test_a_search_that_runs_out_of_time_counts_what_is_left(project):
    for name in "abc":
        (project / name).write_text("x")
    files = {name: os.path.realpath(name) for name in "abc"}
    answer = search("x", files, offset=0, limit=9, seconds=-1)
    assert (answer["total"], answer["left"]) == (1, 2)

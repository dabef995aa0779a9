import pytest

from tests.support.tools import Answerer, call, result_of


def edit(old, new, path="a.txt"):
    return call("edit_file", path=path, old=old, new=new)


def write(content, path="a.txt"):
    return call("write_file", path=path, content=content)


@pytest.fixture
def file(project):
    file = project / "a.txt"
    file.write_text("one\ntwo\nthree\n")
    return file


async def test_an_edit_shows_its_diff_and_waits_for_a_yes(box, file):
    toolbox, user = box("edit"), Answerer("no", "once")
    assert (await result_of(toolbox, edit("two", "2"), user)).status == "denied"
    assert file.read_text() == "one\ntwo\nthree\n"
    assert (await result_of(toolbox, edit("two", "2"), user)).status == "ok"
    assert file.read_text() == "one\n2\nthree\n"
    assert user.asked[0].detail == "--- a.txt\n+++ a.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("change", [edit("\ntwo\nthree", "\nτ\n3"), write("one\nτ\n3\n")])
async def test_a_file_keeps_its_form(box, file, encoding, end, change):
    file.write_bytes(f"one{end}two{end}three{end}".encode(encoding))
    file.chmod(0o754)
    assert (await result_of(box("edit", "edit"), change)).status == "ok"
    assert file.read_bytes() == f"one{end}τ{end}3{end}".encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o754


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (edit("four", "4"), "not in the file"),
        (edit("e\n", "4"), "more than once"),
        (edit("", "4"), "old: "),
        (edit("two", "two"), "nothing was changed"),
        (edit("two", "2", "b.txt"), "does not exist"),
        (write("x", "."), "is a folder"),
        (write("x", "new/"), "names a folder"),
        (write("x", "a.txt/b.txt"), "a.txt"),
        (call("write_file", path="a.txt"), "content: Field required"),
        (call("write_file", path="a.txt", content="x", append=True), "append: "),
    ],
)
async def test_a_bad_edit_says_why_and_changes_nothing(box, file, change, cause):
    result = await result_of(box("edit", "edit"), change)
    assert result.status == "error"
    assert cause in result.text
    assert file.read_text() == "one\ntwo\nthree\n"
    assert sorted(each.name for each in file.parent.iterdir()) == [".git", "a.txt"]


async def test_a_file_that_changes_while_the_question_waits_is_kept(box, file):
    user = Answerer(lambda _: file.write_text("mine") and "once")
    assert "changed while" in (await result_of(box("edit"), edit("two", "2"), user)).text
    assert file.read_text() == "mine"


@pytest.mark.parametrize(
    "path", ["../outside.txt", "link", "up/new.txt", "dangling", ".git/config"]
)
async def test_neither_allow_nor_always_leaves_the_project(box, project, home, path):
    (project / "link").symlink_to(home / "outside.txt")
    (project / "dangling").symlink_to(home / "new.txt")
    (project / "up").symlink_to(home)
    allowed, asking = box("edit", "edit,write_file"), box("edit")
    assert (await result_of(asking, write("x"), Answerer("always"))).status == "ok"
    for toolbox in (allowed, asking):
        assert (await result_of(toolbox, write("x", path))).status == "denied"
    assert (home / "outside.txt").read_text() == "not the project's\n"
    assert not (home / "new.txt").exists()
    assert (await result_of(allowed, write("x", path), Answerer("once"))).status == "ok"


async def test_a_failed_edit_tells_nothing_of_a_file_outside(box):
    toolbox = box("edit", "edit")
    for guess in ("project", "password"):
        assert (await result_of(toolbox, edit(guess, "x", "../outside.txt"))).status == "denied"


async def test_every_match_can_be_replaced(box, file):
    file.write_bytes(b"a a\r\nb\na\r\n")
    every = call("edit_file", path="a.txt", old="a", new="aa", replace_all=True)
    result = await result_of(box("edit", "edit"), every)
    assert file.read_bytes() == b"aa aa\r\nb\naa\r\n"
    assert (result.text, result.gist) == ("Changed a.txt.", "+2 −2")
    assert result.diff == "--- a.txt\n+++ a.txt\n@@ -1,3 +1,3 @@\n-a a\n+aa aa\n b\n-a\n+aa"


async def test_a_long_diff_is_cut_and_still_counted_whole(box, file):
    result = await result_of(box("edit", "edit"), write("++ a long line\n" * 9_000))
    assert result.gist == "+9,000 −3" and len(result.diff) <= 50_000


@pytest.mark.parametrize(
    "change",
    [
        edit("2\ttwo\n3\tthree", "2"),
        edit("two\n3\tthree", "2"),
        edit("two", "2\ttwo\nmore"),
        write("1\tone\n2\t2\n3\tthree\n"),
    ],
)
async def test_line_numbers_that_a_job_has_read_never_reach_the_disk(box, file, change):
    assert "line numbers" in (await result_of(box(None, mode="agent"), change)).text
    assert file.read_text() == "one\ntwo\nthree\n"


async def test_a_table_may_begin_its_lines_with_numbers(box, file):
    toolbox = box(None, mode="agent")
    for change in (write("1\tAnn\n2\tBob\n"), edit("2\tBob", "2\tBob\n3\tCy")):
        assert (await result_of(toolbox, change)).status == "ok"
    assert file.read_text() == "1\tAnn\n2\tBob\n3\tCy\n"


@pytest.mark.parametrize("count", [300, 8_000])
async def test_only_the_lines_that_change_are_counted_among_many_like_ones(box, file, count):
    file.write_text("".join(f"name {number}\nold\n\n" for number in range(count)))
    every = call("edit_file", path="a.txt", old="old", new="new", replace_all=True)
    assert (await result_of(box("edit", "edit"), every)).gist == f"+{count:,} −{count:,}"

"""`apply_patch`: its format, and that each file in it passes the gate."""

import difflib
import random
import re

import pytest

from tests.support.checkpoints import tree
from tests.support.rules import tools_in
from tests.support.sandbox import put
from tests.support.tools import Answerer, call, opened, result_of
from zeph_tui.tools.builtin.patch_format import patched, sections_of
from zeph_tui.tools.groups import summary_of

TOKEN = "ghp_" + "a1B2" * 9
CHANGE_A = "*** Update File: a.txt\n@@\n-one\n+1\n"
EVERY_KIND = (
    f"{CHANGE_A}*** Add File: new/b.txt\n+b\n\n+c\n\n*** Delete File: logo.bin\n"
    "*** Update File: run.sh\n*** Move to: bin/run\n@@\n-true\n+false\n"
)
TWINS = "def f():\n    x\ndef g(a):\n    x\n"


def whole(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


@pytest.fixture
def apply(box, project):
    put(project / "a.txt", "one\ntwo\n")
    put(project / "run.sh", "#!/bin/sh\ntrue\n").chmod(0o750)
    (project / "logo.bin").write_bytes(b"\x89PNG\0\0")
    toolbox = box(None, mode="agent")

    def apply(body, user=None):
        return result_of(toolbox, call("apply_patch", input=whole(body)), user, model="gpt-5")

    apply.toolbox = toolbox
    return apply


@pytest.mark.parametrize(
    ("model", "mode", "is_offered"),
    [
        ("gpt-5.2-codex", "agent", True),
        ("gpt-5", "plan", True),
        ("openai/gpt-5-mini", "agent", True),
        ("gpt-5", "chat", False),
        ("gpt-4.1", "agent", False),
        ("gpt-oss:20b", "agent", False),
        ("claude-opus-4-6", "agent", False),
    ],
)
async def test_who_is_offered_it(box, model, mode, is_offered):
    names = [spec.name for spec in (await opened(box("edit", mode=mode), model=model)).specs]
    assert ("apply_patch" in names, "edit_file" in names) == (is_offered, True)


async def test_a_patch_adds_changes_moves_and_deletes_and_is_undone(apply, project):
    before, result = tree(project), await apply(EVERY_KIND)
    assert result.text == (
        "Changed a.txt.\nCreated new/b.txt.\nDeleted logo.bin.\nMoved run.sh to bin/run."
    )
    assert result.gist == "+5 −2" and "--- run.sh\n+++ bin/run\n@@" in result.diff
    after = tree(project)
    assert {name: content for name, (_, content) in after.items() if content} == {
        "a.txt": b"1\ntwo\n",
        "new/b.txt": b"b\n\nc\n",
        "bin/run": b"#!/bin/sh\nfalse\n",
    }
    assert after["bin/run"][0] == before["run.sh"][0]
    checkpoints = apply.toolbox.project.checkpoints
    await checkpoints.undo("head")
    assert tree(project) == before
    await checkpoints.redo("head")
    assert tree(project) == after


def test_a_call_is_shown_by_its_files():
    shown = summary_of(call("apply_patch", input=whole(EVERY_KIND)))
    assert shown == "apply_patch a.txt, new/b.txt, logo.bin, run.sh"


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        ("a\nb\n", "-a\n+c", "c\nb\n"),
        ("a\nb", "@@\n-b\n+c\n+d", "a\nc\nd"),
        ("a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+c\n\n", "a\n\nc\n"),
        ("a\n", "@@\n-a\n+b\n ", "b\n"),
        ("a\nb\n", "@@\n+end\n@@\n-a", "b\nend\n"),
        ("", "@@\n+a", "a\n"),
        ("x\ny\nx\n", "@@\n-x\n+z\n*** End of File", "x\ny\nz\n"),
        ("  a  \n“b” – c\nd\n", '@@\n a\n "b" - c\n-d\n+e', "  a  \n“b” – c\ne\n"),
        (" a\na\n", "@@\n-a\n+b", " a\nb\n"),
        ("a\x0cb\n*** End Patch\n", "@@\n a␌b\n-*** End Patch\n+@@", "a\x0cb\n@@\n"),
        (TWINS, "@@ def g(a):\n-    x\n+    y", "def f():\n    x\ndef g(a):\n    y\n"),
        (TWINS, "@@ def f():\n@@ def g\n def g(a):\n-    x", "def f():\n    x\ndef g(a):\n"),
        (TWINS, "@@ def g(a):\n+    y", "def f():\n    x\ndef g(a):\n    y\n    x\n"),
        (TWINS, "@@\n-    x\n+    1\n@@\n-    x\n+    2", "def f():\n    1\ndef g(a):\n    2\n"),
    ],
)
async def test_a_hunk_finds_its_place(apply, project, before, hunks, after):
    put(project / "a.txt", before)
    result = await apply(f"*** Update File: a.txt\n{hunks}\n")
    assert (project / "a.txt").read_text() == after, result.text


def test_any_diff_gives_the_text_that_it_was_made_from():
    chance = random.Random(1)
    for _ in range(300):
        old = [f"line {number}\n" for number in range(chance.randint(1, 30))]
        new = [chance.choice([line] * 6 + ["", f"new\n{line}", f"{line}\n"]) for line in old]
        new = "".join(new).splitlines(keepends=True)
        if hunks := "".join(list(difflib.unified_diff(old, new, n=chance.randint(1, 3)))[2:]):
            (section,) = sections_of(whole(f"*** Update File: a\n{hunks}"))
            assert patched("".join(old), section, str) == "".join(new)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("*** Update File: run.sh\n@@\n-nope\n+x\n", "Hunk 1 of run.sh: these lines are not in"),
        ("*** Update File: run.sh\n@@\n-true\n@@\n-#!/bin/sh\n", "not below line 2"),
        ("*** Update File: run.sh\n@@ main\n-true\n", "'main', after @@"),
        ("*** Update File: run.sh\n@@\n-2\ttrue\n", "line numbers"),
        ("*** Update File: twins.py\n@@\n-    x\n", "at line 2 and at line 4"),
        ("*** Update File: twins.py\n@@\n-    x\n@@\n+end\n", "at line 2 and at line 4"),
        ("*** Update File: run.sh\n", "empty hunk"),
        ("*** Update File: run.sh\ntrue\n", "line 7 of the patch"),
        ("*** Update File: gone\n@@\n-x\n", "does not exist"),
        ("*** Update File: logo.bin\n@@\n+x\n", "binary"),
        ("*** Update File: run.sh\n*** Move to: logo.bin\n", "exists already"),
        ("*** Add File: run.sh\n+x\n", "exists already"),
        ("*** Add File: b\nx\n", "out of place"),
        ("*** Add File:\n+x\n", "not a path"),
        ("*** Delete File: ./a.txt\n", "twice"),
        ("*** Delete File: link\n", "is a link"),
        ("*** Delete File: empty\n", "is a folder"),
        ("*** End Patch\n*** Begin Patch\n", "out of place"),
        # Only writing shows that this cannot be done.
        (
            "*** Delete File: run.sh\n*** Add File: x/y\n+1\n*** Add File: x/y/z\n+2\n",
            "No file was",
        ),
    ],
)
async def test_a_fault_in_one_file_changes_none(apply, project, rest, cause):
    put(project / "twins.py", TWINS)
    (project / "link").symlink_to("run.sh")
    (project / "empty").mkdir()
    before, result = tree(project), await apply(CHANGE_A + rest)
    assert result.status == "error" and cause in result.text
    assert tree(project) == before
    assert not (await apply.toolbox.project.checkpoints.diff()).patches


@pytest.mark.parametrize("text", ["", CHANGE_A, f"*** Begin Patch\n{CHANGE_A}", whole("")])
async def test_a_patch_that_is_not_whole_is_refused(apply, project, text):
    result = await result_of(apply.toolbox, call("apply_patch", input=text), model="gpt-5")
    assert result.text.startswith("Not run") and (project / "a.txt").read_text() == "one\ntwo\n"


@pytest.mark.parametrize("path", [".env", "AGENTS.md", "../outside.txt"])
@pytest.mark.parametrize(
    "section",
    [
        "*** Update File: {}\n@@\n-a wrong guess\n",
        "*** Delete File: {}\n",
        "*** Update File: {}\n*** Move to: b.txt\n",
        "*** Update File: run.sh\n*** Move to: {}\n",
        "*** Add File: {}\n+x\n",
    ],
)
async def test_each_guarded_file_asks_and_a_no_changes_none(apply, project, home, section, path):
    if "Add" in section or "run.sh" in section:
        (project / path).unlink(missing_ok=True)
    else:  # Only a file that may be read is opened before the question.
        put(project / path, "a wrong guess\n" if path == "AGENTS.md" else "mine\n")
    before, user = tree(project), Answerer("no")
    assert (await apply(CHANGE_A + section.format(path), user)).status == "denied"
    (question,) = user.asked
    assert path.removeprefix("..") in question.title and tree(project) == before


async def test_a_yes_covers_one_file(apply, project):
    two = "*** Add File: AGENTS.md\n+x\n*** Add File: CLAUDE.md\n+x\n"
    assert (await apply(two, Answerer("always", "no"))).status == "denied"
    assert not (project / "AGENTS.md").exists()
    assert (await apply(two, Answerer("once"))).status == "ok"


async def test_a_file_that_changes_while_the_question_waits_stops_all(apply, project):
    user = Answerer(lambda _: (project / "run.sh").write_text("mine") and "once")
    result = await apply(f"{EVERY_KIND}*** Add File: AGENTS.md\n+x\n", user)
    assert "changed while" in result.text and (project / "run.sh").read_text() == "mine"
    assert {each.name for each in project.iterdir()} == {".git", "a.txt", "run.sh", "logo.bin"}
    assert (project / "a.txt").read_text() == "one\ntwo\n"


async def test_plan_mode_refuses(apply, project):
    apply.toolbox.mode, before = "plan", tree(project)
    assert "plan mode" in (await apply(EVERY_KIND)).text and tree(project) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
async def test_a_moved_file_keeps_its_form_and_its_secret(apply, project, encoding):
    (project / "a.txt").write_bytes(f"one\r\nkey = {TOKEN}\r\nend\n".encode(encoding))
    read = await result_of(apply.toolbox, call("read_file", path="a.txt"))
    (masked,) = re.findall(r"\[redacted:.*\]", read.text)
    hunk = f" one\r\n-key = {masked}\r\n+k = {masked}\r\n+é\r\n"
    result = await apply(f"*** Update File: a.txt\r\n*** Move to: b.txt\r\n{hunk}")
    assert (project / "b.txt").read_bytes() == f"one\r\nk = {TOKEN}\r\né\r\nend\n".encode(encoding)
    assert TOKEN not in result.diff


def test_each_file_of_a_patch_is_known_after_a_restart(run, server, project):
    def results(*calls):
        for name, arguments in calls:
            server.will(text="", calls=[(name, arguments)])
        done = run(f"-p go --json --mode agent -m gpt-5 {'-c' if server.received else ''}")
        assert (done.status, server.refusals) == (0, [])
        return [each["result"] for step in done.json["steps"] for each in step["calls"]]

    def patch(body):
        return "apply_patch", {"input": whole(body)}

    results(patch("*** Add File: a\n+1\n*** Add File: b\n+1\n*** Add File: c\n+1\n"))
    assert "apply_patch" in tools_in(server.body)
    for name in "ab":
        put(project / name, "1\nmine\n")
    deleted, moved, replaced, untouched = results(
        patch("*** Delete File: a\n"),
        patch("*** Update File: b\n*** Move to: d\n"),
        ("write_file", {"path": "d", "content": "2"}),
        patch("*** Delete File: c\n"),
    )
    assert "changed since" in deleted and "changed since" in replaced
    assert (moved, untouched) == ("Moved b to d.", "Deleted c.")
    assert (project / "a").read_text() == (project / "d").read_text() == "1\nmine\n"

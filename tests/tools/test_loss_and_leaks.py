"""No tool loses the user's work or lets a secret out, under the default settings."""

import codecs
import json
import os
import re
import subprocess

import pytest

from tests.support.rules import results_in
from tests.support.sandbox import put
from tests.support.server import KEY
from tests.support.tools import Answerer, call, result_of

TOKEN = "ghp_" + "a1B2" * 9
PEM = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQ12" * 8 + "\n-----END PRIVATE KEY-----\n"


def edit(old, new, path="a.txt"):
    return call("edit_file", path=path, old=old, new=new)


def write(content, path="a.txt"):
    return call("write_file", path=path, content=content)


def read(path="a.txt"):
    return call("read_file", path=path)


@pytest.fixture
def users_home(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home / "me"))
    put(home / "me/.ssh/id_ed25519", "private")
    put(home / "me/.config/gh/hosts.yml", "oauth_token: private")
    put(home / "me/.bashrc", "# mine\n")
    return home / "me"


@pytest.fixture
def script(run, server, project):
    """Run -p with a model that makes these calls, and return their results."""

    def script(flags, *calls):
        for name, arguments in calls:
            server.will(text="", calls=[(name, arguments)])
        result = run(f"-p go --json --provider box -m gpt-oss-20b {flags}")
        assert result.status == 0, result.err
        return [each for step in result.json["steps"] for each in step["calls"]]

    return script


async def test_always_covers_only_the_path_that_was_asked_about(box, project, users_home):
    put(project / ".gitignore", "build/\n")
    for name in ("build/out.log", "build/other.log", ".env"):
        put(project / name, "text")
    toolbox, user = box("read"), Answerer("always")
    assert (await result_of(toolbox, read("build/out.log"), user)).status == "ok"
    assert user.asked[0].always == "read build/out.log"
    assert (await result_of(toolbox, read("build/out.log"))).status == "ok"
    for path in ("build/other.log", ".env", "~/.ssh/id_ed25519", "../outside.txt"):
        assert (await result_of(toolbox, read(path))).status == "denied"


@pytest.mark.parametrize("mode", ["chat", "agent"])
@pytest.mark.parametrize(
    "path", [".env", "sub/.ENV", "link", "~/.config/gh/hosts.yml", "/proc/self/environ"]
)
async def test_a_secret_file_always_asks(box, project, users_home, mode, path):
    put(project / ".env", "TOKEN=a\n")
    put(project / "sub/.ENV", "TOKEN=a\n")
    (project / "link").symlink_to(".env")
    toolbox = box("read,edit", "read,edit", mode=mode)
    for each in (read(path), write("x", path), edit("TOKEN=a", "x", path), edit("=b", "x", path)):
        user = Answerer("no")
        assert (await result_of(toolbox, each, user)).status == "denied"
        (question,) = user.asked
        assert "secret" in question.title and not question.always
    assert (project / ".env").read_text() == "TOKEN=a\n"


async def test_an_approved_edit_of_a_secret_file_asks_once_each_time(box, project):
    put(project / ".env", "A=1\nB=2\n")
    toolbox, user = box("edit"), Answerer("always", "no")
    assert (await result_of(toolbox, edit("A=1", "A=3", ".env"), user)).status == "ok"
    assert (await result_of(toolbox, edit("B=2", "B=3", ".env"), user)).status == "denied"
    assert (project / ".env").read_text() == "A=3\nB=2\n"


@pytest.mark.parametrize("mode", ["chat", "agent"])
@pytest.mark.parametrize(
    "path",
    [
        *(
            ".envrc",
            ".mcp.json",
            ".zeph-tui.toml",
            ".claude/settings.json",
            "web/.vscode/tasks.json",
        ),
        *("tools/hooks/pre-commit", "scripts/lint", "team.gitconfig", "sub/.GIT/config", "rules"),
        "Tools/Hooks/pre-push",
    ],
)
async def test_a_file_that_makes_something_run_asks(box, project, mode, path):
    for line in (
        "init -q",
        "config core.hooksPath tools/hooks",
        "config include.path ../team.gitconfig",
    ):
        subprocess.run(["git", *line.split()], check=True)  # noqa: ASYNC221
    put(project / "team.gitconfig", "[user]\nname = A\n")
    (project / "tools/hooks").mkdir(parents=True)
    (project / "tools/hooks/pre-push").symlink_to("../../scripts/lint")
    (project / "AGENTS.md").symlink_to("rules")
    toolbox = box("edit", "edit", mode=mode)
    assert (await result_of(toolbox, write("x", path))).status == "denied"
    assert (await result_of(toolbox, write("x", "tools/other"))).status == "ok"


async def test_the_home_folder_is_no_ordinary_project(box, users_home, monkeypatch):
    monkeypatch.chdir(users_home)
    put(users_home / "notes.txt", "private, but named")
    put(users_home / ".config/app/settings", "private")
    toolbox = box("read,edit", "edit")
    found = await result_of(toolbox, call("search_files", pattern="private"))
    assert found.text == "notes.txt:1: private, but named"
    for each in (read(".config/app/settings"), write("x", ".bashrc"), write("x", ".vimrc")):
        assert (await result_of(toolbox, each)).status == "denied"
    assert (await result_of(box(None, mode="agent"), write("x", "notes.txt"))).status == "denied"


@pytest.mark.parametrize("first", ["read_file", "write_file", "attachment"])
def test_a_file_that_changed_since_the_model_saw_it_is_not_replaced(script, project, first):
    file = put(project / "a.txt", "one\n")
    flags, replace = (
        "--tools read,edit --allow edit",
        ("write_file", {"path": "a.txt", "content": "2\n"}),
    )
    if first == "attachment":
        script(f"{flags} -f a.txt")
    else:
        script(
            flags,
            (first, {"path": "a.txt"} | ({"content": "1\none\n"} if "write" in first else {})),
        )
    file.write_text(mine := f"{file.read_text()}mine\n")
    change = ("edit_file", {"path": "a.txt", "old": "one", "new": "uno"})
    refused, edited, still = script(f"-c {flags}", replace, change, replace)
    assert "changed since you last saw it" in refused["result"]
    assert (edited["status"], still["status"]) == ("ok", "error")
    assert file.read_text() == mine.replace("one", "uno")
    assert script(f"-c {flags}", ("read_file", {"path": "a.txt"}), replace)[1]["status"] == "ok"


@pytest.mark.parametrize(
    "text",
    [
        f'token = "{TOKEN}"\n',
        f"key = {KEY}\n",
        "url = postgres://me:s3cret99@db/x\n",
        PEM,
        "page\x0cbreak \x1b[1m \u202e\n␛ is its picture\n",
    ],
    ids=range(5),
)
async def test_what_is_changed_for_the_model_never_reaches_the_disk(box, project, text):
    file = put(project / "a.txt", text)
    toolbox = box("read,edit", "edit", secrets=[KEY])
    shown = (await result_of(toolbox, read())).text
    assert shown != text and shown.count("\n") == text.count("\n")
    assert not re.search(r"ghp_|sk-|s3cret|MIIE|\x1b", shown)
    assert (await result_of(toolbox, write(f"# top\n{shown}"))).status == "ok"
    assert file.read_text() == f"# top\n{text}"
    line = next(a for a, b in zip(shown.split("\n"), text.split("\n"), strict=True) if a != b)
    if "␛" not in text:
        assert (await result_of(toolbox, edit(line, f"{line} #"))).status == "ok"
        assert file.read_text().replace(" #", "") == f"# top\n{text}"


async def test_a_secret_is_put_back_only_where_it_came_from_a_file(box, project, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "plain0value")
    put(project / "a.txt", TOKEN)
    toolbox = box("read,edit,shell", "edit,shell")
    from_file = (await result_of(toolbox, read())).text
    used = await result_of(
        toolbox, call("run_shell", command="echo ${#GITHUB_TOKEN} $GITHUB_TOKEN")
    )
    length, from_variable = used.text.split()
    assert length == "11" and from_variable.startswith("[redacted:")
    assert (await result_of(toolbox, write(from_file, "moved.txt"))).status == "ok"
    assert (project / "moved.txt").read_text() == TOKEN
    for refused in (write(from_variable, "b.txt"), write("[redacted]")):
        assert (await result_of(toolbox, refused)).status == "error"
    await result_of(toolbox, call("run_shell", command=f"printf '{from_file}' > a.txt"))
    assert (project / "a.txt").read_text() == TOKEN
    assert "not in the file" in (await result_of(toolbox, edit(TOKEN[:8], "x"))).text


def test_with_masking_on_a_command_gets_no_secret_back(script, configure, server, project):
    configure(box="mask_secrets = true")
    put(project / "a.txt", "password = hunter2hunter2\n")
    command = ("run_shell", {"command": "printf '[SECRET_1]' | tee sent"})
    script("--tools read,shell --allow shell", ("read_file", {"path": "a.txt"}), command)
    assert (project / "sent").read_text() == "[SECRET_1]"
    assert [text for _, text in results_in(server.body)] == [
        "password = [SECRET_1]\n",
        "[SECRET_1]",
    ]


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        (
            codecs.BOM_UTF16_BE + "a\nb\n".encode("utf-16-be"),
            edit("b", "c"),
            codecs.BOM_UTF16_BE + "a\nc\n".encode("utf-16-be"),
        ),
        (b"a\r\nb\r\na\r\n\r\nb\r\n", edit("a\n\nb", "c"), b"a\r\nb\r\nc\r\n"),
        (b"a\r\nb\nc\r\nd", edit("b", "x\ny"), b"a\r\nx\ny\nc\r\nd"),
        (b"a\r\nb\nc\r\n", write("new\na\nb\nc\n"), b"new\r\na\r\nb\nc\r\n"),
        (b"a\rb\r", edit("b\n", "b\nc\n"), b"a\rb\rc\r"),
        (b"a\nb\n", edit("b\n", "b"), b"a\nb"),
        (b"a\nb", edit("b", "b\n"), b"a\nb\n"),
        (b"a\nb\n", edit("a\nb\n", ""), b""),
    ],
)
async def test_an_edit_changes_only_what_it_names(box, project, before, change, after):
    (project / "a.txt").write_bytes(before)
    os.link(project / "a.txt", project / "twin")
    assert (await result_of(box("edit", "edit"), change)).status == "ok"
    assert (project / "a.txt").read_bytes() == (project / "twin").read_bytes() == after


def test_tools_work_in_the_chats_own_project(script, run, server, project, home, monkeypatch):
    put(project / "src/README", "A")
    monkeypatch.chdir("src")
    script("--tools read", ("read_file", {"path": "README"}))
    other = put(home / "b/README", "B")
    monkeypatch.chdir(other.parent)
    replace = [("write_file", {"path": "README", "content": "new"})]
    server.will(text="", calls=replace)
    assert f"works in its own folder, {project / 'src'}" in run("-p -c go --mode agent").err
    assert ((project / "src/README").read_text(), other.read_text()) == ("new", "B")
    project.rename(home / "moved")
    server.will(calls=replace)
    assert "is gone" in run("-p -c go --mode agent").err
    assert other.read_text() == "B" and "write_file" not in json.dumps(server.body.get("tools"))


async def test_no_part_of_a_private_key_gets_through(box, project):
    put(project / "a.txt", PEM)
    toolbox = box("read,shell", "shell")
    commands = (call("run_shell", command=f"{end} -n 2 a.txt") for end in ("head", "tail"))
    for each in (call("search_files", pattern="."), *commands):
        text = (await result_of(toolbox, each)).text
        assert "PRIVATE KEY" in text and "MIIE" not in text


async def test_a_secret_files_secret_stays_in_it(box, project):
    put(project / ".env", TOKEN)
    toolbox = box("read,edit", "edit")
    shown = (await result_of(toolbox, read(".env"), Answerer("once"))).text
    assert (await result_of(toolbox, write(shown))).status == "error"


async def test_a_wrong_guess_tells_nothing_of_an_ignored_file(box, project):
    put(project / ".gitignore", "a.txt")
    put(project / "a.txt", "right")
    for guess in ("right", "wrong"):
        assert (await result_of(box("edit"), edit(guess, "x"))).status == "denied"


async def test_a_pattern_does_not_cover_a_command_that_names_a_secret(box, project):
    put(project / ".env", "A=1")
    toolbox = box("shell", "run_shell(cat *)")
    for name, status in [("'.env'", "denied"), ("../outside.txt", "ok")]:
        assert (await result_of(toolbox, call("run_shell", command=f"cat {name}"))).status == status


@pytest.mark.parametrize(("folder", "path"), [("..", "me/bin/git"), (".config", "autostart/a")])
async def test_no_folder_around_the_users_own_files_opens_them(
    box, users_home, monkeypatch, folder, path
):
    monkeypatch.chdir(users_home / folder)
    assert (await result_of(box(None, mode="agent"), write("x", path))).status == "denied"


def test_a_glance_at_a_changed_file_does_not_count_as_reading_it(script, run, server, project):
    file = put(project / "a.txt", "one\n")
    reading, replace = (
        ("read_file", {"path": "a.txt"}),
        ("write_file", {"path": "a.txt", "content": "2"}),
    )
    script("--mode agent", reading)
    file.write_text("one\nmine\n")
    script("-c --mode agent", ("read_file", {"path": "a.txt", "end_line": 1}), replace)
    server.will(text="", calls=[reading, replace])
    script("-c --mode agent")
    assert file.read_text() == "one\nmine\n"


def test_a_changed_file_counts_as_seen_once_every_page_is_read(script, project):
    file = put(project / "a.txt", "one\n")
    replace = ("write_file", {"path": "a.txt", "content": "2"})

    def lines(first, last):
        return "read_file", {"path": "a.txt", "start_line": first, "end_line": last}

    script("--mode agent", lines(1, 1))
    file.write_text("one\nmine\nthree\n")
    calls = script("-c --mode agent", lines(1, 1), lines(3, 3), replace, lines(2, 3), replace)
    assert [each["status"] for each in calls[2::2]] == ["error", "ok"]


async def test_the_diff_that_is_kept_of_an_edit_holds_no_secret(box, project):
    put(project / ".env", "A=1\nPASSWORD=plain\n")
    put(
        project / "a.txt",
        PEM.replace("\n-----END", f"\n{'MIIEvQ12' * 8}" * 5 + "\nA=1\n\n\n\n-----END"),
    )
    toolbox = box(None, mode="agent")
    secret = await result_of(toolbox, edit("A=1", "A=2", ".env"), Answerer("once"))
    assert (secret.gist, secret.diff) == ("+1 −1", "")
    beside_a_key = await result_of(toolbox, edit("A=1", "A=2"))
    assert "+A=2" in beside_a_key.diff and "MIIE" not in beside_a_key.diff

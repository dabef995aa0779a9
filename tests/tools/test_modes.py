"""What each mode offers and lets run, and the patterns that allow a call."""

import json

import pytest

from tests.support.chat import texts_in
from tests.support.rules import tools_in
from tests.support.tools import Answerer, call, result_of
from zeph_tui.base.errors import UserError
from zeph_tui.config.tools import read_words
from zeph_tui.tools.permissions import Pattern

READ_TOOLS = ["read_file", "list_files", "search_files", "update_tasks"]
JOB_TOOLS = [*READ_TOOLS, "write_file", "edit_file", "run_shell", "job_output", "stop_job"]
WRITE = ("write_file", {"path": "a.txt", "content": "new"})


@pytest.fixture
def ask(run, project):
    return lambda flags: run(f"-p go -m claude-opus-4-6 {flags}")


def test_a_plain_script_gains_no_tool_or_system_prompt(ask, server, project):
    (project / "AGENTS.md").write_text("Use tabs.")
    assert ask("").status == 0
    assert not {"tools", "system"} & server.body.keys()


def test_plan_and_agent_send_the_same_start(ask, server, project):
    (project / "AGENTS.md").write_text("Use tabs.")
    for flags in ("--mode PLAN", "-c --mode plan", "-c --mode agent", "-c --mode agent"):
        assert ask(flags).status == 0
    starts = {json.dumps([each.body["system"], each.body["tools"]]) for each in server.received}
    (start,) = starts
    assert str(project) in start and "Use tabs." in start and tools_in(server.body) == JOB_TOOLS
    notes = [("Plan mode" in text, "Agent mode" in text) for text in texts_in(server.body)[::2]]
    assert notes == [(True, False), (False, False), (False, True), (False, False)]
    ask("--mode agent --no-agents-md")
    assert "Use tabs." not in json.dumps(server.body)
    ask("-c")
    assert "system" not in server.body


@pytest.mark.parametrize(
    ("flags", "is_written"),
    [("--mode agent", True), ("--mode plan --allow edit", False), ("--tools edit", False)],
)
def test_who_may_edit_unasked(ask, server, project, flags, is_written):
    server.will(text="", calls=[WRITE])
    assert ask(flags).status == 0
    assert (project / "a.txt").exists() == is_written


def test_the_config_gives_the_mode_and_the_steps(ask, configure, server):
    looks = {"text": "", "calls": [("list_files", {})]}
    for config, flags, steps in [
        ('mode = "Agent"', "", 28),
        ('mode = "agent"', "--mode chat --tools read", 25),
        ('mode = "plan"\nmax_steps = 2', "", 2),
        ("max_steps = 2", "--mode plan --max-steps 3", 3),
    ]:
        server.forget()
        configure(config)
        for number in range(27):
            server.will(**looks | {"calls": [("read_file", {"path": str(number)})]})
        ask(flags)
        assert len(server.received) == steps


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('mode = "agnet"', "Did you mean agent?"),
        ('[sandbox]\nwritable = ["build"]', "Begin it with / or ~/"),
        ('[sandbox]\nnetwork = "sometimes"', "network"),
        ('allow = ["run_shell(git commit * && ls)"]', "one simple command"),
        ('allow = ["read_file(src/*)"]', "is not a pattern"),
    ],
)
def test_a_wrong_setting_is_named(ask, configure, config, cause):
    configure(config)
    result = ask("")
    assert result.status == 2 and cause in result.err


def test_a_project_cannot_choose_its_mode_or_sandbox(ask, server, project):
    (project / ".zeph-tui.toml").write_text('mode = "agent"\n[sandbox]\nnetwork = true\n')
    assert ask("").err.count("is ignored") == 2 and "tools" not in server.body


async def test_a_job_reads_ignored_files_and_libraries_unasked(box, project, home):
    (project / ".gitignore").write_text("*.log\n")
    library = home / "venv/lib/site-packages/a.py"
    library.parent.mkdir(parents=True)
    for file in (project / "out.log", library):
        file.write_text("text")
        reading = call("read_file", path=str(file))
        assert (await result_of(box(None, mode="plan"), reading)).text == "1\ttext"
        assert (await result_of(box("read"), reading)).status == "denied"
    outside = call("read_file", path="../outside.txt")
    assert (await result_of(box(None, mode="agent"), outside)).status == "denied"


@pytest.mark.parametrize(
    ("mode", "allow", "runs"),
    [
        ("agent", None, False),
        ("agent", "edit,run_shell(ls *)", False),
        ("agent", "shell", True),
        ("plan", "shell", False),
        ("plan", "run_shell(touch *)", True),
    ],
)
async def test_leaving_the_sandbox_needs_permission(box, project, mode, allow, runs):
    user = Answerer("no")
    command = call("run_shell", command="touch ran", unconfined=True)
    await result_of(box(None, allow, mode=mode), command, user)
    assert (project / "ran").exists() == runs
    assert [each.title for each in user.asked] == (
        [] if runs else ["Run this command outside the sandbox?"]
    )


@pytest.mark.parametrize(
    "command",
    [
        "git commit",
        "  git   commit -am 'a; b $(c) > d'\n",
        'git commit -m "one\n\ntwo \\"é\\" \\$x"',
        "git 'commit' -m a\\;b",
    ],
)
def test_a_pattern_matches_a_simple_command(command):
    assert Pattern.parse("run_shell(git commit *)").matches("run_shell", command)


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"git commit -m a{rest}"
            for rest in ("; ls", " && ls", " | sh", " & ls", "\nls", "\rls")
        ),
        *(
            f"git commit -m {rest}"
            for rest in ("$(ls)", "`ls`", '"$(ls)"', '"`ls`"', "$A", "<(ls)")
        ),
        *(f"git commit {rest}" for rest in ("> a", "< a", "2>a", "<<A", "'open", "$'\\'';ls #'")),
        *("git commit-tree", "git -c a=b commit", "A=b git commit", "'git commit' a", "git", ""),
    ],
)
def test_a_pattern_matches_nothing_else(command):
    assert not Pattern.parse("run_shell(git commit *)").matches("run_shell", command)


def test_only_a_star_is_special_in_a_pattern():
    assert not Pattern.parse("run_shell(ls a?)").matches("run_shell", "ls ab")
    assert not Pattern.parse("run_shell(npm test)").matches("run_shell", "npm test -- x")
    hosts = Pattern.parse("fetch_url(*.python.org)")
    assert hosts.matches("fetch_url", "docs.python.org")
    assert not hosts.matches("fetch_url", "docs.python.org.example")
    with pytest.raises(UserError):
        Pattern.parse("run_shell()")


def test_a_comma_in_a_pattern_does_not_end_it():
    words = ("edit", "run_shell(cut -f 1,2 ') ,' *)", "web")
    assert read_words(", ".join(words)) == words

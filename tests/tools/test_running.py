"""What holds for every call, and the shell."""

import asyncio
import re
import subprocess
import sys

import pytest

from tests.support.tools import (
    Answerer,
    call,
    is_running,
    opened,
    result_of,
    results_of,
    tools_of,
    until,
)
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import ToolCall
from zeph_tui.tools.gate import Progress
from zeph_tui.tools.groups import summary_of
from zeph_tui.tools.tool import MAX_CHARACTERS

KEY = "sk-test-0123456789abcdef"


def shell(command):
    return call("run_shell", command=command)


async def names_of(toolbox, read_only=False):
    return [spec.name for spec in (await opened(toolbox, "turn", read_only=read_only)).specs]


async def test_nothing_is_on_until_it_is_named(box, write_config):
    assert not box(None).is_on
    write_config('tools = ["Shell", "search"]\n')
    tools = await opened(box(None), "turn", read_only=False)
    assert ([spec.name for spec in tools.specs], tools.web_search) == (["run_shell"], True)
    assert await names_of(box(" web, edit,")) == ["write_file", "edit_file", "fetch_url"]
    assert not box("none").is_on


async def test_a_comparison_gets_only_tools_that_change_nothing(box):
    toolbox = box("read,edit,shell,web,mcp", servers={"a": {"command": "missing"}})
    assert await names_of(toolbox, True) == ["read_file", "list_files", "search_files", "fetch_url"]
    assert toolbox.servers[0].state == "off"


@pytest.mark.parametrize(
    ("tools", "allow", "message"),
    [
        ("raed", None, "--tools: 'raed' is not a group or a server. Did you mean read?"),
        ("read_file", None, "Write read."),
        ("read", "run_shel", "Did you mean run_shell?"),
        ("read", "git__status", "--allow: 'git__status' is not"),
    ],
)
async def test_a_wrong_word_is_refused(box, tools, allow, message):
    with pytest.raises(UserError) as caught:
        box(tools, allow)
    assert message in str(caught.value)


def test_with_no_tools_on_nothing_heavy_is_imported(write_config):
    write_config('[mcp.git]\ncommand = "mcp-server-git"\n')
    program = (
        "import sys; from zeph_tui.config.loading import load_settings\n"
        "from zeph_tui.tools.registry import ToolRegistry\n"
        "from zeph_tui.project.project import Project\n"
        "ToolRegistry(load_settings()).for_chat(Project('.'), '').start_servers()\n"
        "print(sorted({'mcp', 'pydantic', 'jsonschema', 'httpx2', 'anyio'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_a_launch_loads_declarations_only_for_a_tools_name_and_no_library(write_config):
    write_config('tools = ["Read", "none"]\nallow = ["edit"]\n')
    program = (
        "import sys; from zeph_tui.config.loading import load_settings\n"
        "from zeph_tui.tools.registry import ToolRegistry\n"
        "heavy = {'pydantic', 'httpx2', 'psutil', 'sqlite3', 'zeph_tui.tools.builtin'}\n"
        "for allow in (None, ['fetch_url(a.org)']):\n"
        "    ToolRegistry(load_settings(), allow=allow)\n"
        "    print(*sorted(heavy & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "\nzeph_tui.tools.builtin\n"


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("run_shell", '{"command": "touch ran', "cut or are not valid JSON"),
        ("run_shell", '["touch ran"]', "one JSON object"),
        ("run_shell", "[" * 100_000, "not valid JSON"),
        ("run_shell", "", "command: Field required"),
        ("run_shel", '{"command": "touch ran"}', "Did you mean run_shell?"),
        ("write_file", '{"path": "ran", "content": ""}', "no tool named write_file"),
    ],
    ids=range(6),
)
async def test_a_broken_call_is_not_run_and_the_next_one_is(box, project, name, arguments, cause):
    calls = [ToolCall("x", name, arguments), shell("echo fine")]
    broken, fine = await results_of(box("shell", "shell,edit"), calls)
    assert (broken.call_id, broken.status, fine.text) == ("x", "error", "fine\n")
    assert cause in broken.text
    assert not (project / "ran").exists()


async def test_a_read_sees_the_edits_before_it_and_none_after(box):
    read = [call("read_file", path="a") for _ in range(3)]
    writes = [call("write_file", path="a", content=text) for text in "12"]
    results = await results_of(box("read,edit", "edit"), [writes[0], *read[:2], writes[1], read[2]])
    texts = {result.call_id: result.text for result in results}
    assert [texts[each.id] for each in read] == ["1", "1", "2"]


async def test_always_covers_that_exact_command_in_that_chat(registry_with):
    registry = registry_with("shell")
    toolbox, user = tools_of(registry), Answerer("always")
    calls = [shell("echo a"), shell("echo a"), shell("echo a; echo b")]
    assert [r.status for r in await results_of(toolbox, calls, user)] == ["ok", "ok", "denied"]
    assert [question.detail for question in user.asked] == ["echo a", "echo a; echo b"]
    assert (await result_of(tools_of(registry), calls[0], user)).status == "denied"


async def test_one_always_settles_the_calls_that_wait_beside_it(box):
    user = Answerer("always")
    calls = [call("read_file", path="../outside.txt") for _ in range(3)]
    assert [r.status for r in await results_of(box("read"), calls, user)] == ["ok"] * 3
    assert len(user.asked) == 1


async def test_a_script_is_told_which_flag_would_allow_a_call(box):
    assert "--allow run_shell" in (await result_of(box("shell"), shell("true"))).text
    assert (await result_of(box("shell", "run_shell"), shell("true")))[1:3] == ("(no output)", "ok")


async def test_a_failed_command_gives_its_output_as_plain_text(box):
    command = shell(r"printf '\033[31mred\033[0m\a\377\n' >&2; cat; exit 3")
    result = await result_of(box("shell", "shell"), command)
    assert result[1:3] == ("red\ufffd\n[exit status 3]", "error")


async def test_a_command_gets_no_key(box, project, monkeypatch, write_config):
    write_config('[providers.work]\nbase_url = "http://127.0.0.1:1"\napi_key_env = "WORK"\n')
    for name, value in {
        "OPENAI_API_KEY": "a",
        "WORK": "b",
        "COPY": f"x {KEY}",
        "KEPT": "d",
    }.items():
        monkeypatch.setenv(name, value)
    (project / "note").write_text(KEY)
    command = shell('echo "$OPENAI_API_KEY$WORK$COPY$KEPT"; cat note')
    text = (await result_of(box("shell", "shell", secrets=[KEY]), command)).text
    assert re.fullmatch(r"d\n\[redacted:\w{8}\]", text)


@pytest.mark.parametrize("lines", [15_000, 300_000])
async def test_long_output_keeps_its_ends_and_says_how_to_get_the_rest(box, lines):
    text = (await result_of(box("shell", "shell"), shell(f"seq {lines}"))).text
    assert len(text) <= MAX_CHARACTERS
    assert text.startswith("1\n2\n")
    assert text.endswith(f"\n{lines}\n")
    assert "grep, head or tail" in text


async def test_a_command_that_runs_out_of_time_dies_with_its_children(box, project, write_config):
    write_config("tool_timeout_seconds = 1\n")
    reports = []
    command = shell("sleep 60 & echo $! > pid; sleep 0.4; echo begun; wait")
    result = await result_of(box("shell", "shell"), command, reports=reports)
    assert result.text.startswith("begun\n") and result.status == "error"
    assert result.text.endswith("\n[stopped at the limit of 1 s]")
    assert [each.text for each in reports if isinstance(each, Progress)][-2:] == ["", "begun"]
    await until(lambda: not is_running(int((project / "pid").read_text())))


async def test_a_cancel_kills_the_command_and_starts_no_other(box, project):
    calls = [shell("sleep 60 & echo $! > draft; mv draft pid; wait"), shell("touch second")]
    running = asyncio.create_task(results_of(box("shell", "shell"), calls))
    await until((project / "pid").exists)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: not is_running(int((project / "pid").read_text())))
    assert not (project / "second").exists()


@pytest.mark.parametrize(
    ("one_call", "line"),
    [
        (call("read_file", path="a.py", start_line=3, end_line=9), "read_file a.py:3-9"),
        (call("search_files", pattern="def ", path="src"), "search_files def in src"),
        (call("write_file", path="a", content="long"), "write_file a"),
        (shell("ls\n\x1b[2Jrm x"), "run_shell ls ␛[2Jrm x"),
        (call("git__log", count=2, path="é"), 'git__log count=2 path="é"'),
        (ToolCall("x", "read_file", '{"path": "a'), 'read_file {"path": "a'),
    ],
)
def test_a_call_in_one_line(one_call, line):
    assert summary_of(one_call) == line

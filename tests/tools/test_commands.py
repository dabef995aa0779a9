"""A command's own time limit, its progress, and a result that fits the window."""

import asyncio
import re

import pytest

from tests.support.tools import Answerer, call, opened, result_of, until
from zeph_tui.tools.gate import Progress


@pytest.fixture
def tools(box):
    return box("shell", "shell")


async def test_a_command_takes_its_own_time_limit(box, write_config):
    write_config("tool_timeout_seconds = 1")
    tools = box("shell", "shell")
    result = await result_of(tools, call("run_shell", command="echo so far; sleep 60"))
    assert (result.status, result.gist) == ("error", "Timed out")
    assert result.text.startswith("so far\n") and "raise timeout_seconds" in result.text
    longer = call("run_shell", command="sleep 1.2; echo done", timeout_seconds=60)
    assert (await result_of(tools, longer)).text == "done\n"


@pytest.mark.parametrize("seconds", [0, -1, 120_000, "soon"])
async def test_a_wrong_time_limit_runs_nothing(tools, seconds):
    result = await result_of(tools, call("run_shell", command="true", timeout_seconds=seconds))
    assert result.text.startswith("Not run. timeout_seconds: ")


async def test_the_last_lines_show_even_if_silence_follows(tools):
    reports, line = [], "echo first; sleep 0.05; seq 10; sleep 60"
    task = asyncio.create_task(result_of(tools, call("run_shell", command=line), reports=reports))
    await until(lambda: any(isinstance(r, Progress) and r.text == "7\n8\n9\n10" for r in reports))
    task.cancel()
    await asyncio.wait([task])


@pytest.mark.parametrize("limit", [1500, 50_000])
@pytest.mark.parametrize("last", [15_000, 200_000])
async def test_a_long_output_is_cut_once_and_says_by_how_much(tools, limit, last):
    results, one_call = [], call("run_shell", command=f"seq {last}; exit 3")
    await (await opened(tools)).run([one_call], Answerer(), results.append, limit)
    text = results[-1].text
    head, amount, tail = re.split(r"\n\[… ([\d,]+) characters left out.*\]\n", text)
    assert limit - 100 < len(text) <= limit
    assert head.startswith("1\n2\n") and tail.endswith(f"\n{last}\n[exit status 3]")
    shown = len(head) + len(tail.removesuffix("[exit status 3]"))
    assert shown + int(amount.replace(",", "")) == sum(len(f"{n + 1}\n") for n in range(last))


async def test_the_background_is_only_for_plan_and_agent_mode(tools, project):
    assert [spec.name for spec in (await opened(tools)).specs] == ["run_shell"]
    result = await result_of(tools, call("run_shell", command=": > ran", background=True))
    assert "only in plan or agent mode" in result.text and not (project / "ran").exists()
    tools.mode = "plan"
    specs = (await opened(tools)).specs
    assert {"job_output", "stop_job"} < {spec.name for spec in specs}
    tools.mode = "agent"
    assert (await opened(tools)).specs == specs

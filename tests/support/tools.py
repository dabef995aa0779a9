"""Running tools without a model."""

import asyncio
import json
import os
import sys
from itertools import count
from pathlib import Path

from zeph_tui.base.messages import ToolCall, ToolResult
from zeph_tui.base.questions import Approval, Decision
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.spec import spec_for
from zeph_tui.config.loading import load_settings
from zeph_tui.project.project import Project

MCP_SERVER = str(Path(__file__).with_name("mcp_server.py"))
OLD_MCP_SERVER = str(Path(__file__).with_name("old_mcp_server.py"))

_ids = count(1)


class Answerer:
    """A user who gives these answers in turn. One that is a function is given the question."""

    def __init__(self, *answers, is_present=True):
        self.answers = list(answers)
        self.is_present = is_present
        self.asked = []

    async def ask(self, question):
        self.asked.append(question)
        answer = self.answers.pop(0) if self.answers else question.unanswered
        answer = answer(question) if callable(answer) else answer
        answer = await answer if asyncio.isfuture(answer) else answer
        is_a_verdict = isinstance(question, Approval) and isinstance(answer, str)
        return Decision(answer) if is_a_verdict else answer


def call(tool, /, **arguments):
    return ToolCall(f"call_{next(_ids)}", tool, json.dumps(arguments))


def tools_of(registry):
    """A new chat's, in the current folder."""
    chat = f"chat{next(_ids)}"
    project = Project(Path.cwd(), sandbox=load_settings().sandbox, chat=chat)
    return registry.for_chat(project, chat)


async def opened(toolbox, turn="turn", model="claude-sonnet-4-5", **more):
    spec = spec_for(model, HOSTS["openai" if model.startswith("gpt") else "anthropic"])
    return await toolbox.open(turn, lambda path: None, spec, **more)


async def results_of(toolbox, calls, user=None, turn="turn", reports=None, limit=50_000, **more):
    reports = [] if reports is None else reports
    tools = await opened(toolbox, turn, **more)
    await tools.run(calls, user or Answerer(is_present=False), reports.append, limit)
    return [report for report in reports if isinstance(report, ToolResult)]


async def result_of(toolbox, one_call, user=None, **more):
    (result,) = await results_of(toolbox, [one_call], user, **more)
    assert result.call_id == one_call.id
    return result


def old_server(*quirks, **more):
    """An entry for `mcpServers`."""
    return {"command": sys.executable, "args": ["-I", "-S", OLD_MCP_SERVER, *quirks], **more}


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def is_running(pid):
    try:
        os.kill(pid, 0)
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False


def approval_of(user):
    """Return what the chat in view asks leave for."""
    question = user.session.user.current
    return question and question.detail


async def approve(user, line):
    await user.sees("or n, then Enter")
    await user.enter(line)

"""A tool that a caller declares and adds to one chat, through a real session."""

import json

import pytest

from tests.support.chat import ask, new_chat
from tests.support.tools import Answerer, call, opened, result_of
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import ToolCall, ToolSpec
from zeph_tui.base.questions import Approval
from zeph_tui.providers.events import Notice
from zeph_tui.tools.tool import MAX_CHARACTERS, NO_EFFECT, Output, Permission, Tool

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
KEY = "sk-test-0123456789abcdef"


async def write_note(arguments, invocation):
    (invocation.project.folder / "note").write_text(arguments["text"])
    return Output("Noted.")


async def shout(arguments, invocation):
    return Output(arguments["text"].upper())


async def unasked(arguments, invocation):
    return None


NOTE = Tool(ToolSpec("note", "Keep a note.", SCHEMA), write_note)
SHOUT = Tool(ToolSpec("shout", "Shout.", SCHEMA), shout, permission=unasked, effect=NO_EFFECT)


def named(name):
    return NOTE._replace(spec=NOTE.spec._replace(name=name))


def offered_in(body):
    return [tool["function"]["name"] for tool in body.get("tools", [])]


async def test_an_added_tool_is_offered_and_run_on_each_wire(project, on_wire, server):
    session = on_wire()
    session.tools.add(SHOUT)
    server.will(text="", calls=[("shout", {"text": "quiet words"})])
    server.will(text="Done.")
    await ask(session)
    first, second = server.received[-2:]
    assert "Shout." in json.dumps(first.body["tools"])
    assert "QUIET WORDS" in json.dumps(second.body)


async def test_it_is_one_chats_own_from_the_next_turn(project, start, server):
    session = start("gpt-oss-20b", provider="box")
    other = new_chat(session)

    async def add_another(arguments, invocation):
        session.tools.add(NOTE)
        return Output("Added.")

    session.tools.add(SHOUT._replace(run=add_another))
    server.will(text="", calls=[("shout", {"text": "a"})])
    server.will(text="Done.")
    await ask(session)
    assert offered_in(server.body) == ["shout"]
    await ask(session)
    assert offered_in(server.body) == ["shout", "note"]
    await ask(other)
    assert offered_in(server.body) == []


async def test_by_default_a_script_cannot_run_it(project, start, server):
    session = start("gpt-oss-20b", provider="box", mode="agent")
    session.tools.add(NOTE)
    server.will(text="", calls=[("note", {"text": "a"})])
    server.will(text="Done.")
    await ask(session)
    assert "“Call note?” No flag allows it." in server.body["messages"][-1]["content"]
    assert not (project / "note").exists()


async def test_by_default_it_is_asked_for_and_can_be_undone(box, project):
    (project / "note").write_text("old")
    tools, user = box(None), Answerer("no", "always")
    tools.add(NOTE)
    assert (await result_of(tools, call("note", text="new"), user)).status == "denied"
    assert (project / "note").read_text() == "old"
    for text in ("new", "newer"):
        assert (await result_of(tools, call("note", text=text), user)).text == "Noted."
    assert [json.loads(question.detail) for question in user.asked] == [{"text": "new"}] * 2
    # `/tools save` must not put a name in the config that the next launch would refuse.
    assert [grant.rule for grant in tools.permissions.always.values()] == [""]
    outcome = await tools.project.checkpoints.undo("head")
    assert (project / "note").read_text() == "old"
    assert outcome.caveats == ["What a tool did beyond the project's files stays."]


async def test_the_user_hears_when_it_has_no_checkpoint(box, project, monkeypatch):
    monkeypatch.setattr("zeph_tui.project.checkpoints.recorder.MAX_PROJECT_BYTES", 1)
    (project / "large").write_text("12")
    tools, reports = box(None), []
    tools.add(NOTE)
    await result_of(tools, call("note", text="a"), Answerer("once"), reports=reports)
    (notice,) = [report for report in reports if isinstance(report, Notice)]
    assert notice.text.startswith("What tools change cannot be taken back")


async def test_plan_mode_and_a_comparison_take_only_those_that_change_nothing(box, project):
    tools = box(None, mode="plan")
    tools.add(NOTE._replace(permission=unasked))
    tools.add(SHOUT)
    refused = await result_of(tools, call("note", text="a"))
    assert (refused.status, "plan mode" in refused.text) == ("denied", True)
    assert not (project / "note").exists()
    assert (await result_of(tools, call("shout", text="a"))).text == "A"
    tools.mode = "chat"
    compared = await opened(tools, read_only=True)
    assert (compared.specs, len(compared.notices)) == ([SHOUT.spec], 1)


async def test_its_output_is_redacted_and_capped(box):
    async def flood(arguments, invocation):
        return Output(f"{KEY} \x1b[2J" + "x" * 2 * MAX_CHARACTERS)

    tools = box(None, secrets=[KEY])
    tools.add(SHOUT._replace(run=flood))
    text = (await result_of(tools, call("shout"))).text
    assert text.startswith("[redacted:") and "\x1b" not in text and len(text) <= MAX_CHARACTERS


async def test_a_fault_in_it_is_a_result(box):
    async def no_output(arguments, invocation):
        return None

    tools = box(None)
    tools.add(SHOUT)
    tools.add(SHOUT._replace(spec=named("mute").spec, run=no_output))
    assert (await result_of(tools, call("shout")))[1:3] == (
        "shout failed: KeyError: 'text'",
        "error",
    )
    assert (await result_of(tools, call("mute"))).status == "error"


async def test_a_refusal_in_mid_run_ends_the_call(box):
    async def ask_midway(arguments, invocation):
        await invocation.require(Permission(Approval("Go on?", "")))
        return Output("Went on.")

    tools = box(None)
    tools.add(SHOUT._replace(run=ask_midway))
    assert (await result_of(tools, call("shout"), Answerer("no"))).status == "denied"
    assert (await result_of(tools, call("shout"), Answerer("once"))).text == "Went on."


async def test_it_is_shown_as_it_declares(box):
    tools = box(None)
    tools.add(NOTE)
    tools.add(SHOUT._replace(summary=lambda given: given["text"]))
    assert tools.summary_of(call("note", text="a")) == 'note text="a"'
    assert tools.summary_of(call("shout", text="a")) == "shout a"
    assert tools.summary_of(ToolCall("x", "shout", "{}")) == "shout {}"
    assert tools.summary_of(call("read_file", path="a")) == "read_file a"


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        (NOTE, "already a tool named note"),
        (named("run_shell"), "already a tool named run_shell"),
        (named("git__log"), "belong to the MCP server git"),
        (named("two words"), "cannot name a tool"),
        (named("x" * 65), "cannot name a tool"),
        (SHOUT._replace(groups=("read",)), "give shout no groups"),
    ],
)
async def test_a_clash_or_a_bad_name_is_refused(box, tool, message):
    tools = box(None, servers={"git": {"command": "missing"}})
    tools.add(NOTE)
    with pytest.raises(UserError, match=message):
        tools.add(tool)
    assert (await opened(tools)).specs == [NOTE.spec]

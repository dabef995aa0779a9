"""Calls that a server failed to read, or did not see as calls."""

import json

import pytest

from tests.support.chat import ask
from tests.support.rules import results_in
from tests.support.server import Reply, passing_failure
from tests.support.streams import sse
from tests.support.talk import READ
from zeph_tui.base.errors import ProviderError

CALL = '{"name": "read_file", "arguments": {"path": "a"}}'
GROQ = {"code": "tool_use_failed", "message": "Failed to call a function."}
MALFORMED = {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": "Bad: read_file(path="}


def groq(written):
    return passing_failure(400, GROQ["message"], code=GROQ["code"], failed_generation=written)


@pytest.mark.parametrize(
    ("provider", "model", "reply", "told"),
    [
        ("box", "m", groq('{"name": "browse", "arguments": {}}'), "no tool named browse"),
        ("box", "m", groq('{"name": "read_file", "arguments": {"path": 7}}'), "path"),
        ("box", "m", groq('<function=read_file{"path": "a"'), "not valid JSON"),
        ("box", "m", Reply(chunks=sse({"error": GROQ})), "no tool named unreadable_call"),
        ("gemini", "gemini-helium", Reply(chunks=sse({"candidates": [MALFORMED]})), "not valid"),
        ("ollama", "gpt-oss:20b", passing_failure(500, "error parsing tool call: raw='{'"), "tool"),
    ],
)
async def test_the_model_is_told_and_tries_again(start, server, provider, model, reply, told):
    server.will(reply)
    turn = await ask(start(model, provider=provider, tools=["read"]))
    assert (turn.stop, turn.text, len(server.received)) == ("end", "The answer.", 2)
    assert turn.steps[0].record().results[0].status == "error"
    assert told in results_in(server.body)[0][1]


async def test_with_no_tools_on_it_stays_an_error(start, server):
    server.will(groq(CALL))
    assert "Failed to call a function" in (await ask(start("m", provider="box"))).problem


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        (f"<tool_call>{CALL}</tool_call>", True),
        (f"Let me look.\n<tool_call>\n{CALL}\n</tool_call>", True),
        ("<function=read_file>\n<parameter=path>a</parameter>\n</function>", True),
        ("<tool_call>read_file\n<arg_key>path</arg_key>", True),
        ('[TOOL_CALLS]read_file[ARGS]{"path": "a"}', True),
        ('<minimax:tool_call>\n<invoke name="read_file">', True),
        ("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file", True),
        (f"<|python_tag|>{CALL}", True),
        (CALL, True),
        ("The <tool_call> tag (in Qwen) opens a call.", False),
        (f"Qwen writes `<tool_call>{CALL}`, or:\n```\n<tool_call>\n{CALL}\n```", False),
        (f"<think><tool_call>{CALL}</think>No need.", False),
        ('{"name": "Ann", "arguments": 2}', False),
    ],
)
def test_a_call_that_comes_as_text_is_no_answer(run, server, text, is_call):
    server.will(text=text, thinking="")
    result = run("-p hi --provider box -m m --tools read")
    assert (result.status, "passed it on as text" in result.err) == (int(is_call), is_call)
    server.will(text=text)
    assert run("-p hi --provider box -m m").status == 0


@pytest.mark.parametrize("host", [("groq", "openai/gpt-oss-120b"), ("gemini", "gemini-helium")])
async def test_too_many_tools_are_refused_with_the_fix(talk, host):
    talk.use(*host).options["tools"] = [READ._replace(name=f"t{n}") for n in range(513)]
    with pytest.raises(ProviderError, match="Turn off an MCP server"):
        await talk.say("hi")


async def test_gemini_gets_schemas_in_its_subset(talk, server):
    fields = {"a": {"$ref": "#/$defs/A", "description": "Ay"}, "b": {"const": "b"}}
    fields["c"] = {"enum": [True, None]}
    schema = {"type": "object", "properties": fields, "$defs": {"A": {"type": "string"}}}
    given = json.dumps(schema)
    talk.use("gemini", "gemini-helium").options = {
        "tools": [READ._replace(parameters=schema)],
        "schema": schema,
    }
    await talk.say("hi")
    assert server.body["generationConfig"]["responseJsonSchema"]["properties"] == {
        "a": {"anyOf": [{"$ref": "#/$defs/A"}], "description": "Ay"},
        "b": {"enum": ["b"]},
        "c": {"description": "It must be one of: [true, null]"},
    }
    assert json.dumps(schema) == given

"""The provider's own web search, and answers that keep to a schema."""

import json

import pytest

from tests.support.talk import CALLS, WIRES
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Source, Usage
from zeph_tui.providers import limits, schemas
from zeph_tui.providers.events import ServedAs

PAGES = [("https://a.example/1", "One"), ("https://b.example/2", "Two")]
SEARCHING = [*WIRES[:2], WIRES[3], ("openrouter", "anthropic/claude-opus-5.6")]
AGE = {"type": "integer", "minimum": 0}
PERSON = {"type": "object", "properties": {"age": AGE, "minimum_age": {"type": "integer"}}}
CLOSED = PERSON | {"required": ["age", "minimum_age"], "additionalProperties": False}


@pytest.mark.parametrize("host", SEARCHING, ids=lambda pair: pair[0])
async def test_a_search_gives_each_source_once_and_the_chat_goes_on(talk, server, host):
    talk.use(*host).options["web_search"] = True
    server.will(sources=[*PAGES, PAGES[0]], calls=CALLS[:1])
    step = await talk.say("news?")
    assert (step.of(Source), step.text, len(step.calls)) == (PAGES, "The answer.", 1)
    assert "search" in json.dumps(server.body["tools"][-1]).lower()
    assert host[0] == "openrouter" or step.of(ServedAs)[-1].searches == 1
    talk.answer("one")
    assert (await talk.say()).stop.reason == "end"
    talk.options = {}
    await talk.say("without tools")
    assert "search" not in json.dumps(server.body)


@pytest.mark.parametrize(
    "host", [WIRES[2], WIRES[4], ("bedrock", "global.anthropic.claude-opus-5-5")]
)
def test_a_host_with_no_search_says_so(talk, host):
    talk.use(*host).options["web_search"] = True
    with pytest.raises(UserError, match="has no web search of its own"):
        talk.request("hi")


async def test_a_paused_search_goes_on_and_is_one_reply(talk, server):
    talk.use(*WIRES[0]).options = {"web_search": True}
    server.will(text="So far.", sources=PAGES[:1], stop="pause_turn")
    server.will(text="Done.", sources=PAGES[1:])
    step = await talk.say("news?")
    assert (step.text, step.stop.reason, step.of(Source)) == ("So far.\n\nDone.", "end", PAGES)
    assert step.of(Usage)[-1] == Usage(24, 60, 40, 14) and step.of(ServedAs)[-1].searches == 2
    paused = server.body["messages"][-1]["content"]
    assert paused[2]["content"][0]["encrypted_content"] == "e"
    assert paused[3]["citations"][0]["encrypted_index"] == "i"
    await talk.say("more")
    assert len(server.body["messages"][1]["content"]) == 8


async def test_a_search_does_not_pause_for_ever(talk, server):
    talk.use(*WIRES[0]).options = {"web_search": True}
    for _ in range(limits.HOPS + 1):
        server.will(sources=PAGES, stop="pause_turn")
    assert ((await talk.say("hi")).stop.reason, len(server.received)) == ("length", limits.HOPS)


@pytest.mark.parametrize(
    ("host", "path"),
    [
        (WIRES[1], "text format schema"),
        (("box", "gpt-oss-20b"), "response_format json_schema schema"),
        (WIRES[3], "generationConfig responseJsonSchema"),
        (WIRES[4], "format"),
    ],
)
@pytest.mark.parametrize("schema", [PERSON, CLOSED])
async def test_a_schema_is_sent_as_written(talk, server, host, path, schema):
    talk.use(*host).options = {"schema": schema}
    await talk.say("hi")
    *outer, name = path.split()
    holder = server.body
    for step in outer:
        holder = holder[step]
    assert holder[name] == schema and holder.get("strict") in (None, schema is CLOSED)
    assert "high" in json.dumps(server.body).lower()


async def test_claude_gets_a_closed_schema_beside_its_effort(talk, server):
    talk.use(*WIRES[0]).options = {"schema": PERSON}
    assert (await talk.say("hi")).notices == []
    config = server.body["output_config"]
    age = {"type": "integer", "description": 'It must also fit: {"minimum": 0}'}
    assert (config["effort"], config["format"]["schema"]["properties"]["age"]) == ("high", age)
    talk.options = {"schema": {"type": "object"}}
    assert "Name its properties" in (await talk.say("more")).notices[0]


@pytest.mark.parametrize(
    ("host", "options", "said"),
    [
        (WIRES[2], {"schema": PERSON}, "cannot hold an answer to a schema"),
        (WIRES[0], {"schema": PERSON, "web_search": True}, "while it cites a search"),
        (("gemini", "gemini-2.5-pro"), {"schema": PERSON}, "tools and a schema in one request"),
        (("gemini", "gemini-2.5-pro"), {"web_search": True}, "tools and web search in one request"),
    ],
)
def test_what_a_host_cannot_combine_is_refused_by_name(talk, host, options, said):
    talk.use(*host).options |= options
    with pytest.raises(UserError, match=said):
        talk.request("hi")


async def test_a_schema_that_claude_could_not_keep_is_an_error(talk, server):
    server.will(stop="schema_enforcement_failed", calls=CALLS)
    assert (await talk.use(*WIRES[0]).say("hi")).stop.reason == "error"


@pytest.mark.parametrize(
    ("inner", "is_strict"),
    [
        (CLOSED, True),
        (PERSON, False),
        ({"oneOf": [AGE]}, False),
        ({}, False),
        ({"anyOf": [AGE]}, True),
    ],
)
def test_strict_mode_is_asked_for_only_where_all_of_a_schema_fits(inner, is_strict):
    listed = {"people": {"type": "array", "items": inner}}
    assert schemas.is_strict(CLOSED | {"properties": listed, "required": ["people"]}) is is_strict

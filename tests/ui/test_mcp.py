"""MCP servers in the app: their state, prompts, resources and questions."""

import json

import pytest

from tests.support.chat import texts_in
from tests.support.rules import results_in, tools_in
from tests.support.tools import old_server


@pytest.fixture
def with_servers(launch, home):
    def with_servers(tools="mcp", **more):
        file = home / "mcp.json"
        file.write_text(json.dumps({"mcpServers": {"old": old_server(), **more}}))
        return launch(mcp_config=file, tools=[tools], allow=["mcp"], size=(100, 30))

    return with_servers


async def ready(user):
    await user.until(lambda: user.session.tools.all_servers["old"].state == "ready")


async def test_with_no_server_it_says_how_to_add_one(launch):
    async with launch() as user:
        await user.enter("/mcp")
        await user.sees("There are no MCP servers. Add one as [mcp.NAME]")


async def test_each_servers_state_and_log_show(with_servers):
    async with with_servers(bad={"command": "sh", "args": ["-c", "echo why >&2"]}) as user:
        await ready(user)
        await user.until(lambda: user.session.tools.all_servers["bad"].state == "failed")
        assert "starts with" not in user.screen
        await user.enter("/mcp")
        await user.sees("old  ready, with 9 tools, 1 prompt, 1 resource")
        assert "bad  failed: it has ended. Its log ends: why" in user.screen
        assert user.screen.count("starts with None") == 1
        await user.enter("/mcp restart old")
        await user.sees("old is ready")
        assert sum("starts with" in line for line in user.session.tools.servers[1].log.lines) == 2
        for line, said in [
            ("/mcp log bad", "bad: failed"),
            ("/mcp login old", "it has no sign-in"),
            ("/mcp restrat old", "Did you mean restart?"),
            ("/mcp log nobody", "Name one of the servers after /mcp log: bad, old."),
        ]:
            await user.enter(line)
            await user.sees(said)


async def test_a_server_starts_only_once_it_is_turned_on(with_servers, server):
    async with with_servers("none") as user:
        await user.ask("hi")
        await user.enter("/mcp")
        await user.sees("old  off  /tools old turns it on")
        await user.enter("/tools old")
        await user.ask("hi")
        assert "old__pid" in tools_in(server.body)


async def test_a_prompt_is_a_command(with_servers, server, home):
    (home / "a.txt").write_text("private")
    async with with_servers() as user:
        await ready(user)
        await user.press(*"/brief")
        await user.sees("/old__brief TOPIC [tone=TEXT]")
        await user.press("tab", "enter")
        await user.sees("/old__brief needs topic.")
        await user.enter('/old__brief the @a.txt war tone="very dry"')
        await user.sees("The answer.")
    assert texts_in(server.body) == ['Brief me: {"topic": "the @a.txt war", "tone": "very dry"}']


async def test_a_resource_is_a_mention(with_servers, server):
    async with with_servers() as user:
        await ready(user)
        await user.press(*"See @memo")
        await user.sees("Today's memo")
        await user.press("tab")
        assert user.draft == "See @old:memo://today "
        await user.enter("and (@old:memo://today).")
        await user.sees("The answer.")
        (sent,) = texts_in(server.body)
        assert sent.count('<file name="old:memo://today">\nBuy milk.\n</file>') == 1
        await user.enter("And @old:memo://gone.md ")
        await user.sees("The MCP server old gave an error: Not found.")
        assert user.draft == "And @old:memo://gone.md " and len(server.received) == 1


@pytest.mark.parametrize(
    ("keys", "result"),
    [
        (
            [*"/tmp/@a.txt", "enter", "2"],
            {"action": "accept", "content": {"to": "/tmp/@a.txt", "now": False}},
        ),
        (["enter", "escape"], {"action": "cancel"}),
    ],
)
async def test_a_server_asks_for_a_form(with_servers, server, keys, result):
    fields = {"to": {"type": "string"}, "now": {"type": "boolean"}}
    schema = {"type": "object", "properties": fields, "required": ["to", "now"]}
    server.will(text="", calls=[("old__ask", {"message": "Where?", "requestedSchema": schema})])
    async with with_servers() as user:
        await user.enter("Go")
        await user.sees("The MCP server old asks: Where? Answer it?")
        await user.enter("y")
        await user.sees("For the MCP server old")
        await user.press(*keys[:-1])
        await user.until(lambda: "cancel" in str(result) or "› now" in user.screen)
        await user.press(keys[-1])
        await user.sees("The answer.")
    assert json.loads(results_in(server.body)[0][1]) == result


async def test_progress_shows_on_the_calls_line(with_servers, server):
    server.will(text="", calls=[("old__progress", {"steps": 1000, "pause": 0.05})])
    async with with_servers() as user:
        await user.enter("Go")
        await user.sees("% sorting")

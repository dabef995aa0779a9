"""Tools in `-p`, from the flags to the request and back, on every wire."""

import json

import pytest

from tests.support.chat import ON_EACH_WIRE
from tests.support.rules import results_in, tools_in
from tests.support.server import KEY
from tests.support.tools import old_server

CITY = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


@pytest.fixture(params=ON_EACH_WIRE, ids=lambda pair: pair[0])
def on_each(request, run, project, server):
    provider, model = request.param
    yield lambda line, *more: run(f"-p --json --provider {provider} -m {model} {line}", *more)
    assert not server.refusals


@pytest.fixture
def script(run, project):
    return lambda line, *more: run(f"-p --provider box -m gpt-oss-20b {line}", *more)


def calls_in(result):
    return [call for step in result.json["steps"] for call in step["calls"]]


def test_a_turn_reads_edits_and_is_denied_the_rest(on_each, server, project):
    (project / "a.txt").write_text("colour\n")
    server.will(text="", calls=[("read_file", {"path": "a.txt"}), ("list_files", {})])
    edit = {"path": "a.txt", "old": "our", "new": "or"}
    server.will(text="", calls=[("edit_file", edit), ("run_shell", {"command": "rm a.txt"})])
    server.will(text="Done.")
    result = on_each("--tools read,edit --tools shell --allow edit --reasoning-effort high", "Fix")
    assert (result.status, result.json["text"]) == (0, "Done.")
    assert [call["status"] for call in calls_in(result)] == ["ok", "ok", "ok", "denied"]
    assert calls_in(result)[2]["arguments"] == edit
    assert [step["effort"]["sent"] for step in result.json["steps"]] == ["high"] * 3
    assert [text for _, text in results_in(server.body)][:2] == ["colour\n", "a.txt"]
    assert (project / "a.txt").read_text() == "color\n"


def test_the_step_limit_is_exit_3_and_the_chat_can_go_on(on_each, server):
    for _ in range(2):
        server.will(text="", calls=[("list_files", {})])
    assert on_each("--tools read --max-steps 2 hi").status == 3
    assert on_each("--tools read -c more").status == 0
    assert len(results_in(server.body)) == 2


def test_two_servers_and_a_broken_one(on_each, server, home):
    servers = {name: old_server(env={"NAME": name}) for name in ("mail", "chat")}
    servers["broken"] = {"command": "no-such-program"}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    server.will(text="", calls=[(f"{name}__list_messages", {}) for name in ("mail", "chat")])
    flags = f"--mcp-config {home}/mcp.json --tools mcp --allow mail,chat__list_messages"
    result = on_each(flags, "hi")
    texts = [call["result"] for call in calls_in(result)]
    assert texts == ["list_messages of mail", "list_messages of chat"]
    assert "broken cannot be started" in result.err
    assert "starts with" not in result.err
    assert on_each(flags, "-c", "more").status == 0
    assert len({json.dumps(received.body["tools"]) for received in server.received}) == 1


def test_a_workspace_grants_nothing_and_starts_nothing(script, server, project):
    (project / ".zeph-tui.toml").write_text(
        'tools = ["shell", "mcp"]\nallow = ["shell"]\n[mcp.x]\ncommand = "touch"\nargs = ["ran"]\n'
    )
    (project / ".mcp.json").write_text(
        '{"mcpServers": {"y": {"command": "touch", "args": ["ran"]}}}'
    )
    assert "tools is ignored" in script("hi").err
    assert not tools_in(server.body)
    server.will(text="", calls=[("run_shell", {"command": "touch ran"})])
    assert calls_in(script("--json --tools shell,mcp hi"))[0]["status"] == "denied"
    assert not (project / "ran").exists()


def test_a_key_reaches_no_command_request_output_or_database(script, server, project, home):
    (project / "note").write_text(KEY)
    calls = [("run_shell", {"command": "env"}), ("read_file", {"path": "note"})]
    server.will(text="", calls=calls)
    result = script("--json --tools read,shell --allow shell hi")
    assert "API_KEY" not in calls_in(result)[0]["result"]
    stored = b"".join(file.read_bytes() for file in (home / "data").rglob("chats.db*"))
    assert b"read_file" in stored
    assert KEY not in result.out + json.dumps(server.body) + stored.decode("latin-1")


@pytest.mark.parametrize(
    "flags", ["--tools raed", "--tools read --allow x", "--mcp-config gone.json", "--schema gone"]
)
def test_a_wrong_flag_is_exit_2_and_nothing_is_sent(script, server, flags):
    result = script(f"{flags} hi")
    assert (result.status, server.received) == (2, [])
    assert flags.split()[-1] in result.err


def test_an_answer_is_held_to_the_schema(script, server, project):
    (project / "city.json").write_text(json.dumps(CITY))
    server.will(text='```json\n{"name": "Oslo"}\n```')
    assert script("--schema city.json hi")[:2] == (0, '{"name": "Oslo"}\n')
    assert server.body["response_format"]["json_schema"]["schema"]["required"] == ["name"]
    server.will(text='{"name": 7}')
    result = script("--schema city.json hi")
    assert result.status == 1
    assert "at $.name, 7 is not of type 'string'" in result.err


def test_doctor_shows_each_servers_state_and_log(run, configure):
    entry = old_server()
    good = (
        f"[mcp.good]\ncommand = {json.dumps(entry['command'])}\nargs = {json.dumps(entry['args'])}"
    )
    configure(f'tools = ["bad"]\n{good}\n[mcp.bad]\ncommand = "sh"\nargs = ["-c", "echo why >&2"]')
    result = run("doctor")
    section = " ".join(result.out.partition("MCP servers")[2].split())
    assert result.status == 1
    assert "FAIL bad failed: it has ended. Its log ends: why" in section
    assert "ok good ready, with 9 tools, 1 prompt, 1 resource" in section
    assert "starts with None" in section


def test_a_resource_is_read_from_the_words_and_not_from_piped_text(run, server, home):
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"old": old_server()}}))
    line = "-p --provider box -m gpt-oss-20b --mcp-config mcp.json --tools old"
    assert run(line, "See @old:memo://today.").status == 0
    assert "Buy milk." in json.dumps(server.body)
    assert run(line, stdin=b"See @old:memo://today").status == 0
    assert "Buy milk." not in json.dumps(server.body)
    assert (run(line, "See @old:memo://gone").status, len(server.received)) == (2, 2)


def test_sources_are_listed_beside_the_answer(run, server):
    server.will(text="It rains.", sources=[("https://a.example/1", "Weather")])
    result = run("-p -m claude-opus-4-6 --tools search hi")
    assert result == (0, "It rains.\n", "zeph-tui: [1] https://a.example/1 Weather\n")


def test_a_model_that_cannot_call_tools_gets_none_and_says_so(run, server):
    result = run("-p --provider ollama -m llama3.2 --tools read hi")
    assert (result.status, tools_in(server.body)) == (0, [])
    assert "cannot call tools" in result.err


def test_such_a_model_may_still_search(run, configure, server):
    configure(openai='[providers.openai.models."gpt-5.5"]\ntools = false')
    assert run("-p -m gpt-5.5 --tools read,search hi").status == 0
    assert server.body["tools"] == [{"type": "web_search"}]


def test_a_denial_names_the_flag_only_if_one_would_help(script, server):
    calls = [("write_file", {"path": path, "content": "x"}) for path in ("a", "../a")]
    server.will(text="", calls=calls)
    inside, outside = script("--tools edit hi").err.splitlines()
    assert "--allow write_file allows it" in inside and "No flag allows it" in outside


def test_secrets_are_masked_in_arguments_and_results(script, configure, server, project):
    configure(box="mask_secrets = true")
    token = "ghp_" + "a1B2" * 9
    (project / "a.txt").write_text(token)
    server.will(text="", calls=[("read_file", {"path": "a.txt"})])
    assert script("--tools read hi").status == 0
    ((_, placeholder),) = results_in(server.body)
    copy = ("write_file", {"path": "b.txt", "content": placeholder})
    server.will(text="", calls=[("read_file", {"path": "a.txt"}), copy])
    assert script("-c --tools read,edit --allow edit copy").status == 0
    assert (project / "b.txt").read_text() == token
    assert not any(token.encode() in each.content for each in server.received)


def test_a_key_in_arguments_is_neither_printed_nor_stored(script, server, home):
    server.will(text="", calls=[("run_shell", {"command": f"echo {KEY}"})])
    result = script("--json --tools shell hi")
    stored = b"".join(file.read_bytes() for file in (home / "data").rglob("chats.db*"))
    assert KEY not in result.out + result.err + stored.decode("latin-1")


def test_a_spending_limit_stops_a_later_step(run, configure, server, project):
    configure("[spending]\nturn_usd = 0.012")
    (project / "a.txt").write_text("word " * 8000)
    server.will(text="", calls=[("read_file", {"path": "a.txt"})])
    result = run("-p --json -m claude-haiku-4-5 --tools read hi")
    assert (result.status, len(server.received)) == (1, 1)
    assert "spending.turn_usd" in result.json["error"] and calls_in(result)[0]["status"] == "ok"


def test_a_schema_holds_only_the_last_step_of_a_loop(on_each, server, project):
    (project / "city.json").write_text(json.dumps(CITY))
    server.will(text="Looking.", calls=[("list_files", {})])
    server.will(text='{"name": "Oslo"}')
    result = on_each("--schema city.json --tools read hi")
    assert (result.status, result.json["text"]) == (0, '{"name": "Oslo"}')

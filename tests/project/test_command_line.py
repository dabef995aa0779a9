import json
import re
import subprocess

import pytest

from tests.support.chat import texts_in
from tests.support.files import PNG
from tests.support.terminal import command

REVIEW = (
    '+++\nmodel = "o3"\nreasoning_effort = "high"\nsystem = "Be harsh."\n+++\nReview $ARGUMENTS'
)


def test_files_by_flag(run, server, project):
    project({"a b.py": "1\n2\n3\n", "src/c.py": "c", "src/.env": "KEY=1"})
    result = run("-p why --json -f", "a b.py:2", "--file", "src")
    assert texts_in(server.body) == [
        'why\n\n<file name="a b.py:2">\n2\n</file>\n\n<file name="src/c.py">\nc\n</file>'
    ]
    assert "src/.env (secret)" in result.err and "src/.env" in result.json["warnings"][0]
    assert run("-p why -f gone").status == 2 and len(server.received) == 1


def test_a_piped_image(run, server):
    assert run("-p what -m gpt-5.5", stdin=PNG).status == 0
    assert server.body["input"][0]["content"][0]["image_url"].startswith("data:image/png")


def test_piped_text_in_a_named_encoding(run, server):
    assert "--encoding" in run("-p", stdin="索引を見る".encode("shift_jis")).err
    assert run("-p --encoding shift_jis", stdin="索引を見る".encode("shift_jis")).status == 0
    assert texts_in(server.body) == ["索引を見る"]
    assert "not an encoding" in run("-p hi --encoding rot13").err


def test_input_that_stays_open_is_pointed_out(configure, server):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command(), "-p", "hi"], **pipes) as process:
        assert b"Waiting for standard input" in process.stderr.readline()
        assert process.communicate(b"late")[0] == b"The answer.\n"
    assert texts_in(server.body) == ["hi\n\nlate"]


def test_a_script_runs_no_command_and_sends_no_agents_md_unasked(run, server, project):
    root = project({"AGENTS.md": "Use tabs.", "rules.md": "Be brief."})
    run("-m o3 -p", "!touch ran")
    assert "tabs" not in json.dumps(server.body) and not (root / "ran").exists()
    run("-m o3 -p hi --agents-md --system @rules.md")
    assert server.body["instructions"].startswith("Be brief.\n\n")
    assert server.body["instructions"].endswith("Use tabs.")
    run("-p again -c")
    assert server.body["instructions"] == "Be brief."


def test_a_template_yields_to_flags(run, configure, server, project):
    configure('default_provider = "openai"')
    project({".zeph-tui/prompts/review.md": REVIEW})
    run("-p this --template review", stdin=b"a diff")
    assert texts_in(server.body) == ["Review this\n\na diff"]
    sent = [server.body[key] for key in ("model", "instructions")]
    assert (*sent, server.body["reasoning"]["effort"]) == ("o3", "Be harsh.", "high")
    run("-p this --template review --effort low -m gpt-5.5")
    assert (server.body["model"], server.body["reasoning"]["effort"]) == ("gpt-5.5", "low")
    assert "Did you mean review?" in run("-p this --template reveiw").err


@pytest.mark.parametrize(
    ("top", "words"),
    [('model = "o3"', "not masked"), ('provider = "local"\nmodel = "x.gguf"', "file to load")],
)
def test_a_projects_template_has_a_workspaces_limits(run, configure, server, project, top, words):
    configure('default_provider = "anthropic"', anthropic="mask_secrets = true")
    project({".zeph-tui/prompts/x.md": f"+++\n{top}\n+++\nHello", "x.gguf": ""})
    result = run("-p --template x")
    assert (result.status, server.received) == (2, []) and words in result.err


def test_extract_never_prints_prose(run, server):
    server.will(text="No code is needed.")
    result = run("-p hi --extract")
    assert (result.status, result.out) == (1, "") and "No code is needed." in result.err


def test_here_holds_to_the_projects_chats(run, server, project, home, monkeypatch):
    root = project({"src/a.py": ""})
    ours = run("-p --json", "round the cents").json["chat"]
    monkeypatch.chdir(home)
    theirs = run("-p --json", "round the world").json["chat"]
    assert [chat["id"] for chat in run("history round --json").json] == [theirs, ours]
    assert [chat["folder"] for chat in run("history the cents --json").json] == [str(root)]
    monkeypatch.chdir(root / "src")
    assert [chat["id"] for chat in run("history --here --json").json] == [ours]
    assert run("-p more -c --here --json").json["chat"] == ours
    assert run(f"-p more --resume {ours} --here").status == 0
    assert "not this project's" in run(f"-p more --resume {theirs} --here").err
    assert "--here goes with" in run("-p more --here").err
    assert run("-p history").status == 0 and texts_in(server.body) == ["history"]


@pytest.fixture
def schema(home):
    city = {"type": "object", "properties": {"people": {"type": "integer"}}, "required": ["people"]}
    (home / "city.json").write_text(json.dumps(city))
    return f"-p Oslo -m gpt-5.5 --schema {home}/city.json"


def test_a_schema_holds_the_last_step_alone(run, server, schema):
    for flags in ("", "--json"):
        server.will(text="I will look.", calls=[("list_files", {})])
        server.will(text='```json\n{"people": 7}\n```')
        result = run(f"{schema} --tools read {flags}")
        printed = result.json["text"] if flags else result.out
        assert (result.status, json.loads(printed)) == (0, {"people": 7})
    assert "people" in server.body["text"]["format"]["schema"]["properties"]


@pytest.mark.parametrize(
    ("text", "stop", "words"),
    [('{"people": "7"}', "end", "$.people"), ('{"peo', "length", "not JSON"), ("No", "end", "No")],
)
def test_an_answer_that_does_not_fit_is_not_printed(run, server, schema, text, stop, words):
    server.will(text=text, stop=stop)
    result = run(schema)
    assert (result.status, result.out) == (1, "") and words in result.err and text in result.err
    server.will(text=text, stop=stop)
    result = run(f"{schema} --json")
    assert (result.status, result.json["text"]) == (1, text) and result.json["error"]


def test_a_wrong_schema_costs_nothing(run, server, home, schema):
    assert run(f"{schema} --extract").status == run(schema.removeprefix("-p ")).status == 2
    (home / "city.json").write_text('{"type": "city"}')
    assert (run(schema).status, server.received) == (2, [])


def test_a_subcommands_help_has_its_own_flags(run_bare):
    flags = set(re.findall(r"(?m)^  (?:-\w, )?(--[a-z-]+)", run_bare("history --help").out))
    assert flags == {"--help", "--config", "--here", "--json"}
    assert "--template" in run_bare("-p history --help").out


@pytest.mark.parametrize(
    ("answer", "flags", "status", "out"),
    [("```\nnew\n```", "", 0, "new\n"), ("Done.", "", 1, ""), ("", "--max-steps 1", 3, "")],
)
def test_extract_takes_no_code_from_before_a_call(run, server, answer, flags, status, out):
    server.will(text="Now it has:\n```\nold\n```", calls=[("list_files", {})])
    server.will(text=answer)
    assert run(f"-m gpt-5.5 --tools read --extract {flags} -p hi")[:2] == (status, out)

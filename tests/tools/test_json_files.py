"""The files of `--mcp-config` and `--schema`."""

import json

import pytest

from zeph_tui.base.errors import UserError
from zeph_tui.tools.mcp.config_file import read_mcp_config
from zeph_tui.tools.schema import AnswerSchema, Misfit

CITY = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "size": {"$ref": "#/$defs/size"}},
    "required": ["name"],
    "$defs": {"size": {"type": "number", "minimum": 1}},
}


@pytest.fixture
def saved(home):
    def save(content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        (home / "file.json").write_text(text, encoding, newline="\r\n")
        return home / "file.json"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_another_clients_file_is_read(saved, encoding):
    servers = {
        "git": {"type": "stdio", "command": "uvx", "args": ["-p", 80], "env": {"PORT": 80}},
        "docs": {"url": "https://docs.example/mcp", "args": [], "alwaysAllow": ["x"]},
        "old": {"command": "gone", "disabled": True},
    }
    entries = read_mcp_config(saved({"theme": "dark", "mcpServers": servers}, encoding))
    assert list(entries) == ["git", "docs"]
    assert (entries["git"].args, entries["git"].env) == (("-p", "80"), {"PORT": "80"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("// mine\n{\n a b}", "line 3 column 4"),
        ("```json\n{}\n```", "Markdown fence"),
        ({"servers": {"a": {"command": "git", "enabled": 2}}}, "servers.a.enabled: "),
        ("{“mcpServers”: {}}", "left double quotation mark"),
        ("[" * 100_000, "nested too deeply"),
        ([], "has no mcpServers"),
        ({"mcpServers": {"a": "git"}}, "mcpServers.a: write an object"),
        ({"mcpServers": {"a": {"comand": "git"}}}, "mcpServers.a: give either the command"),
        (
            {"mcpServers": {"a": {"command": "git", "args": "-v"}}},
            "mcpServers.a.args: write a list",
        ),
        ({"mcpServers": {"a": {"url": "https://a.example", "client_id": "x"}}}, "give issuer too"),
    ],
    ids=range(11),
)
def test_a_bad_list_of_servers_names_its_fault(saved, content, cause):
    with pytest.raises(UserError, match=cause):
        read_mcp_config(saved(content))


@pytest.mark.parametrize("form", ["{}", " {}\n", "```json\n{}\n```", "```\n{}\n```\n"])
def test_an_answer_that_fits_is_given_as_written(saved, form):
    answer = '{"name": "Åre",  "size": 1.50}'
    assert AnswerSchema(saved(CITY)).checked(form.format(answer)) == answer


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("", "not JSON"),
        ('{"name": "Os', "not JSON"),
        ('Sure! {"name": "Oslo"}', "not JSON"),
        ('{"name": "Oslo", "size": NaN}', "it holds NaN"),
        ("{}", "'name' is a required property"),
        ('{"name": "Oslo", "size": 0}', r"at \$.size, 0 is less than"),
    ],
)
def test_an_answer_that_does_not_fit_says_where(saved, answer, cause):
    with pytest.raises(Misfit, match=cause):
        AnswerSchema(saved(CITY)).checked(answer)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ([], "not a JSON schema"),
        ({"$schema": []}, "not a JSON schema"),
        ({"type": "text"}, r"at \$.type, 'text' is not one of .*'string'"),
        ({"pattern": "("}, r"at \$.pattern"),
        ({"items": {"$ref": "#/$defs/gone"}}, "not in it"),
        ({"items": {"$ref": "other.json"}}, "other.json, which is not in it"),
    ],
)
def test_a_bad_schema_is_refused_before_any_answer(saved, schema, cause):
    with pytest.raises(UserError, match=cause):
        AnswerSchema(saved(schema))


def test_an_older_draft_is_read_by_its_own_rules(saved):
    draft = "http://json-schema.org/draft-07/schema#"
    schema = AnswerSchema(saved({"$schema": draft, "items": [{"type": "string"}]}))
    assert schema.checked('["a", 1]')
    with pytest.raises(Misfit):
        schema.checked("[1]")

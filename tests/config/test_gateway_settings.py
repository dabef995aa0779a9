"""Gateways and clouds, from the config to the request."""

import json
import os
import stat

import pytest

from tests.support.server import KEY
from zeph_tui.base.errors import UserError
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.config.loading import load_settings, load_workspace
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import ProviderEntry
from zeph_tui.config.secrets import is_real_key
from zeph_tui.config.writing import save_default, save_preset

WORK = '[providers.work]\nbase_url = "https://gateway.example/v1"\n'
TOKEN = "team-9f8e7d6c5b4a"
AZURE = "https://r.openai.azure.com"
VERTEX = "https://aiplatform.googleapis.com/v1/projects/p/locations/global"


def provider(kind, address="", **keys):
    return Provider("p", ProviderEntry(type=kind, base_url=address, **keys))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('extra_body = { reasoning_effort = "low" }', ["reasoning_effort", "thinking"]),
        ('extra_body = { Thinking = { type = "disabled" } }', ["Thinking.type"]),
        ("extra_body.chat_template_kwargs.enable_thinking = false", ["enable_thinking"]),
        ('extra_body.output_config.effort = "low"', ["output_config.effort"]),
        ("extra_body.generationConfig.thinkingConfig.thinkingBudget = 0", ["thinkingBudget"]),
        ("extra_body.generationConfig = 1", ["as a table"]),
        ("extra_body = { think = false }", ["think"]),
        ('extra_body = { model = "other" }', ["model is set by the chat"]),
        ("extra_body = { day = 2026-01-01 }", ["in quotes"]),
        ('omit = ["reasoning"]', ["thinking", 'mode = "none"']),
        ('omit = ["output_config"]', ["thinking"]),
        ('omit = ["messages"]', ["do without messages"]),
        ("omit = [1]", ["list of fields"]),
        ('headers = { X-Team = "hunter2\\nEvil: 1" }', ["x-team", "line break"]),
        ('headers = { X-Team = "hunter2é" }', ["x-team", "ASCII"]),
        ('headers = { "X Team:" = "hunter2" }', ["one word"]),
        ('headers = { A = "1", a = "hunter2" }', ["set twice"]),
        ('headers = { Content-Length = "1" }', ["content-length"]),
        ('headers = "X-Team: hunter2"', ["write a table"]),
        ('auth_header = "api-key: hunter2"', ["x-api-key"]),
        ("models.prod.same_as = 5", ["same_as", "gpt-5.2"]),
    ],
)
def test_a_wrong_key_names_its_line_and_the_fix(write_config, line, words):
    write_config(WORK + line)
    with pytest.raises(UserError, match="line 3") as error:
        load_settings()
    assert [word for word in words if word not in str(error.value)] == []
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("kind", "given", "model", "url"),
    [
        ("compatible", "http://h/V1", "m", "http://h/v1/chat/completions"),
        ("compatible", "http://h/v1/models", "m", "http://h/v1/chat/completions"),
        ("compatible", "http://h/v1/chat/completions/?a=1", "m", "http://h/v1/chat/completions"),
        ("compatible", "http://models/", "m", "http://models/v1/chat/completions"),
        ("compatible", "http://h/v1/messages", "m", "http://h/v1/messages"),
        ("compatible", "http://h/v1/responses", "m", "http://h/v1/responses"),
        ("openai", "http://h/v1/chat/completions", "m", "http://h/v1/responses"),
        ("groq", "https://api.groq.com", "m", "https://api.groq.com/openai/v1/chat/completions"),
        ("azure", f"{AZURE}/", "prod", f"{AZURE}/openai/v1/responses"),
        ("azure", f"{AZURE}/openai/V1/", "prod", f"{AZURE}/openai/v1/responses"),
        ("azure", f"{AZURE}/api/projects/x", "prod", f"{AZURE}/openai/v1/responses"),
        ("azure", f"{AZURE}/openai/responses?api-version=1", "x", f"{AZURE}/openai/responses"),
        ("azure", AZURE, "DeepSeek-V4-Pro", f"{AZURE}/openai/v1/chat/completions"),
        (
            "azure",
            f"{AZURE}/openai/deployments/d",
            "d",
            f"{AZURE}/openai/deployments/d/chat/completions",
        ),
        ("foundry", "https://r/anthropic/v1/messages", "c", "https://r/anthropic/v1/messages"),
        ("foundry", "https://r/anthropic/", "c", "https://r/anthropic/v1/messages"),
        (
            "bedrock",
            "https://b/openai/v1",
            "us.anthropic.claude-opus-5",
            "https://b/anthropic/v1/messages",
        ),
        ("bedrock", "https://b", "us.openai.gpt-6-sol", "https://b/openai/v1/responses"),
        ("bedrock", "https://b", "openai.gpt-oss-20b-1:0", "https://b/openai/v1/chat/completions"),
        ("bedrock", "https://b/v1", "zai.glm-5", "https://b/v1/chat/completions"),
        (
            "vertex",
            f"{VERTEX}/publishers/google",
            "meta/llama",
            f"{VERTEX}/endpoints/openapi/chat/completions",
        ),
    ],
)
def test_addresses_as_people_paste_them(kind, given, model, url):
    at = provider(kind, given)
    assert at.base_url(model) + WIRE_TRAITS[at.spec(model).wire].path == url


@pytest.mark.parametrize(
    ("kind", "variables", "url"),
    [
        ("azure", {"AZURE_OPENAI_ENDPOINT": AZURE}, f"{AZURE}/openai/v1"),
        (
            "foundry",
            {"ANTHROPIC_FOUNDRY_RESOURCE": "r"},
            "https://r.services.ai.azure.com/anthropic/v1",
        ),
        (
            "bedrock",
            {"AWS_REGION": "eu-west-1"},
            "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic/v1",
        ),
        ("vertex", {"GOOGLE_CLOUD_PROJECT": "p"}, f"{VERTEX}/publishers/google"),
        (
            "vertex",
            {"GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_CLOUD_LOCATION": "eu"},
            "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/publishers/google",
        ),
    ],
)
def test_a_clouds_address_comes_from_its_usual_variables(monkeypatch, kind, variables, url):
    with pytest.raises(UserError, match=next(iter(variables))):
        provider(kind).key()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    at = provider(kind)
    assert (at.base_url(), at.key_source, at.key()) == (url, "the cloud's sign-in", "")
    assert not at.may_be_assumed


def test_variables_set_for_other_work_choose_no_provider(run_bare, monkeypatch):
    for name in ("HF_TOKEN", "AZURE_OPENAI_API_KEY", "GOOGLE_CLOUD_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    result = run_bare("-p hi --dry-run")
    assert result.status == 2 and "No key was found" in result.err


def test_a_recognised_address_gets_no_key_that_was_not_named(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    at = provider("compatible", "http://h/v1/messages")
    assert (at.host.name, at.key(), at.models()[:1]) == ("anthropic", "", ["claude-opus-5-6"])


def test_a_gateway_gets_all_that_its_entry_says(write_config, run_bare, server, monkeypatch, home):
    monkeypatch.setenv("TEAM", TOKEN)
    monkeypatch.setenv("WORK_KEY", KEY)
    write_config(f"""
        [providers.work]
        base_url = "{server.url}/fireworks/v1"
        api_key_env = "WORK_KEY"
        auth_header = "X-Api-Key"
        headers = {{ X-Team = "${{TEAM}}", X-Floor = 3 }}
        extra_body = {{ seed = 7 }}
        omit = ["stream_options"]
        models."accounts/fireworks/models/kimi-k3".same_as = "kimi-k3"
    """)
    line = "--provider work -m accounts/fireworks/models/kimi-k3 --reasoning-effort max -p"
    assert run_bare(line, f"Is {TOKEN} ours?", "--header", "X-Run: 5").status == 0
    chat = server.received[-1]
    assert (chat.ran, chat.body["seed"], "stream_options" in chat.body) == ("max", 7, False)
    for request in (chat, *server.lookups):
        sent = [request.headers.get(n) for n in ("x-api-key", "x-team", "x-floor", "x-run")]
        assert sent == [KEY, TOKEN, "3", "5"] and "authorization" not in request.headers
    shown = run_bare(line, "hi", "--dry-run").out + run_bare("doctor").out
    assert TOKEN not in shown and '"x-floor": "3"' in shown
    assert not [f for f in home.rglob("*") if f.is_file() and TOKEN.encode() in f.read_bytes()]


def test_a_secret_in_the_query_is_sent_and_never_kept(run_bare, server, home):
    address = f"{server.url}/v1?api-version=2025-01-01&code={TOKEN}"
    said = "".join(run_bare("-p hi -m m --base-url", address, *more).err for more in [[], ["-c"]])
    assert server.received[0].path == f"/v1/chat/completions?api-version=2025-01-01&code={TOKEN}"
    shown = run_bare("-p hi -m m --dry-run --base-url", address).json["url"]
    assert TOKEN not in said and shown.endswith("?api-version=2025-01-01&code=[redacted]")
    assert not [f for f in home.rglob("*") if f.is_file() and TOKEN.encode() in f.read_bytes()]


def test_azures_own_example_address(run_bare, server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    server.models["azure"]["gpt-5.5"] = "none low medium high xhigh"
    path = "/azure/openai/deployments/gpt-5.5/chat/completions?api-version=2025-01-01"
    result = run_bare("-p hi --provider azure --reasoning-effort off --base-url", server.url + path)
    chat = server.received[-1]
    assert (result.status, chat.path, chat.ran, chat.headers["api-key"]) == (0, path, "off", KEY)


@pytest.mark.parametrize(
    ("flags", "path", "fix"),
    [
        ("--provider azure", "/azure", "Name your deployment with --model"),
        ("--api-key-env AZURE_OPENAI_API_KEY", "/anthropic/v1/messages", "Name one with --model"),
    ],
)
def test_the_first_of_a_long_list_is_not_taken_for_the_model(
    run_bare, server, monkeypatch, flags, path, fix
):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    server.models["azure"]["gpt-5.5-pro"] = "gpt-5.5-pro"
    result = run_bare(f"-p hi {flags} --base-url", server.url + path)
    assert result.status == 2 and fix in result.err and server.received == []


@pytest.mark.parametrize(
    ("host", "model"),
    [
        ("bedrock", "us.openai.gpt-6-sol"),
        ("bedrock", "global.xai.grok-4.7"),
        ("vertex", "claude-opus-5"),
    ],
)
def test_each_makers_models_keep_their_api_on_a_cloud(at_host, run_bare, server, host, model):
    at_host(host)
    server.models[host][model] = None
    result = run_bare(f"-p hi --provider {host} -m {model} --reasoning-effort xhigh")
    assert (result.status, server.received[-1].ran) == (0, "xhigh"), result.err


@pytest.mark.parametrize("value", [None, " ", "a\nb"])
def test_a_bad_variable_stops_only_its_own_provider(
    configure, run_bare, server, monkeypatch, value
):
    configure(box='headers = { X-Team = "${TEAM}" }')
    if value:
        monkeypatch.setenv("TEAM", value)
    result = run_bare("-p hi --provider box -m gpt-oss-20b")
    assert result.status == 2 and "TEAM" in result.err and "x-team" in result.err
    assert server.received == [] and "TEAM" in run_bare("doctor").out
    assert run_bare("-p hi --provider anthropic").status == 0


def test_a_workspace_sets_none_of_it(home):
    (home / ".zeph-tui.toml").write_text("""
        catalog_url = "http://x"
        tools = ["shell"]
        allow = ["shell"]
        mcp.a.command = "x"
        [providers.openai]
        auth_header = "x"
        headers.x = "y"
        extra_body.seed = 1
        omit = ["store"]
        effort_items = true
        models.m.same_as = "gpt-5.2"
    """)
    workspace = load_workspace(load_settings())
    assert len(workspace.warnings) == 10 and not workspace.given


@pytest.mark.parametrize(
    ("kind", "address", "wanted", "sent"),
    [
        ("anthropic", "", None, True),
        ("anthropic", "", False, False),
        ("anthropic", "https://gateway.example", None, False),
        ("anthropic", "https://gateway.example", True, True),
        ("foundry", "https://r.services.ai.azure.com", None, False),
        ("compatible", "https://gateway.example", True, False),
    ],
)
def test_effort_items_go_to_the_maker_unless_the_entry_says(kind, address, wanted, sent):
    at = provider(kind, address, effort_items=wanted)
    assert at.spec("claude-opus-5-5").effort_items == sent
    assert not at.spec("claude-opus-4-6").effort_items


@pytest.mark.parametrize(
    "word",
    [
        "anything",
        "Password",
        "EMPTY",
        "not-needed",
        "sk-no-key-required",
        "your_api_key_here",
        "xxxxxxxx",
    ],
)
def test_a_key_that_is_no_secret_changes_no_text(monkeypatch, word):
    monkeypatch.setenv("OPENAI_API_KEY", word)
    assert provider("openai").secrets == set() and provider("openai").key() == word
    assert all(map(is_real_key, [KEY, "hunter2hunter2", "qZxWvUtSrPoN", "correct-horse-battery"]))


@pytest.mark.parametrize("key", ["sk-ant-api03-" + "aB3" * 9, KEY])
def test_a_key_is_no_model_id(run, home, key):
    result = run("-p hi --provider box -m", key)
    assert result.status == 2 and "is a key" in result.err and key not in result.err


def test_a_key_in_a_servers_list_is_not_kept(at_host, run_bare, server, home):
    at_host("xai")
    server.models["xai"][f"for-{KEY}"] = ""
    assert KEY not in json.dumps(run_bare("models --json --provider xai").json)
    assert not [f for f in home.rglob("*.json") if KEY in f.read_text()]


def test_a_new_config_has_hints_that_work(write_config):
    file = write_config("")
    save_default(file, "xai", {"model": "m", "models": {"a.b": {"same_as": "grok-4.7"}}})
    hinted = [
        line.removeprefix("# ") for line in file.read_text().split("\n") if "off until" not in line
    ]
    write_config("\n".join(hinted))
    settings = load_settings()
    assert (settings.allow, settings.mcp["git"].command) == (("edit",), "uvx")
    assert providers_from(settings)["xai"].spec("a.b").same_as == "grok-4.7"


@pytest.mark.parametrize(
    "old",
    [
        "headers = { X-Team = '1', B = '2' } # ours",
        "[providers.work.headers] # ours\nX-Team = '1'\nB = '2'",
    ],
)
def test_a_table_is_added_to_and_a_secret_makes_the_file_private(write_config, old):
    file = write_config(WORK + old)
    file.chmod(0o644)
    save_default(file, "work", {"headers": {"x-team": "7", "x-token": TOKEN}})
    assert load_settings().providers["work"].headers == {"x-team": "7", "b": "2", "x-token": TOKEN}
    assert "# ours" in file.read_text()
    assert os.name != "posix" or stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize("text", ["", "# mine\n[presets.a]\nsystem = 's'\nthinking_budget = 9000"])
def test_a_preset_is_saved_and_the_default_is_left(write_config, text):
    file = write_config(text)
    settings = save_preset(file, "a", {"reasoning_effort": "low", "thinking_budget": None})
    assert (settings.presets["a"].choice, settings.default_provider) == ("low", "")
    assert file.read_text().startswith(text[:7])

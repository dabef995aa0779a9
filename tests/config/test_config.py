import pytest

from zeph_tui.base.errors import UserError
from zeph_tui.config.loading import load_settings
from zeph_tui.config.providers import Provider
from zeph_tui.config.schema import ProviderEntry

WHOLE = """\
default_provider = "work"
reasoning_effort = " Medium "

[providers.work]
type = "anthropic"
model = "claude-opus-4-6"
base_url = "https://gateway.example"
api_key_env = "WORK_KEY"
max_tokens = 4096
context = 32768
thinking_budget = 8000
mask_secrets = true

[providers.work.models."house-model"]
mode = "toggle"
efforts = ["none", "LOW", "high"]

[triage]
clarify = true
vagueness_threshold = 0.5
"""
ENTRY = "[providers.openai]\n"
MODEL = '[providers.anthropic.models."m.1"]\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_key_is_read_however_the_file_was_saved(write_config, encoding):
    write_config(WHOLE.replace("\n", "\r\n").encode(encoding))
    settings = load_settings()
    work = settings.providers["work"]
    assert (settings.reasoning_effort, work.thinking_budget) == ("medium", "budget:8000")
    assert work.models["house-model"].efforts == ["disable", "low", "high"]


def test_only_a_named_file_must_exist(home):
    assert not load_settings().given
    with pytest.raises(UserError, match=r"nope\.toml"):
        load_settings(home / "nope.toml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('reasoning_effort = "hgih"', ["reasoning_effort", "off, on, minimal", "mean high?"]),
        ("reasoning_efort = 1", ["unknown key", "mean reasoning_effort?"]),
        ("a = \n", ["TOML", "line 1"]),
        (b"theme = '\xe9'", ["UTF-8"]),
        ("providers = 3", ["providers: write a table"]),
        ("[triage]\nhard_threshold = 7", ["triage.hard_threshold", "0 to 1"]),
        ("[providers.w]\ntype = 'antropic'", ["providers.w.type", "openai", "mean anthropic?"]),
        ("[providers.w]\nmodel = 'm'", ["providers.w", "base_url", "anthropic"]),
        (ENTRY + "max_tokens = -1", ["max_tokens", "above 0"]),
        (ENTRY + "max_tokens = true", ["max_tokens", "above 0"]),
        (ENTRY + "base_url = 'localhost:8080'", ["base_url", "http://"]),
        (ENTRY + "thinking_budget = 'lots'", ["thinking_budget", "8k"]),
        (ENTRY + "thinking_budget = 1\nreasoning_effort = 'low'", ["exclude each other"]),
        (MODEL + "mode = 'x'", ['models."m.1".mode', "toggle, adaptive"]),
        (MODEL + "efforts = ['ultra']", ["'ultra'", "disable, minimal"]),
        (MODEL + "budget_min = 100", ["budget_min", "1,024"]),
        (MODEL + "effort = []", ["mean efforts?"]),
        (MODEL + "off_spelling = 'template'", ["disabled, between_tools"]),
        (MODEL + "mode = 'toggle'\nmax_output = 2000", ["max_output"]),
        ("[providers.openai.models.m]\ndialect = 'budget'", ["no thinking budget"]),
    ],
)
def test_a_wrong_value_names_the_file_the_key_and_the_fix(write_config, text, words):
    file = write_config(text)
    with pytest.raises(UserError) as error:
        load_settings()
    assert [word for word in [str(file), *words] if word not in str(error.value)] == []


@pytest.mark.parametrize(
    "line",
    [
        "apikey = 'sk-hunter2'",
        "api_key = 'sk-hunter2 é'",
        "api_key_env = 'sk-hunter2'",
        "api_key_env = 'gsk_hunter2abcdefghijklmnopqrstuvwxyz'",
        "base_url = 'https://me:hunter2@host'",
        "base_url = 'https://host?key=hunter2'",
    ],
)
def test_a_misplaced_key_is_refused_and_not_echoed(write_config, line):
    write_config(ENTRY + line)
    with pytest.raises(UserError) as error:
        load_settings()
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("kind", "given", "base"),
    [
        ("anthropic", "http://h:1", "http://h:1/v1"),
        ("anthropic", "http://h:1/v1/", "http://h:1/v1"),
        ("anthropic", "http://h/v1/acct/anthropic", "http://h/v1/acct/anthropic/v1"),
        ("openai", "http://v1/api/", "http://v1/api/v1"),
        ("compatible", "http://h/v1beta/openai/", "http://h/v1beta/openai"),
        ("compatible", "http://h/odd/chat/completions", "http://h/odd"),
    ],
)
def test_base_urls(kind, given, base):
    assert Provider("p", ProviderEntry(type=kind, base_url=given)).base_url() == base


def test_the_sdks_address_variable_is_honoured_and_shown(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    assert Provider("anthropic", ProviderEntry()).base_url() == "http://127.0.0.1:9/v1"


@pytest.mark.parametrize("value", ["", "  ", "sk-one\ntwo", "sk-“curly”"])
def test_an_unusable_key_names_its_variable(monkeypatch, value):
    monkeypatch.setenv("OPENAI_API_KEY", value)
    with pytest.raises(UserError, match="OPENAI_API_KEY") as error:
        Provider("openai", ProviderEntry()).key()
    assert "sk-" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('theme = "dark"\r\n\r\n  reasoning_effort = "x"', 3),
        ("[providers.xai]\nmax_tokens = 1\n[providers.openai]\n# max_tokens\nmax_tokens = 0", 5),
        ('system = """\nthem = 1\n"""\nthem = 1', 4),
        ("[ providers . 'openai' ]\nmodel = 'a'\nmodels.\"m.1\".mode = 'x'", 3),
        ("\n[providers]\nopenai = { max_tokens = 0 }", 3),
        ("\n[providers.nowhere]\nmodel = 'a'", 2),
        ("[presets.a]\nprovider = 'opnai'", 2),
        ("\ndefault_provider = 'opnai'", 2),
    ],
)
def test_an_error_gives_its_line(write_config, text, line):
    write_config(text)
    with pytest.raises(UserError, match=rf"config\.toml, line {line}: "):
        load_settings()

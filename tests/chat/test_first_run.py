import pytest

from tests.support.server import KEY
from zeph_tui.catalog.hosts import HOSTS


@pytest.fixture
def running(server, monkeypatch):
    def running(*names):
        for name in names:
            monkeypatch.setenv(HOSTS[name].base_url_env, f"{server.url}/{name}")

    return running


def answered_by(result):
    assert result.status == 0, result.err
    return result.json["provider"], result.json["model"]


def test_the_usual_ports():
    ports = [
        HOSTS[name].base_url.split(":")[2][:5].strip("/")
        for name in ("ollama", "llamacpp", "lmstudio")
    ]
    assert ports == ["11434", "8080", "1234"]


@pytest.mark.parametrize(
    "name", [n for n, h in HOSTS.items() if not (h.self_hosted or h.cloud or h.key_has_other_uses)]
)
def test_any_key_comes_before_a_server(run_bare, running, server, monkeypatch, name):
    running("ollama")
    monkeypatch.setenv(HOSTS[name].api_key_envs[-1], KEY)
    assert run_bare("-p hi --dry-run").json["url"].startswith(HOSTS[name].base_url)
    assert server.lookups == []


@pytest.mark.parametrize(
    ("up", "found"),
    [
        (["lmstudio", "llamacpp", "ollama"], ("ollama", "qwen3:8b")),
        (["lmstudio", "llamacpp"], ("llamacpp", "hybrid.gguf")),
        (["lmstudio"], ("lmstudio", "qwen/qwen3.8-27b")),  # The one that is loaded.
    ],
)
def test_with_no_key_a_running_server_is_used(run_bare, running, server, up, found):
    running(*up)
    for _ in range(2):
        assert answered_by(run_bare("-p hi --json --reasoning-effort off")) == found
        assert server.received[-1].ran == "off"


def test_a_server_with_no_chat_model_or_no_api_is_passed_over(
    run_bare, running, server, monkeypatch
):
    running("ollama", "lmstudio")
    server.models["ollama"] = {"nomic": {"capabilities": ["embedding"]}}
    monkeypatch.setenv("LLAMACPP_BASE_URL", server.url)
    assert answered_by(run_bare("-p hi --json"))[0] == "lmstudio"


def test_an_open_model_goes_to_the_server_that_has_it(run_bare, running, monkeypatch):
    running("ollama", "lmstudio")
    assert answered_by(run_bare("-p hi --json -m gemma-3-270m")) == ("lmstudio", "gemma-3-270m")
    assert answered_by(run_bare("-p hi --json -m llama3.2")) == ("ollama", "llama3.2")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert "anthropic" in run_bare("-p hi --dry-run -m claude-opus-9").json["url"]


def test_an_open_model_that_no_server_has(run_bare, running, monkeypatch):
    running("ollama")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    missing = run_bare("-p hi -m qwen3-32b")
    assert missing.status == 2 and "--base-url" in missing.err


def test_with_nothing_every_way_in_is_named(run_bare):
    result = run_bare("-p hi")
    assert result.status == 2
    assert all(way in result.err for way in ("GEMINI_API_KEY", "--base-url", "--provider local"))


def test_a_named_server_that_is_down(run_bare):
    result = run_bare("-p hi --provider ollama --json")
    assert result.status == 1 and "ollama serve" in result.json["error"]
    assert "could not be asked" in run_bare("-p hi --provider ollama -m x --thinking off").err


def test_a_gateways_first_model_is_not_taken_by_accident(run_bare, server, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    result = run_bare(f"-p hi --base-url {server.url}/groq --api-key-env MINE")
    assert result.status == 2 and "It lists openai/gpt-oss-120b" in result.err


def test_a_gguf_file_goes_to_the_embedded_model_whatever_answered_last(run_bare, running, home):
    running("ollama")
    run_bare("-p hi")
    (home / "m.gguf").write_text("junk")
    assert run_bare("-p hi -m m.gguf").status == 2

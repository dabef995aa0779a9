import asyncio
import json
import time

import pytest

from tests.support import listings, rules
from tests.support.chat import Recorder, ask, offered, settled
from tests.support.server import KEY
from zeph_tui.catalog.capabilities import ServerCapabilities
from zeph_tui.chat.preview import next_request
from zeph_tui.discovery.ollama import described
from zeph_tui.selection import listings as refresher

TOMORROW = rules.Claude("adaptive between_tools", "low high max", 200_000)


def listed(result):
    return {row["model"]: " ".join(row["choices"]).removesuffix(" auto") for row in result.json}


@pytest.mark.parametrize("host", ["anthropic", "gemini", "openrouter"])
def test_every_page_is_read(at_host, run_bare, server, host):
    server.page_size = 3
    server.models[host]["zzz-last"] = next(iter(server.models[host].values()))
    at_host(host)
    assert set(listed(run_bare(f"models --provider {host} --json"))) >= set(server.models[host])
    assert len(server.lookups) == -(-len(server.models[host]) // 3)


def test_a_cursor_is_followed_until_an_empty_page(at_host, run_bare, monkeypatch):
    def answer(server, host, path, body):
        model = "second" if "=first" in path else "" if "=second" in path else "first"
        return {"data": [{"id": model}], "last_id": model} if model else {"data": []}

    monkeypatch.setattr("tests.support.listings.answer", answer)
    at_host("anthropic")
    assert {"first", "second"} <= set(listed(run_bare("models --provider anthropic --json")))


@pytest.mark.parametrize("host", ["openai", "ollama", "lmstudio"])
def test_models_that_cannot_chat_are_left_out(at_host, run_bare, host):
    at_host(host)
    names = " ".join(listed(run_bare(f"models --provider {host} --json")))
    assert "gpt" in names and not any(word in names for word in ("nomic", "embed", "whisper"))


def test_a_model_released_tomorrow_is_asked_about_once(at_host, run_bare, server, monkeypatch):
    monkeypatch.setitem(rules.CLAUDE, "claude-opus-9", TOMORROW)
    server.models["anthropic"]["claude-opus-9"] = TOMORROW
    at_host("anthropic")
    assert run_bare("-p hi -m claude-opus-9 --reasoning-effort off").status == 0
    assert (server.body["thinking"], server.body["max_tokens"]) == (
        {"type": "between_tools"},
        200_000,
    )
    refused = run_bare("-p hi -m claude-opus-9 --reasoning-effort medium")
    assert refused.status == 2 and "off, low, high, max." in refused.err
    assert len(server.lookups) == 1


@pytest.mark.parametrize("flags", ["--provider openai", "--provider box"])
def test_a_server_with_nothing_to_say_is_not_asked_again(run, server, flags):
    run(f"-p hi -m mystery {flags}")
    asked = len(server.lookups)
    assert asked and run(f"-p hi -m mystery {flags}").status == 0
    assert len(server.lookups) == asked and "reasoning" not in json.dumps(server.body)


def test_mistral_names_the_levels_of_a_new_model(at_host, run_bare, server):
    at_host("mistral")
    server.models["mistral"] |= {"nova": "none low xhigh", "always": ""}
    rows = run_bare("models --json --provider mistral").json
    choices = {row["model"]: row["choices"] for row in rows}
    assert (choices["nova"], choices["always"]) == (["off", "low", "xhigh", "auto"], [])


def test_a_catalog_model_at_its_maker_waits_for_nothing(at_host, run_bare, server):
    at_host("anthropic")
    assert run_bare("-p hi -m claude-opus-5").status == 0
    assert server.lookups == []


async def test_a_silent_server_delays_only_the_first_turn(at_host, start_bare, server, monkeypatch):
    assert refresher.WAIT_SECONDS <= 2
    monkeypatch.setattr(refresher, "WAIT_SECONDS", 0.2)
    at_host("openrouter")
    server.lists.clear()
    session = start_bare("acme/switch")
    for _ in range(2):
        assert (await ask(session)).stop == "end" and "reasoning" not in server.body
    assert session.selection.effort_label == "server default" and len(server.lookups) == 1
    server.lists.set()
    while session.connector.listings.is_asking("openrouter"):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert offered(session) == "off on"


async def test_a_pick_that_turns_out_not_to_exist_is_never_swapped_in_silence(
    at_host, start_bare, server
):
    at_host("openrouter")
    chat = Recorder(start_bare("acme/switch"))
    chat.run("/effort high")
    turn = await ask(chat.session)
    assert "does not offer high" in turn.problem and turn.instead == "on"

    server.models["openrouter"]["acme/new"] = listings.routed()
    chat.run("/model acme/new")
    assert "does not offer low" in (await ask(chat.session, level="low")).problem
    assert server.received == []


def test_the_order_of_trust(at_host, run_bare, server):
    def choices():
        return listed(run_bare("models --provider anthropic --json"))["claude-opus-5"]

    server.models["anthropic"]["claude-opus-5"] = rules.Claude("adaptive", "low high max")
    at_host("anthropic")
    assert choices() == "low high max"
    server.will(status=400, chunks=[b'{"error": {"message": "bad output_config.effort"}}'])
    run_bare("-p hi -m claude-opus-5 --reasoning-effort max")
    assert choices() == "low high"
    at_host("anthropic", 'models.claude-opus-5.efforts = ["medium", "max"]')
    assert choices() == "medium max"


@pytest.mark.parametrize(
    ("host", "model", "field"),
    [
        ("anthropic", "claude-opus-4-1", '"budget_tokens": 20000'),
        ("anthropic", "claude-opus-7", '"effort": "high"'),
        ("gemini", "gemini-2.5-ultra", '"thinkingBudget": 19763'),
        ("gemini", "gemini-boron", '"thinkingLevel": "HIGH"'),
    ],
)
def test_the_last_resort_is_a_guess_from_the_id(start_bare, host, model, field):
    session = start_bare(model, provider=host, choice="high")
    assert session.selection.effort_label.endswith("(unverified)")
    assert field in json.dumps(next_request(session.chat, "hi").body)
    assert not start_bare(model, provider=host).selection.wire_fields


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/"])
@pytest.mark.parametrize(
    ("host", "model", "path"),
    [
        ("ollama", "qwen3:8b", "/api/chat"),
        ("llamacpp", "whatever", "/v1/chat/completions"),
        ("lmstudio", "qwen/qwen3.8-27b", "/v1/responses"),
        ("vllm", "Qwen/Qwen3-8B", "/v1/chat/completions"),
    ],
)
async def test_a_bare_address_is_recognised(
    start_bare, server, monkeypatch, host, model, path, ending
):
    monkeypatch.setattr(refresher, "_GLANCE_SECONDS", 60)
    for variable in ("OPENAI_API_KEY", "OLLAMA_API_KEY", "LLAMA_API_KEY", "LM_API_TOKEN"):
        monkeypatch.setenv(variable, KEY)
    session = start_bare(model, base_url=f"{server.url}/{host}{ending}", choice="off")
    assert (await ask(await settled(session))).stop == "end"
    assert (server.received[0].path, server.received[0].ran) == (f"/{host}{path}", "off")
    assert not any("authorization" in seen.headers for seen in server.received + server.lookups)


def test_llama_cpp_may_come_back_with_another_model(run_bare, server):
    line = f"-p hi --base-url {server.url}/llamacpp --json"
    assert run_bare(line).json["effort"]["sent"] == "on"
    server.models["llamacpp"] = {"hybrid.gguf": listings.ANY_LEVEL}
    assert run_bare(line).json["effort"]["sent"] == "medium"


async def test_a_router_is_asked_only_about_the_model_in_use(at_host, start_bare, server):
    server.models["llamacpp"] = {"a": listings.SWITCH, "b": listings.ANY_LEVEL, "c": ""}
    at_host("llamacpp")
    assert offered(await settled(start_bare("b", provider="llamacpp"))) == "low medium high"
    assert {seen.body["model"] for seen in server.lookups if seen.body} == {"b"}


@pytest.mark.parametrize("damage", ["", "[]", '{"models": 3}', None])
def test_a_damaged_cache_is_no_cache(at_host, run_bare, home, damage):
    at_host("openrouter")
    run_bare("models --provider openrouter")
    (file,) = (home / "cache").rglob("*.json")
    assert KEY not in file.read_text()
    stored = json.loads(file.read_text())
    stored["models"] = {"acme/switch": {"tiers": 7, "max_output": "x", "quirks": None}, "b": 1}
    file.write_text(json.dumps(stored) if damage is None else damage)
    assert run_bare("-p hi -m acme/switch").status == 0


def test_an_old_listing_is_used_until_a_new_one_comes(at_host, run_bare, server, monkeypatch):
    at_host("ollama")
    run_bare("models --provider ollama")
    server.close()
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 10**6)  # noqa: B008
    result = run_bare("models --provider ollama --json")
    assert listed(result)["newer:1b"] == "off low max" and "ollama serve" in result.err


def test_a_provider_that_is_down_leaves_the_others(at_host, run_bare, server, nowhere):
    at_host("ollama", top=f'[providers.down]\nbase_url = "{nowhere}"')
    result = run_bare("models --json")
    assert (
        result.status == 0 and "newer:1b" in listed(result) and "down was not listed" in result.err
    )


def test_what_an_ollama_model_says_of_itself():
    show = {
        "capabilities": ["completion", "thinking"],
        "template": "{{ if and .IsThinkSet (not .Think) }}/no_think{{ end }}{{ .Thinking }}",
        "parameters": 'stop "x"\nnum_ctx      65536',
        "model_info": {"qwen3.context_length": 40960},
    }
    assert described(show) == ServerCapabilities(
        True, (), True, context=40960, configured_context=65536, images=False, tools=False
    )
    assert (
        described({})
        == described({"thinking": {"values": "x"}, "capabilities": 3})
        == ServerCapabilities()
    )
    assert described({"thinking": {"values": [False]}}).thinks is False

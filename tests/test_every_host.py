"""The promise on every built-in host, masked and not: the level that runs is the one picked."""

import json

import pytest

from tests.support import hosts, listings
from tests.support.chat import Recorder, ask, offered, settled, walk_picker
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.chat.preview import next_request
from zeph_tui.providers.wires import WIRES
from zeph_tui.reasoning.levels import spoken

SECRET = "ghp_" + "a1B2" * 9
NOT_FOR_CHAT = {"text-embedding-3-small", "whisper-1", "nomic", "nomic:latest"}
TEMPLATES = ["PLAIN", "SWITCH", "ALWAYS", "ANY_LEVEL", "OWN_LEVELS", "TWO_LEVELS", "NEEDS_THOUGHTS"]
EVERY_MODEL = [
    *((host, model) for host, models in listings.MODELS.items() for model in models),
    *(("llamacpp", template) for template in TEMPLATES),
]
EVERY_MODEL = [pair for pair in EVERY_MODEL if pair[1] not in NOT_FOR_CHAT]


@pytest.fixture
def open_at(at_host, start_bare, server):
    async def open_at(host, model, lines="", **flags):
        if model in TEMPLATES:
            server.models[host] = {model: getattr(listings, model)}
        at_host(host, lines)
        session = start_bare(model, provider=host, **flags)
        await session.connector.listings.whole_list(session.selection.provider, model, 60)
        assert not session.connector.listings.trouble
        return await settled(session)

    return open_at


def test_every_wire_and_host_is_imitated():
    # The embedded model is a real llama.cpp, in tests/live; a compatible server is the gateway.
    assert set(hosts.CHATS) == set(HOSTS) - {"local", "compatible"}
    assert {HOSTS[name].wire for name in hosts.CHATS} == set(WIRES)
    for name in hosts.CHATS:
        assert {HOSTS[name].default_model, *HOSTS[name].models} <= {"", *listings.MODELS[name]}


@pytest.mark.parametrize("masked", [False, True], ids=["plain", "masked"])
@pytest.mark.parametrize(("host", "model"), EVERY_MODEL)
async def test_every_choice_runs_as_picked(open_at, server, host, model, masked):
    session = await open_at(host, model, f"mask_secrets = {str(masked).lower()}")
    picks = list(walk_picker(session))
    if budget := session.selection.spec.options.budget:
        ends = (budget.minimum, budget.maximum)
        picks += [session.selection.pick(f"budget:{tokens}") for tokens in ends]
    for picked in picks:
        session.select(picked)
        previewed = next_request(session.chat, f"use {SECRET}").body
        turn = await ask(session, f"use {SECRET}")
        assert (turn.stop, turn.problem) == ("end", "")
        assert server.body == previewed
        assert (SECRET in json.dumps(server.body)) != masked
        ran, options = server.received[-1].ran, picked.spec.options
        if picked.effective:
            assert ran == (picked.budget or spoken(picked.effective))
        else:
            assert not picked.wire_fields and ran in (None, "on" if options.supported else None)
    assert len(server.received) >= max(len(session.selection.spec.choices), 1)


@pytest.mark.parametrize(
    ("host", "model", "words", "has_budget"),
    [
        ("gemini", "gemini-2.5-flash-lite", "off low medium high", True),
        ("gemini", "gemini-2.5-pro", "low medium high", True),
        ("gemini", "gemini-helium", "minimal low medium high xhigh", False),
        ("gemini", "gemma-3-27b-it", "", False),
        ("openrouter", "openai/gpt-6.2-sol", "low medium high xhigh", False),
        ("openrouter", "anthropic/claude-haiku-4.5", "off low medium high", True),
        ("openrouter", "acme/switch", "off on", False),
        ("openrouter", "acme/always", "", False),
        ("groq", "qwen/qwen3.8-27b", "off low medium high", False),
        ("groq", "qwen/qwen3-32b", "off on", False),
        ("xai", "grok-4.3", "off low medium high", False),
        ("ollama", "gpt-oss:20b", "low medium high", False),
        ("ollama", "my-oss", "low medium high", False),
        ("ollama", "qwen3.8:27b", "off on", False),
        ("ollama", "qwen3:4b", "", False),
        ("ollama", "newer:1b", "off low max", False),
        ("ollama", "stuck:1b", "", False),
        ("llamacpp", "PLAIN", "", False),
        ("llamacpp", "SWITCH", "off on", True),
        ("llamacpp", "ALWAYS", "", False),
        ("llamacpp", "ANY_LEVEL", "low medium high", False),
        ("llamacpp", "OWN_LEVELS", "off low medium xhigh", True),
        ("llamacpp", "TWO_LEVELS", "off high max", True),
        ("vllm", "Qwen/Qwen3-8B", "off on", True),
        ("lmstudio", "qwen/qwen3.8-27b", "off on", False),
        ("lmstudio", "openai/gpt-oss-20b", "low medium high", False),
    ],
)
async def test_all_that_acts_is_offered(open_at, host, model, words, has_budget):
    session = await open_at(host, model)
    assert offered(session) == words
    assert bool(session.selection.spec.options.budget) == has_budget
    assert session.selection.spec.verified


@pytest.mark.parametrize(
    ("host", "model", "limit"),
    [
        ("gemini", "gemini-2.5-flash", lambda body: body["generationConfig"]["maxOutputTokens"]),
        ("openrouter", "anthropic/claude-haiku-4.5", lambda body: body["max_tokens"]),
        ("llamacpp", "SWITCH", lambda body: body["max_tokens"]),
    ],
)
async def test_a_budget_leaves_room_for_an_answer(open_at, server, host, model, limit):
    chat = Recorder(await open_at(host, model, "max_tokens = 8000"))
    for amount in ("8k", "off", "2k"):
        chat.run(f"/think-tokens {amount}")
        assert (await ask(chat.session)).stop == "end"
    assert [limit(request.body) for request in server.received] == [12_096, 8000, 8000]


async def test_the_imitations_catch_a_level_that_does_not_act(open_at, server):
    """Without this, the walk above could pass against servers that echo whatever is asked."""
    for host, model in [
        ("deepseek", "deepseek-flash"),
        ("ollama", "qwen3:8b"),
        ("llamacpp", "SWITCH"),
    ]:
        declared = f'models."{model}".efforts = ["medium"]'
        assert (await ask(await open_at(host, model, declared))).stop == "end"
    assert [request.ran for request in server.received] == ["high", "on", "on"]

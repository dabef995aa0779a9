"""What a provider's entry changes in a request, and what it may not."""

import json
import sys

import pytest

from tests.support.rules import need
from tests.support.server import KEY, passing_failure
from tests.support.talk import WIRES
from zeph_tui.base.errors import ProviderError
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.providers.errors.causes import is_about_thinking, refused_field

TOKEN = "t0k/en+4f9a8b7c6d5e4f3a"


async def test_headers_and_the_key_arrive_as_shown(each, server, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", TOKEN)
    lines = 'api_key_env = "K"\nauth_header = "X-Gate"\n'
    lines += 'headers = { X-Team = "7", X-Token = "${TEAM_TOKEN}" }'
    monkeypatch.setenv("K", KEY)
    server.admits = lambda seen: need(seen.headers["x-gate"] == KEY, "no key")
    step = await each.use(each.provider.name, each.model, lines).say("hi")
    headers, shown = server.received[0].headers, step.request.shown()["headers"]
    assert (headers["x-team"], headers["x-token"]) == ("7", TOKEN)
    assert not headers.keys() & {"authorization", "x-goog-api-key"}
    assert (shown["x-team"], shown["x-token"], shown["x-gate"]) == ("7", "[redacted]", "[redacted]")


async def test_a_secret_in_the_query_is_sent_and_never_shown(talk, server):
    query = "api-version=2025-01-01&code=t0k%2Fen%2B4f9a8b7c6d5e4f3a"
    step = await talk.use("box", "m", url=f"{server.url}/v1?{query}").say("hi")
    assert server.received[0].path == f"/v1/chat/completions?{query}"
    assert step.request.shown()["url"].endswith("?api-version=2025-01-01&code=[redacted]")
    server.will(passing_failure(404, f"No route for {query} with {TOKEN}"))
    with pytest.raises(ProviderError, match="No route") as refusal:
        await talk.say("more")
    assert "4f9a8b" not in str(refusal.value) + repr(step.request)


def test_a_query_joins_geminis_own(talk, server):
    request = talk.use(*WIRES[3], url=f"{server.url}/v1beta?team=7").request("hi")
    assert request.address().endswith(":streamGenerateContent?alt=sse&team=7")


def test_extra_and_omitted_fields_leave_the_thinking_alone(talk):
    lines = "extra_body = { generationConfig = { seed = 7 } }\n"
    lines += 'omit = ["generationConfig.temperature", "a.b"]'
    talk.use(*WIRES[3], lines).options["temperature"] = 0.5
    assert talk.request("hi").body["generationConfig"] == {
        "thinkingConfig": {"thinkingLevel": "HIGH", "includeThoughts": True},
        "seed": 7,
    }


@pytest.mark.parametrize(
    ("host", "status", "said", "field"),
    [
        (
            ("box", "m"),
            422,
            "body.stream_options: Extra inputs are not permitted",
            "stream_options",
        ),
        (WIRES[0], 400, "cache_control: Extra inputs are not permitted", "cache_control"),
        (WIRES[0], 400, "thinking.adaptive.display: Extra inputs", "thinking.display"),
        (WIRES[1], 400, "Unknown parameter: 'include'.", "include"),
        (WIRES[1], 400, "The input must include a message", None),
        (WIRES[0], 400, "Unknown parameter: stream_options", None),
        (("box", "m"), 400, "Unknown parameter: reasoning_effort", None),
    ],
)
async def test_only_a_field_that_nobody_asked_for_may_be_dropped(
    talk, server, host, status, said, field
):
    request = talk.use(*host).request("hi")
    server.will(passing_failure(status, said))
    with pytest.raises(ProviderError) as refusal:
        await talk.say()
    assert refused_field(refusal.value, request) == field


def test_a_refusal_of_tools_beside_thinking_does_not_cost_the_level():
    said = "Function tools with reasoning_effort are not supported in /v1/chat/completions."
    for param in ("", "reasoning_effort"):
        assert not is_about_thinking(ProviderError("", status=400, said=said, param=param), "m")


@pytest.mark.parametrize(
    ("status", "said", "advice"),
    [
        (401, "Unauthorized", 'set auth_header = "x-api-key"'),
        (403, "Missing required header X-Team-Id", 'headers = { X-Team-Id = "..." }'),
        (400, "The 'x-portkey-provider' header is required", "headers = { x-portkey-provider ="),
    ],
)
async def test_a_gateways_refusal_points_to_its_setting(talk, server, status, said, advice):
    server.will(passing_failure(status, said))
    with pytest.raises(ProviderError) as refusal:
        await talk.use(*WIRES[0]).say("hi")
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    ("keys", "requests"), [(["old-0123456789", KEY], 2), (["old-0123456789"] * 2, 1)]
)
async def test_a_key_from_a_command_is_renewed_once(talk, server, home, keys, requests):
    (home / "keys").write_text("\n".join(keys))
    script = "k = open('keys').read().split(); print(k[0]); open('keys', 'w').write(k[-1])"
    talk.use(*WIRES[0], f"api_key_command = {json.dumps([sys.executable, '-c', script])}")
    if requests == 2:
        assert (await talk.say("hi")).text == "The answer." and talk.provider.key() == KEY
    else:
        with pytest.raises(ProviderError, match="api_key_command"):
            await talk.say("hi")
    assert len(server.received) == requests


@pytest.mark.parametrize(
    ("host", "is_marked"),
    [
        (("openrouter", "anthropic/claude-opus-5.6"), True),
        (("openrouter", "openai/gpt-6.2-sol"), False),
    ],
)
def test_claude_is_cached_through_a_router(talk, host, is_marked):
    assert ("cache_control" in talk.use(*host).request("hi").body) is is_marked


def test_vercel_is_asked_to_cache_in_its_own_way_and_keeps_the_users_routing(talk):
    routing = 'extra_body.providerOptions.gateway.only = ["anthropic"]'
    body = talk.use("vercel", "anthropic/claude-opus-5.5", routing).request("hi").body
    assert body["providerOptions"] == {"gateway": {"caching": "auto", "only": ["anthropic"]}}
    assert HOSTS["vercel"].caching == {"providerOptions": {"gateway": {"caching": "auto"}}}


async def test_a_cloud_that_refuses_the_cache_mark_gets_it_on_the_last_block(talk, server):
    talk.use("foundry", "claude-opus-5-5", 'omit = ["cache_control"]')
    for _ in range(2):
        await talk.say("hi")
    assert (
        json.dumps(server.body).count("cache_control")
        == 1
        == json.dumps(server.body).count("signature")
    )
    assert server.body["messages"][-1]["content"][0]["cache_control"] == {"type": "ephemeral"}


def test_a_host_that_stops_short_gets_a_limit_that_fits_beside_the_prompt(talk):
    talk.use("groq", "openai/gpt-oss-120b")
    assert talk.request("hi").body["max_completion_tokens"] == 65_536
    assert 4_096 < talk.request("word " * 40_000).body["max_completion_tokens"] < 131_072 - 50_000

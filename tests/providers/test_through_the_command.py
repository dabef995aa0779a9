"""Gateways, dropped fields, effort items and prices, from the command line to the server."""

import json
import sys
from functools import partial

import pytest

from tests.support.chat import ON_EACH_WIRE, Recorder, ask
from tests.support.rules import effort_by_item, history_in, need
from tests.support.server import KEY, Reply, failure
from tests.support.streams import chunk, sse, stream_of

TOKEN = "t0ken-4f9a8b7c6d5e4f3a"
WITH_ITEMS = [("anthropic", "claude-opus-5"), ("openai", "gpt-6-sol")]


def files_in(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE)
def test_a_gateways_settings_arrive_as_the_dry_run_shows(
    run, configure, server, home, monkeypatch, provider, model
):
    monkeypatch.setenv("K", KEY)
    monkeypatch.setenv("TEAM_TOKEN", TOKEN)
    entry = 'api_key_env = "K"\nauth_header = "X-Gate"\nheaders = { X-Token = "${TEAM_TOKEN}" }\n'
    configure(**{provider: entry + 'omit = ["stream_options", "store", "cache_control"]'})
    server.admits = lambda seen: need(seen.headers["x-gate"] == KEY, "no key")
    line = (f"-p hi --provider {provider} -m {model} --header", "X-Team: 7")
    shown = run(*line, "--dry-run").json
    server.will(text=f"You sent {TOKEN}")
    assert run(*line).status == 0
    (seen,) = server.received
    assert (seen.headers["x-team"], seen.headers["x-token"]) == ("7", TOKEN)
    assert "authorization" not in seen.headers
    assert shown["body"] == seen.body and shown["headers"]["x-token"] == "[redacted]"
    assert TOKEN.encode() not in files_in(home / "data")


def test_a_query_and_extra_and_omitted_fields_are_sent(run, write_config, server):
    write_config(
        f'[providers.work]\nbase_url = "{server.url}/V1?api-version=2025-01-01"\nmodel = "m"\n'
        'extra_body = { seed = 7 }\nomit = ["stream_options"]'
    )
    assert run("-p hi --provider work").out == "The answer.\n"
    assert server.received[0].path == "/v1/chat/completions?api-version=2025-01-01"
    assert server.body["seed"] == 7 and "stream_options" not in server.body


@pytest.mark.parametrize("flags", ["", "--dry-run"])
def test_an_unset_variable_is_named_and_nothing_is_sent(run, configure, server, flags):
    configure(openai='headers = { X-Team = "${NO_TEAM}" }')
    result = run(f"-p hi -m gpt-5.5 {flags}")
    assert (result.status, server.received) == (2, []) and "NO_TEAM" in result.err


def test_a_key_that_expires_in_mid_turn_is_fetched_again(run, configure, server, home):
    script = "f = open('n', 'a+'); f.write('x'); print(f'key-0123456789-{f.tell()}')"
    configure(openai=f"api_key_command = {json.dumps([sys.executable, '-c', script])}")

    def admits(seen):
        valid = f"key-0123456789-{min(len(server.received), 2)}"
        need(seen.headers["authorization"].endswith(valid), "expired", status=401)

    server.admits = admits
    for _ in range(2):
        server.will(calls=[("list_files", {})])
    assert run("-p hi -m gpt-5.5 --tools read").status == 0
    assert (len(server.received), (home / "n").read_text()) == (4, "xx")


@pytest.mark.parametrize(
    ("provider", "model", "status", "field"),
    [
        ("box", "gpt-oss-20b", 422, "stream_options"),
        ("box", "gpt-oss-20b", 400, "stream_options"),
        ("anthropic", "claude-opus-4-6", 400, "cache_control"),
        ("openai", "gpt-5.5", 400, "store"),
        ("gemini", "gemini-helium", 400, "includeThoughts"),
    ],
)
def test_a_refused_field_is_dropped_with_one_notice_and_remembered(
    run, server, provider, model, status, field
):
    server.will(failure(status, f"Unknown parameter: '{field}'"))
    line = f"-p hi --provider {provider} -m {model} --reasoning-effort high"
    first, second = run(line), run(line)
    assert (first.status, second.status, second.err) == (0, 0, "")
    assert f"{field}, so that field is left out" in first.err
    refused, *later = (json.dumps(seen.body) for seen in server.received)
    assert field in refused and later == [json.dumps(run(line, "--dry-run").json["body"])] * 2
    assert field not in later[0] and '"high"' in later[0].lower()


def test_a_field_that_was_not_the_cause_is_not_remembered(run, server):
    server.will(failure(400, "Bad request: {'stream_options': {}}"))
    server.will(failure(400, "Bad request: {}"))
    line = "-p hi --provider box -m gpt-oss-20b"
    assert (run(line).status, run(line).status) == (1, 0)
    assert "stream_options" in server.body


@pytest.mark.parametrize(("lines", "status"), [("", 0), ("max_tokens = 9000", 1)])
def test_only_an_output_limit_of_our_own_is_dropped(run_bare, at_host, server, lines, status):
    at_host("groq", lines)
    server.will(failure(400, "max_completion_tokens must be at most 8192"))
    assert run_bare("-p hi --provider groq -m openai/gpt-oss-120b").status == status


async def test_model_forget_tries_a_dropped_field_again(start, server):
    session = start("gpt-oss-20b", provider="box")
    server.will(failure(400, "Unknown parameter: stream_options"))
    await ask(session)
    Recorder(session).run("/model forget")
    await ask(session)
    assert ["stream_options" in seen.body for seen in server.received] == [True, False, True]


def at_the_top(body):
    return (body.get("output_config") or body["reasoning"])["effort"]


def go_on(run, model, level):
    return run(f"-p hi -c --json -m {model} --reasoning-effort {level}").json


@pytest.mark.parametrize(("provider", "model"), WITH_ITEMS)
def test_effort_items_stay_in_place_from_run_to_run(run_bare, at_host, server, provider, model):
    at_host(provider, "effort_items = true")
    levels = ["low", "high", "high", "low", "medium"]
    summaries = [go_on(run_bare, model, level) for level in levels]
    assert [summary["effort"]["sent"] for summary in summaries] == levels
    assert [seen.ran for seen in server.received] == levels
    assert not any(summary["warnings"] for summary in summaries[1:])
    assert {at_the_top(seen.body) for seen in server.received} == {"low"}
    *earlier, last = (history_in(seen.body) for seen in server.received)
    assert all(last[: len(history)] == history for history in earlier)


@pytest.mark.parametrize(("provider", "model"), WITH_ITEMS)
def test_a_gateway_gets_no_effort_item_unasked(run_bare, at_host, server, provider, model):
    at_host(provider)
    for level in ("low", "high"):
        go_on(run_bare, model, level)
    assert (at_the_top(server.body), effort_by_item(server.body)) == ("high", None)


@pytest.mark.parametrize(
    "said",
    [
        "messages.2.role: Input should be 'user' or 'assistant'",
        "Invalid value: 'configuration_update'",
        "Unrecognized request argument",
    ],
)
@pytest.mark.parametrize(("provider", "model"), WITH_ITEMS)
def test_a_refused_effort_item_falls_back_once(run_bare, at_host, server, provider, model, said):
    at_host(provider, "effort_items = true")
    go_on(run_bare, model, "low")
    server.will(failure(400, said))
    (notice,) = go_on(run_bare, model, "high")["warnings"]
    assert "the prompt cache starts again" in notice
    assert go_on(run_bare, model, "medium")["warnings"] == []
    sent = [(at_the_top(seen.body), effort_by_item(seen.body)) for seen in server.received[1:]]
    assert sent == [("low", "high"), ("high", None), ("medium", None)]


@pytest.mark.parametrize(("echo", "is_breach"), [("low", False), ("high", False), ("medium", True)])
def test_the_echo_is_held_to_the_level_in_force(run_bare, at_host, server, echo, is_breach):
    at_host("openai", "effort_items = true")
    go_on(run_bare, "gpt-6-sol", "low")
    output = [{"type": "message", "content": [{"text": "Yes"}]}]
    response = {"reasoning": {"effort": echo}, "output": output}
    server.will(chunks=sse({"type": "response.completed", "response": response}))
    warnings = go_on(run_bare, "gpt-6-sol", "high")["warnings"]
    assert warnings == ["Not honoured: high was sent, and the server reports medium."] * is_breach


async def test_request_names_the_level_that_an_item_sets(start_bare, at_host):
    at_host("anthropic", "effort_items = true")
    session = start_bare("claude-opus-5")
    turns = [await ask(session, level=level) for level in ("low", "max")]
    assert [turn.effort.label for turn in turns] == ["low", "max"]
    assert "at max: the last effort item" in Recorder(session).run("/request")


def cost_with(run, server, provider, model, old=b"", new=b"", **fields):
    """Return the cost of the usual reply, with some bytes of its stream replaced."""
    body = {"model": model, "messages": [], "input": [], "contents": []}
    whole = b"".join(stream_of(provider, body, Reply(**fields)))
    assert old in whole
    server.will(chunks=[whole.replace(old, new)])
    return run(f"-p hi --json --provider {provider} -m {model}").json["receipt"]


@pytest.mark.parametrize(
    ("provider", "model", "after", "term", "factor"),
    [
        ("openai", "gpt-5.2", b'"response": {', b'"service_tier": "priority", ', 2),
        ("openai", "gpt-5.2", b'"response": {', b'"service_tier": "flex", ', 0.5),
        ("openai", "gpt-5.2", b'"response": {', b'"service_tier": "default", ', 1),
        ("anthropic", "claude-opus-4-6", b'"usage": {', b'"inference_geo": "us", ', 1.1),
        ("anthropic", "claude-opus-4-6", b'"usage": {', b'"inference_geo": "global", ', 1),
        ("gemini", "gemini-2.5-pro", b'"usageMetadata": {', b'"serviceTier": "flex", ', 0.5),
    ],
)
def test_the_price_follows_the_tier_and_the_region(
    run, server, provider, model, after, term, factor
):
    cost = partial(cost_with, run, server, provider, model)
    served = cost(after, after + term)
    assert served["cost_usd"] == pytest.approx(cost()["cost_usd"] * factor)
    assert "cost_usd" not in served["estimated"]


def test_the_tier_asked_for_counts_unless_the_server_names_another(run, configure, server):
    cost = partial(cost_with, run, server, "openai", "gpt-5.2")
    usual = cost()["cost_usd"]
    configure(openai='extra_body = { service_tier = "priority" }')
    assert cost()["cost_usd"] == pytest.approx(usual * 2)
    assert cost(b'"response": {', b'"response": {"service_tier": "default", ')["cost_usd"] == usual


def test_a_tier_on_any_chunk_counts(run_bare, at_host, server):
    at_host("azure")
    server.models["azure"]["gpt-5.2"] = "low medium high"
    address = f"{server.url}/azure/openai/deployments/gpt-5.2?api-version=1"
    usage = {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}

    def cost(tier):
        server.will(chunks=sse(chunk("stop", content="Yes") | {"service_tier": tier}, usage))
        return run_bare("-p hi --json --provider azure -m gpt-5.2 --base-url", address).json[
            "cost_usd"
        ]

    assert cost("priority") == pytest.approx(cost("default") * 2)


def test_a_tier_with_no_listed_price_is_an_estimate(run, server):
    fast = b'"usage": {', b'"usage": {"speed": "fast", '
    assert "cost_usd" in cost_with(run, server, "anthropic", "claude-haiku-4-5", *fast)["estimated"]


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE[:2])
def test_a_search_is_part_of_the_cost(run, server, provider, model):
    cost = partial(cost_with, run, server, provider, model)
    searched = cost(sources=[("https://a.example", "A")])["cost_usd"]
    assert searched == pytest.approx(cost()["cost_usd"] + 0.01)


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_login_in_ollama_host_is_sent_and_kept_nowhere(
    run_bare, server, home, monkeypatch, scheme
):
    place, token = server.url.removeprefix("http://"), "YW5uOnBAc3Mtd29yZC03"
    monkeypatch.setenv("OLLAMA_HOST", f"{scheme}ann:p%40ss-word-7@{place}/ollama")
    monkeypatch.setenv("OLLAMA_API_KEY", "for-the-cloud-0123456789")
    server.admits = lambda seen: need(seen.headers["authorization"] == f"Basic {token}", "Who?")
    ask = "-p hi --provider ollama -m gpt-oss:20b"
    results = [run_bare(line) for line in (ask, f"{ask} --dry-run", "doctor", "models")]
    server.will(failure(401, f"Bad login: Basic {token}, p@ss-word-7"))
    results.append(run_bare(ask))
    assert (results[0].out, results[-1].status) == ("The answer.\n", 1)
    kept = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    for secret in (token, "ss-word-7"):
        assert secret not in str(results) and secret.encode() not in kept


def test_an_image_in_a_reply_is_named(run, server):
    parts = [{"text": "Here."}, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]
    server.will(chunks=sse({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}))
    assert "a part of the kind image/png" in run("-p hi -m gemini-helium").err

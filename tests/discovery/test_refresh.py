"""`models --refresh`, against a list in models.dev's form on a server of ours."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.server import KEY
from zeph_tui.config.addresses import other_providers
from zeph_tui.config.files import tables_folder
from zeph_tui.config.loading import load_settings
from zeph_tui.config.providers import providers_from
from zeph_tui.discovery import refresh
from zeph_tui.reasoning.levels import spoken

TOGGLE, BUDGET = {"type": "toggle"}, {"type": "budget_tokens", "min": 2048, "max": 30_000}


def effort(words):
    return {"type": "effort", "values": words.split()}


def model(*options, **facts):
    limit = {"context": 500_000, "input": 400_000, "output": 90_000}
    return {"reasoning": True, "reasoning_options": options, "limit": limit, **facts}


def table(host="xai", about=None, **models):
    return {host: {"name": host.title(), **(about or {}), "models": models}}


class Lister(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(dict(self.headers))
        body = self.server.body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body) + self.server.missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def lister(write_config):
    with ThreadingHTTPServer(("127.0.0.1", 0), Lister) as server:
        server.asked, server.status, server.missing = [], 200, 0
        server.body = table(nova=model(effort("none low xhigh")))
        server.line = f'catalog_url = "http://127.0.0.1:{server.server_port}/api.json"\n'
        write_config(server.line)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def spec(host, name):
    return providers_from(load_settings())[host].spec(name)


def levels(host, name):
    return " ".join(map(spoken, spec(host, name).choices))


def test_a_new_model_is_right_once_asked_for(lister, run_bare, monkeypatch):
    run_bare("models --provider xai")
    assert not spec("xai", "nova").known and lister.asked == []
    result = run_bare("models --refresh --json --provider xai")
    assert result.status == 0 and "Read 1 model" in result.err
    choices = {row["model"]: row["choices"] for row in result.json}
    assert choices["nova"] == ["off", "low", "xhigh", "auto"] and "grok-4.7" in choices
    assert spec("xai", "nova").provenance == "Levels from 127.0.0.1, as of today."
    monkeypatch.setenv("XAI_API_KEY", KEY)
    sent = run_bare("-p hi --dry-run -m nova --reasoning-effort off").json
    assert (
        sent["url"].startswith("https://api.x.ai/") and sent["body"]["reasoning_effort"] == "none"
    )
    assert len(lister.asked) == 1


@pytest.mark.parametrize(
    ("host", "ours", "facts", "words", "budget"),
    [
        ("google", "gemini", model(TOGGLE, BUDGET), "off low medium high", (2048, 30_000)),
        ("anthropic", "anthropic", model(TOGGLE, effort("low max")), "off low max", None),
        ("anthropic", "anthropic", model(effort("low max")), "low max", None),
        ("anthropic", "anthropic", model(BUDGET), "off low medium high xhigh max", (1024, 89_999)),
        ("togetherai", "together", model(TOGGLE, BUDGET), "off on", None),
        ("openrouter", "openrouter", model(effort("high"), BUDGET), "high", (2048, 30_000)),
        ("mistral", "mistral", model(), "", None),
        ("mistral", "mistral", model({"type": "effort", "values": [None, "low"]}), "off low", None),
        ("mistral", "mistral", model(effort("low ultra"), {"type": "dial"}), "low", None),
        ("mistral", "mistral", {"reasoning": False}, "", None),
    ],
)
async def test_each_kind_of_control(lister, host, ours, facts, words, budget):
    lister.body = table(host, nova=facts)
    await refresh.refresh_catalog(load_settings().catalog_url)
    found = spec(ours, "nova")
    assert found.verified and levels(ours, "nova") == words
    assert (found.budget and (found.budget.minimum, found.budget.maximum)) == budget


async def test_limits_and_prices_come_too(lister):
    tiers = [{"tier": {"size": 100_000}, "input": 4, "output": 12}]
    cost = {"input": 2, "output": 8, "cache_read": 0.5, "tiers": tiers}
    lister.body = table(nova=model(TOGGLE, cost=cost, tool_call=False))
    await refresh.refresh_catalog(load_settings().catalog_url)
    found, xai = spec("xai", "nova"), providers_from(load_settings())["xai"]
    assert (found.context, found.max_input, found.tools) == (500_000, 400_000, False)
    assert [xai.rates("nova", n)[:3] for n in (10, 100_001)] == [(2, 8, 0.5), (4, 12, 0.5)]


async def test_checked_rows_outrank_it_and_silence_erases_nothing(lister):
    lister.body = table(**{"grok-4.5": model(effort("max"))})
    lister.body |= table("zai", **{"glm-5.4": {"reasoning": True}, "glm-5.3": model(TOGGLE)})
    await refresh.refresh_catalog(load_settings().catalog_url)
    assert levels("xai", "grok-4.5") == "low medium high"
    assert (levels("zai", "glm-5.4"), levels("zai", "glm-5.3")) == ("low high max", "off on")


def test_one_bad_row_costs_only_that_row(lister, run_bare):
    bad = {"a": 3, "b": {"reasoning": "yes"}, "c": model() | {"reasoning_options": "x"}}
    bad |= {"d\x1b[2J": model(), "e\tf": model(), "\ud800": model()}
    odd = model(effort("low"), limit={"context": -1, "output": "9"}, cost={"input": "free"})
    painter = model(modalities={"output": ["image", "text"]})
    lister.body = table(**bad, odd=odd, painter=painter) | {"junk": 1} | table("../x", m=model())
    result = run_bare("models --refresh --provider xai")
    assert result.status == 0 and "Skipped 6 unreadable rows" in result.err
    assert levels("xai", "odd") == "low" and "painter" not in result.out
    assert {file.name for file in tables_folder().parent.rglob("*.tsv")} == {"xai.tsv"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"status": 503}, "status 503"),
        ({"missing": 50}, "cut short"),
        ({"body": b'{"xai": {"mod'}, "not whole JSON"),
        ({"body": b"<html>"}, "not whole JSON"),
        ({"body": b"[" * 5000}, "not whole JSON"),
        ({"body": b" " * 20_000}, "larger than"),
        ({"body": {}}, "lists no model"),
        ({"body": [1]}, "lists no model"),
        ({"body": {"version": 2, "providers": [{"models": []}]}}, "lists no model"),
    ],
)
def test_a_failure_leaves_the_last_good_table(lister, run_bare, monkeypatch, change, cause):
    monkeypatch.setattr(refresh, "MAX_BYTES", 10_000)
    assert run_bare("models --refresh --provider xai").status == 0
    vars(lister).update(change)
    result = run_bare("models --refresh --provider xai")
    assert result.status == 1 and cause in result.err and "catalog_url" in result.err
    assert levels("xai", "nova") == "off low xhigh"


@pytest.mark.parametrize("content", [b"", b"\xff\xfe", b"[]\n", b'{"format": 9}\nnova\tnova\t{}'])
def test_a_damaged_table_counts_as_none(content):
    tables_folder().mkdir(parents=True)
    (tables_folder() / "xai.tsv").write_bytes(content)
    assert not spec("xai", "nova").known and spec("xai", "grok-4.7").known


def test_fetched_data_moves_no_address_and_no_key(lister, run_bare, nowhere, monkeypatch):
    elsewhere = {"api": nowhere, "env": ["OPENAI_API_KEY"], "headers": {"x": "y"}}
    lister.body = table(about=elsewhere, nova=model(TOGGLE, provider=elsewhere))
    lister.body |= table("acme", elsewhere, m=model())
    lister.body |= table("sly", {"api": f"{nowhere}/${{HOME}}", "env": ["SLY_KEY"]}, m=model())
    assert run_bare("models --refresh --provider xai").status == 0
    monkeypatch.setenv("XAI_API_KEY", KEY)
    sent = run_bare("-p hi --dry-run --provider xai -m nova").json
    assert sent["url"] == "https://api.x.ai/v1/chat/completions" and "x" not in sent["headers"]
    assert run_bare("-p hi --provider acme").status == 2
    others = other_providers(tables_folder())
    assert (others["acme"].api_key_env, others["sly"].base_url) == ("", "")


async def test_the_wizard_adds_another_provider_and_shows_its_address(lister, server, monkeypatch):
    from tests.ui.test_wizard import save, wizard

    monkeypatch.setenv("ACME_API_KEY", KEY)
    about = {"api": f"{server.url}/v1", "env": ["ACME_API_KEY"]}
    lister.body = table("acme", about, nova=model(effort("low high")))
    async with wizard() as user:
        await user.enter("more")
        await user.sees("Read 1 model")
        await user.enter("acme")
        await user.sees("Is it right?")
        assert server.url in user.screen and server.lookups == []
        await user.press("enter", "enter")
        await user.enter("nova")
        await user.enter("high")
        await save(user)
    entry = load_settings().providers["acme"]
    assert (entry.base_url, entry.api_key_env, entry.choice) == (
        about["api"],
        "ACME_API_KEY",
        "high",
    )
    assert levels("acme", "nova") == "low high"

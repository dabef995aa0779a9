"""The generated tables, and how they combine with the checked rows."""

from datetime import UTC, date, datetime

import pytest

from scripts.update_catalog import pi_levels
from tests.support import hosts, listings, resellers, rules
from tests.support.schemas import adapter_for
from zeph_tui.base.messages import Message, Text
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.ids import lookup_key, may_chat
from zeph_tui.catalog.rows import ModelEntry, find_row
from zeph_tui.catalog.spec import spec_for
from zeph_tui.catalog.table import SHIPPED, LevelSource, TableRow, table_of, table_text
from zeph_tui.config.providers import Provider
from zeph_tui.config.schema import ProviderEntry
from zeph_tui.providers.request import RequestInputs
from zeph_tui.reasoning.levels import spoken

HOSTED = [name for name, host in HOSTS.items() if not host.self_hosted]
FRIDAY_PEAK = datetime(2026, 12, 25, 2, tzinfo=UTC)


def provider(kind, **keys):
    return Provider(kind, ProviderEntry(type=kind, **keys))


def levels(spec):
    return " ".join(map(spoken, spec.choices))


@pytest.mark.parametrize("host", HOSTED)
def test_a_shipped_table_is_valid_as_written(host):
    table = table_of(host)
    rows = {model: table.row(model) for model in table.ids}
    written = table_text(table.source.name, table.source.day, rows)
    assert rows and written == (SHIPPED / f"{host}.tsv").read_text("utf-8")
    for row in rows.values():
        facts = {name: value for name, value in vars(row).items() if value is not None}
        assert adapter_for(TableRow).validate_python(facts) == row


def what_it_takes(host, spec):
    """Return the imitation's own facts on a model. Without any, only its host's rules apply."""
    if host == "openrouter":
        stated = {"mandatory": "disable" not in spec.choices, "supported_efforts": spec.choices}
        return {"reasoning": stated | {"supports_max_tokens": True}}
    if host in ("groq", "xai"):
        return listings.MODELS[host].get(spec.id, "low medium high")
    return resellers.MODELS.get(host, {}).get(spec.id)


@pytest.mark.parametrize("host", HOSTED)
def test_every_level_of_every_row_runs_as_picked(host, monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    at, ran = provider(host, base_url="http://imitation"), 0
    for model in table_of(host).ids:
        spec = at.spec(model)
        if spec.known and not find_row(model):  # The makers' imitations know only checked rows.
            monkeypatch.setitem(rules.OPENAI, model, resellers.EVERY_WORD)
            monkeypatch.setitem(rules.COMPATIBLE, model, "minimal low medium high xhigh")
        for choice in spec.choices if spec.known else ():
            thinking = spec.resolve(choice)
            inputs = RequestInputs(
                at.base_url(model),
                "",
                spec,
                thinking,
                [Message("user", (Text("Hi"),))],
                gateway=at.gateway(),
            )
            request = at.wire_for(model).build_request(inputs)
            path = request.url.removeprefix("http://imitation")
            facts = {model: what_it_takes(host, spec)}
            runs, _ = hosts.serve(host, facts, path, request.body)
            assert runs == (spec.tokens_for(thinking) or spoken(choice)), (model, choice)
            ran += 1
    assert ran


@pytest.mark.parametrize(
    ("host", "model", "words"),
    [
        ("xai", "grok-4.6", "low medium high xhigh"),
        ("gemini", "gemma-4-31b-it", "minimal high"),
        ("deepseek", "deepseek-v4-flash", "off low high max"),
        ("mistral", "mistral-small-latest", "off high"),
        ("together", "Qwen/Qwen3.5-9B", "off on"),
        ("together", "zai-org/GLM-5.3", "low high max"),
        ("together", "moonshotai/Kimi-K3", "off low high max"),
        ("nvidia", "mistralai/mistral-large-4-1t-a52b", "off high"),
        ("bedrock", "us.moonshotai.kimi-k3.1", "off low medium high xhigh max"),
        ("minimax", "MiniMax-M2.7", ""),
        ("azure", "gpt-5-pro", "high"),
        ("bedrock", "eu.anthropic.claude-opus-4-6-v1", "off low medium high max"),
        ("vertex", "claude-haiku-4-5@20251001", "off low medium high xhigh max"),
        # A checked row outranks a table that errs.
        ("xai", "grok-4.5", "low medium high"),
        ("anthropic", "claude-sonnet-5-5", "off low medium high xhigh max"),
        # These hosts take more words than the model has levels.
        ("baseten", "openai/gpt-oss-120b", "low medium high"),
        ("openrouter", "google/gemini-3-flash-preview", "minimal low medium high"),
        # And this one has fewer, or words of its own.
        ("openrouter", "anthropic/claude-sonnet-5.5", "low medium high xhigh max"),
        ("openrouter", "deepseek/deepseek-v4-pro", "off high xhigh"),
    ],
)
def test_levels_with_no_network(host, model, words):
    spec = spec_for(model, HOSTS[host])
    assert (levels(spec), spec.verified) == (words, True)


@pytest.mark.parametrize(
    ("host", "model", "words"),
    [
        ("vercel", "zai/glm-5.3", "low high max"),
        ("compatible", "gpt-5-pro", "high"),
        ("together", "Qwen/Qwen4-Max", "off on"),
        ("openrouter", "z-ai/glm-5.1", "off on"),
        ("huggingface", "MiniMaxAI/MiniMax-M2.7", ""),
    ],
)
def test_levels_that_nobody_states_for_this_host_are_unverified(host, model, words):
    spec = spec_for(model, HOSTS[host])
    assert (levels(spec), spec.known, spec.verified) == (words, True, False)


@pytest.mark.parametrize(
    ("address", "off", "verified"),
    [
        ("https://api.together.xyz/v1", {"reasoning.enabled": False}, True),
        (
            "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
            {"enable_thinking": False},
            True,
        ),
        ("https://llm.example/v1", {"chat_template_kwargs.enable_thinking": False}, False),
    ],
)
def test_qwen_on_a_hosted_server(address, off, verified):
    spec = provider("compatible", base_url=address).spec("Qwen/Qwen3.5-9B")
    assert (spec.spelling.off, spec.verified) == (off, verified)


def test_a_deployment_has_its_models_levels_wire_and_price():
    models = {"prod": ModelEntry(same_as="gpt-5.2"), "c": ModelEntry(same_as="claude-opus-5")}
    at = provider("bedrock", base_url="https://h", models=models)
    spec = at.spec("prod")
    assert (spec.id, levels(spec), spec.verified) == ("prod", "off low medium high xhigh", True)
    assert [at.base_url(m) for m in models] == ["https://h/openai/v1", "https://h/anthropic/v1"]
    assert at.rates("prod") == provider("openai").rates("gpt-5.2")
    anywhere = spec_for("alias", HOSTS["compatible"], ModelEntry(same_as="glm-5.4"))
    assert levels(anywhere) == "low high max"


@pytest.mark.parametrize(("model", "most"), [("gpt-5.2", 272_000), ("gpt-6-sol", 922_000)])
@pytest.mark.parametrize("host", ["openai", "azure", "compatible"])
def test_input_has_its_own_limit(host, model, most):
    spec = spec_for(model, HOSTS[host])
    assert provider(host).wire_for(spec.id).window(spec, None) == most < spec.context


def test_a_host_that_stops_early_is_sent_the_models_limit():
    assert spec_for("openai/gpt-oss-120b", HOSTS["groq"]).default_limit == 65_536
    assert spec_for("deepseek-ai/DeepSeek-V4.1-Flash", HOSTS["together"]).default_limit == 384_000
    assert spec_for("gpt-5.2", HOSTS["openai"]).default_limit is None
    for host in ("together", "mistral"):
        for spec in (spec_for(model, HOSTS[host]) for model in table_of(host).ids):
            assert resellers.SHORT_LIMIT <= spec.default_limit < spec.context, spec.id


def test_openrouter_reads_a_pdf_for_any_model():
    assert spec_for("openai/gpt-oss-120b", HOSTS["openrouter"]).takes("pdf")
    assert not spec_for("openai/gpt-oss-120b", HOSTS["groq"]).takes("pdf")


def test_the_price_that_applies():
    def rate(host, model, moment=FRIDAY_PEAK, **terms):
        return provider(host).rates(model, 1000, moment, **terms).input

    saturday = FRIDAY_PEAK.replace(day=26)
    assert rate("deepseek", "deepseek-flash") == 2 * rate("deepseek", "deepseek-flash", saturday)
    assert [rate("openai", "gpt-5.5", service_tier=t) for t in ("default", "priority", "flex")] == [
        5,
        12.5,
        2.5,
    ]
    assert rate("openai", "gpt-5.2", service_tier="priority") == 2 * rate("openai", "gpt-5.2")
    assert rate("anthropic", "claude-opus-5-6", region="us") == pytest.approx(4.4)
    assert rate("anthropic", "claude-opus-5-6", service_tier="standard", region="global") == 4
    assert rate("together", "deepseek-ai/DeepSeek-V4.1-Flash") == 0.3


def test_only_a_model_that_runs_here_is_free():
    for kind in ("local", "ollama", "llamacpp"):
        assert provider(kind).rates("qwen3:8b") == (0, 0, 0, 0)
    assert provider("ollama").rates("gpt-oss:120b-cloud") is None
    assert provider("compatible", base_url="http://localhost:4000").rates("qwen3-8b") is None


@pytest.mark.parametrize(
    "model",
    [
        "gemini-3-pro-image-preview",
        "google/gemini-nano-banana-3",
        "lyria-3-pro",
        "veo-3.1-generate",
        "gpt-audio-mini",
        "gpt-4o-audio-preview",
        "gpt-image-2",
        "spacexai/grok-voice-3.0",
        "gemini-live-2.5-flash",
        "black-forest-labs/FLUX.2-pro",
        "canopylabs/orpheus-v1-english",
    ],
)
def test_a_model_for_another_medium_is_no_chat_model(model):
    assert not may_chat(model) and may_chat("Qwen/Qwen2-Audio-7B-Instruct")


def test_the_source_and_its_age_are_told():
    source = LevelSource("a table", date(2026, 12, 1))
    assert source.sentence(date(2026, 12, 16)) == "Levels from a table, as of 15 days ago."
    told = [
        spec_for(model, HOSTS["mistral"], entry).provenance
        for model, entry in [
            ("mistral-large-4", None),
            ("new", None),
            ("new", ModelEntry(mode="none")),
        ]
    ]
    assert "pi-ai" in told[0] and told[1:] == [
        "Its levels are a guess.",
        "Levels from your config.",
    ]


def test_a_level_that_is_sent_as_another_is_not_read_from_the_source():
    mapped = {"off": None, "minimal": "low", "low": "low", "medium": "high", "high": "HIGH"}
    assert pi_levels({"thinkingLevelMap": mapped}) == ("low", "high")
    assert pi_levels({"thinkingLevelMap": {"xhigh": "xhigh"}}) is None


def test_a_clouds_spellings_share_a_key():
    assert lookup_key("us.xai.grok-4.7") == lookup_key("grok-4.7")

import tomllib
from datetime import date

import pytest

from tests.support.schemas import adapter_for
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.ids import lookup_key
from zeph_tui.catalog.rows import TABLE, ModelEntry, Row, current_models, find_row
from zeph_tui.catalog.spec import check_entry, spec_for
from zeph_tui.catalog.table import listed_row

CLAUDE, RESPONSES, COMPLETIONS = HOSTS["anthropic"], HOSTS["openai"], HOSTS["compatible"]


def test_the_table_is_valid_as_written():
    validated = adapter_for(list[Row]).validate_python(tomllib.loads(TABLE.read_text())["model"])
    rows = [find_row(row.ids[0]) for row in validated]
    assert validated == rows
    keys = [lookup_key(model) for row in rows for model in row.ids]
    assert len(keys) == len(set(keys))
    for row in rows:
        assert row.source and row.mode
        for model in row.ids:
            assert find_row(model) is row
            check_entry(model, HOSTS[row.home], row)


def test_default_models_have_no_retirement_date():
    for host in HOSTS.values():
        for model in filter(None, [host.default_model, *host.models]):
            assert (find_row(model) or listed_row(model, host.name)).retires is None


@pytest.mark.parametrize(
    ("spelling", "model"),
    {
        "claude-haiku-4-5-20251001": "claude-haiku-4-5",
        "claude-opus-4-5@20251101": "claude-opus-4-5",
        "anthropic/claude-opus-4.6": "claude-opus-4-6",
        "openrouter/anthropic/claude-4.6-sonnet:thinking": "claude-sonnet-4-6",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0": "claude-sonnet-4-5",
        "global.anthropic.claude-opus-4-6-v1": "claude-opus-4-6",
        "Claude-Opus-5-latest": "claude-opus-5",
        "openai/gpt-5.5-2026-04-23": "gpt-5.5",
        "gpt-5.5-pro-2026-04-23": "gpt-5.5-pro",
        "openai.gpt-oss-120b-1:0": "gpt-oss-120b",
        "gpt-oss:20b": "gpt-oss-20b",
        "/models/gpt-oss-20b-mxfp4.gguf": "gpt-oss-20b",
        "models/gemini-3.8-flash": "gemini-3.8-flash",
        "deepseek/deepseek-v4-pro": "deepseek-v4-pro",
        "Qwen/Qwen3-0.6B": "qwen3-8b",
        "qwen3:8b": "qwen3-8b",
        "Qwen3-30B-A3B-Q4_K_M.gguf": "qwen3-8b",
        "qwen/qwen3.8-27b": "qwen3.8-27b",
        "Qwen3-4B-Thinking-2507": "qwen3-235b-a22b-thinking-2507",
        "Qwen3-Coder-30B-A3B-Instruct": "qwen3-235b-a22b-instruct-2507",
    }.items(),
)
def test_other_spellings_find_their_row(spelling, model):
    assert model in find_row(spelling).ids
    assert spec_for(spelling, COMPLETIONS).id == spelling


@pytest.mark.parametrize(
    "model", ["claude-sonnet-5-7", "gpt-5.2-chat-latest", "gpt-6.1", "o3-pro", "my-claude-opus-5"]
)
def test_a_similar_id_borrows_no_rules(model):
    spec = spec_for(model, CLAUDE)
    assert not spec.known
    assert spec.choices == ("low", "medium", "high")


def test_a_retired_model_keeps_its_row_and_leaves_the_list():
    assert "o3" in current_models("openai", date(2026, 12, 10))
    assert "o3" not in current_models("openai", date(2026, 12, 11))
    assert spec_for("o3", RESPONSES).known


def test_what_is_offered_depends_on_the_wire():
    assert "max" in spec_for("gpt-6-sol", RESPONSES).choices
    assert "max" not in spec_for("gpt-6-sol", COMPLETIONS).choices
    through_gateway = spec_for("claude-haiku-4-5", COMPLETIONS)
    assert through_gateway.options.budget is None
    assert through_gateway.choices == ("disable", "low", "medium", "high")
    assert not through_gateway.verified and not spec_for("gpt-5.5-pro", COMPLETIONS).verified


def test_gemini_budgets_are_spread_over_the_range():
    spec = spec_for("gemini-2.5-flash-lite", HOSTS["gemini"])
    assert spec.tokens_for(spec.resolve("medium")) == (512 + 24_576) // 2
    assert "disable" not in spec_for("gemini-2.5-pro", HOSTS["gemini"]).choices


@pytest.mark.parametrize(
    ("model", "wire", "entry", "choices"),
    [
        ("house", CLAUDE, {"mode": "toggle", "efforts": ["low", "max"]}, "disable low max"),
        ("house", COMPLETIONS, {"efforts": ["disable"]}, "disable on"),
        ("house", COMPLETIONS, {"mode": "always"}, ""),
        ("claude-opus-5-6", CLAUDE, {"efforts": ["disable", "high"]}, "disable high"),
        ("claude-opus-5", CLAUDE, {"efforts": ["low"]}, "low"),
        ("claude-opus-4-7", CLAUDE, {"off_support": "rejected"}, "low medium high xhigh max"),
        ("claude-opus-4-5", CLAUDE, {"max_output": 16_000}, "disable low medium"),
        ("gpt-4o", RESPONSES, {"efforts": ["low"]}, "low"),
        ("gpt-6-sol", COMPLETIONS, {"efforts": ["max"]}, "max"),
    ],
)
def test_the_users_entry_adds_or_corrects(model, wire, entry, choices):
    spec = spec_for(model, wire, ModelEntry(**entry))
    assert spec.choices == tuple(choices.split())
    assert spec.verified


def test_a_correction_keeps_the_rest_of_the_row():
    spec = spec_for("claude-sonnet-5-5", CLAUDE, ModelEntry(max_output=9000))
    assert (spec.max_output, spec.off_spelling) == (9000, "between_tools")

import subprocess
import sys

import pytest

from zeph_tui import reasoning as r


def test_tiers_are_ordered_and_off_is_not_one():
    assert r.ordered_efforts() == ("minimal", "low", "medium", "high", "xhigh", "max")
    assert [r.budget_ratio(t) for t in r.ordered_efforts()] == [0.1, 0.2, 0.5, 0.8, 0.95, 1]
    assert r.budget_ratio("disable") is None


def test_off_has_three_spellings_and_one_is_declared():
    assert all(map(r.is_disabled, ["disable", "off", " None "]))
    assert not any(map(r.is_disabled, ["", "low", "on"]))
    assert [w for w in ["disable", "none", "max", "auto", ""] if r.is_declarable(w)] == [
        "disable",
        "max",
    ]
    assert r.normalize_advertised(["HIGH", "none", "disable", "low"]) == ("high", "disable", "low")


@pytest.mark.parametrize(
    ("levels", "nearest"),
    [
        (["high", "low"], "low"),
        (["max", "medium"], "medium"),
        (["minimal", "high"], "high"),
        (["xhigh", "minimal"], "minimal"),
        (["disable", "max"], "max"),
        (["disable"], ""),
    ],
)
def test_nearest_to_medium(levels, nearest):
    assert r.nearest_to_medium(levels) == nearest


def test_declarations():
    modes = ["toggle", "adaptive", "only_adaptive", "always", "none", "", "sometimes"]
    assert [r.is_valid_mode(m) for m in modes] == [True] * 5 + [False] * 2
    assert [r.supported(m) for m in modes] == [True] * 4 + [False] * 3
    assert [r.is_valid_dialect(d) for d in ["tier", "budget", "", "both"]] == [1, 1, 1, 0]
    supports = ["accepted", "low_effort_only", "rejected", "", "maybe"]
    assert [r.is_valid_off_support(s) for s in supports] == [1, 1, 1, 1, 0]
    assert [r.default_on(flag) for flag in (True, None, False)] == [True, True, False]


@pytest.mark.parametrize(
    ("declared", "flag", "model", "mode"),
    [
        ("always", False, "x", "always"),
        ("none", True, "claude-opus-5", "none"),
        ("only_adaptive", False, "x", "adaptive"),
        ("", False, "claude-opus-5", "none"),
        ("", True, "gpt-5.5", "toggle"),
        ("", True, "claude-opus-4-6", "adaptive"),
        ("", True, "anthropic/Claude-Opus-4.10", "adaptive"),
        ("", True, "claude-sonnet-5", "adaptive"),
        ("", True, "claude-mythos-preview", "adaptive"),
        ("", True, "claude-next-20260101", "adaptive"),
        ("", True, "claude-sonnet-4-20250514", "toggle"),
        ("", True, "claude-3-7-sonnet-20250219", "toggle"),
        ("", True, "us.anthropic.claude-opus-4-5-20251101-v1:0", "toggle"),
    ],
)
def test_resolve_mode(declared, flag, model, mode):
    assert r.resolve_mode(declared, flag, model) == mode


@pytest.mark.parametrize(
    ("text", "tokens"),
    {
        "8000": 8000,
        " 8K ": 8000,
        "10.5k": 10_500,
        "1.001k": 1001,
        ".5m": 500_000,
        "4294967295": 2**32 - 1,
        "0": None,
        "0k": None,
        "OFF": None,
    }.items(),
)
def test_budgets_are_read_exactly(text, tokens):
    assert r.parse_token_budget(text) == tokens


@pytest.mark.parametrize(
    "text",
    ["", "k", ".", "-1", "1.2.3k", "nan", "inf", "1e3", "8kk", "4294967296", "0.0001k", "٨"],
)
def test_a_wrong_budget_shows_the_accepted_forms(text):
    with pytest.raises(ValueError, match=r"8k, 10\.5k"):
        r.parse_token_budget(text)


def test_budget_tables():
    tiers = ["off", "low", "medium", "high", "xhigh", "max"]
    assert [r.thinking_tokens(t, "haiku") for t in tiers] == [0, 2000, 4000, 6000, 7000, 8000]
    assert [r.thinking_tokens(t, "default") for t in tiers] == [0, 4000, 10000, 20000, 26000, 32000]
    assert r.thinking_tokens("think", "opus") == 10_000
    assert [r.Budget(100, 1100).tokens_for(t) for t in ("low", "max")] == [300, 1100]


def test_importing_it_loads_only_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import zeph_tui.reasoning;"
        "print({m.partition('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "{'zeph_tui'}"
    )

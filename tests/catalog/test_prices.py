"""The shipped table against genai-prices, which it is made from."""

import json
from datetime import UTC, datetime

import pytest

from scripts.update_prices import PROVIDER_IDS, table
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.prices import TABLE, Rates, rates_for
from zeph_tui.catalog.rows import ModelEntry, current_models

NOON = datetime(2026, 12, 25, 12, tzinfo=UTC)


def rates(model, host, tokens=10, moment=NOON, **own):
    return rates_for(model, host, ModelEntry(**own), tokens, moment)


def test_the_table_is_current():
    assert json.loads(TABLE.read_bytes()) == table(), "run scripts/update_prices.py"


@pytest.mark.parametrize("host", PROVIDER_IDS)
def test_every_listed_model_has_a_price(host):
    assert not [m for m in (*current_models(host), *HOSTS[host].models) if not rates(m, host)]


@pytest.mark.parametrize("host", sorted(PROVIDER_IDS.keys() - {"openrouter"}))
def test_rates_follow_the_size_the_date_and_the_hour(host):
    from genai_prices import Usage, calc_price

    compared = 0
    for model in (*current_models(host), *HOSTS[host].models):
        for moment in (NOON, NOON.replace(hour=2), NOON.replace(year=2027), NOON.replace(month=1)):
            for tokens in (1000, 200_000, 200_001, 900_000):
                usage = Usage(input_tokens=tokens, output_tokens=700)
                try:
                    theirs = calc_price(
                        usage, model, provider_id=PROVIDER_IDS[host], genai_request_timestamp=moment
                    )
                except LookupError:
                    continue
                ours, compared = rates(model, host, tokens, moment), compared + 1
                dollars = (tokens * ours.input + 700 * ours.output) / 1e6
                assert dollars == pytest.approx(float(theirs.total_price)), (model, moment, tokens)
    assert compared


def test_other_spellings_share_a_price_and_neighbours_do_not():
    assert rates("claude-haiku-4-5-20251001", "anthropic") == Rates(1, 5, 0.1, 1.25)
    assert rates("anthropic/claude-opus-5.6", "openrouter") == Rates(4, 20, 0.2, 5)
    assert rates("gpt-4o-2024-05-13", "openai").input == 2 * rates("gpt-4o", "openai").input
    assert rates("anthropic/claude-opus-5.6:free", "openrouter") is None
    assert rates("gemini-2.5-pro-next", "gemini") is None
    assert rates("claude-haiku-4-5", "compatible") is None


def test_the_users_rates_win():
    assert rates("claude-haiku-4-5", "anthropic", output_usd=4) == Rates(1, 4, 0.1, 1.25)
    assert rates("house", "ollama", input_usd=0, output_usd=0) == Rates(0, 0)
    assert rates("house", "ollama", input_usd=1) is None


@pytest.mark.parametrize(
    ("model", "host", "short", "long"),
    [
        ("claude-haiku-5-5", "foundry", (0.1, 0.5), (0.5, 2.5)),
        ("gemini-3.1-pro-preview", "vertex", (2, 12), (4, 18)),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "bedrock", (3.3, 16.5), (6.6, 24.75)),
        ("claude-sonnet-4-6", "vertex", (3, 15), (3, 15)),
    ],
)
def test_a_long_prompt_costs_more_on_a_cloud_too(model, host, short, long):
    assert rates(model, host)[:2] == pytest.approx(short)
    assert rates(model, host, 300_000)[:2] == pytest.approx(long)

"""Writes zeph_tui/catalog/tables/ from public tables of models, and reports where they disagree.

    npm pack @earendil-works/pi-ai@VERSION && tar xf earendil-works-pi-ai-*.tgz
    pip download --no-deps litellm && unzip -q litellm-*.whl
    python -m scripts.update_catalog package/dist/providers/data \\
        litellm/model_prices_and_context_window_backup.json

pi-ai gives the models, their levels and their prices. litellm adds input limits, retirement days,
the prices of service tiers, and Claude's ids on two clouds. catalog_corrections.toml outranks
both. Add --check to write nothing.
"""

import argparse
import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from zeph_tui.catalog.hosts import HOSTS, MAKERS
from zeph_tui.catalog.ids import bare_name, likely_maker, lookup_key, may_chat
from zeph_tui.catalog.rows import find_row
from zeph_tui.catalog.spec import spec_for
from zeph_tui.catalog.table import SHIPPED, TableRow, file_of, table_of, table_text
from zeph_tui.reasoning import ordered_efforts
from zeph_tui.reasoning.levels import OFF, ON, canonical, spoken

Json = dict[str, Any]
Tables = dict[str, dict[str, TableRow]]

SOURCE = "pi-ai, litellm and models.dev"
# Where a source's name for a host is not ours.
PI_FILES = {
    "gemini": "google",
    "vercel": "vercel-ai-gateway",
    "bedrock": "amazon-bedrock",
    "vertex": "google-vertex",
}
LITELLM_PREFIXES = {
    "anthropic": "",
    "openai": "",
    "bedrock": "",
    "together": "together_ai/",
    "fireworks": "fireworks_ai/",
    "nvidia": "nvidia_nim/",
    "moonshotai": "moonshot/",
    "vercel": "vercel_ai_gateway/",
    "foundry": "azure_ai/",
    "vertex": "vertex_ai/",
}
CORRECTIONS = tomllib.loads(Path(__file__).with_name("catalog_corrections.toml").read_text("utf-8"))
_SWITCHES = ("deepseek", "zai", "together", "baseten")
_PI_RATES = {
    "input": "input",
    "output": "output",
    "cached": "cacheRead",
    "cache_write": "cacheWrite",
}
_LITELLM_RATES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}


def pi_models(folder: Path, host: str) -> list[Json]:
    file = folder / f"{PI_FILES.get(host, host)}.json"
    by_api = json.loads(file.read_bytes()) if file.exists() else {}
    return [m for models in by_api.values() for m in models.values() if m["type"] == "chat"]


def pi_levels(model: Json) -> tuple[str, ...] | None:
    """Return a reasoning model's levels, or None where pi-ai only falls back on its defaults."""
    levels, compat = model.get("thinkingLevelMap") or {}, model.get("compat", {})
    off = (OFF,) if levels.get("off", "") is not None else ()
    if compat.get("supportsReasoningEffort") is False:
        return off if compat.get("thinkingFormat") in _SWITCHES else ()
    # A level that is sent as another is not one of the model's own.
    tiers = tuple(tier for tier in ordered_efforts() if (levels.get(tier) or "").lower() == tier)
    return (*off, *tiers) if {"low", "medium", "high"} <= levels.keys() else None


def _with_levels(levels: tuple[str, ...] | None) -> TableRow:
    if not levels:
        return TableRow(mode=None if levels is None else "always")
    off_support = "accepted" if OFF in levels else "rejected"
    return TableRow(mode="toggle", efforts=list(levels), dialect="tier", off_support=off_support)


def _correction(model: str, host: str) -> Json | None:
    return next((c for c in CORRECTIONS.get(host, ()) if re.fullmatch(c["ids"], model)), None)


def _thinking(model: Json, host: str) -> TableRow:
    name, levels = model["id"], pi_levels(model)
    if not model["reasoning"]:
        return TableRow(mode="none")
    if correction := _correction(name, host):
        return replace(
            _with_levels(tuple(map(canonical, correction["levels"].split()))),
            borrowed=correction.get("unverified"),
            off_spelling=correction.get("off_spelling"),
        )
    if levels is None and host == "openrouter" and _has_switch_at_most(name):
        # OpenRouter names no levels for it, and pi-ai keeps only whether it must think.
        must_think = (model.get("thinkingLevelMap") or {}).get("off", "") is None
        return replace(_with_levels(() if must_think else (OFF,)), borrowed=True)
    by_template = model.get("compat", {}).get("thinkingFormat") == "baseten"
    return replace(_with_levels(levels), off_spelling="template_args" if by_template else None)


def _has_switch_at_most(model: str) -> bool:
    """A router passes any level on, and a closed maker's models have levels or budgets."""
    is_router = re.search(r"^openrouter/|^auto$|-router$", model)
    return not (is_router or find_row(model) or likely_maker(bare_name(model)))


def _from_pi(model: Json, host: str) -> TableRow:
    cost = model["cost"]
    steps = [(0, cost), *((tier["inputTokensAbove"], tier) for tier in cost.get("tiers", ()))]
    price = {
        ours: [[above, rates[theirs]] for above, rates in steps]
        for ours, theirs in _PI_RATES.items()
        if cost[theirs] > 0
    }
    if model["id"].endswith(":free"):
        price = {"input": [[0, 0]], "output": [[0, 0]]}
    return replace(
        _thinking(model, host),
        context=model["contextWindow"],
        max_output=model["maxTokens"],
        images="image" in model["input"],
        tools=True,  # It lists no model without them.
        price=price if {"input", "output"} <= price.keys() else None,
    )


def _with_litellm(row: TableRow, facts: Json, model: str, host: str) -> TableRow:
    plain = facts.get("input_cost_per_token")
    factors = {
        tier: round(dollars / plain, 3)
        for tier in ("priority", "flex")
        if plain and (dollars := facts.get(f"input_cost_per_token_{tier}"))
    }
    factors |= {
        k: v for k, v in facts.get("provider_specific_entry", {}).items() if k in ("us", "fast")
    }
    price = {
        ours: [[0, round(facts[theirs] * 1e6, 6)]]
        for ours, theirs in _LITELLM_RATES.items()
        if facts.get(theirs)
    }
    row = replace(
        row,
        retires=facts.get("deprecation_date") if host in MAKERS or HOSTS[host].cloud else None,
        price=row.price or (price if {"input", "output"} <= price.keys() else None),
        price_factors=factors or None,
    )
    if host in ("openai", "azure"):
        # pi-ai gives the size at which OpenAI's price rises, and not the context.
        checked, limit = find_row(model), facts.get("max_input_tokens")
        row = replace(row, context=(checked and checked.context) or limit or row.context)
        return replace(row, max_input=limit if limit != row.context else None)
    return row


def _is_reachable(model: str, host: str, facts: Json) -> bool:
    """pi-ai also speaks APIs that we do not: Bedrock's Converse and Google's Interactions."""
    if host == "bedrock" and "claude" in model:
        return not model.startswith("anthropic.")  # The bare ids are refused.
    if host == "bedrock":
        ours = {"/v1/chat/completions", "/v1/responses"} & {*facts.get("supported_endpoints", ())}
        return bool(ours or _correction(model, host))
    return not model.startswith("deep-research")


def build(pi: Path, litellm: Json) -> Tables:
    tables: Tables = {}
    for host in (name for name, host in HOSTS.items() if not host.self_hosted):
        prefix = LITELLM_PREFIXES.get(host, f"{host}/")
        rows = {model["id"]: _from_pi(model, host) for model in pi_models(pi, host)}
        if host in ("foundry", "vertex"):
            ids = (name.removeprefix(prefix) for name in litellm if name.startswith(prefix))
            rows |= {m: TableRow() for m in ids if "claude" in m and "@" not in m and find_row(m)}
        tables[host] = {
            model: _with_litellm(row, facts, model, host)
            for model, row in sorted(rows.items())
            if may_chat(model)
            and _is_reachable(model, host, facts := litellm.get(prefix + model, {}))
        }
    _borrow(tables)
    return tables


def _borrow(tables: Tables) -> None:
    """Where a row has no levels, take those of the same model on OpenRouter, as unverified."""
    known = {lookup_key(model): row for model, row in tables["openrouter"].items() if row.mode}
    for host in ("vercel", "bedrock", "huggingface"):
        for model, row in tables[host].items():
            key = re.sub(r"-(batch|fast|ultrafast)$", "", lookup_key(model))
            if not row.mode and not find_row(model) and (other := known.get(key)):
                levels = _with_levels(tuple(other.efforts or ()))
                tables[host][model] = replace(levels, borrowed=True).over(row)


def disagreements(pi: Path, litellm: Json) -> Iterator[str]:
    """Compare what the app now offers with each source, and end with two counts."""
    stated = same = every = known = 0
    for host in (name for name, host in HOSTS.items() if not host.self_hosted):
        prefix = LITELLM_PREFIXES.get(host, f"{host}/")
        for model in pi_models(pi, host):
            name = model["id"]
            spec, is_listed = spec_for(name, HOSTS[host]), name in table_of(host)
            shown = _words(c for c in spec.choices if c != ON) if is_listed else "not listed"
            every += model["reasoning"]
            known += model["reasoning"] and is_listed and spec.known
            if model["reasoning"] and (levels := pi_levels(model)) is not None:
                stated += 1
                same += shown == _words(levels)
                if shown != _words(levels):
                    yield f"{host} {name}: {shown}; pi-ai: {_words(levels)}"
            theirs = litellm.get(prefix + name, {}).get("reasoning_effort_levels")
            if theirs and (words := _words(theirs).replace("none", "off")) != shown:
                yield f"{host} {name}: {shown}; litellm: {words}"
    yield f"{same} of the {stated} models that pi-ai gives levels for are listed with those levels."
    yield f"{known} of all its {every} reasoning models are listed with levels that are no guess."


def _words(levels: Any) -> str:
    return " ".join(map(spoken, levels)) or "no control"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pi", type=Path)
    parser.add_argument("litellm", type=Path)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    litellm = json.loads(arguments.litellm.read_bytes())
    made = json.loads((arguments.pi / ".manifest.json").read_bytes())["generatedAt"]
    if not arguments.check:
        for host, rows in build(arguments.pi, litellm).items():
            text = table_text(SOURCE, date.fromisoformat(made[:10]), rows)
            file_of(host, SHIPPED).write_text(text, "utf-8")
    print("\n".join(disagreements(arguments.pi, litellm)))


if __name__ == "__main__":
    main()

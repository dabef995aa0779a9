"""`zeph-tui models`: each model and what its picker offers."""

import json
from dataclasses import asdict

from zeph_tui.catalog import ModelSpec, current_models
from zeph_tui.chat import Session
from zeph_tui.cli.output import Exit, write
from zeph_tui.providers.events import Json
from zeph_tui.reasoning.levels import spoken


def list_models(session: Session, *, one_provider: bool, as_json: bool) -> int:
    current = session.selection.provider
    rows = []
    for provider in [current] if one_provider else session.directory:
        chosen = [session.selection.model] if provider is current else []
        models = filter(None, [*provider.models(), *chosen, *current_models(provider.type)])
        rows += [(provider.name, provider.spec(model)) for model in dict.fromkeys(models)]

    if as_json:
        write(json.dumps([_described(name, spec) for name, spec in rows], indent=2) + "\n")
        return Exit.OK
    table = [("PROVIDER", "MODEL", "EFFORT")]
    table += [(name, spec.id, _offered(spec)) for name, spec in rows]
    first, second = (max(len(row[column]) for row in table) for column in (0, 1))
    write("".join(f"{a:{first}}  {b:{second}}  {c}\n" for a, b, c in table))
    return Exit.OK


def _described(provider: str, spec: ModelSpec) -> Json:
    return {
        "provider": provider,
        "model": spec.id,
        "options": asdict(spec.options),
        "choices": [spoken(choice) for choice in spec.choices],
    }


def _offered(spec: ModelSpec) -> str:
    if not spec.choices:
        return "always thinks" if spec.options.supported else "no thinking"
    words = " ".join(map(spoken, spec.choices))
    if budget := spec.options.budget:
        words += f", or {budget.minimum:,} to {budget.maximum:,} tokens"
    return words if spec.verified else f"{words} (unverified)"

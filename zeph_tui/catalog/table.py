"""Tables made from public lists of models: a file for each host, and a line for each model.

The first line says where the table is from. Each other line is an id, its lookup key and its
facts as JSON, with tabs between them, so that a row is parsed only when it is asked for.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import field, fields, replace
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from zeph_tui.base.frozen import frozen_keywords
from zeph_tui.catalog.hosts import HOSTS, MAKERS, Host
from zeph_tui.catalog.ids import lookup_key
from zeph_tui.catalog.rows import ModelEntry, current_models, find_row

SHIPPED = Path(__file__).with_name("tables")
_FORMAT = 1
# These are taken from one table together: half of each would describe no model.
_LEVELS = ("mode", "efforts", "dialect", "off_support", "budget_min", "budget_max", "borrowed")


class LevelSource(NamedTuple):
    """Who says what a model's levels are."""

    name: str
    day: date | None = None

    def sentence(self, today: date | None = None) -> str:
        if self.day is None:
            return f"Levels from {self.name}."
        days = ((today or date.today()) - self.day).days
        age = "today" if days < 1 else "yesterday" if days == 1 else f"{days} days ago"
        return f"Levels from {self.name}, as of {age}."


@frozen_keywords
class TableRow(ModelEntry):
    """One model on one host. With no mode, the table does not say how it thinks."""

    borrowed: bool | None = None  # The levels are those of the same model on another host.
    released: str | None = None
    retires: str | None = None
    # For each rate, a list of [input tokens above which it holds, dollars for a million].
    price: dict[str, list[list[float]]] | None = None
    price_factors: dict[str, float] | None = None  # By service tier or region.
    source: LevelSource | None = field(default=None, compare=False)

    def over(self, older: "TableRow") -> "TableRow":
        """Return this row, with an older one's word on whatever it leaves open."""
        names = {f.name for f in fields(self) if getattr(self, f.name) is None} - {*_LEVELS}
        if self.mode is None:
            names |= {*_LEVELS, "source"}
        return replace(self, **{name: getattr(older, name) for name in names})


class Table:
    def __init__(self, source: LevelSource | None = None, lines: Iterable[str] = ()) -> None:
        self.source = source
        self._lines = [cells for line in lines if len(cells := line.split("\t")) == 3]
        self._facts = {model.lower(): facts for model, _, facts in self._lines}
        self._rows: dict[str, TableRow | None] = {}

    def __contains__(self, model: str) -> bool:
        return model.lower() in self._facts

    @cached_property
    def ids(self) -> list[str]:
        return [model for model, _, _ in self._lines]

    @cached_property
    def _by_key(self) -> dict[str, str]:
        """Of the ids that share a key, the shortest is the plain one."""
        longest_first = sorted(self._lines, key=lambda cells: -len(cells[0]))
        return {key: facts for _, key, facts in longest_first}

    def row(self, model: str) -> TableRow | None:
        if self._lines and model not in self._rows:
            facts = self._facts.get(model.lower()) or self._by_key.get(lookup_key(model))
            self._rows[model] = self._parsed(facts) if facts else None
        return self._rows.get(model)

    def _parsed(self, facts: str) -> TableRow | None:
        try:
            return TableRow(**json.loads(facts), source=self.source)
        except (ValueError, TypeError):
            return None


@cache
def table_of(host: str, folder: Path = SHIPPED) -> Table:
    """Return a host's table, which is empty if its file is missing or damaged."""
    try:
        head, *lines = file_of(host, folder).read_text("utf-8").split("\n")
        about = json.loads(head)
        if about["format"] == _FORMAT:
            return Table(LevelSource(about["source"], date.fromisoformat(about["date"])), lines)
    except (OSError, ValueError, LookupError, TypeError):
        pass
    return Table()


def file_of(host: str, folder: Path) -> Path:
    return folder / f"{host}.tsv"


def table_text(source: str, day: date, rows: Mapping[str, TableRow]) -> str:
    lines = [json.dumps({"format": _FORMAT, "source": source, "date": day.isoformat()})]
    for model, row in rows.items():
        facts: dict[str, Any] = {k: v for k, v in vars(row).items() if v is not None}
        facts.pop("source", None)
        lines.append(f"{model}\t{lookup_key(model)}\t{json.dumps(facts, separators=(',', ':'))}")
    return "\n".join(lines) + "\n"


def current_ids(table: Table, host: Host, today: date) -> Iterator[str]:
    """Yield the ids that have not been retired."""
    for model in table.ids:
        row = table.row(model)
        checked = find_row(model) if host.name in MAKERS else None
        if checked and checked.home == host.name:
            if today < (checked.retires or date.max):
                yield model
        elif row and today.isoformat() < (row.retires or "9999"):
            yield model


def known_models(maker: str) -> list[str]:
    """Return a maker's current models, with the checked ones first."""
    listed = current_ids(table_of(maker), HOSTS[maker], date.today())
    return list(dict.fromkeys([*current_models(maker), *listed]))


def listed_row(model: str, host: str, fetched: Path | None = None) -> TableRow | None:
    """Return what the shipped table and the fetched one say of a model. The newer one wins."""
    tables = [table_of(host), *([table_of(host, fetched)] if fetched else [])]
    tables.sort(key=lambda table: (table.source and table.source.day) or date.min)
    found = None
    for table in tables:
        if row := table.row(model):
            found = row.over(found) if found else row
    return found

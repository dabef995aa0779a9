"""The shipped table of models, and the fields that a user's config may set on one."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import field, replace
from datetime import date
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Self

from zeph_tui.base.fields import Check, Count, Dollars, one_of
from zeph_tui.base.frozen import frozen_keywords
from zeph_tui.catalog.hosts import HOSTS, Host
from zeph_tui.catalog.ids import bare_name, lookup_key
from zeph_tui.catalog.quirks import INLINE_THINKING, SLASH_SWITCH
from zeph_tui.catalog.spellings import SPELLINGS
from zeph_tui.reasoning import is_declarable, normalize_advertised, ordered_efforts
from zeph_tui.reasoning.budgets import FAMILIES, MIN_CLAUDE_BUDGET
from zeph_tui.reasoning.modes import DIALECTS, MODES, OFF_SUPPORTS

TABLE = Path(__file__).with_name("models.toml")
CHECKED_ON = date(2026, 12, 25)
OFF_SPELLINGS = (*SPELLINGS, "between_tools", "zero_budget")


def _efforts(value: object) -> list[str]:
    accepted = ", ".join(("disable", *ordered_efforts()))
    if not isinstance(value, list):
        raise ValueError(f'write a list such as ["low", "high"], out of {accepted}.')
    words = normalize_advertised(map(str, value))
    for word in words:
        if not is_declarable(word):
            raise ValueError(f"{word!r} is not one of {accepted}.")
    return list(words)


def _model_id(value: object) -> str:
    if not (isinstance(value, str) and value.strip() and value.isprintable()):
        raise ValueError('write a model\'s id in quotes, such as "gpt-5.2".')
    return value.strip()


Efforts = Annotated[list[str], Check(_efforts)]


@frozen_keywords
class ModelEntry:
    """What is declared about a model. None leaves a field to the catalog or to its default."""

    same_as: Annotated[str, Check(_model_id)] | None = None  # The model behind a deployment.
    mode: Annotated[str, one_of(MODES)] | None = None
    efforts: Efforts | None = None
    dialect: Annotated[str, one_of(("", *DIALECTS))] | None = None
    off_support: Annotated[str, one_of(("", *OFF_SUPPORTS))] | None = None
    off_spelling: Annotated[str, one_of(OFF_SPELLINGS)] | None = None
    default_on: bool | None = None
    budget_family: Annotated[str, one_of(FAMILIES)] | None = None
    budget_min: Count | None = None
    budget_max: Count | None = None
    max_output: Count | None = None
    context: Count | None = None
    max_input: Count | None = None
    tools: bool | None = None
    images: bool | None = None
    pdfs: bool | None = None
    # For a million tokens.
    input_usd: Dollars | None = None
    output_usd: Dollars | None = None
    cached_usd: Dollars | None = None
    cache_write_usd: Dollars | None = None

    @property
    def names_budget(self) -> bool:
        return any((self.budget_family, self.budget_min, self.budget_max))

    def with_budget(self, host: Host) -> Self:
        minimum = 1 if host.self_hosted else MIN_CLAUDE_BUDGET
        return replace(self, budget_min=self.budget_min or minimum)

    def without_budget(self) -> Self:
        return replace(self, budget_family=None, budget_min=None, budget_max=None)


@frozen_keywords
class Row(ModelEntry):
    """A row of `models.toml`, whose header explains the fields."""

    ids: list[str]
    home: Annotated[str, one_of(HOSTS)]
    source: str
    pattern: str = ""
    retires: date | None = None
    responses_only: Efforts | None = None
    on_completions: bool = True
    effort_items: bool = False
    efforts_on: dict[str, Efforts] = field(default_factory=dict)
    quirks: list[Annotated[str, one_of((INLINE_THINKING, SLASH_SWITCH))]] = field(
        default_factory=list
    )


@cache
def _blocks() -> list[str]:
    """Return each row's text. A launch needs few of them, and TOML is slow to parse."""
    return TABLE.read_text("utf-8").split("\n[[model]]\n")[1:]


@cache
def _row(block: str) -> Row:
    """Nothing is checked here: the tests validate the table."""
    return Row(**tomllib.loads(block))


def _rows_with(line: str) -> Iterator[Row]:
    return (_row(block) for block in _blocks() if f"\n{line}" in f"\n{block}")


@cache
def _blocks_by_key() -> dict[str, str]:
    """A row opens with its ids, each in double quotes."""
    return {
        lookup_key(model): block
        for block in _blocks()
        for model in block.partition("]")[0].split('"')[1::2]
    }


@lru_cache(maxsize=4096)
def find_row(model: str) -> Row | None:
    if exact := _blocks_by_key().get(lookup_key(model)):
        return _row(exact)
    name = bare_name(model)
    return next((row for row in _rows_with("pattern = ") if re.fullmatch(row.pattern, name)), None)


def home_of(model: str) -> str:
    """Return the provider that serves a catalog model, or "" for any other."""
    row = find_row(model)
    return row.home if row else ""


def current_models(home: str, today: date | None = None) -> list[str]:
    """Return a provider's models that have not been retired."""
    today = today or date.today()
    current = (row for row in _rows_with(f'home = "{home}"') if today < (row.retires or date.max))
    return [model for row in current for model in row.ids]

"""A search of the history as it is typed: words to find, and filters such as `model:opus`."""

import os
import re
from contextlib import suppress
from dataclasses import field, replace
from datetime import date, datetime, time, timedelta
from typing import Self

from zeph_tui.base.errors import UserError
from zeph_tui.base.frozen import frozen
from zeph_tui.base.text import compiled_late, one_line
from zeph_tui.store.browsing import Scope

HERE = "here"

_FILTER = compiled_late(r'(?i)(?<!\S)(folder|model|since|before):(?:"([^"]*)"?|(\S*))')
_DAYS_AGO = {"today": 0, "yesterday": 1}
_DAYS_IN = {"d": 1, "w": 7}


@frozen
class Query:
    words: str = ""
    filters: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, typed: str) -> Self:
        found = ((name.lower(), quoted or bare) for name, quoted, bare in _FILTER.findall(typed))
        return cls(_FILTER.sub("", typed).strip(), {name: value for name, value in found if value})

    def __str__(self) -> str:
        """The words come last, so that typing goes on with them."""
        filters = (
            f'{name}:"{value}" ' if " " in value else f"{name}:{value} "
            for name, value in self.filters.items()
        )
        return "".join([*filters, self.words])

    def with_filter(self, name: str, value: str | None) -> Self:
        """Set a filter, or with None take it out."""
        filters = {**self.filters, name: value}
        return replace(self, filters={key: each for key, each in filters.items() if each})

    def scope(self, project: str) -> Scope:
        """`project` is the folder that `folder:here` stands for."""
        folder, since, before = map(self.filters.get, ("folder", "since", "before"))
        scope = Scope(
            model=self.filters.get("model"),
            since=_start_of(since) if since else None,
            before=_start_of(before) if before else None,
        )
        if folder is None:
            return scope
        if folder.lower() in (HERE, "."):
            return scope._replace(folder=project)
        return scope._replace(path=os.path.normpath(os.path.expanduser(folder)))  # noqa: PTH111


def _start_of(day: str) -> datetime:
    """Return the local midnight that begins a day, a month or a year."""
    days_ago = _DAYS_AGO.get(day.lower())
    if span := re.fullmatch(r"([0-9]{1,3})([dw])", day.lower()):
        days_ago = int(span[1]) * _DAYS_IN[span[2]]
    if days_ago is not None:
        return datetime.combine(date.today() - timedelta(days_ago), time()).astimezone()
    with suppress(ValueError, OverflowError, OSError):
        form = "-".join(["%Y", "%m", "%d"][: day.count("-") + 1])
        return datetime.strptime(day, form).astimezone()
    raise UserError(f"{one_line(day, 12)} is no date. Write 2026-03-01, 2026-03, today, 3d or 2w.")

"""The result of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    state: Literal["ok", "-", "warn", "FAIL"]  # A dash is something that is not in use.
    subject: str
    detail: str
    fix: str = ""

"""Pydantic as a second opinion on the schemas, which the app checks without it."""

from unittest.mock import patch

from pydantic import TypeAdapter
from pydantic_core import core_schema

from zeph_tui.base.fields import Check


def adapter_for(schema):
    """Return a validator that runs each field's `Check`, and refuses unknown keys."""

    def hook(check, source, handler):
        return core_schema.no_info_plain_validator_function(check.function)

    with patch.object(Check, "__get_pydantic_core_schema__", hook, create=True):
        # A bare dataclass may not be given a config.
        return TypeAdapter(schema | None, config={"extra": "forbid"})

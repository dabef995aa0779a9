"""`--schema`: reading a JSON schema, and holding an answer to it."""

import json
import re
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from zeph_tui.base.decoding import read_json
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Json
from zeph_tui.base.text import one_line

_FENCED = re.compile(r"```(?:json)?\s*\n(.*)\n\s*```", re.DOTALL | re.IGNORECASE)


class Misfit(Exception):
    """The answer is not JSON that fits the schema. The text says where."""


class AnswerSchema:
    def __init__(self, source: Path | Json) -> None:
        """Raise UserError for one that is of no use, before anything is spent."""
        file, schema = (
            (source, read_json(source)) if isinstance(source, Path) else ("schema", source)
        )
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            raise UserError(f'{file} is not a JSON schema. Write one such as {{"type": "object"}}.')
        kind = validator_for(schema, Draft202012Validator)
        try:
            kind.check_schema(schema)
            resource = DRAFT202012.detect(schema).create_resource(schema)
            _resolve_references(resource, Registry().resolver_with_root(resource))
        except SchemaError as error:
            fault = one_line(error.context[0].message if error.context else error.message, 300)
            raise UserError(
                f"{file} is not a JSON schema: at {error.json_path}, {fault}."
            ) from None
        except Unresolvable as error:
            raise UserError(
                f"{file} refers to {one_line(error.ref, 200)}, which is not in it. Put that part "
                "under $defs."
            ) from None
        except RecursionError:
            raise UserError(f"{file} is nested too deeply.") from None
        self.json: Json = schema
        # With a registry of its own, it fetches nothing.
        self._validator = kind(schema, registry=Registry())

    def checked(self, answer: str) -> str:
        """Return the answer's JSON as the model wrote it, without a code fence around it."""
        text = answer.strip()
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1].strip()
        try:
            error = best_match(
                self._validator.iter_errors(json.loads(text, parse_constant=_refuse))
            )
        except (ValueError, RecursionError) as fault:
            raise Misfit(f"The answer is not JSON: {fault}.") from None
        if error:
            where, why = one_line(error.json_path, 200), one_line(error.message, 300)
            raise Misfit(f"The answer does not fit the schema: at {where}, {why}.")
        return text


def _resolve_references(resource: Any, resolver: Any) -> None:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        resolver.lookup(resource.contents["$ref"])
    for inner in resource.subresources():
        _resolve_references(inner, resolver.in_subresource(inner))


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")

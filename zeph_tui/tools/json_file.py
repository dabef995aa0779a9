"""A small JSON file that the user names."""

import json
from pathlib import Path

from zeph_tui.base.decoding import as_text, json_fault, read_file
from zeph_tui.base.errors import UserError

_LARGEST = 5_000_000


def read_json(file: Path) -> object:
    text = as_text(read_file(file, _LARGEST, "Check that it is the right file."), file)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{file} is not valid JSON: {error}.{json_fault(error)}") from None
    except (ValueError, RecursionError):
        raise UserError(f"{file} holds a value that is too large or nested too deeply.") from None

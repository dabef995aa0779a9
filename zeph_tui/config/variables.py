"""Environment variables, and `${VAR}` in the config's values."""

import os
import re

from zeph_tui.base.errors import UserError

_REFERENCE = r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}"


def variable(name: str | None) -> str:
    return os.environ.get(name, "").strip() if name else ""


def variables_in(text: str) -> list[str]:
    return [match[1] for match in re.finditer(_REFERENCE, text)] if "${" in text else []


def expanded(text: str, place: str) -> str:
    """Fill in each `${VAR}` and `${VAR:-default}`. `place` names the text in an error."""

    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        if not variable(name) and default is None:
            raise UserError(
                f"{place} uses ${{{name}}}, and {name} is not set or is empty. "
                "Set it and start again."
            )
        return variable(name) or default

    return re.sub(_REFERENCE, value, text) if "${" in text else text

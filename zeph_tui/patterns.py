"""Regular expressions that start-up does not pay for."""

import re
from typing import cast


class _Late:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> object:
        vars(self)[name] = value = getattr(re.compile(*self._source), name)
        return value


def compiled_late(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but the work is done when a method is first used."""
    return cast(re.Pattern[str], _Late(pattern, flags))

"""The errors that are messages to the user."""

import sys
from collections.abc import Iterable
from typing import Self

_MIN_SIMILARITY = 0.7  # Below this, the nearest word is seldom the one that was meant.


class UserError(ValueError):
    """Wrong input or config. The text names the cause and the fix.

    A ValueError, so that it can be reported with the key or the flag at fault.
    """


class BusyError(UserError):
    """What was asked for must wait until the chat's reply has ended."""

    def __init__(self) -> None:
        super().__init__("A reply is still arriving.")


class ProviderError(Exception):
    """The server or the network failed. The text is meant for the user."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        param: str = "",
        said: str = "",
        retry_cause: str = "",
    ) -> None:
        super().__init__(message)
        self.status = status
        self.param = param  # The field at fault, if the server names it apart.
        self.code = ""
        self.said = said  # The server's own words.
        self.retry_cause = retry_cause  # The cause in a few words, if another try may succeed.
        self.wait: float | None = None  # The seconds that the server asks for before that.

    def adding(self, sentence: str) -> Self:
        if sentence:
            self.args = (f"{str(self).rstrip('.')}. {sentence}",)
        return self


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence, with a leading space, that suggests the nearest known word, or ""."""
    from difflib import get_close_matches

    close = get_close_matches(word.lower()[:80], list(known), n=1, cutoff=_MIN_SIMILARITY)
    return f" Did you mean {close[0]}?" if close else ""


def need_unix() -> None:
    if sys.platform == "win32":
        raise UserError(
            "This program needs Linux or macOS. On Windows, run `wsl --install` in PowerShell, "
            "and install zeph-tui inside WSL."
        )

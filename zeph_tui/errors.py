"""The error that is a message to the user."""

from collections.abc import Iterable


class UserError(ValueError):
    """Wrong input or config. The text names the cause and the fix.

    A ValueError, so that pydantic and argparse can report it with the key or flag at fault.
    """


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence, with a leading space, that suggests the nearest known word, or ""."""
    from difflib import get_close_matches

    close = get_close_matches(word.lower()[:80], list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""

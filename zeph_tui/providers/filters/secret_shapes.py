"""What well-known secrets look like. Every pattern is anchored or bounded, so a scan is linear."""

import re
from collections.abc import Callable, Iterable, Iterator

from zeph_tui.base.text import compiled_late

_PREFIXED = (
    r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter, DeepSeek
    r"(?:gsk_|xai-|hf_|npm_|gh[pousr]_|dop_v1_|shpat_|whsec_)[A-Za-z0-9]{20,}",
    r"(?:github_pat_|glpat-|pypi-Ag|ya29\.|GOCSPX-)[\w-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"x(?:ox[a-z]|app)-[A-Za-z0-9-]{10,}",  # Slack
    r"AIza[\w-]{30,}",  # Google
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",  # JSON Web Tokens
)
_PEM = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_NAME = r"(?:password|passwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key)"
_ASSIGNED = (
    rf"""(?i:{_NAME}(?:_key)?)["']?(?:: ?\w{{1,12}}(?= ?=))?"""
    r"[ \t]{0,40}(?::=|=>|[:=])[ \t]{0,40}+"
)
# In each, the one group is the secret. The second form of a key was pasted without its last line.
_PRIVATE_KEY = (
    rf"(-----BEGIN{_PEM}(?:(?:[^-]|-(?!----)){{1,16000}}+-----END{_PEM}"
    r"|(?:\s+[A-Za-z0-9+/=]{16,})+))"
)
_TOKEN = rf"(?:(?<![\w-])|(?<=\\[nt])|(?<=[a-z]_))({'|'.join(_PREFIXED)})"
_UNMISTAKABLE = (
    compiled_late(_PRIVATE_KEY, re.ASCII),
    compiled_late(_TOKEN, re.ASCII),
    # A password in an address, but not a plain word or a template's field.
    compiled_late(r"://[^\s/:@]{0,100}:(?![${%<[]|[a-z]{1,12}@)([^\s/]{6,200})@", re.ASCII),
)
_SHAPES = tuple(
    compiled_late(pattern, re.ASCII)
    for pattern in (
        _PRIVATE_KEY,
        _TOKEN,
        r"://[^\s/:@]{0,100}:([^\s/]{3,200})@",
        r"(?i:\bbearer|\bauthorization: basic) (?=[^\s]{0,200}[0-9=])([\w.~+/=-]{16,})",
        # A value with a digit in it, so that `token = read_token()` is left alone.
        rf'{_ASSIGNED}"(?=[^"\n]{{0,200}}[0-9])([^"\s]{{8,200}})"',
        rf"{_ASSIGNED}'(?=[^'\n]{{0,200}}[0-9])([^'\s]{{8,200}})'",
        rf"{_ASSIGNED}(?=\S{{0,200}}[0-9])([\w+/=!@#$%^&*~?-]{{8,200}}+)(?![\w(\[]|\.\w)",
    )
)


def secrets_in(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each secret starts and ends."""
    for shape in _SHAPES:
        for match in shape.finditer(text):
            yield match.span(1)


def unmistakable_secrets_in(text: str) -> Iterator[tuple[int, int]]:
    """Yield only those that no ordinary code or prose is taken for."""
    for shape in _UNMISTAKABLE:
        for match in shape.finditer(text):
            yield match.span(1)


def with_placeholders(
    text: str, spans: Iterable[tuple[int, int]], placeholder_for: Callable[[str], str]
) -> str:
    """Replace each span. Of one that overlaps an earlier one, only the rest counts."""
    pieces, done = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > done:
            pieces += [text[done:start], placeholder_for(text[max(start, done) : end])]
            done = end
    return "".join(pieces) + text[done:] if pieces else text

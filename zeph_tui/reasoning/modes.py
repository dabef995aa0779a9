"""How a model declares its thinking: mode, dialect and off support."""

import re

ANTHROPIC_MESSAGES = "anthropic-messages"
OPENAI_RESPONSES = "openai-responses"
OPENAI_COMPLETIONS = "openai-completions"
GOOGLE_GENERATIVE_AI = "google-generative-ai"
OLLAMA = "ollama"

MODES = ("toggle", "adaptive", "only_adaptive", "always", "none")
DIALECTS = ("tier", "budget")
OFF_SUPPORTS = ("accepted", "low_effort_only", "rejected")

_FIRST_ADAPTIVE_CLAUDE = (4, 6)
# Two digits at most, so the date in claude-sonnet-4-20250514 is not read as a minor version.
_CLAUDE_VERSION = re.compile(r"claude(?:[-_ ][a-z]+)*[-_ ](\d\d?)(?!\d)(?:[-_.](\d\d?)(?!\d))?")


def canonical_mode(mode: str | None) -> str:
    folded = (mode or "").strip().lower()
    return "adaptive" if folded == "only_adaptive" else folded


def is_valid_mode(mode: str) -> bool:
    """Tell whether a word is one of the five modes."""
    return mode in MODES


def is_valid_dialect(dialect: str) -> bool:
    """Tell whether a word is a dialect. Empty counts: it means the provider's default."""
    return not dialect or dialect in DIALECTS


def is_valid_off_support(support: str) -> bool:
    """Tell whether a word is an off support. Empty counts: it means not declared."""
    return not support or support in OFF_SUPPORTS


def supported(mode: str | None) -> bool:
    """Tell whether a model in this mode thinks at all."""
    return canonical_mode(mode) in ("toggle", "adaptive", "always")


def default_on(flag: bool | None) -> bool:
    """Tell whether a request with no thinking field still thinks. Unknown counts as yes."""
    return flag is None or flag


def resolve_mode(declared: str | None, has_reasoning_compat: bool, model_id: str) -> str:
    """Return the declared mode, else the one that the reasoning flag and the id imply."""
    if is_valid_mode(mode := canonical_mode(declared)):
        return mode
    if not has_reasoning_compat:
        return "none"
    name = model_id.lower()
    if "claude" not in name:
        return "toggle"
    version = _CLAUDE_VERSION.search(name)
    if version and (int(version[1]), int(version[2] or 0)) < _FIRST_ADAPTIVE_CLAUDE:
        return "toggle"
    return "adaptive"

"""Reducing the many spellings of a model's id to one."""

import re

_GATEWAY_PREFIX = re.compile(
    r"^(?:(?:[a-z-]+\.)?(?:anthropic|openai|google|qwen|deepseek)(?:\.|:|--|_)|databricks-)"
)
_RELEASE_SUFFIX = re.compile(
    r"""(?: [-@]20\d{6} | -20\d\d-\d\d-\d\d | [-@:]latest | @default     # dates
          | (?:-v\d)?:\d | (?<=\d)-v\d                                   # Bedrock revisions
          | :(?:free|beta|thinking|nitro|floor|online|exacto) | \[1m\]   # routing variants
          | \.gguf
        )$""",
    re.VERBOSE,
)
_VERSION_FIRST_CLAUDE = re.compile(r"^claude-(\d(?:-\d)?)-([a-z]+)$")


def bare_name(model: str) -> str:
    """Return an id without its gateway's prefix and its release date."""
    name = model.strip().lower().replace("\\", "/").rpartition("/")[2]
    name = _GATEWAY_PREFIX.sub("", name)
    while (shorter := _RELEASE_SUFFIX.sub("", name)) != name:
        name = shorter
    return name.replace(":", "-")


def lookup_key(model: str) -> str:
    """Return what all spellings of one model share. A prefix of an id is never a match."""
    return _VERSION_FIRST_CLAUDE.sub(r"claude-\2-\1", bare_name(model).replace(".", "-"))


def same_model(one: str, other: str) -> bool:
    return lookup_key(one) == lookup_key(other)


def is_gateway_spelling(model: str) -> bool:
    return "/" in model or bool(_GATEWAY_PREFIX.match(model.lower()))

"""Telling a secret from a harmless value. When in doubt, a value is hidden but not searched for."""

import os
import re

from zeph_tui.base.text import MIN_SECRET_LENGTH

_SECRET_NAME = r"key|token|secret|auth|passw|cookie|credential|session|signature|jwt|^(code|sig)$"
_HARMLESS_NAMES = {
    "accept",
    "alt",
    "anthropic-beta",
    "anthropic-version",
    "api-version",
    "content-type",
    "http-referer",
    "openai-beta",
    "user-agent",
    "x-title",
}
# What guides tell people to set for servers that want no key.
_PLACEHOLDER = (
    r"(sk[-_])?((no|not|any|some|your|my|dummy|fake|local|lm|api|key|keys|here|needed|required"
    r"|used|studio|placeholder|token)[-_ ]?)+|(sk-)?(x+|0+|1+|1234567890?|12345678)"
)
_KEY_SHAPE = r"(sk-|gsk_|xai-|hf_|AIza|nvapi-|csk-|fw_|vck_|ABSK)(?=.*[A-Za-z0-9]{16})[\w+/=-]{20,}"
_WORD = r"[A-Za-z][a-z]{0,13}|[A-Z]{1,14}"


def is_real_key(key: str) -> bool:
    """Tell a key from a word that stands in for one, and that a user may well also write."""
    if len(key) < MIN_SECRET_LENGTH:
        return False
    return not (re.fullmatch(_WORD, key) or re.fullmatch(_PLACEHOLDER, key[:60].lower()))


def may_be_secret(name: str, value: str) -> bool:
    """Tell whether the value of a header, a parameter or a field should be kept off the screen."""
    if not value or name.lower() in _HARMLESS_NAMES:
        return False
    return is_named_as_secret(name) or len(value) >= MIN_SECRET_LENGTH


def is_secret(name: str, value: str) -> bool:
    """Tell whether such a value should also be taken out of whatever text quotes it."""
    if not (may_be_secret(name, value) and is_real_key(value)):
        return False
    is_token = len(value) >= 16 or any(character.isdigit() for character in value)
    return is_named_as_secret(name) or (is_token and " " not in value)


def is_named_as_secret(name: str) -> bool:
    return bool(re.search(_SECRET_NAME, name.lower()))


def looks_like_key(word: str) -> bool:
    """Tell whether a name is really a key: by its shape, or because a key variable holds it."""
    if re.fullmatch(_KEY_SHAPE, word):
        return True
    names = (name for name in os.environ if name.endswith(("_KEY", "_TOKEN", "_TOKEN_BEDROCK")))
    return is_real_key(word) and any(os.environ[name].strip() == word for name in names)


def may_be_key(pasted: str) -> bool:
    """Tell a key from a model's id, where either may be pasted. Some hosts' keys have no prefix."""
    has_long_run = "/" not in pasted and re.search(r"[A-Za-z0-9]{28}", pasted[:1000])
    return bool(has_long_run) or looks_like_key(pasted[:1000])

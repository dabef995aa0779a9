"""Checks on single values, shared by the config file, the flags and the commands."""

import re
from urllib.parse import urlsplit

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import folded
from zeph_tui.config.secrets import looks_like_key
from zeph_tui.reasoning import ordered_efforts, parse_token_budget
from zeph_tui.reasoning.levels import ADAPTIVE, AUTO, OFF, ON, budget_choice, budget_of, canonical

LEVEL_WORDS = ("off", ON, *ordered_efforts(), AUTO)
KEY_AS_MODEL = "That is a key, not a model id, so it was not kept. zeph-tui --init can store a key."
_YES, _NO = ("true", "yes", "on", "t", "y", "1"), ("false", "no", "off", "f", "n", "0")


def read_word(value: object) -> str:
    """Return the stored spelling of a level or `budget:N`. Any other word passes unchecked."""
    word = canonical(folded(str(value)))
    return read_budget(word.removeprefix("budget:")) if word.startswith("budget:") else word


def read_choice(value: object) -> str:
    """Read a level or `budget:N`, whatever model it is meant for."""
    word = read_word(value)
    if word in (OFF, ADAPTIVE, *LEVEL_WORDS) or budget_of(word):
        return word
    raise UserError(
        f"{value!r} is not a level. Use {', '.join(LEVEL_WORDS)} or budget:8000."
        + did_you_mean(word, LEVEL_WORDS)
    )


def read_budget(value: object) -> str:
    """Read an amount of thinking tokens as a choice."""
    try:
        tokens = parse_token_budget(str(value))
    except ValueError as error:
        raise UserError(str(error)) from None
    return budget_choice(tokens) if tokens else OFF


def read_model_id(value: object) -> str:
    model = value.strip() if isinstance(value, str) else ""
    if not model or not model.isprintable():
        raise UserError(f"{value!r} is not a model id. Write one such as claude-opus-5-6.")
    if looks_like_key(model):
        raise UserError(KEY_AS_MODEL)
    return model


def read_variable_name(value: object) -> str:
    # The value is never quoted back: the usual mistake is to give the key itself.
    name = value.strip() if isinstance(value, str) else ""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or re.search(r"[A-Za-z0-9]{24}", name):
        raise UserError("give the name of an environment variable, such as WORK_KEY, not a key.")
    return name


def read_key(value: object) -> str:
    key = value.strip() if isinstance(value, str) else ""
    if not key or not (key.isascii() and key.isprintable()):
        raise UserError("a key is one line of plain characters, in quotes. Copy it again.")
    return key


def read_command(value: object) -> str | tuple[str, ...]:
    words = value if isinstance(value, list) else [value]
    if not words or not all(isinstance(w, str) and w.strip() and "\0" not in w for w in words):
        raise UserError('write a command that prints the key, such as "pass show anthropic".')
    return value if isinstance(value, str) else tuple(map(str, words))


def read_text(value: object) -> str:
    if not isinstance(value, str):
        raise UserError("write text in quotes.")
    return value


def read_flag(value: object) -> bool:
    word = folded(str(value))
    if word not in (*_YES, *_NO):
        raise UserError("write true or false.")
    return word in _YES


def read_table(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise UserError("write a table, under a [heading].")
    return value


def read_ollama_host(value: str) -> str:
    """Read OLLAMA_HOST, which may leave out the scheme, the host or the port."""
    if "://" not in value:
        place, slash, path = value.partition("/")
        if place.count(":") > 1 and not place.startswith("["):
            place = f"[{place}]"
        port = "" if re.search(r":\d+$", place) else ":11434"
        value = f"http://{'127.0.0.1' * place.startswith(':')}{place}{port}{slash}{path}"
    # The server listens on every address; a client needs one.
    return read_base_url(value.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]"))


def read_url(value: object) -> str:
    # Nor is this one, which may hold a password.
    url = value.strip() if isinstance(value, str) else ""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in url or not url.isprintable():
        raise UserError("give an http:// or https:// address, such as http://127.0.0.1:8080/v1.")
    return url


def read_base_url(value: object) -> str:
    if isinstance(value, str) and re.fullmatch(r"\$\{\w+\}[!-~]*", value.strip()):
        return value.strip()  # It is checked once the variable is filled in.
    url = read_url(value)
    parts = urlsplit(url)
    # Google's examples put the provider's own key in the address.
    if "@" in parts.netloc or re.search(r"(^|&)key=(?!\$\{)", parts.query):
        raise UserError(
            "an address may not hold a user, a password or key=. Put a key in a variable, and "
            "name that with api_key_env or --api-key-env, or write key=${VARIABLE}."
        )
    if "#" in url:
        raise UserError("no server is sent what follows a # in an address. Remove that part.")
    return url

"""Reading single values, for the config file, the flags and the commands, and filling in `${VAR}`.

An error never quotes a value that could be a key.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import folded
from zeph_tui.config.secrets import looks_like_key
from zeph_tui.reasoning import ordered_efforts, parse_token_budget
from zeph_tui.reasoning.levels import ADAPTIVE, AUTO, OFF, ON, budget_choice, budget_of, canonical

LEVEL_WORDS = ("off", ON, *ordered_efforts(), AUTO)
KEY_AS_MODEL = "That is a key, not a model id, so it was not kept. zeph-tui --init can store a key."
_YES, _NO = ("true", "yes", "on", "t", "y", "1"), ("false", "no", "off", "f", "n", "0")
_REFERENCE = r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}"

_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}"
_SET_BY_HTTP = ("content-length", "transfer-encoding", "connection")
# Any field with such a word in its name, at any depth, has a say in how a model thinks.
_THINKING = r"think|reason|effort|thought"
# These hold a thinking field on some wire, so leaving one out would drop the level.
_HOLDS_THINKING = ("output_config", "generationconfig", "chat_template_kwargs")
_ONLY_SHOW_THINKING = ("reasoning.summary", "thinking.display")
_THE_CHAT = ("model", "messages", "input", "contents", "stream")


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
    # The usual mistake is to give the key itself.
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
        host = "127.0.0.1" if place.startswith(":") else ""
        value = f"http://{host}{place}{port}{slash}{path}"
    # The server listens on every address; a client needs one.
    return read_base_url(value.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]"))


def read_url(value: object) -> str:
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


def read_header_name(value: object) -> str:
    name = value.strip().lower() if isinstance(value, str) else ""
    if not re.fullmatch(_HEADER_NAME, name):
        raise UserError("a header's name is one word with no colon, such as x-api-key.")
    if name in _SET_BY_HTTP:
        raise UserError(f"the {name} header is set for each request. Remove it.")
    return name


def read_header_value(name: str, value: object) -> str:
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        raise UserError(f"the value of the {name} header must be text in quotes.")
    text = value.strip()
    if "\n" in text or "\r" in text:
        raise UserError(f"the {name} header holds a line break. Put its value on one line.")
    if not (text.isascii() and text.isprintable()):
        raise UserError(f"the {name} header holds a character that is not plain ASCII. Retype it.")
    return text


def read_headers(value: object) -> dict[str, str]:
    """Read a table of headers, and put their names in lower case."""
    if not isinstance(value, dict):
        raise UserError('write a table, such as { X-Team = "7" }.')
    headers = {}
    for given, text in value.items():
        name = read_header_name(given)
        if name in headers:
            raise UserError(f"the {name} header is set twice. Keep one.")
        headers[name] = read_header_value(name, text)
    return headers


def read_header(line: str) -> tuple[str, str]:
    """Read the argument of --header."""
    given, colon, text = line.partition(":")
    if not colon:
        raise UserError('write a header as a name, a colon and a value, such as "X-Team: 7".')
    name = read_header_name(given)
    return name, read_header_value(name, text)


def read_extra_body(value: object) -> dict[str, Any]:
    body = read_table(value)
    try:
        json.dumps(body, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise UserError("JSON has no dates, nan or inf. Put such a value in quotes.") from None
    for path, _ in fields_in(body):
        if re.search(_THINKING, path.lower()):
            raise UserError(
                f"{path} would change the thinking that was picked. Remove it, and choose a "
                "level with reasoning_effort, or describe the model under models."
            )
    for name, inner in body.items():
        if name.lower() in _THE_CHAT:
            raise UserError(f"{name} is set by the chat. Remove it.")
        if name.lower() in _HOLDS_THINKING and not isinstance(inner, dict):
            raise UserError(f"{name} carries the thinking that was picked. Write it as a table.")
    return body


def read_omit(value: object) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(n, str) and n.strip() for n in names):
        raise UserError('write a list of fields, such as ["stream_options"].')
    paths = tuple(name.strip() for name in names)
    for path in paths:
        is_thinking = re.search(_THINKING, path.lower()) or path.lower() in _HOLDS_THINKING
        if is_thinking and path not in _ONLY_SHOW_THINKING:
            raise UserError(
                f"leaving out {path} would change the thinking that was picked. For a model "
                'that takes no level, set mode = "none" in its entry under models.'
            )
        if path.lower() in _THE_CHAT:
            raise UserError(f"no request can do without {path}. Remove it from the list.")
    return paths


def fields_in(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Yield every plain value in some JSON, with its dotted path."""
    if isinstance(value, Mapping) and value:
        for name, inner in value.items():
            yield from fields_in(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and value:
        for inner in value:
            yield from fields_in(inner, path)
    else:
        yield path, value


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


def read_efforts(lists: Sequence[str]) -> tuple[str, ...]:
    """Read a level for each attempt. Whether a model offers them is for it to say."""
    words = tuple(map(read_word, " ".join(lists).replace(",", " ").split()))
    if not words or AUTO in words:
        raise UserError("--efforts takes a level for each attempt, as in low,high, and not auto.")
    return words

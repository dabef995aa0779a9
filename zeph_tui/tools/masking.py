"""What a model is shown in place of secrets and control characters, and putting those back."""

import os
import re
from collections.abc import Callable, Collection, Iterator

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import CONTROLS, MIN_SECRET_LENGTH, REDACTED
from zeph_tui.config.secrets import is_real_key
from zeph_tui.project.secrets import is_secret_variable
from zeph_tui.providers.filters.secret_shapes import unmistakable_secrets_in, with_placeholders

_PLACEHOLDER = re.compile(r"\[redacted:[0-9a-f]{8}\]")
_KEY_MATERIAL = re.compile(r"(?<![\w+/=-])[A-Za-z0-9+/=]{16,}")
_LINE_OF_A_KEY = re.compile(r"[A-Za-z0-9+/=]{48,}")
_CONTROL_PICTURES = 0x2400


class Masker:
    """One chat's. A secret always gets the same placeholder, so the model can copy and match it."""

    def __init__(self, salt: str, keys: Callable[[], Collection[str]]) -> None:
        self._salt = salt.encode()
        self._keys = keys
        self._variables: set[str] = set()
        self._in_files: dict[str, str] = {}  # By placeholder. These may move to another file.
        self._pictures: dict[str, str] = {}

    def read_variables(self) -> None:
        self._variables = {
            value
            for name, value in os.environ.items()
            if is_secret_variable(name) and is_real_key(value) and not os.path.lexists(value)
        }

    def masked(self, text: str) -> str:
        return self._masked(text, {})

    def shown(self, text: str, *, is_secret_file: bool = False) -> str:
        """Return a file's text for the model, line for line. A secret file's secrets stay in it."""
        masked = self._masked(text, {} if is_secret_file else self._in_files)
        return _with_pictures(masked, self._pictures)

    def check_command(self, line: str) -> None:
        """A command gets no secret back, so it would write the placeholder over it."""
        for placeholder in self._in_files.keys() & _PLACEHOLDER.findall(line):
            raise UserError(
                f"Not run: {placeholder} stands for a secret, and a command cannot use it. To "
                "change the file that holds it, use edit_file or write_file."
            )

    def restorer(self, own: str, name: str) -> tuple[str, Callable[[str], str]]:
        """Return a file's text as shown, and what turns a line of the model's into one to save."""
        pictures = dict(self._pictures)
        secrets: dict[str, str] = {}
        shown = _with_pictures(self._masked(own, secrets), pictures)
        pictures = {picture: real for picture, real in pictures.items() if picture not in own}

        def secret_for(match: re.Match[str]) -> str:
            known = secrets.get(match[0]) or self._in_files.get(match[0])
            if not (known or match[0] in own):
                raise UserError(
                    f"Not written: {match[0]} stands for a secret that {name} does not hold. If "
                    "another file holds it, read that file first. Otherwise leave it to the user."
                )
            return known or match[0]

        def restore(line: str) -> str:
            if secrets and REDACTED in line and REDACTED not in own:
                raise UserError(
                    f"Not written: {REDACTED} would replace a secret. Read {name} again."
                )
            for picture, real in pictures.items():
                line = line.replace(picture, real)
            return _PLACEHOLDER.sub(secret_for, line)

        return shown, restore

    def _masked(self, text: str, found: dict[str, str]) -> str:
        from hashlib import sha256

        def placeholder_for(secret: str) -> str:
            digest = sha256(self._salt + secret.encode(errors="replace")).hexdigest()
            found[placeholder := f"[redacted:{digest[:8]}]"] = secret
            return placeholder

        return with_placeholders(text, self._spans(text), placeholder_for)

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """No span holds a line break, so that line numbers stay true."""
        if not text:  # Most calls have no diff and no progress, and the keys take time to list.
            return
        values = {line for value in (*self._keys(), *self._variables) for line in value.split("\n")}
        for value in values:
            if len(value) >= MIN_SECRET_LENGTH and value in text:
                yield from (match.span() for match in re.finditer(re.escape(value), text))
        if "PRIVATE KEY-----" in text:  # `head` or `grep` may have shown only one end of it.
            yield from (match.span() for match in _LINE_OF_A_KEY.finditer(text))
        for start, end in unmistakable_secrets_in(text):
            if text.startswith("-----BEGIN", start):
                yield from (match.span() for match in _KEY_MATERIAL.finditer(text, start, end))
            else:
                yield start, end


def _with_pictures(text: str, found: dict[str, str]) -> str:
    """Spell out each control character, which would otherwise be dropped from a result."""

    def picture_of(match: re.Match[str]) -> str:
        code = ord(match[0])
        picture = chr(_CONTROL_PICTURES + code) if code < ord(" ") else f"‹U+{code:04X}›"
        found[picture] = match[0]
        return picture

    return CONTROLS.sub(picture_of, text)

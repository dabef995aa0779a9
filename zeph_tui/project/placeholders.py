"""What other clients fill in a prompt: `$ARGUMENTS`, `$1`, and the output of !`COMMAND`."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from zeph_tui.base.text import compiled_late

ARGUMENTS = "$ARGUMENTS"
_MAX_WORDS = 10
_WORD = compiled_late(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")
# `$10` and `$1.50` are prices.
_PLACE = r"\$ARGUMENTS(?:\[[0-9]\])?|\$[0-9](?![.,]?[0-9])|\$\{\w+\}|\$[A-Za-z_]\w*"
_COMMAND = r"(?<![\w`!])!`(?P<line>[^`\n]+)`|^```!\n(?P<block>(?:(?!```).*\n)++)```"
_PLAIN = r"[\w@%+=:,./ -]*"  # A shell does nothing with these, in quotes or outside.


class Placeholders(NamedTuple):
    """Each is filled in one pass, so what a user types or a command prints stays text."""

    fixed: Mapping[str, str] = {}
    names: Sequence[str] = ()  # Of the first words, for `$NAME`.
    has_numbers: bool = True  # Whether `$1` is a word, and not a part of an example.

    def filled(self, body: str, prompt: str, outputs: Mapping[str, str]) -> str:
        """A command with no output yet stays as it is."""
        values = self._values(body, prompt)

        def fill(match: re.Match[str]) -> str:
            if command := match["line"] or match["block"]:
                return outputs.get(_for_the_shell(command, values), match[0])
            return values.get(match[0], match[0])

        text = re.sub(f"(?m){_COMMAND}|{_PLACE}", fill, body).strip()
        used = {values.get(place) for place in re.findall(_PLACE, body)}
        words = _words_in(prompt)
        has_all = prompt in used or (len(words) < _MAX_WORDS and used.issuperset(words))
        return text if has_all else f"{text}\n\n{prompt}"

    def commands(self, body: str, prompt: str) -> list[str]:
        values = self._values(body, prompt)
        found = (line or block for line, block in re.findall(f"(?m){_COMMAND}", body))
        return list(dict.fromkeys(_for_the_shell(command, values) for command in found))

    def takes_words(self, body: str) -> bool:
        places = self._values(body, "word " * _MAX_WORDS).keys() - self.fixed.keys()
        return not places.isdisjoint(re.findall(_PLACE, body))

    def _values(self, body: str, prompt: str) -> dict[str, str]:
        words = _words_in(prompt)
        values = {f"{ARGUMENTS}[{n}]": word for n, word in enumerate(words)}
        if self.has_numbers:  # Clients count from 1, but newer Claude Code from 0.
            first = 0 if "$0" in re.findall(_PLACE, body) else 1
            values |= {f"${n}": word for n, word in enumerate(words, first)}
        padded = [*words, *[""] * len(self.names)]
        values |= {f"${name}": word for name, word in zip(self.names, padded, strict=False)}
        return {**values, **self.fixed, ARGUMENTS: prompt}


def _words_in(prompt: str) -> list[str]:
    return ["".join(word.groups("")) for word in islice(_WORD.finditer(prompt), _MAX_WORDS)]


def _for_the_shell(command: str, values: Mapping[str, str]) -> str:
    """A value that the shell would act on goes in as a variable, whose text it never runs."""
    variables: dict[str, str] = {}

    def fill(place: re.Match[str]) -> str:
        value = values.get(place[0])
        if value is None or re.fullmatch(_PLAIN, value):
            return place[0] if value is None else value
        return f"${{{variables.setdefault(value, f'argument{len(variables) + 1}')}}}"

    line = re.sub(_PLACE, fill, command).strip()
    return "".join(f"{name}={shlex.quote(value)}\n" for value, name in variables.items()) + line

"""Patterns such as `run_shell(git commit *)`, which allow some of a tool's calls."""

import re
import shlex
from typing import NamedTuple, Self

from zeph_tui.base.errors import UserError
from zeph_tui.base.fields import folded
from zeph_tui.base.text import compiled_late, one_line

_TOOLS = ("run_shell", "fetch_url")  # By the command, and by the host.
_FORM = compiled_late(r"(\w+)\s*\((.*)\)", re.DOTALL)
# Words and quotes only: nothing that lets the shell run, read or write anything more.
_SIMPLE_COMMAND = compiled_late(
    r"""(?: [\w@%+=:,./*?~^ \t-] | \\. | '[^']*' | "(?: [^"$`\\] | \\. )*+" )++""", re.VERBOSE
)
_BETWEEN_WORDS = "\0"


class Pattern(NamedTuple):
    tool: str
    text: str

    @classmethod
    def parse(cls, word: str) -> Self:
        match, shown = _FORM.fullmatch(word), one_line(word, 80)
        if not match or folded(match[1]) not in _TOOLS:
            raise UserError(
                f"{shown!r} is not a pattern. Write one such as run_shell(git commit *) or "
                "fetch_url(*.python.org)."
            )
        if not _words_of(match[2]):
            raise UserError(
                f"{shown!r} can match nothing. A pattern is one simple command, with no list, "
                "pipe, substitution or redirection."
            )
        return cls(folded(match[1]), match[2].strip())

    def __str__(self) -> str:
        return f"{self.tool}({self.text})"

    def matches(self, tool: str, subject: str) -> bool:
        """A `*` stands for any text. As the last word, it also stands for no more words."""
        from fnmatch import fnmatchcase

        if tool != self.tool or not (words := _words_of(subject)):
            return False
        own = [re.sub(r"[?[]", r"[\g<0>]", word) for word in _words_of(self.text)]
        forms = [own, own[:-1]] if own[-1] == "*" else [own]
        line = _BETWEEN_WORDS.join(words)
        return any(fnmatchcase(line, _BETWEEN_WORDS.join(form)) for form in forms)


def exact_pattern(tool: str, subject: str) -> Pattern | None:
    """Return the pattern that matches this subject and no other, if there is one."""
    is_possible = tool in _TOOLS and not re.search(r"[*?~]", subject) and _words_of(subject)
    return Pattern(tool, subject.strip()) if is_possible else None


def _words_of(command: str) -> list[str]:
    """Return nothing for a command that is not a simple one."""
    command = command.strip()
    is_simple = _BETWEEN_WORDS not in command and _SIMPLE_COMMAND.fullmatch(command)
    return shlex.split(command) if is_simple else []

"""Who lets a call run: a word or a pattern in `allow`, an earlier "always", or the user."""

import asyncio
import re
import shlex
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, Self

from zeph_tui.base.errors import UserError
from zeph_tui.base.fields import folded
from zeph_tui.base.questions import User
from zeph_tui.base.text import compiled_late, one_line
from zeph_tui.tools.groups import built_ins
from zeph_tui.tools.tool import Denied, Permission, Tool

_FORM = compiled_late(r"(\w+)\s*\((.*)\)", re.DOTALL)
# Words and quotes only: nothing that lets the shell run, read or write anything more.
_SIMPLE_COMMAND = compiled_late(
    r"""(?: [\w@%+=:,./*?~^ \t-] | \\. | '[^']*' | "(?: [^"$`\\] | \\. )*+" )++""", re.VERBOSE
)
_BETWEEN_WORDS = "\0"

DENIED_WITH_WORDS = "The user denied this call, and said: "


class Pattern(NamedTuple):
    """Such as `run_shell(git commit *)`, which allows some of a tool's calls."""

    tool: str
    text: str

    @classmethod
    def parse(cls, word: str) -> Self:
        match, shown = _FORM.fullmatch(word), one_line(word, 80)
        examples = {n: t.example_pattern for n, t in built_ins().items() if t.example_pattern}
        if not match or folded(match[1]) not in examples:
            such_as = " or ".join(f"{name}({example})" for name, example in examples.items())
            raise UserError(f"{shown!r} is not a pattern. Write one such as {such_as}.")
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
        if tool != self.tool or not (words := _words_of(subject)):
            return False
        own = [re.sub(r"[?[]", r"[\g<0>]", word) for word in _words_of(self.text)]
        forms = [own, own[:-1]] if own[-1] == "*" else [own]
        line = _BETWEEN_WORDS.join(words)
        return any(fnmatchcase(line, _BETWEEN_WORDS.join(form)) for form in forms)


class Grant(NamedTuple):
    """An answer of "always"."""

    wording: str
    rule: str  # What would allow the same in the config. Empty if nothing can.


class Permissions:
    """One chat's."""

    def __init__(self, allowed: Collection[str | Pattern]) -> None:
        self.allowed = allowed
        self.always: dict[tuple[str, str | None], Grant] = {}  # By tool and scope.
        # An "always" may settle the calls that wait behind it.
        self._one_at_a_time = asyncio.Lock()

    async def require(self, tool: Tool[Any], user: User, permission: Permission) -> None:
        name, approval = tool.spec.name, permission.approval
        if self._is_allowed(tool, permission):
            return
        async with self._one_at_a_time:
            if approval.always and (name, permission.scope) in self.always:
                return
            decision = await user.ask(approval)
            if decision.verdict == "always" and approval.always:
                self.always[name, permission.scope] = Grant(
                    approval.always, _rule(tool, permission)
                )
        if decision:
            return
        if decision.reason:
            raise Denied(DENIED_WITH_WORDS + decision.reason)
        if user.is_present:
            raise Denied("The user denied this call. Do not try another way to do the same.")
        remedy = f"--allow {name}" if permission.is_allowable and tool.groups else "No flag"
        if not permission.is_allowable and (rule := _rule(tool, permission)):
            remedy = f"--allow {rule!r}"
        raise Denied(f"Nobody is here to answer “{approval.title}” {remedy} allows it.")

    def _is_allowed(self, tool: Tool[Any], permission: Permission) -> bool:
        name, subject = tool.spec.name, permission.subject
        if permission.is_allowable and any(word in self.allowed for word in (name, *tool.groups)):
            return True
        patterns = (rule for rule in self.allowed if isinstance(rule, Pattern))
        return any(pattern.matches(name, subject) for pattern in patterns)


def _rule(tool: Tool[Any], permission: Permission) -> str:
    """Return the entry of `allow` that covers what "always" does and no more, if there is one."""
    name, subject = tool.spec.name, permission.subject
    if not tool.groups:  # An added tool, which the config cannot name.
        return ""
    if permission.scope is None:
        return name
    is_exact = tool.example_pattern and not re.search(r"[*?~]", subject) and _words_of(subject)
    return str(Pattern(name, subject.strip())) if is_exact else ""


def _words_of(command: str) -> list[str]:
    """Return nothing for a command that is not a simple one."""
    command = command.strip()
    is_simple = _BETWEEN_WORDS not in command and _SIMPLE_COMMAND.fullmatch(command)
    return shlex.split(command) if is_simple else []

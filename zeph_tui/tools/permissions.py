"""Who lets a call run: the flags and the config, an earlier "always", or the user."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple

from zeph_tui.base.questions import User
from zeph_tui.tools.patterns import Pattern, exact_pattern
from zeph_tui.tools.tool import Denied, Permission, Tool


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

    async def require(self, tool: Tool, permission: Permission, user: User) -> None:
        name, approval = tool.spec.name, permission.approval
        if self._is_allowed(tool, permission):
            return
        async with self._one_at_a_time:
            if approval.always and (name, permission.scope) in self.always:
                return
            decision = await user.ask(approval)
            if decision.verdict == "always" and approval.always:
                self.always[name, permission.scope] = Grant(
                    approval.always, _rule(name, permission)
                )
        if decision:
            return
        if decision.reason:
            raise Denied(f"The user denied this call, and said: {decision.reason}")
        if user.is_present:
            raise Denied("The user denied this call. Do not try another way to do the same.")
        remedy = f"--allow {name}" if permission.is_allowable else "No flag"
        if not permission.is_allowable and (rule := _rule(name, permission)):
            remedy = f"--allow {rule!r}"
        raise Denied(f"Nobody is here to answer “{approval.title}” {remedy} allows it.")

    def _is_allowed(self, tool: Tool, permission: Permission) -> bool:
        name, subject = tool.spec.name, permission.subject
        if permission.is_allowable and any(word in self.allowed for word in (name, *tool.words)):
            return True
        patterns = (rule for rule in self.allowed if isinstance(rule, Pattern))
        return any(pattern.matches(name, subject) for pattern in patterns)


def _rule(tool: str, permission: Permission) -> str:
    if permission.scope is None:
        return tool
    return str(exact_pattern(tool, permission.subject) or "")

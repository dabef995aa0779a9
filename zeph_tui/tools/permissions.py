"""Who lets a call run: the flags and the config, an earlier "always", or the user."""

import asyncio
from collections.abc import Collection

from zeph_tui.tools.tool import Permission, Tool
from zeph_tui.user import User


class Denied(Exception):
    """The call did not run. The text is for the model."""


class Permissions:
    """One chat's."""

    def __init__(self, allowed: Collection[str]) -> None:
        self.allowed = allowed
        self.always: dict[tuple[str, str | None], str] = {}  # Each with its wording.
        # An "always" may settle the calls that wait behind it.
        self._one_at_a_time = asyncio.Lock()

    async def require(self, tool: Tool, permission: Permission, user: User) -> None:
        name = tool.spec.name
        if permission.is_allowable and any(w in self.allowed for w in (name, *tool.words)):
            return
        async with self._one_at_a_time:
            if (name, permission.scope) in self.always:
                return
            verdict, reason = await user.ask(permission.approval)
            if verdict == "always":
                self.always[name, permission.scope] = permission.approval.always
        if verdict != "no":
            return
        if reason:
            raise Denied(f"The user denied this call, and said: {reason}")
        if user.is_present:
            raise Denied("The user denied this call. Do not try another way to do the same.")
        remedy = f"--allow {name}" if permission.is_allowable else "No flag"
        raise Denied(f"Nobody is here to answer “{permission.approval.title}” {remedy} allows it.")

"""The words of `--tools`, `--allow` and `/tools`."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import folded
from zeph_tui.base.text import one_line
from zeph_tui.tools.groups import EVERY_SERVER, GROUP_OF, GROUPS
from zeph_tui.tools.mcp.names import prefix_of
from zeph_tui.tools.patterns import Pattern

NONE = "none"


class Switches(NamedTuple):
    """What is on. A server that is named like a group is reached by `mcp` alone."""

    groups: frozenset[str] = frozenset()
    servers: frozenset[str] = frozenset()

    @property
    def words(self) -> list[str]:
        return [*(name for name in GROUPS if name in self.groups), *sorted(self.servers)]


def switches_of(place: str, words: Iterable[str], servers: Collection[str]) -> Switches:
    groups, chosen = set(), set[str]()
    for given in words:
        word = _spelled(given, servers)
        if word in GROUPS:
            groups.add(word)
        elif word == EVERY_SERVER:
            chosen.update(servers)
        elif word in servers:
            chosen.add(word)
        elif word in GROUP_OF:
            raise UserError(f"{place}: {word} comes with its group. Write {GROUP_OF[word]}.")
        elif word != NONE:
            raise _unknown(place, given, "a group or a server", [*GROUPS, EVERY_SERVER, *servers])
    return Switches(frozenset(groups), frozenset(chosen))


def allowed_by(
    place: str, words: Iterable[str], servers: Collection[str]
) -> frozenset[str | Pattern]:
    known = [*GROUPS, EVERY_SERVER, *servers, *GROUP_OF]
    prefixes = tuple(map(prefix_of, servers))
    allowed: set[str | Pattern] = set()
    for word in (_spelled(word, servers) for word in words):
        if word in known or word.startswith(prefixes):
            allowed.add(word)
        elif "(" in word:
            try:
                allowed.add(Pattern.parse(word))
            except UserError as error:
                raise UserError(f"{place}: {error}") from None
        elif word != NONE:
            raise _unknown(place, word, "a group, a server or a tool", known)
    return frozenset(allowed)


def _spelled(word: str, servers: Collection[str]) -> str:
    if word in servers:
        return word
    known = (*GROUPS, EVERY_SERVER, NONE, *GROUP_OF, *servers)
    return next((each for each in known if folded(each) == folded(word)), word)


def _unknown(place: str, word: str, kinds: str, known: list[str]) -> UserError:
    return UserError(
        f"{place}: {one_line(word, 60)!r} is not {kinds}.{did_you_mean(word, known)} "
        f"Use {', '.join(known)}."
    )

"""The words of `--tools`, `--allow` and `/tools`."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import folded
from zeph_tui.base.text import one_line
from zeph_tui.tools.groups import EVERY_SERVER, GROUPS, built_ins
from zeph_tui.tools.mcp.offer import prefix_of
from zeph_tui.tools.permissions import Pattern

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
        elif word != NONE and word in built_ins():
            group = built_ins()[word].groups[0]
            raise UserError(f"{place}: {word} comes with its group. Write {group}.")
        elif word != NONE:
            raise _unknown(place, given, "a group or a server", [*GROUPS, EVERY_SERVER, *servers])
    return Switches(frozenset(groups), frozenset(chosen))


def allowed_by(
    place: str, words: Iterable[str], servers: Collection[str]
) -> frozenset[str | Pattern]:
    known = [*GROUPS, EVERY_SERVER, *servers]
    prefixes = tuple(map(prefix_of, servers))
    allowed: set[str | Pattern] = set()
    for word in (_spelled(word, servers) for word in words):
        if word in known or word.startswith(prefixes) or (word != NONE and word in built_ins()):
            allowed.add(word)
        elif "(" in word:
            try:
                allowed.add(Pattern.parse(word))
            except UserError as error:
                raise UserError(f"{place}: {error}") from None
        elif word != NONE:
            raise _unknown(place, word, "a group, a server or a tool", [*known, *built_ins()])
    return frozenset(allowed)


def _spelled(word: str, servers: Collection[str]) -> str:
    if word in servers:
        return word
    if folded(word) in (*GROUPS, EVERY_SERVER, NONE):  # So most launches load no tool.
        return folded(word)
    return next((each for each in (*built_ins(), *servers) if folded(each) == folded(word)), word)


def _unknown(place: str, word: str, kinds: str, known: list[str]) -> UserError:
    return UserError(
        f"{place}: {one_line(word, 60)!r} is not {kinds}.{did_you_mean(word, known)} "
        f"Use {', '.join(known)}."
    )

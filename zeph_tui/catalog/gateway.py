"""What a provider's entry adds to each request, or takes from it."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

from zeph_tui.base.frozen import frozen


@frozen
class Gateway:
    """The default changes nothing."""

    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # Names in lower case.
    query: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    auth_header: str | None = None  # Carries the key, in place of the wire's own header.
    extra_body: Mapping[str, Any] = field(default_factory=dict, repr=False)
    omit: tuple[str, ...] = ()  # Dots nest the fields.
    hidden: frozenset[str] = field(default=frozenset(), repr=False)  # Values that may be secret.
    region: str | None = None  # A cloud's, for its sign-in.
    # Takes a key that was refused, and returns a fresh one. It may wait for a command.
    renew_key: Callable[[str], str] | None = field(default=None, compare=False)

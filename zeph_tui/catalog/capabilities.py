"""What a server says about its models, and how that corrects the catalog."""

from collections.abc import Mapping
from dataclasses import field, replace
from functools import cached_property

from zeph_tui.base.frozen import frozen, frozen_unique
from zeph_tui.catalog.hosts import Host
from zeph_tui.catalog.ids import lookup_key
from zeph_tui.catalog.rows import ModelEntry
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.reasoning import options_for
from zeph_tui.reasoning.levels import OFF
from zeph_tui.reasoning.options import USUAL_TIERS


@frozen
class ServerCapabilities:
    """One model, in its server's words. None is where the server did not say."""

    thinks: bool | None = None
    tiers: tuple[str, ...] | None = None
    can_disable: bool | None = None
    takes_budget: bool | None = None
    dialect: str | None = None  # Only Anthropic states this.
    off_spelling: str | None = None
    default_on: bool | None = None
    max_output: int | None = None
    context: int | None = None
    configured_context: int | None = None  # What its owner set, where a request can overrule it.
    images: bool | None = None
    pdfs: bool | None = None
    tools: bool | None = None
    quirks: tuple[str, ...] = ()


@frozen_unique
class Listing:
    """A server's answer to "what do you have?". The default is a server not yet asked."""

    kind: str = ""  # The built-in host that it turned out to be.
    models: Mapping[str, ServerCapabilities] = field(default_factory=dict)
    serves_any_id: bool = False  # It has one model, and ignores the name in a request.
    asked_at: float = 0.0
    asked_about: tuple[str, ...] = ()  # Models that it could not describe.

    @cached_property
    def _by_key(self) -> dict[str, ServerCapabilities]:
        return {lookup_key(model): stated for model, stated in reversed(list(self.models.items()))}

    def about(self, model: str) -> ServerCapabilities:
        if self.serves_any_id and self.models:
            return next(iter(self.models.values()))
        return self.models.get(model) or self._by_key.get(lookup_key(model)) or ServerCapabilities()


def with_capabilities(row: ModelEntry, stated: ServerCapabilities, host: Host) -> ModelEntry:
    """Lay a server's word over a row. The row fills in what the server leaves open."""
    names = ("max_output", "context", "images", "pdfs", "tools")
    limits = {name: getattr(stated, name) for name in names}
    row = replace(row, **{name: value for name, value in limits.items() if value is not None})
    if stated.thinks is None:
        return row
    if not stated.thinks:
        return replace(row, mode="none")

    known = options_for(row.mode or "", row.efforts, host.wire, row.off_support or "")
    switch = WIRE_TRAITS[host.wire].thinking_is_switch
    tiers = known.efforts if known.supported else () if switch else USUAL_TIERS
    can_disable = known.can_disable if known.supported else switch
    tiers = tiers if stated.tiers is None else stated.tiers
    can_disable = can_disable if stated.can_disable is None else stated.can_disable
    # No server states the cap on off, so the catalog's stands.
    off_support = "low_effort_only" if row.off_support == "low_effort_only" else "accepted"
    controlled = "adaptive" if stated.dialect == "tier" else "toggle"
    row = replace(
        row,
        mode=controlled if tiers or can_disable else "always",
        efforts=[OFF, *tiers] if can_disable else list(tiers),
        off_support=off_support if can_disable else "rejected",
        dialect=stated.dialect or row.dialect,
        off_spelling=stated.off_spelling or row.off_spelling,
        default_on=row.default_on if stated.default_on is None else stated.default_on,
    )
    if stated.takes_budget is False:
        return row.without_budget()
    return row.with_budget(host) if stated.takes_budget else row

"""One row for each wire: all that code outside the wire's own file may know about it."""

import re
from typing import NamedTuple

from zeph_tui.catalog.spellings import SPELLINGS
from zeph_tui.reasoning import modes
from zeph_tui.reasoning.budgets import MIN_CLAUDE_BUDGET
from zeph_tui.reasoning.levels import OFF


class WireTraits(NamedTuple):
    off_spellings: tuple[str, ...]  # The ways to say off. The first is the usual one.
    path: str = ""  # Of a request, where it is the same for every model.
    version: str | None = "v1"  # What a base address ends in. None: it ends with the host.
    versioned: str = r"(?<!/)/v\d\w*(/|$)"  # Matches an address that needs no version added.
    spelled_by_host: bool = False  # Many hosts speak it, each with its own thinking fields.
    has_budget: bool = False  # Where hosts differ, their spelling decides.
    min_budget: int = 1
    tiers_need_adaptive: bool = False  # A model that is not adaptive thinks only by a budget.
    thinking_is_switch: bool = False  # A model that just "thinks" has on and off, and no tiers.
    efforts: tuple[str, ...] | None = None  # The only levels that it can carry.
    takes_temperature: bool = True
    late_summaries: bool = False  # The first summary comes well after the thinking has begun.
    cache_seconds: int | None = None  # The life of a prompt cache that we pay to write.
    effort_items_in_loop: bool = False  # An effort item acts after tool results alone, too.
    key_header: str = "authorization"
    headers: tuple[tuple[str, str], ...] = ()
    takes_bare_host: bool = False  # Its address variable may leave out the scheme and the port.
    missing_model_advice: str | None = None

    def base_of(self, url: str) -> str:
        """Return the address that paths are added to, from any way in which users write it."""
        if self.version is None:
            return re.sub(r"(?<!/)/(v1(/chat/completions)?|api(/chat)?)$", "", url, flags=re.I)
        url = re.sub(r"(?<!/)/V(?=\d\w*(/|$))", "/v", url)
        if self.path and url.lower().endswith(self.path):
            return url[: -len(self.path)]
        return url if re.search(self.versioned, url) else f"{url}/{self.version}"


WIRE_TRAITS = {
    modes.ANTHROPIC_MESSAGES: WireTraits(
        off_spellings=("disabled", "between_tools"),
        path="/messages",
        versioned=r"(?<!/)/(v1|publishers/anthropic)$",
        has_budget=True,
        min_budget=MIN_CLAUDE_BUDGET,
        tiers_need_adaptive=True,
        takes_temperature=False,
        cache_seconds=300,
        headers=(("anthropic-version", "2026-10-21"),),
    ),
    modes.OPENAI_RESPONSES: WireTraits(
        off_spellings=("none",),
        path="/responses",
        effort_items_in_loop=True,
        late_summaries=True,
    ),
    modes.OPENAI_COMPLETIONS: WireTraits(
        off_spellings=tuple(SPELLINGS), path="/chat/completions", spelled_by_host=True
    ),
    modes.GOOGLE_GENERATIVE_AI: WireTraits(
        off_spellings=("zero_budget",),
        version="v1beta",
        has_budget=True,
        late_summaries=True,
        key_header="x-goog-api-key",
    ),
    modes.OLLAMA: WireTraits(
        off_spellings=("think",),
        version=None,
        thinking_is_switch=True,
        efforts=(OFF, "low", "medium", "high", "max"),
        takes_bare_host=True,
        missing_model_advice="Check the model's id, or fetch it with ollama pull.",
    ),
}

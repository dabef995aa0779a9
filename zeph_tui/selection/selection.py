"""The provider, model and effort in force. The status bar and the request both read this."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.frozen import frozen
from zeph_tui.base.messages import Json
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.config.providers import Provider
from zeph_tui.config.schema import Workspace
from zeph_tui.config.values import LEVEL_WORDS
from zeph_tui.locales import ENGLISH, Words, label
from zeph_tui.reasoning import Config, normalize_selection, reconcile_stored
from zeph_tui.reasoning.levels import (
    ADAPTIVE,
    AUTO,
    MEDIUM,
    OFF,
    TIERS,
    budget_choice,
    budget_of,
    canonical,
    spoken,
)
from zeph_tui.selection.launch import CHAT, CONFIG, DEFAULT, FLAGS, LADDER, WORKSPACE
from zeph_tui.triage.levels import nearest_offered


@frozen
class Selection:
    """Immutable, so a reply keeps the one it began with and the picker can preview another."""

    provider: Provider
    model: str
    chat_choice: str = ""
    flag_choice: str = ""
    config_choice: str = ""
    picked_on: str = ""  # The model that chat_choice was picked for.
    workspace: Workspace = field(default_factory=Workspace)
    auto_level: str = ""  # What auto came to, for one prompt.
    efforts: tuple[str, ...] = ()  # One for each attempt at a check. Any pick takes their place.
    attempt: int = 0  # How many have failed.

    @cached_property
    def spec(self) -> ModelSpec:
        return self.provider.spec(self.model)

    @cached_property
    def _layers(self) -> list[tuple[str, str]]:
        """The requested efforts and where each comes from, strongest first."""
        # An unknown model may refuse any thinking field, so it gets only what was meant for it.
        known = self.spec.known
        workspace, name = self.workspace, self.provider.name
        meant = known or self.model == workspace.model or name in workspace.providers
        layers = [
            (self.efforts[: self.attempt + 1][-1] if self.efforts else "", LADDER),
            (self.chat_choice if known or self.picked_on == self.model else "", CHAT),
            (self.flag_choice, FLAGS),
            (workspace.choice_for(name) if meant else "", WORKSPACE),
            (self.provider.entry.choice, f"the config's entry for {name}"),
            (self.config_choice if known else "", CONFIG),
        ]
        return [layer for layer in layers if layer[0]]

    @property
    def requested(self) -> str:
        """The strongest request, whether or not this model offers it."""
        return self._layers[0][0] if self._layers else ""

    @cached_property
    def effective(self) -> str:
        """The effort in force. Empty when nothing is sent: no control, or the server's default."""
        if not self.spec.choices:
            return ""
        if not self.spec.known:
            return self.requested if self.requested in self.spec.picks else ""
        return reconcile_stored(self.requested, self.spec.options)

    @property
    def sent(self) -> str:
        """The effort that a request carries. Before auto has seen a prompt, that is its middle."""
        if self.effective != AUTO:
            return self.effective
        return self.auto_level or nearest_offered(MEDIUM, self.spec.choices)

    @property
    def source(self) -> str:
        return self._layers[0][1] if self._layers else DEFAULT

    @property
    def is_named(self) -> bool:
        """Whether the requested effort was asked for by name, and not inherited."""
        is_picked_here = self.source == CHAT and self.picked_on == self.model
        return is_picked_here or self.source in (FLAGS, LADDER)

    @property
    def thinking(self) -> Config | None:
        return self.spec.resolve(self.sent)

    @property
    def budget(self) -> int | None:
        """The budget that is sent, whether it was picked as a number or as a tier."""
        return self.spec.tokens_for(self.thinking)

    @property
    def wire_fields(self) -> Json:
        return self.provider.wire_for(self.model).thinking_fields(self.spec, self.thinking)

    @property
    def window(self) -> int | None:
        return self.provider.wire_for(self.model).window(self.spec, self.provider.entry.context)

    @property
    def input_limit(self) -> int | None:
        """The most that a request may hold, which on some models is less than the window."""
        return min(filter(None, [self.window, self.spec.max_input]), default=None)

    @property
    def title(self) -> str:
        return f"{self.model} on {self.provider.name}"

    @property
    def effort_label(self) -> str:
        return self.effort_in(ENGLISH)

    def effort_in(self, words: Words) -> str:
        """Return the effort in force, in one language."""
        if not self.spec.choices:
            return words.without_control(self.spec)
        text = words.label(self.effective)
        if self.effective == AUTO:
            text += f" → {words.label(self.auto_level)}" if self.auto_level else ""
        elif self.budget and budget_of(self.effective) is None:
            text += f" ({words.label(budget_choice(self.budget))})"
        is_sure = self.spec.verified or not self.effective
        return text if is_sure else words("effort.unverified", text=text)

    @property
    def offer(self) -> str:
        """A sentence on what this model offers."""
        options = self.spec.options
        if not self.spec.choices:
            return ENGLISH.without_control(self.spec, "description")
        words = ", ".join(map(spoken, self.spec.choices))
        if budget := options.budget:
            words += f", or a budget of {budget.minimum:,} to {budget.maximum:,} tokens"
        refused = ", ".join(map(label, dict.fromkeys(self.spec.refused)))
        learned = f" Its server refused {refused}; /model forget undoes that." if refused else ""
        if not self.spec.known:
            return f"Nothing says how it thinks, so it offers {words}, unverified.{learned}"
        return f"It offers {words}.{learned}"

    @property
    def adjustment(self) -> str:
        """A sentence on why the requested effort is not the one in force, or "" if it is."""
        if not self.requested and self.effective and MEDIUM in self.spec.refused:
            return (
                f"{self.title} has refused {label(MEDIUM)}, so its default is {self.effort_label}."
            )
        if self.requested in ("", ADAPTIVE, self.effective):
            return ""
        if not self.spec.choices:
            unsent = label(self.requested)
            return f"{self.title} takes no effort, so {unsent} is not sent. {self.offer}"
        return (
            f"{self.title} does not offer {label(self.requested)}, "
            f"so the effort changed to {self.effort_label}."
        )

    def change_from(self, before: "Selection") -> str:
        """A sentence if news of the model has changed the effort, or left a request unmet."""
        if self.adjustment and self.adjustment != before.adjustment:
            return self.adjustment
        if before.effective in ("", self.effective):
            return ""
        return f"The effort on {self.title} is now {self.effort_label}. {self.offer}"

    def is_on(self, other: "Selection") -> bool:
        """Tell whether both are the same model at the same provider."""
        return (self.provider.name, self.model) == (other.provider.name, other.model)

    @property
    def weakest(self) -> str:
        """The cheapest choice, or "" where no thinking field is sent."""
        return next(iter(self.spec.choices), "") if self.effective else ""

    def pick(self, word: str, *, as_flag: bool = False) -> "Selection":
        """Return this with a level that was asked for by name. One not offered is refused."""
        wanted = canonical(word)
        if wanted == ADAPTIVE and self.effective not in ("", OFF, AUTO):
            wanted = self.effective
        choice = normalize_selection(wanted, self.spec.options)
        if choice is None:
            raise UserError(self._refusal(wanted))
        if as_flag:
            return replace(self, flag_choice=choice)
        return replace(self, chat_choice=choice, picked_on=self.model, efforts=(), attempt=0)

    def without_pick(self) -> "Selection":
        return replace(self, chat_choice="", efforts=(), attempt=0)

    def on_ladder(self, words: Sequence[str]) -> "Selection":
        """Return this with a level for each attempt. One not offered is refused."""
        return replace(self, efforts=tuple(self.pick(word).effective for word in words))

    @property
    def ladder(self) -> list[str]:
        """The offered choices, weakest first, with a budget in force placed by its size."""
        choices, budget = list(self.spec.choices), self.spec.options.budget
        if budget and (tokens := budget_of(self.effective)):
            weaker = [c for c in choices if c not in TIERS or budget.tokens_for(c) <= tokens]
            choices.insert(len(weaker), self.effective)
        return choices

    def stepped(self, direction: int = 1) -> "Selection":
        """Return this at the next stronger (1) or weaker (-1) level, going round at the ends."""
        if not (ladder := self.ladder):
            raise UserError(f"{self.title} has no levels. {self.offer}")
        position = ladder.index(self.effective) if self.effective in ladder else min(-direction, 0)
        return self.pick(ladder[(position + direction) % len(ladder)])

    def replacement(self, before: "Selection") -> str:
        """A sentence if a tier took a budget's place or the reverse, else ""."""
        if budget_of(before.effective) and self.effective in TIERS:
            return f"That replaced the budget of {label(before.effective)}."
        if budget_of(self.effective) and before.effective in TIERS:
            return f"That budget replaced the level {label(before.effective)}."
        return ""

    def on_model(self, provider: Provider, model: str) -> tuple["Selection", str]:
        """Return this on another model, reconciled, and a sentence if the level had to change."""
        moved = replace(self, provider=provider, model=model)
        note = moved.adjustment
        if self.chat_choice and moved.spec.known:
            kept = reconcile_stored(self.chat_choice, moved.spec.options)
            moved = replace(moved, chat_choice=kept)
            if not kept:
                note = f"{moved.title} does not think, so {label(self.chat_choice)} was dropped."
        if not note and self.model and self.effective not in ("", moved.effective):
            note = f"The effort changed from {label(self.effective)}."
            if moved.spec.known and self.effective not in moved.spec.choices:
                note = f"It does not offer {label(self.effective)}, so the effort changed."
        return moved, note

    def on_provider(self, provider: Provider) -> "Selection":
        """Return a provider's own defaults. The flag still holds."""
        model = self.workspace.model_for(provider.name) or provider.default_model
        return replace(self, provider=provider, model=model, chat_choice="")

    def _refusal(self, wanted: str) -> str:
        tokens = budget_of(wanted)
        if tokens is not None and self.spec.options.budget:
            cause = f"A budget of {tokens:,} tokens is out of range for {self.title}."
        elif tokens is not None:
            cause = f"{self.title} takes no token budget."
        elif wanted == OFF and self.spec.known and self.spec.options.supported:
            cause = f"{self.title} cannot turn thinking off."
        elif wanted in (OFF, ADAPTIVE, *LEVEL_WORDS):
            cause = f"{self.title} does not offer {spoken(wanted)}."
        else:
            suggestion = did_you_mean(wanted, map(spoken, self.spec.choices))
            return f"{wanted[:40]!r} is not a level of {self.title}. {self.offer}{suggestion}"
        return f"{cause} {self.offer}"

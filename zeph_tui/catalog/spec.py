"""One model on one host: its row, corrected by the server and the user, less what was refused."""

from collections.abc import Collection
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path

from zeph_tui.base.frozen import frozen
from zeph_tui.catalog.capabilities import ServerCapabilities, with_capabilities
from zeph_tui.catalog.hosts import COMPATIBLE, HOSTS, Host
from zeph_tui.catalog.ids import bare_name, likely_maker
from zeph_tui.catalog.placement import Placed, place, with_guess
from zeph_tui.catalog.quirks import quirks_of
from zeph_tui.catalog.rows import ModelEntry
from zeph_tui.catalog.spellings import SPELLINGS, Spelling
from zeph_tui.catalog.table import LevelSource, TableRow
from zeph_tui.catalog.wire_traits import WIRE_TRAITS, WireTraits
from zeph_tui.reasoning import (
    Budget,
    Config,
    Options,
    default_on,
    normalize_selection,
    options_for,
    resolve_config,
    resolve_mode,
)
from zeph_tui.reasoning.budgets import MIN_CLAUDE_BUDGET
from zeph_tui.reasoning.levels import AUTO, MEDIUM, OFF, ON, TIERS, budget_of
from zeph_tui.reasoning.modes import canonical_mode
from zeph_tui.reasoning.options import choices_in, implies_adaptive

BY_SERVER = "its server"
_DEFAULT_MAX_BUDGET = 128_000


@frozen
class ModelSpec:
    """All that the picker and a request need to know about a model."""

    id: str
    host: Host
    mode: str
    advertised: tuple[str, ...]
    dialect: str
    off_support: str
    off_spelling: str
    spelling: Spelling  # Used on Chat Completions alone.
    default_on: bool
    budget: Budget | None
    max_output: int | None
    context: int | None
    configured_context: int | None
    images: bool | None  # None: nobody says, so the server is left to decide.
    pdfs: bool | None
    limit_field: str
    quirks: frozenset[str]
    known: bool  # False: nobody says how it thinks, and the rest is a guess.
    verified: bool  # False: unknown, or known only on another host.
    same_as: str  # The id of the model behind a deployment, else its own.
    maker: str | None  # The built-in provider that makes it.
    tools: bool | None  # Whether it can call them. None: nobody says.
    effort_items: bool  # A change of effort can go into the history, which keeps the cache.
    max_input: int | None
    source: LevelSource | None  # Of its levels. None where they are a guess.
    refused: tuple[str, ...] = ()

    @property
    def wire(self) -> str:
        return self.host.wire

    @property
    def default_limit(self) -> int | None:
        """The output limit to send when the user has set none."""
        if not (self.host.needs_output_limit and self.max_output):
            return None
        # Some lists give the whole context as the limit, which would leave no room for a prompt.
        is_whole = self.context and self.max_output >= self.context
        return self.max_output // 2 if is_whole else self.max_output

    @property
    def provenance(self) -> str:
        """A sentence on where its levels come from, and how old that is."""
        return self.source.sentence() if self.source else "Its levels are a guess."

    @cached_property
    def options(self) -> Options:
        return options_for(
            self.mode, self.advertised, self.wire, self.off_support, budget=self.budget
        )

    @property
    def choices(self) -> tuple[str, ...]:
        return choices_in(self.options)

    @property
    def picks(self) -> tuple[str, ...]:
        """The choices, and auto where there are enough for it to choose between."""
        return (*self.choices, *filter(None, [normalize_selection(AUTO, self.options)]))

    def takes(self, kind: str) -> bool:
        """Tell whether a file of this kind may be sent: text, image or pdf."""
        return {"image": self.images, "pdf": self.pdfs}.get(kind) is not False

    def takes_temperature(self, thinking: Config | None) -> bool:
        """Anthropic's API takes none at all. Claude and GPT take one only when not thinking."""
        if not WIRE_TRAITS[self.wire].takes_temperature:
            return False
        by_default = self.known and self.mode != "none" and self.default_on
        thinks = thinking.active if thinking else by_default
        return not thinks or (self.maker or self.host.name) not in ("anthropic", "openai")

    def resolve(self, choice: str) -> Config | None:
        """Return the thinking to send. With no choice, that is left to the server."""
        if not choice:
            return None
        return resolve_config(self.mode, self.advertised, self.options, choice, "", self.wire)

    def tokens_for(self, thinking: Config | None) -> int | None:
        """Return the budget that a request carries, or None if it carries none."""
        if thinking is None or not thinking.active:
            return None
        if thinking.budget is None and self.budget and self.dialect == "budget":
            return self.budget.tokens_for(thinking.effort or MEDIUM)
        return thinking.budget


def spec_for(
    model: str,
    host: Host,
    entry: ModelEntry | None = None,
    stated: ServerCapabilities | None = None,
    *,
    table: str | None = None,
    fetched: Path | None = None,
) -> ModelSpec:
    """Describe a model on a host. The user outranks the server, and that the catalog.

    `fetched` is the folder of refreshed tables, and `table` names one other than the host's own.
    """
    entry, stated = entry or ModelEntry(), stated or ServerCapabilities()
    host, placed = _placed(model, host, entry, table, fetched)
    for given in ((entry, stated), (entry, ServerCapabilities()), (ModelEntry(), stated)):
        try:
            return _spec(model, host, placed, *given)
        except ValueError:
            continue  # The limits leave no budget that fits.
    return _spec(model, host, Placed(ModelEntry()), ModelEntry(), ServerCapabilities())


def check_entry(model: str, host: Host, entry: ModelEntry) -> None:
    """Raise ValueError if a user's entry declares what its host cannot be sent."""
    host, placed = _placed(model, host, entry, None, None)
    wire, traits = host.wire, WIRE_TRAITS[host.wire]
    if entry.off_spelling and entry.off_spelling not in traits.off_spellings:
        accepted = ", ".join(traits.off_spellings)
        raise ValueError(f"off_spelling on the {wire} wire is one of {accepted}.")
    spelling = _spelling(host, ModelEntry(), entry)
    if (entry.dialect == "budget" or entry.names_budget) and not _has_budget(traits, spelling):
        raise ValueError(
            f"a provider of type {host.name} has no thinking budget. List tiers under efforts, "
            "or give it a type that has one, such as llamacpp or vllm."
        )
    if 0 < (entry.budget_min or 0) < traits.min_budget:
        raise ValueError(f"budget_min on the {wire} wire is {traits.min_budget:,} or more.")
    if canonical_mode(entry.mode) == "adaptive" and entry.dialect == "budget":
        raise ValueError('an adaptive model takes tiers. Use mode = "toggle" with budgets.')
    _spec(model, host, placed, entry, ServerCapabilities())


def without_refused(spec: ModelSpec, refused: Collection[str], entry: ModelEntry) -> ModelSpec:
    """Take refused choices out, but for those that the user's own entry declares."""
    gone = tuple(choice for choice in refused if not _vouches(entry, choice))
    if not gone or not spec.choices:
        return spec
    budget = spec.budget
    for tokens in filter(None, map(budget_of, gone)):
        budget = _narrowed(budget, tokens) if budget and spec.dialect == "budget" else None
    left = [choice for choice in spec.choices if choice not in gone]
    if spec.dialect == "budget":
        left = [c for c in left if c not in TIERS or (budget and budget.tokens_for(c) in budget)]

    spec = replace(spec, refused=gone, budget=budget)
    if left == [ON]:
        return replace(spec, mode="always")
    if not set(left) - {OFF}:
        return replace(spec, mode="none")
    return replace(
        spec,
        advertised=tuple(choice for choice in left if choice != ON),
        off_support=spec.off_support if OFF in left else "rejected",
    )


def _placed(
    model: str, host: Host, entry: ModelEntry, table: str | None, fetched: Path | None
) -> tuple[Host, Placed]:
    same_as = entry.same_as or model
    host = host.route(same_as)
    return host, place(same_as, host, table or host.name, fetched, is_named=bool(entry.same_as))


def _spec(
    model: str, host: Host, placed: Placed, entry: ModelEntry, stated: ServerCapabilities
) -> ModelSpec:
    same_as, row, traits = entry.same_as or model, placed.row, WIRE_TRAITS[host.wire]
    source, told = placed.source, True
    if any((entry.mode, entry.efforts, entry.dialect, entry.names_budget)):
        source = LevelSource("your config")
    elif stated.thinks is not None:
        source = LevelSource(BY_SERVER)
    else:
        told = False
    inherited = placed.entry if source else with_guess(placed.entry, same_as, host)
    declared = _corrected(with_capabilities(inherited, stated, host), entry)
    spelling = _spelling(host, declared, entry)
    if not _has_budget(traits, spelling):
        declared = replace(declared.without_budget(), dialect="tier")

    mode = resolve_mode(declared.mode, True, same_as)
    advertised = tuple(declared.efforts or ())
    dialect = _dialect(declared, mode, traits)
    if traits.tiers_need_adaptive and mode in ("toggle", "adaptive"):
        if mode == "toggle" and not declared.off_support:
            declared = replace(declared, off_support="accepted")
        mode = "adaptive" if dialect == "tier" else "toggle"
    budget = _budget(declared, dialect, traits)
    if budget and dialect == "budget":
        advertised = _within(budget, options_for(mode, advertised, host.wire).efforts, advertised)

    openai_direct = placed.maker == "openai" and host.name == COMPATIBLE
    pdfs = True if host.reads_pdfs and entry.pdfs is None else declared.pdfs
    return ModelSpec(
        id=model,
        host=host,
        mode=mode,
        advertised=advertised,
        dialect=dialect,
        off_support=declared.off_support or "",
        off_spelling=declared.off_spelling or traits.off_spellings[0],
        spelling=spelling,
        default_on=default_on(declared.default_on),
        budget=budget,
        max_output=declared.max_output,
        context=declared.context,
        images=declared.images,
        pdfs=pdfs if host.carries_pdfs else False,
        configured_context=stated.configured_context,
        limit_field="max_completion_tokens" if openai_direct else host.limit_field,
        quirks=frozenset((*stated.quirks, *(row.quirks if row else ()), *quirks_of(same_as, host))),
        known=source is not None,
        verified=told or placed.verified,
        same_as=same_as,
        maker=placed.maker or likely_maker(bare_name(same_as)) or None,
        tools=declared.tools,
        effort_items=bool(row and row.effort_items and HOSTS[row.home].wire == host.wire),
        # A context that the user sets is meant to be used.
        max_input=entry.max_input if entry.context else declared.max_input,
        source=source,
    )


def _corrected(row: ModelEntry, entry: ModelEntry) -> ModelEntry:
    changes = {f.name: v for f in fields(ModelEntry) if (v := getattr(entry, f.name)) is not None}
    # What the user left out must not overrule what they wrote.
    if entry.efforts is not None:
        changes.setdefault("off_support", "")
        if row.mode in ("none", "always"):
            changes.setdefault("mode", None)
    if entry.mode not in (None, row.mode):
        changes.setdefault("dialect", None)
    return replace(row, **changes)


def _spelling(host: Host, declared: ModelEntry, entry: ModelEntry) -> Spelling:
    """The user's spelling, else the host's, else that of the model's own maker."""
    own = SPELLINGS.get(declared.off_spelling or "", SPELLINGS["none"])
    if host.spelling is None:
        return own
    # A table's row is about this very host, while a checked row's spelling is its maker's.
    if not (entry.off_spelling or (isinstance(declared, TableRow) and declared.off_spelling)):
        return host.spelling
    return replace(own, budget=host.spelling.budget, with_budget=host.spelling.with_budget)


def _has_budget(traits: WireTraits, spelling: Spelling) -> bool:
    return bool(spelling.budget) if traits.spelled_by_host else traits.has_budget


def _dialect(declared: ModelEntry, mode: str, traits: WireTraits) -> str:
    if declared.dialect:
        return declared.dialect
    if traits.tiers_need_adaptive and mode == "toggle":
        adaptive = implies_adaptive(declared.efforts or ()) and not declared.names_budget
        return "tier" if adaptive else "budget"
    return "tier"


def _budget(declared: ModelEntry, dialect: str, traits: WireTraits) -> Budget | None:
    if dialect != "budget" and not declared.names_budget:
        return None
    minimum = declared.budget_min or MIN_CLAUDE_BUDGET
    maximum = declared.budget_max or _DEFAULT_MAX_BUDGET
    if declared.max_output:
        maximum = min(maximum, declared.max_output - 1)
    if minimum > maximum:
        raise ValueError(
            f"no budget fits from {minimum:,} to {maximum:,} tokens. "
            "Lower budget_min, or raise budget_max and max_output."
        )
    by_table = traits.tiers_need_adaptive and not declared.budget_max
    return Budget(minimum, maximum, declared.budget_family or ("default" if by_table else ""))


def _within(budget: Budget, tiers: tuple[str, ...], advertised: tuple[str, ...]) -> tuple[str, ...]:
    """Drop the tiers whose budget the model would refuse."""
    fitting = tuple(tier for tier in tiers if budget.tokens_for(tier) in budget)
    if not fitting and (tiers or budget.tokens_for(MEDIUM) not in budget):
        raise ValueError(
            f"no level's budget lies from {budget.minimum:,} to {budget.maximum:,} tokens. "
            "Raise max_output, or set budget_max to spread the levels over that range."
        )
    return (OFF, *fitting) if OFF in advertised else fitting


def _vouches(entry: ModelEntry, choice: str) -> bool:
    if budget_of(choice):
        return entry.names_budget
    if choice == OFF and entry.off_support:
        return entry.off_support != "rejected"
    return entry.efforts == [OFF] or choice in (entry.efforts or ())


def _narrowed(budget: Budget, tokens: int) -> Budget:
    """Where every tier is a budget, a refused one was too small or too large."""
    if tokens not in budget:
        return budget
    if tokens < budget.tokens_for(MEDIUM):
        return replace(budget, minimum=tokens + 1)
    return replace(budget, maximum=tokens - 1)

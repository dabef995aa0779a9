"""The words of the levels, the picker and the status bar, by translation key."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.reasoning.levels import TIERS, budget_of, spoken

LOCALES = Path(__file__).parent
_TRADITIONAL = {"hant", "tw", "hk", "mo"}

ENGLISH_WORDS = {
    "thousands": ",",
    "effort.off.label": "off",
    "effort.off.description": "No thinking: the quickest and cheapest answer",
    "effort.on.label": "on",
    "effort.on.description": "Thinks first; the model decides for how long",
    "effort.minimal.label": "minimal",
    "effort.minimal.description": "Barely thinks: lookups and rewording",
    "effort.low.label": "low",
    "effort.low.description": "A short think: simple questions, small edits",
    "effort.medium.label": "medium",
    "effort.medium.description": "Balances depth and wait: everyday work",
    "effort.high.label": "high",
    "effort.high.description": "Works it through: hard bugs, design, proofs",
    "effort.xhigh.label": "xhigh",
    "effort.xhigh.description": "Thinks at length: problems that high gets wrong",
    "effort.max.label": "max",
    "effort.max.description": "All the thinking it has: the slowest and dearest",
    "effort.auto.label": "auto",
    "effort.auto.description": "Thinks hard only when the prompt looks hard",
    "effort.budget.label": "{tokens} tokens",
    "effort.budget.description": "Thinks for up to {tokens} tokens",
    "effort.default.label": "server default",
    "effort.default.description": "The server decides whether and how hard to think",
    "effort.always.label": "always thinks",
    "effort.always.description": "It always thinks, and has no control for that.",
    "effort.never.label": "no thinking",
    "effort.never.description": "It does not think, so there is nothing to set.",
    "effort.refused.label": "server default",
    "effort.refused.description": "Its server has refused every level, so none is sent.",
    "effort.unverified": "{text} (unverified)",
    "picker.title": "Model and effort",
    "picker.keys": "{model} model · {effort} effort · {choose} takes both · {close} leaves",
    "picker.model": "Model",
    "picker.effort": "Effort",
    "picker.wait": "Wait",
    "picker.cost": "Cost",
    "picker.sends": "Sends",
    "picker.filter": "type to filter, or any model's id",
    "picker.asking": "asking {names}…",
    "picker.no_match": "No model matches.",
    "picker.no_models": "Type the id of the server's model.",
    "picker.no_field": "no thinking field",
    "picker.or": " or ",
    "picker.by_prompt": "{levels}, by the prompt",
    "picker.not_honoured": "! This server has not honoured it lately",
    "picker.in_use": "in use",
    "picker.as_typed": "as typed",
    "picker.needs": "needs {key}",
    "picker.keyless": "no key",
    "picker.not_answering": "not answering",
    "picker.key_refused": "key refused",
    "picker.to_download": "to download",
    "picker.legend": "$ for 1M tokens in/out · context · levels",
    "picker.source": "Source",
    "picker.key": "Key",
    "picker.free": "free",
    "picker.recent": "recent",
    "picker.refresh": "{key} fetches the latest list.",
    "picker.lost_cache": "This change loses a prompt cache of {tokens} tokens",
    "picker.lost_cache_cost": "{text}: {usd}, once",
    "picker.no_key": "{variable} is not set. {key} lets you paste a key.",
    "picker.key_help": (
        "Paste your key for {provider}. It is used until you quit, and is not saved. "
        "To keep it, set {variable} or run zeph-tui --init."
    ),
    "picker.pasted_key": "Pasted. To replace it, paste another.",
    "picker.key_keys": "{choose} goes on · {close} goes back",
    "picker.bad_key": "That holds a space or a character that no key has. Copy it again.",
    "picker.not_a_model": "That looks like a key. First move to a model that needs one",
    "status.no_model": "no model",
    "status.fill": "{share} of {window}",
    "status.tokens": "{tokens} tokens",
    "status.private": "private",
    "status.not_saved": "not saved",
    "status.loading": "Loading the model…",
    "status.looking": "Looking for a model…",
    "status.quit_again": "{key} again quits",
    "status.quit_and_stop": "{key} again quits, and stops the other chats",
    "status.background": "{count} in /jobs",
    "status.pending": "pending",
    "status.pending_step": "pending: next step",
    "status.pending_message": "pending: needs a message",
    "status.pending_turn": "pending: next turn",
    "tabs.new": "New chat",
    "tabs.private": "Private chat",
    "status.draft_back": "Your unsent draft is back",
    "status.marked_good": "Marked good",
    "status.marked_bad": "Marked bad",
    "status.unmarked": "Mark removed",
    "hint.page-down": "{key} more",
    "hint.to-bottom": "{key} follows",
    "hint.queue": "{key} queues",
    "hint.stop": "{key} stops",
    "hint.answer-now": "{key} answers now at {level}",
    "hint.earlier-prompt": "{key} edits queued",
    "hint.new-line": "{key} new line",
    "hint.complete": "{key} messages",
    "hint.toggle-thinking": "{key} thinking",
    "hint.model": "{key} model",
    "hint.help": "{key} help",
}


class Words:
    """One language. What it lacks comes in English."""

    def __init__(self, translated: Mapping[str, str]) -> None:
        self._words = {**ENGLISH_WORDS, **translated}

    def __call__(self, name: str, **values: object) -> str:
        return self._words[name].format(**values)

    def label(self, choice: str) -> str:
        tier = TIERS.get(choice)
        return self(tier.label_key) if tier else self._other(choice, "label")

    def description(self, choice: str) -> str:
        tier = TIERS.get(choice)
        return self(tier.description_key) if tier else self._other(choice, "description")

    def without_control(self, spec: ModelSpec, part: str = "label") -> str:
        """Return what stands in for the effort on a model that offers no choice."""
        kind = "always" if spec.options.supported else "refused" if spec.refused else "never"
        return self(f"effort.{kind}.{part}")

    def _other(self, choice: str, part: str) -> str:
        tokens = budget_of(choice)
        name = "budget" if tokens is not None else spoken(choice) or "default"
        number = f"{tokens or 0:,}".replace(",", self("thousands"))
        return self(f"effort.{name}.{part}", tokens=number)


# Messages are in English, and name a level by the word that is typed for it.
ENGLISH = Words({})
label, description = ENGLISH.label, ENGLISH.description


def offered(spec: ModelSpec) -> str:
    """Return a model's choices as a cell of a table."""
    if not spec.choices:
        return ENGLISH.without_control(spec)
    words = " ".join(map(spoken, spec.choices))
    if budget := spec.options.budget:
        words += f", or {budget.minimum:,} to {budget.maximum:,} tokens"
    return words if spec.verified else ENGLISH("effort.unverified", text=words)


def languages() -> list[str]:
    return ["en", *sorted(file.stem for file in LOCALES.glob("*.toml"))]


def _words_in(locale: str) -> Words | None:
    """Return the words for a name such as es_MX.UTF-8, whether or not the system has it."""
    language, *rest = re.split(r"[-_.@]", locale.strip().lower())
    if language in ("", "en", "c", "posix"):
        return ENGLISH
    is_traditional = language == "zh" and "hans" not in rest and _TRADITIONAL.intersection(rest)
    if is_traditional or language not in languages():
        return None
    return Words(tomllib.loads((LOCALES / f"{language}.toml").read_text("utf-8")))


def words_for(configured: str, file: Path | None) -> tuple[Words, str]:
    """Return the config's language, else the system's, and a warning if the config's is unknown."""
    if configured.strip() and (words := _words_in(configured)):
        return words, ""
    given = (os.environ.get(name, "") for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    words = _words_in(next(filter(None, given), "")) or ENGLISH
    warning = f"{file}: language: there is no {configured[:40]!r}. Use {', '.join(languages())}."
    return words, warning if configured.strip() else ""

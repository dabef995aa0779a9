"""What earlier runs learned of servers. Each file may be lost, at the cost of learning it again."""

import time
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from zeph_tui import __version__
from zeph_tui.catalog.capabilities import Listing, ServerCapabilities
from zeph_tui.config.files import cache_folder, data_folder, recall_json, remember_json
from zeph_tui.config.values import read_model_id
from zeph_tui.providers.lenient import flag_at, object_at, objects_at, size_at, text_at, words_at

# Models gain levels and gateways get fixed, so an observation is forgotten in time.
KEPT_DAYS = 14
# One reply with no tag proves little. After this many in a row, the server has changed.
_MAX_MISSES = 3


def _listing_file(identity: str) -> Path:
    return cache_folder() / "listings" / f"{zlib.crc32(identity.encode(errors='replace')):08x}.json"


def recall_listing(identity: str) -> Listing:
    stored = recall_json(_listing_file(identity))
    # Another version may have read the server's words differently.
    if (stored.get("server"), stored.get("version")) != (identity, __version__):
        return Listing()
    return Listing(
        kind=text_at(stored, "kind"),
        models={model: _stated(facts) for model, facts in object_at(stored, "models").items()},
        serves_any_id=bool(flag_at(stored, "serves_any_id")),
        asked_at=size_at(stored, "asked_at") or 0,
        asked_about=tuple(words_at(stored, "asked_about")),
    )


def remember_listing(identity: str, listing: Listing) -> None:
    stored = asdict(listing) | {"server": identity, "version": __version__}
    stored["asked_at"] = int(listing.asked_at)
    remember_json(_listing_file(identity), stored)


def _stated(facts: Any) -> ServerCapabilities:
    """Read field by field, so that a damaged file cannot bring in a value of the wrong type."""
    has_tiers = isinstance(facts, dict) and facts.get("tiers") is not None
    return ServerCapabilities(
        thinks=flag_at(facts, "thinks"),
        tiers=tuple(words_at(facts, "tiers")) if has_tiers else None,
        can_disable=flag_at(facts, "can_disable"),
        takes_budget=flag_at(facts, "takes_budget"),
        dialect=text_at(facts, "dialect") or None,
        off_spelling=text_at(facts, "off_spelling") or None,
        default_on=flag_at(facts, "default_on"),
        max_output=size_at(facts, "max_output"),
        context=size_at(facts, "context"),
        configured_context=size_at(facts, "configured_context"),
        images=flag_at(facts, "images"),
        pdfs=flag_at(facts, "pdfs"),
        tools=flag_at(facts, "tools"),
        quirks=tuple(words_at(facts, "quirks")),
    )


class _Observation(NamedTuple):
    server: str
    model: str
    choice: str
    at: int


class ObservationLog:
    """One thing that servers have lately done with a choice, such as refuse it, in a file."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._file = data_folder() / f"{kind}.json"
        self._known: list[_Observation] | None = None

    def at(self, server: str) -> dict[str, tuple[str, ...]]:
        """Return the choices by model."""
        self._known = self._read() if self._known is None else self._known
        choices: dict[str, tuple[str, ...]] = {}
        for each in (each for each in self._known if each.server == server):
            choices[each.model] = (*choices.get(each.model, ()), each.choice)
        return choices

    def learn(self, server: str, model: str, choice: str, *, saves: bool = True) -> None:
        new = _Observation(server, model, choice, int(time.time()))
        stored = self._read()  # Another window may have added to it.
        self._known = [*(stored if self._known is None else self._known), new]
        if saves:
            self._write([*(old for old in stored if old[:3] != new[:3]), new])

    def forget(self) -> None:
        self._known = []
        if self._file.exists():
            self._write([])

    def _read(self) -> list[_Observation]:
        observations = (
            _Observation(
                text_at(item, "server"),
                text_at(item, "model"),
                text_at(item, "choice"),
                size_at(item, "at") or 0,
            )
            for item in objects_at(recall_json(self._file), self._kind)
        )
        return [each for each in observations if abs(time.time() - each.at) < KEPT_DAYS * 86_400]

    def _write(self, observations: list[_Observation]) -> None:
        remember_json(self._file, {self._kind: [each._asdict() for each in observations]})


def _open_tags_file() -> Path:
    return data_folder() / "think-tags.json"


class OpenTag:
    """Whether a model's chat template opens the think tag itself.

    With thinking off the template differs, so that counts apart.
    """

    def __init__(self, server: str, model: str, *, off: bool) -> None:
        self._name = f"{server} {model} off" if off else f"{server} {model}"
        self._credit = size_at(recall_json(_open_tags_file()), self._name) or 0

    @property
    def is_expected(self) -> bool:
        return self._credit > 0

    def note(self, *, seen: bool) -> None:
        credit = _MAX_MISSES if seen else max(0, self._credit - 1)
        if credit != self._credit:
            self._credit = credit
            known = recall_json(_open_tags_file()) | {self._name: credit}
            remember_json(_open_tags_file(), {name: left for name, left in known.items() if left})


def forget_open_tags() -> None:
    if _open_tags_file().exists():
        remember_json(_open_tags_file(), {})


def _last_used_file() -> Path:
    return data_folder() / "last-model.json"


def recall_last_used() -> tuple[str, str]:
    """Return the provider and the model that answered last, or two empty strings."""
    stored = recall_json(_last_used_file())
    try:
        return str(stored["provider"]), read_model_id(stored["model"])
    except (ValueError, LookupError):
        return "", ""


def remember_last_used(provider: str, model: str) -> None:
    if recall_last_used() != (provider, model):
        remember_json(_last_used_file(), {"provider": provider, "model": model})

"""The fields that a request can do without, where a model or an account may not have them."""

from collections.abc import Collection, Iterable

from zeph_tui.base.errors import ProviderError
from zeph_tui.discovery.cache import ObservationLog
from zeph_tui.providers.errors.causes import (
    is_about_effort_item,
    is_about_temperature,
    refused_field,
    refused_parts,
    suspected_parts,
)
from zeph_tui.providers.request import Request
from zeph_tui.providers.spare_parts import NEW_FILES, SIGNED, SPARE_PARTS
from zeph_tui.reasoning.levels import OFF
from zeph_tui.selection.selection import Selection

EFFORT_ITEMS = "effort items"  # Remembered among the fields, though it is none.

_SUMMARY = "reasoning.summary"
_NOTICES = {
    EFFORT_ITEMS: (
        "The server refused a change of effort inside the history, so it was sent the "
        "usual way. The effort is the same, but the prompt cache starts again."
    ),
    _SUMMARY: (
        "The server refused to summarize its thinking, so none is shown. The effort is the same."
    ),
}
_LOSSES = {
    "stream_options": "Token counts may be missing.",
    "cache_control": "The history may not be cached.",
    "store": "The server may keep the chat.",
    "max_tokens": "Long replies may be cut.",
    "max_completion_tokens": "Long replies may be cut.",
}


def to_leave_out(
    error: ProviderError, request: Request, *, keeps_new_files: bool, may_guess: bool
) -> list[str]:
    """Return the fields, or the parts of the history, that a refused request may pass without.

    If the error names none, the old thinking goes first, which costs least, and then all the rest.
    """
    kept = NEW_FILES if keeps_new_files else ()
    parts = (part for part in refused_parts(error, request) if part not in kept)
    if named := refused_field(error, request) or next(parts, None):
        return [named]
    if request.effort_by_item and is_about_effort_item(error):
        return [EFFORT_ITEMS]
    suspects = [part for part in suspected_parts(error, request) if may_guess and part not in kept]
    return [SIGNED] if SIGNED in suspects else suspects


def notice_of_dropping(field: str, refused: Collection[str]) -> str:
    """Of several parts that a request went without, any one may have been the cause."""
    if field in SPARE_PARTS:
        is_sure = len(SPARE_PARTS.keys() & refused) == 1
        return f"The server {'refused' if is_sure else 'may have refused'} {SPARE_PARTS[field]}."
    loss = _LOSSES.get(field, "The effort is the same.")
    return _NOTICES.get(field) or f"The server refused {field}, so that field is left out. {loss}"


class OptionalFields:
    """Each is left out with one notice. The effort never is."""

    def __init__(self) -> None:
        self._dropped = ObservationLog("dropped-fields")
        self._without_temperature: set[tuple[str, bool]] = set()
        self._mentioned: set[str] = set()

    def dropped(self, selection: Selection) -> tuple[str, ...]:
        """Return the fields that nobody asked for, and that this model's server has refused."""
        return self._dropped.at(selection.provider.identity).get(selection.model, ())

    def has_effort_items(self, selection: Selection) -> bool:
        return selection.spec.effort_items and EFFORT_ITEMS not in self.dropped(selection)

    def remember(self, selection: Selection, fields: Iterable[str], *, saves: bool) -> None:
        for field in (f for f in fields if f not in SPARE_PARTS):  # A chat remembers those itself.
            # An account is refused summaries only until it is verified, so each run asks again.
            lasts = saves and field != _SUMMARY
            self._dropped.learn(selection.provider.identity, selection.model, field, saves=lasts)

    def forget(self) -> None:
        self._dropped.forget()

    def temperature(self, selection: Selection) -> float | None:
        is_taken = selection.spec.takes_temperature(selection.thinking)
        if is_taken and _place_of(selection) not in self._without_temperature:
            return selection.provider.entry.temperature
        return None

    def drop_temperature(self, error: ProviderError, selection: Selection) -> bool:
        """Do without it for this run, if an error is about it. Return whether that is news."""
        if not is_about_temperature(error) or self.temperature(selection) is None:
            return False
        self._without_temperature.add(_place_of(selection))
        return True

    def pop_notice(self, selection: Selection) -> str:
        """Return a sentence the first time that a model's temperature is left out, else ""."""
        is_set = selection.provider.entry.temperature is not None
        is_left_out = is_set and self.temperature(selection) is None
        if not is_left_out or selection.title in self._mentioned:
            return ""
        self._mentioned.add(selection.title)
        spec = selection.spec
        off_helps = OFF in spec.choices and spec.takes_temperature(spec.resolve(OFF))
        when = " while it thinks" if off_helps and selection.sent != OFF else ""
        return f"The temperature is left out: {selection.model} takes none{when}."


def _place_of(selection: Selection) -> tuple[str, bool]:
    """A model that refuses a temperature while it thinks may take one with thinking off."""
    return selection.title, selection.sent == OFF

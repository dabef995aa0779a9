"""Under the picker's list: the highlighted model's levels, and what choosing one would do."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping

from rich.cells import cell_len, set_cell_size
from rich.style import Style
from rich.text import Text

from zeph_tui.base.messages import Json
from zeph_tui.base.text import printable
from zeph_tui.chat.costs.pricing import dollars, total_of
from zeph_tui.chat.costs.prompt_cache import lost_cache
from zeph_tui.chat.costs.track_record import Usual
from zeph_tui.locales import Words
from zeph_tui.reasoning.levels import AUTO
from zeph_tui.reasoning.options import USUAL_TIERS
from zeph_tui.selection.selection import Selection
from zeph_tui.triage.levels import nearest_offered
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.overlays.picker_state import PickerState
from zeph_tui.ui.render.lines import CONSOLE
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.receipt import seconds

_LABELS = ("model", "effort", "wait", "cost", "sends", "source", "key")


class PickerDetails:
    def __init__(
        self, words: Words, keymap: Keymap, records: Mapping[str, Mapping[str, Usual]]
    ) -> None:
        self._words = words
        self._keymap = keymap
        self._records = records
        self._margin = max(cell_len(words(f"picker.{name}")) for name in _LABELS) + 2

    def lines(self, state: PickerState, width: int, *, is_brief: bool) -> Iterator[Text]:
        words = self._words
        if not state.rows:
            yield Text(
                words("picker.no_match" if state.query else "picker.no_models"), STYLES.muted
            )
            return
        selection = state.outcome[0]
        if state.stops:
            breaches = state.session.not_honoured(selection)
            yield from self._scale(state.stops, selection, breaches, width, is_brief)
            about = words.description(selection.effective)
            if not selection.spec.verified:
                about = words("effort.unverified", text=about)
            parts = [] if is_brief else [("", Text(about, STYLES.text))]
            if selection.effective in breaches:
                parts = [("", Text(words("picker.not_honoured"), STYLES.warning))]
        else:
            about = words.without_control(selection.spec, "description")
            parts = [("effort", Text(about, STYLES.text))]
        sends = ", ".join(_assignments(selection.wire_fields)) or words("picker.no_field")
        if selection.effective == AUTO:
            levels = dict.fromkeys(
                nearest_offered(tier, selection.spec.choices) for tier in USUAL_TIERS
            )
            either = words("picker.or").join(map(words.label, levels))
            sends = words("picker.by_prompt", levels=either)
        parts.append(("sends", Text(sends, STYLES.accent)))
        if not is_brief:
            parts += self._notes(state, selection)
        yield from self.labelled(parts, width)

    def _notes(self, state: PickerState, selection: Selection) -> Iterator[tuple[str, Text]]:
        words, spec = self._words, selection.spec
        source = Text(printable(spec.provenance), STYLES.muted)
        if selection.provider.may_be_listed_later(selection.model):
            key = self._keymap.label("refresh")
            source.append(f" {words('picker.refresh', key=key)}", STYLES.text)
        yield "source", source
        session = state.session
        if lost := lost_cache(session.last_turn, selection, session.runtime.optional_fields):
            said = words(
                "picker.lost_cache", tokens=f"{lost.tokens:,}".replace(",", words("thousands"))
            )
            if lost.usd:
                said = words("picker.lost_cache_cost", text=said, usd=dollars(lost.usd))
            yield "", Text(said, STYLES.warning)
        if not selection.provider.has_key:
            needs = words(
                "picker.no_key",
                variable=selection.provider.key_source,
                key=self._keymap.picker.label("choose"),
            )
            yield "key", Text(printable(needs), STYLES.warning)
        elif selection.provider.pasted_key:
            yield "key", Text(words("picker.pasted_key"), STYLES.muted)

    def labelled(self, parts: Iterable[tuple[str, Text]], width: int) -> Iterator[Text]:
        for name, text in parts:
            for line in text.wrap(CONSOLE, max(width - self._margin, 1)):
                yield Text.assemble(self.label(name), line)
                name = ""

    def label(self, name: str) -> tuple[str, Style]:
        text = self._words(f"picker.{name}") if name else ""
        return set_cell_size(text, self._margin), STYLES.muted

    def _scale(
        self,
        stops: list[str],
        selection: Selection,
        breaches: Collection[str],
        width: int,
        is_brief: bool,
    ) -> Iterator[Text]:
        """Draw the levels, each over the user's median wait and cost at it."""
        record = self._records.get(selection.title, {})
        usual = [record.get(stop, Usual()) for stop in stops]
        figures = {
            "wait": ["" if u.wait is None else seconds(u.wait) for u in usual],
            "cost": [str(total_of([u.cost])) for u in usual],
        }
        rows = {
            "effort": [self._stop(stop, selection.effective, stop in breaches) for stop in stops]
        }
        rows |= {
            name: [Text(f" {cell}", STYLES.muted) for cell in cells]
            for name, cells in figures.items()
            if any(cells) and not is_brief
        }
        widths = [max(cells[n].cell_len for cells in rows.values()) for n in range(len(stops))]
        for group in _fitting(widths, width - self._margin - is_brief):
            if is_brief and selection.effective not in [stops[n] for n in group]:
                continue
            for name, cells in rows.items():
                for n in group:
                    cells[n].truncate(widths[n], pad=True)
                line = Text(" ").join(cells[n] for n in group)
                if is_brief and group[-1] < len(stops) - 1:
                    line.append("›", STYLES.muted)
                if line.plain.strip():
                    yield Text.assemble(self.label(name), line)

    def _stop(self, stop: str, chosen: str, is_breached: bool) -> Text:
        # Brackets as well as colour, which some terminals and some eyes lack.
        name = self._words.label(stop) + ("!" if is_breached else "")
        if stop == chosen:
            return Text.assemble((f"[{name}]", STYLES.effort(stop) + Style(reverse=True)))
        return Text(f" {name} ", STYLES.warning if is_breached else STYLES.text)


def _fitting(widths: list[int], room: int) -> list[list[int]]:
    """Share columns out over as few lines as hold them."""
    groups: list[list[int]] = [[]]
    for n, width in enumerate(widths):
        if groups[-1] and sum(widths[m] + 1 for m in groups[-1]) + width > room:
            groups.append([])
        groups[-1].append(n)
    return groups


def _assignments(fields: Json, path: str = "") -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _assignments(value, f"{path}{name}.")
        else:
            yield f"{path}{name}={json.dumps(value)}"

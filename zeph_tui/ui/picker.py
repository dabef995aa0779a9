"""One picker for the model and the effort."""

import asyncio
import json
from collections.abc import Callable, Collection, Iterator

from rich.style import Style
from rich.text import Text
from textual import events

from zeph_tui.chat import Selection, Session
from zeph_tui.chat.costs import dollars
from zeph_tui.chat.track_record import Usual, track_record
from zeph_tui.providers.events import Json
from zeph_tui.reasoning.levels import AUTO
from zeph_tui.reasoning.options import USUAL_TIERS
from zeph_tui.strings import description, label
from zeph_tui.text import printable
from zeph_tui.triage.levels import nearest_offered
from zeph_tui.ui.menu import menu_rows
from zeph_tui.ui.overlay import Overlay, one_field, retyped
from zeph_tui.ui.picker_state import PickerState
from zeph_tui.ui.receipt import seconds
from zeph_tui.ui.render.inks import Inks
from zeph_tui.ui.render.lines import CONSOLE

_MODEL_KEYS = {"up": -1, "down": 1, "ctrl+p": -1, "ctrl+n": 1, "pageup": -8, "pagedown": 8}
_EFFORT_KEYS = {"left": -1, "right": 1}
_CLOSING_KEYS = ("escape", "ctrl+c", "ctrl+t")
_DETAIL_ROWS = 4
_LABEL_WIDTH = len("Effort  ")


class Picker(Overlay):
    def __init__(self, inks: Inks, closed: Callable[[tuple[Selection, str] | None], None]) -> None:
        super().__init__()
        self._inks = inks
        self._report_outcome = closed
        self.state: PickerState | None = None
        self._records: dict[str, dict[str, Usual]] = {}  # By model and provider.
        self.border_title = "Model and effort"
        self.border_subtitle = "↑↓ model · ←→ effort · Enter takes both · Esc leaves"

    def open(self, session: Session) -> None:
        self.state = PickerState(session)
        self._records.clear()
        self.set_open(True)
        self._show()

    def reload(self) -> None:
        if self.state:
            self.state.reload()
            self._show()

    def take_text(self, text: str) -> None:
        if self.state:
            self.state.filter(self.state.query + one_field(text.strip()))
            self._show()

    def take_key(self, event: events.Key) -> None:
        state, key = self.state, event.key
        if state is None:
            return
        if key in _CLOSING_KEYS or (key == "enter" and state.rows):
            self.state = None
            self.set_open(False)
            self._report_outcome(state.outcome if key == "enter" else None)
        elif key in _MODEL_KEYS:
            state.move(_MODEL_KEYS[key])
        elif key in _EFFORT_KEYS:
            state.shift_effort(_EFFORT_KEYS[key])
        elif (query := retyped(state.query, event)) != state.query:
            state.filter(query)
        self._show()

    def _show(self) -> None:
        """Repaint, and look up the user's record on a model when it is first highlighted."""

        async def look_up(session: Session, selection: Selection) -> None:
            record = await asyncio.to_thread(track_record, session.store, selection)
            self._records[selection.title] = record
            self.refresh()

        self.refresh()
        state = self.state
        if state and state.rows and (selection := state.outcome[0]).title not in self._records:
            self._records[selection.title] = {}
            self.app.run_worker(look_up(state.session, selection), name="track record")

    def render(self) -> Text:
        state, inks = self.state, self._inks
        width, height = self.size
        if state is None or not width:
            return Text()
        hint = "" if state.query else "type to filter, or any model's id"
        search = Text.assemble(
            ("Model   ", inks.muted),
            (state.query, inks.strong),
            ("▏", inks.accent),
            (hint, inks.muted),
        )
        search.truncate(width, overflow="ellipsis")
        details = list(self._details(state, width))
        details += [Text()] * (_DETAIL_ROWS - len(details))
        room = max(height - len(details) - 2, 1)
        rows = [(model, state.note(provider, model)) for provider, model in state.rows]
        listing = menu_rows(rows, state.index, room, width, inks)
        listing += [Text()] * (room - len(listing))
        place = f" {state.index + 1}/{len(rows)}" if rows else ""
        if asking := ", ".join(state.still_asking):
            place = f" asking {asking}…{place}"[-width:]
        rule = Text.assemble(("─" * (width - len(place)), inks.border), (place, inks.muted))
        return Text("\n").join([search, *listing, rule, *details])

    def _details(self, state: PickerState, width: int) -> Iterator[Text]:
        inks = self._inks
        if not state.rows:
            advice = "No model matches." if state.query else "Type the id of the server's model."
            yield Text(advice, inks.muted)
            return
        selection = state.outcome[0]
        if state.stops:
            breaches = state.session.breaches.at(selection)
            yield from self._scale(state.stops, selection, breaches, width)
            about = description(selection.choice)
            if not selection.spec.verified:
                about += " (unverified)"
            parts = [("", Text(about, inks.text))]
            if breach := breaches.get(selection.choice):
                parts = [("", Text(printable(f"! {breach}"), inks.warning))]
        else:
            parts = [("Effort", Text(selection.offer, inks.text))]
        sends = ", ".join(_assignments(selection.wire_fields)) or "no thinking field"
        if selection.choice == AUTO:
            levels = dict.fromkeys(
                nearest_offered(tier, selection.spec.choices) for tier in USUAL_TIERS
            )
            sends = f"{' or '.join(map(label, levels))}, by the prompt"
        for name, text in [*parts, ("Sends", Text(sends, inks.accent))]:
            for line in text.wrap(CONSOLE, max(width - _LABEL_WIDTH, 1)):
                yield Text.assemble((name.ljust(_LABEL_WIDTH), inks.muted), line)
                name = ""

    def _scale(
        self, stops: list[str], selection: Selection, breaches: Collection[str], width: int
    ) -> Iterator[Text]:
        """Draw the levels, each over the user's median wait and cost at it."""
        record, inks = self._records.get(selection.title, {}), self._inks
        usual = [record.get(stop, Usual(0, None, None, None)) for stop in stops]
        figures = {
            "Wait": ["" if u.wait is None else seconds(u.wait) for u in usual],
            "Cost": ["" if u.usd is None else dollars(u.usd) for u in usual],
        }
        rows = {"Effort": [self._stop(stop, selection.choice, stop in breaches) for stop in stops]}
        rows |= {
            name: [Text(f" {cell}", inks.muted) for cell in cells]
            for name, cells in figures.items()
            if any(cells)
        }
        widths = [max(cells[n].cell_len for cells in rows.values()) for n in range(len(stops))]
        for group in _fitting(widths, width - _LABEL_WIDTH):
            for name, cells in rows.items():
                for n in group:
                    cells[n].truncate(widths[n], pad=True)
                shown = "" if name == "Effort" and group[0] else name
                line = Text(" ").join(cells[n] for n in group)
                yield Text.assemble((shown.ljust(_LABEL_WIDTH), inks.muted), line)

    def _stop(self, stop: str, chosen: str, is_breached: bool) -> Text:
        # Brackets as well as colour, which some terminals and some eyes lack.
        name = label(stop) + "!" * is_breached
        if stop == chosen:
            return Text.assemble((f"[{name}]", self._inks.effort(stop) + Style(reverse=True)))
        return Text(f" {name} ", self._inks.warning if is_breached else self._inks.text)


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

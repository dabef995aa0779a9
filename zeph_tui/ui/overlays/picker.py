"""One picker for the model and the effort."""

import asyncio

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.widget import Widget

from zeph_tui.base.text import printable
from zeph_tui.chat.context.window import rounded
from zeph_tui.chat.costs.track_record import Usual, track_record
from zeph_tui.chat.session import Session
from zeph_tui.commands import Frontend
from zeph_tui.commands.models import switch
from zeph_tui.config.providers import Provider
from zeph_tui.config.secrets import may_be_key
from zeph_tui.locales import Words
from zeph_tui.selection.selection import Selection
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.overlays.overlay import Overlay, list_step, one_field, retyped
from zeph_tui.ui.overlays.picker_details import PickerDetails
from zeph_tui.ui.overlays.picker_state import PickerState
from zeph_tui.ui.panels.panel import first_visible, menu_rows
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.widget import Transcript

_PAGE = 8
_EFFORT_STEPS = {"less-effort": -1, "more-effort": 1}
_DETAIL_ROWS, _MIN_MODELS = 5, 3

_GAP = "  "
_MIN_NAME_CELLS = 38  # Facts give way, from the right, to leave a name and its note this much.
_ROOM_FOR_DETAIL = 120  # For every level, and the name of a missing key.
_NOTE_CELLS = len("openrouter · no key")


class Picker(Overlay):
    OPENED_BY = "model"

    def __init__(
        self, view: Widget, frontend: Frontend, transcript: Transcript, keymap: Keymap
    ) -> None:
        super().__init__(view, keymap.picker)
        self._frontend = frontend
        self._transcript = transcript
        self._words = words = frontend.session.words
        self.state: PickerState | None = None
        self._records: dict[str, dict[str, Usual]] = {}  # By model and provider.
        self._details = PickerDetails(words, keymap, self._records)
        self._key: str | None = None  # What has been typed of an API key, while one is asked for.
        self._problem: str | None = None
        self._is_stale = False
        self.border_title = words("picker.title")

    def open(self) -> None:
        self.state = PickerState(self._frontend.session)
        self._records.clear()
        self.set_open(True)
        self._show()

    def close(self) -> None:
        self.state = self._key = self._problem = None
        super().close()

    def reload(self) -> None:
        """News of many providers comes at once, and one new list covers it all."""
        self._is_stale = True
        self.call_later(self._catch_up)

    def _catch_up(self) -> None:
        if self.state and self._is_stale:
            self.state.reload()
            self._show()
        self._is_stale = False

    def process_paste(self, text: str) -> None:
        if not (state := self.state):
            return
        if self._key is not None:
            self._key += text.strip()
        elif not may_be_key(text.strip()):
            state.filter(state.query + one_field(text.strip()))
        elif state.accepts_key:
            self._key = text.strip()
        else:  # In the search field it would be shown, and could be taken for a model.
            self._problem = self._words("picker.not_a_model")
        self._show()

    def process_key(self, event: events.Key) -> None:
        self._catch_up()
        if not (state := self.state):
            return
        action, self._problem = self.keys.action(event.key), None
        if self._key is not None:
            self._type_key(state, self._key, event)
        elif action == "close":
            self.close()
        elif action == "choose" and state.needs_key:
            self._key = ""
        elif action == "choose" and state.rows:
            self._choose(state)
        elif rows := list_step(action, _PAGE):
            state.move(rows)
        elif action in _EFFORT_STEPS:
            state.shift_effort(_EFFORT_STEPS[action])
        elif (query := retyped(state.query, event)) != state.query:
            state.filter(query)
        self._show()

    def move(self, lines: int) -> None:
        if self.state and self._key is None:
            self.state.move(lines)
            self._show()

    def _type_key(self, state: PickerState, key: str, event: events.Key) -> None:
        action = self.keys.action(event.key)
        if action == "close":
            self._key = None
        elif action != "choose":
            self._key = retyped(key, event)
        elif not (key.isascii() and key.isprintable()) or " " in key:
            self._key, self._problem = "", self._words("picker.bad_key")
        else:
            if key:
                state.give_key(key)
            self._choose(state)

    def _choose(self, state: PickerState) -> None:
        self.close()
        switch(self._frontend, *state.outcome)
        self._transcript.follow()

    def _show(self) -> None:
        """Repaint, and look up the user's record on a model when it is first highlighted."""

        async def look_up(session: Session, selection: Selection) -> None:
            record = await asyncio.to_thread(track_record, session.store, selection)
            self._records[selection.title] = record
            self.refresh()

        keys, state = self.keys, self.state
        hints = self._words(
            "picker.keys" if self._key is None else "picker.key_keys",
            model=keys.pair("previous", "next"),
            effort=keys.pair("less-effort", "more-effort"),
            choose=keys.label("choose"),
            close=keys.label("close"),
        )
        self.set_hints(hints)
        self.refresh()
        if state and state.rows and (selection := state.outcome[0]).title not in self._records:
            self._records[selection.title] = {}
            self.app.run_worker(look_up(state.session, selection), name="track record")

    def render(self) -> Text:
        state, words = self.state, self._words
        width, height = self.size
        if state is None or not width:
            return Text()
        if self._key is not None and state.rows:
            return self._key_form(state, self._key, width)
        hint = "" if state.query else words("picker.filter")
        search = Text.assemble(
            self._details.label("model"),
            (state.query, STYLES.strong),
            ("▏", STYLES.accent),
            (hint, STYLES.muted),
        )
        if self._problem:
            search = Text(self._problem, STYLES.warning)
        search.truncate(width, overflow="ellipsis")
        details = list(self._details.lines(state, width, is_brief=False))
        details += [Text()] * (_DETAIL_ROWS - len(details))
        if height - len(details) - 2 < _MIN_MODELS:
            details = list(self._details.lines(state, width, is_brief=True))
        room = max(height - len(details) - 2, 1)
        listing = _model_rows(state, room, width)
        listing += [Text()] * (room - len(listing))
        place = f" {state.index + 1}/{len(state.rows)}" if state.rows else ""
        if asking := ", ".join(state.still_asking):
            place = f" {words('picker.asking', names=asking)}{place}"[-width:]
        legend = f"{words('picker.legend')} " if state.rows else ""
        if cell_len(legend + place) >= width:
            legend = ""
        line = "─" * (width - cell_len(legend + place))
        rule = Text.assemble((legend, STYLES.muted), (line, STYLES.border), (place, STYLES.muted))
        return Text("\n").join([search, *listing, rule, *details])

    def _key_form(self, state: PickerState, key: str, width: int) -> Text:
        words, provider = self._words, state.rows[state.index][0]
        dots = Text.assemble(("•" * min(len(key), width // 2), STYLES.strong), ("▏", STYLES.accent))
        about = words("picker.key_help", provider=provider.name, variable=provider.key_variable)
        parts = [("key", dots), ("", Text(printable(about), STYLES.muted))]
        if self._problem:
            parts.insert(1, ("", Text(self._problem, STYLES.warning)))
        return Text("\n").join(self._details.labelled(parts, width))


def _model_rows(state: PickerState, height: int, width: int) -> list[Text]:
    """Draw the rows around the highlighted one. Of thousands, only these are looked up."""
    first = first_visible(state.index, len(state.rows), height)
    shown, words = state.rows[first : first + height], state.session.words
    is_wide = width >= _ROOM_FOR_DETAIL
    facts = [_facts(*row, words, every_level=is_wide) for row in shown]
    widths = [max(map(cell_len, column)) for column in zip(*facts, strict=True)]
    while widths and width - sum(len(_GAP) + each for each in widths) < _MIN_NAME_CELLS:
        widths.pop()
    left = width - sum(len(_GAP) + each for each in widths if each)
    names = [(model, state.note(provider, model, names_key=is_wide)) for provider, model in shown]
    lines = menu_rows(names, state.index - first, height, left, note_cells=_NOTE_CELLS)
    for n, (line, cells) in enumerate(zip(lines, facts, strict=True)):
        style = STYLES.text + STYLES.surface if n == state.index - first else STYLES.muted
        for column, (cell, room) in enumerate(zip(cells, widths, strict=False)):
            spare = " " * (room - cell_len(cell))
            if room:
                line.append(_GAP + (spare + cell if column < 2 else cell + spare), style)
    return lines


def _facts(provider: Provider, model: str, words: Words, *, every_level: bool) -> list[str]:
    spec, rates = provider.spec(model), provider.rates(model)
    price = ""
    if rates and (rates.input or rates.output):
        price = f"{_dollars(rates.input)}/{_dollars(rates.output)}"
    elif rates:
        price = words("picker.free")
    names = [words.label(choice) for choice in spec.choices]
    levels = " ".join(names) if every_level or len(names) < 3 else f"{names[0]}…{names[-1]}"
    if names and not spec.verified:
        levels += "?"
    return [price, rounded(spec.context) if spec.context else "", levels or "–"]


def _dollars(amount: float) -> str:
    return f"${amount:.2f}".removesuffix(".00") if amount >= 0.01 else f"${amount:.1g}"

"""One picker for the model and the effort."""

import asyncio

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.widget import Widget

from zeph_tui.base.text import printable
from zeph_tui.chat import Selection, Session
from zeph_tui.chat.costs.track_record import Usual, track_record
from zeph_tui.commands import Frontend
from zeph_tui.commands.models import switch
from zeph_tui.config.secrets import may_be_key
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.overlays.overlay import Overlay, list_step, one_field, retyped
from zeph_tui.ui.overlays.picker_details import Details
from zeph_tui.ui.overlays.picker_rows import model_rows
from zeph_tui.ui.overlays.picker_state import PickerState
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.widget import Transcript

_PAGE = 8
_EFFORT_STEPS = {"less-effort": -1, "more-effort": 1}
_DETAIL_ROWS, _MIN_MODELS = 5, 3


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
        self._details = Details(words, keymap, self._records)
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

    def take_text(self, text: str) -> None:
        if not (state := self.state):
            return
        if self._key is not None:
            self._key += text.strip()
        elif not may_be_key(text.strip()):
            state.filter(state.query + one_field(text.strip()))
        elif state.takes_key:
            self._key = text.strip()
        else:  # In the search field it would be shown, and could be taken for a model.
            self._problem = self._words("picker.not_a_model")
        self._show()

    def take_key(self, event: events.Key) -> None:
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
        listing = model_rows(state, room, width)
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

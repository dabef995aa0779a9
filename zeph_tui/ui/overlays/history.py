"""The history screen: a search field, the chats, and a preview of one."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice, zip_longest
from pathlib import PurePath

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.widget import Widget

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted, one_line, printable
from zeph_tui.catalog.ids import short_name
from zeph_tui.commands import Frontend
from zeph_tui.store.history import HERE
from zeph_tui.store.records import Listed
from zeph_tui.ui.keys.keymap import Scope
from zeph_tui.ui.overlays.columns import in_columns
from zeph_tui.ui.overlays.history_state import HistoryState
from zeph_tui.ui.overlays.overlay import Overlay, list_step, one_field, retyped
from zeph_tui.ui.panels.panel import first_visible, menu_rows
from zeph_tui.ui.render.lines import CONSOLE
from zeph_tui.ui.render.styles import STYLES

_PAGE = 10
_SIDE_BY_SIDE = 110
_MAX_FOLDER_CELLS = 14
_FILTER_HINTS = {"by-folder": "this folder", "by-model": "model", "by-date": "date"}

_NEXT_SINCE = {None: "today", "today": "7d", "7d": "30d"}
_PROMPT_LINES, _BEFORE_MATCH = 2, 60
_MAX_DRAWN = 4000  # In characters of a reply, on either side of a match.


class History(Overlay):
    OPENED_BY = "history"

    def __init__(self, view: Widget, frontend: Frontend, state: HistoryState, keys: Scope) -> None:
        super().__init__(view, keys)
        self._chats = frontend.chats
        self._title: str | None = None  # While renaming.
        self._note = ""
        self.state = state
        self.border_title = "History"

    def open(self, query: str) -> None:
        self.state.begin(query)
        self._title, self._note = None, ""
        self.set_open(True)
        self._show()

    def close(self) -> None:
        """A deleted chat stays open until now, so that bringing it back loses nothing."""
        super().close()
        self.state.cancel_read_ahead()
        for session in self.state.deleted_sessions:
            self._chats.close(session)

    def show_notice(self, note: str) -> None:
        self._note = note
        self.refresh()

    def process_paste(self, text: str) -> None:
        self.process_key(events.Key("paste", None), one_field(text))

    def process_key(self, event: events.Key, pasted: str = "") -> None:
        self._note = ""
        try:
            if self._title is None:
                self._browse(event, pasted)
            elif event.key in ("enter", "escape", "ctrl+c"):
                title, self._title = self._title, None
                if event.key == "enter" and self.state.highlighted:
                    self.state.rename(self.state.highlighted, title)
            else:
                self._title = retyped(self._title, event) + pasted
        except UserError as error:
            self._note = str(error)
        self._show()

    def _browse(self, event: events.Key, pasted: str) -> None:
        state, action = self.state, self.keys.action(event.key)
        chat, filters = state.highlighted, state.query.filters
        match action:
            case "close":
                self.close()
            case "by-folder":
                state.set_filter("folder", None if "folder" in filters else HERE)
            case "by-model":
                state.set_filter("model", chat.model if chat and "model" not in filters else None)
            case "by-date":
                state.set_filter("since", _NEXT_SINCE.get(filters.get("since")))
            case "toggle-scripts":
                state.with_headless = not state.with_headless
                state.search(state.typed)
            case "undo":
                self._note = f"Restored: {state.undo().title}"
            case "open" if chat:
                self._open_chat(chat)
            case "rename" if chat:
                self._title = chat.title
            case "delete" if chat:
                state.delete(chat)
                undo = self.keys.hints({"undo": "brings it back."})
                self._note = " ".join([*undo, f"Deleted: {chat.title}"])
            case _ if rows := list_step(action, _PAGE):
                state.move(rows)
            case None if (typed := retyped(state.typed, event) + pasted) != state.typed:
                state.search(typed)

    def _open_chat(self, chat: Listed) -> None:
        if session := self.state.session_of(chat):
            self._chats.show(session)
        else:
            self._chats.open(self.state.load(chat))
        self.close()

    def _show(self) -> None:
        scripts = f"{'hides' if self.state.with_headless else 'adds'} -p chats"
        does = {
            "open": "opens",
            "rename": "renames",
            "delete": "deletes",
            "toggle-scripts": scripts,
        }
        keys = " · ".join([*self.keys.hints(does), self.keys.label("close")])
        self.set_hints(keys if self._title is None else "Enter renames · Ctrl+U clears · Esc")
        self.refresh()

    def render(self) -> Text:
        width, height = self.size
        if not width:
            return Text()
        state, room = self.state, max(height - 2, 1)
        more = "+" if state.has_more else ""
        place = f" {state.index + 1}/{len(state.rows)}{more}" if state.rows else ""
        note = one_line(self._note, max(width - len(place) - 2, 2))
        rule = Text.assemble((note and f"{note} ", STYLES.warning))
        rule.append("─" * (width - len(place) - rule.cell_len), STYLES.border).append(
            place, STYLES.muted
        )
        if width >= _SIDE_BY_SIDE:
            left = width * 11 // 20
            pairs = zip_longest(
                self._rows(room, left), islice(self._preview(width - left - 3), room)
            )
            body = [Text.assemble(a, (" │ ", STYLES.border), b or "") for a, b in pairs]
        else:
            rows = max(room // 2, 1)
            preview = islice(self._preview(width), max(room - rows - 1, 0))
            body = [*self._rows(rows, width), Text("─" * width, STYLES.border), *preview]
        return Text("\n").join([self._field(width), rule, *body])

    def _field(self, width: int) -> Text:
        name, text = (
            ("Search  ", self.state.typed) if self._title is None else ("Title   ", self._title)
        )
        is_blank = not text and self._title is None
        hint = " · ".join(["any words", *self.keys.hints(_FILTER_HINTS)]) if is_blank else ""
        shown = printable(text)[-max(width - len(name) - 1, 1) :]
        field = Text.assemble(
            (name, STYLES.muted), (shown, STYLES.strong), ("▏", STYLES.accent), (hint, STYLES.muted)
        )
        field.truncate(width, overflow="ellipsis")
        return field

    def _rows(self, height: int, width: int) -> list[Text]:
        state = self.state
        first = first_visible(state.index, len(state.rows), height)
        chats = state.rows[first : first + height]
        notes = in_columns([self._about(chat) for chat in chats])
        column = max(width - 4 - max(map(cell_len, notes), default=0), width * 2 // 5)
        titles = [_fitted(chat.title, min(column, width * 2 // 3)) for chat in chats]
        lines = menu_rows([*zip(titles, notes, strict=True)], state.index - first, height, width)
        if not chats:
            nothing = "No chat matches." if state.typed else "No chats yet."
            lines = [Text(state.problem or nothing, STYLES.muted)]
        lines += [Text() for _ in range(height - len(lines))]
        for line in lines:
            line.truncate(width, pad=True)
        return lines

    def _about(self, chat: Listed) -> tuple[str, ...]:
        return (
            "open" if self.state.session_of(chat) else _age(chat.updated),
            "-p" if chat.headless else "",
            _fitted(chat.folder_name, _MAX_FOLDER_CELLS),
            one_line(short_name(chat.model), 24),
        )

    def _preview(self, width: int) -> Iterator[Text]:
        state = self.state
        if not (chat := state.highlighted):
            return
        about = [chat.id, counted(state.turn_count, "turn"), short_name(chat.model)]
        if chat.folder:
            about.append(_from_home(chat.folder))
        yield Text(_fitted(" · ".join(about), width), STYLES.muted)
        yield from _preview_lines(state.preview, state.query.words, width)


def _from_home(folder: str) -> str:
    path, home = PurePath(folder), os.path.expanduser("~")  # noqa: PTH111
    return str("~" / path.relative_to(home)) if path.is_relative_to(home) else folder


def _fitted(title: str, cells: int) -> str:
    text = Text(one_line(title, 200))
    text.truncate(max(cells, 1), overflow="ellipsis")
    return text.plain


def _age(updated: str) -> str:
    then = datetime.fromisoformat(updated)
    minutes = int((datetime.now(UTC) - then).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes} min" if minutes > 0 else "now"
    if minutes < 7 * 24 * 60:
        return f"{minutes // 60} h" if minutes < 24 * 60 else counted(minutes // (24 * 60), "day")
    return updated[:10]


def _preview_lines(turns: Sequence[tuple[str, str]], query: str, width: int) -> Iterator[Text]:
    """Draw the opening of a stored chat, or the place in it that a search found."""
    words = sorted(re.findall(r"\w+", query), key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, words)) or "(?!)", re.IGNORECASE)
    for prompt, answer in turns:
        for line in [
            *_prompt_lines(prompt, pattern, width),
            *_answer_lines(answer, pattern, width),
        ]:
            for match in pattern.finditer(line.plain):
                line.stylize(STYLES.found, *match.span())
            yield line
        yield Text()


def _prompt_lines(prompt: str, pattern: re.Pattern[str], width: int) -> Iterator[Text]:
    match = pattern.search(prompt)
    start = max(match.start() - _BEFORE_MATCH, 0) if match else 0
    text = Text(("…" if start else "") + one_line(prompt[start:], 400), STYLES.strong)
    for n, line in enumerate(islice(text.wrap(CONSOLE, max(width - 2, 1)), _PROMPT_LINES)):
        yield Text.assemble(("  " if n else "› ", STYLES.accent), line)


def _answer_lines(answer: str, pattern: re.Pattern[str], width: int) -> list[Text]:
    from zeph_tui.ui.render.markdown import markdown_lines

    at = match.start() if (match := pattern.search(answer)) else 0
    source = answer[max(at - _MAX_DRAWN, 0) : at + _MAX_DRAWN]
    lines = [
        Text.assemble("  ", *((part.text, part.style or "") for part in line.segments))
        for line in markdown_lines(printable(source), max(width - 2, 1))
        if line.plain.strip()
    ]
    found = next((n for n, line in enumerate(lines) if pattern.search(line.plain)), 0)
    return lines[max(found - 1, 0) :]

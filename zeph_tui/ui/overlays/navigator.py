"""Moving between messages and branches, copying them, and searching the chat."""

import re
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.widget import Widget

from zeph_tui.base.errors import UserError
from zeph_tui.base.markdown import code_blocks
from zeph_tui.base.text import counted
from zeph_tui.commands import Frontend
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.overlays.overlay import Overlay, list_step, one_field, retyped
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.conversation import Conversation, TurnView
from zeph_tui.ui.transcript.viewport import Place

_WHILE_TYPING = {"up": -1, "ctrl+f": -1, "down": 1}  # These step through the matches.
_PAGES = {"pageup": -1, "pagedown": 1}  # While typing.


class _Message(NamedTuple):
    view: TurnView
    is_reply: bool

    @property
    def text(self) -> str:
        return self.view.turn.text if self.is_reply else self.view.turn.prompt

    @property
    def entries(self) -> range:
        return self.view.reply_entries if self.is_reply else self.view.prompt_entries


class Navigator(Overlay):
    def __init__(
        self, view: Widget, frontend: Frontend, conversation: Conversation, keymap: Keymap
    ) -> None:
        super().__init__(view, keymap.messages)
        self._frontend = frontend
        self._conversation = conversation
        self._transcript = conversation.transcript
        self._keymap = keymap
        self._index = 0  # Two to a turn: its prompt, then its reply.
        self._query = ""
        self._is_typing = False
        self._matches: list[int] = []
        self._match_place: Place | None = None
        self._search_from = 0

    def open(self, query: str | None = None) -> None:
        if not self._conversation.views:
            history = self._keymap.label("history")
            raise UserError(f"This chat has no message yet. {history} searches earlier chats.")
        self.set_open(True)
        self._query, self._is_typing, self._matches = "", False, []
        self._go_to(self._count - 1)
        if query is not None:
            self._act("find")
            self.process_paste(query)
            self._is_typing = not query
        self._show()

    def process_paste(self, text: str) -> None:
        if self._is_typing:
            self._look_for(self._query + one_field(text))
            self._show()

    def process_key(self, event: events.Key) -> None:
        key = event.key
        self._index = min(self._index, self._count - 1)
        try:
            if self._is_typing and key in _PAGES:
                self._transcript.page(_PAGES[key])
            elif self._is_typing and key not in ("escape", "ctrl+c"):
                self._type(event)
            elif action := self.keys.action(key):
                self._act(action)
            elif key.isdigit() and key.isascii():
                self._frontend.copy(self._message.text, int(key))
        except UserError as error:
            self._frontend.flash(self._keymap.explain(error), 3)
        self._show()

    def close(self) -> None:
        transcript = self._transcript
        self.set_open(False)
        transcript.mark(range(0), None)
        transcript.follow()

    def _act(self, action: str) -> None:
        frontend = self._frontend
        match action:
            case "older" | "newer":
                self._go_to(self._index + (-1 if action == "older" else 1))
            case "first" | "last":
                self._go_to(0 if action == "first" else self._count - 1)
            case "earlier-branch" | "later-branch":
                self._switch(-1 if action == "earlier-branch" else 1)
            case "older-match" | "newer-match":
                self._step_match(-1 if action == "older-match" else 1)
            case "copy":
                frontend.copy(self._message.text)
            case "edit":
                frontend.edit_prompt(self._message.view.turn)
                self.close()
            case "retry":
                frontend.session.send_again(self._message.view.turn)
                self.close()
            case "good" | "bad":
                frontend.mark(self._message.view.turn, action)
            case "toggle-thinking":
                self._conversation.toggle(self._message.view)
            case "find":
                self._is_typing, self._search_from = True, self._index
                self._look_for("")
            case "close":
                self.close()
            case _:
                self._scroll(list_step(action, self._transcript.page_lines))

    def render(self) -> Text:
        if not self._count:
            return Text()
        if self._is_typing or self._query:
            found = "no match" if self._query else ""
            if self._matches:
                place = (
                    self._matches.index(self._index) + 1 if self._index in self._matches else "–"
                )
                found = f"{place} of {counted(len(self._matches), 'message')}"
            cursor = "▏" if self._is_typing else " "
            field = [
                ("Find  ", STYLES.muted),
                (self._query, STYLES.strong),
                (cursor, STYLES.accent),
            ]
            return Text.assemble(*field, (f" {found}", STYLES.muted))
        message = self._message
        siblings = self._frontend.session.chat.siblings(turn := message.view.turn)
        blocks = len(code_blocks(message.text))
        kind = "Reply" if message.is_reply else "Prompt"
        facts = [f"{kind} {self._index // 2 + 1} of {self._count // 2}"]
        if siblings[1:]:
            facts.append(f"←→ branch {siblings.index(turn) + 1} of {len(siblings)}")
        if blocks:
            facts.append(
                "1 copies its code" if blocks == 1 else f"1–{min(blocks, 9)} copy its code"
            )
        if message.is_reply and turn.has_thinking:
            facts += self.keys.hints({"toggle-thinking": "thinking"})
        elif message.view.has_folds and not turn.has_thinking:
            facts += self.keys.hints({"toggle-thinking": "unfolds"})
        return Text(" · ".join(facts), STYLES.text)

    @property
    def _count(self) -> int:
        return 2 * len(self._conversation.views)

    @property
    def _message(self) -> _Message:
        return self._at(min(self._index, self._count - 1))

    @property
    def _pattern(self) -> re.Pattern[str] | None:
        return re.compile(re.escape(self._query), re.IGNORECASE) if self._query.strip() else None

    def _at(self, index: int) -> _Message:
        return _Message(self._conversation.views[index // 2], bool(index % 2))

    def _type(self, event: events.Key) -> None:
        if event.key == "enter":
            self._is_typing = False
        elif event.key in _WHILE_TYPING:
            self._step_match(_WHILE_TYPING[event.key])
        elif (query := retyped(self._query, event)) != self._query:
            self._look_for(query)

    def _go_to(self, index: int) -> None:
        self._index, self._match_place = max(0, min(index, self._count - 1)), None
        self._transcript.reveal(self._message.entries)

    def _scroll(self, lines: int) -> None:
        """The mark stays on a message that is in view, so that keys act on what is seen."""
        self._transcript.move(lines)
        if rows := self._transcript.rows:
            while self._index and self._message.entries.start > rows[-1].place.entry:
                self._index -= 1
            while (
                self._index < self._count - 1 and self._message.entries.stop <= rows[0].place.entry
            ):
                self._index += 1

    def _switch(self, direction: int) -> None:
        session, turn = self._frontend.session, self._message.view.turn
        siblings = session.chat.siblings(turn)
        if not siblings[1:]:
            raise UserError("One branch here. A retry or an edit makes another.")
        session.show_branch(siblings[(siblings.index(turn) + direction) % len(siblings)])
        self._conversation.catch_up()
        self._query, self._matches = "", []
        self._go_to(self._index)

    def _look_for(self, query: str) -> None:
        self._query = query
        pattern = self._pattern
        self._matches = [
            n for n in range(self._count) if pattern and pattern.search(self._at(n).text)
        ]
        if self._matches:
            above = [n for n in self._matches if n <= self._search_from]
            self._enter((above or self._matches)[-1], -1)

    def _step_match(self, direction: int) -> None:
        """Go to the next matching line of this message, else to the next matching message."""
        if not self._matches:
            return
        here = self._match_place
        lines = [
            p for p in self._places()[::direction] if here and (p > here) - (p < here) == direction
        ]
        if lines:
            self._match_place = lines[0]
            self._transcript.reveal_line(lines[0])
            return
        ahead = [n for n in self._matches[::direction] if (n - self._index) * direction > 0]
        self._enter((ahead or self._matches[::direction])[0], direction)

    def _enter(self, index: int, direction: int) -> None:
        message = self._at(index)
        if not message.is_reply:
            message.view.prompt.fold.set(True)  # The match may be in the folded part.
        self._go_to(index)
        if places := self._places():  # A match that is wrapped over two lines has none.
            self._match_place = places[::direction][0]
            self._transcript.reveal_line(self._match_place)

    def _places(self) -> list[Place]:
        pattern = self._pattern
        return self._transcript.lines_with(pattern, self._message.entries) if pattern else []

    def _show(self) -> None:
        if not self.display:
            return
        self._transcript.mark(self._message.entries, self._pattern)
        scope = self.keys
        steps = {"older-match": "older", "newer-match": "newer"}
        does = {"copy": "copy", "edit": "edit", "retry": "retry"}
        does |= steps if self._query else {"find": "find"}
        does |= {"page-down": "scroll", "close": "leaves"}
        keys = " · ".join([f"{scope.pair('older', 'newer')} message", *scope.hints(does)])
        typing = "↑↓ match · Enter stays here · Esc leaves"
        self.set_hints(typing if self._is_typing else keys)
        self.refresh()

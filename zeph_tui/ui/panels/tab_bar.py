"""The row of open chats, which shows once there are two."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple, Self

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual import events
from textual.widget import Widget

from zeph_tui.base.text import one_line
from zeph_tui.chat.session import Session
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.render.styles import STYLES

TabMark = Literal["streaming", "waiting", "done", "failed"]

_SIGNS: dict[TabMark, tuple[str, Style]] = {
    "streaming": ("●", STYLES.accent),
    "waiting": ("?", STYLES.warning),
    "done": ("✓", STYLES.accent),
    "failed": ("✗", STYLES.error),
}
_MAX_TITLE_CELLS, _MIN_TITLE_CELLS = 28, 4
_AROUND_A_TITLE = 6  # Its number, its mark, and the spaces.


class TabLabel(NamedTuple):
    title: str
    mark: TabMark | None

    @classmethod
    def of(cls, session: Session, mark: TabMark | None) -> Self:
        chat = session.chat
        untitled = session.words("tabs.private" if chat.is_private else "tabs.new")
        return cls(chat.record.title or untitled, mark)


class TabBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, keymap: Keymap, go_to: Callable[[int], None]) -> None:
        super().__init__()
        keys = f"{keymap.label('previous-chat')}/{keymap.label('next-chat')}"
        self._hint = f"{keys} switch · {keymap.label('close')} closes "
        self._go_to = go_to
        self._labels: Sequence[TabLabel] = ()
        self._current = 0

    def show(self, labels: Sequence[TabLabel], current: int) -> None:
        if (labels, current) != (self._labels, self._current):
            self._labels, self._current = labels, current
            self.display = len(labels) > 1
            self.refresh()

    def render(self) -> Text:
        line = Text().join(self._tabs())
        if (gap := self.size.width - line.cell_len - cell_len(self._hint)) > 0:
            line.append(" " * gap + self._hint, STYLES.muted)
        line.truncate(self.size.width, overflow="ellipsis")
        return line

    def on_click(self, event: events.Click) -> None:
        ends = accumulate(tab.cell_len for tab in self._tabs())
        self._go_to(next((n for n, end in enumerate(ends, 1) if event.x < end), 0))

    def _tabs(self) -> list[Text]:
        """Titles give way first to the keys' hint, and go where even short ones would not fit."""
        count, width = max(len(self._labels), 1), self.size.width
        room = (width - cell_len(self._hint) - 1) // count - _AROUND_A_TITLE
        if room < 3 * _MIN_TITLE_CELLS:
            room = width // count - _AROUND_A_TITLE
        return [self._tab(n, min(room, _MAX_TITLE_CELLS)) for n in range(len(self._labels))]

    def _tab(self, index: int, room: int) -> Text:
        title, mark = self._labels[index]
        name = Text(f" {one_line(title, _MAX_TITLE_CELLS * 2)}" if room >= _MIN_TITLE_CELLS else "")
        name.truncate(room + 1, overflow="ellipsis")
        sign, colour = _SIGNS[mark] if mark else ("", STYLES.muted)
        # Brackets as well as colour, which some terminals and some eyes lack.
        is_current = index == self._current
        left, right, style = ("[", "]", STYLES.heading) if is_current else (" ", " ", STYLES.muted)
        return Text.assemble(
            (f"{left}{index + 1}{name.plain}", style), (sign and f" {sign}", colour), (right, style)
        )

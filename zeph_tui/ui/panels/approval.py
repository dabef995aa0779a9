"""The question before a tool runs. It shows exactly what would be done."""

from collections.abc import Callable

from rich.segment import Segment, Segments
from rich.style import Style
from textual import events
from textual.widget import Widget

from zeph_tui.base.questions import Approval, Decision
from zeph_tui.base.text import counted
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.question import QuestionPanel
from zeph_tui.ui.render.lines import Line, broken
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.diff import detail_segments, spelled_out

_WRAP_MARK = "↩"
_ROWS_AROUND = 8  # The border, the composer, the status bar and a little of the chat.
_MAX_ROWS = 24


class ApprovalPanel(QuestionPanel[Approval]):
    DEFAULT_CSS = """
    ApprovalPanel {
        height: auto;
        padding: 0 1;
        border: round $warning;
        border-title-color: $warning;
        border-subtitle-color: $foreground;
    }
    """

    def __init__(
        self, view: Widget, keymap: Keymap, reply: Callable[[Approval, Decision], None]
    ) -> None:
        super().__init__(view, keymap, reply)
        self._approval = Approval("", "")
        self._heading: list[Line] = []
        self._lines: list[Line] = []
        self._always: list[Line] = []
        self._legend: list[Line] = []
        self._width = self._top = self._rows = 0

    def open(self, question: Approval) -> None:
        self._approval, self._width, self._top = question, 0, 0
        super().open(question)
        send, stop = map(self.keymap.label, ("send", "stop"))
        does = "stops" if question.in_turn else "declines"
        letters = "y, a or n" if question.always else "y or n"
        self.placeholder = (
            f"Type {letters}, or {'say why not' if question.in_turn else 'a message'}"
        )
        self.set_hints(f"{letters}, then {send} · {stop} {does}")
        self._draw()

    def process_key(self, event: events.Key, *, has_draft: bool) -> bool:
        """Scroll, if there is more than fits."""
        steps = {"up": -1, "down": 1, "pageup": -self._rows, "pagedown": self._rows}
        if event.key in steps and len(self._lines) > self._rows:
            self._scroll(steps[event.key])
            return True
        return False

    def on_resize(self) -> None:
        if self.is_open:
            self._draw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._scroll(2)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._scroll(-2)

    def _scroll(self, rows: int) -> None:
        self._top += rows
        self._draw()

    def _draw(self) -> None:
        approval, screen = self._approval, self.app.size
        if (width := screen.width - 4) != self._width:
            self._width = width
            self._heading = _wrapped(approval.title, STYLES.strong, width)
            self._lines = broken(
                detail_segments(approval.detail, is_diff=approval.syntax == "diff"),
                width - 1,
                at_words=False,
            )
            always = approval.always and f"a: always {approval.always}, in this chat"
            words = "tell the model why" if approval.in_turn else "send them as a message"
            legend = f"y: yes, once · n: no · other words: no, and {words}"
            self._always = _wrapped(always, STYLES.accent, width)
            self._legend = _wrapped(legend, STYLES.muted, width)
        room = min(screen.height - _ROWS_AROUND, _MAX_ROWS) - len(self._heading)
        footer = [*self._always, *self._legend]
        footer = footer if len(footer) < room else self._always  # The border names the letters.
        self._rows = max(room - len(footer), 1)
        self._top = max(min(self._top, len(self._lines) - self._rows), 0)
        segments: list[Segment] = []
        for line in self._heading:
            segments += [*line.segments, Segment.line()]
        for line in self._lines[self._top : self._top + self._rows]:
            mark = Segment("" if line.joint else _WRAP_MARK, STYLES.muted)
            segments += [*line.segments, mark, Segment.line()]
        for line in footer:
            segments += [*line.segments, Segment.line()]
        self.update(Segments(segments))
        self.border_title = self._position()

    def _position(self) -> str | None:
        if (below := len(self._lines) - self._top - self._rows) > 0:
            return f"{counted(below, 'more line')} below: ↓ or PgDn"
        return f"{counted(self._top, 'line')} above: ↑ or PgUp" if self._top else None


def _wrapped(text: str, style: Style, width: int) -> list[Line]:
    return broken(spelled_out(text, style), width, at_words=True) if text else []

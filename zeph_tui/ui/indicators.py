"""Keeps what shows a chat's state up to date: the status bar and the queue."""

from collections.abc import Callable

from textual.timer import Timer
from textual.widget import Widget

from zeph_tui.base.text import one_line
from zeph_tui.chat import Selection, Session
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.panel import Panel
from zeph_tui.ui.panels.status import StatusBar

_QUEUE_ROWS = 3


class QueuePanel(Panel):
    pass


class Indicators:
    def __init__(self, view: Widget, session: Session, keymap: Keymap) -> None:
        self._view = view
        self._session = session
        self._keymap = keymap
        self._flash = ""
        self._flash_timer: Timer | None = None
        self._queue = QueuePanel(view)
        self._hints: dict[tuple[str, str], str] = {}
        self.status_bar = StatusBar(session)

    def flash(self, hint: str, seconds: float, update: Callable[[], None]) -> None:
        """Show a hint in the status bar for a moment."""
        if self._flash_timer:
            self._flash_timer.stop()
        self._flash, self._flash_timer = hint, None
        if hint:
            self._flash_timer = self._view.set_timer(seconds, lambda: self.flash("", 0, update))
        update()

    def update(
        self,
        selection: Selection,
        *,
        activity: str,
        is_covered: bool,
        is_behind: bool,
        has_draft: bool,
    ) -> None:
        if self._flash or is_covered:
            hints = [self._flash]
        else:
            hints = [activity, *self._keys(is_behind=is_behind, has_draft=has_draft)]
        self.status_bar.show(selection, list(filter(None, hints)), urgent=bool(self._flash))
        self._show_queue()

    def _show_queue(self) -> None:
        queue = list(self._session.queue)
        rows = [f"Submission: {one_line(item.as_typed, 200)}" for item in queue[:_QUEUE_ROWS]]
        if len(queue) > _QUEUE_ROWS:
            rows.append(f"and {len(queue) - _QUEUE_ROWS} more")
        if (text := "\n".join(rows)) != self._queue.content:
            self._queue.set_shown(bool(rows))
            self._queue.update(text)

    def _keys(self, *, is_behind: bool, has_draft: bool) -> list[str]:
        """Return the keys that apply now, the most needed first."""
        session, last = self._session, self._session.last_turn
        applicable = {
            "page-down": is_behind,
            "to-bottom": is_behind,
            "stop": session.busy,
            "answer-now": session.can_answer_now,
            "earlier-prompt": session.queue,
            "new-line": has_draft,
            "complete": last and not session.busy,
            "toggle-thinking": last and (last.has_thinking or last.has_calls),
            "model": True,
            "help": True,
        }
        weakest = session.running.selection.weakest if session.running else ""
        return [self._hint(action, weakest) for action, applies in applicable.items() if applies]

    def _hint(self, action: str, level: str) -> str:
        if (action, level) not in self._hints:
            key, words = self._keymap.label(action), self._session.words
            hint = key and words(f"hint.{action}", key=key, level=words.label(level))
            self._hints[action, level] = hint
        return self._hints[action, level]

"""A panel that takes the composer's place, and its keys, while it is open."""

from textual import events
from textual.widget import Widget

from zeph_tui.ui.keys.keymap import Scope
from zeph_tui.ui.panels.panel import Panel
from zeph_tui.ui.transcript.widget import WHEEL_LINES


class Overlay(Panel):
    OPENED_BY = ""  # A command, whose key also closes it.

    def __init__(self, view: Widget, keys: Scope | None = None) -> None:
        super().__init__(view)
        self.keys = keys or Scope([])  # These come before any key that works everywhere.

    def process_key(self, event: events.Key) -> None:
        raise NotImplementedError

    def process_paste(self, text: str) -> None:
        """Type a paste into its field, if it has one."""

    def show_notice(self, note: str) -> None:
        """Show a warning, if this hides the chat and has a place for one."""

    def reload(self) -> None:
        """Show what a server has just said of its models."""

    def move(self, lines: int) -> None:
        """Scroll, if there is more than fits."""

    def on_mouse_scroll_up(self) -> None:
        self.move(-WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.move(WHEEL_LINES)

    def set_open(self, is_open: bool) -> None:
        for other in self._view.query_children(Overlay) if is_open else ():
            if other is not self and other.display:
                other.close()
        self.set_shown(is_open)
        self._view.query_one("Composer").set_class(is_open, "covered")

    def close(self) -> None:
        self.set_open(False)


def list_step(action: str | None, page: int) -> int:
    """Return by how many rows an action moves a list's highlight or scrolls a view, or 0."""
    half = (page + 1) // 2
    steps = {
        "previous": -1,
        "next": 1,
        "line-up": -1,
        "line-down": 1,
        "half-page-up": -half,
        "half-page-down": half,
        "page-up": -page,
        "page-down": page,
    }
    return steps.get(action or "", 0)


def retyped(text: str, event: events.Key) -> str:
    """Return a one-line field after a key."""
    if event.key == "backspace":
        return text[:-1]
    if event.key in ("ctrl+u", "ctrl+w", "alt+backspace", "ctrl+backspace"):
        return "" if event.key == "ctrl+u" else text[: text.rstrip().rfind(" ") + 1]
    return text + event.character if event.is_printable and event.character else text


def one_field(pasted: str) -> str:
    return "".join(filter(str.isprintable, pasted[:1000].replace("\n", " ")))

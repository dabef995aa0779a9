"""What the panels that put a question to the user have in common."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from zeph_tui.base.questions import Question
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.panel import Panel

Asked = TypeVar("Asked", bound=Question[Any])


class QuestionPanel(Panel, Generic[Asked]):
    """It stands above the composer, so it may appear while the user is typing."""

    def __init__(self, view: Widget, keymap: Keymap, reply: Callable[[Asked, Any], None]) -> None:
        super().__init__(view)
        self.keymap = keymap
        self.question: Asked | None = None
        self.drawn_at: float | None = None  # When the question was first painted, as a key's time.
        self._reply = reply

    @property
    def is_open(self) -> bool:
        return self.question is not None

    @property
    def placeholder(self) -> str:
        """What the empty composer says meanwhile."""
        return "Type an answer"

    def open(self, question: Asked) -> None:
        """Show a question. It is called again when the user comes back to this chat."""
        self.question = question
        self.set_shown(True)
        self.draw_afresh()

    def draw_afresh(self) -> None:
        """Count the question as unseen until it is next painted."""
        self.drawn_at = None
        self.refresh(layout=True)

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = super().render_lines(crop)
        if self.drawn_at is None:
            self.drawn_at = events.Event().time
        return strips

    def close(self) -> None:
        self.question = None
        self.display = False

    def reply(self, answer: object) -> None:
        if self.question:
            self._reply(self.question, answer)

    def decline(self) -> None:
        if self.question:
            self.reply(self.question.unanswered)

    def take_key(self, event: events.Key, *, has_draft: bool) -> bool:
        """Return True to keep a key from the composer."""
        return False

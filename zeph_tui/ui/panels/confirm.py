"""A question of yes or no."""

from rich.text import Text

from zeph_tui.base.questions import Confirmation
from zeph_tui.base.text import printable
from zeph_tui.ui.panels.question_panel import QuestionPanel
from zeph_tui.ui.render.styles import STYLES


class Confirm(QuestionPanel[Confirmation]):
    @property
    def placeholder(self) -> str:
        return "Type y or n, or a message"

    def open(self, question: Confirmation) -> None:
        super().open(question)
        send, stop = map(self.keymap.label, ("send", "stop"))
        agrees = send if question.enter_agrees else f"y, then {send},"
        self.set_hints(f"{agrees} agrees · {stop} declines")

    def render(self) -> Text:
        return Text(printable(self.question.text) if self.question else "", STYLES.text)

    def take_line(self, typed: str) -> bool:
        """Take a line if it answers a question that is not costly. One not yet drawn takes none."""
        question, word = self.question, typed.strip().lower()
        if question is None or question.is_costly or word not in ("", "y", "yes", "n", "no"):
            return False
        if self.drawn_at is not None and (word or question.enter_agrees):
            self.reply(word not in ("n", "no"))
        return True

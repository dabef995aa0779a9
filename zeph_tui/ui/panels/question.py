"""The panels that put a question to the user: yes or no, and clarifying questions."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from zeph_tui.base.messages import Attachment
from zeph_tui.base.questions import Answers, Clarification, Confirmation, Question
from zeph_tui.base.text import printable
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.panel import Panel
from zeph_tui.ui.render.styles import STYLES

Asked = TypeVar("Asked", bound=Question[Any])


class QuestionPanel(Panel, Generic[Asked]):
    """It stands above the composer, so it may appear while the user is typing."""

    placeholder = "Type an answer"  # What the empty composer says meanwhile.

    def __init__(self, view: Widget, keymap: Keymap, reply: Callable[[Asked, Any], None]) -> None:
        super().__init__(view)
        self.keymap = keymap
        self.question: Asked | None = None
        self.drawn_at: float | None = None  # When the question was first painted, as a key's time.
        self._reply = reply

    @property
    def is_open(self) -> bool:
        return self.question is not None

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

    def process_key(self, event: events.Key, *, has_draft: bool) -> bool:
        """Return True to keep a key from the composer."""
        return False


class Confirm(QuestionPanel[Confirmation]):
    placeholder = "Type y or n, or a message"

    def open(self, question: Confirmation) -> None:
        super().open(question)
        send, stop = map(self.keymap.label, ("send", "stop"))
        agrees = send if question.enter_agrees else f"y, then {send},"
        self.set_hints(f"{agrees} agrees · {stop} declines")

    def render(self) -> Text:
        return Text(printable(self.question.text) if self.question else "", STYLES.text)

    def process_line(self, typed: str) -> bool:
        """Return whether a line is an answer. It is dropped if the question is not yet drawn."""
        question, word = self.question, typed.strip().lower()
        if question is None or question.is_costly or word not in ("", "y", "yes", "n", "no"):
            return False
        if self.drawn_at is not None and (word or question.enter_agrees):
            self.reply(word not in ("n", "no"))
        return True


class Clarify(QuestionPanel[Clarification]):
    _picks: tuple[str, ...] = ()

    @property
    def is_for_a_server(self) -> bool:
        return bool(self.question and self.question.server)

    def open(self, question: Clarification) -> None:
        if question is not self.question:
            self._picks = ()
        super().open(question)
        server = question.server
        self.border_title = Content(
            f"For the MCP server {server}" if server else "Before it guesses"
        )
        self._show(question)

    def process_key(self, event: events.Key, *, has_draft: bool) -> bool:
        """A digit picks an option of the current question."""
        asked, key = self.question, event.key
        if has_draft or not (asked and key.isascii() and key.isdigit()):
            return False
        options = asked.questions[len(self._picks)].options
        if not 1 <= int(key) <= len(options):
            return False
        self._picks += (options[int(key) - 1],)
        if len(self._picks) == len(asked.questions):
            self.answer("")
        else:
            self._show(asked)
        return True

    def answer(self, typed: str, files: tuple[Attachment, ...] = ()) -> None:
        self.reply(Answers(self._picks, typed.strip(), files))

    def _show(self, asked: Clarification) -> None:
        turn = len(self._picks)
        lines = [Text(printable(asked.note), STYLES.warning)] if asked.note else []
        for n, question in enumerate(asked.questions):
            line = Text.assemble(("› " if n == turn else "  ", STYLES.heading))
            line.append(printable(question.text), STYLES.strong if n == turn else STYLES.muted)
            if n < turn:
                line.append(f" {printable(self._picks[n])}", STYLES.accent)
            lines.append(line)
            for digit, option in enumerate(question.options if n == turn else (), 1):
                number = (f"  {digit} ", STYLES.heading)
                lines.append(Text.assemble(number, (printable(option), STYLES.text)))
        send, stop = map(self.keymap.label, ("send", "stop"))
        picks = "A digit picks, or type" if asked.questions[turn].options else "Type an answer"
        enter = (
            "with these" if self._picks else "no answer" if asked.is_from_model else "it as it was"
        )
        keys = f"{stop} cancels" if asked.server else f"{send} alone sends {enter} · {stop} stops"
        self.set_hints(f"{picks} · {keys}")
        self.update(Text("\n").join(lines))

"""Questions with options, above the composer, which stays free for an answer in words."""

from rich.text import Text
from textual import events
from textual.content import Content

from zeph_tui.base.messages import Attachment
from zeph_tui.base.questions import Answers, Clarification
from zeph_tui.base.text import printable
from zeph_tui.ui.panels.question_panel import QuestionPanel
from zeph_tui.ui.render.styles import STYLES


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

    def take_key(self, event: events.Key, *, has_draft: bool) -> bool:
        """Take a digit if it names an option of the question in turn."""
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
        enter = "with these" if self._picks else "it as it was"
        keys = f"{stop} cancels" if asked.server else f"{send} alone sends {enter} · {stop} stops"
        self.set_hints(f"{picks} · {keys}")
        self.update(Text("\n").join(lines))

"""Shows the first of a chat's waiting questions, and reads the line that answers it."""

from enum import Enum, auto
from typing import Any

from textual import events
from textual.widget import Widget

from zeph_tui.base.questions import (
    Approval,
    Clarification,
    Confirmation,
    Decision,
    Question,
    Verdict,
)
from zeph_tui.chat.session import Session
from zeph_tui.chat.turn import Turn
from zeph_tui.commands.registry import is_command_line, message_in
from zeph_tui.ui.composer.widget import PLACEHOLDER, Composer
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.panels.question import Clarify, Confirm, QuestionPanel

_VERDICTS: dict[str, Verdict] = {"y": "once", "a": "always", "n": "no"}


class LineResult(Enum):
    """What became of a line that was read as an answer."""

    NO_ANSWER = auto()
    HANDLED = auto()
    TOO_EARLY = auto()  # An answer that was begun before its question was drawn. It is dropped.
    MESSAGE = auto()  # It declined the question, and has yet to be sent.


class Questions:
    def __init__(self, view: Widget, session: Session, composer: Composer, keymap: Keymap) -> None:
        self._view = view
        self._session = session
        self._composer = composer
        self._keymap = keymap
        self._begun_at: float | None = None  # The time of the key that began the line, if one did.
        self._answered_in: Turn | None = None
        self.confirm = Confirm(view, keymap, session.user.answer)
        self.clarify = Clarify(view, keymap, session.user.answer)
        self._panels: dict[type[Question[Any]], QuestionPanel[Any]] = {
            Confirmation: self.confirm,
            Clarification: self.clarify,
        }

    @property
    def open(self) -> QuestionPanel[Any] | None:
        return next((panel for panel in self._panels.values() if panel.is_open), None)

    def show_current(self, *, afresh: bool = False) -> None:
        question, shown = self._session.user.current, self.open
        if shown and shown.question is not question:
            shown.close()
        if question and (afresh or not self.open):
            self._panel_for(question).open(question)
        self._composer.placeholder = self.open.placeholder if self.open else PLACEHOLDER

    def process_key(self, event: events.Key, *, has_draft: bool) -> bool:
        self.show_current()  # A key typed ahead can come before the news that one was withdrawn.
        return bool(self.open and self.open.process_key(event, has_draft=has_draft))

    def note_key(self, time: float, *, had_draft: bool, was_covered: bool) -> None:
        """A key or paste has been handled. Keep track of when the line in the composer began."""
        if was_covered or not self._composer.text:
            self._begun_at = None
        elif not had_draft:
            self._begun_at = time
        if was_covered and self.open:
            self.open.draw_afresh()

    def process_line(self) -> LineResult:
        """Read the composer's line as the answer to a question of yes or no."""
        composer, panel = self._composer, self.open
        typed, question = composer.text, panel.question if panel else None
        if self.confirm.process_line(typed):
            composer.put("")
            return LineResult.HANDLED
        verdict, turn = _VERDICTS.get(typed.strip().lower()), self._session.running
        if verdict and not panel and turn and turn is self._answered_in:
            composer.put("")  # A y between two questions must not be queued as a prompt.
            return LineResult.TOO_EARLY
        is_costly = isinstance(question, Confirmation) and question.is_costly
        if not (panel and (is_costly or isinstance(question, Approval))) or is_command_line(typed):
            return LineResult.NO_ANSWER
        if not typed.strip():
            return LineResult.HANDLED
        self._answered_in = turn
        if verdict:
            composer.put("")
            return self._answer(panel, verdict)
        if isinstance(question, Approval) and question.in_turn:
            panel.reply(
                Decision("no", composer.pastes.unfold(message_in(composer.pop_text())).strip())
            )
            return LineResult.HANDLED
        panel.decline()
        return LineResult.MESSAGE

    def dismiss(self) -> bool:
        """Leave the question unanswered. Return False if there is none, or the turn must stop."""
        panel = self.open
        if panel is None or (panel is self.clarify and not self.clarify.is_for_a_server):
            return False
        if isinstance(panel.question, Approval) and panel.question.in_turn:
            return False
        panel.decline()
        return True

    def _answer(self, panel: QuestionPanel[Any], verdict: Verdict) -> LineResult:
        # A key's time is when it was read, so one that waited its turn behind others is early too.
        if panel.drawn_at is None or self._begun_at is None or self._begun_at <= panel.drawn_at:
            return LineResult.TOO_EARLY
        if not isinstance(panel.question, Approval):
            panel.reply(verdict != "no")
        elif verdict == "always" and not panel.question.always:
            panel.reply(Decision("once"))
        else:
            panel.reply(Decision(verdict))
        return LineResult.HANDLED

    def _panel_for(self, question: Question[Any]) -> QuestionPanel[Any]:
        if isinstance(question, Approval) and Approval not in self._panels:
            from zeph_tui.ui.panels.approval import ApprovalPanel

            reply = self._session.user.answer
            self._panels[Approval] = ApprovalPanel(self._view, self._keymap, reply)
        return self._panels[type(question)]

"""What each key does in a chat."""

import time

from textual import events

from zeph_tui.base.errors import UserError
from zeph_tui.commands import REGISTRY
from zeph_tui.commands.registry import is_command_line, message_in
from zeph_tui.project.attachments import AttachmentError, Prompt, check_attachments
from zeph_tui.ui.chat_view import ChatView
from zeph_tui.ui.composer.widget import pasted_text
from zeph_tui.ui.questions import LineResult
from zeph_tui.ui.terminal.clipboard import copy_text

_TWICE_SECONDS = 2.0
_HINT_SECONDS = 4.0


class Controls:
    def __init__(self, view: ChatView) -> None:
        self._view = view
        self._session = view.session
        self._composer = view.composer
        self._suggestions = view.suggestions
        self._interrupted_at: float | None = None
        self._cleared = ""

    async def process(self, event: events.Key | events.Paste) -> None:
        view = self._view
        had_draft, was_covered = bool(self._composer.text), bool(view.overlay)
        if isinstance(event, events.Key):
            if not self._process_key(event):
                await self._composer.process_key(event)
        elif view.overlay:
            view.overlay.process_paste(pasted_text(event))
        else:
            self._composer.process_paste(pasted_text(event), self._session.project)
        view.questions.note_key(event.time, had_draft=had_draft, was_covered=was_covered)

    def _process_key(self, event: events.Key) -> bool:
        """Act on a key, or return False to leave it to the editor."""
        view, keymap, draft = self._view, self._view.keymap, self._composer.text
        control, command = keymap.controls.get(event.key), keymap.commands.get(event.key)
        if control != "interrupt":
            self._interrupted_at = None
        is_overlay_key = view.overlay and view.overlay.keys.action(event.key)
        if event.key in keymap.chat_numbers and not is_overlay_key:
            view.chats.go_to(keymap.chat_numbers[event.key])
            return True
        if not view.overlay:
            if view.questions.process_key(event, has_draft=bool(draft)):
                return True
            editing = keymap.editing.get(event.key)
            if editing and (draft or not (control or command)):
                self._edit(editing)
                return True
            if not (control or command):
                return False
        return self._act(event, control, command)

    def _edit(self, action: str) -> None:
        if action == "search-prompts":
            self._suggestions.search()
        else:
            getattr(self._composer, action.replace("-", "_"))()

    def _act(self, event: events.Key, control: str | None, command: str | None) -> bool:
        view, session, overlay = self._view, self._session, self._view.overlay
        self._suggestions.update(is_covered=bool(overlay))
        is_handled, before = True, (session.selection, session.setup.own_system, session.tools.mode)
        try:
            if overlay and command and command == overlay.OPENED_BY:
                overlay.close()
            elif overlay and overlay.keys.action(event.key):
                overlay.process_key(event)
            elif command and (not overlay or REGISTRY[command].works_anywhere):
                REGISTRY[command].run(view, "")
            elif overlay:
                overlay.process_key(event)
            elif control:
                is_handled = getattr(self, control.replace("-", "_"))() is not False
        except UserError as error:
            view.show_error(view.keymap.explain(error))
        if (session.selection, session.setup.own_system, session.tools.mode) != before:
            session.chat.save()
            view.conversation.draw_last()  # Its advice names the level of a retry.
        self._suggestions.update(is_covered=bool(view.overlay))
        view.update_status()
        return is_handled

    def send(self) -> None:
        view, composer = self._view, self._composer
        if self._suggestions.process_enter():
            return
        is_turn_at_stake = self._session.busy and view.questions.confirm.is_open
        result = view.questions.process_line()
        if result is LineResult.HANDLED:
            return
        if result is LineResult.TOO_EARLY:
            view.flash("Typed before the question: answer again", _HINT_SECONDS)
        elif result is LineResult.MESSAGE:
            self._send_line()
            if is_turn_at_stake:
                self._session.move_on()
        elif view.questions.clarify.is_for_a_server:  # A path or an @ in the answer is text.
            if composer.text.strip():
                view.questions.clarify.answer(view.unfold(composer.text))
                composer.put("")
        elif view.questions.clarify.is_open and not (
            view.draft.editing or is_command_line(composer.text)
        ):
            self._answer_in_words()
        elif composer.text.strip():
            self._send_line()
        elif not self._session.can_send:
            view.get_ready()

    def queue(self) -> None:
        if self._composer.text.strip():
            self._send_line(steers=False)

    def _send_line(self, *, steers: bool = True) -> None:
        view, composer = self._view, self._composer
        view.transcript.follow()
        line = composer.pop_text()
        self._suggestions.end_offer()
        try:
            if is_command_line(line):
                REGISTRY.submit(view, line)
            else:
                view.send(message_in(line), steers=steers)
        except AttachmentError:
            composer.put(line)
            raise

    def _answer_in_words(self) -> None:
        typed, draft, project = self._composer.text, self._view.draft, self._session.project
        answer, notices = Prompt(""), tuple[str, ...]()
        if typed.strip():
            submission, notices = draft.compose(typed, project)
            answer = submission.prompt
        check_attachments(answer.attachments, self._session.selection)
        self._composer.pop_text()
        draft.clear(notices)
        self._view.questions.clarify.answer(answer.text, answer.attachments)

    def new_line(self) -> None:
        self._composer.type_text("\n")

    def complete(self) -> None:
        session, line = self._session, self._composer.text
        if self._suggestions.complete():
            return
        if (
            session.can_steer
            and line.strip()
            and not (is_command_line(line) or session.user.current)
        ):
            self.queue()
        elif session.turns:
            self.to_messages()

    def to_messages(self) -> None:
        self._view.navigator.open()

    def step_effort(self, direction: int = 1) -> None:
        before = self._session.setup.selection_for()
        after = self._session.select(before.stepped(direction))
        if note := after.replacement(before):
            self._view.show_notice(f"Effort is now {after.effort_label}. {note}")

    def step_effort_down(self) -> None:
        self.step_effort(-1)

    def stop(self) -> None:
        view = self._view
        if self._suggestions.close() or view.questions.dismiss() or view.preflight.pause():
            return
        if view.draft.stop_editing() or view.shell.stop():
            return
        if self._session.busy:
            self._stop_turn(hold_queue=False)
        else:
            view.screen.clear_selection()

    def _stop_turn(self, *, hold_queue: bool) -> None:
        """What was written for a job may be wrong once that is stopped, so it is given back."""
        if self._session.can_steer:
            self._view.draft.give_back_queue()
            hold_queue = True
        self._session.stop(hold_queue=hold_queue)

    def earlier_prompt(self) -> None:
        queue = self._session.queue
        if not queue or self._composer.text:
            self._move(-1)
        else:
            self._view.draft.give_back(queue.pop())

    def later_prompt(self) -> None:
        self._move(1)

    def toggle_thinking(self) -> None:
        self._view.conversation.toggle_all()

    def carry_out(self) -> bool:
        view = self._view
        if self._composer.text or view.draft.editing or not view.conversation.ends_with_a_plan:
            return False
        view.transcript.follow()
        REGISTRY.submit(view, "/agent Carry out the plan.")
        return True

    def page_up(self) -> None:
        self._view.transcript.page(-1)

    def page_down(self) -> None:
        self._view.transcript.page(1)

    def to_top(self) -> None:
        self._view.transcript.to_top()

    def to_bottom(self) -> bool:
        if not self._composer.cursor_at_end_of_line:
            return False  # End first has its meaning in the editor.
        self._view.transcript.follow()
        return True

    def redraw(self) -> None:
        self._view.screen.refresh(layout=True)

    def suspend(self) -> None:
        self._view.draft.save()
        self._view.shared.window.restore_title()
        self._view.app.action_suspend_process()

    def interrupt(self) -> None:
        view, composer = self._view, self._composer
        if selected := view.screen.get_selected_text() or composer.selected_text:
            view.flash(f"The selection {copy_text(view.app, selected, view.flash)}", _TWICE_SECONDS)
            view.screen.clear_selection()
            composer.move_cursor(composer.cursor_location)
            return
        now = time.monotonic()
        if self._interrupted_at is not None and now - self._interrupted_at < _TWICE_SECONDS:
            if self._cleared:  # The first press was only on the way out, so the draft is kept.
                composer.put(self._cleared)
            view.leave()
            return
        self._interrupted_at, self._cleared = now, ""
        if self._session.busy:
            self._stop_turn(hold_queue=True)
        elif not view.shell.stop():
            self._cleared = composer.pop_text()
        others = sum(session.is_streaming for session in view.chats.sessions)
        said = "status.quit_and_stop" if others else "status.quit_again"
        key = view.keymap.label("interrupt")
        view.flash(self._session.words(said, key=key), _TWICE_SECONDS)

    def quit_if_empty(self) -> bool:
        if self._composer.text:
            return False
        self._view.leave()
        return True

    def _move(self, direction: int) -> None:
        composer = self._composer
        if self._suggestions.move(direction):
            return
        if composer.at_edge(direction):
            composer.recall(direction)
            self._suggestions.keep_shut()  # Or a recalled command would trap the arrows there.
        elif direction < 0:
            composer.action_cursor_up()
        else:
            composer.action_cursor_down()

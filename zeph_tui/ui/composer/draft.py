"""What has not been sent yet, from the typed text to the message that a session takes."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from textual.content import Content
from textual.timer import Timer

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment
from zeph_tui.base.text import one_line, printable
from zeph_tui.chat.consent import ConsentNeeded, Redirect
from zeph_tui.chat.new_turns import selection_of
from zeph_tui.chat.submission import Submission, compose
from zeph_tui.chat.turn import Turn
from zeph_tui.commands import REGISTRY, Frontend
from zeph_tui.commands.registry import as_message, is_command_line, message_in
from zeph_tui.project.attachments import AttachmentError, Prompt
from zeph_tui.project.project import Project
from zeph_tui.project.templates import Template
from zeph_tui.reasoning.levels import AUTO, spoken
from zeph_tui.selection.selection import Selection
from zeph_tui.ui.composer.stored_draft import StoredDraft
from zeph_tui.ui.composer.summary import DraftSummary
from zeph_tui.ui.composer.widget import Composer
from zeph_tui.ui.keys.keymap import Keymap

_SAVE_SECONDS = 0.4
_RECALLED_PROMPTS = 50


def _as_shown(typed: str, level: str, template: Template | None) -> str:
    return typed if level or template else as_message(typed)


class Draft:
    def __init__(self, frontend: Frontend, composer: Composer, keymap: Keymap) -> None:
        self._frontend = frontend
        self._session = frontend.session
        self._composer = composer
        self._keymap = keymap
        self._stored = StoredDraft(frontend.session, composer.pastes)
        self._timer: Timer | None = None
        self._set_aside = ""
        self._summary = DraftSummary(frontend.session, composer, self.selection)
        self._scored: tuple[object, Selection] = None, frontend.session.selection
        self.editing: Turn | None = None
        self.ready: list[Attachment] = []  # For the next prompt, though no mention names them.
        self.held: list[str] = []  # Lines that were sent while a command ran, and wait for it.

    def send(
        self,
        typed: str,
        level: str,
        template: Template | None,
        project: Project,
        ask_consent: Callable[[Submission, Redirect], None],
        *,
        steers: bool,
    ) -> None:
        """Send typed text with its pastes and its files. If it is refused, the draft stays."""
        submission, notices = self.compose(typed, project, template)
        shown = _as_shown(typed, level, template)
        submission = submission._replace(typed=shown, level=level, steers=steers)
        try:
            self.submit(submission)
        except ConsentNeeded as need:
            ask_consent(submission, need.redirect)
        self.clear(notices)

    def compose(
        self, typed: str, project: Project, template: Template | None = None
    ) -> tuple[Submission, tuple[str, ...]]:
        session, pastes = self._session, self._composer.pastes
        if fold := pastes.broken_in(typed):
            raise AttachmentError(f"{fold} has been changed. Mend it, or remove all of it.")
        text = pastes.unfold(typed)
        if not (template.filled(text) if template else text).strip():
            raise UserError("That paste holds only spaces, so there is nothing to send.")
        return compose(
            typed,
            text,
            project,
            session.tools.servers,
            template=template,
            ready=self.ready,
            beside=self.editing,
            encoding=session.launch.flags.encoding,
        )

    def clear(self, notices: Sequence[str]) -> None:
        """What was composed has been accepted."""
        for notice in notices:
            self._frontend.warn(notice)
        self.ready = []
        self.stop_editing()
        self.show_files()

    def submit(self, submission: Submission) -> None:
        """One that quotes commands or an MCP server's resources goes once it has them."""
        session = self._session

        async def read_and_send() -> None:
            try:
                session.send(await session.completed(submission))
            except UserError:
                if not self._composer.text:
                    self.give_back(submission)
                raise

        if submission.is_complete:
            session.send(submission)
            return
        if submission.template:
            selection_of(session.chat, submission)  # Its provider may need consent first.
        self._frontend.run_task(read_and_send())

    def as_typed(self, typed: str, level: str, template: Template | None) -> str:
        shown = _as_shown(typed, level, template)
        return Submission(Prompt(typed), shown, level, template=template).as_typed

    def hold(self, line: str) -> None:
        self.held.append(line)
        self._frontend.show_notice(f"Waiting for the command: {one_line(line, 200)}")

    def release(self, was_stopped: bool) -> None:
        """Send what waited for a command. If it was stopped, the user gets the words back."""
        lines, self.held = self.held, []
        try:
            while lines and not was_stopped:
                if is_command_line(lines[0]):
                    REGISTRY.submit(self._frontend, lines[0])
                else:
                    self._frontend.send(message_in(lines[0]))
                del lines[0]
        except UserError as error:
            self._frontend.show_error(str(error))
        for line in lines:
            self._composer.prompts.add(line)
        if lines and not self._composer.text:
            self._composer.put(lines[-1])
        self.save()

    def detach(self) -> None:
        if not self.ready:
            raise UserError("Nothing waits for the next prompt. To drop a file, delete its @.")
        self._frontend.show_notice(f"Left out {', '.join(file.name for file in self.ready)}.")
        self.ready = []
        self.show_files()

    def give_back(self, submission: Submission) -> None:
        if submission.beside:
            self.edit(submission.beside, submission.as_typed)
        else:
            self._composer.put(submission.as_typed)
        self.ready[:0] = submission.ready

    def give_back_queue(self) -> None:
        """Put the queued messages before the draft. One that is a command or an edit stays."""
        queue, composer = self._session.queue, self._composer
        plain = [item for item in queue if not (item.level or item.template or item.beside)]
        for item in plain:
            queue.remove(item)
        self.ready[:0] = (file for item in plain for file in item.ready)
        if plain:
            composer.put(
                "\n\n".join(filter(None, [*(item.typed for item in plain), composer.text]))
            )

    def selection(self) -> Selection:
        """Return what the draft would be sent with. A command may choose, and auto reads it."""
        session, typed = self._session, self._composer.text
        is_plain = session.selection.effective != AUTO and not is_command_line(typed)
        if (job := session.running) and session.can_steer and not is_command_line(typed):
            is_auto = job.selection.effective == session.selection.effective == AUTO
            return job.selection if is_auto and not session.pending else session.selection
        if is_plain or not typed.strip() or session.user.current:
            return session.selection
        parent = self.editing.parent if self.editing else session.last_turn
        given = (session.selection, typed, parent and (parent.id, parent.ended))
        if given != self._scored[0]:
            self._scored = given, session.selection
            with suppress(UserError):  # Enter will say what is wrong.
                self._scored = given, self._selection_of(typed, parent)
        return self._scored[1]

    def _selection_of(self, typed: str, parent: Turn | None) -> Selection:
        session, text = self._session, self._composer.pastes.unfold(typed)
        selection = session.selection
        if is_command_line(typed):
            if (message := REGISTRY.message_of(session, text)) is None:
                return selection
            selection, text = selection_of(session.chat, message), message.prompt.text
        # With a check, auto cannot say until that has run.
        if selection.effective != AUTO or not text.strip() or session.setup.until:
            return selection
        return session.triager.resolved(selection, text, parent)[0]

    def show_files(self) -> None:
        if not self.editing:
            self._summary.show(self.ready)

    def show_cost(self) -> None:
        self._summary.show_cost()

    def recall_prompts(self, turns: Sequence[Turn]) -> None:
        """Let Up reach the prompts of a chat that has been opened."""
        composer = self._composer
        for turn in turns[-_RECALLED_PROMPTS:]:
            text = as_message(printable(turn.prompt))
            # Folded, so that an @ in what was a paste stays text.
            composer.prompts.add(text if turn.attachments else composer.pastes.folded(text))

    def edit(self, turn: Turn, typed: str = "") -> None:
        composer = self._composer
        self._set_aside = self._set_aside if self.editing else composer.text
        self.editing = turn
        prompt = printable(turn.prompt)
        own_level = (
            f"/{spoken(turn.settings.level)} {prompt}" if turn.settings.level.isalpha() else ""
        )
        composer.put(typed or own_level or as_message(prompt))
        self._summary.hide()
        composer.border_title = "Editing an earlier prompt"
        send, stop = map(self._keymap.label, ("send", "stop"))
        composer.border_subtitle = Content(f"{send} sends it as a new branch · {stop} cancels")

    def stop_editing(self) -> bool:
        """Bring back what was being written before. Return whether an edit was under way."""
        if self.editing is None:
            return False
        composer = self._composer
        composer.pop_text()
        composer.put(self._set_aside)
        composer.border_title = composer.border_subtitle = None
        self.editing, self._set_aside = None, ""
        return True

    def open_editor(self) -> None:
        from zeph_tui.ui.terminal.editor import edited

        self.save()
        composer = self._composer
        before, pastes = composer.text, composer.pastes
        composer.put(pastes.refold(edited(composer.app, pastes.unfold(before)), before))

    def move_unsent_to_history(self) -> bool:
        """The chat is closing: move what is unsent among the earlier prompts. Was there any?"""
        unsent = self._unsent()
        for text in unsent:
            self._composer.prompts.add(text)
        self._stored.write("")
        return bool(unsent)

    def save_soon(self) -> None:
        self._timer = self._timer or self._composer.set_timer(_SAVE_SECONDS, self.save)

    def save(self) -> None:
        self._timer = None
        self._stored.write("" if self._session.chat.is_private else "\n\n".join(self._unsent()))

    async def restore(self, *, own_only: bool = False) -> None:
        """Take up the draft of a window that has closed, unless the user has begun another."""
        composer, session, store = self._composer, self._session, self._session.store
        if session.chat.is_private or not store.file.exists():
            return
        try:
            found = await self._stored.find(own_only=own_only)
        except UserError as error:
            self._frontend.warn(f"{error} This chat goes on, and is not saved.")
            store.is_failing = True
            return
        if found and not composer.text and self._stored.is_empty and composer.is_attached:
            composer.put(self._stored.adopt(*found))
            self.save()
            self._frontend.flash(session.words("status.draft_back"), 3)

    def _unsent(self) -> list[str]:
        """Queued messages count: to the user, they have been sent."""
        queued = [item.as_typed for item in self._session.queue]
        return list(filter(str.strip, [*queued, *self.held, self._set_aside, self._composer.text]))

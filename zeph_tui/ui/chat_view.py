"""One chat on screen. It listens to its session, and is the `Frontend` that commands act on."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.worker import Worker

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.messages import Attachment
from zeph_tui.base.text import counted
from zeph_tui.chat import events as heard
from zeph_tui.chat.session import Session
from zeph_tui.chat.turn import Turn
from zeph_tui.commands.tools import check_mode
from zeph_tui.config.themes import Theme
from zeph_tui.project.project import Project
from zeph_tui.project.templates import Template
from zeph_tui.store.records import Mark
from zeph_tui.ui.composer.agents_md import AgentsMdConsent
from zeph_tui.ui.composer.draft import Draft
from zeph_tui.ui.composer.shell import Shell
from zeph_tui.ui.composer.suggestions import Palette, Suggestions
from zeph_tui.ui.composer.widget import Composer
from zeph_tui.ui.consent import ProviderConsent
from zeph_tui.ui.overlays.overlay import Overlay
from zeph_tui.ui.panels.status import QueuePanel, StatusBar
from zeph_tui.ui.panels.tasks import TaskPanel
from zeph_tui.ui.preflight import Preflight
from zeph_tui.ui.questions import Questions
from zeph_tui.ui.shared import Shared
from zeph_tui.ui.terminal.app import Backdrop
from zeph_tui.ui.terminal.clipboard import copy_text, part_to_copy
from zeph_tui.ui.transcript import entries
from zeph_tui.ui.transcript.conversation import Conversation
from zeph_tui.ui.transcript.help import help_entries, welcome_entries
from zeph_tui.ui.transcript.widget import Transcript, keep_drawing
from zeph_tui.ui.warm_up import warm_up_history

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.patches import Patch
    from zeph_tui.ui.overlays.history import History
    from zeph_tui.ui.overlays.lanes import Lanes
    from zeph_tui.ui.overlays.navigator import Navigator
    from zeph_tui.ui.overlays.picker import Picker
    from zeph_tui.ui.overlays.stats import StatsScreen


class ChatView(Backdrop):
    def __init__(self, session: Session, shared: Shared, warnings: Sequence[str] = ()) -> None:
        super().__init__()
        self.session = session
        self.shared = shared
        self.chats = shared.chats
        keymap = self.keymap = shared.keymap
        self.transcript = Transcript()
        self.conversation = Conversation(session, self.transcript, keymap)
        is_private = session.chat.is_private
        self.composer = Composer() if is_private else Composer(shared.prompts, shared.pastes)
        self.draft = Draft(self, self.composer, keymap)
        files = shared.files_of(session.project)
        self.suggestions = Suggestions(self, self.composer, Palette(self, keymap), files)
        self.shell = Shell(self, self.transcript, keymap, self.draft.release)
        self.instructions = AgentsMdConsent(self)
        self.consent = ProviderConsent(self, self.draft)
        self.questions = Questions(self, session, self.composer, keymap)
        self.preflight = Preflight(self, self, self.composer, keymap)
        self._queue = QueuePanel(self)
        self._tasks = TaskPanel(self, session)
        self._status_bar = StatusBar(session, keymap)
        self._arrived = asyncio.Event()
        self._drawing: Worker[None] | None = None
        self._show_chat(warnings)
        self.instructions.load()
        session.user.is_present = True
        session.events.subscribe(self._hear)

    @property
    def overlay(self) -> Overlay | None:
        return next((c for c in self.children if isinstance(c, Overlay) and c.display), None)

    # Each overlay is imported when it is first used.

    @cached_property
    def picker(self) -> "Picker":
        from zeph_tui.ui.overlays.picker import Picker

        return Picker(self, self, self.transcript, self.keymap)

    @cached_property
    def navigator(self) -> "Navigator":
        from zeph_tui.ui.overlays.navigator import Navigator

        return Navigator(self, self, self.conversation, self.keymap)

    @cached_property
    def history(self) -> "History":
        from zeph_tui.ui.overlays.history import History

        return History(self, self, self.shared.history, self.keymap.history)

    @cached_property
    def lanes(self) -> "Lanes":
        from zeph_tui.ui.overlays.lanes import Lanes

        return Lanes(self, self, self.composer, self.keymap.comparison)

    @cached_property
    def stats(self) -> "StatsScreen":
        from zeph_tui.ui.overlays.stats import StatsScreen

        return StatsScreen(self)

    def compose(self) -> ComposeResult:
        yield from (self.transcript, self.composer, self._status_bar)

    def on_mount(self) -> None:
        self.composer.focus()
        self.update_status()
        warm_up_history(self.session, self)
        self.call_after_refresh(check_mode, self)

    def on_text_area_changed(self) -> None:
        self.suggestions.update(is_covered=bool(self.overlay))
        self.draft.save_soon()
        self.draft.show_files()
        self.update_status()

    def on_transcript_following_changed(self) -> None:
        self.update_status()

    def set_in_view(self, is_in_view: bool) -> None:
        """Nothing is drawn for a chat that is out of view."""
        self.display = is_in_view
        if self.is_mounted:
            self._pace_drawing()
            if is_in_view:
                self.composer.focus()
                self.questions.show_current(afresh=True)
                self._draw()

    # What commands may ask for: see commands/frontend.py.

    def show_notice(self, text: str) -> None:
        self.transcript.add(entries.notice_entry(text))

    def warn(self, text: str) -> None:
        self.transcript.add(entries.warning_entry(text))

    def show_error(self, text: str) -> None:
        self.transcript.add(entries.error_entry(text))
        self.transcript.follow()

    def show(self, markdown: str) -> None:
        self.transcript.add(entries.markdown_entry(markdown))

    def show_table(self, title: str, rows: Iterable[tuple[str, str, str]]) -> None:
        self.transcript.add_from_top(entries.table_entry(title, rows))

    def show_diff(self, patches: Sequence["Patch"]) -> None:
        from zeph_tui.ui.transcript.diff import diff_entry

        self.transcript.add_from_top(diff_entry(patches))

    def show_help(self) -> None:
        self.transcript.add_from_top(*help_entries(self.keymap))

    def show_theme(self, theme: Theme | None, *, keep: bool) -> None:
        self.shared.app.show_theme(theme, keep=keep)

    def flash(self, hint: str, seconds: float) -> None:
        self._status_bar.flash(hint, seconds, self.update_status)

    def update_status(self) -> None:
        if self.display:
            self.draft.show_cost()
            self._tasks.catch_up()
            self._status_bar.show(
                self.draft.selection(),
                activity=self.preflight.activity,
                is_covered=bool(self.overlay),
                is_behind=not self.transcript.following,
                has_draft=bool(self.composer.text),
            )
            self._queue.show(list(self.session.queue))

    def run_task(self, work: Awaitable[object]) -> None:
        async def reported() -> None:
            try:
                await work
            except (UserError, ProviderError) as error:
                self.show_error(self.keymap.explain(error))
            self.update_status()

        self.run_worker(reported(), name="command")

    def get_ready(self) -> None:
        self.preflight.start(announce=True)

    def unfold(self, typed: str) -> str:
        return self.composer.pastes.unfold(typed)

    def offer(self, line: str) -> None:
        self.suggestions.offer(line)

    def send(
        self,
        prompt: str,
        level: str = "",
        template: Template | None = None,
        project: Project | None = None,
        *,
        steers: bool = True,
    ) -> None:
        """Its mentions are read in the chat's project, unless another is given."""
        if self.shell.is_running:
            self.draft.hold(self.draft.as_typed(prompt, level, template))
            return
        self.consent.before_sending()
        self.instructions.before_sending()
        project = project or self.session.project
        self.draft.send(prompt, level, template, project, self.consent.hold, steers=steers)

    def run_shell(self, line: str) -> None:
        if self.shell.is_running:
            self.draft.hold(f"!{line}")
        else:
            self.shell.start(self.unfold(line))

    def attach(self, file: Attachment) -> None:
        self.draft.ready.append(file)
        self.draft.show_files()

    def detach(self) -> None:
        self.draft.detach()

    def edit_prompt(self, turn: Turn | None = None) -> None:
        turn = turn or self.session.last_prompt
        if turn is None or turn.kind != "prompt":
            raise UserError("There is no prompt to edit here.")
        self.draft.edit(turn)

    def open_editor(self) -> None:
        self.draft.open_editor()

    def copy(self, markdown: str, block: int | None = None) -> None:
        text, name = part_to_copy(markdown, block)
        self.flash(f"{name} {copy_text(self.app, text, self.flash)}", 3)

    def mark(self, turn: Turn, mark: Mark) -> None:
        self.session.mark(turn, mark)
        self.conversation.redraw(turn)
        said = f"status.marked_{mark}" if turn.triage.mark else "status.unmarked"
        self.flash(self.session.words(said), 2)

    def find(self, text: str) -> None:
        self.navigator.open(text)

    def open_picker(self) -> None:
        for provider in self.session.providers:
            self.session.refresh(provider)
        self.picker.open()

    def open_history(self, text: str) -> None:
        self.history.open(text)

    def open_stats(self) -> None:
        self.stats.open(self.session.store)

    def leave(self) -> None:
        self.app.exit()

    def _show_chat(self, warnings: Sequence[str]) -> None:
        chat = self.session.chat
        if chat.path:
            turns = counted(len(chat.path), "turn")
            self.show_notice(f"{chat.record.title} · {chat.record.id} · {turns}")
        else:
            self.transcript.add(*welcome_entries(self.keymap))
        if chat.is_private:
            self.show_notice("This chat is private: nothing more of it is saved.")
        self.conversation.catch_up()
        self.draft.recall_prompts(chat.path)
        for warning in filter(None, [*warnings, self.session.setup.whereabouts]):
            self.warn(warning)

    def _hear(self, event: heard.SessionEvent) -> None:
        if isinstance(event, heard.TurnProgress):
            self._arrived.set()  # The next frame draws all that has come since the last.
            return
        chat = self.session.chat
        match event:
            case heard.TurnStarted():
                self.conversation.catch_up()
            case heard.TurnEnded(turn):
                self._show_end(chat[turn])
            case heard.ComparisonStarted(turns):
                self.lanes.open([chat[turn] for turn in turns])
            case heard.ComparisonEnded(kept):
                self._show_kept(chat[kept] if kept else None)
            case heard.ListenerFailed(problem):
                self.show_error(problem)
            case heard.QueueChanged():
                self.draft.save()
            case heard.QuestionsChanged():
                self._show_question()
            case heard.ModelNeeded():
                self.preflight.start()
            case heard.ProviderChanged(note) | heard.BackgroundChanged(note):
                self._show_news(note)
            case heard.NotSent(reason, was_queued):
                key = self.keymap.label("earlier-prompt")
                lead = f"A queued message was not sent; {key} brings it back. "
                self.show_error(lead + reason if was_queued else reason)
                if self.session.comparison and self.session.comparison.turns:  # They cover it.
                    self.lanes.show_error(reason)
        self._pace_drawing()
        self.update_status()

    def _show_end(self, turn: Turn) -> None:
        comparison = self.session.comparison
        if comparison:
            self.lanes.catch_up()
        else:
            self.conversation.redraw(turn)
        warm_up_history(self.session, self)
        if turn.stop != "cancelled" and not (comparison and comparison.is_streaming):
            news = "The reply is ready" if turn.stop == "end" else "The reply did not finish"
            news = "The comparison is ready" if comparison else news
            self.shared.window.notify(news, turn.total_seconds)

    def _show_kept(self, kept: Turn | None) -> None:
        self.lanes.close()
        self.conversation.catch_up()
        said = f"Kept {kept.effort.label}." if kept else "The earlier answer stays."
        key = self.keymap.label("complete") or self.keymap.label("to-messages")
        self.show_notice(f"{said} The others are branches: {key}, then ← or →.")
        self.transcript.follow()

    def _show_question(self) -> None:
        if (comparison := self.session.comparison) and comparison.is_of_jobs and comparison.turns:
            self.lanes.set_open(not comparison.is_keeping)  # They would cover its question.
        self.questions.show_current()
        if self.session.user.current and (turn := self.session.running):
            self.shared.window.notify("A chat is waiting for you", turn.elapsed)

    def _show_news(self, note: str) -> None:
        if note:
            self.warn(note)
        if self.overlay:
            self.overlay.reload()

    def _pace_drawing(self) -> None:
        """Run the drawing worker only while there is something to see, so that idle is idle."""
        is_needed = self.display and self.session.is_streaming
        if is_needed and not self._drawing:
            draw = partial(keep_drawing, self._arrived, self._draw)
            self._drawing = self.run_worker(draw, name="drawing")
        elif self._drawing and not is_needed:
            self._drawing.cancel()
            self._drawing = None

    def _draw(self) -> bool:
        """Show what has arrived. Return whether any text was new."""
        if self.session.comparison:
            had_text = self.lanes.catch_up()
        else:
            had_text = self.conversation.draw_last()
        self.update_status()
        return had_text

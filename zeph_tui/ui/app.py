"""The app: its widgets, and what commands may ask of it."""

import asyncio
import gc
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from textual.app import ComposeResult
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Static

from zeph_tui.chat import Selection, Session, Turn
from zeph_tui.chat.comparing import Lane
from zeph_tui.chat.connector import load_client
from zeph_tui.chat.resuming import resume
from zeph_tui.commands.models import switch
from zeph_tui.config import Provider
from zeph_tui.errors import UserError
from zeph_tui.reasoning.levels import AUTO
from zeph_tui.store import StoredChat
from zeph_tui.store.records import Mark
from zeph_tui.text import counted, one_line, printable
from zeph_tui.triage import load_models
from zeph_tui.ui import entries
from zeph_tui.ui.base import BaseApp
from zeph_tui.ui.clarify import Clarify
from zeph_tui.ui.clipboard import part_to_copy
from zeph_tui.ui.composer import Composer
from zeph_tui.ui.controls import Controls
from zeph_tui.ui.conversation import Conversation
from zeph_tui.ui.draft import Draft
from zeph_tui.ui.help import command_key, help_entries, welcome_entry
from zeph_tui.ui.history_state import HistoryState
from zeph_tui.ui.overlay import Overlay
from zeph_tui.ui.palette import Palette
from zeph_tui.ui.preflight import Preflight
from zeph_tui.ui.question import Question
from zeph_tui.ui.runner import TurnRunner
from zeph_tui.ui.status import StatusBar
from zeph_tui.ui.theme import Theme
from zeph_tui.ui.transcript import Transcript

if TYPE_CHECKING:
    from zeph_tui.ui.history import History
    from zeph_tui.ui.lanes import Lanes
    from zeph_tui.ui.navigator import Navigator
    from zeph_tui.ui.picker import Picker
    from zeph_tui.ui.stats import StatsScreen

AnOverlay = TypeVar("AnOverlay", bound=Overlay)

_WARM_UP_DELAY = 0.1
_QUEUE_ROWS = 3
_RECALLED_PROMPTS = 50


class ChatApp(BaseApp):
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Composer"

    class StoreWarned(Message):
        """Posted from the store's thread."""

    def __init__(
        self, session: Session, theme: Theme, prompt: str = "", warnings: Sequence[str] = ()
    ) -> None:
        super().__init__(theme)
        self.session = session
        self._first_prompt = prompt
        self._warnings = warnings
        self._flash = ""
        self._flash_timer: Timer | None = None
        self._controls = Controls(self)
        self.preflight = Preflight(self)
        self.runner = TurnRunner(self)
        self.draft = Draft(self)
        self.history_state = HistoryState(session)
        self._overlays: list[Overlay] = []

    def compose(self) -> ComposeResult:
        self.transcript = Transcript(self._inks)
        self.conversation = Conversation(self.session, self.transcript, self._inks)
        self.question = Question(self._inks)
        self.clarify = Clarify(self._inks)
        self._queued = Static(id="queue", markup=False)
        self.palette = Palette(self._inks)
        self.approval = Question(self._inks)
        self.composer = Composer(self._controls.take_key, self._controls.take_paste)
        self._status = StatusBar(self.session, self._inks)
        yield from (self.transcript, self._queued, self.question, self.approval, self.clarify)
        yield from (self.palette, self.composer, self._status)

    @property
    def overlay(self) -> Overlay | None:
        return next((overlay for overlay in self._overlays if overlay.display), None)

    # An overlay is imported and mounted when it is first used, to keep it out of start-up.

    @cached_property
    def picker(self) -> "Picker":
        from zeph_tui.ui.picker import Picker

        return self._mounted(Picker(self._inks, self._picker_closed))

    @cached_property
    def navigator(self) -> "Navigator":
        from zeph_tui.ui.navigator import Navigator

        return self._mounted(Navigator(self, self._inks))

    @cached_property
    def history(self) -> "History":
        from zeph_tui.ui.history import History

        return self._mounted(History(self, self._inks))

    @cached_property
    def lanes(self) -> "Lanes":
        from zeph_tui.ui.lanes import Lanes

        return self._mounted(Lanes(self._inks))

    @cached_property
    def stats(self) -> "StatsScreen":
        from zeph_tui.ui.stats import StatsScreen

        return self._mounted(StatsScreen(self._inks))

    def _mounted(self, overlay: AnOverlay) -> AnOverlay:
        self._overlays.append(overlay)
        self.screen.mount(overlay, before=self._status)
        return overlay

    def on_mount(self) -> None:
        session = self.session
        session.on_news = self._take_news
        session.store.on_warning = lambda: self.post_message(self.StoreWarned())
        self._show_chat()
        if (workspace := session.launch.workspace).given:
            self.tell(f"{workspace.file} sets {', '.join(sorted(workspace.given))}.")
        for warning in [*self._warnings, *session.store.take_warnings()]:
            self.warn(warning)
        if session.selection.model and not session.selection.provider.has_key:
            self.warn(session.selection.provider.no_key)
        try:
            if session.launch.flags.resume == "":
                self.composer.put(printable(self._first_prompt))
                self.open_history("")
            elif self._first_prompt.strip():
                self.composer.prompts.add(printable(self._first_prompt))
                self.send(self._first_prompt)
        except UserError as error:
            self.composer.put(printable(self._first_prompt))
            self.complain(str(error))
        self.update_status()
        self.call_after_refresh(self.set_timer, _WARM_UP_DELAY, self._warm_up)

    def on_unmount(self) -> None:
        self.runner.abandon()
        self.draft.save()
        self.history_state.purge()

    def on_text_area_changed(self) -> None:
        self._controls.update_palette()
        self.draft.save_soon()
        self.draft.show_files()
        if self.session.selection.choice == AUTO:
            self.update_status()

    def on_transcript_following_changed(self) -> None:
        self.update_status()

    def on_chat_app_store_warned(self) -> None:
        for warning in self.session.store.take_warnings():
            self.warn(warning)
            if self.overlay:
                self.overlay.tell(warning)
        self.update_status()

    # What commands may ask for: see commands.Frontend.

    def tell(self, text: str) -> None:
        self.transcript.add(entries.notice_entry(text, self._inks))

    def show(self, markdown: str) -> None:
        self.transcript.add(entries.markdown_entry(markdown, self._inks))

    def show_table(self, title: str, rows: Iterable[tuple[str, str, str]]) -> None:
        self.transcript.add_from_top(entries.table_entry(title, rows, self._inks))

    def get_ready(self) -> None:
        self.preflight.start(announce=True)

    def unfold(self, typed: str) -> str:
        return self.composer.pastes.unfold(typed)

    def send(self, prompt: str, level: str = "") -> None:
        self.runner.send(self.draft.queued(prompt, level))
        self.draft.stop_editing()

    def send_again(self, level: str, model: str) -> None:
        self.runner.send_again(None, level, model)
        self.transcript.follow()

    def compact(self, focus: str) -> None:
        self.runner.compact(focus)

    def compare(self, lanes: Sequence[Lane]) -> None:
        self.runner.compare(lanes)

    def answer_now(self) -> None:
        self.runner.answer_now()

    def open_stats(self) -> None:
        self.stats.open(self.session.store)

    def edit_prompt(self, turn: Turn | None = None) -> None:
        turn = turn or next((t for t in reversed(self.session.turns) if t.kind == "prompt"), None)
        if turn is None or turn.kind != "prompt":
            raise UserError("There is no prompt to edit here.")
        self.draft.edit(turn)

    def open_editor(self) -> None:
        from zeph_tui.ui.editor import edited

        self.draft.save()
        before, pastes = self.composer.text, self.composer.pastes
        self.composer.put(pastes.refold(edited(self, pastes.unfold(before)), before))

    def copy(self, markdown: str, block: int | None = None) -> None:
        text, name = part_to_copy(markdown, block)
        self.copy_to_clipboard(text)
        self.flash(f"{name} sent to the clipboard", 2)

    def mark(self, turn: Turn, mark: Mark) -> None:
        self.session.mark(turn, mark)
        self.conversation.redraw(turn)
        self.flash(f"Marked {mark}" if turn.triage.mark else "Mark removed", 2)

    def find(self, text: str) -> None:
        self.navigator.open(text)

    def open_picker(self) -> None:
        for provider in self.session.directory:
            self._refresh(provider)
        self.picker.open(self.session)

    def open_history(self, text: str) -> None:
        self.history.open(text)

    def new_chat(self, *, private: bool = False) -> None:
        self._leave_chat()
        self.session.clear(private=private)
        self._show_chat()

    def open_chat(self, stored: StoredChat) -> None:
        self._leave_chat()
        warning = resume(self.session, stored)
        self._show_chat()
        for text in filter(None, [warning, self.session.selection.adjustment]):
            self.warn(text)
        self.preflight.start()

    def show_help(self) -> None:
        self.transcript.add_from_top(*help_entries(self._inks))

    def leave(self) -> None:
        self.exit()

    def warn(self, text: str) -> None:
        self.transcript.add(entries.warning_entry(text, self._inks))

    def complain(self, text: str) -> None:
        self.transcript.add(entries.error_entry(text, self._inks))
        self.transcript.follow()

    def flash(self, hint: str, seconds: float) -> None:
        """Show a hint in the status bar for a moment."""
        if self._flash_timer:
            self._flash_timer.stop()
        self._flash = hint
        self._flash_timer = self.set_timer(seconds, lambda: self.flash("", 0)) if hint else None
        self.update_status()

    def update_status(self) -> None:
        self._status.show(self.draft.selection(), self._hints(), urgent=bool(self._flash))
        queue = list(self.runner.queue)
        rows = [f"Queued: {one_line(item.as_typed, 200)}" for item in queue[:_QUEUE_ROWS]]
        if len(queue) > _QUEUE_ROWS:
            rows.append(f"and {len(queue) - _QUEUE_ROWS} more")
        if (text := "\n".join(rows)) != self._queued.content:
            self._queued.update(text)
            self._queued.display = bool(rows)

    def _hints(self) -> list[str]:
        if self._flash or self.overlay:
            return [self._flash] if self._flash else []
        runner = self.runner
        applicable = {
            self.preflight.activity: bool(self.preflight.activity),
            "PgDn more, End follows": not self.transcript.following,
            "Esc stops": runner.busy,
            f"{command_key('answer-now')} answers now": runner.can_answer_now,
            "Up edits queued": bool(runner.queue),
            "Tab messages": bool(self.session.turns) and not runner.busy,
            "Ctrl+O thinking": self.conversation.has_thinking,
            f"{command_key('model')} model": True,
            f"{command_key('help')} help": True,
        }
        return [hint for hint, applies in applicable.items() if applies]

    def _leave_chat(self) -> None:
        waiting = [item.as_typed for item in self.runner.queue]
        self.runner.queue.clear()
        self.runner.stop()
        self.draft.stop_editing()
        if self.session.chat.is_private and not self.session.store.read_only:
            self.composer.forget()  # Or the next chat would save it as its draft.
        elif waiting:
            self.composer.put("\n\n".join(filter(None, [*waiting, self.composer.text])))
        self.question.withdraw()

    def _show_chat(self) -> None:
        chat = self.session.chat
        self.conversation.clear()
        if chat.path:
            self.tell(f"{chat.record.title} · {chat.record.id} · {counted(len(chat.path), 'turn')}")
        else:
            self.transcript.add(welcome_entry(self._inks))
        if chat.is_private:
            self.tell("This chat is private: nothing more of it is saved.")
        self.conversation.catch_up()
        for turn in chat.path[-_RECALLED_PROMPTS:]:
            # Folded, so that an @ in what was a paste stays text.
            text = printable(turn.prompt)
            self.composer.prompts.add(
                text if turn.attachments else self.composer.pastes.folded(text)
            )

    def _picker_closed(self, outcome: tuple[Selection, str] | None) -> None:
        if outcome:
            switch(self, *outcome)
            self.transcript.follow()

    def _take_news(self, note: str) -> None:
        if note:
            self.warn(note)
        if self.overlay:
            self.overlay.reload()
        self.update_status()

    def _refresh(self, provider: Provider) -> None:
        selection = self.session.selection
        in_use = selection.model if provider.name == selection.provider.name else ""
        self.session.connector.scout.refresh(provider, in_use)

    def _warm_up(self) -> None:
        """Load what the first reply needs while the user is still typing."""

        async def load() -> None:
            await self.draft.restore()
            await self.history_state.tidy()
            for module in ("zeph_tui.ui.reply", "zeph_tui.store.database"):
                await asyncio.to_thread(import_module, module)
            await asyncio.to_thread(load_models)
            await load_client(self.session.selection.provider)
            # Ports that the user has never named are tried only when the picker opens.
            for provider in self.session.directory:
                in_use = provider.name == self.session.selection.provider.name
                if in_use or provider.configured or not provider.host.self_hosted:
                    self._refresh(provider)
            gc.freeze()  # Start-up's objects live for good; collections need not walk them.

        if not self.question.display:
            self.preflight.start()
        self.run_worker(load(), name="warm-up")

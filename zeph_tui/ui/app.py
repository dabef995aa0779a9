"""The app: its widgets, and what commands may ask of it."""

import asyncio
import gc
from collections.abc import Iterable, Sequence
from importlib import import_module

from textual.app import ComposeResult
from textual.timer import Timer
from textual.widgets import Static

from zeph_tui.chat import Selection, Session
from zeph_tui.chat.connector import load_client
from zeph_tui.commands.models import switch
from zeph_tui.config import Provider
from zeph_tui.text import one_line, printable
from zeph_tui.ui import entries
from zeph_tui.ui.base import BaseApp
from zeph_tui.ui.composer import Composer
from zeph_tui.ui.controls import Controls
from zeph_tui.ui.help import command_key, help_entries, welcome_entry
from zeph_tui.ui.palette import Palette
from zeph_tui.ui.picker import Picker
from zeph_tui.ui.preflight import Preflight
from zeph_tui.ui.question import Question
from zeph_tui.ui.runner import TurnRunner
from zeph_tui.ui.status import StatusBar
from zeph_tui.ui.theme import Theme
from zeph_tui.ui.transcript import Transcript

_WARM_UP_DELAY = 0.1
_QUEUE_ROWS = 3


class ChatApp(BaseApp):
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Composer"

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
        self._preflight = Preflight(self)

    def compose(self) -> ComposeResult:
        self.transcript = Transcript(self._inks)
        self.runner = TurnRunner(
            self.session, self.transcript, self._inks, self.update_status, self._preflight.start
        )
        self.question = Question(self._inks)
        self._queued = Static(id="queue", markup=False)
        self.palette = Palette(self._inks)
        self.picker = Picker(self._inks, self._picker_closed)
        self.composer = Composer(self._controls.take_key, self._controls.take_paste)
        self._status = StatusBar(self.session, self._inks)
        yield from (self.transcript, self._queued, self.question, self.palette, self.composer)
        yield from (self.picker, self._status)

    def on_mount(self) -> None:
        self.transcript.add(welcome_entry(self._inks))
        session = self.session
        session.on_news = self._take_news
        if (workspace := session.launch.workspace).given:
            self.tell(f"{workspace.file} sets {', '.join(sorted(workspace.given))}.")
        for warning in self._warnings:
            self.warn(warning)
        if session.selection.model and not session.selection.provider.has_key:
            self.warn(session.selection.provider.no_key)
        if self._first_prompt.strip():
            self.composer.prompts.add(printable(self._first_prompt))
            self.send(self._first_prompt)
        self.update_status()
        self.call_after_refresh(self.set_timer, _WARM_UP_DELAY, self._warm_up)

    def on_text_area_changed(self) -> None:
        self._controls.update_palette()

    def on_transcript_following_changed(self) -> None:
        self.update_status()

    # What commands may ask for: see commands.Frontend.

    def tell(self, text: str) -> None:
        self.transcript.add(entries.notice_entry(text, self._inks))

    def show(self, markdown: str) -> None:
        self.transcript.add(entries.markdown_entry(markdown, self._inks))

    def show_table(self, title: str, rows: Iterable[tuple[str, str, str]]) -> None:
        self.transcript.add_from_top(entries.table_entry(title, rows, self._inks))

    def get_ready(self) -> None:
        self._preflight.start(announce=True)

    def send(self, prompt: str, level: str = "") -> None:
        self.runner.send(prompt, level)

    def send_again(self) -> None:
        self.runner.send_again()
        self.transcript.follow()

    def open_picker(self) -> None:
        for provider in self.session.directory:
            self._refresh(provider)
        self.picker.open(self.session)
        self.composer.add_class("picking")

    def new_chat(self) -> None:
        self.runner.clear()
        self.session.clear()
        self.transcript.clear()
        self.transcript.add(welcome_entry(self._inks))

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
        self._status.show(self._hints())
        queue = list(self.runner.queue)
        rows = [f"Queued: {one_line(item.as_typed, 200)}" for item in queue[:_QUEUE_ROWS]]
        if len(queue) > _QUEUE_ROWS:
            rows.append(f"and {len(queue) - _QUEUE_ROWS} more")
        if (text := "\n".join(rows)) != self._queued.content:
            self._queued.update(text)
            self._queued.display = bool(rows)

    def _hints(self) -> list[str]:
        if self._flash:
            return [self._flash]
        runner = self.runner
        applicable = {
            self._preflight.activity: bool(self._preflight.activity),
            "PgDn more, End follows": not self.transcript.following,
            "Esc stops": runner.busy,
            "Up edits queued": bool(runner.queue),
            "Ctrl+O thinking": runner.has_thinking,
            f"{command_key('model')} model": True,
            f"{command_key('help')} help": True,
        }
        return [hint for hint, applies in applicable.items() if applies]

    def _picker_closed(self, outcome: tuple[Selection, str] | None) -> None:
        self.composer.remove_class("picking")
        if outcome:
            switch(self, *outcome)
            self.transcript.follow()
        self.update_status()

    def _take_news(self, note: str) -> None:
        if note:
            self.warn(note)
        self.picker.reload()
        self.update_status()

    def _refresh(self, provider: Provider) -> None:
        selection = self.session.selection
        in_use = selection.model if provider.name == selection.provider.name else ""
        self.session.connector.scout.refresh(provider, in_use)

    def _warm_up(self) -> None:
        """Load what the first reply needs while the user is still typing."""

        async def load() -> None:
            await asyncio.to_thread(import_module, "zeph_tui.ui.reply")
            await load_client(self.session.selection.provider)
            # Ports that the user has never named are tried only when the picker opens.
            for provider in self.session.directory:
                in_use = provider.name == self.session.selection.provider.name
                if in_use or provider.configured or not provider.host.self_hosted:
                    self._refresh(provider)
            gc.freeze()  # Start-up's objects live for good; collections need not walk them.

        if not self.question.display:
            self._preflight.start()
        self.run_worker(load(), name="warm-up")

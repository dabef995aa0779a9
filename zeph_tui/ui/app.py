"""The app: its widgets, and what commands may ask of it."""

import asyncio
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from textual.app import App, ComposeResult
from textual.theme import Theme as TextualTheme
from textual.timer import Timer
from textual.widgets import Static
from textual.worker import WorkerFailed

from zeph_tui.chat import Selection, Session
from zeph_tui.commands.models import switch
from zeph_tui.text import one_line, printable
from zeph_tui.ui import entries
from zeph_tui.ui.composer import Composer
from zeph_tui.ui.controls import Controls
from zeph_tui.ui.help import command_key, help_entries, welcome_entry
from zeph_tui.ui.palette import Palette
from zeph_tui.ui.picker import Picker
from zeph_tui.ui.render.inks import inks_for
from zeph_tui.ui.runner import TurnRunner
from zeph_tui.ui.status import StatusBar
from zeph_tui.ui.theme import Theme
from zeph_tui.ui.transcript import Transcript

_WARM_UP_DELAY = 0.1
_QUEUE_ROWS = 3


class ChatApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "zeph-tui"
    AUTO_FOCUS = "Composer"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self, session: Session, theme: Theme, prompt: str = "", warnings: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.register_theme(_for_textual(theme))
        self.theme = f"zeph-{theme.name}"
        self.session = session
        self.crash: BaseException | None = None
        self._inks = inks_for(theme)
        self._first_prompt = prompt
        self._warnings = warnings
        self._flash = ""
        self._flash_timer: Timer | None = None
        self._controls = Controls(self)

    def compose(self) -> ComposeResult:
        self.transcript = Transcript(self._inks)
        self.runner = TurnRunner(self.session, self.transcript, self._inks, self.update_status)
        self._queued = Static(id="queue", markup=False)
        self.palette = Palette(self._inks)
        self.picker = Picker(self._inks, self._picker_closed)
        self.composer = Composer(self._controls.take_key, self._controls.take_paste)
        self._status = StatusBar(self.session, self._inks)
        yield from (self.transcript, self._queued, self.palette, self.composer)
        yield from (self.picker, self._status)

    def on_mount(self) -> None:
        self.transcript.add(welcome_entry(self._inks))
        self.transcript.add(*(entries.warning_entry(text, self._inks) for text in self._warnings))
        selection = self.session.selection
        if not selection.model and not selection.provider.has_key:
            self.transcript.add(entries.warning_entry(self.session.directory.no_key, self._inks))
        elif not selection.provider.has_key:
            self.transcript.add(entries.warning_entry(selection.provider.no_key, self._inks))
        if not selection.model:
            self.composer.put(printable(self._first_prompt))
            self.open_picker()
        elif self._first_prompt.strip():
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

    def send(self, prompt: str, level: str = "") -> None:
        self.runner.send(prompt, level)

    def send_again(self) -> None:
        self.runner.send_again()
        self.transcript.follow()

    def open_picker(self) -> None:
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

    def _warm_up(self) -> None:
        """Load what the first reply needs while the user is still typing."""

        async def load() -> None:
            await asyncio.to_thread(import_module, "zeph_tui.ui.reply")
            await self.session.load_client()
            gc.freeze()  # Start-up's objects live for good; collections need not walk them.

        self.run_worker(load(), name="warm-up")

    def _handle_exception(self, error: Exception) -> None:
        """Keep a bug for the caller to report. Textual would print it with its variables."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)
        self._exit_renderables.clear()


def run_app(session: Session, theme: Theme, prompt: str, warnings: Sequence[str]) -> None:
    # An SDK imports in a thread. A key would wait 5 ms for it at every handover.
    sys.setswitchinterval(0.001)
    app = ChatApp(session, theme, prompt, warnings)
    app.run()
    if app.crash:
        raise app.crash


def _for_textual(theme: Theme) -> TextualTheme:
    colors = theme.colors
    return TextualTheme(
        name=f"zeph-{theme.name}",
        dark=theme.dark,
        primary=colors["accent"],
        accent=colors["accent"],
        foreground=colors["text"],
        background=colors["background"],
        surface=colors["surface"],
        warning=colors["warning"],
        error=colors["error"],
        variables={
            "zeph-muted": colors["muted"],
            "zeph-border": colors["border"],
            "input-selection-background": colors["selection"],
        },
    )

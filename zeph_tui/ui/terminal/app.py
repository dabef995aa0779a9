"""The base of the chat app and the set-up wizard: their screen, theme, output and ending."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import cached_property

from rich.console import RenderableType
from textual.app import App
from textual.driver import Driver
from textual.filter import LineFilter
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip
from textual.theme import Theme as TextualTheme
from textual.timer import Timer
from textual.widget import Widget
from textual.worker import WorkerFailed

from zeph_tui.base import signals
from zeph_tui.base.concurrency import run_loop
from zeph_tui.config.themes import Theme
from zeph_tui.ui.terminal.theme import ThemeFilter, stylesheet_theme

_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"

_FRAME_SECONDS = 0.001


class Backdrop(Widget):
    """A container that shows only its background, so that one painted row serves for all."""

    def render_lines(self, crop: Region) -> list[Strip]:
        return super().render_lines(crop._replace(height=1)) * crop.height


class EagerScreen(Screen[None], Backdrop):
    """Replies pace their own frames, so a key need not wait for Textual's next sixtieth."""

    _is_laid_out = False

    @cached_property
    def _update_timer(self) -> Timer:
        return self.set_interval(_FRAME_SECONDS, self._on_timer_update, pause=True)

    def _on_timer_update(self) -> None:
        self._is_laid_out = True
        super()._on_timer_update()

    def _compositor_refresh(self) -> None:
        """Textual would paint the whole screen twice before any widget knows its size."""
        if self._is_laid_out:
            super()._compositor_refresh()


class BaseApp(App[None], inherit_css=False):
    TITLE = "zeph-tui"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, theme: Theme) -> None:
        self._variables = stylesheet_theme()
        super().__init__()
        self._disable_tooltips = self._disable_notifications = True  # Their widgets slow a launch.
        self.crash: BaseException | None = None
        self._kept_theme = self._shown_theme = theme
        self._theme_filter = ThemeFilter(theme)
        self._can_sync_frames = False

    @property
    def current_theme(self) -> TextualTheme:
        """Ours from the start. Setting `theme` would have every stylesheet parsed twice."""
        return self._variables

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Textual's own would turn the terminal's colours to RGB, and NO_COLOR to greys."""
        return [self._theme_filter]

    def show_theme(self, theme: Theme | None, *, keep: bool) -> None:
        """Change the colours, for good or as a preview. None ends a preview."""
        if theme and keep:
            self._kept_theme = theme
        if (wanted := theme or self._kept_theme) is not self._shown_theme:
            self._shown_theme, self._theme_filter = wanted, ThemeFilter(wanted)
            for screen in self.screen_stack:
                for node in screen.walk_children(with_self=True):
                    node.refresh()

    def write(self, codes: str) -> None:
        """Send escape codes to the terminal, past Textual's compositor."""
        if self._driver:
            self._driver.write(codes)

    def write_frame(self, codes: str) -> None:
        """Send codes that the terminal shows all at once, if it can."""
        self.write(f"{_BEGIN_FRAME}{codes}{_END_FRAME}" if self._can_sync_frames else codes)

    def on_terminal_supports_synchronized_output(self) -> None:
        self._can_sync_frames = True

    def run_to_end(self) -> None:
        # Threads import an SDK or work out a diff. A key would wait 5 ms at every handover.
        sys.setswitchinterval(0.0002)
        run_loop(self._run_until_signal())
        if self.crash:
            raise self.crash

    def is_bound(self, key: str) -> bool:
        """Tell whether a key has an action. One that has none is read as its plainest spelling."""
        return key.isascii()

    def get_default_screen(self) -> EagerScreen:
        return EagerScreen(id="_default")

    def get_driver_class(self) -> type[Driver]:
        from zeph_tui.ui.terminal import driver

        return driver.Driver

    def action_suspend_process(self) -> None:
        """Go back to the shell until `fg`."""
        if not self.is_headless:
            with self.suspend():
                # The whole job, as the terminal would: the shell may be waiting on a launcher.
                os.killpg(0, signal.SIGTSTP)

    def on_ready(self) -> None:
        """The first frame is out. What start-up made lives for good, so collections can skip it."""
        if not gc.isenabled():
            gc.freeze()
            gc.enable()

    async def _run_until_signal(self) -> None:
        loop, numbers = asyncio.get_running_loop(), (signal.SIGINT, *signals.FROM_OUTSIDE)
        with signals.ending_by(lambda: loop.call_soon_threadsafe(self.exit), numbers):
            try:
                await self.run_async()
            finally:
                if self._driver:
                    self._driver.close()

    def _handle_exception(self, error: Exception) -> None:
        """Keep a bug for the caller to report. Textual would print it with its variables."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)

    def panic(self, *renderables: RenderableType) -> None:
        super().panic(*(() if self.crash else renderables))

    def _fatal_error(self) -> None:
        self.panic()

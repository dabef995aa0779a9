"""What the chat and the set-up wizard share: the theme, and how a bug ends them."""

import sys

from textual.app import App
from textual.worker import WorkerFailed

from zeph_tui.ui.render.inks import inks_for
from zeph_tui.ui.textual_theme import for_textual
from zeph_tui.ui.theme import Theme


class BaseApp(App[None]):
    TITLE = "zeph-tui"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.register_theme(for_textual(theme))
        self.theme = f"zeph-{theme.name}"
        self.crash: BaseException | None = None
        self._inks = inks_for(theme)

    def run_to_end(self) -> None:
        # An SDK imports in a thread. A key would wait 5 ms for it at every handover.
        sys.setswitchinterval(0.001)
        self.run()
        if self.crash:
            raise self.crash

    def _handle_exception(self, error: Exception) -> None:
        """Keep a bug for the caller to report. Textual would print it with its variables."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)
        self._exit_renderables.clear()

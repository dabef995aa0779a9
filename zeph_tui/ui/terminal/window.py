"""The terminal's window: its title, and calling the user back to it."""

import os
import sys
from contextlib import suppress

from zeph_tui.base.text import one_line
from zeph_tui.ui.terminal.app import BaseApp

_LONG_SECONDS = 5
_PUSH_TITLE, _POP_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class Window:
    def __init__(self, app: BaseApp, notify: str) -> None:
        self._app = app
        self._notify = notify
        self._title = ""

    def set_title(self, chat: str, *, is_busy: bool) -> None:
        names = " · ".join(filter(None, [one_line(chat, 50), "zeph-tui"]))
        title = f"● {names}" if is_busy else names
        if title != self._title:
            self._app.write(f"{'' if self._title else _PUSH_TITLE}\x1b]2;{title}\a")
            self._title = title

    def restore_title(self) -> None:
        """Write past the driver, which has stopped by the time that the app ends."""
        if self._title and sys.__stderr__ and not self._app.is_headless:
            with suppress(OSError):  # It is emptied first, in case no stack of titles is kept.
                print(f"\x1b]2;\a{_POP_TITLE}", end="", file=sys.__stderr__, flush=True)
        self._title = ""

    def notify(self, news: str, waited: float | None) -> None:
        """Ring or post a notice, if the wait was long and the user is in another window."""
        if self._app.app_focus or self._notify == "off" or (waited or 0) < _LONG_SECONDS:
            return
        # A multiplexer passes no notice on, but marks the window whose bell rang.
        if self._notify == "bell" or os.environ.get("TMUX") or os.environ.get("STY"):
            self._app.write("\a")
        elif os.environ.get("TERM", "").startswith(("rxvt", "foot")):
            self._app.write(f"\x1b]777;notify;zeph-tui;{news}\a")
        else:
            self._app.write(f"\x1b]9;zeph-tui: {news}\a")

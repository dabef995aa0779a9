"""The programs that can put text on this user's clipboard."""

import os
import shutil
from typing import NamedTuple


class Copier(NamedTuple):
    command: tuple[str, ...]
    success: str = "Copied to the clipboard"
    encoding: str = "utf-8"
    variables: tuple[tuple[str, str], ...] = ()


def copiers() -> list[Copier]:
    """Return those that are installed and fit the session, the best first."""
    has = os.environ.get
    # Over SSH the machine's own clipboard is not the user's. A forwarded display is.
    is_local = not (has("SSH_CONNECTION") or has("SSH_TTY"))
    in_tmux = "Copied to tmux, which may pass it on"
    fitting = [
        (has("WAYLAND_DISPLAY"), Copier(("wl-copy", "--type", "text/plain"))),
        (is_local, Copier(("pbcopy",), variables=(("LC_ALL", "en_US.UTF-8"),))),
        (has("DISPLAY"), Copier(("xclip", "-selection", "clipboard"))),
        (has("DISPLAY"), Copier(("xsel", "--clipboard", "--input"))),
        (is_local, Copier(("clip.exe",), encoding="utf-16")),
        (has("TMUX"), Copier(("tmux", "load-buffer", "-w", "-"), in_tmux)),
        (has("TMUX"), Copier(("tmux", "load-buffer", "-"), "Copied to tmux")),  # Before 3.2.
    ]
    return [copier for fits, copier in fitting if fits and shutil.which(copier.command[0])]

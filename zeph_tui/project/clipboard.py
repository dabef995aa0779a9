"""The programs that reach the clipboard, to put text on it and to take an image from it."""

import os
import shutil
import subprocess
from contextlib import suppress
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Attachment, media_type_of
from zeph_tui.project.attachments import attachment_of

_WAIT_SECONDS = 5


def clipboard_image() -> Attachment:
    fitting = [
        (os.environ.get("WAYLAND_DISPLAY"), ["wl-paste", "--type", "image/png"]),
        (os.environ.get("DISPLAY"), ["xclip", "-selection", "clipboard", "-t", "image/png", "-o"]),
        (not os.environ.get("SSH_CONNECTION"), ["pngpaste", "-"]),
    ]
    programs = [command for fits, command in fitting if fits and shutil.which(command[0])]
    if not programs:
        raise UserError(
            "Pasting an image needs a desktop with wl-paste, xclip or pngpaste. "
            "Save the image, and attach it with @."
        )
    for command in programs:
        with suppress(OSError, subprocess.SubprocessError):
            raw = subprocess.check_output(
                command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_WAIT_SECONDS
            )
            if media_type_of(raw).startswith("image/"):
                return attachment_of(raw, "clipboard.png").files[0]
    raise UserError("The clipboard holds no image. For text, use your terminal's own paste key.")


class CopyProgram(NamedTuple):
    command: tuple[str, ...]
    success: str = "Copied to the clipboard"
    encoding: str = "utf-8"
    variables: tuple[tuple[str, str], ...] = ()


def copy_programs() -> list[CopyProgram]:
    """Return those that are installed and fit the session, the best first."""
    has = os.environ.get
    # Over SSH the machine's own clipboard is not the user's. A forwarded display is.
    is_local = not (has("SSH_CONNECTION") or has("SSH_TTY"))
    in_tmux = "Copied to tmux, which may pass it on"
    fitting = [
        (has("WAYLAND_DISPLAY"), CopyProgram(("wl-copy", "--type", "text/plain"))),
        (is_local, CopyProgram(("pbcopy",), variables=(("LC_ALL", "en_US.UTF-8"),))),
        (has("DISPLAY"), CopyProgram(("xclip", "-selection", "clipboard"))),
        (has("DISPLAY"), CopyProgram(("xsel", "--clipboard", "--input"))),
        (is_local, CopyProgram(("clip.exe",), encoding="utf-16")),
        (has("TMUX"), CopyProgram(("tmux", "load-buffer", "-w", "-"), in_tmux)),
        (has("TMUX"), CopyProgram(("tmux", "load-buffer", "-"), "Copied to tmux")),  # Before 3.2.
    ]
    return [program for fits, program in fitting if fits and shutil.which(program.command[0])]

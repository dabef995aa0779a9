"""Writing a prompt in the user's own editor."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from textual.app import App, SuspendNotSupported

from zeph_tui.base import signals
from zeph_tui.base.decoding import encoding_of
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import printable

_KEPT = "The draft is as it was."
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 2


def edited(app: App[None], text: str) -> str:
    """Return what the user saved. That is kept however the editor ends."""
    command = _command()
    try:
        with tempfile.TemporaryDirectory(prefix="zeph-tui-") as folder:
            file = Path(folder, "prompt.md")
            file.write_text(text, "utf-8")
            # An exception that left this block would skip restoring the screen.
            with app.suspend():
                failure = _run([*command, str(file)])
            saved = file.read_text(encoding_of(file.read_bytes()), "replace")
            if failure and saved == text:
                raise UserError(f"{command[0]} {failure}. {_KEPT}")
            return printable(saved).rstrip("\n")
    except OSError as error:
        raise UserError(f"The editor's file could not be used: {error.strerror}. {_KEPT}") from None
    except SuspendNotSupported:
        raise UserError(f"This terminal cannot be handed to an editor. {_KEPT}") from None


def _command() -> list[str]:
    for variable in ("VISUAL", "EDITOR"):
        if value := os.environ.get(variable, "").strip():
            try:
                return [value] if shutil.which(value) else shlex.split(value)
            except ValueError as error:
                raise UserError(f"{variable} cannot be read: {error}. {_KEPT}") from None
    if found := next(filter(shutil.which, ("nano", "vi", "notepad")), None):
        return [found]
    raise UserError("No editor was found. Set EDITOR, for example to nano or 'code --wait'.")


def _run(command: list[str]) -> str | None:
    """Return what went wrong, if anything did."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is the editor's now.
    try:
        with subprocess.Popen(command) as editor:
            # Asking finds a signal that came just before the editor began, which a handler misses.
            while not signals.received() and not _ends_within(editor, _POLL_SECONDS):
                pass
            editor.terminate()
            if not _ends_within(editor, _GRACE_SECONDS):
                editor.kill()
    except OSError as error:
        return f"could not start: {error.strerror}. Check EDITOR"
    finally:
        signal.signal(signal.SIGINT, handler)
    return f"ended with status {editor.returncode}" if editor.returncode else None


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None

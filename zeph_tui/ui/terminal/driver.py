"""Textual's POSIX driver, made to outlast a lost terminal, stray signals and stray bytes."""

import asyncio
import os
import select
import signal
import sys
import termios
import time
import tty
from codecs import getincrementaldecoder
from contextlib import suppress
from threading import Event
from typing import IO, Any, Protocol, cast

from textual.app import App
from textual.constants import DISABLE_KITTY_KEY
from textual.drivers.linux_driver import LinuxDriver

from zeph_tui.base import signals
from zeph_tui.ui.terminal.key_reader import KeyReader

_KEY_SECONDS = 0.004  # The bytes of one key come closer together than this.
# Of the kitty protocol: Esc and Ctrl keys as codes, with their place on a US keyboard. Text stays
# text, which every input method can send.
_KEYBOARD_FLAGS = "\x1b[=5;1u"


class _App(Protocol):
    def is_bound(self, key: str) -> bool: ...


class Driver(LinuxDriver):
    exit_event: "_SelectableEvent"

    def __init__(self, app: "_App", **options: Any) -> None:
        self._owner = cast(App[Any], app)
        super().__init__(self._owner, **options)
        self._call_soon = asyncio.get_running_loop().call_soon_threadsafe
        self._is_bound = app.is_bound
        self._file = cast(Any, _SafeOutput(cast(IO[str], sys.__stderr__)))
        self.exit_event = _SelectableEvent()
        self._is_active = False
        self._typed_ahead = b""
        # Textual would start a second time on any SIGCONT, such as the one that comes with SIGHUP.
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)

    def start_application_mode(self) -> None:
        with suppress(OSError):
            _wait_for_the_foreground(self.fileno)
        if signals.received():
            return  # The terminal may be gone, or the shell's.
        with suppress(termios.error, OSError):
            self._typed_ahead = _lines_typed_ahead(self.fileno)
        self._is_active = True
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if not DISABLE_KITTY_KEY:
            self.write(_KEYBOARD_FLAGS)
        suspend = self._owner.action_suspend_process
        signal.signal(signal.SIGTSTP, lambda *_: self._call_soon(suspend))

    def stop_application_mode(self) -> None:
        if self._is_active:
            signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            super().stop_application_mode()
            self._is_active = False
            super().close()  # The codes are out now, whatever goes wrong later.

    def disable_input(self) -> None:
        if self._is_active:  # Else the keys that it drops would be the shell's.
            super().disable_input()

    def close(self) -> None:
        self.stop_application_mode()

    def write(self, data: str) -> None:
        if self._is_active and self._writer_thread:
            super().write(data)

    def run_input_thread(self) -> None:
        try:
            self._read_keys()
        except Exception as error:  # Textual would print it as a traceback.
            self._call_soon(self._owner._handle_exception, error)

    def _read_keys(self) -> None:
        """Unlike Textual's loop, this sleeps while there are none, and sees the end."""
        reader, decode = KeyReader(self._is_bound), getincrementaldecoder("utf-8")("replace").decode
        messages, self._typed_ahead = reader.feed(decode(self._typed_ahead)), b""
        while not self.exit_event.is_set():
            for message in messages:
                self.process_message(message)
            began = time.monotonic()
            ready = select.select([self.fileno, self.exit_event], [], [], reader.wait_seconds)[0]
            if self.fileno not in ready:
                messages = reader.give_up()
            elif data := _read(self.fileno):
                after_pause = time.monotonic() - began > _KEY_SECONDS
                messages = reader.feed(decode(data), after_pause=after_pause)
            else:
                if signals.is_first(signal.SIGHUP):
                    self._call_soon(self._owner.exit)
                return


def _read(terminal: int) -> bytes | None:
    """Return nothing once the terminal is gone."""
    with suppress(OSError):
        return os.read(terminal, 65536)
    return None


def _wait_for_the_foreground(terminal: int) -> None:
    """After `bg`, stop again until `fg`. After `kill %1`, go on, so as to end."""
    while os.tcgetpgrp(terminal) != os.getpgrp():
        time.sleep(0.1)  # Another thread may be the one to take the signal.
        if signals.received():
            return
        if os.tcgetpgrp(terminal) != os.getpgrp():
            os.killpg(0, signal.SIGTTOU)


def _lines_typed_ahead(terminal: int) -> bytes:
    """Read the lines typed before the app began. The kernel has made each Enter a Ctrl+J."""
    modes, typed = termios.tcgetattr(terminal), b""
    if modes[tty.IFLAG] & termios.ICRNL:
        while select.select([terminal], [], [], 0)[0] and (line := os.read(terminal, 4096)):
            typed += line
    return typed.replace(b"\n", b"\r")


class _SelectableEvent(Event):
    """An event that `select` can wait for."""

    def __init__(self) -> None:
        super().__init__()
        self._out, self._in = os.pipe()

    def fileno(self) -> int:
        return self._out

    def set(self) -> None:
        super().set()
        os.write(self._in, b".")

    def clear(self) -> None:
        if self.is_set():
            os.read(self._out, 64)
        super().clear()


class _SafeOutput:
    """Output that may go nowhere. An error would end the thread that the app waits on to write."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self.fileno = file.fileno

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._file.flush()

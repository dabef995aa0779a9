"""Choosing what of a message to copy, from its source, and getting it to the clipboard."""

import os
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from textual.app import App

from zeph_tui.base.concurrency import in_background
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted, encodable, printable
from zeph_tui.project.clipboard import CopyProgram, copy_programs

_WAIT_SECONDS = 5
_FLASH_SECONDS = 4


def part_to_copy(markdown: str, block: int | None) -> tuple[str, str]:
    """Return a message or one of its code blocks, and what to call it."""
    if block is None:
        return printable(markdown), "Message"
    from zeph_tui.base.markdown import code_blocks

    blocks = code_blocks(markdown)
    if not 1 <= block <= len(blocks):
        raise UserError(
            f"That message has {counted(len(blocks), 'code block')}, so no number {block}."
        )
    return blocks[block - 1], f"Code block {block}"


def copy_text(app: App[Any], text: str, flash: Callable[[str, float], None]) -> str:
    """Copy by every way there is, at once. Return how, as words to follow the name of the text.

    A terminal never says whether it obeyed OSC 52. A program does, later, and that is shown then.
    """
    text = encodable(text)
    app.copy_to_clipboard(text)
    programs = [] if app.is_headless else copy_programs()
    if not programs:
        return "sent to the terminal, which may copy it"

    def hand_over() -> None:
        outcome = _copy_with_first(programs, text)
        with suppress(RuntimeError):  # The app has ended.
            app.call_from_thread(flash, outcome, _FLASH_SECONDS)

    in_background(hand_over)
    return "is being copied"


def _copy_with_first(programs: Sequence[CopyProgram], text: str) -> str:
    for program in programs:
        with suppress(OSError, subprocess.SubprocessError):
            # No pipes for output: xclip and wl-copy leave a child behind that would hold them.
            subprocess.run(
                program.command,
                input=text.encode(program.encoding),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | dict(program.variables),
                timeout=_WAIT_SECONDS,
                start_new_session=True,  # That child holds the text after the terminal closes.
                check=True,
            )
            return program.success
    return f"{programs[0].command[0]} failed. The terminal may have copied it"

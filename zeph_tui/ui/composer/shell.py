"""`!COMMAND`: its output streams into the chat, and then waits to join the next prompt."""

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import PLAIN_TEXT, Attachment
from zeph_tui.base.text import counted, one_line, redacted
from zeph_tui.commands import Frontend
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.render.lines import Block
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.entries import GAP, marked
from zeph_tui.ui.transcript.widget import Transcript, keep_drawing

if TYPE_CHECKING:
    from zeph_tui.project.shell import ShellCommand

_MAX_LINES, _MAX_LINE_LENGTH = 300, 1000
_MARGINS, _MIN_COLUMNS = 3, 60


class _Output:
    """A command in the chat."""

    def __init__(self, command: "ShellCommand", stop_key: str) -> None:
        self._command = command
        self._stop_key = stop_key
        self.blocks: Sequence[Block] = ()
        self.update()

    def update(self) -> None:
        command = self._command
        lines = command.output.rstrip().splitlines()
        blocks = [GAP, _block("$ ", command.line[:_MAX_LINE_LENGTH], STYLES.heading)]
        if earlier := lines[:-_MAX_LINES]:
            blocks.append(_block("│ ", f"… {counted(len(earlier), 'earlier line')}", STYLES.muted))
        blocks += [_block("│ ", _shortened(line), STYLES.text) for line in lines[-_MAX_LINES:]]
        is_well = command.ending is None or (command.status == 0 and not command.is_cut)
        self.blocks = [
            *blocks,
            _block("└ ", self._end, STYLES.muted if is_well else STYLES.warning),
        ]

    @property
    def _end(self) -> str:
        command = self._command
        if command.ending is None:
            return f"running · {self._stop_key} stops it"
        cut = ["cut to its start and end"] if command.is_cut else []
        return " · ".join([command.outcome, *cut])


class Shell:
    """Runs one command at a time. What the user sends meanwhile waits for its output."""

    def __init__(
        self,
        frontend: Frontend,
        transcript: Transcript,
        keymap: Keymap,
        ended: Callable[[bool], None],
    ) -> None:
        self._frontend = frontend
        self._transcript = transcript
        self._keymap = keymap
        self._ended = ended  # It is told whether the user stopped the command.
        self._command: ShellCommand | None = None

    @property
    def is_running(self) -> bool:
        return self._command is not None

    def start(self, line: str) -> None:
        from zeph_tui.project.shell import ShellCommand

        if not line.strip():
            raise UserError("Put a command after the !, as in !git status. !! sends a plain !.")
        self._command = ShellCommand(line.strip())
        self._frontend.run_task(self._run(self._command))

    def stop(self) -> bool:
        if self._command:
            self._command.stop()
        return self.is_running

    async def _run(self, command: "ShellCommand") -> None:
        output, arrived = _Output(command, self._keymap.label("stop")), asyncio.Event()

        def draw() -> bool:
            output.update()
            self._transcript.redraw()
            return True

        self._transcript.add(output)
        drawing = asyncio.create_task(keep_drawing(arrived, draw))
        try:
            await command.run(
                self._frontend.session.project.folder,
                shell=os.environ.get("SHELL"),
                environment={**os.environ, "COLUMNS": str(self._columns)},
                on_output=arrived.set,
            )
            self._frontend.attach(self._as_attachment(command))
        except UserError as error:
            self._frontend.show_error(str(error))
        finally:
            drawing.cancel()
            self._command = None
        draw()
        self._ended(command.ending == "stopped")

    @property
    def _columns(self) -> int:
        """The room for a line of output, so that pytest's rules and tables do not wrap."""
        return max(self._transcript.size.width - _MARGINS, _MIN_COLUMNS)

    def _as_attachment(self, command: "ShellCommand") -> Attachment:
        parts = (f"$ {command.line}", command.output.rstrip(), f"[{command.outcome}]")
        keys = self._frontend.session.providers.secrets
        name = one_line(redacted(parts[0], *keys), 60).replace('"', "'")
        return Attachment(
            name, PLAIN_TEXT, redacted("\n".join(filter(None, parts)), *keys).encode()
        )


def _block(marker: str, text: str, style: Style) -> Block:
    margin = Segment(marker, STYLES.muted)
    return Block(partial(marked, margin, text, style, repeats=marker == "│ "))


def _shortened(line: str) -> str:
    return line if len(line) <= _MAX_LINE_LENGTH else f"{line[:_MAX_LINE_LENGTH]}…"

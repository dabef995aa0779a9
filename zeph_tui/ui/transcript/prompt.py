"""A prompt in the chat. A long one shows only its start until it is unfolded."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.segment import Segment
from rich.text import Text

from zeph_tui.base.messages import Attachment
from zeph_tui.base.text import counted, size_in_words
from zeph_tui.chat.context.notes import without_notes
from zeph_tui.chat.turn import Turn
from zeph_tui.store.records import UserMessage
from zeph_tui.ui.render.lines import Block, Line, clipped, filled
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.entries import GAP, Fold, marked

_MAX_LINES, _MAX_CHARACTERS = 12, 1200
_SHOWN_LINES, _SHOWN_CHARACTERS = 5, 400
_MAX_FILES = 6


def is_long(prompt: str) -> bool:
    return len(prompt) > _MAX_CHARACTERS or prompt.count("\n") >= _MAX_LINES


class PromptView:
    def __init__(self, turn: Turn, toggled: Callable[[], None]) -> None:
        self.fold = Fold(toggled)
        self._turn = turn
        self._shown: tuple[str, bool] | None = None
        self._blocks: list[Block] = []

    @property
    def blocks(self) -> Sequence[Block]:
        state = (self._turn.prompt, self.fold.is_open)  # Answers to questions join a prompt.
        if state != self._shown:
            self._shown = state
            self._blocks = [GAP, *message_blocks(self._turn.message, self.fold)]
        return self._blocks


def message_blocks(message: UserMessage, fold: Fold) -> list[Block]:
    prompt = shown = message.text
    if is_long(prompt) and not fold.is_open:
        shown = "\n".join(prompt[:_SHOWN_CHARACTERS].split("\n")[:_SHOWN_LINES])
    # A block a line, so that a long paste is drawn only where it is in view.
    lines = enumerate(shown.split("\n"))
    blocks = [Block(partial(_line, text, "  " if n else "› ")) for n, text in lines]
    if is_long(prompt):
        blocks.append(Block(partial(_toggle_line, fold.arrow, prompt[len(shown) :]), fold.toggle))
    for about in _file_lines(without_notes(message).attachments):
        blocks.append(Block(partial(marked, Segment("+ ", STYLES.muted), about, STYLES.muted)))
    return blocks


def _toggle_line(arrow: str, hidden: str, width: int) -> list[Line]:
    lines = hidden.count("\n")
    more = counted(lines, "more line") if lines > 1 else counted(len(hidden), "more character")
    said = Text(f"  {arrow} {more if hidden else 'fold'}", STYLES.muted)
    return filled([clipped(said, width)], width, STYLES.surface)


def _file_lines(files: Sequence[Attachment]) -> list[str]:
    """A folder may bring hundreds. /request names them all."""
    rest = files[_MAX_FILES - 1 :] if files[_MAX_FILES:] else ()
    lines = [f"{f.name} · {size_in_words(len(f.data))}" for f in files[: len(files) - len(rest)]]
    if rest:
        lines.append(f"{len(rest)} more files · {size_in_words(sum(len(f.data) for f in rest))}")
    return lines


def _line(text: str, marker: str, width: int) -> list[Line]:
    lines = marked(Segment(marker, STYLES.heading), text, STYLES.text, width)
    return filled(lines, width, STYLES.surface)

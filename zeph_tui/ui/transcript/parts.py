"""The parts of a reply on screen: its thinking and text, and what the model was told meanwhile."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text

from zeph_tui.base.markdown import code_blocks
from zeph_tui.base.text import one_line
from zeph_tui.chat.costs.receipt import step_receipt
from zeph_tui.chat.step import Passage, Step
from zeph_tui.chat.turn import Turn
from zeph_tui.providers.events import Notice
from zeph_tui.store.records import Check, Effort, Reminder, Summary, UserMessage
from zeph_tui.ui.render.lines import Block, clipped, wrapped
from zeph_tui.ui.render.markdown import MarkdownStream
from zeph_tui.ui.render.styles import FAINT_STYLES, STYLES
from zeph_tui.ui.transcript.entries import BAR, Fold, marked, notice_entry, warning_entry
from zeph_tui.ui.transcript.prompt import is_long, message_blocks
from zeph_tui.ui.transcript.receipt import effort_name, seconds, verdict_of

EXCERPT = 300
_BRIEF_SECONDS = 10


class PartView:
    item: object  # What it shows, of the turn's log.
    fold: Fold | None = None

    @property
    def blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    @property
    def is_compact(self) -> bool:
        """Such parts stand together, with no gap between them."""
        return bool(self.fold and not self.fold.is_open)

    @property
    def is_minor(self) -> bool:
        """Whether it may share a line with its neighbours."""
        return False

    def catch_up(self, *, is_whole: bool) -> bool:
        """Return whether there is something new to see."""
        return False


class _Growing(PartView):
    """Feeds a passage's new pieces to the Markdown that shows it."""

    item: Passage

    def __init__(self, passage: Passage, stream: MarkdownStream) -> None:
        self.item = passage
        self.stream = stream
        self.is_whole = False
        self._shown = 0

    def catch_up(self, *, is_whole: bool) -> bool:
        pieces = self.item.pieces[self._shown :]
        self._shown += len(pieces)
        self.stream.feed("".join(pieces))
        if is_whole:
            self.is_whole = True
            self.stream.close()
        return bool(pieces)


class TextView(_Growing):
    def __init__(self, passage: Passage, before: "TextView | None") -> None:
        """Its code blocks are numbered on from those of the text `before`."""
        first = before._first_number + len(code_blocks(before.item.part.text)) if before else 1
        super().__init__(passage, MarkdownStream(STYLES, first_number=first))
        self._first_number: int = first

    @property
    def blocks(self) -> Sequence[Block]:
        return self.stream.blocks


class ThinkingView(_Growing):
    """Open while the model thinks, and folded to one line once it goes on."""

    fold: Fold

    def __init__(self, passage: Passage, step: Step, toggled: Callable[[], None]) -> None:
        super().__init__(passage, MarkdownStream(FAINT_STYLES, BAR))
        self.fold = Fold(toggled, is_open=True)
        self.seconds: float | None = None
        self._step = step
        self._heading: tuple[object, Block] | None = None  # With all that it shows.

    @property
    def blocks(self) -> Sequence[Block]:
        shown = (self.is_whole, self.seconds, self.fold.is_open, len(self.item.pieces))
        if self._heading is None or self._heading[0] != shown:
            title = self._title()
            self._heading = shown, Block(lambda width: [clipped(title, width)], self.fold.toggle)
        heading = self._heading[1]
        return [heading, *self.stream.blocks] if self.fold.is_open else [heading]

    @property
    def is_minor(self) -> bool:
        return (self.seconds or 0) < _BRIEF_SECONDS

    def read_clock(self, turn: Turn) -> None:
        """A step's thinking is timed as a whole, so only its first passage says how long."""
        if self._step.items[0] is self.item:
            self.seconds = step_receipt(turn, self._step).thinking_seconds

    def _title(self) -> Text:
        state = "Thought for" if self.is_whole else "Thinking…"
        if self.seconds is not None:
            state = f"{state} {seconds(self.seconds)}"
        elif self.is_whole:
            state = "Thought"
        title = Text.assemble((f"{self.fold.arrow} {state}", FAINT_STYLES.strong))
        if not self.fold.is_open:
            opening = "".join(self.item.pieces[:EXCERPT]).replace("**", "")
            title.append(f"  {one_line(opening, EXCERPT)}", STYLES.muted)
        return title


class MessageView(PartView):
    """What the user said in mid-turn. It looks like a prompt."""

    item: UserMessage

    def __init__(self, message: UserMessage, toggled: Callable[[], None]) -> None:
        self.item = message
        self._fold = Fold(toggled)
        self.fold = self._fold if is_long(message.text) else None

    @property
    def blocks(self) -> Sequence[Block]:
        return message_blocks(self.item, self._fold)

    @property
    def is_compact(self) -> bool:
        return False


class NoteView(PartView):
    """A reminder or a summary: one line, which unfolds to its text."""

    fold: Fold

    def __init__(self, note: Reminder | Summary, toggled: Callable[[], None]) -> None:
        self.item = note
        self.fold = Fold(toggled)
        self._text = note.text
        self._title = "Told the model" if isinstance(note, Reminder) else "Compacted the chat"
        self._stream = MarkdownStream(FAINT_STYLES, BAR)
        self._stream.feed(note.text)
        self._stream.close()

    @property
    def blocks(self) -> Sequence[Block]:
        title = Text.assemble((f"{self.fold.arrow} {self._title}", STYLES.warning))
        heading = Block(lambda width: [clipped(title, width)], self.fold.toggle)
        if self.fold.is_open:
            return [heading, *self._stream.blocks]
        title.append(f"  {one_line(self._text, EXCERPT)}", STYLES.muted)
        return [heading]


class CheckView(PartView):
    """A check's verdict, which unfolds to its output."""

    item: Check
    fold: Fold

    def __init__(self, check: Check, toggled: Callable[[], None]) -> None:
        self.item = check
        self.fold = Fold(toggled)

    @property
    def blocks(self) -> Sequence[Block]:
        check = self.item
        title = Text.assemble((f"{self.fold.arrow} {one_line(check.title, 80)} · ", STYLES.accent))
        blocks = [Block(partial(wrapped, title + verdict_of(check)), self.fold.toggle)]
        lines = f"$ {check.command}\n{check.output}".rstrip().split("\n")
        for line in lines if self.fold.is_open else ():
            blocks.append(Block(partial(marked, BAR, line, STYLES.muted, repeats=True)))
        return [*blocks, *notice_entry(check.note).blocks[1:]] if check.note else blocks


class NoticeView(PartView):
    item: Notice

    def __init__(self, notice: Notice) -> None:
        self.item = notice

    @property
    def blocks(self) -> Sequence[Block]:
        return warning_entry(self.item.text).blocks[1:]

    @property
    def is_compact(self) -> bool:
        return True


class EffortView(PartView):
    """Stands before a step whose effort is not that of the step before."""

    item: Effort

    def __init__(self, effort: Effort) -> None:
        self.item = effort

    @property
    def blocks(self) -> Sequence[Block]:
        text = Text.assemble(("• Effort from here: ", STYLES.muted), effort_name(self.item))
        return [Block(lambda width: wrapped(text, width))]

    @property
    def is_compact(self) -> bool:
        return True

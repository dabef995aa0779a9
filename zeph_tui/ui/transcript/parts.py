"""The parts of a reply on screen: its thinking, its text and its calls."""

import json
from collections.abc import Callable, Sequence

from rich.segment import Segment
from rich.text import Text

from zeph_tui.base.messages import ToolCall
from zeph_tui.base.text import counted, one_line, size_in_words
from zeph_tui.chat.step import Passage, Step
from zeph_tui.ui.render.lines import Block, Line, clipped
from zeph_tui.ui.render.markdown import MarkdownStream
from zeph_tui.ui.render.styles import FAINT_STYLES, STYLES
from zeph_tui.ui.transcript.entries import Fold, marked
from zeph_tui.ui.transcript.receipt import seconds

_EXCERPT = 300
_BAR = Segment("│ ", STYLES.border)
_STATUS_STYLES = {"error": STYLES.error, "denied": STYLES.warning, "interrupted": STYLES.warning}


class _Growing:
    """Feeds a passage's new pieces to the Markdown that shows it."""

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
    def __init__(self, passage: Passage, first_code_block: int) -> None:
        super().__init__(passage, MarkdownStream(STYLES, first_number=first_code_block))

    @property
    def blocks(self) -> Sequence[Block]:
        return self.stream.blocks


class ThinkingView(_Growing):
    """Open while the model thinks, and folded to one line once it goes on."""

    def __init__(self, passage: Passage, step: Step, toggled: Callable[[], None]) -> None:
        super().__init__(passage, MarkdownStream(FAINT_STYLES, _BAR))
        self.step = step
        self.fold = Fold(toggled, is_open=True)
        self.seconds: float | None = None
        self._heading: tuple[object, Block] | None = None  # With all that it shows.

    @property
    def blocks(self) -> Sequence[Block]:
        shown = (self.is_whole, self.seconds, self.fold.is_open, len(self.item.pieces))
        if self._heading is None or self._heading[0] != shown:
            title = self._title()
            self._heading = shown, Block(lambda width: [clipped(title, width)], self.fold.toggle)
        heading = self._heading[1]
        return [heading, *self.stream.blocks] if self.fold.is_open else [heading]

    def _title(self) -> Text:
        state = "Thought for" if self.is_whole else "Thinking…"
        if self.seconds is not None:
            state = f"{state} {seconds(self.seconds)}"
        elif self.is_whole:
            state = "Thought"
        title = Text.assemble((f"{self.fold.arrow} {state}", FAINT_STYLES.strong))
        if not self.fold.is_open:
            opening = "".join(self.item.pieces[:_EXCERPT]).replace("**", "")
            title.append(f"  {one_line(opening, _EXCERPT)}", STYLES.muted)
        return title


class CallView:
    """One line, which unfolds to the arguments and the result."""

    def __init__(
        self, call: ToolCall, summary: str, step: Step, toggled: Callable[[], None]
    ) -> None:
        self.item = call
        self._summary = summary
        self.fold = Fold(toggled)
        self.is_whole = False
        self._step = step
        self._details: list[Block] = []
        self._folded = Block(self._heading, self.fold.toggle)  # Drawn once the call has ended.

    def catch_up(self, *, is_whole: bool) -> bool:
        self.is_whole = self.item.id in self._step.results
        return self.is_whole

    @property
    def blocks(self) -> Sequence[Block]:
        heading = Block(self._heading, self.fold.toggle)
        if not self.fold.is_open:
            return [self._folded if self.is_whole else heading]
        if not (self.is_whole and self._details):
            details = [Block(_behind_bar(line)) for line in self._lines()]
            self._details = details if self.is_whole else []
            return [heading, *details]
        return [heading, *self._details]

    def _heading(self, width: int) -> list[Line]:
        """The call gives way before its outcome does."""
        outcome = self._outcome()
        outcome.truncate(width // 2, overflow="ellipsis")
        call = Text.assemble((f"{self.fold.arrow} {self._summary}", STYLES.accent))
        call.truncate(max(width - outcome.cell_len, 4), overflow="ellipsis")
        return [clipped(call + outcome, width)]

    def _outcome(self) -> Text:
        result = self._step.results.get(self.item.id)
        if result is None:
            progress = one_line(self._step.progress.get(self.item.id, ""), _EXCERPT)
            return Text.assemble((f" … {progress}".rstrip(), STYLES.muted))
        if result.status != "ok":
            why = f": {one_line(result.text, _EXCERPT)}" if result.status == "error" else ""
            return Text.assemble((f" · {result.status}{why}", _STATUS_STYLES[result.status]))
        lines = result.text.strip().count("\n") + 1
        gist = counted(lines, "line") if lines > 1 else one_line(result.text, _EXCERPT)
        return Text.assemble((f" · {gist or 'done'}", STYLES.muted))

    def _lines(self) -> list[str]:
        lines = _arguments_in_words(self.item.arguments).split("\n")
        if result := self._step.results.get(self.item.id):
            lines += ["", *result.text.rstrip().split("\n")]
            lines += [f"+ {file.name} · {size_in_words(len(file.data))}" for file in result.media]
        return lines


PartView = TextView | ThinkingView | CallView


def _behind_bar(line: str) -> Callable[[int], list[Line]]:
    return lambda width: marked(_BAR, line, STYLES.muted, width, repeats=True)


def _arguments_in_words(written: str) -> str:
    """Give each argument a line, and let a text keep its own line breaks."""
    try:
        arguments = json.loads(written)
    except (ValueError, RecursionError):
        return written
    if not isinstance(arguments, dict):
        return written
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in arguments.items()
    )

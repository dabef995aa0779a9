"""Tool calls on screen: each with how it goes and how it ended, and runs of reads as one line."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from rich.segment import Segment
from rich.text import Text

from zeph_tui.base.messages import ToolCall, ToolResult
from zeph_tui.base.text import counted, one_line, size_in_words, some_of
from zeph_tui.chat.step import Step
from zeph_tui.ui.render.lines import Block, Line, clipped, prefixed
from zeph_tui.ui.render.styles import FAINT_STYLES, STYLES
from zeph_tui.ui.transcript.diff import coloured_counts, counts_in, diff_blocks, without_sole_name
from zeph_tui.ui.transcript.entries import BAR, Fold, marked, with_outcome
from zeph_tui.ui.transcript.parts import EXCERPT, PartView, ThinkingView
from zeph_tui.ui.transcript.receipt import clock, seconds

_QUICK_SECONDS = 0.5  # A call that ends sooner shows no progress, which would only flicker.
_STATUS_STYLES = {"error": STYLES.error, "denied": STYLES.warning, "interrupted": STYLES.warning}
_READS = {
    "read_file": ("read", "file"),
    "search_files": ("searched for", "pattern"),
    "list_files": ("listed", "folder"),
}
_LINE_RANGE = re.compile(r":\d+-\d*$")


class CallView(PartView):
    """One line, which unfolds to an edit's diff, or else to the arguments and the result."""

    item: ToolCall
    fold: Fold

    def __init__(
        self, call: ToolCall, summary: str, step: Step, toggled: Callable[[], None]
    ) -> None:
        self.item = call
        self.summary = summary
        self.fold = Fold(toggled)
        self._step = step
        self._ended: dict[bool, list[Block]] = {}  # Folded and unfolded, once there is a result.

    def catch_up(self, *, is_whole: bool) -> bool:
        return self._result is not None

    @property
    def is_minor(self) -> bool:
        return self.item.name in _READS and bool(self._result and self._result.status == "ok")

    @property
    def blocks(self) -> Sequence[Block]:
        is_open = self.fold.is_open
        if (result := self._result) is None:
            return self._running()
        if is_open not in self._ended:
            self._ended[is_open] = self._headed(_outcome(result))
        return self._ended[is_open]

    @property
    def _result(self) -> ToolResult | None:
        return self._step.results.get(self.item.id)

    def _running(self) -> list[Block]:
        now = time.monotonic()
        if (ran := now - self._step.running_since.get(self.item.id, now)) < _QUICK_SECONDS:
            return self._headed(Text(" …", STYLES.muted))
        last_lines = filter(None, self._step.progress.get(self.item.id, "").split("\n"))
        blocks = self._headed(Text(f" · running {clock(ran)}", STYLES.muted))
        return [*blocks, *(Block(partial(_last_line, line)) for line in last_lines)]

    def _headed(self, outcome: Text) -> list[Block]:
        call = Text(f"{self.fold.arrow} {self.summary}", STYLES.accent)
        heading = Block(partial(with_outcome, call, outcome), self.fold.toggle)
        return [heading, *self._details()] if self.fold.is_open else [heading]

    def _details(self) -> list[Block]:
        result = self._result
        if result and result.diff:
            return diff_blocks(without_sole_name(result.diff), BAR)
        lines = _arguments_in_words(self.item.arguments).split("\n")
        if result:
            lines += ["", *result.text.rstrip().split("\n")]
            lines += [f"+ {file.name} · {size_in_words(len(file.data))}" for file in result.media]
        return [Block(partial(marked, BAR, line, STYLES.muted, repeats=True)) for line in lines]


class RunView(PartView):
    """Reads and brief thinking in a row, as one line that unfolds to them."""

    fold: Fold

    def __init__(self, views: Iterable[PartView], toggled: Callable[[], None]) -> None:
        self.fold = Fold(toggled)
        self.views: list[PartView] = []
        self._subjects: dict[str, dict[str, None]] = defaultdict(dict)  # By tool, each once.
        self._thought = 0.0
        self._inside: list[Block] = []
        self._laid_out = 0  # The views that those blocks are of.
        for view in views:
            self.add(view)

    def add(self, view: PartView) -> None:
        self.views.append(view)
        if isinstance(view, ThinkingView):
            self._thought += view.seconds or 0
        elif isinstance(view, CallView):
            subject = view.summary.removeprefix(view.item.name).strip()
            self._subjects[view.item.name][_LINE_RANGE.sub("", subject)] = None

    @property
    def blocks(self) -> Sequence[Block]:
        heading = Block(self._heading, self.fold.toggle)
        if not self.fold.is_open:
            return [heading]
        for view in self.views[self._laid_out :]:
            self._inside += [Block(partial(_indented, b), b.on_click) for b in view.blocks]
        self._laid_out = len(self.views)
        return [heading, *self._inside]

    def refold(self) -> None:
        """One of its views may have been folded or unfolded."""
        self._inside, self._laid_out = [], 0

    def _heading(self, width: int) -> list[Line]:
        deeds = [
            f"{verb} {counted(len(self._subjects[tool]), noun)}"
            for tool, (verb, noun) in _READS.items()
            if tool in self._subjects
        ]
        deeds += [f"thought for {seconds(self._thought)}"] if self._thought else []
        said = ", ".join(deeds).capitalize()
        title = Text.assemble((f"{self.fold.arrow} {said}", FAINT_STYLES.strong))
        if files := list(self._subjects.get("read_file", ())):
            title.append(f"  {some_of(files)}", STYLES.muted)
        return [clipped(title, width)]


def _outcome(result: ToolResult) -> Text:
    gist = one_line(result.gist, EXCERPT)
    if result.status != "ok":
        why = f": {one_line(result.text, EXCERPT)}" if result.status == "error" else ""
        said = f"✗ {gist}" if gist else f"{result.status}{why}"
        return Text(f" · {said}", _STATUS_STYLES[result.status])
    if result.diff:
        return coloured_counts(f" · {gist or counts_in(result.diff)}")
    lines = result.text.strip().count("\n") + 1
    gist = gist or (counted(lines, "line") if lines > 1 else one_line(result.text, EXCERPT))
    return Text(f" · {gist or 'done'}", STYLES.muted)


def _indented(block: Block, width: int) -> list[Line]:
    return prefixed(block.lines(width - 2), Segment("  "))


def _last_line(text: str, width: int) -> list[Line]:
    return prefixed([clipped(Text(one_line(text, EXCERPT), STYLES.muted), width - 2)], BAR)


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
